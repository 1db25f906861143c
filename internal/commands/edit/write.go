package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
)

const newFileMode = 0o644

// ErrBusy says that something else is changing a file. Planning the edit again may succeed.
var ErrBusy = errors.New("something else is changing it")

// Write puts the files in place. Like git, it writes each to a lock file beside it and renames that, so that a reader
// sees the old content or the new, and of two edits at once neither is lost. No file is renamed until all are ready.
func Write(repoDir string, files []File) error {
	root, err := os.OpenRoot(repoDir)
	if err != nil {
		return err
	}
	defer root.Close()
	var locked []File
	defer func() {
		for _, file := range locked {
			_ = root.Remove(lockOf(file))
		}
	}()
	for _, file := range files {
		lock, err := takeLock(root, file)
		if err == nil {
			locked = append(locked, file)
			err = errors.Join(fill(root, lock, file), lock.Close())
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", file.Path, err)
		}
	}
	for i, file := range files {
		if err := root.Rename(lockOf(file), file.Path); err != nil {
			return fmt.Errorf("cannot write %s, after %d of %d files: %w", file.Path, i, len(files), err)
		}
		locked = locked[1:]
	}
	return nil
}

// lockOf is a name that a scan takes neither for one of our files nor for a near miss.
func lockOf(file File) string {
	return path.Join(path.Dir(file.Path), ".editing-"+path.Base(file.Path)+".lock")
}

func takeLock(root *os.Root, file File) (*os.File, error) {
	if err := root.MkdirAll(path.Dir(file.Path), 0o777); err != nil {
		return nil, err
	}
	lock, err := root.OpenFile(lockOf(file), os.O_WRONLY|os.O_CREATE|os.O_EXCL, newFileMode)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%w; if no other edit is running, delete %s", ErrBusy, lockOf(file))
	}
	return lock, err
}

func fill(root *os.Root, lock *os.File, file File) error {
	current, err := root.ReadFile(file.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if (err != nil) != file.Created || !bytes.Equal(current, file.Old) {
		return ErrBusy
	}
	if !file.Created {
		info, err := root.Stat(file.Path)
		if err != nil {
			return err
		}
		if err := lock.Chmod(info.Mode().Perm()); err != nil {
			return err
		}
	}
	if _, err := lock.Write(file.New); err != nil {
		return err
	}
	return lock.Sync()
}
