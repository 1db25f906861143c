// Package cli is the command line: one file a command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// Streams are a process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// exitStatus ends a command that has said all that it has to say.
type exitStatus int

const (
	statusFailed exitStatus = 1
	statusUsage  exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command line and returns the exit status.
func Main(ctx context.Context, args []string, streams Streams, version string) int {
	c := newConsole(streams, version)
	root := newRootCommand(c)
	root.SetArgs(append([]string{}, args...))
	ran := false
	noteRuns(root, &ran)
	showUsageWithBadArgs(root)
	command, finished, err := c.execute(ctx, root, args)
	if c.clearProgress(); !finished {
		fmt.Fprintln(c.stderr, "argocd-fanout: interrupted")
		return int(statusFailed)
	}
	if c.stdout.err != nil {
		err, ran = fmt.Errorf("cannot write the output: %w", c.stdout.err), true
	}
	if status, said := errors.AsType[exitStatus](err); said || err == nil {
		return int(status)
	}
	fmt.Fprintf(c.stderr, "argocd-fanout: %s\n", printableLines(repourl.Redact(err.Error())))
	if _, misused := errors.AsType[diag.UsageError](err); misused || !ran {
		fmt.Fprintf(c.stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return int(statusUsage)
	}
	return int(statusFailed)
}

// noteRuns tells a command's own errors from cobra's, which are all about usage.
func noteRuns(command *cobra.Command, ran *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(cmd *cobra.Command, args []string) error {
			*ran = true
			return run(cmd, args)
		}
	} else if command.HasParent() && command.HasSubCommands() {
		// Left alone, cobra answers a misspelt subcommand with help and status 0.
		command.Args = cobra.NoArgs
		command.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range command.Commands() {
		noteRuns(sub, ran)
	}
}

// showUsageWithBadArgs names the arguments that cobra only counts.
func showUsageWithBadArgs(command *cobra.Command) {
	if check := command.Args; check != nil && !command.HasSubCommands() {
		command.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
			}
			return nil
		}
	}
	for _, sub := range command.Commands() {
		showUsageWithBadArgs(sub)
	}
}

func newRootCommand(c *console) *cobra.Command {
	root := &cobra.Command{
		Use:   "argocd-fanout",
		Short: "Expand .argocd.json files into an Argo CD Application per cluster",
		Long: `A .argocd.json beside an app says which clusters run it, at which chart and values revision.
argocd-fanout turns those files into Argo CD Applications: in Argo CD as a plugin, and on a checkout.

Exit status: 0 done, 1 bad input or a failure, 2 wrong usage, 3 --fail-on met, 4 not healthy.`,
		Example: `  argocd-fanout render apps
  argocd-fanout list
  argocd-fanout diff --base origin/main`,
		Version:       c.version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(c.stdin)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	useGroupedHelp(root)
	root.SetVersionTemplate("argocd-fanout {{.Version}}\n")
	addGroup(root, "See what the files give:",
		newRenderCommand(c),
		newValidateCommand(c),
		newListCommand(c),
		newExplainCommand(c),
		newHistoryCommand(c),
		newDiffCommand(c),
		newTemplateCommand(c),
	)
	addGroup(root, "Edit the files:",
		newInitCommand(c),
		newEnableCommand(c),
		newDisableCommand(c),
		newPauseCommand(c),
		newResumeCommand(c),
		newSetCommand(c),
		newPromoteCommand(c),
		newRollbackCommand(c),
		newLockCommand(c),
		newFreezeCommand(c),
		newUnfreezeCommand(c),
		newClusterCommand(c),
		newEnvironmentCommand(c),
		newTeamCommand(c),
		newRepoCommand(c),
	)
	addGroup(root, "See what runs, and roll out:",
		newStatusCommand(c),
		newWaitCommand(c),
		newRolloutCommand(c),
	)
	addGroup(root, "Run in Argo CD:",
		newImportCommand(c),
		newBootstrapCommand(c),
		newGenerateCommand(c),
		newServeCommand(c),
	)
	root.AddCommand(newSchemaCommand(c), newVersionCommand(c))
	root.InitDefaultCompletionCmd()
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
