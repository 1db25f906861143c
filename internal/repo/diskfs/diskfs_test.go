package diskfs

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

func TestNoSymlinkLeadsOutOfTheFolder(t *testing.T) {
	repo := gittest.New(t)
	repo.Write(map[string]string{
		"outside/file": "", "top/a/file": "", "top/inner": "-> a",
		"top/up": "-> ../outside", "top/absolute": "-> " + filepath.Join(repo.Dir, "outside"),
	})
	files, err := Open(filepath.Join(repo.Dir, "top"))
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	for dir, isInside := range map[string]bool{"inner": true, "up": false, "absolute": false, "../outside": false} {
		_, listErr := fs.ReadDir(files, dir)
		file, openErr := files.Open(dir + "/file")
		if (listErr == nil) != isInside || (openErr == nil) != isInside {
			t.Errorf("%s: %v, %v", dir, listErr, openErr)
		} else if isInside {
			_ = file.Close()
		}
	}
}
