package treefs

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Overlay shows a repo as it would be with some files written and empty folders made, so that a change can be
// checked before it is made. Their paths have symlinks followed.
func Overlay(base fs.FS, files map[string][]byte, folders ...string) *repofs.FS {
	var entries []File
	for name, content := range files {
		read := func() ([]byte, error) { return bytes.Clone(content), nil }
		entries = append(entries, File{Path: name, Mode: 0o644, Read: read})
	}
	for _, folder := range folders {
		entries = append(entries, File{Path: folder, Mode: fs.ModeDir | 0o755})
	}
	return repofs.New(overlay{base, newIndex(entries)})
}

type overlay struct {
	base fs.FS
	top  index
}

func (o overlay) holder(name string) fs.FS {
	if o.top[name] != nil {
		return o.top
	}
	return o.base
}

func (o overlay) Open(name string) (fs.File, error)      { return o.holder(name).Open(name) }
func (o overlay) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(o.holder(name), name) }
func (o overlay) ReadLink(name string) (string, error)   { return fs.ReadLink(o.base, name) }

func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(o.base, name)
	if o.top[name] == nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return entries, err
	}
	added, err := o.top.ReadDir(name)
	entries = append(added, entries...)
	slices.SortStableFunc(entries, byName)
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), err
}
