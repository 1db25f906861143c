package edit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskwrite"
)

// Writer changes the files of a checkout that is locked.
type Writer struct {
	io.Closer
	root *os.Root
}

// Lock waits for other writers of the checkout, which then wait until the Writer is closed.
func Lock(ctx context.Context, c *checkout.Checkout) (*Writer, error) {
	lock, err := diskwrite.Lock(ctx, c.Dir)
	if err != nil {
		return nil, err
	}
	return &Writer{Closer: lock, root: c.Files.Root()}, nil
}

// Write puts each file in place as a whole, in their order. If one fails, the error names those before it, which stay.
func (w *Writer) Write(files []File) error {
	for _, file := range files {
		if !w.isUnchanged(file) {
			return fmt.Errorf("another program has just changed %s, so nothing was written; try again", file.Path)
		}
	}
	var written []string
	for _, file := range files {
		switch err := w.put(file); {
		case err == nil:
			written = append(written, file.Path)
		case len(written) == 0:
			return fmt.Errorf("cannot write %s, so nothing was written: %w", file.Path, err)
		default:
			return fmt.Errorf("cannot write %s: %w; already written: %s; run the command again to finish",
				file.Path, err, strings.Join(written, ", "))
		}
	}
	return nil
}

func (w *Writer) put(file File) error {
	if file.Removed {
		return w.root.Remove(file.Path)
	}
	return diskwrite.Replace(w.root, file.Path, file.New)
}

// isUnchanged reports whether the disk still has the file as the edit read it.
func (w *Writer) isUnchanged(file File) bool {
	if file.Created {
		_, err := w.root.Lstat(file.Path)
		return errors.Is(err, fs.ErrNotExist)
	}
	current, err := w.root.ReadFile(file.Path)
	return err == nil && bytes.Equal(current, file.Old)
}
