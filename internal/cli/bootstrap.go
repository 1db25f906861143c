package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/bootstrap"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

func newBootstrapCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bootstrap [DIR]",
		Short: "Print the root Application that starts everything",
		Long: `Check the files under DIR and print the root Application for them. Parameter flags become the root's parameters.

--per gives separate roots, so that a broken file stops one team and no root grows too large.
To change how running roots are split, follow docs/install.md.`,
		Example: `  argocd-fanout bootstrap | kubectl apply -f -
  argocd-fanout bootstrap --per team > roots.yaml
  argocd-fanout bootstrap --zone restricted`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	var request bootstrap.Request
	per := addChoice(cmd, "per", "", "Print a root for each.", "", "team", "cluster")
	cmd.Flags().StringVar(&request.Name, "name", "", "The root's `NAME`; with --per, the start of each name. Default: fanout-REPO-DIR.")
	cmd.Flags().StringVar(&request.Project, "project", names.DefaultProject, "The root's `PROJECT`, which must exist already.")
	flags := addRepoFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		repo, err := flags.open(cmd.Context(), optionalArg(args, 0))
		if err != nil {
			return err
		}
		defer repo.close()
		request.Per, request.Options, request.Result = per.value, repo.opts, repo.run(expand.Scope{})
		if err := c.report(request.Result.Findings, repo.opts.Strict); err != nil {
			return err
		}
		roots, err := bootstrap.Roots(request)
		if err != nil {
			return err
		}
		advice := bootstrap.Advice(request, roots)
		repo.warnOfMissingRevision(cmd.Context(), &advice)
		if err := c.report(advice, repo.opts.Strict); err != nil {
			return err
		}
		return expand.WriteYAML(c.stdout, roots)
	}
	return cmd
}

// warnOfMissingRevision is for a repo whose branch is not "main", since that is followed by default.
func (c *checkout) warnOfMissingRevision(ctx context.Context, findings *diag.List) {
	if !c.inGit || c.opts.Revision != expand.DefaultRevision {
		return
	}
	refs, _ := (&gitrepo.Repo{Dir: c.dir}).Refs(ctx) // without git there is nothing to go by
	if len(refs) > 0 && !refs.HasBranch(c.opts.Revision) {
		findings.Add(diag.DefaultRevision, diag.Pos{}, "the root follows %q, and this checkout has no such branch", c.opts.Revision).WithHint("pass --revision")
	}
}
