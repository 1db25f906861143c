package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// groupAnnotation holds the title under which --help shows a flag that commands share.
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

// useGroupedHelp changes cobra's help for a command and all below it.
func useGroupedHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
	const plain = "Flags:\n{{.LocalFlags.FlagUsages"
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), plain, "{{groupedFlags .", 1))
}

// groupedFlags lists a command's own flags, and then each group of shared ones.
func groupedFlags(cmd *cobra.Command) string {
	const own = "Flags"
	titles, groups := []string{own}, map[string]*pflag.FlagSet{}
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		title := cmp.Or(optionalArg(flag.Annotations[groupAnnotation], 0), own)
		if groups[title] == nil {
			groups[title] = &pflag.FlagSet{}
		}
		if !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
		groups[title].AddFlag(flag)
	})
	var sections []string
	for _, title := range titles {
		if group := groups[title]; group != nil {
			sections = append(sections, title+":\n"+group.FlagUsages())
		}
	}
	return strings.Join(sections, "\n")
}
