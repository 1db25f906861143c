package revisions

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

type files = map[string]string

func open(t *testing.T, repo *gittest.Repo) *Catalog {
	return Open(t.Context(), Options{Git: &gitrepo.Repo{Dir: repo.Dir}, Disk: os.DirFS(repo.Dir), Revision: "main"})
}

func TestNamesResolveAsPushedOrLocally(t *testing.T) {
	repo := gittest.New(t)
	pushed := repo.Commit(files{"a": "1"})
	repo.Git("update-ref", "refs/remotes/origin/main", pushed)
	repo.Git("tag", "-a", "-m", "one", "v1.0.0")
	repo.Git("branch", "1.x-line")
	own := repo.Commit(files{"a": "2"})
	r := open(t, repo)
	for name, want := range map[string]struct {
		pushed, local  string
		moves, isRoots bool
	}{
		"main": {pushed, own, true, true}, "refs/heads/main": {pushed, own, true, true},
		"HEAD": {pushed, own, true, true}, "": {pushed, own, true, true},
		"v1.0.0": {pushed, pushed, false, false}, "refs/tags/v1.0.0": {pushed, pushed, false, false},
		"v1.*": {pushed, pushed, true, false}, "1.x-line": {pushed, pushed, true, false},
		own: {own, own, false, false}, own[:8]: {own, own, false, false},
	} {
		asPushed, err := r.Pushed(name)
		local, _ := r.Local(name)
		if err != nil || asPushed.Commit != want.pushed || local.Commit != want.local || asPushed.Moves != want.moves ||
			r.Moves(name) != want.moves || r.IsRoots(name) != want.isRoots {
			t.Errorf("%q: pushed %+v, local %+v, the root's %t, %v", name, asPushed, local, r.IsRoots(name), err)
		}
	}
	for _, name := range []string{"gone", "v2.0.0", strings.Repeat("1", 40)} {
		if _, err := r.Pushed(name); !errors.Is(err, gitrepo.ErrUnknownRevision) || r.Err() != nil {
			t.Errorf("%s: %v, and then %v", name, err, r.Err())
		}
	}
}

func TestLogAndOrderAgreeWithGit(t *testing.T) {
	repo := gittest.New(t)
	commits := []string{repo.Commit(files{"a/x": "0", "b/y": "0"})}
	repo.Git("switch", "--create", "side")
	commits = append(commits, repo.Commit(files{"b/y": "side"}))
	repo.Git("switch", "main")
	for i := range 70 { // more than one batch
		commits = append(commits, repo.Commit(files{[]string{"a/x", "ab", "c/\nü"}[i%3]: fmt.Sprint(i)}))
	}
	repo.Git("merge", "--no-ff", "--message=Merge\n\nRelease: abc", "side")
	head := repo.Commit(nil)
	repo.Git("switch", "side")
	unmerged := repo.Commit(files{"b/y": "later"})
	r := open(t, repo)
	for _, paths := range [][]string{nil, {"a"}, {"b/y", "none"}, {"c/\nü"}, {"."}} {
		var got []string
		for commit, err := range r.Log(head, paths...) {
			if got = append(got, commit.ID); err != nil {
				t.Fatal(err)
			}
			if commit.Subject == "Merge" && !slices.Equal(commit.Trailers, []string{"Release: abc"}) {
				t.Errorf("the trailers are %q", commit.Trailers)
			}
		}
		want := repo.Git(append([]string{"rev-list", "--first-parent", head, "--"}, paths...)...)
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q: got %d commits, want %d", paths, len(got), len(strings.Fields(want)))
		}
	}
	some := append(slices.Clone(commits[:4]), head, unmerged)
	for _, older := range some {
		if isOn, err := r.IsOnBranch(older); isOn != (older != unmerged) || err != nil {
			t.Errorf("IsOnBranch(%s) = %t, %v", older, isOn, err)
		}
		for _, newer := range some {
			if got := r.Precedes(older, newer); got != (repo.Git("merge-base", older, newer) == older) {
				t.Errorf("Precedes(%s, %s) = %t", older, newer, got)
			}
		}
	}
}

func TestWorkingTreeIsWhatWouldBeCommitted(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit(files{".gitignore": "*.log", "kept": "1", "a/b/gone": "1", "file": "1", "dir/x": "1", "edited": "1"})
	for _, name := range []string{"a", "file", "dir"} {
		if err := os.RemoveAll(filepath.Join(repo.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	repo.Write(files{"file/now": "2", "dir": "2", "edited": "2", "x.log": "", "new/\"odd\\\n": "2", "link": "-> kept"})
	working, err := open(t, repo).WorkingTree()
	if err != nil {
		t.Fatal(err)
	}
	committed := open(t, repo).Files(repo.Commit(nil))
	if got, want := contents(t, working), contents(t, committed); !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func contents(t *testing.T, tree *repofs.FS) files {
	found := files{}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if found[name] = ""; err == nil && !entry.IsDir() {
			content, _ := tree.ReadFile(name)
			found[name] = entry.(gitrepo.Object).ID() + string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}
