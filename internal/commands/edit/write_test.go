package edit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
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

func TestWriteKeepsTheMode(t *testing.T) {
	for _, mode := range []os.FileMode{0o600, 0o775, 0o666} {
		dir := folderWith(t, map[string]string{"a": "old"})
		name := filepath.Join(dir, "a")
		if err := os.Chmod(name, mode); err != nil {
			t.Fatal(err)
		}
		before := must(os.Stat(name))(t).Mode()
		if err := Write(dir, []File{{Path: "a", Old: []byte("old"), New: []byte("new")}}); err != nil {
			t.Fatal(err)
		}
		if after := must(os.Stat(name))(t).Mode(); after != before || !slices.Equal(contents(t, dir), []string{"a=new"}) {
			t.Errorf("got %v and %q, want %v and the new content", after, contents(t, dir), before)
		}
	}
}

func TestWriteIsAllOrNothing(t *testing.T) {
	first := File{Path: "a", Old: []byte("old"), New: []byte("new")}
	for name, second := range map[string]File{
		"changed meanwhile": {Path: "b", Old: []byte("older")},
		"created meanwhile": {Path: "b", Created: true},
		"deleted meanwhile": {Path: "gone"},
		"locked":            {Path: "c", Created: true},
	} {
		dir := folderWith(t, map[string]string{"a": "old", "b": "old", ".editing-c.lock": "theirs"})
		before := contents(t, dir)
		if err := Write(dir, []File{first, second}); !errors.Is(err, ErrBusy) || !slices.Equal(contents(t, dir), before) {
			t.Errorf("%s: got %v and %q", name, err, contents(t, dir))
		}
	}
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	const editors = 8
	dir := folderWith(t, map[string]string{".argocd-fleet.json": `{"clusters": {}}`})
	var group sync.WaitGroup
	for i := range editors {
		group.Go(func() {
			err := ErrBusy
			for ; errors.Is(err, ErrBusy); runtime.Gosched() {
				var outcome *Outcome
				if outcome, err = Plan(Repo{FS: os.DirFS(dir), Options: testOptions}, AddCluster{Name: fmt.Sprint("edge-", i)}); err == nil {
					err = Write(dir, outcome.Files)
				}
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := contents(t, dir); len(got) != 1 || strings.Count(got[0], "edge-") != editors {
		t.Errorf("got %q", got)
	}
}
