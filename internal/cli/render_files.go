package cli

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/plain"
)

// plainFlags make render write files.
type plainFlags struct {
	out          string
	check, local bool
}

func (f *plainFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.out, "out", "", "Write the objects into `FOLDER`, which holds nothing else.")
	cmd.Flags().BoolVar(&f.check, "check", false,
		"With --out: write nothing, and exit with status 3 if a file is stale.")
	cmd.Flags().BoolVar(&f.local, "local", false, "With --out: leave the files of the listed repos as they are.")
	cmd.MarkFlagsMutuallyExclusive("out", "output")
	_ = cmd.MarkFlagDirname("out") // the flag exists
}

func (c *console) renderFiles(
	ctx context.Context, repo *checkout.Checkout, typed checkout.Request, f plainFlags,
) error {
	if f.out == "" {
		return diag.Usagef("--out needs a folder")
	}
	folder, err := plain.FolderAt(repo, f.out)
	if err != nil {
		return err
	}
	request := plain.Request{Folder: folder, Files: repo.Files, Options: plain.Given(repo, typed),
		ListedRepos: !f.local}
	plan, err := plain.Render(ctx, repo, request, f.check)
	if err != nil {
		return err
	}
	if err := c.report(plan.Findings.Sorted(), repo.Options.Strict); err != nil {
		return err
	}
	const mostNamed = 20
	for _, change := range plan.Changes[:min(len(plan.Changes), mostNamed)] {
		fmt.Fprintln(c.stdout, change.Verb(f.check), text.Printable(path.Join(folder.Name, change.Path)))
	}
	fmt.Fprintln(c.stdout, text.Printable(plan.Summary(f.check)))
	for _, note := range plan.Notes {
		fmt.Fprintln(c.stderr, "note:", text.Printable(note))
	}
	var stale error
	if f.check && len(plan.Changes) > 0 {
		stale = statusFailOn
	}
	return cmp.Or(c.report(plan.Faults.Sorted(), repo.Options.Strict), stale)
}
