package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer"
)

func newImportCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import [PATH…] --out DIR",
		Short: "Turn existing Applications and ApplicationSets into app files",
		Long: `Read Applications, ApplicationSets, AppProjects and cluster Secrets from files, from folders, or from
standard input ("-"), and write one app file for each app. Names, release names, destinations and finalizers stay.
With --argocd, --kubeconfig or --context, read the live Applications too, but for those that app files give.

Each file is rendered and compared with the input first. What does not come back equal is reported
and the exit status is 1; the rest is still written. With --zone, all of the input is of that zone.

The comparison leaves out status, what Kubernetes sets, and what controllers and former parents note on an
Application: argocd-fanout/*, the tracking label and annotation, refresh, hydrate, deletion-approved,
notifications, kubectl's last applied configuration and the finalizers of delete hooks. It takes alike what
Argo CD does: empty and false values, no project and "default", no revision and HEAD, automated.enabled,
a source beside sources, the order of syncOptions and Helm parameters, and a valuesObject and its YAML text.`,
		Example: `  argocd-fanout import argocd/applicationsets cluster-secrets.yaml --out apps
  argocd-fanout import --context hub --out apps --extract
  kubectl get applications -n argocd -l env=prod -o yaml | argocd-fanout import - --out apps --merge`,
	}
	out := cmd.Flags().String("out", "", "The `DIR` in the config repo to write to.")
	force := cmd.Flags().Bool("force", false, "Replace app files that are there already.")
	merge := cmd.Flags().Bool("merge", false,
		"Add clusters to the app files and the fleet file that are there already.")
	extract := cmd.Flags().Bool("extract", false,
		"Move the inline values of the app files in DIR into values files, and name their images. Needs no input.")
	liveOptions, fetching := addLiveFlags(cmd, false), addCacheFlags(cmd)
	_ = cmd.MarkFlagDirname("out") // the flag exists
	flags := addRepoFlags(cmd, "app", "cluster", "selector", "team", "kinds", "vars", "allow-empty",
		"allow-projects", "allow-clusters", "allow-namespaces", "allow-repos", "allow-names")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		switch {
		case *out == "":
			return diag.Usagef("--out must name the folder to write to")
		case len(paths) == 0 && len(liveOptions.Zones()) == 0 && !*extract:
			return diag.Usagef("name a file, a folder or -, or pass --argocd, --kubeconfig or --context")
		case *force && *merge:
			return diag.Usagef("--force replaces a file and --merge adds to it; pass one of them")
		}
		request := importer.Request{
			Paths: paths, Stdin: c.stdin, Live: *liveOptions,
			Checkout: flags.request(*out), Fetching: *fetching, Overwrite: *force, Merge: *merge,
			Extract: *extract,
		}
		findings, strict, err := importer.Run(cmd.Context(), request, c.stdout)
		return cmp.Or(err, c.report(findings, strict))
	}
	return cmd
}
