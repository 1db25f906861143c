package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}

func TestHelpShowsOwnFlagsFirstAndGroupsTheSharedOnes(t *testing.T) {
	eachCommand(newRootCommand(newConsole(Streams{}, "")), func(cmd *cobra.Command) {
		var out strings.Builder
		Main(t.Context(), append(strings.Fields(cmd.CommandPath())[1:], "--help"), Streams{Out: &out, Err: &out}, "")
		_, flags, _ := strings.Cut(out.String(), "\nFlags:\n")
		own, shared, _ := strings.Cut(flags, "\n\n")
		for name, section := range map[string]string{
			"help": own, "output": own, "repo-url": shared, "root": shared, "offline": shared,
		} {
			if (name == "help" || cmd.Flags().Lookup(name) != nil) && !strings.Contains(section, "--"+name+" ") {
				t.Errorf("%s: --%s is not in its place:\n%s", cmd.CommandPath(), name, &out)
			}
		}
	})
}
