package repofs_test

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskfs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

var files = map[string]string{
	"a/file": "x", "a/deep/file": "y", "a/up": "-> ../a/deep/../file", "folder": "-> a/deep", "back": "-> folder/../file",
	"a/out": "-> ../../file", "absolute": "-> /a/file", "loop": "-> loop", "gone": "-> a/nothing",
	"token": "-> .git/config", "a/git": "-> ../.git", "shouted": "-> .GIT/config", "new-in-git": "-> none/../.git/x",
}

// stores holds the same files on disk, in a git tree, in an archive and under an overlay.
func stores(t *testing.T) map[string]fs.FS {
	repo := gittest.New(t)
	repo.Commit(files)
	disk, err := diskfs.Open(repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := (&gitrepo.Repo{Dir: repo.Dir}).Tree(t.Context(), "HEAD", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = disk.Close(), tree.Close() })
	archive := []treefs.File{{Path: ".git/config", Read: func() ([]byte, error) { return []byte("token"), nil }}}
	for name, content := range files {
		content, isLink := strings.CutPrefix(content, "-> ")
		mode := map[bool]fs.FileMode{true: fs.ModeSymlink}[isLink]
		archive = append(archive, treefs.File{Path: name, Mode: mode, Read: func() ([]byte, error) { return []byte(content), nil }})
	}
	overlay := treefs.Overlay(disk, map[string][]byte{"a/file": []byte("x")})
	return map[string]fs.FS{"disk": disk, "tree": tree, "archive": treefs.New(archive), "overlay": overlay}
}

func TestEveryStoreIsReadByTheSameRules(t *testing.T) {
	cases := []struct {
		name, content string
		err           error
	}{
		{"a/file", "x", nil},
		{"a/up", "x", nil},
		{"folder/file", "y", nil},
		{"back", "x", nil}, // ".." is from where the link leads
		{"A/file", "", fs.ErrNotExist},
		{"a/file/below", "", fs.ErrNotExist},
		{"gone", "", fs.ErrNotExist},
		{"../file", "", repofs.ErrOutside},
		{"a/out", "", repofs.ErrOutside},
		{"absolute", "", repofs.ErrOutside},
		{".git/config", "", repofs.ErrOutside},
		{"token", "", repofs.ErrOutside},
		{"a/git/config", "", repofs.ErrOutside},
		{"shouted", "", repofs.ErrOutside},
		{"new-in-git", "", repofs.ErrOutside},
	}
	for kind, store := range stores(t) {
		t.Run(kind, func(t *testing.T) {
			reader, tree := repofs.New(store), repotree.New(store, ".")
			for _, c := range cases {
				if got, err := reader.ReadFile(c.name); string(got) != c.content || !errors.Is(err, c.err) {
					t.Errorf("%s = %q, %v; want %q, %v", c.name, got, err, c.content, c.err)
				}
				if got, err := tree.Read(c.name, 10); string(got) != c.content || (err == nil) != (c.err == nil) {
					t.Errorf("the core reads %s as %q, %v", c.name, got, err)
				}
			}
			if _, err := reader.ReadFile("loop"); err == nil || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("a loop of symlinks gave %v", err)
			}
			if target, err := reader.ReadLink("a/up"); target != "../a/deep/../file" {
				t.Errorf("ReadLink = %q, %v", target, err)
			}
			if target, err := tree.Target("folder/new/file"); target != "a/deep/new/file" {
				t.Errorf("a new file would land at %q, %v", target, err)
			}
			entries, err := reader.ReadDir(".")
			if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" }) {
				t.Errorf("the root lists %v, %v", entries, err)
			}
		})
	}
}

func TestSubmodulesAreThoseThatGitReads(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit(map[string]string{".gitmodules": "[submodule \"a\"]\n\tpath = plain/one\n\turl = ../path\n" +
		"[submodule \"b\"]\r\n\tpath=two words\r\n[submodule \"c\"]\n\tpath = \"quoted #3\"\n" +
		"[submodule \"d\"]\n# path = gone\n\tPath = remarked ; why\n"})
	listing := repo.Git("config", "-f", ".gitmodules", "-z", "--get-regexp", `\.path$`)
	var want []string
	for record := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		_, dir, _ := strings.Cut(record, "\n")
		want = append(want, dir)
	}
	if got := repofs.New(os.DirFS(repo.Dir)).Submodules(); len(want) != 4 || !slices.Equal(got, want) {
		t.Errorf("got %q, and git has %q", got, want)
	}
}
