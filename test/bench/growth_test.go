package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

const (
	growthClusters = 1000
	growthChart    = `"source": {"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.0.0"}`
)

// BenchmarkGrowth renders a shape at two sizes, and reports how the cost grows. The targets are twice the memory for a
// selector that switches apps off, 15 times the time for ten times the selectors, and 25 for values inlined 1,000 times.
func BenchmarkGrowth(b *testing.B) {
	b.Run("switched-off", func(b *testing.B) {
		apps := func(selectors string) func() *exec.Cmd {
			files := fixture.Files{}
			for i := range 1500 {
				files[fmt.Sprintf("apps/app%d/.argocd.json", i)] = fmt.Sprintf(
					`{%s, %s "clusters": {"c%d": {"enabled": true}}}`, growthChart, selectors, i%growthClusters)
			}
			return renderOn(b, growthClusters, 1500, files)
		}
		with, without := apps(`"selectors": [{"match": "", "enabled": false}],`), apps("")
		reportGrowth(b, with, without)
		b.ReportMetric(peakMiB(b, with())/peakMiB(b, without()), "memory-ratio")
	})
	b.Run("selectors", func(b *testing.B) {
		app := func(count int) func() *exec.Cmd {
			selectors := joined(count, func(i int) string { return fmt.Sprintf(`{"match": "", "enabled": true, "vars": {"v%d": "x"}}`, i) })
			return renderOn(b, growthClusters, growthClusters, fixture.Files{"web/.argocd.json": `{` + growthChart + `, "selectors": [` + selectors + `]}`})
		}
		reportGrowth(b, app(500), app(50))
	})
	b.Run("inlined", func(b *testing.B) {
		var values strings.Builder
		for i := 0; values.Len() < 24<<10; i++ {
			fmt.Fprintf(&values, "service%d:\n  image: registry.example.com/service%[1]d\n  replicas: 2\n  args: [--port, \"8080\"]\n", i)
		}
		files := fixture.Files{
			"chart/Chart.yaml": "name: web\n", "web/values.yaml": values.String(),
			"web/.argocd.json": `{"source": {"path": "chart", "targetRevision": "v1"}, "selectors": [{"match": "", "enabled": true}]}`,
		}
		for i := range growthClusters {
			files[fmt.Sprintf("web/values.c%d.yaml", i)] = fmt.Sprintf("service0: {replicas: %d}\n", i)
		}
		one := fixture.Files{"web/values.c0.yaml": files["web/values.c0.yaml"]}
		for _, name := range []string{"chart/Chart.yaml", "web/values.yaml", "web/.argocd.json"} {
			one[name] = files[name]
		}
		reportGrowth(b, renderOn(b, growthClusters, growthClusters, files), renderOn(b, 1, 1, one))
	})
}

// renderOn writes the files beside an inventory, and checks how many Applications they give.
func renderOn(b *testing.B, clusters, applications int, files fixture.Files) func() *exec.Cmd {
	repo := renderRepo{dir: b.TempDir()}
	files.Write(b, repo.dir)
	inventory := joined(clusters, func(i int) string { return fmt.Sprintf(`"c%d": {}`, i) })
	fixture.Files{".argocd-fleet.json": `{"clusters": {` + inventory + `}}`}.Write(b, repo.dir)
	if got := strings.Count(fixture.Output(b, repo.render(b, "json")), "\n"); got != applications {
		b.Fatalf("%d Applications, want %d", got, applications)
	}
	return func() *exec.Cmd { return repo.render(b, "json") }
}

func reportGrowth(b *testing.B, large, small func() *exec.Cmd) {
	times := medianTimes(b, large, small)
	b.ReportMetric(times[0]/times[1], "time-ratio")
	b.ReportMetric(times[0]*1000, "large-ms")
}
