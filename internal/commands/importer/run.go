package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/extract"
)

// Request is an import into a checkout.
type Request struct {
	// Paths are files and folders, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Live names the Argo CDs to read too, if any.
	Live live.Options
	// Checkout names the folder to write to, which need not exist.
	Checkout         checkout.Request
	Fetching         checkout.Fetching
	Overwrite, Merge bool
	// Extract goes on to move values and images out of the app files in the folder, be they new or old.
	Extract bool
}

// Run imports, writes the files, and says on out what became of each. Under strict, warnings fail it too.
func Run(ctx context.Context, r Request, out io.Writer) (findings diag.List, strict bool, err error) {
	if len(r.Paths)+len(r.Live.Zones()) > 0 {
		findings, strict, err = r.importInput(ctx, out)
		if _, absent := os.Stat(r.Checkout.Dir); err != nil || absent != nil || !r.Extract {
			return findings, strict, err
		}
	}
	repo, err := checkout.Open(ctx, r.Checkout)
	if err != nil {
		return findings, false, err
	}
	defer repo.Close()
	result, err := extract.Run(ctx, repo)
	if refusal, is := errors.AsType[*edit.Refusal](err); is {
		findings = append(findings, refusal.Findings...)
	}
	if err != nil {
		return findings.Sorted(), false, fmt.Errorf("nothing is extracted: %w", err)
	}
	for _, line := range append(result.Lines, result.Summary()) {
		fmt.Fprintln(out, text.Printable(line))
	}
	return append(findings, result.Left...), repo.Options.Strict, nil
}

func (r Request) importInput(ctx context.Context, out io.Writer) (findings diag.List, strict bool, err error) {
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
	input, err := r.read(ctx, repo.Options.Namespace)
	if err != nil {
		return nil, false, err
	}
	repos, err := openGitRepos(ctx, repo, r.Fetching)
	if err != nil {
		return nil, false, err
	}
	defer repos.store.Close()
	writer, err := edit.Lock(ctx, repo)
	if err != nil {
		return nil, false, err
	}
	defer writer.Close()
	target := Target{
		Repo: repo.Files, Root: repo.Options, Overwrite: r.Overwrite, Merge: r.Merge,
		OpenRepo: repos.open, IsRendered: repos.isRendered,
	}
	target.Root.Dir = repo.Start // a root's own folder, which --root would give, is not where the user asked to write
	result := Import(input, target)
	findings = slices.Concat(repo.Findings, result.Findings)
	if err = context.Cause(ctx); err == nil {
		err = writer.Write(result.changes())
	}
	if err != nil {
		fmt.Fprintln(out, result.Summary()+", but not all files were written; the import can be run again")
		return findings, false, err
	}
	for _, file := range result.Files {
		below, _ := filepath.Rel(repo.Start, file.Path) // both are from the repo's root
		fmt.Fprintln(out, text.Printable(file.Describe(filepath.Join(folder, below))))
	}
	fmt.Fprintln(out, result.Summary())
	findings = append(findings, r.overrideCaveats(ctx, repo, result.Files)...)
	return findings, repo.Options.Strict, nil
}

// changes has the fleet file first, which the app files lean on.
func (r *Result) changes() (files []edit.File) {
	for _, f := range r.Files {
		if !f.Unchanged {
			files = append(files, edit.File{Path: f.Path, Old: f.Old, New: f.Text, Created: f.Old == nil})
		}
	}
	return files
}

func (r Request) read(ctx context.Context, namespace string) (*Input, error) {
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
	return input, input.addLive(ctx, r.Live, namespace)
}
