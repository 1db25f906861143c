package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// measured is what the runs of one command took.
type measured struct{ seconds, mib []float64 }

// run runs the product under GNU time, which gives the peak of its largest process.
func (m *measured) run(b *testing.B, repo *fixture.Repo, stdout io.Writer, args ...string) {
	report := filepath.Join(b.TempDir(), "peak")
	cmd := exec.Command("time", append([]string{"--format=%M", "--output=" + report, fixture.Binary(b)}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = repo.Dir, stdout, os.Stderr
	start := time.Now()
	fixture.Must(b, cmd.Run())
	m.seconds = append(m.seconds, time.Since(start).Seconds())
	peak, err := os.ReadFile(report)
	fixture.Must(b, err)
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(peak)), 64)
	fixture.Must(b, err)
	m.mib = append(m.mib, kib/1024)
}

// BenchmarkOneSet compares one set, and the diff of it, with a render of 100 apps on 1,000 clusters.
// The target is 1.5 times, in time and in memory.
func BenchmarkOneSet(b *testing.B) {
	repo := fixture.NewRepo(b)
	clusters := joined(1000, func(i int) string { return fmt.Sprintf(`"cluster%d": {"labels": {"env": "prod"}}`, i) })
	files := fixture.Files{".argocd-fleet.json": fmt.Sprintf(`{"clusters": {%s}, "defaults": {%s}}`, clusters, renderPolicy)}
	for i := range 100 {
		files[fmt.Sprintf("apps/app%d/values.yaml", i)] = "replicas: 1\n"
		files[fmt.Sprintf("apps/app%d/.argocd.json", i)] = `{"selectors": [{"match": "env=prod", "enabled": true}],
			"source": {"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.0.0"}}`
	}
	repo.Commit(files)
	var render, set, diff measured
	for b.Loop() {
		repo.Git("checkout", ".")
		render.run(b, repo, io.Discard, "render", "-o", "json")
		var setOutput, diffOutput strings.Builder
		set.run(b, repo, &setOutput, "set", "app7", "cluster42", "--chart-revision", "2.0.0")
		diff.run(b, repo, &diffOutput, "diff", "--base", "HEAD")
		for _, output := range []string{setOutput.String(), diffOutput.String()} {
			if !strings.Contains(output, "1 changed\n") || !strings.Contains(output, "app7 on cluster42: 1.0.0 → 2.0.0") {
				b.Fatalf("the report lacks the one change:\n%s", output)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, m := range map[string]measured{"set": set, "diff": diff} {
		b.ReportMetric(median(m.seconds)/median(render.seconds), name+"/render")
		b.ReportMetric(median(m.mib)/median(render.mib), name+"-MiB/render-MiB")
	}
}

// BenchmarkDiffOfRepeatingLines reorders the lines of a ConfigMap of 1 MiB. The target is 250 MiB.
func BenchmarkDiffOfRepeatingLines(b *testing.B) {
	for _, width := range []int{26, 2} {
		lines := make([]string, 1<<20/width)
		for i := range lines {
			lines[i] = "    " + strings.Repeat(string(rune('a'+i%20)), width-1) + "\n"
		}
		configMap := func() string {
			return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: big}\ndata:\n  lines: |\n" + strings.Join(lines, "")
		}
		b.Run(fmt.Sprint(len(lines), "-lines"), func(b *testing.B) {
			repo := fixture.NewRepo(b)
			repo.Commit(fixture.Files{
				"big/map.yaml": configMap(), "big/.argocd.json": `{"source": {"path": "big"}, "clusters": {"dev": {"enabled": true}}}`,
			})
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), reflect.Swapper(lines))
			repo.Commit(fixture.Files{"big/map.yaml": configMap()})
			var diff measured
			for b.Loop() {
				for _, format := range []string{"text", "markdown", "json", "html"} {
					var output strings.Builder
					diff.run(b, repo, &output, "diff", "--base", "HEAD~", "--workloads", "--cache-dir", b.TempDir(), "-o", format)
					if !strings.Contains(output.String(), "@@ data.lines") {
						b.Fatalf("the report lacks the lines:\n%.2000s", &output)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slices.Max(diff.mib), "MiB")
			b.ReportMetric(median(diff.seconds), "s")
		})
	}
}
