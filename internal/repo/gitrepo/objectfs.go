package gitrepo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Object is what every fs.DirEntry and fs.FileInfo of a commit or a working tree also is.
type Object interface {
	// ID is equal for files with equal content. A submodule's is its commit.
	ID() string
	IsSubmodule() bool
}

// BlobID is the ID that git gives a file with this content, unless the repo was made with SHA-256.
func BlobID(content []byte) string { return blobID(content, sha1.Size) }

func blobID(content []byte, idBytes int) string {
	sum := sha1.New()
	if idBytes == sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}

// objectFS finds files by their real paths. Symlinks are for repofs to follow.
type objectFS struct {
	root    *object
	mount   mounter
	folders once.Map[string, []object]
}

func (f *objectFS) list(dir string) ([]object, error) {
	return f.folders.Do(dir, func() ([]object, error) {
		folder, err := f.find(dir)
		if err != nil {
			return nil, err
		}
		if folder.isSubmodule && f.mount != nil {
			if inner := f.mount(dir, folder.ID()); inner != nil {
				folder = inner.root(folder.ID())
			}
		}
		return folder.entries()
	})
}

func (f *objectFS) find(name string) (*object, error) {
	if name == "." {
		return f.root, nil
	}
	entries, err := f.list(path.Dir(name))
	if i, found := slices.BinarySearchFunc(entries, object{name: path.Base(name)}, byName); found {
		return &entries[i], nil
	} else if err == nil {
		err = fs.ErrNotExist
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: repofs.Cause(err)}
}

func byName(a, b object) int { return strings.Compare(a.name, b.name) }

func (f *objectFS) Lstat(name string) (fs.FileInfo, error) {
	found, err := f.find(name)
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (f *objectFS) ReadDir(name string) ([]fs.DirEntry, error) {
	objects, err := f.list(name)
	entries := make([]fs.DirEntry, len(objects))
	for i := range objects {
		entries[i] = &objects[i]
	}
	return entries, err
}

func (f *objectFS) ReadLink(name string) (string, error) {
	if link, err := f.find(name); err == nil && link.Type() != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := fs.ReadFile(f, name)
	return string(target), err
}

func (f *objectFS) Open(name string) (fs.File, error) {
	file, err := f.find(name)
	if err != nil {
		return nil, err
	}
	data, err := file.content()
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: repofs.Cause(err)}
	}
	return openObject{bytes.NewReader(data), file}, nil
}

// object is a file, symlink or folder, and its own fs.DirEntry and fs.FileInfo.
type object struct {
	objects     *Objects
	name, rawID string
	// rootOf is set instead of rawID for the top folder of a commit or a tree.
	rootOf      string
	mode        fs.FileMode
	isSubmodule bool
	// uncommitted is set where a working tree differs from its commit.
	uncommitted *uncommitted
}

type uncommitted struct {
	entries []object
	read    func() ([]byte, error)
}

func (o *object) entries() ([]object, error) {
	switch {
	case !o.IsDir():
		return nil, errors.New("not a directory")
	case o.isSubmodule:
		return nil, nil
	case o.uncommitted != nil:
		return o.uncommitted.entries, nil
	case o.rootOf != "":
		return o.objects.list(treeOf(o.rootOf), len(o.rootOf)/2)
	}
	return o.objects.list(o.ID(), len(o.rawID))
}

func (o *object) content() ([]byte, error) {
	switch {
	case o.IsDir():
		return nil, errors.New("is a directory")
	case o.uncommitted != nil:
		return o.uncommitted.read()
	}
	return o.objects.read(o.ID())
}

func (o *object) ID() string                 { return hex.EncodeToString([]byte(o.rawID)) }
func (o *object) IsSubmodule() bool          { return o.isSubmodule }
func (o *object) Name() string               { return o.name }
func (o *object) IsDir() bool                { return o.mode.IsDir() }
func (o *object) Mode() fs.FileMode          { return o.mode }
func (o *object) Type() fs.FileMode          { return o.mode.Type() }
func (o *object) Info() (fs.FileInfo, error) { return o, nil }
func (o *object) ModTime() time.Time         { return time.Time{} }
func (o *object) Sys() any                   { return nil }

// Size has to read the file. A failure shows when the file is opened.
func (o *object) Size() int64 {
	data, _ := o.content()
	return int64(len(data))
}

type openObject struct {
	*bytes.Reader
	object *object
}

func (f openObject) Stat() (fs.FileInfo, error) { return sized{f.object, f.Size()}, nil }
func (f openObject) Close() error               { return nil }

// sized spares an open file a second reading.
type sized struct {
	*object
	size int64
}

func (s sized) Size() int64 { return s.size }
