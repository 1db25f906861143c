package treefs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"
)

var errIsDir = errors.New("is a directory")

// node is a file, symlink or directory, and its own fs.DirEntry.
type node struct {
	name     string
	mode     fs.FileMode
	read     func() ([]byte, error)
	children []fs.DirEntry
	size     atomic.Int64 // known once the content has been read
}

func (n *node) Name() string               { return n.name }
func (n *node) IsDir() bool                { return n.mode.IsDir() }
func (n *node) Type() fs.FileMode          { return n.mode.Type() }
func (n *node) Info() (fs.FileInfo, error) { return info{n, n.name}, nil }
func (n *node) isLink() bool               { return n.mode&fs.ModeSymlink != 0 }

func (n *node) content() ([]byte, error) {
	if n.IsDir() {
		return nil, errIsDir
	}
	data, err := n.read()
	n.size.Store(int64(len(data)))
	return data, err
}

// info describes a node under the name by which it was reached.
type info struct {
	node *node
	name string
}

func (i info) Name() string       { return i.name }
func (i info) Mode() fs.FileMode  { return i.node.mode }
func (i info) IsDir() bool        { return i.node.IsDir() }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) Sys() any           { return nil }

// Size may have to read the file.
func (i info) Size() int64 {
	if size := i.node.size.Load(); size > 0 {
		return size
	}
	data, _ := i.node.content() // a failure shows when the file is opened
	return int64(len(data))
}

type openFile struct {
	*bytes.Reader
	info info
}

func newOpenFile(i info, data []byte) *openFile { return &openFile{bytes.NewReader(data), i} }

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFile) Close() error               { return nil }

type openDir struct {
	info   info
	unread []fs.DirEntry
}

func (d *openDir) Stat() (fs.FileInfo, error) { return d.info, nil }
func (d *openDir) Close() error               { return nil }

func (d *openDir) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: d.info.name, Err: errIsDir}
}

func (d *openDir) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(d.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(d.unread) {
		count = len(d.unread)
	}
	entries := slices.Clone(d.unread[:count])
	d.unread = d.unread[count:]
	return entries, nil
}
