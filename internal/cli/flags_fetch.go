package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// addFetchFlags adds the flags that say how charts and repos are fetched and rendered.
func addFetchFlags(cmd *cobra.Command) *checkout.Fetching {
	defer groupFlags(cmd, fetchGroup)()
	f, flags := addCacheFlags(cmd), cmd.Flags()
	flags.DurationVar(&f.Timeout, "timeout", workload.DefaultTimeout, "Give up on an Application after this `TIME`.")
	flags.UintVar(&f.Jobs, "jobs", 0, "Render `N` Applications at once. Default: the number of cores, and two more.")
	flags.UintVar(&f.MemoryMiB, "max-memory", workload.DefaultMemoryBytes>>20,
		"Give up on an Application above this many `MIB`.")
	return f
}

// addCacheFlags adds those of them that a command needs which fetches, and renders nothing.
// A second call returns the settings of the first.
func addCacheFlags(cmd *cobra.Command) *checkout.Fetching {
	if added := cmd.Flags().Lookup("repo-map"); added != nil {
		return added.Value.(repoMapFlag).fetching
	}
	defer groupFlags(cmd, fetchGroup)()
	f, flags := &checkout.Fetching{Timeout: workload.DefaultTimeout}, cmd.Flags()
	flags.Var(repoMapFlag{f}, "repo-map",
		"Read a git repo or chart repository from a folder, as `URL=DIR`. May be repeated.")
	flags.BoolVar(&f.Offline, "offline", false, "Use only the cache and this checkout.")
	flags.StringVar(&f.CacheDir, "cache-dir", "",
		"Keep charts and repos in `DIR`. Default: argocd-fanout in your cache folder.")
	flags.UintVar(&f.CacheMiB, "cache-size", fetch.DefaultCacheBytes>>20,
		"Above this many `MIB`, drop what the cache has not used for longest.")
	cmd.PersistentPreRun = func(cmd *cobra.Command, _ []string) { // PreRun is left to the command
		if f.Offline {
			cmd.SetContext(gitrepo.Offline(cmd.Context()))
		}
	}
	return f
}

type repoMapFlag struct{ fetching *checkout.Fetching }

func (f repoMapFlag) String() string { return strings.Join(f.fetching.RepoMap, ",") }
func (f repoMapFlag) Type() string   { return "stringArray" }

func (f repoMapFlag) Set(entry string) error {
	f.fetching.RepoMap = append(f.fetching.RepoMap, entry)
	return nil
}
