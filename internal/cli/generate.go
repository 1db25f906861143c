package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/sidecar"
)

func newGenerateCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "generate",
		Short: "Run as Argo CD's plugin",
		Long: `The sidecar's entry: render -o json, set up from the environment that Argo CD gives a plugin.
It prints everything or nothing, and needs neither git nor a .git folder to expand app files.`,
		Example: `  cd apps && ARGOCD_APP_SOURCE_PATH=apps ARGOCD_APP_SOURCE_TARGET_REVISION=main \
    ARGOCD_APP_SOURCE_REPO_URL=https://git.example.com/config.git argocd-fanout generate`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings, failed := sidecar.Generate(cmd.Context(), c.stdout)
			fmt.Fprint(c.stderr, findings.TextWithin(argo.MaxMessageBytes))
			if failed {
				fmt.Fprintln(c.stderr, findings.FailureLine())
				return statusFailed
			}
			return nil
		},
	}
}
