package repofs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ErrOutside is the cause when a path or a symlink leaves the repo, or enters ".git".
var ErrOutside = errors.New("leads outside the repo's files")

var errLinkLoop = errors.New("too many levels of symbolic links")

const maxLinks = 40

// Join resolves a name written in dir. One that starts with a slash is from the repo's root.
// With ErrOutside it still returns the path, for a message.
func Join(dir, name string) (string, error) {
	if strings.HasPrefix(name, "/") {
		dir = "."
	}
	joined := path.Join(dir, name)
	for element := range strings.SplitSeq(joined, "/") {
		if element == ".." || IsGit(element) {
			return joined, fmt.Errorf("%s %w", name, ErrOutside)
		}
	}
	return joined, nil
}

// IsGit reports whether a name in a folder is ".git", or one that macOS or Windows takes for it.
func IsGit(name string) bool {
	return strings.EqualFold(strings.TrimRight(name, ". "), ".git") || strings.EqualFold(name, "git~1")
}

// RealPath returns the name with its symlinks resolved, and the type of what is there.
// With fs.ErrNotExist the path is where a new file of that name would land, or "" if nowhere.
func (f *FS) RealPath(name string) (string, fs.FileMode, error) {
	resolved, mode, err := f.resolve(name)
	if err != nil {
		return resolved, 0, &fs.PathError{Op: "open", Path: name, Err: Cause(err)}
	}
	return resolved, mode, nil
}

func (f *FS) resolve(name string) (string, fs.FileMode, error) {
	at, mode, rest := ".", fs.ModeDir, name
	if slash := strings.LastIndexByte(name, '/'); slash > 0 {
		if _, listed := f.listings.Load(name[:slash]); listed { // so it has no symlink in it
			at, rest = name[:slash], name[slash+1:]
		}
	}
	for elements, links := strings.Split(rest, "/"), 0; len(elements) > 0; {
		element := elements[0]
		next := path.Join(at, element)
		switch {
		case next == ".." || IsGit(element):
			return "", 0, ErrOutside
		case !mode.IsDir():
			return absent(at, elements)
		case element == "" || element == "." || element == "..":
			at, elements = next, elements[1:]
			continue
		}
		entries, err := f.list(at)
		if err != nil {
			return "", 0, err
		}
		entry, found := Find(entries, element)
		if !found {
			return absent(at, elements)
		}
		if elements = elements[1:]; entry.Type&fs.ModeSymlink == 0 {
			at, mode = next, entry.Type
			continue
		}
		target, err := fs.ReadLink(f.files, next)
		switch links++; {
		case err != nil:
			return "", 0, err
		case links > maxLinks:
			return "", 0, errLinkLoop
		case path.IsAbs(target) || filepath.IsAbs(target):
			return "", 0, ErrOutside
		}
		elements = append(strings.Split(filepath.ToSlash(target), "/"), elements...)
	}
	return at, mode, nil
}

// absent is the result for elements that do not exist below a real path.
func absent(at string, elements []string) (string, fs.FileMode, error) {
	switch {
	case slices.ContainsFunc(elements, IsGit):
		return "", 0, ErrOutside
	case slices.Contains(elements, ".."):
		return "", 0, fs.ErrNotExist
	}
	return path.Join(at, path.Join(elements...)), 0, fs.ErrNotExist
}

// Cause drops the path from an error, for a message that names the path itself.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
