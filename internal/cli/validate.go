package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/serve"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func newValidateCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [DIR]",
		Short: "Report every finding at once",
		Long:  "Check the files under DIR, in every zone, and print the findings to stdout.",
		Example: `  argocd-fanout validate
  argocd-fanout validate --workloads
  argocd-fanout validate --strict --format github
  argocd-fanout validate --format sarif > findings.sarif`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	format := addChoice(cmd, "format", "o", "Output format.", "text", "json", "github", "sarif")
	renderAll := cmd.Flags().Bool("workloads", false, "Also fetch and render every Application, as template does.")
	forGenerator := cmd.Flags().Bool("generator", false, "Also report what serve would refuse, since an ApplicationSet would change it.")
	flags := addRepoFlags(cmd)
	fetching := addWorkloadFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		repo, err := flags.open(cmd.Context(), optionalArg(args, 0))
		if err != nil {
			return err
		}
		defer repo.close()
		result := repo.run(expand.Scope{AllZones: true, Advice: true, Details: *forGenerator})
		if *forGenerator {
			result.AddFindings(serve.CheckPassage(result.Objects))
		}
		if err := c.checkWorkloads(cmd.Context(), repo, result, fetching, *renderAll); err != nil {
			return err
		}
		if err := c.writeFindings(result, format.value); err != nil || !result.Failed() {
			return err
		}
		return statusFailed
	}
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
		fmt.Fprint(c.stdout, result.Findings.Text(wantsColour(c.stdout)))
	}
	_, err := fmt.Fprintln(c.stdout, verdict(result))
	return err
}

func verdict(result *expand.Result) string {
	if result.Failed() {
		return failureLine(result.Findings)
	}
	applications := 0
	for _, o := range result.Objects {
		if o.Placement != nil {
			applications++
		}
	}
	line := "ok: " + diag.Plural(applications, "Application")
	if others := len(result.Objects) - applications; others > 0 {
		line += " and " + diag.Plural(others, "other object")
	}
	if len(result.Findings) > 0 {
		line += "; " + result.Findings.Summary()
	}
	return line
}
