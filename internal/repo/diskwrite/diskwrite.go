// Package diskwrite changes the files of a checkout, so that neither a reader nor another writer sees half a change.
package diskwrite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

// Lock waits until no other process holds the folder, or ctx ends. The system frees the lock if the process dies.
func Lock(ctx context.Context, dir string) (io.Closer, error) {
	const pause = 10 * time.Millisecond
	for {
		if lock, err := tryLock(dir); err != nil {
			return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
		} else if lock != nil {
			return lock, nil
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// Replace gives a file new content in one step, and keeps its mode and owner. It creates one that is not there.
// The caller holds the lock.
func Replace(root *os.Root, name string, content []byte) error {
	// A scan takes this name neither for one of our files nor for a near miss.
	draft := path.Join(path.Dir(name), ".editing-"+path.Base(name)+".lock")
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	_ = root.Remove(draft) // a killed process may have left it
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(root, file, name, content), file.Close()); err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return err
}

func fill(root *os.Root, draft *os.File, name string, content []byte) error {
	old, err := root.Stat(name)
	if err == nil {
		keepOwner(draft, old)
		err = draft.Chmod(old.Mode().Perm())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := draft.Write(content); err != nil {
		return err
	}
	return draft.Sync()
}
