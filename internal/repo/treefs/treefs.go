// Package treefs makes a read-only fs.FS from a list of files, such as a git tree or an archive.
// Like an os.Root, it follows symlinks only as long as they stay inside.
package treefs

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// ErrEscapes is the cause when a symlink leads out of the tree.
var ErrEscapes = errors.New("path escapes from parent")

const maxLinks = 40

// File is one entry. Its parent directories need none of their own.
type File struct {
	Path string
	Mode fs.FileMode
	// Read returns a new copy of the content, or of a symlink's target.
	Read func() ([]byte, error)
}

// FS is safe for parallel use if its files' Read functions are.
type FS struct {
	nodes map[string]*node
}

// New indexes the files. Those with a path that is not valid in an fs.FS are left out, and the first
// of two with one path wins.
func New(files []File) *FS {
	t := &FS{nodes: make(map[string]*node, len(files)+1)}
	t.nodes["."] = &node{name: ".", mode: fs.ModeDir | 0o755}
	for _, file := range files {
		if fs.ValidPath(file.Path) {
			t.add(file)
		}
	}
	for _, n := range t.nodes {
		slices.SortFunc(n.children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	}
	return t
}

func (t *FS) add(file File) *node {
	if n, ok := t.nodes[file.Path]; ok {
		return n
	}
	parent := t.add(File{Path: path.Dir(file.Path), Mode: fs.ModeDir | 0o755})
	n := &node{name: path.Base(file.Path), mode: file.Mode, read: file.Read}
	parent.children = append(parent.children, n)
	t.nodes[file.Path] = n
	return n
}

// find returns the node at name, through any symlinks but, unless follow is set, the last element.
func (t *FS) find(op, name string, follow bool) (*node, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	if n, ok := t.nodes[name]; ok && (!follow || !n.isLink()) {
		return n, nil
	}
	n, err := t.walk(strings.Split(name, "/"), follow)
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return n, nil
}

func (t *FS) walk(elements []string, follow bool) (*node, error) {
	at, links := ".", 0
	for len(elements) > 0 {
		next := path.Join(at, elements[0])
		elements = elements[1:]
		n, ok := t.nodes[next]
		switch {
		case next == "..":
			return nil, ErrEscapes
		case !ok || !t.nodes[at].IsDir():
			return nil, fs.ErrNotExist
		case !n.isLink() || len(elements) == 0 && !follow:
			at = next
			continue
		}
		if links++; links > maxLinks {
			return nil, errors.New("too many levels of symbolic links")
		}
		target, err := n.read()
		if err != nil {
			return nil, err
		}
		if path.IsAbs(string(target)) {
			return nil, ErrEscapes
		}
		elements = append(strings.Split(string(target), "/"), elements...)
	}
	return t.nodes[at], nil
}

// Open implements fs.FS.
func (t *FS) Open(name string) (fs.File, error) {
	n, err := t.find("open", name, true)
	if err != nil {
		return nil, err
	}
	if n.IsDir() {
		return &openDir{info: info{n, path.Base(name)}, unread: n.children}, nil
	}
	data, err := t.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return newOpenFile(info{n, path.Base(name)}, data), nil
}

// ReadFile implements fs.ReadFileFS.
func (t *FS) ReadFile(name string) ([]byte, error) {
	n, err := t.find("open", name, true)
	if err != nil {
		return nil, err
	}
	data, err := n.content()
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, nil
}

// ReadDir implements fs.ReadDirFS.
func (t *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	n, err := t.find("open", name, true)
	if err != nil {
		return nil, err
	}
	if !n.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: errors.New("not a directory")}
	}
	return slices.Clone(n.children), nil
}

// Stat implements fs.StatFS.
func (t *FS) Stat(name string) (fs.FileInfo, error) { return t.stat("stat", name, true) }

// Lstat implements fs.ReadLinkFS.
func (t *FS) Lstat(name string) (fs.FileInfo, error) { return t.stat("lstat", name, false) }

func (t *FS) stat(op, name string, follow bool) (fs.FileInfo, error) {
	n, err := t.find(op, name, follow)
	if err != nil {
		return nil, err
	}
	return info{n, path.Base(name)}, nil
}

// ReadLink implements fs.ReadLinkFS.
func (t *FS) ReadLink(name string) (string, error) {
	n, err := t.find("readlink", name, false)
	if err != nil {
		return "", err
	}
	if !n.isLink() {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := n.read()
	return string(target), err
}
