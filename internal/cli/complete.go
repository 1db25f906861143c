package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// lister names things of one kind in a repo. It works on a run that failed, too.
type lister func(*expand.Result) []string

func teamNames(result *expand.Result) []string { return result.Fleet.TeamNames() }
func zoneNames(result *expand.Result) []string { return result.Fleet.Zones() }

// offer lists the names that go on from what is typed, which may be a list with commas, and are not among given.
func offer(
	ctx context.Context, request checkout.Request, list lister, given []string, typed string,
) ([]string, cobra.ShellCompDirective) {
	request.Fetching.Offline = true // a key press must not wait for a server
	repo, err := checkout.Open(ctx, request)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	defer repo.Close()
	result, err := repo.Everything(ctx)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	earlier := typed[:strings.LastIndexByte(typed, ',')+1]
	var offers []string
	for _, name := range list(result) {
		canBeTyped := name != "" && name == text.Printable(name)
		if canBeTyped && strings.HasPrefix(earlier+name, typed) && !slices.Contains(given, name) {
			offers = append(offers, earlier+name)
		}
	}
	slices.Sort(offers)
	return slices.Compact(offers), cobra.ShellCompDirectiveNoFileComp
}

// complete offers names from the repo at the last argument, if that is a folder.
func (f *repoFlags) complete(list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		dir := optionalArg(args, max(len(args)-1, 0))
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			dir = ""
		}
		return offer(cmd.Context(), f.request(dir), list, nil, typed)
	}
}

// addCompletions lets the shell complete those flags of the command that name things in the repo.
func (f *repoFlags) addCompletions(cmd *cobra.Command) {
	listers := map[string]lister{"app": selection.AppNames, "cluster": selection.ClusterNames,
		"team": teamNames, "zone": zoneNames}
	for _, p := range f.parameters {
		if list := listers[p.parameter.Name]; list != nil {
			_ = cmd.RegisterFlagCompletionFunc(p.parameter.Name, f.complete(list)) // the flag exists
		}
	}
}

// completeAppClusterFolder is for the arguments APP WHERE [DIR].
func (f *repoFlags) completeAppClusterFolder(
	cmd *cobra.Command, args []string, typed string,
) ([]string, cobra.ShellCompDirective) {
	if listers := []lister{selection.AppNames, selection.WhereNames}; len(args) < len(listers) {
		return f.complete(listers[len(args)])(cmd, nil, typed)
	}
	return completeFolders(cmd, args, typed)
}

// complete offers names from the repo at -C. The first argument is the app, so it does not count as given.
func (f *editFlags) complete(list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(cmd.Context(), f.request(), list, args[min(1, len(args)):], typed)
	}
}

func (f *editFlags) completeAppThen(list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return f.complete(selection.AppNames)(cmd, args, typed)
		}
		return f.complete(list)(cmd, args, typed)
	}
}

func onlyFirst(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func offerWords(cmd *cobra.Command, flag string, words ...string) {
	complete := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // the flag exists
}
