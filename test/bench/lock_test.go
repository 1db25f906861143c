package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// newStagedRepo has apps with values files on one cluster in a first stage, and the others in a second.
// members gives more of each app's file.
func newStagedRepo(b *testing.B, apps, clusters int, members func(app int) string) *fixture.Repo {
	inventory := joined(clusters, func(i int) string { return fmt.Sprintf(`"c%d": {}`, i) })
	files := fixture.Files{".argocd-fleet.json": `{"clusters": {` + inventory + `}, "defaults": {` + renderPolicy + `},
		"stages": [{"name": "test", "match": "name=c0"}, {"name": "live", "match": "name!=c0"}]}`}
	for i := range apps {
		files[fmt.Sprintf("apps/app%d/values.yaml", i)] = "replicas: 1\n"
		files[fmt.Sprintf("apps/app%d/.argocd.json", i)] =
			`{` + growthChart + `, ` + members(i) + ` "selectors": [{"match": "", "enabled": true}]}`
	}
	repo := fixture.NewRepo(b)
	repo.Commit(files)
	return repo
}

func always(members string) func(int) string { return func(int) string { return members } }

func lockAll(repo *fixture.Repo) *fixture.Repo {
	repo.Fanout("lock")
	repo.Commit()
	return repo
}

// BenchmarkPromoteAll promotes new values of every app, with ten times the apps and with ten times the clusters.
// The target for both ratios is 12.
func BenchmarkPromoteAll(b *testing.B) {
	promote := func(apps, clusters int) func() *exec.Cmd {
		repo, files := lockAll(newStagedRepo(b, apps, clusters, always(""))), fixture.Files{}
		for i := range apps {
			files[fmt.Sprintf("apps/app%d/values.yaml", i)] = "replicas: 2\n"
		}
		repo.Commit(files)
		if want := fmt.Sprint(apps*(clusters-1), " changed"); !strings.Contains(repo.Fanout("promote", "*", "--dry-run"), want) {
			b.Fatalf("the report lacks %q", want)
		}
		return func() *exec.Cmd { return fixture.Fanout(b, repo.Dir, "promote", "*", "--dry-run") }
	}
	times := medianTimes(b, promote(20, 20), promote(200, 20), promote(20, 200))
	b.ReportMetric(times[1]/times[0], "apps-ratio")
	b.ReportMetric(times[2]/times[0], "clusters-ratio")
	b.ReportMetric(times[0]*1000, "small-ms")
}

// BenchmarkLockedRender renders 1,000 apps on 10 clusters, with 9 locked and with none. The target is 1.5 times.
func BenchmarkLockedRender(b *testing.B) {
	render := func(repo *fixture.Repo, locked int) func() *exec.Cmd {
		command := func() *exec.Cmd { return renderRepo{dir: repo.Dir}.render(b, "json") }
		commit := repo.Git("rev-list", "--max-parents=0", "HEAD")
		if got := strings.Count(fixture.Output(b, command()), `"targetRevision":"`+commit); got != locked {
			b.Fatalf("%d Applications read the first commit, want %d", got, locked)
		}
		return command
	}
	reportGrowth(b, render(lockAll(newStagedRepo(b, 1000, 10, always(""))), 9000),
		render(newStagedRepo(b, 1000, 10, always(`"follow": true,`)), 0))
}

// BenchmarkDependencies validates 1,000 apps on 100 clusters, with three dependencies each and with none.
// The target is 1.5 times.
func BenchmarkDependencies(b *testing.B) {
	validate := func(members func(app int) string) func() *exec.Cmd {
		repo := newStagedRepo(b, 1000, 100, members)
		return func() *exec.Cmd { return fixture.Fanout(b, repo.Dir, "validate") }
	}
	reportGrowth(b, validate(func(app int) string {
		if app < 3 {
			return `"follow": true,`
		}
		return fmt.Sprintf(`"follow": true, "dependsOn": ["app%d", "app%d", "app%d"],`, app/3-1, app/3, app/3+1)
	}), validate(always(`"follow": true,`)))
}
