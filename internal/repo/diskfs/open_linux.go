package diskfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Open implements fs.FS.
func (f *FS) Open(name string) (fs.File, error) {
	file, err := f.open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// open does not wait for a pipe's writer, and saves the calls with which Go would switch the mode back and forth.
func (f *FS) open(name string) (*os.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	// The kernel confines a whole path in one call, where os.Root takes two for each folder on the way. Whatever it
	// refuses, as a kernel before 5.6 does everything, is left to os.Root.
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_NONBLOCK | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH}
	if descriptor, err := unix.Openat2(int(f.folder.Fd()), name, &how); err == nil {
		return os.NewFile(uintptr(descriptor), filepath.Join(f.root.Name(), name)), nil
	}
	return f.root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

// list lists a folder that os.Root has opened. Left to itself, os.Root would also stat every entry,
// which is a tenth of a large render; a duplicate of the descriptor lists without that.
func (f *FS) list(name string) ([]fs.DirEntry, error) {
	opened, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	descriptor, err := unix.FcntlInt(opened.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: err}
	}
	folder := os.NewFile(uintptr(descriptor), opened.Name())
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
