package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

func newSchemaCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "schema [app|fleet]",
		Short: "Print a JSON Schema for editors",
		Long:  `Print the JSON Schema of the app file, or of the fleet file. A file's "$schema" key points an editor at it.`,
		Example: `  argocd-fanout schema > argocd.schema.json
  argocd-fanout schema fleet > argocd-fleet.schema.json`,
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"app", "fleet"},
		RunE: func(_ *cobra.Command, args []string) error {
			if optionalArg(args, 0) == "fleet" {
				return diag.WriteIndented(c.stdout, keys.FleetSchema())
			}
			return diag.WriteIndented(c.stdout, keys.AppSchema())
		},
	}
}

func newVersionCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  argocd-fanout version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(c.stdout, "argocd-fanout", c.version)
			return err
		},
	}
}
