package bench

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// BenchmarkPlain sets writing 10,000 Applications into a new folder, and checking them, against printing them as YAML.
func BenchmarkPlain(b *testing.B) {
	repo := newRenderRepo(b, 1000, false)
	var folder string
	out := func(args ...string) *exec.Cmd {
		return exec.Command(fixture.Binary(b),
			append([]string{"render", repo.dir, "--repo-url", renderRepoURL, "--out", folder}, args...)...)
	}
	write := func() *exec.Cmd {
		folder = b.TempDir()
		return out()
	}
	times := medianTimes(b, func() *exec.Cmd { return repo.render(b, "yaml") }, write, func() *exec.Cmd { return out("--check") })
	if files, err := filepath.Glob(filepath.Join(folder, "*", "*", "*", "*.yaml")); len(files) != 10_000 {
		b.Fatalf("%d files, want 10,000: %v", len(files), err)
	}
	b.ReportMetric(times[1]/times[0], "write/yaml")
	b.ReportMetric(times[2]/times[0], "check/yaml")
	b.ReportMetric(times[0]*1000, "yaml-ms")
}
