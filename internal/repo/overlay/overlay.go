// Package overlay shows a repo as it would be with some files written, so that a change can be checked before it is made.
package overlay

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

type overlay struct {
	base  fs.FS
	links *repotree.Tree
	// top holds the files and the folders above them.
	top *treefs.FS
}

// New lays files, by their path with symlinks followed, and empty folders over a repo.
func New(base fs.FS, files map[string][]byte, folders ...string) fs.FS {
	var entries []treefs.File
	for name, content := range files {
		entries = append(entries, treefs.File{Path: name, Mode: 0o644, Read: func() ([]byte, error) { return bytes.Clone(content), nil }})
	}
	for _, folder := range folders {
		entries = append(entries, treefs.File{Path: folder, Mode: fs.ModeDir | 0o755})
	}
	return overlay{base, repotree.New(base, "."), treefs.New(entries)}
}

// onTop looks a path up among the written files, through any symlinks that lead to them.
func (o overlay) onTop(name string) (string, fs.FileInfo) {
	if target, err := o.links.Target(name); err == nil {
		if info, err := o.top.Stat(target); err == nil {
			return target, info
		}
	}
	return "", nil
}

func (o overlay) Open(name string) (fs.File, error) {
	target, info := o.onTop(name)
	if info != nil && !info.IsDir() {
		return o.top.Open(target)
	}
	file, err := o.base.Open(name)
	if info != nil && errors.Is(err, fs.ErrNotExist) {
		return o.top.Open(target)
	}
	return file, err
}

func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(o.base, name)
	target, info := o.onTop(name)
	if info == nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return entries, err
	}
	added, err := o.top.ReadDir(target)
	entries = append(entries, added...)
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), err
}

func (o overlay) ReadLink(name string) (string, error) { return fs.ReadLink(o.base, name) }

func (o overlay) Lstat(name string) (fs.FileInfo, error) {
	info, err := fs.Lstat(o.base, name)
	if errors.Is(err, fs.ErrNotExist) {
		return o.top.Lstat(path.Clean(name))
	}
	return info, err
}
