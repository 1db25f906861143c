package cli

import (
	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/fleetedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

func newEnvironmentCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "environment",
		Short: "Give a team a project and a namespace on clusters, or take them away",
		Example: `  argocd-fanout environment add shop --match env=prod --quota requests.cpu=8
  argocd-fanout environment remove shop --match env=prod`,
	}
	cmd.AddCommand(newEnvironmentAddCommand(c), newEnvironmentRemoveCommand(c))
	return cmd
}

// addEnvironmentRun finishes a command that picks one of a team's environments.
func (c *console) addEnvironmentRun(cmd *cobra.Command, build func(fleetedit.Environment) edit.Edit) *cobra.Command {
	match := cmd.Flags().String("match", "",
		"The environment's clusters, as a selector over their `LABELS`. Empty is all.")
	cluster := cmd.Flags().String("cluster", "", "Short for --match name=`NAME`.")
	namespace := cmd.Flags().String("namespace", "", "The environment's namespace `NAME`. Default: the team's name.")
	cmd.MarkFlagsMutuallyExclusive("match", "cluster")
	flags := addEditFlags(cmd)
	flags.repo.overAllRepos(cmd, c)
	cmd.Args, cmd.ValidArgsFunction = cobra.ExactArgs(1), onlyFirst(flags.complete(teamNames))
	_ = cmd.RegisterFlagCompletionFunc("cluster", flags.complete(selection.ClusterNames)) // the flag exists
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		picked := fleetedit.Environment{Team: args[0], Namespace: *namespace}
		if *cluster != "" {
			picked.Match = new(config.NameLabel + "=" + names.LabelValue(*cluster))
		} else if cmd.Flags().Changed("match") {
			picked.Match = match
		}
		return c.runEdit(cmd, flags, func(string) edit.Edit { return build(picked) })
	}
	return cmd
}

func newEnvironmentAddCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add TEAM",
		Short: "Add an environment, or update it",
		Long: `Give a team a project, a namespace and a quota on each matching cluster. An environment is known by its team,
its match and its namespace. For one that is there already, settings that no flag gives stay as they are.`,
		Example: `  argocd-fanout environment add shop --match env=prod --quota requests.cpu=8 --read-write shop-developers
  argocd-fanout environment add search --cluster edge-1 --team-path teams/search --team-project search-edge-1 -o json`,
	}
	var add fleetedit.AddEnvironment
	own := cmd.Flags()
	own.StringVar(&add.Project, "project", "", "The AppProject's `NAME`. Default: {{team}}-{{cluster}}.")
	own.Var(pairsFlag{&add.Labels}, "label", "A label of the namespace. May be repeated.")
	own.Var(pairsFlag{&add.Quota}, "quota", "A hard limit, such as requests.cpu=8. May be repeated.")
	own.StringArrayVar(&add.ReadOnly, "read-only", nil,
		"A `GROUP` that may see the project. Repeat it for the whole list.")
	own.StringArrayVar(&add.ReadWrite, "read-write", nil,
		"A `GROUP` that may also sync and change it. Repeat it for the whole list.")
	own.StringVar(&add.VaultAddress, "vault-address", "", "Vault's `URL`.")
	auth := own.String("vault-auth", "", "The spec of the namespace's VaultAuth, as `JSON`.")
	own.StringVar(&add.PullSecret.Mount, "pull-secret-mount", "",
		"The registry pull secret in Vault: the KV engine's `MOUNT`.")
	own.StringVar(&add.PullSecret.Path, "pull-secret-path", "", "The registry pull secret in Vault: its `PATH`.")
	own.BoolVar(&add.Optional, "optional", false, "It is no error if no cluster matches.")
	own.StringArrayVar(&add.TeamPaths, "team-path", nil,
		"A `GLOB` of the folders that the team owns. Repeat it for the whole list. A new team needs it.")
	own.StringArrayVar(&add.TeamProjects, "team-project", nil,
		"A `GLOB` of the projects that the team may use. Repeat it for the whole list. A new team needs it.")
	own.StringSliceVar(&add.Unset, "unset", nil,
		"Remove `KEYS` such as vault or quota.requests.cpu, except what other flags set there.")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *auth == "" {
			return nil
		}
		spec, err := jsonedit.Parse([]byte(*auth))
		if err != nil {
			return diag.Usagef(`--vault-auth is not a JSON object; write it like '{"method": "kubernetes", "mount": "{{cluster}}"}'`)
		}
		add.VaultAuth = spec.Value()
		return nil
	}
	return c.addEnvironmentRun(cmd, func(picked fleetedit.Environment) edit.Edit {
		add.Environment = picked
		return add
	})
}

func newEnvironmentRemoveCommand(c *console) *cobra.Command {
	return c.addEnvironmentRun(&cobra.Command{
		Use:   "remove TEAM",
		Short: "Remove an environment",
		Long: `Take an environment out of the fleet file, and say what becomes of its namespaces. The team stays.
This is refused while an app uses one of its projects. --match and --namespace pick one of a team's several.`,
		Example: "  argocd-fanout environment remove shop --match env=prod --dry-run",
	}, func(picked fleetedit.Environment) edit.Edit { return fleetedit.RemoveEnvironment(picked) })
}
