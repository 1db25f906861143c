package bench

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// BenchmarkStartup compares generate on a repo of one app, which is mostly the initialisation of packages, with the
// program of an earlier commit: the one that $BASELINE names, else the first format's. The target is 1.1 or less.
func BenchmarkStartup(b *testing.B) {
	source, earlier := b.TempDir(), filepath.Join(b.TempDir(), "argocd-fanout")
	fixture.Output(b, exec.Command("git", "clone", "--quiet", "--no-checkout", fixture.Path(), source))
	fixture.Output(b, exec.Command("git", "-C", source, "checkout", "--quiet", cmp.Or(os.Getenv("BASELINE"), "4429e17")))
	fixture.Output(b, exec.Command("go", "-C", source, "build", "-buildvcs=false", "-o", earlier, "./cmd/argocd-fanout"))
	repo := newRenderRepo(b, 1, false)
	generate := func(program string) func() *exec.Cmd {
		return func() *exec.Cmd {
			cmd := exec.Command(program, "generate")
			cmd.Dir = repo.dir
			cmd.Env = []string{"ARGOCD_APP_SOURCE_REPO_URL=" + renderRepoURL, "ARGOCD_APP_SOURCE_PATH=.", "ARGOCD_APP_SOURCE_TARGET_REVISION=main"}
			return cmd
		}
	}
	now, before := generate(fixture.Binary(b)), generate(earlier)
	printed := func(cmd *exec.Cmd) map[string]any { // less the null that takes an adopted finalizer off
		return objectsByName(b, strings.ReplaceAll(fixture.Output(b, cmd), `"finalizers":null,`, ""))
	}
	if got := printed(now()); len(got) != renderClusters || !reflect.DeepEqual(got, printed(before())) {
		b.Fatalf("generate prints %d objects, or others than it did", len(got))
	}
	times := medianTimes(b, now, before)
	b.ReportMetric(times[0]/times[1], "now/before")
	b.ReportMetric(times[0]*1000, "now-ms")
}
