// Package repofs is the one reader of a repo's files, be they on disk, in a git tree or in an archive.
package repofs

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// FS hides ".git", where a CI job's token often lies, and resolves symlinks itself so that none leads there or
// outside. It goes by listings, so that case matters on every system, and takes the files not to change.
// It is safe for parallel use.
type FS struct {
	files    fs.FS
	local    Local
	listings sync.Map // real path of a folder → []Entry
}

// New wraps files, which must implement fs.ReadLinkFS if it can hold symlinks. It is never asked to follow one.
func New(files fs.FS) *FS {
	if confined, already := files.(*FS); already {
		return confined
	}
	return &FS{files: files}
}

// Local is what a working tree has that Argo CD's checkout will not, by path.
type Local struct{ Ignored, CRLF map[string]bool }

// NewWithout wraps a working tree, and shows it as Argo CD will get it.
func NewWithout(files fs.FS, local Local) *FS { return &FS{files: files, local: local} }

// Entry is a name in a folder.
type Entry struct {
	Name string
	Type fs.FileMode
}

// Find looks a name up in a folder's entries.
func Find(entries []Entry, name string) (Entry, bool) {
	i, found := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int {
		return strings.Compare(e.Name, name)
	})
	if !found {
		return Entry{}, false
	}
	return entries[i], true
}

// Entries lists a folder, sorted by name. Each is read once, so the caller must not change the list.
func (f *FS) Entries(dir string) ([]Entry, error) {
	if listed, found := f.listings.Load(dir); found {
		return listed.([]Entry), nil
	}
	resolved, err := f.readable(dir)
	if err != nil {
		return nil, err
	}
	return f.list(resolved)
}

func (f *FS) list(resolved string) ([]Entry, error) {
	if listed, found := f.listings.Load(resolved); found {
		return listed.([]Entry), nil
	}
	read, err := f.readDir(resolved)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(read))
	for i, entry := range read {
		entries[i] = Entry{entry.Name(), entry.Type()}
	}
	f.listings.Store(resolved, entries)
	return entries, nil
}

func (f *FS) readDir(resolved string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.files, resolved)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return IsGit(entry.Name()) || len(f.local.Ignored) > 0 && f.local.Ignored[path.Join(resolved, entry.Name())]
	}), err
}

// IsDir reports whether name is a directory or a symlink to one.
func (f *FS) IsDir(name string) bool {
	_, mode, err := f.resolve(name)
	return err == nil && mode.IsDir()
}

// IsFile reports whether name is a regular file or a symlink to one.
func (f *FS) IsFile(name string) bool {
	_, mode, err := f.resolve(name)
	return err == nil && mode.IsRegular()
}

// readable is RealPath for what can be opened without waiting on a pipe or a device.
func (f *FS) readable(name string) (string, error) {
	resolved, mode, err := f.RealPath(name)
	if err == nil && !mode.IsDir() && !mode.IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", name)
	}
	return resolved, err
}

// Open implements fs.FS, for files. A folder is listed with ReadDir.
func (f *FS) Open(name string) (fs.File, error) {
	resolved, err := f.readable(name)
	if err != nil {
		return nil, err
	}
	file, err := f.files.Open(resolved)
	if err != nil {
		return nil, err
	}
	return struct{ fs.File }{file}, nil // without a ReadDir method, which would show ".git"
}

// ReadFile implements fs.ReadFileFS.
func (f *FS) ReadFile(name string) ([]byte, error) {
	resolved, err := f.readable(name)
	if err != nil {
		return nil, err
	}
	data, err := fs.ReadFile(f.files, resolved)
	if f.local.CRLF[resolved] {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return data, err
}

// ReadDir implements fs.ReadDirFS.
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	resolved, err := f.readable(name)
	if err != nil {
		return nil, err
	}
	return f.readDir(resolved)
}

// Stat implements fs.StatFS.
func (f *FS) Stat(name string) (fs.FileInfo, error) {
	resolved, _, err := f.RealPath(name)
	if err != nil {
		return nil, err
	}
	return fs.Lstat(f.files, resolved)
}

// Lstat implements fs.ReadLinkFS.
func (f *FS) Lstat(name string) (fs.FileInfo, error) {
	unfollowed, err := f.unfollowed(name)
	if err != nil {
		return nil, err
	}
	return fs.Lstat(f.files, unfollowed)
}

// ReadLink implements fs.ReadLinkFS.
func (f *FS) ReadLink(name string) (string, error) {
	unfollowed, err := f.unfollowed(name)
	if err != nil {
		return "", err
	}
	return fs.ReadLink(f.files, unfollowed)
}

// unfollowed is RealPath for all but the last element.
func (f *FS) unfollowed(name string) (string, error) {
	dir, _, err := f.RealPath(path.Dir(name))
	if err != nil || name == "." {
		return dir, err
	}
	entries, err := f.list(dir)
	if _, found := Find(entries, path.Base(name)); !found {
		return "", &fs.PathError{Op: "lstat", Path: name, Err: cmp.Or(Cause(err), fs.ErrNotExist)}
	}
	return path.Join(dir, path.Base(name)), nil
}
