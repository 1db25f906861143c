package edit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskwrite"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func contents(t *testing.T, dir string) []string {
	var all []string
	for _, entry := range must(os.ReadDir(dir))(t) {
		all = append(all, entry.Name()+"="+string(must(os.ReadFile(filepath.Join(dir, entry.Name())))(t)))
	}
	return all
}

func writerOf(t *testing.T, dir string) *Writer {
	root := must(os.OpenRoot(dir))(t)
	t.Cleanup(func() { root.Close() })
	return &Writer{root: root}
}

func runIn(t *testing.T, dir string, e Edit) (*Outcome, error) {
	c, err := checkout.Open(t.Context(), checkout.Request{Dir: dir, RepoURL: "https://git.example.com/config.git"})
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return Run(t.Context(), c, e, false)
}

func TestWriteIsAllOrNothing(t *testing.T) {
	first := []File{{Path: "a", Old: []byte("old"), New: []byte("new")}, {Path: "new", Created: true}}
	for name, last := range map[string]File{
		"changed meanwhile": {Path: "b", Old: []byte("older")},
		"created meanwhile": {Path: "b", Created: true},
		"deleted meanwhile": {Path: "gone"},
		"cannot be written": {Path: strings.Repeat("n", 250), Created: true},
	} {
		dir := folderWith(t, map[string]string{"a": "old", "b": "old"})
		before := contents(t, dir)
		if err := writerOf(t, dir).Write(append(first, last)); err == nil || !slices.Equal(contents(t, dir), before) {
			t.Errorf("%s: got %v and %q", name, err, contents(t, dir))
		}
	}
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	const editors = 60
	dir := folderWith(t, map[string]string{".argocd-fleet.json": `{"clusters": {}}`})
	var group sync.WaitGroup
	for i := range editors {
		group.Go(func() {
			if _, err := runIn(t, dir, AddCluster{Name: fmt.Sprint("edge-", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := contents(t, dir); len(got) != 1 || strings.Count(got[0], "edge-") != editors {
		t.Errorf("got %q", got)
	}
}

const chartSource = `"source": {"repoURL": "https://charts.example.com", "chart": "c", "targetRevision": "1.0.0"}`

func TestOfTwoEditsThatExcludeEachOtherOneIsRefused(t *testing.T) {
	for range 20 {
		dir := folderWith(t, map[string]string{
			".argocd-fleet.json": `{"clusters": {"p": {}, "q": {}}}`,
			".argocd.json":       `{"name": "a", ` + chartSource + `, "clusters": {"p": {"enabled": true}}}`,
		})
		var removing, enabling error
		var group sync.WaitGroup
		group.Go(func() { _, removing = runIn(t, dir, RemoveCluster{Names: []string{"q"}}) })
		group.Go(func() { _, enabling = runIn(t, dir, Enable{Subject: Subject{App: "a"}, Clusters: []string{"q"}}) })
		group.Wait()
		if (removing == nil) == (enabling == nil) || expand.Run(os.DirFS(dir), testOptions, expand.Scope{}).Failed() {
			t.Fatalf("got %v and %v, and %q", removing, enabling, contents(t, dir))
		}
	}
}

// The app b needs its entry, or its selector would enable it on the cluster that is being removed.
func TestAnInterruptedEditLeavesAValidRepoAndCanBeRunAgain(t *testing.T) {
	for written := range 4 {
		dir := folderWith(t, map[string]string{".argocd-fleet.json": `{"clusters": {"p": {}, "q": {}}}`})
		w := writerOf(t, dir)
		for app, rest := range map[string]string{
			"a": `"clusters": {"p": {"enabled": true}, "q": {"enabled": false}}`,
			"b": `"selectors": [{"match": "", "enabled": true}], "clusters": {"q": {"enabled": false}}`,
		} {
			if err := diskwrite.Replace(w.root, app+"/.argocd.json", []byte("{"+chartSource+", "+rest+"}")); err != nil {
				t.Fatal(err)
			}
		}
		must(gitrepo.Git{}.Run(t.Context(), dir, "init", "--quiet"))(t)
		files := inValidOrder(must(Plan(Repo{FS: os.DirFS(dir), Options: testOptions}, RemoveCluster{Names: []string{"q"}}))(t).Files)

		w.journal = filepath.Join(dir, ".git", journalName)
		w.record(files)
		for _, file := range files[:written] {
			if err := diskwrite.Replace(w.root, file.Path, file.New); err != nil {
				t.Fatal(err)
			}
		}
		if result := expand.Run(os.DirFS(dir), testOptions, expand.Scope{}); result.Failed() {
			t.Errorf("after %d files: %s", written, result.Findings.Text(false))
		}

		must(runIn(t, dir, RemoveCluster{Names: []string{"q"}}))(t)
		for _, file := range files {
			if !w.holds(file.Path, file.New) {
				t.Errorf("after %d files, the second run did not finish %s", written, file.Path)
			}
		}
		if _, err := os.Stat(w.journal); err == nil {
			t.Errorf("after %d files, the journal is left", written)
		}
	}
}
