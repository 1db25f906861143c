//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// reader follows a page of the manual in a folder, with kubectl aimed at a cluster.
type reader struct {
	t       *testing.T
	page    string
	dir     string
	cluster *stack.Cluster
}

var shBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")

// follow runs the first sh block that holds a text. Pairs of old and new text put in the test's own names.
func (r reader) follow(text string, replacements ...string) {
	r.t.Helper()
	page, err := os.ReadFile(fixture.Path("docs", r.page))
	fixture.Must(r.t, err)
	for _, block := range shBlock.FindAllStringSubmatch(string(page), -1) {
		if !strings.Contains(block[1], text) {
			continue
		}
		cmd := exec.Command("bash", "-eo", "pipefail", "-c", strings.NewReplacer(replacements...).Replace(block[1]))
		cmd.Dir = r.dir
		cmd.Env = append(fixture.EnvWithBinary(r.t), "KUBECONFIG="+r.cluster.Kubeconfig, "KUBECACHEDIR="+filepath.Join(r.t.TempDir(), "kube"))
		fixture.Output(r.t, cmd)
		return
	}
	r.t.Fatalf("docs/%s has no sh block with %q", r.page, text)
}
