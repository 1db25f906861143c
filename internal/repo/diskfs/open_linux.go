package diskfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Open implements fs.FS. It does not wait for a pipe's writer.
func (f *FS) Open(name string) (fs.File, error) {
	if file := f.openBeneath(name, unix.O_NONBLOCK); file != nil {
		return file, nil
	} else if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	file, err := f.root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// openBeneath has the kernel confine a whole path in one call, where os.Root takes two for each folder on the way.
// It gives nil for whatever that refuses, as a kernel before 5.6 does everything.
func (f *FS) openBeneath(name string, flags uint64) *os.File {
	if !fs.ValidPath(name) {
		return nil
	}
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC | flags, Resolve: unix.RESOLVE_BENEATH}
	descriptor, err := unix.Openat2(int(f.folder.Fd()), name, &how)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(descriptor), filepath.Join(f.root.Name(), name))
}

// list avoids os.Root where it can, since that would also stat every entry, which is a tenth of a large render.
func (f *FS) list(name string) ([]fs.DirEntry, error) {
	folder := f.openBeneath(name, unix.O_DIRECTORY)
	if folder == nil {
		return f.confined.ReadDir(name)
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
