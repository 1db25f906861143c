package bench

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// BenchmarkEditOfAll edits every app on every cluster, with eight times the apps and with eight times the clusters.
// The target for both ratios is 8, which is linear.
func BenchmarkEditOfAll(b *testing.B) {
	for name, args := range map[string][]string{
		"set-on-stage":   {"set", "*", "first", "--chart-revision", "2.0.0"},
		"set-on-each":    {"set", "*", "*", "--chart-revision", "2.0.0"},
		"resume-on-each": {"resume", "*", "*"},
	} {
		b.Run(name, func(b *testing.B) {
			edit := func(apps, clusters int) func() *exec.Cmd {
				each := func(value string) string {
					return joined(clusters, func(i int) string { return fmt.Sprintf(`"c%d": %s`, i, value) })
				}
				files := fixture.Files{".argocd-fleet.json": `{"clusters": {` + each("{}") + `}, "stages": [{"name": "first", "match": ""}]}`}
				for i := range apps {
					files[fmt.Sprintf("apps/app%d/.argocd.json", i)] = `{` + growthChart +
						`, "selectors": [{"match": "", "enabled": true}], "clusters": {` + each(`{"paused": true}`) + `}}`
				}
				repo := fixture.NewRepo(b)
				repo.Commit(files)
				return func() *exec.Cmd { return fixture.Fanout(b, repo.Dir, append(args, "--dry-run")...) }
			}
			times := medianTimes(b, edit(40, 40), edit(320, 40), edit(40, 320))
			b.ReportMetric(times[1]/times[0], "apps-ratio")
			b.ReportMetric(times[2]/times[0], "clusters-ratio")
		})
	}
}
