package edit

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskwrite"
)

const journalName = "argocd-fanout-edit"

// Writer changes the files of a checkout that is locked.
type Writer struct {
	io.Closer
	// Undone says that what an interrupted change had written was taken back.
	Undone bool
	root   *os.Root
	// journal is the file that holds an edit while its files are written. It is "" outside git.
	journal string
}

// Lock waits for other writers of the checkout, which then wait until the Writer is closed.
// The journal lies among git's own files, where no commit can put one.
func Lock(ctx context.Context, c *checkout.Checkout) (*Writer, error) {
	lock, err := diskwrite.Lock(ctx, c.Dir)
	if err != nil {
		return nil, err
	}
	w := &Writer{Closer: lock, root: c.Files.Root()}
	if c.Git != nil {
		if dir, err := c.Git.Run(ctx, "rev-parse", "--absolute-git-dir"); err == nil { // an edit works without git, too
			w.journal = filepath.Join(dir, journalName)
		}
	}
	if w.Undone, err = w.undoInterrupted(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return w, nil
}

// Write puts the files in place, in their order. If one fails, it takes back those before it.
func (w *Writer) Write(files []File) error {
	for _, file := range files {
		if !w.isBefore(file) {
			return fmt.Errorf("another program has just changed %s, so nothing was written; try again", file.Path)
		}
	}
	if len(files) > 1 && w.journal != "" {
		w.record(files)
		defer os.Remove(w.journal)
	}
	for i, file := range files {
		if err := diskwrite.Replace(w.root, file.Path, file.New); err != nil {
			return errors.Join(fmt.Errorf("cannot write %s: %w", file.Path, err), w.undo(files[:i]))
		}
	}
	return nil
}

func (w *Writer) record(files []File) {
	var encoded bytes.Buffer
	_ = gob.NewEncoder(&encoded).Encode(files) // the type is plain data
	// Where git's files are read-only, as in some containers, the edit goes without.
	_ = os.WriteFile(w.journal, encoded.Bytes(), 0o644)
}

// undoInterrupted takes back an edit whose process died between two files, unless someone has changed them since.
func (w *Writer) undoInterrupted() (undone bool, _ error) {
	encoded, err := os.ReadFile(w.journal)
	if err != nil {
		return false, nil //nolint:nilerr // there is none
	}
	var files []File
	_ = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&files) // if it is cut short, no file was written yet
	written := slices.IndexFunc(files, func(f File) bool { return !w.holds(f.Path, f.New) })
	undone = written > 0 && !slices.ContainsFunc(files[written:], func(f File) bool { return !w.isBefore(f) })
	if undone {
		if err := w.undo(files[:written]); err != nil {
			return false, err
		}
	}
	return undone, os.Remove(w.journal)
}

// undo goes backwards, through the same valid steps.
func (w *Writer) undo(files []File) (err error) {
	for _, file := range slices.Backward(files) {
		if file.Created {
			err = w.root.Remove(file.Path)
		} else {
			err = diskwrite.Replace(w.root, file.Path, file.Old)
		}
		if err != nil {
			return fmt.Errorf("cannot take back the change to %s: %w", file.Path, err)
		}
	}
	return nil
}

func (w *Writer) isBefore(file File) bool {
	if file.Created {
		_, err := w.root.Lstat(file.Path)
		return errors.Is(err, fs.ErrNotExist)
	}
	return w.holds(file.Path, file.Old)
}

func (w *Writer) holds(name string, content []byte) bool {
	current, err := w.root.ReadFile(name)
	return err == nil && bytes.Equal(current, content)
}

// inValidOrder puts the fleet file last. An edit of it and of app files takes away something that those name,
// so the repo is then valid after each file.
func inValidOrder(files []File) []File {
	ordered := slices.Clone(files)
	if i := slices.IndexFunc(files, func(f File) bool { return f.isFleet }); i >= 0 {
		ordered = append(slices.Delete(ordered, i, i+1), files[i])
	}
	return ordered
}
