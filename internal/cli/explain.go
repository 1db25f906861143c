package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/report"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func newExplainCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain APP CLUSTER [DIR]",
		Short: "Show which file and line gave each field",
		Long: `Show each field of an app's Application on a cluster, with the file and line that set it and what that overrode.
For a cluster that gets nothing, say why.`,
		Example: `  argocd-fanout explain events staging
  argocd-fanout explain events prod-eu apps -o json`,
		Args: cobra.RangeArgs(2, 3),
	}
	format := addChoice(cmd, "output", "o", "Output format.", "text", "json")
	flags := addRepoFlags(cmd)
	cmd.ValidArgsFunction = flags.completeAppClusterFolder
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		repo, err := flags.open(cmd.Context(), optionalArg(args, 2))
		if err != nil {
			return err
		}
		defer repo.close()
		explanation, err := c.explain(repo, args[0], args[1])
		if err != nil {
			return err
		}
		if format.value == "json" {
			return diag.WriteIndented(c.stdout, explanation)
		}
		_, err = fmt.Fprint(c.stdout, explanation.Text())
		return err
	}
	return cmd
}

func (c *console) explain(repo *checkout, app, cluster string) (*report.Explanation, error) {
	// The root's filters are set aside at first, so that they can be named as the reason.
	unfiltered := repo.opts
	unfiltered.Apps, unfiltered.Clusters, unfiltered.Selector, unfiltered.Zone, unfiltered.Kinds = []string{app}, nil, "", "", nil
	result := repo.runOn(repo.fsys, unfiltered, expand.Scope{AllZones: true, Details: true})
	if err := c.report(result.Findings, repo.opts.Strict); err != nil {
		return nil, err
	}
	if fleet := result.Fleet; fleet.HasInventory && fleet.Cluster(cluster) == nil {
		return nil, fmt.Errorf("the inventory in %s has no cluster %q; %s", fleet.File, cluster, diag.Suggest(cluster, fleet.ClusterNames()))
	}
	explanation := report.Explain(result, app, cluster)
	if len(explanation.Applications) == 0 && len(explanation.Reasons) == 0 {
		return nil, usagef("%q is a glob; explain takes one app's name", app)
	}
	o := repo.opts
	if len(explanation.Applications) == 0 || len(o.Apps)+len(o.Clusters)+len(o.Kinds)+len(o.Selector+o.Zone) == 0 {
		return explanation, nil
	}
	filtered := repo.run(expand.Scope{AllZones: true})
	if filtered.Failed() {
		return nil, c.report(filtered.Findings, o.Strict)
	}
	if !slices.ContainsFunc(filtered.Placements, func(p *expand.Placement) bool { return p.App == app && p.Cluster == cluster }) {
		explanation.Applications = []report.Explained{}
		explanation.Reasons = []string{"its file enables it, but this root's app, cluster, selector, zone or kinds leaves it out"}
	}
	return explanation, nil
}
