package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer"
)

func newImportCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH… --out DIR",
		Short: "Turn existing Applications and ApplicationSets into app files",
		Long: `Read Applications, ApplicationSets and cluster Secrets from files, from folders, or from standard
input ("-"), and write one app file for each app. Names, release names, destinations and finalizers stay.

Each file is rendered and compared with the input first. What does not come back equal is reported
and the exit status is 1; the rest is still written. With --zone, all of the input is of that zone.`,
		Example: `  kubectl get applications -n argocd -o yaml | argocd-fanout import - --out apps
  argocd-fanout import argocd/applicationsets cluster-secrets.yaml --out apps`,
		Args: cobra.MinimumNArgs(1),
	}
	out := cmd.Flags().String("out", "", "The `DIR` in the config repo to write to.")
	force := cmd.Flags().Bool("force", false, "Replace app files that are there already.")
	_ = cmd.MarkFlagDirname("out") // the flag exists
	flags := addRepoFlags(cmd, "app", "cluster", "selector", "team", "kinds", "vars", "allow-empty",
		"allow-projects", "allow-clusters", "allow-namespaces", "allow-repos", "allow-names")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *out == "" {
			return diag.Usagef("--out must name the folder to write to")
		}
		request := importer.Request{Paths: paths, Stdin: c.stdin, Checkout: flags.request(*out), Overwrite: *force}
		findings, strict, err := importer.Run(cmd.Context(), request, c.stdout)
		return cmp.Or(err, c.report(findings, strict))
	}
	return cmd
}
