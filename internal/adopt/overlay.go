package adopt

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing/fstest"
)

// overlay is a repo as it will be once a folder is made and files are written.
type overlay struct {
	repo    fs.FS
	planned fstest.MapFS
}

func newOverlay(repo fs.FS, dir string, files []File) overlay {
	planned := fstest.MapFS{dir: {Mode: fs.ModeDir}}
	for _, file := range files {
		planned[file.Path] = &fstest.MapFile{Data: file.Text}
	}
	return overlay{repo, planned}
}

func (o overlay) Open(name string) (fs.File, error) {
	if file := o.planned[name]; file == nil || file.Mode.IsDir() {
		if opened, err := o.repo.Open(name); !errors.Is(err, fs.ErrNotExist) {
			return opened, err
		}
	}
	return o.planned.Open(name)
}

func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	existing, err := fs.ReadDir(o.repo, name)
	planned, notPlanned := o.planned.ReadDir(name)
	if notPlanned != nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return existing, err
	}
	entries := slices.Concat(existing, planned)
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}

func (o overlay) ReadLink(name string) (string, error)   { return fs.ReadLink(o.repo, name) }
func (o overlay) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(o.repo, name) }
