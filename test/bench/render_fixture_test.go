package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

const (
	renderClusters = 10
	renderTeams    = 10
	renderRepoURL  = "https://git.example.com/config.git"
	renderPolicy   = `"syncPolicy": {"automated": {"prune": true, "selfHeal": true}, "syncOptions": ["CreateNamespace=true"]}`
)

// renderRepo is a config repo of apps on ten clusters, each with eleven values files.
// Two clusters run a newer chart, and one is paused.
type renderRepo struct{ dir, helmValues string }

func newRenderRepo(b *testing.B, apps int, throughFleet bool) renderRepo {
	b.Helper()
	r := renderRepo{b.TempDir(), filepath.Join(b.TempDir(), "values.json")}
	write := func(name, content string) { fixture.Must(b, os.WriteFile(name, []byte(content), 0o644)) }
	entries := joined(renderClusters, func(i int) string {
		extra := map[int]string{0: `, "chartRevision": "2.5.0"`, 1: `, "chartRevision": "2.5.0"`, 9: `, "paused": true`}[i]
		return fmt.Sprintf(`    "cluster%d": {"enabled": true%s}`, i, extra)
	})
	write(r.helmValues, `{"apps": {`+joined(apps, func(i int) string {
		name, team := fmt.Sprint("app", i), fmt.Sprint("team", i%renderTeams)
		dir := filepath.Join(r.dir, "apps", team, name)
		fixture.Must(b, os.MkdirAll(dir, 0o755))
		write(filepath.Join(dir, "values.yaml"), "replicas: 1\n")
		for cluster := range renderClusters {
			write(filepath.Join(dir, fmt.Sprintf("values.cluster%d.yaml", cluster)), "replicas: 2\n")
		}
		rest := fmt.Sprintf("\"project\": %q,\n  \"destination\": {\"namespace\": %q},\n  %s,\n  \"clusters\": {\n%s\n  }", team, name, renderPolicy, entries)
		if throughFleet {
			rest = `"selectors": [{"match": "env", "enabled": true}, {"match": "env=staging", "chartRevision": "2.5.0"}]`
		}
		write(filepath.Join(dir, ".argocd.json"), fmt.Sprintf(
			"{\n  \"source\": {\"repoURL\": \"https://charts.example.com\", \"chart\": %q, \"targetRevision\": \"2.4.16\"},\n  %s\n}\n", name, rest))
		return fmt.Sprintf(`%q: {"team": %q, "version": "2.4.16", "clusters": {%s}}`, name, team, entries)
	})+"}}")
	if throughFleet {
		write(filepath.Join(r.dir, ".argocd-fleet.json"), renderFleetFile())
	}
	return r
}

func renderFleetFile() string {
	clusters := joined(renderClusters, func(i int) string {
		return fmt.Sprintf(`"cluster%d": {"labels": {"env": %q}}`, i, map[bool]string{true: "staging", false: "prod"}[i < 2])
	})
	teams := joined(renderTeams, func(i int) string {
		return fmt.Sprintf(`"team%[1]d": {"paths": ["apps/team%[1]d/**"], "defaults": {"project": "team%[1]d"}, "allow": {"projects": ["team%[1]d"],
			"clusters": ["cluster*"], "namespaces": ["app*"], "repos": ["https://charts.example.com", "https://git.example.com/*"], "names": ["app*"]}}`, i)
	})
	return fmt.Sprintf(`{"clusters": {%s}, "teams": {%s}, "defaults": {"destination": {"namespace": "{{app}}"}, %s},
		"overrides": [{"match": "name=cluster9", "paused": true}]}`, clusters, teams, renderPolicy)
}

func joined(count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",\n")
}

func (r renderRepo) render(b *testing.B, format string) *exec.Cmd {
	return exec.Command(fixture.Binary(b), "render", r.dir, "--repo-url", renderRepoURL, "-o", format)
}

func (r renderRepo) helm() *exec.Cmd {
	return exec.Command("helm", "template", fixture.Path("test", "bench", "testdata", "app-of-apps"), "--values", r.helmValues)
}

// floor does the least that any tool must: it finds the app files and reads them.
func (r renderRepo) floor() *exec.Cmd {
	return exec.Command("find", r.dir, "-name", ".argocd.json", "-exec", "cat", "{}", "+")
}
