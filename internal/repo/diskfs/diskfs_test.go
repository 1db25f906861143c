package diskfs

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestItIsAFileSystemThatNothingLeadsOutOf(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.CopyFS(dir, fstest.MapFS{"b/c": {}, "a": {Data: []byte("x")}}), os.Symlink("../a", filepath.Join(dir, "b", "link"))); err != nil {
		t.Fatal(err)
	}
	fsys, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer fsys.Close()
	if err := fstest.TestFS(fsys, "a", "b/c", "b/link"); err != nil {
		t.Error(err)
	}
	if err := os.Symlink("..", filepath.Join(dir, "out")); err != nil {
		t.Fatal(err)
	}
	if entries, err := fsys.ReadDir("out"); err == nil {
		t.Errorf("listed %v outside the folder", entries)
	}
}
