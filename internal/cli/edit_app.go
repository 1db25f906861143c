package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/images"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/appedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

const whereHelp = `

APP is an app's name or folder, or a glob of either. WHERE is a cluster, a stage or a glob of clusters;
a cluster wins over a stage of the same name. Quote a glob. The edit is made for all of them, or for none.`

// addSelectorFlag adds the flag that narrows WHERE, or stands for it.
// The command needs one of the two after skip arguments.
func addSelectorFlag(cmd *cobra.Command, selector *string, skip int) {
	cmd.Flags().StringVarP(selector, "selector", "l", "",
		"Only the clusters that match these `LABELS`. With it, none need be named.")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("selector") {
			return cobra.MinimumNArgs(skip)(cmd, args)
		}
		return cobra.MinimumNArgs(skip+1)(cmd, args)
	}
}

// addTargetRun finishes a command that takes APP WHERE….
func (c *console) addTargetRun(cmd *cobra.Command, build func(edit.Target) edit.Edit) *cobra.Command {
	return c.addTargetRunOn(cmd, func(ctx context.Context, repo *checkout.Checkout, t edit.Target, dryRun bool) (
		*edit.Outcome, error) {
		return edit.Run(ctx, repo, build(t), dryRun)
	})
}

type targetRun func(ctx context.Context, repo *checkout.Checkout, t edit.Target, dryRun bool) (*edit.Outcome, error)

// addTargetRunOn is addTargetRun for an edit that needs the checkout.
func (c *console) addTargetRunOn(cmd *cobra.Command, run targetRun) *cobra.Command {
	var target edit.Target
	cmd.Long += whereHelp
	addSelectorFlag(cmd, &target.Selector, 1)
	cmd.Flags().BoolVar(&target.Force, "force", false, "Also change other apps that share the file through a symlink.")
	flags := addEditFlags(cmd)
	cmd.ValidArgsFunction = flags.completeAppThen(selection.WhereNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target.App, target.Clusters = args[0], args[1:]
		return c.editCheckout(cmd, flags, func(ctx context.Context, repo *checkout.Checkout) (*edit.Outcome, error) {
			return run(ctx, repo, target, flags.dryRun)
		})
	}
	return cmd
}

func newEnableCommand(c *console) *cobra.Command {
	return c.addTargetRun(&cobra.Command{
		Use:   "enable APP WHERE...",
		Short: "Run an app on clusters",
		Long:  "Give an app an Application on each cluster.",
		Example: `  argocd-fanout enable events staging
  argocd-fanout enable -C apps events prod-eu prod-us --dry-run`,
	}, func(t edit.Target) edit.Edit { return appedit.Enable(t) })
}

func newDisableCommand(c *console) *cobra.Command {
	return c.addTargetRun(&cobra.Command{
		Use:   "disable APP WHERE...",
		Short: "Take an app's Application away from clusters",
		Long: `Take an app's Application away from each cluster, and say what becomes of its workloads.
They are left running unless the app's onRemove says otherwise. To only stop syncs, use pause.`,
		Example: "  argocd-fanout disable events staging --dry-run",
	}, func(t edit.Target) edit.Edit { return appedit.Disable(t) })
}

func newPauseCommand(c *console) *cobra.Command {
	return c.addTargetRun(&cobra.Command{
		Use:   "pause APP WHERE...",
		Short: "Stop an app's automated sync on clusters",
		Long:  "Turn automated sync off for an app on each cluster. Its Application and its workloads stay.",
		Example: `  argocd-fanout pause events prod-eu
  argocd-fanout pause '*' --selector region=eu`,
	}, func(t edit.Target) edit.Edit { return appedit.Pause(t) })
}

func newResumeCommand(c *console) *cobra.Command {
	return c.addTargetRun(&cobra.Command{
		Use:     "resume APP WHERE...",
		Short:   "Undo a pause",
		Long:    "Let an app sync on each cluster as its syncPolicy says. This is refused while an override of the fleet pauses it.",
		Example: "  argocd-fanout resume events prod-eu",
	}, func(t edit.Target) edit.Edit { return appedit.Resume(t) })
}

func newSetCommand(c *console) *cobra.Command {
	const chartFlag, valuesFlag, imageFlag = "chart-revision", "values-revision", "image"
	cmd := &cobra.Command{
		Use:   "set APP WHERE...",
		Short: "Pin an app's image tags, or its chart or values revision",
		Long: `Pin tags and revisions, or remove the pins so that the clusters follow the rest of the file again.
A cluster's pin goes into its entry. That of a stage or a selector goes into "selectors", and replaces its clusters' own.
A tag is rendered first, and refused if it would not run. Where just one image fits, its place is written too.`,
		Example: `  argocd-fanout set api staging --image 1.10
  argocd-fanout set shop canary --image api=1.5.0 --image worker=1.5.1
  argocd-fanout set events staging --chart-revision 2.5.0 --values-revision develop
  argocd-fanout set events staging --unset chart-revision,image:api`,
	}
	set := promotion.Set{Images: map[string]string{}}
	tags := cmd.Flags().StringArray(imageFlag, nil,
		"An image's tag or digest, as `[NAME=]TAG`. Only an app with several needs the name. May be repeated.")
	cmd.Flags().StringVar(&set.ChartRevision, chartFlag, "", "The chart's version, or the source's git `REVISION`.")
	cmd.Flags().StringVar(&set.ValuesRevision, valuesFlag, "", "The git `REVISION` of the values.")
	unset := cmd.Flags().StringSlice("unset", nil,
		"Remove the `PINS`: chart-revision, values-revision, image or image:NAME.")
	offerWords(cmd, "unset", chartFlag, valuesFlag, imageFlag)
	cmd.MarkFlagsOneRequired(imageFlag, chartFlag, valuesFlag, "unset")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		for _, typed := range *tags {
			name, tag, isNamed := strings.Cut(typed, "=")
			if !isNamed {
				name, tag = "", typed
			}
			if tag == "" || isNamed && name == "" || set.Images[name] != "" {
				return diag.Usagef("--image %s: write it as NAME=TAG or TAG, once for each image", typed)
			}
			set.Images[name] = tag
		}
		for _, pin := range *unset {
			switch kind, image, isNamed := strings.Cut(pin, ":"); {
			case kind == imageFlag && isNamed == (image != ""):
				set.UnpinImages = append(set.UnpinImages, image)
			case pin != chartFlag && pin != valuesFlag:
				return diag.Usagef("--unset takes %s, %s, image or image:NAME, not %q", chartFlag, valuesFlag, pin)
			case cmd.Flags().Changed(pin):
				return diag.Usagef("--%s and --unset %s exclude each other", pin, pin)
			}
		}
		return nil
	}
	c.addTargetRunOn(cmd, func(ctx context.Context, repo *checkout.Checkout, t edit.Target, dryRun bool) (
		*edit.Outcome, error) {
		set.Trial = images.NewTrial(ctx, repo)
		defer set.Trial.Close()
		set.Target, set.UnpinChart, set.UnpinValues = t, slices.Contains(*unset, chartFlag),
			slices.Contains(*unset, valuesFlag)
		return edit.Run(ctx, repo, set, dryRun)
	})
	cmd.Flags().Lookup("force").Usage = "Set a tag that would not run, or change other apps that share the file."
	return cmd
}
