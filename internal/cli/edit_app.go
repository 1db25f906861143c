package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit"
)

// addTargetRun finishes a command that takes APP CLUSTER….
func (c *console) addTargetRun(cmd *cobra.Command, build func(edit.Target) edit.Edit) *cobra.Command {
	force := cmd.Flags().Bool("force", false, "Also change other apps that share the file through a symlink.")
	flags := addEditFlags(cmd)
	cmd.Args, cmd.ValidArgsFunction = cobra.MinimumNArgs(2), flags.completeAppThen(clusterNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target := edit.Target{Subject: edit.Subject{App: args[0], Force: *force}, Clusters: args[1:]}
		return c.runEdit(cmd, flags, func(string) edit.Edit { return build(target) })
	}
	return cmd
}

func newEnableCommand(c *console) *cobra.Command {
	return c.addTargetRun(&cobra.Command{
		Use:   "enable APP CLUSTER...",
		Short: "Run an app on clusters",
		Long:  "Give an app an Application on each cluster. APP is the app's name or its folder.",
		Example: `  argocd-fanout enable events staging
  argocd-fanout enable -C apps events prod-eu prod-us --dry-run`,
	}, func(t edit.Target) edit.Edit { return edit.Enable(t) })
}

func newDisableCommand(c *console) *cobra.Command {
	return c.addTargetRun(&cobra.Command{
		Use:   "disable APP CLUSTER...",
		Short: "Take an app's Application away from clusters",
		Long: `Take an app's Application away from each cluster, and say what becomes of its workloads.
They are left running unless the app's onRemove says otherwise. To only stop syncs, use pause.`,
		Example: "  argocd-fanout disable events staging --dry-run",
	}, func(t edit.Target) edit.Edit { return edit.Disable(t) })
}

func newPauseCommand(c *console) *cobra.Command {
	return c.addTargetRun(&cobra.Command{
		Use:     "pause APP CLUSTER...",
		Short:   "Stop an app's automated sync on clusters",
		Long:    "Turn automated sync off for an app on each cluster. Its Application and its workloads stay.",
		Example: "  argocd-fanout pause events prod-eu",
	}, func(t edit.Target) edit.Edit { return edit.Pause(t) })
}

func newResumeCommand(c *console) *cobra.Command {
	return c.addTargetRun(&cobra.Command{
		Use:     "resume APP CLUSTER...",
		Short:   "Undo a pause",
		Long:    "Let an app sync on each cluster as its syncPolicy says. This is refused while an override of the fleet pauses it.",
		Example: "  argocd-fanout resume events prod-eu",
	}, func(t edit.Target) edit.Edit { return edit.Resume(t) })
}

func newSetCommand(c *console) *cobra.Command {
	const chartFlag, valuesFlag = "chart-revision", "values-revision"
	cmd := &cobra.Command{
		Use:   "set APP CLUSTER...",
		Short: "Pin an app's chart or values revision on clusters",
		Long:  "Pin revisions in each cluster's entry, or remove the pins so that the clusters follow the rest of the file again.",
		Example: `  argocd-fanout set events staging --chart-revision 2.5.0 --values-revision develop
  argocd-fanout set events staging --unset chart-revision`,
	}
	var set edit.Set
	cmd.Flags().StringVar(&set.ChartRevision, chartFlag, "", "The chart's version, or the source's git `REVISION`.")
	cmd.Flags().StringVar(&set.ValuesRevision, valuesFlag, "", "The git `REVISION` of the values.")
	unset := cmd.Flags().StringSlice("unset", nil, "Remove the `PINS`: chart-revision, values-revision or both.")
	_ = cmd.RegisterFlagCompletionFunc("unset", cobra.FixedCompletions([]string{chartFlag, valuesFlag}, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	cmd.MarkFlagsOneRequired(chartFlag, valuesFlag, "unset")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		for _, name := range *unset {
			if name != chartFlag && name != valuesFlag {
				return diag.Usagef("--unset takes %s or %s, not %q", chartFlag, valuesFlag, name)
			}
			if cmd.Flags().Changed(name) {
				return diag.Usagef("--%s and --unset %s exclude each other", name, name)
			}
		}
		return nil
	}
	return c.addTargetRun(cmd, func(t edit.Target) edit.Edit {
		set.Target, set.UnpinChart, set.UnpinValues = t, slices.Contains(*unset, chartFlag), slices.Contains(*unset, valuesFlag)
		return set
	})
}

func newPromoteCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "promote APP [--from CLUSTER] [--to CLUSTER...]",
		Short: "Copy an app's revisions to the next stage",
		Long: `Copy the chart and values revisions one step along the fleet's stages: into the first stage that differs
from the one before it. In git, the next step waits until this one is committed.

--from and --to name clusters or stages. Either may be left out if the fleet has stages.`,
		Example: `  argocd-fanout promote checkout --one
  argocd-fanout promote checkout --from staging --to prod-eu prod-us
  argocd-fanout promote checkout --tidy`,
		Args: cobra.MinimumNArgs(1),
	}
	var promote edit.Promote
	cmd.Flags().StringVar(&promote.From, "from", "", "The `CLUSTER` or stage to copy from. Default: the stage before.")
	cmd.Flags().StringSliceVar(&promote.To, "to", nil, "The `CLUSTERS` or stages to copy to. Default: the next stage.")
	cmd.Flags().BoolVar(&promote.One, "one", false, "Move only the first cluster that differs, as a canary.")
	cmd.Flags().BoolVar(&promote.Tidy, "tidy", false, "If every cluster agrees, fold the pins into source.targetRevision. Alone, it moves no cluster.")
	cmd.Flags().BoolVar(&promote.Force, "force", false, "Allow a skipped stage, a lower version, a second step before a commit, and a shared file.")
	flags := addEditFlags(cmd)
	cmd.ValidArgsFunction = flags.completeAppThen(clusterAndStageNames)
	for _, name := range []string{"from", "to"} {
		_ = cmd.RegisterFlagCompletionFunc(name, flags.complete(clusterAndStageNames)) // the flags exist
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 && len(promote.To) == 0 {
			return diag.Usagef("promote takes one app; name clusters with --from and --to")
		}
		promote.App, promote.To = args[0], append(promote.To, args[1:]...)
		return c.runEdit(cmd, flags, func(string) edit.Edit { return promote })
	}
	return cmd
}
