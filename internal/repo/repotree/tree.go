// Package repotree is the config repo as the core sees it: perhaps only a subtree, with nothing above it touched.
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

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Tree is a view of a repo, safe for parallel use. Paths are from the repo's root, which is ".".
type Tree struct {
	files   *repofs.FS
	subtree string
	// reads is nil unless the tree is recording.
	reads *Reads
	// replaced gives some files another content.
	replaced map[string][]byte
}

// Entry is a name in a folder.
type Entry = repofs.Entry

// New makes a Tree. The root of fsys stands for subtree, which is "." when the whole repo is there.
func New(fsys fs.FS, subtree string) *Tree {
	return &Tree{files: repofs.New(fsys), subtree: path.Clean(subtree)}
}

// Replacing is the same tree, in which Read gives some files another content. It lists no folder again.
func (t *Tree) Replacing(contents map[string][]byte) *Tree {
	view := *t
	view.replaced = contents
	return &view
}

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
	name, err := repofs.Join(dir, written)
	return name, err == nil
}

// Sees reports whether a path lies in what arrived.
func (t *Tree) Sees(name string) bool { return Within(name, t.subtree) }

// Entries lists a folder, sorted by name.
func (t *Tree) Entries(dir string) ([]Entry, error) {
	return ask(t, question{"list", dir}, (*Tree).list, slices.Equal)
}

func (t *Tree) list(dir string) ([]Entry, error) {
	entries, err := t.files.Entries(Relative(dir, t.subtree))
	return entries, repofs.Cause(err)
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

// Look says what stands at a path, following symlinks.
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
		target, err := t.realPath(name)
		if err != nil {
			return Absent, badLink(err)
		}
		mode = target.Type
	}
	switch {
	case mode.IsDir():
		return Folder, nil
	case mode.IsRegular():
		return File, nil
	}
	return Special, nil
}

// realPath gives the path that name leads to, from the subtree, and what is there.
func (t *Tree) realPath(name string) (Entry, error) {
	return ask(t, question{"resolve", name}, func(t *Tree, name string) (Entry, error) {
		resolved, mode, err := t.files.RealPath(Relative(name, t.subtree))
		return Entry{Name: resolved, Type: mode}, err
	}, func(a, b Entry) bool { return a == b })
}

func badLink(err error) error {
	return fmt.Errorf("it is a symlink that leaves the repo or leads nowhere: %w", repofs.Cause(err))
}

func (t *Tree) entry(name string) (Entry, bool, error) {
	dir, base := ".", name
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
		dir, base = name[:slash], name[slash+1:]
	}
	entries, err := t.Entries(dir)
	if err != nil {
		if parent, err := t.Look(dir); parent != Folder {
			return Entry{}, false, err
		}
	}
	entry, found := repofs.Find(entries, base)
	return entry, found, err
}

// ErrTooLarge is the error of Read for a file over its limit.
var ErrTooLarge = errors.New("the file is too large")

// Read returns a regular file's bytes.
func (t *Tree) Read(name string, limit int64) ([]byte, error) {
	if content, found := t.replaced[name]; found {
		return content, nil
	}
	read := func(t *Tree, name string) ([]byte, error) { return t.read(name, limit) }
	return ask(t, question{"read", name}, read, bytes.Equal)
}

func (t *Tree) read(name string, limit int64) ([]byte, error) {
	switch presence, err := t.Look(name); {
	case err != nil:
		return nil, err
	case presence == Absent || presence == Unseen:
		return nil, fs.ErrNotExist
	case presence != File:
		return nil, errors.New("it is not a regular file")
	}
	file, err := t.files.Open(Relative(name, t.subtree))
	if err != nil {
		return nil, repofs.Cause(err)
	}
	defer file.Close()
	const typicalBytes = 2048 // so that most files take one read
	data := bytes.NewBuffer(make([]byte, 0, typicalBytes))
	size, err := data.ReadFrom(io.LimitReader(file, limit+1))
	if size > limit {
		return nil, ErrTooLarge
	}
	return data.Bytes(), repofs.Cause(err)
}

// Target is the path that name leads to once its symlinks are followed. Nothing need be there.
func (t *Tree) Target(name string) (string, error) {
	if !t.Sees(name) || Within(name, "..") {
		return name, nil
	}
	resolved, err := t.realPath(name)
	switch {
	case resolved.Name != "":
		return path.Join(t.subtree, resolved.Name), nil
	case errors.Is(err, fs.ErrPermission):
		return "", repofs.Cause(err)
	}
	return "", badLink(err)
}

// Submodules lists the folders of the git submodules, if the repo's root arrived.
func (t *Tree) Submodules() []string {
	if !t.Sees(".") {
		return nil
	}
	list := func(t *Tree, _ string) ([]string, error) { return t.files.Submodules(), nil }
	dirs, _ := ask(t, question{verb: "submodules"}, list, slices.Equal)
	return dirs
}

// Overlap reports whether one of two paths is the other, or lies under it.
func Overlap(a, b string) bool { return Within(a, b) || Within(b, a) }
