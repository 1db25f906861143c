package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func helpOf(t *testing.T, args ...string) string {
	var out strings.Builder
	if status := Main(t.Context(), append([]string{"help"}, args...), Streams{Out: &out, Err: &out}, ""); status != 0 {
		t.Fatalf("help %s: status %d\n%s", args, status, &out)
	}
	return out.String()
}

func TestHelpFitsAScreen(t *testing.T) {
	const mostLines = 45
	eachCommand(newRootCommand(newConsole(Streams{}, "")), func(cmd *cobra.Command) {
		if !cmd.HasParent() || cmd.Name() == "flags" { // these list everything
			return
		}
		if lines := strings.Count(helpOf(t, strings.Fields(cmd.CommandPath())[1:]...), "\n"); lines > mostLines {
			t.Errorf("%s --help has %d lines, over %d: shorten it, or put flags that it shares under groupFlags",
				cmd.CommandPath(), lines, mostLines)
		}
	})
}

func TestEveryFlagIsExplainedInOnePlace(t *testing.T) {
	topic := helpOf(t, "flags")
	eachCommand(newRootCommand(newConsole(Streams{}, "")), func(cmd *cobra.Command) {
		help := helpOf(t, strings.Fields(cmd.CommandPath())[1:]...)
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			_, usage := pflag.UnquoteUsage(flag)
			own, shared := strings.Contains(help, usage), strings.Contains(topic, usage)
			if !flag.Hidden && !own && (!shared || !strings.Contains(help, "help flags")) {
				t.Errorf("%s: no help leads to --%s", cmd.CommandPath(), flag.Name)
			}
			if own && (flag.Name == "root" || flag.Name == "fleet-repo" || flag.Name == "cache-dir") {
				t.Errorf("%s: --%s is not left to the topic", cmd.CommandPath(), flag.Name)
			}
		})
	})
}
