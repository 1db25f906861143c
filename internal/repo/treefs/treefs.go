// Package treefs makes a repo's files from a list, such as a git tree or an archive.
package treefs

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// File is one entry. Its parent directories need none of their own.
type File struct {
	Path string
	Mode fs.FileMode
	// Read returns a new copy of the content, or of a symlink's target. It must be safe for parallel use.
	Read func() ([]byte, error)
}

// New indexes the files. Those with a path that is not valid in an fs.FS are left out, and the first
// of two with one path wins.
func New(files []File) *repofs.FS { return repofs.New(newIndex(files)) }

// index finds files by their real paths. Symlinks are for repofs to follow.
type index map[string]*node

func newIndex(files []File) index {
	nodes := make(index, len(files)+1)
	nodes["."] = &node{file: File{Path: ".", Mode: fs.ModeDir | 0o755}}
	for _, file := range files {
		if fs.ValidPath(file.Path) {
			nodes.add(file)
		}
	}
	return nodes
}

func (x index) add(file File) *node {
	if x[file.Path] == nil {
		parent := x.add(File{Path: path.Dir(file.Path), Mode: fs.ModeDir | 0o755})
		x[file.Path] = &node{file: file}
		parent.children = append(parent.children, x[file.Path])
	}
	return x[file.Path]
}

func (x index) Lstat(name string) (fs.FileInfo, error) {
	if x[name] == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return x[name], nil
}

func (x index) ReadFile(name string) ([]byte, error) {
	if _, err := x.Lstat(name); err != nil {
		return nil, err
	}
	data, err := x[name].content()
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, nil
}

func (x index) ReadLink(name string) (string, error) {
	if x[name] != nil && x[name].Type() != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := x.ReadFile(name)
	return string(target), err
}

func (x index) Open(name string) (fs.File, error) {
	data, err := x.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return openFile{bytes.NewReader(data), x[name]}, nil
}

func (x index) ReadDir(name string) ([]fs.DirEntry, error) {
	if info, err := x.Lstat(name); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: errors.New("not a directory")}
	}
	return slices.SortedFunc(slices.Values(x[name].children), byName), nil
}

func byName(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }

// node is a file, symlink or directory, and its own fs.DirEntry and fs.FileInfo.
type node struct {
	file     File
	children []fs.DirEntry
}

func (n *node) Name() string               { return path.Base(n.file.Path) }
func (n *node) IsDir() bool                { return n.file.Mode.IsDir() }
func (n *node) Mode() fs.FileMode          { return n.file.Mode }
func (n *node) Type() fs.FileMode          { return n.file.Mode.Type() }
func (n *node) Info() (fs.FileInfo, error) { return n, nil }
func (n *node) ModTime() time.Time         { return time.Time{} }
func (n *node) Sys() any                   { return nil }

// Size has to read the file. A failure shows when the file is opened.
func (n *node) Size() int64 {
	data, _ := n.content()
	return int64(len(data))
}

func (n *node) content() ([]byte, error) {
	if n.IsDir() {
		return nil, errors.New("is a directory")
	}
	return n.file.Read()
}

type openFile struct {
	*bytes.Reader
	node *node
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.node, nil }
func (f openFile) Close() error               { return nil }
