package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
)

// Request is an import into a checkout.
type Request struct {
	// Paths are files and folders, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Checkout names the folder to write to, which need not exist.
	Checkout  checkout.Request
	Overwrite bool
}

// Run imports, writes the files, and says on out what became of each. Under strict, warnings fail it too.
func Run(ctx context.Context, r Request, out io.Writer) (findings diag.List, strict bool, err error) {
	input, err := r.read()
	if err != nil {
		return nil, false, err
	}
	folder := r.Checkout.Dir
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return nil, false, err
		}
		defer os.Remove(folder) // succeeds only if nothing was written
	}
	repo, err := checkout.Open(ctx, r.Checkout)
	if err != nil {
		return nil, false, err
	}
	defer repo.Close()
	if repo.Findings.HasErrors() {
		return repo.Findings, false, nil
	}
	target := Target{Repo: repo.Files, Root: repo.Options, Overwrite: r.Overwrite}
	target.Root.Dir = repo.Start // a root's own folder, which --root would give, is not where the user asked to write
	result := Import(input, target)
	for _, file := range result.Files {
		if err := file.Write(repo.Files.Root()); err != nil {
			return nil, false, err
		}
		below, _ := filepath.Rel(repo.Start, file.Path) // both are relative, and one is below the other
		fmt.Fprintln(out, diag.Printable(file.Describe(filepath.Join(folder, below))))
	}
	fmt.Fprintln(out, result.Summary())
	return append(repo.Findings, result.Findings...), repo.Options.Strict, nil
}

func (r Request) read() (*Input, error) {
	input := &Input{}
	for _, path := range r.Paths {
		if path != "-" {
			input.AddPath(path)
			continue
		}
		data, err := io.ReadAll(r.Stdin)
		if err != nil {
			return nil, fmt.Errorf("cannot read standard input: %w", err)
		}
		input.Add("stdin", data)
	}
	return input, nil
}
