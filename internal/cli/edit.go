package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
)

// editFlags are those of every command that changes files.
type editFlags struct {
	dir    string
	dryRun bool
	format *choice
	repo   *repoFlags
}

// addEditFlags comes after a command's own flags, which win over a plugin parameter of the same name.
func addEditFlags(cmd *cobra.Command) *editFlags {
	f := addStartFlags(cmd)
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "Check the edit and show its effect, but write nothing.")
	return f
}

// addStartFlags adds those of them that any command on one app has.
func addStartFlags(cmd *cobra.Command) *editFlags {
	f := &editFlags{}
	cmd.Flags().StringVarP(&f.dir, "directory", "C", "", "Run as if started in `DIR`.")
	_ = cmd.MarkFlagDirname("directory") // the flag exists
	f.format = addChoice(cmd, "output", "o", "Output format.", "text", "json")
	f.repo = addRepoFlags(cmd, "app", "cluster", "selector", "zone", "kinds", "allow-empty").searching()
	return f
}

// request is for the checkout as seen from -C.
func (f *editFlags) request() checkout.Request {
	request := f.repo.request(f.dir)
	if request.RootFile != "" && !filepath.IsAbs(request.RootFile) {
		request.RootFile = filepath.Join(f.dir, request.RootFile)
	}
	return request
}

// runEdit makes the edit that build gives for the starting folder, and reports it.
func (c *console) runEdit(cmd *cobra.Command, f *editFlags, build func(here string) edit.Edit) error {
	return c.editCheckout(cmd, f, func(ctx context.Context, repo *checkout.Checkout) (*edit.Outcome, error) {
		return edit.Run(ctx, repo, build(repo.Start), f.dryRun)
	})
}

// editCheckout is runEdit for an edit that needs more than the folder.
func (c *console) editCheckout(
	cmd *cobra.Command, f *editFlags, run func(context.Context, *checkout.Checkout) (*edit.Outcome, error),
) error {
	if err := checkTypedText(cmd); err != nil {
		return err
	}
	repo, err := checkout.Open(cmd.Context(), f.request())
	if err != nil {
		return err
	}
	defer repo.Close()
	outcome, err := run(cmd.Context(), repo)
	if refusal, is := errors.AsType[*edit.Refusal](err); is {
		fmt.Fprint(c.stderr, refusal.Text(c.stderr.wantsColour()))
		if f.format.value == "json" {
			_ = diag.WriteIndented(c.stdout, refusal.Report(f.dryRun)) // Main reports a failed write
		}
		return statusFailed
	} else if err != nil {
		return err
	}
	if f.format.value == "json" {
		return diag.WriteIndented(c.stdout, outcome.Report(f.dryRun))
	}
	fmt.Fprint(c.stderr, outcome.Findings.Text(c.stderr.wantsColour()))
	fmt.Fprint(c.stdout, outcome.Text(f.dryRun, c.stdout.wantsColour()))
	return nil
}
