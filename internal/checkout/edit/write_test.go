package edit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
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

func writerOf(t *testing.T, dir string) *Writer {
	root := must(os.OpenRoot(dir))(t)
	t.Cleanup(func() { root.Close() })
	return &Writer{root: root}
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
