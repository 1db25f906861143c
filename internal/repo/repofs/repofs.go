// Package repofs keeps the reads of a chart or kustomization inside the files of its repo.
package repofs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
)

// ErrOutside is the cause when a path or a symlink leaves the repo.
var ErrOutside = errors.New("leads outside the repo's files")

const maxLinks = 40

// FS is the files of a repo or an archive. It hides ".git", where a CI job's token often lies, and
// resolves symlinks itself so that none leads there or outside. It takes the files not to change.
type FS struct {
	files   fs.FS
	local   Local
	modes   once.Map[string, fs.FileMode]
	digests once.Map[digestKey, string]
}

// New wraps files, which must implement fs.ReadLinkFS if it can hold symlinks.
func New(files fs.FS) *FS { return &FS{files: files} }

// Local is what a working tree has that Argo CD's checkout will not, by path.
type Local struct{ Ignored, CRLF map[string]bool }

// NewWithout wraps a working tree, and shows it as Argo CD will get it.
func NewWithout(files fs.FS, local Local) *FS { return &FS{files: files, local: local} }

// Join resolves a name written in dir. One that starts with a slash is from the repo's root.
func Join(dir, name string) (string, error) {
	if strings.HasPrefix(name, "/") {
		dir = "."
	}
	joined := path.Join(dir, strings.TrimLeft(name, "/"))
	if !fs.ValidPath(joined) {
		return "", fmt.Errorf("%s %w", name, ErrOutside)
	}
	return joined, nil
}

// RealPath returns the name with its symlinks resolved, and the type of what is there.
func (f *FS) RealPath(name string) (string, fs.FileMode, error) {
	fail := func(err error) (string, fs.FileMode, error) {
		return "", 0, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	at, mode, links := ".", fs.ModeDir, 0
	for elements := strings.Split(name, "/"); len(elements) > 0; {
		next := path.Join(at, elements[0])
		if next == ".." || isGit(elements[0]) {
			return fail(ErrOutside)
		}
		elements = elements[1:]
		nextMode, err := f.mode(next)
		if !mode.IsDir() || errors.Is(err, fs.ErrNotExist) {
			return fail(fs.ErrNotExist)
		} else if err != nil {
			return "", 0, err
		}
		if nextMode&fs.ModeSymlink == 0 {
			at, mode = next, nextMode
			continue
		}
		target, err := fs.ReadLink(f.files, next)
		switch links++; {
		case err != nil:
			return "", 0, err
		case links > maxLinks:
			return fail(errors.New("too many levels of symbolic links"))
		case path.IsAbs(target) || filepath.IsAbs(target):
			return fail(ErrOutside)
		}
		elements = append(strings.Split(filepath.ToSlash(target), "/"), elements...)
	}
	return at, mode, nil
}

// isGit also knows the other names that macOS and Windows take for ".git".
func isGit(element string) bool {
	return strings.EqualFold(strings.TrimRight(element, ". "), ".git") || strings.EqualFold(element, "git~1")
}

func (f *FS) mode(name string) (fs.FileMode, error) {
	return f.modes.Do(name, func() (fs.FileMode, error) {
		if f.local.Ignored[name] {
			return 0, fs.ErrNotExist
		}
		info, err := fs.Lstat(f.files, name)
		if err != nil {
			return 0, err
		}
		return info.Mode().Type(), nil
	})
}

// IsDir reports whether name is a directory or a symlink to one.
func (f *FS) IsDir(name string) bool {
	_, mode, err := f.RealPath(name)
	return err == nil && mode.IsDir()
}

// IsFile reports whether name is a regular file or a symlink to one.
func (f *FS) IsFile(name string) bool {
	_, mode, err := f.RealPath(name)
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

// Open implements fs.FS.
func (f *FS) Open(name string) (fs.File, error) {
	resolved, err := f.readable(name)
	if err != nil {
		return nil, err
	}
	return f.files.Open(resolved)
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
	entries, err := fs.ReadDir(f.files, resolved)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return isGit(entry.Name()) || f.local.Ignored[path.Join(resolved, entry.Name())]
	}), err
}

// IsAbsentSubmodule reports whether dir looks like a git submodule that is not checked out.
// Git tracks no other empty directory.
func (f *FS) IsAbsentSubmodule(dir string) bool {
	if !f.IsFile(".gitmodules") {
		return false
	}
	entries, err := f.ReadDir(dir)
	return err == nil && len(entries) == 0
}
