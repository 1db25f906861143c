package cli

import (
	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/fleetedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func newRepoCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repo",
		Short: "List a team's repo in the fleet, or take one off the list",
		Example: `  argocd-fanout repo add shop https://git.example.com/shop/web.git
  argocd-fanout repo remove https://git.example.com/shop/web.git`,
	}
	cmd.AddCommand(newRepoAddCommand(c), newRepoRemoveCommand(c))
	return cmd
}

func newRepoAddCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add TEAM URL",
		Short: "List a repo under a team, or change its revision",
		Long: `List a repo under a team, so that its app files deploy with the fleet's defaults and under the team's policy.
The repo is not read; validate and diff do that.`,
		Example: `  argocd-fanout repo add shop https://git.example.com/shop/web.git
  argocd-fanout repo add shop https://git.example.com/shop/cart.git --revision release --dir deploy`,
		Args: cobra.ExactArgs(2),
	}
	var add fleetedit.AddRepo
	cmd.Flags().StringVar(&add.Revision, "revision", "", "The `REVISION` of that repo to deploy. Default: main, else master.")
	cmd.Flags().StringVar(&add.Dir, "dir", "", "The `FOLDER` of that repo to scan. Default: all of it.")
	flags := addEditFlags(cmd)
	cmd.ValidArgsFunction = onlyFirst(flags.complete(teamNames))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		add.Team, add.URL = args[0], args[1]
		return c.runEdit(cmd, flags, func(string) edit.Edit { return add })
	}
	return cmd
}

func newRepoRemoveCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove URL",
		Short: "Take a repo off the list",
		Long: `Take a repo off its team's list. Its Applications and their workloads stay, unless the fleet's onRemove is delete;
diff shows what becomes of each.`,
		Example: "  argocd-fanout repo remove https://git.example.com/shop/cart.git --dir deploy",
		Args:    cobra.ExactArgs(1),
	}
	var remove fleetedit.RemoveRepo
	cmd.Flags().StringVar(&remove.Dir, "dir", "", "The `FOLDER`, if the repo is listed with several.")
	flags := addEditFlags(cmd)
	cmd.ValidArgsFunction = onlyFirst(flags.complete(repoURLs))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		remove.URL = args[0]
		return c.runEdit(cmd, flags, func(string) edit.Edit { return remove })
	}
	return cmd
}

func repoURLs(result *expand.Result) []string {
	var urls []string
	for _, repo := range result.Fleet.Repos {
		urls = append(urls, repo.URL)
	}
	return urls
}
