package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// groupAnnotation holds the title under which `help flags` explains a flag that commands share. A command's own help
// only names such flags, so that it fits a screen.
const groupAnnotation = "group"

// groupFlags puts the flags that a command gains from now on under a title, when the result is called:
//
//	defer groupFlags(cmd, "Fetching")()
func groupFlags(cmd *cobra.Command, title string) func() {
	earlier := map[*pflag.Flag]bool{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { earlier[flag] = true })
	return func() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !earlier[flag] && flag.Annotations[groupAnnotation] == nil {
				setGroup(cmd, flag.Name, title)
			}
		})
	}
}

func setGroup(cmd *cobra.Command, flag, title string) {
	_ = cmd.Flags().SetAnnotation(flag, groupAnnotation, []string{title}) // the flag exists
}

// The groups that are set once for a repo. A command's help does not even name their flags.
const (
	rootGroup   = "The repo and its root"
	policyGroup = "The root's policy"
	fetchGroup  = "Fetching and rendering"
)

// flagGroup is the flags under one title, which is "" for a command's own.
type flagGroup struct {
	title string
	flags *pflag.FlagSet
}

// withFlagsOf adds a command's flags to their groups, which stay in the order of their first use.
func withFlagsOf(groups []flagGroup, cmd *cobra.Command) []flagGroup {
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		title := optionalArg(flag.Annotations[groupAnnotation], 0)
		i := slices.IndexFunc(groups, func(g flagGroup) bool { return g.title == title })
		if i < 0 {
			i, groups = len(groups), append(groups, flagGroup{title, &pflag.FlagSet{}})
		}
		listed := groups[i].flags
		if !flag.Hidden && listed.Lookup(flag.Name) == nil && listed.ShorthandLookup(flag.Shorthand) == nil {
			listed.AddFlag(flag)
		}
	})
	return groups
}

// useGroupedHelp changes cobra's help for a command and all below it, and adds the topic "flags".
func useGroupedHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
	const plain = "Flags:\n{{.LocalFlags.FlagUsages"
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), plain, "{{groupedFlags .", 1))
	topic := &cobra.Command{Use: "flags", Short: "Flags that commands share: filters, live state, the root, the cache"}
	topic.SetHelpFunc(func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), sharedFlags(root)) })
	root.AddCommand(topic)
}

// groupedFlags explains a command's own flags, and names the shared ones.
func groupedFlags(cmd *cobra.Command) string {
	groups := withFlagsOf([]flagGroup{{"", &pflag.FlagSet{}}}, cmd)
	help := "Flags:\n" + groups[0].flags.FlagUsages()
	if len(groups) == 1 {
		return help
	}
	help += "\n"
	for _, group := range groups[1:] {
		if !slices.Contains([]string{rootGroup, policyGroup, fetchGroup}, group.title) {
			subject, _, _ := strings.Cut(group.title, ",")
			help += subject + ":"
			group.flags.VisitAll(func(flag *pflag.Flag) { help += " --" + flag.Name })
			help += "\n"
		}
	}
	return help + "Run 'argocd-fanout help flags' for these, and those of the root, its policy and the cache."
}

func sharedFlags(root *cobra.Command) string {
	groups := []flagGroup{{"", &pflag.FlagSet{}}}
	eachCommand(root, func(cmd *cobra.Command) { groups = withFlagsOf(groups, cmd) })
	help := "A command takes those of these flags that apply to it.\n"
	for _, group := range groups[1:] {
		help += "\n" + group.title + ":\n" + group.flags.FlagUsages()
	}
	return help
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}
