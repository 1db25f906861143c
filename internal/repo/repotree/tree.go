// Package repotree reads the config repo: each folder is listed once, and nothing above what arrived is touched.
package repotree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// Tree is a view of a repo, safe for parallel use. Paths are from the repo's root, which is ".".
type Tree struct {
	fsys     fs.FS
	subtree  string
	listings sync.Map // folder → []Entry
}

// Entry is a name in a folder.
type Entry struct {
	Name string
	Type fs.FileMode
}

// New makes a Tree. The root of fsys stands for subtree, which is "." when the whole repo is there.
func New(fsys fs.FS, subtree string) *Tree { return &Tree{fsys: fsys, subtree: path.Clean(subtree)} }

// Within reports whether name is dir or lies below it.
func Within(name, dir string) bool {
	return dir == "." || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// Relative is the path of name from dir, which must hold it.
func Relative(name, dir string) string {
	switch dir {
	case ".":
		return name
	case name:
		return "."
	}
	return name[len(dir)+1:]
}

// Locate turns a path that a user wrote, from dir or with "/" from the repo's root, into one from the root.
// It reports false if the path leaves the repo or enters .git.
func Locate(dir, written string) (string, bool) {
	if strings.HasPrefix(written, "/") {
		dir = "."
	}
	name := path.Join(dir, written)
	inGit := strings.Contains(name, ".git") && slices.Contains(strings.Split(name, "/"), ".git")
	return name, !Within(name, "..") && !inGit
}

// Sees reports whether a path lies in what arrived.
func (t *Tree) Sees(name string) bool { return Within(name, t.subtree) }

// Entries lists a folder, sorted by name.
func (t *Tree) Entries(dir string) ([]Entry, error) {
	if listed, found := t.listings.Load(dir); found {
		return listed.([]Entry), nil
	}
	read, err := fs.ReadDir(t.fsys, Relative(dir, t.subtree))
	if err != nil {
		return nil, cause(err)
	}
	entries := make([]Entry, len(read))
	for i, entry := range read {
		entries[i] = Entry{entry.Name(), entry.Type()}
	}
	t.listings.Store(dir, entries)
	return entries, nil
}

// cause drops the path from an error: findings carry their own, and this one may be from the subtree.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Presence is what stands at a path.
type Presence int

// Unseen is outside what arrived. Special is a device, a pipe or a socket.
const (
	Unseen Presence = iota
	Absent
	File
	Folder
	Special
)

// Look says what stands at a path, following symlinks. It goes by listings, so that case matters on every system.
func (t *Tree) Look(name string) (Presence, error) {
	if !t.Sees(name) {
		return Unseen, nil
	}
	if name == t.subtree {
		return Folder, nil
	}
	entry, found, err := t.entry(name)
	if err != nil || !found {
		return Absent, err
	}
	mode := entry.Type
	if mode&fs.ModeSymlink != 0 {
		info, err := fs.Stat(t.fsys, Relative(name, t.subtree))
		if err != nil {
			return Absent, fmt.Errorf("it is a symlink that leaves the repo or leads nowhere: %w", cause(err))
		}
		mode = info.Mode()
	}
	switch {
	case mode.IsDir():
		return Folder, nil
	case mode.IsRegular():
		return File, nil
	}
	return Special, nil
}

func (t *Tree) entry(name string) (Entry, bool, error) {
	dir, base := ".", name
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
		dir, base = name[:slash], name[slash+1:]
	}
	if _, listed := t.listings.Load(dir); !listed {
		if parent, err := t.Look(dir); parent != Folder {
			return Entry{}, false, err
		}
	}
	entries, err := t.Entries(dir)
	i, found := slices.BinarySearchFunc(entries, base, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return Entry{}, false, err
	}
	return entries[i], true, nil
}

// ErrTooLarge is the error of Read for a file over its limit.
var ErrTooLarge = errors.New("the file is too large")

// Read returns a regular file's bytes.
func (t *Tree) Read(name string, limit int64) ([]byte, error) {
	switch presence, err := t.Look(name); {
	case err != nil:
		return nil, err
	case presence == Absent || presence == Unseen:
		return nil, fs.ErrNotExist
	case presence != File:
		return nil, errors.New("it is not a regular file")
	}
	file, err := t.fsys.Open(Relative(name, t.subtree))
	if err != nil {
		return nil, cause(err)
	}
	defer file.Close()
	const typicalBytes = 2048 // so that most files take one read
	data := bytes.NewBuffer(make([]byte, 0, typicalBytes))
	size, err := data.ReadFrom(io.LimitReader(file, limit+1))
	if size > limit {
		return nil, ErrTooLarge
	}
	return data.Bytes(), cause(err)
}

// Target is the path that name leads to once its symlinks are followed.
func (t *Tree) Target(name string) (string, error) {
	const maxLinks = 40
	at, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		if !t.isLink(next) {
			at = next
			continue
		}
		target, err := fs.ReadLink(t.fsys, Relative(next, t.subtree))
		if err != nil {
			return "", cause(err)
		}
		if links++; links > maxLinks || path.IsAbs(target) {
			return "", errors.New("it is a symlink that leaves the repo or leads nowhere")
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return at, nil
}

func (t *Tree) isLink(name string) bool {
	if !t.Sees(name) || name == t.subtree || Within(name, "..") {
		return false
	}
	entry, _, _ := t.entry(name) // whoever reads the path reports a folder that cannot be listed
	return entry.Type&fs.ModeSymlink != 0
}

// Overlap reports whether one of two paths is the other, or lies under it.
func Overlap(a, b string) bool { return Within(a, b) || Within(b, a) }
