package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
)

// overAllRepos makes a command cover the repos that the fleet lists. One that has a fault is left out of the
// result, and fails the command once the rest are shown.
func (f *repoFlags) overAllRepos(cmd *cobra.Command, c *console) *repoFlags {
	defer groupFlags(cmd, "Filters")()
	cmd.Flags().BoolVar(&f.local, "local", false, "Only this checkout, without the repos that its fleet lists.")
	f.given.AllRepos = true
	f.given.ReposProgress = c.progress("Reading repos")
	f.finish = func(repo *checkout.Checkout, err error) error {
		return cmp.Or(err, c.report(repo.TakeRepoFaults(), repo.Options.Strict))
	}
	return f
}

// unlockable adds --unlocked, for a command that only shows.
func (f *repoFlags) unlockable(cmd *cobra.Command) *repoFlags {
	cmd.Flags().BoolVar(&f.given.Unlocked, "unlocked", false, "As if today's files were promoted everywhere.")
	return f
}
