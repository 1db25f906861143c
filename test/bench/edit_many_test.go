package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// BenchmarkEditOfAll edits every app on every cluster, with eight times the apps and with eight times the clusters.
// The target for both ratios is 8, which is linear.
func BenchmarkEditOfAll(b *testing.B) {
	for name, args := range map[string][]string{
		"promote":        {"promote", "*"},
		"set-on-stage":   {"set", "*", "rest", "--chart-revision", "2.0.0"},
		"set-on-each":    {"set", "*", "*", "--chart-revision", "2.0.0"},
		"resume-on-each": {"resume", "*", "*"},
	} {
		b.Run(name, func(b *testing.B) {
			edit := func(apps, clusters int) func() *exec.Cmd {
				each := func(value string) string {
					return joined(clusters, func(i int) string { return fmt.Sprintf(`"c%d": %s`, i, value) })
				}
				files := fixture.Files{".argocd-fleet.json": `{"clusters": {` + each("{}") + `},
					"stages": [{"name": "first", "match": "name=c0"}, {"name": "rest", "match": ""}]}`}
				entry := map[bool]string{true: `{"paused": true}`, false: "{}"}[args[0] == "resume"]
				for i := range apps {
					files[fmt.Sprintf("apps/app%d/.argocd.json", i)] = `{` + growthChart +
						`, "selectors": [{"match": "", "enabled": true}], "clusters": {` + each(entry) + `}}`
				}
				repo := fixture.NewRepo(b)
				repo.Commit(files)
				if args[0] == "promote" {
					repo.Fanout("lock")
					repo.Commit()
					for name, content := range files {
						files[name] = strings.Replace(content, "1.0.0", "2.0.0", 1)
					}
					repo.Commit(files)
					if got := strings.Count(repo.Fanout("promote", "*", "--dry-run"), "Would edit"); got != apps {
						b.Fatalf("%d apps are promoted, want %d", got, apps)
					}
				}
				return func() *exec.Cmd { return fixture.Fanout(b, repo.Dir, append(args, "--dry-run")...) }
			}
			times := medianTimes(b, edit(40, 40), edit(320, 40), edit(40, 320))
			b.ReportMetric(times[1]/times[0], "apps-ratio")
			b.ReportMetric(times[2]/times[0], "clusters-ratio")
		})
	}
}
