package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/fleetedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
)

func newTeamCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "team",
		Short: "Add a team to the fleet, or remove one",
		Example: `  argocd-fanout team add shop --project shop --allow-names 'shop-*'
  argocd-fanout team remove shop`,
	}
	cmd.AddCommand(newTeamAddCommand(c), newTeamRemoveCommand(c))
	return cmd
}

func newTeamAddCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Add a team, or update it",
		Long: `Put a team in the fleet file, with its folders, its repos and what its Applications may use.
For a team that is there already, a list that a flag gives replaces the old one, except that repos are added.`,
		Example: `  argocd-fanout team add payments --path teams/payments --project payments
  argocd-fanout team add shop --repo https://git.example.com/shop/web.git --project shop --allow-names 'shop-*'
  argocd-fanout team add shop --unset allow.clusters`,
		Args: cobra.ExactArgs(1),
	}
	var add fleetedit.AddTeam
	own := cmd.Flags()
	own.Var(globsFlag{&add.Paths}, "path", "The team's folders in this repo.")
	own.StringArrayVar(&add.Repos, "repo", nil, "The `URL` of a repo of its own. May be repeated.")
	own.StringVar(&add.Project, "project", "",
		"The default `PROJECT` of its apps, and of a new team the one that it may use.")
	own.StringVar(&add.Namespace, "namespace", "", "The default `NAMESPACE` of its apps, such as '{{app}}'.")
	own.Var(globsFlag{&add.Allow.Projects}, "allow-projects", "Projects that its apps may use.")
	own.Var(globsFlag{&add.Allow.Clusters}, "allow-clusters", "Clusters that its apps may use.")
	own.Var(globsFlag{&add.Allow.Namespaces}, "allow-namespaces", "Namespaces that its apps may use.")
	own.Var(globsFlag{&add.Allow.Repos}, "allow-repos", "Repos that its apps may use, beside its own.")
	own.Var(globsFlag{&add.Allow.Names}, "allow-names", "Names that its Applications may have. Required with a repo.")
	own.StringSliceVar(&add.Unset, "unset", nil, "Remove `KEYS` such as paths or allow.clusters.")
	flags := addEditFlags(cmd)
	flags.repo.overAllRepos(cmd, c)
	cmd.ValidArgsFunction = onlyFirst(flags.complete(teamNames))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		add.Name = args[0]
		return c.runEdit(cmd, flags, func(string) edit.Edit { return add })
	}
	return cmd
}

func newTeamRemoveCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Forget a team",
		Long:    "Take a team out of the fleet file. This is refused while it has an app, a repo or an environment.",
		Example: "  argocd-fanout team remove shop",
		Args:    cobra.ExactArgs(1),
	}
	flags := addEditFlags(cmd)
	cmd.ValidArgsFunction = onlyFirst(flags.complete(teamNames))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.runEdit(cmd, flags, func(string) edit.Edit { return fleetedit.RemoveTeam{Name: args[0]} })
	}
	return cmd
}

// globsFlag is a list that may be repeated. Commas part its items, except inside a glob's braces.
type globsFlag struct{ globs *[]string }

func (f globsFlag) String() string { return strings.Join(*f.globs, ",") }
func (f globsFlag) Type() string   { return "GLOBS" }

func (f globsFlag) Set(text string) error {
	*f.globs = append(*f.globs, params.SplitList(text)...)
	return nil
}
