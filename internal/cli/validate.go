package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/validate"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func newValidateCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [DIR]",
		Short: "Report every finding at once",
		Long:  "Check the files under DIR, in every zone, and print the findings to stdout.",
		Example: `  argocd-fanout validate
  argocd-fanout validate --workloads
  argocd-fanout validate --strict -o github
  argocd-fanout validate -o sarif > findings.sarif`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	format := addChoice(cmd, "output", "o", "Output format.", "text", "json", "github", "sarif")
	cmd.Flags().Var(format, "format", "The same as --output.")
	offerWords(cmd, "format", format.options...)
	request := validate.Request{Progress: c.progress("Rendering")}
	cmd.Flags().BoolVar(&request.Workloads, "workloads", false,
		"Also fetch and render every Application, as template does.")
	cmd.Flags().BoolVar(&request.Generator, "generator", false,
		"Also report what serve would refuse, since an ApplicationSet would change it.")
	flags := addRepoFlags(cmd).overAllRepos(cmd, c)
	request.Fetching = addFetchFlags(cmd)
	cmd.RunE = flags.run(0, func(ctx context.Context, repo *checkout.Checkout, _ []string) error {
		result, err := validate.Run(ctx, repo, request)
		if err != nil {
			return err
		}
		if err := c.writeFindings(result, format.value); err != nil || !result.Failed() {
			return err
		}
		return statusFailed
	})
	return cmd
}

func (c *console) writeFindings(result *expand.Result, format string) error {
	switch format {
	case "json":
		return result.Findings.WriteJSON(c.stdout)
	case "sarif":
		return result.Findings.WriteSARIF(c.stdout, c.version)
	case "github":
		fmt.Fprint(c.stdout, result.Findings.GitHub())
	default:
		fmt.Fprint(c.stdout, result.Findings.Text(c.stdout.wantsColour()))
	}
	_, err := fmt.Fprintln(c.stdout, validate.Verdict(result))
	return err
}
