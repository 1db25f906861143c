// Package plain kills the program while it writes a rendered folder.
package plain

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

func TestAKilledRenderLeavesNoFileMissingOrCut(t *testing.T) {
	const count = 2000
	repo := fixture.NewRepo(t)
	release := func(version string) {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(`{"n": "%04d"}`, i)
		}
		fixture.Files{"web/.argocd.json": fmt.Sprintf(`{"applicationName": "web-{{vars.n}}", "each": [%s], "values": false,
  "source": {"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": %q},
  "clusters": {"dev": {"enabled": true}}}`, strings.Join(items, ","), version)}.Write(t, repo.Dir)
	}
	isAt := func(i int, version string) bool {
		text, err := os.ReadFile(filepath.Join(repo.Dir, fmt.Sprintf("out/default/clusters/dev/web-%04d.yaml", i)))
		fixture.Must(t, err)
		return strings.HasSuffix(string(text), "targetRevision: "+version+"\n")
	}
	release("1.0.0")
	repo.Fanout("render", "--out", "out")

	release("2.0.0")
	killed, ended := fixture.Fanout(t, repo.Dir, "render", "--out", "out"), make(chan error, 1)
	fixture.Must(t, killed.Start())
	go func() { ended <- killed.Wait() }()
	for !isAt(0, "2.0.0") && len(ended) == 0 { // the first file to be written
		continue
	}
	_ = killed.Process.Kill() // on a busy machine it may have finished
	t.Log("the run ended with", <-ended)
	for i := range count {
		if !isAt(i, "1.0.0") && !isAt(i, "2.0.0") {
			t.Fatalf("file %d is cut", i)
		}
	}

	repo.Fanout("render", "--out", "out")
	if left, err := os.ReadDir(filepath.Join(repo.Dir, "out/default/clusters/dev")); len(left) != count || !isAt(count-1, "2.0.0") {
		t.Errorf("the next run leaves %d files: %v", len(left), err)
	}
}
