package importer

import (
	"errors"
	"os"
	"testing"
)

func TestAReplacedFileKeepsItsMode(t *testing.T) {
	repo, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	for _, mode := range []os.FileMode{0o600, 0o666} {
		if err := errors.Join(repo.WriteFile("app.json", nil, mode), repo.Chmod("app.json", mode)); err != nil {
			t.Fatal(err)
		}
		before, errBefore := repo.Stat("app.json")
		errWrite := File{Path: "app.json", Text: []byte("{}"), Replaces: true}.Write(repo)
		after, errAfter := repo.Stat("app.json")
		if err := errors.Join(errBefore, errWrite, errAfter); err != nil {
			t.Fatal(err)
		}
		if after.Mode() != before.Mode() || after.Size() != 2 {
			t.Errorf("%v became %v, with %d bytes", before.Mode(), after.Mode(), after.Size())
		}
	}
}
