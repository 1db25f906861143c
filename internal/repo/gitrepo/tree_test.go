package gitrepo

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

func openTree(t *testing.T, dir, revision string) *Tree {
	t.Helper()
	repo, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := repo.Tree(t.Context(), revision, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tree.Close() })
	return tree
}

func wantFile(t *testing.T, fsys fs.FS, name, want string) {
	t.Helper()
	if got, err := fs.ReadFile(fsys, name); err != nil || string(got) != want {
		t.Errorf("%s = %q, %v; want %q", name, got, err, want)
	}
}

func TestTreeHoldsFilesAsCommitted(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit(map[string]string{
		".gitattributes": "a/ignored export-ignore\na/subst export-subst\n",
		"a/ignored":      "kept", "a/subst": "$Format:%H$", "a/empty": "", "a-b/ü \"x\"\t.yaml": "odd",
		"a/up": "-> ../a-b/../a/ignored", "link": "-> a",
	})
	tree := openTree(t, filepath.Join(repo.Dir, "a"), "main")
	wantFile(t, tree, "a/empty", "")
	wantFile(t, tree, "a-b/ü \"x\"\t.yaml", "odd")
	wantFile(t, tree, "a/subst", "$Format:%H$")
	wantFile(t, tree, "link/up", "kept")
	if target, err := fs.ReadLink(tree, "link/up"); target != "../a-b/../a/ignored" {
		t.Errorf("ReadLink = %q, %v", target, err)
	}
}

func TestTreeServesParallelReads(t *testing.T) {
	repo, files := gittest.New(t), map[string]string{}
	for i := range 200 {
		files[fmt.Sprintf("d%d/f%d", i%7, i)] = fmt.Sprintf("%0*d\n", i*400, i)
	}
	repo.Commit(files)
	tree := openTree(t, repo.Dir, "HEAD")
	var readers sync.WaitGroup
	for name, content := range files {
		readers.Go(func() { wantFile(t, tree, name, content) })
	}
	readers.Wait()
}

func TestTreeInWorktreeAndPartialClone(t *testing.T) {
	repo := gittest.New(t)
	old := repo.Commit(map[string]string{"file": "old"})
	repo.Commit(map[string]string{"file": "new"})
	repo.Git("config", "uploadpack.allowFilter", "true")
	worktree, partial := filepath.Join(t.TempDir(), "w"), filepath.Join(t.TempDir(), "p")
	repo.Git("worktree", "add", "--detach", worktree)
	repo.Git("clone", "--filter=blob:none", repo.URL(), partial)
	t.Setenv("GIT_NO_LAZY_FETCH", "0")
	for _, dir := range []string{worktree, partial} {
		wantFile(t, openTree(t, dir, old), "file", "old")
	}
}

func TestTreeRefusesALargeFileAndReadsOn(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit(map[string]string{"large": strings.Repeat("x", 1<<20+1), "small": "x"})
	tree, err := (&Repo{Git: Git{MaxFileBytes: 1 << 20}, Dir: repo.Dir}).Tree(t.Context(), "HEAD", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	if _, err := tree.ReadFile("large"); err == nil || !strings.Contains(err.Error(), "larger than 1 MiB") {
		t.Errorf("got %v", err)
	}
	wantFile(t, tree, "small", "x")
}

func TestOfflineFetchesNothingIntoAPartialClone(t *testing.T) {
	origin := gittest.New(t)
	origin.Commit(map[string]string{"a": "x"})
	origin.Git("config", "uploadpack.allowFilter", "true")
	clone := &Repo{Dir: t.TempDir()}
	origin.Git("clone", "--quiet", "--filter=blob:none", "--no-checkout", origin.URL(), clone.Dir)
	tree, err := clone.Tree(Offline(t.Context()), "HEAD", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	if _, err := tree.ReadFile("a"); err == nil || !strings.Contains(err.Error(), "run once without --offline") {
		t.Errorf("got %v", err)
	}
	wantFile(t, openTree(t, clone.Dir, "HEAD"), "a", "x")
}
