package cli

import (
	"cmp"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/appedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

func newInitCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [FOLDER [CLUSTER...]]",
		Short: "Write a first app file or fleet file",
		Long: `Write FOLDER/.argocd.json, with the app enabled on each cluster. Without --chart or --path, the folder
itself is the source, or each cluster's overlay in it. With --fleet, write .argocd-fleet.json here; every argument
is then a cluster.

The file's "$schema" points to a copy of the schema in .argocd-fanout at the repo's root, which init writes once.`,
		Example: `  argocd-fanout init apps/events staging --repo https://charts.example.com --chart events --chart-revision 2.4.16
  argocd-fanout init apps/web staging prod --automated --create-namespace
  argocd-fanout init --fleet dev prod-eu prod-us --stages dev,prod`,
	}
	var app appedit.InitApp
	own := cmd.Flags()
	fleet := own.Bool("fleet", false, "Write a fleet file, with the clusters that app files name in its inventory.")
	var fleetFile appedit.InitFleet
	own.StringSliceVar(&fleetFile.Stages, "stages", nil,
		"With --fleet: the stages' `NAMES`, in order. Each takes the clusters that have its name as a word.")
	own.StringVar(&fleetFile.Rendered, "rendered", "",
		"With --fleet: keep plain files in `FOLDER`, and need no plugin.")
	own.StringVar(&app.RepoURL, "repo", "", "The `URL` of the chart repository or git repo. Default: the config repo.")
	own.StringVar(&app.Chart, "chart", "", "The chart's `NAME`.")
	own.StringVar(&app.Path, "path", "", "In place of --chart: a `FOLDER`, from the root of the git repo.")
	own.StringVar(&app.ChartRevision, "chart-revision", "", "The chart's version, or the source's git `REVISION`.")
	own.StringVar(&app.ValuesRevision, "values-revision", "", "The git `REVISION` of the values. Default: main.")
	own.StringVar(&app.Name, "name", "", "The app's `NAME`. Default: the folder's.")
	own.StringVar(&app.Project, "project", "", "The Argo CD project's `NAME`.")
	own.StringVar(&app.Namespace, "namespace", "",
		"The workloads' namespace `NAME`. Default: the fleet's, else the app's name.")
	own.BoolVar(&app.CreateNamespace, "create-namespace", false, "Let Argo CD create the namespace.")
	own.BoolVar(&app.Automated, "automated", false, "Sync automatically, with prune and selfHeal.")
	for _, name := range []string{
		"repo", "chart", "path", "chart-revision", "values-revision",
		"name", "project", "namespace", "create-namespace", "automated",
	} {
		cmd.MarkFlagsMutuallyExclusive("fleet", name)
	}
	cmd.MarkFlagsMutuallyExclusive("chart", "path")
	schema := own.String("schema", "", "Point $schema at this `URL`, and write no copy. Empty for none.")
	flags := addEditFlags(cmd)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 && !*fleet {
			return completeFolders(cmd, args, typed)
		}
		return flags.complete(selection.ClusterNames)(cmd, args, typed)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch folder := optionalArg(args, 0); {
		case app.Chart != "" && (app.RepoURL == "" || app.ChartRevision == ""):
			return diag.Usagef("--chart needs --repo and --chart-revision")
		case app.RepoURL != "" && app.Chart == "" && app.Path == "":
			return diag.Usagef("--repo needs --chart or --path")
		case !*fleet && (own.Changed("stages") || own.Changed("rendered")):
			return diag.Usagef("--stages and --rendered need --fleet")
		case filepath.IsAbs(folder), filepath.IsAbs(fleetFile.Rendered):
			return diag.Usagef("name the folder from the working directory, or pass -C %s", cmp.Or(folder, "DIR"))
		}
		if own.Changed("schema") {
			app.Schema = schema
		}
		return c.runEdit(cmd, flags, func(here string) edit.Edit {
			if *fleet {
				fleetFile.NewFile = appedit.NewFile{Dir: here, Clusters: args, Schema: app.Schema}
				return fleetFile
			}
			app.Dir, app.Clusters = path.Join(here, filepath.ToSlash(optionalArg(args, 0))), args[min(1, len(args)):]
			return app
		})
	}
	return cmd
}
