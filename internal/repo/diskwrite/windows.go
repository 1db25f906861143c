//go:build windows

package diskwrite

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// tryLock gives nil if another process has the lock. Windows cannot lock a folder,
// so this opens a file that nobody may share, and that goes when it is closed.
func tryLock(dir string) (io.Closer, error) {
	name := filepath.Join(dir, ".editing.lock")
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(wide, windows.GENERIC_WRITE, 0, nil,
		windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(handle), name), nil
}

// keepOwner has nothing to do: access is inherited from the folder.
func keepOwner(*os.File, fs.FileInfo) {}
