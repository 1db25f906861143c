// Package importing kills the program while it writes an import's files.
package importing

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

func TestAKilledImportLeavesWholeFilesAndCanBeRunAgain(t *testing.T) {
	const apps = 200
	var input strings.Builder
	for i := range apps {
		fmt.Fprintf(&input, `---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: app%03d}
spec: {project: platform, destination: {name: dev}, source: {repoURL: "https://charts.example.com", chart: c%[1]d, targetRevision: "1"}}
`, i)
	}
	repo := fixture.NewRepo(t)
	repo.Commit(fixture.Files{"input.yaml": input.String()})
	repo.Fanout("import", "input.yaml", "--out", "whole")

	cmd := fixture.Fanout(t, repo.Dir, "import", "input.yaml", "--out", "apps")
	fixture.Must(t, cmd.Start())
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	for len(filesIn(t, repo, "apps")) < 2 {
		select {
		case <-ended:
			if len(filesIn(t, repo, "apps")) < 2 {
				t.Fatal("the import ended without writing")
			}
		case <-time.After(time.Millisecond):
		}
	}
	_ = cmd.Process.Kill() // it may have ended
	<-ended

	assertWhole := func() int {
		files := filesIn(t, repo, "apps")
		for _, file := range files {
			if got, want := repo.Read("apps/"+file), repo.Read("whole/"+file); got != want {
				t.Fatalf("%s holds:\n%s\nwant:\n%s", file, got, want)
			}
		}
		return len(files)
	}
	t.Logf("killed after %d files", assertWhole())
	repo.Fanout("import", "input.yaml", "--out", "apps")
	if count := assertWhole(); count != apps+1 {
		t.Errorf("%d files, want the fleet file and %d app files", count, apps)
	}
	if left := repo.Git("ls-files", "--others", "*.lock"); strings.TrimSpace(left) != "" {
		t.Errorf("left behind: %s", left)
	}
}

// filesIn lists the fleet file and the app files, from the folder.
func filesIn(t *testing.T, repo *fixture.Repo, folder string) (files []string) {
	for _, pattern := range []string{".argocd-fleet.json", "*/.argocd.json"} {
		found, err := fs.Glob(os.DirFS(filepath.Join(repo.Dir, folder)), pattern)
		fixture.Must(t, err)
		files = append(files, found...)
	}
	return files
}
