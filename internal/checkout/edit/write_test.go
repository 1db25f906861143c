package edit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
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

func TestNothingIsWrittenOverAnotherProgramsChange(t *testing.T) {
	first := []File{{Path: "a", Old: []byte("old"), New: []byte("new")}, {Path: "new", Created: true}}
	for name, last := range map[string]File{
		"changed meanwhile": {Path: "b", Old: []byte("older")},
		"created meanwhile": {Path: "b", Created: true},
		"deleted meanwhile": {Path: "gone"},
	} {
		dir := folderWith(t, map[string]string{"a": "old", "b": "old"})
		before := contents(t, dir)
		if err := writerOf(t, dir).Write(append(first, last)); err == nil || !slices.Equal(contents(t, dir), before) {
			t.Errorf("%s: got %v and %q", name, err, contents(t, dir))
		}
	}
}

func TestAFailedWriteSaysWhatItWrote(t *testing.T) {
	dir := folderWith(t, map[string]string{"a": "old"})
	err := writerOf(t, dir).Write([]File{
		{Path: "a", Old: []byte("old"), New: []byte("new")}, {Path: strings.Repeat("n", 250), Created: true},
	})
	if got := contents(t, dir); !strings.Contains(fmt.Sprint(err), "already written: a;") || !slices.Equal(got, []string{"a=new"}) {
		t.Errorf("got %v and %q", err, got)
	}
}

type editFunc func(*Session) error

func (f editFunc) Apply(s *Session) error { return f(s) }

func TestWholeFilesAreWrittenAroundTheAppFile(t *testing.T) {
	dir := folderWith(t, map[string]string{"old": "", "same": "x", ".argocd.json": `{"name": "a", "clusters": {},
		"source": {"repoURL": "https://charts.example.com", "chart": "c", "targetRevision": "1.0.0"}}`})
	repo := Input{FS: os.DirFS(dir), Options: expand.Options{RepoURL: "https://git.example.com/config.git"}}
	outcome := must(Plan(repo, editFunc(func(s *Session) error {
		s.Finally(func(*expand.Result) error { return s.WriteFile("derived", []byte("d")) })
		return s.EachApp(Subject{App: "a"}, func(a *AppFile) error {
			a.Document.Set(jsonedit.Key("paused"), jsonedit.Bool(true))
			return errors.Join(s.RemoveFile("old"), s.RemoveFile("never"), s.WriteFile("same", []byte("x")), s.WriteFile("empty", nil))
		})
	})))(t)
	if got, want := outcome.Text(false, false), "Created empty\nEdited .argocd.json\nRemoved old\nCreated derived\n"; !strings.HasPrefix(got, want) {
		t.Errorf("got %q", got)
	}
	if err := writerOf(t, dir).Write(outcome.Files); err != nil || !slices.Equal(contents(t, dir)[1:], []string{"derived=d", "empty=", "same=x"}) {
		t.Errorf("got %v and %q", err, contents(t, dir))
	}
}
