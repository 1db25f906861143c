// Package diskfs reads a folder on disk through os.Root, so that no path or symlink leads out of it, even while
// it changes. It shows ".git": read it through repofs.
package diskfs

import (
	"errors"
	"io/fs"
	"os"
	"slices"
)

// FS is a folder as a file system.
type FS struct {
	confined
	root *os.Root
	// folder is the root as an open file.
	folder *os.File
	// Hides, if set, takes the paths that no listing shows.
	Hides func(dir, name string) bool
}

type confined interface {
	fs.StatFS
	fs.ReadDirFS
	fs.ReadFileFS
	fs.ReadLinkFS
}

// Open opens a folder. The caller closes it.
func Open(dir string) (*FS, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	folder, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &FS{confined: root.FS().(confined), root: root, folder: folder}, nil
}

// Root is the folder itself, for writing.
func (f *FS) Root() *os.Root { return f.root }

// Close releases the folder.
func (f *FS) Close() error { return errors.Join(f.folder.Close(), f.root.Close()) }

// ReadDir implements fs.ReadDirFS.
func (f *FS) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := f.list(dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return f.Hides != nil && f.Hides(dir, e.Name()) }), err
}
