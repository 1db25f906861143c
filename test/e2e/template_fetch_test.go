//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

func TestTemplateUsesTheUsersLoginsAndThenTheCache(t *testing.T) {
	t.Parallel()
	const password = "open-sesame"
	servers := startChartServers(t, password, fixture.Chart("classic", "1.0.0"))
	servers.helm(password, "registry", "login", servers.host, "--username", "ci", "--password-stdin")
	servers.push(fixture.Chart("pushed", "1.0.0"))
	servers.helm("", "registry", "logout", servers.host)
	private := fixture.NewRepo(t)
	private.Commit(fixture.Chart("tracked", "1.0.0").Under("chart"))
	private.RequireToken(password)

	repo := fixture.NewRepo(t)
	const app = `{"source": {"repoURL": %q, %s}, "destination": {"namespace": "shop"}, "clusters": {"prod": {"enabled": true}}}`
	repo.Commit(fixture.Files{
		"classic/.argocd.json": fmt.Sprintf(app, servers.repository.URL, `"chart": "classic", "targetRevision": "1.x"`),
		"pushed/.argocd.json":  fmt.Sprintf(app, servers.host+"/charts", `"chart": "pushed", "targetRevision": "1.x"`),
		"tracked/.argocd.json": fmt.Sprintf(app, private.URL, `"path": "chart", "targetRevision": "main"`),
	})
	run := func(wantObjects int, args ...string) {
		t.Helper()
		result := fixture.Exec(t, servers.asUser(fixture.Fanout(t, repo.Dir, append([]string{"template"}, args...)...)))
		objects, failures := len(fixture.Objects(t, result.Stdout)), strings.Count(result.Stderr, "[render-failed]")
		if objects != wantObjects || failures != 3-wantObjects || strings.Contains(result.Stderr, password) {
			t.Fatalf("template %v gave %d objects, want %d\n%s", args, objects, wantObjects, result.Stderr)
		}
	}

	run(0)
	servers.helm(password, "repo", "add", "private", servers.repository.URL, "--username", "ci", "--password-stdin")
	run(1)
	servers.helm(password, "registry", "login", servers.host, "--username", "ci", "--password-stdin")
	run(2)
	stored := strings.Replace(private.URL, "://", "://ci:"+password+"@", 1)
	fixture.Must(t, os.WriteFile(filepath.Join(servers.home, ".git-credentials"), []byte(stored+"\n"), 0o600))
	fixture.Must(t, os.WriteFile(filepath.Join(servers.home, ".gitconfig"), []byte("[credential]\nhelper = store\n"), 0o600))
	run(3)

	servers.repository.Close()
	servers.registry.Close()
	private.SetDown(true)
	run(3, "--offline")
	run(0) // ranges and branches can move, so the cache alone is no answer
	run(0, "--offline", "--cache-dir", t.TempDir())
}
