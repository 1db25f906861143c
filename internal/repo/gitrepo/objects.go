package gitrepo

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Objects reads a few files each of many commits, through one git process. Unlike a Tree it lists only the folders
// that are asked for, and reads what commits share only once. It is safe for parallel use.
type Objects struct {
	blobs    *blobs
	contents once.Map[string, []byte]
	failure  atomic.Pointer[error]
}

// ObjectID is what the Sys method of a file of Objects gives. Two files with the same one have the same content.
type ObjectID string

// Objects can be read until ctx ends.
func (r *Repo) Objects(ctx context.Context) *Objects {
	o := &Objects{blobs: &blobs{start: func() (*catFile, error) { return r.startCatFile(ctx) }}}
	context.AfterFunc(ctx, o.blobs.close)
	return o
}

// Files is the files of a commit or a tree, given by its whole ID.
func (o *Objects) Files(id string) *repofs.FS {
	root := &object{objects: o, name: ".", id: treeOf(id), mode: fs.ModeDir}
	return repofs.New(&objectFS{root: root, idBytes: len(id) / 2})
}

func treeOf(id string) string { return id + "^{tree}" }

// MaxPrefetch is the most trees for one call of Prefetch. Their IDs fit the smallest pipe.
const MaxPrefetch = 16

// Prefetch reads one file of several trees, with the folders above it, in one exchange with git for each level.
// It is only a head start: whatever it misses is read, or fails, when it is asked for.
func (o *Objects) Prefetch(trees []string, name string) {
	var ids []string
	for _, tree := range trees {
		ids = append(ids, treeOf(tree))
	}
	for _, below := range append(strings.Split(name, "/"), "") {
		if ids = slices.Compact(ids); len(ids) == 0 {
			return
		}
		contents, _ := o.blobs.readAll(ids)
		var next []string
		for i, data := range contents {
			_, _ = o.contents.Do(ids[i], func() ([]byte, error) { return data, nil })
			_, id, found := bytes.Cut(data, []byte(" "+below+"\x00"))
			if size := len(trees[0]) / 2; found && len(id) >= size {
				next = append(next, hex.EncodeToString(id[:size]))
			}
		}
		ids = next
	}
}

func (o *Objects) read(id string) ([]byte, error) {
	data, err := o.contents.Do(id, func() ([]byte, error) { return o.blobs.read(id) })
	if err != nil {
		o.failure.CompareAndSwap(nil, &err)
	}
	return data, err
}

// Err is the first failure to read an object. A caller that takes what it cannot read as absent must ask for it.
func (o *Objects) Err() error {
	if failure := o.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// objectFS finds files by their real paths. Symlinks are for repofs to follow.
type objectFS struct {
	root    *object
	idBytes int
	folders once.Map[string, []object]
}

func (f *objectFS) list(dir string) ([]object, error) {
	return f.folders.Do(dir, func() ([]object, error) {
		folder, err := f.find(dir)
		if err != nil || folder.isSubmodule {
			return nil, err
		}
		if !folder.IsDir() {
			return nil, errors.New("not a directory")
		}
		data, err := folder.objects.read(folder.id)
		if err != nil {
			return nil, err
		}
		return f.parseTree(string(data))
	})
}

// parseTree reads records of the form "MODE NAME\0ID". An ID stays in its raw form until find is asked for it.
func (f *objectFS) parseTree(data string) ([]object, error) {
	entries := make([]object, 0, len(data)/(f.idBytes+len("40000 name")))
	for data != "" {
		head, rest, _ := strings.Cut(data, "\x00")
		mode, name, found := strings.Cut(head, " ")
		if !found || len(rest) < f.idBytes {
			return nil, errors.New("git has a damaged tree")
		}
		entry := object{objects: f.root.objects, name: name, rawID: rest[:f.idBytes], mode: fs.ModeDir}
		if len(mode) == len("100644") {
			entry.mode = fileMode(mode)
			entry.isSubmodule = entry.mode.IsDir()
		}
		entries, data = append(entries, entry), rest[f.idBytes:]
	}
	return entries, nil
}

func (f *objectFS) find(name string) (*object, error) {
	if name == "." {
		return f.root, nil
	}
	entries, err := f.list(path.Dir(name))
	base := path.Base(name)
	for i := range entries {
		if entries[i].name == base {
			found := entries[i]
			found.id = hex.EncodeToString([]byte(found.rawID))
			return &found, nil
		}
	}
	if err == nil {
		err = fs.ErrNotExist
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: repofs.Cause(err)}
}

func (f *objectFS) Lstat(name string) (fs.FileInfo, error) { return f.find(name) }

func (f *objectFS) ReadDir(name string) ([]fs.DirEntry, error) {
	objects, err := f.list(name)
	entries := make([]fs.DirEntry, len(objects))
	for i := range objects {
		entries[i] = &objects[i]
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (f *objectFS) ReadLink(name string) (string, error) {
	target, err := fs.ReadFile(f, name)
	return string(target), err
}

func (f *objectFS) Open(name string) (fs.File, error) {
	file, err := f.find(name)
	if err != nil {
		return nil, err
	}
	if file.IsDir() {
		return nil, fmt.Errorf("%s is a directory", name)
	}
	data, err := file.objects.read(file.id)
	return openObject{bytes.NewReader(data), file}, err
}

// object is a file, symlink or folder, and its own fs.DirEntry and fs.FileInfo.
type object struct {
	objects         *Objects
	name, id, rawID string
	mode            fs.FileMode
	isSubmodule     bool
}

func (o *object) Name() string               { return o.name }
func (o *object) IsDir() bool                { return o.mode.IsDir() }
func (o *object) Mode() fs.FileMode          { return o.mode }
func (o *object) Type() fs.FileMode          { return o.mode.Type() }
func (o *object) Info() (fs.FileInfo, error) { return o, nil }
func (o *object) ModTime() time.Time         { return time.Time{} }
func (o *object) Sys() any                   { return ObjectID(o.rawID) }

// Size has to read the file. A failure shows when the file is opened.
func (o *object) Size() int64 {
	if o.IsDir() {
		return 0
	}
	data, _ := o.objects.read(hex.EncodeToString([]byte(o.rawID)))
	return int64(len(data))
}

type openObject struct {
	*bytes.Reader
	object *object
}

func (f openObject) Stat() (fs.FileInfo, error) { return f.object, nil }
func (f openObject) Close() error               { return nil }
