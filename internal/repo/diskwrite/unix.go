//go:build unix

package diskwrite

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// tryLock gives nil if another process has the lock. It locks the folder itself, and so leaves no file behind.
func tryLock(dir string) (io.Closer, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return folder, nil
	}
	_ = folder.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, err
}

// keepOwner does what the user may: only root can give a file away, and others can still keep its group.
func keepOwner(file *os.File, old fs.FileInfo) {
	if stat, known := old.Sys().(*syscall.Stat_t); known && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}
