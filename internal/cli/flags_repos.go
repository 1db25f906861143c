package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
)

// overAllRepos makes a command cover the repos that the fleet lists. One that has a fault is left out of the
// result, and fails the command once the rest are shown.
func (f *repoFlags) overAllRepos(cmd *cobra.Command, c *console) *repoFlags {
	defer groupFlags(cmd, "Filters")()
	cmd.Flags().BoolVar(&f.local, "local", false, "Only this checkout, without the repos that its fleet lists.")
	f.given.AllRepos = true
	f.given.ReposProgress = func(done, total int) {
		if c.stderr.takesEscapes() {
			fmt.Fprintf(c.stderr.to, eraseLine+"Reading repos %d/%d", done, total)
			c.showsProgress.Store(true)
		}
	}
	f.finish = func(repo *checkout.Checkout, err error) error {
		return cmp.Or(err, c.report(repo.TakeRepoFaults(), repo.Options.Strict))
	}
	return f
}
