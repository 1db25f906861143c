package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// stopsItself marks a command that has work to finish or to report once it is told to stop, and is waited for.
func stopsItself(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{stopsItselfAnnotation: "true"}
	return cmd
}

// stopsItselfWith is stopsItself for a command that is so only with one flag.
func stopsItselfWith(flag string, cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{stopsItselfAnnotation: "--" + flag}
	return cmd
}

const stopsItselfAnnotation = "stops itself"

func isWaitedFor(command *cobra.Command, args []string) bool {
	when := command.Annotations[stopsItselfAnnotation]
	return when == "true" || when != "" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg+"=", when+"=") })
}

// execute runs the command line. Once ctx ends, a command prints no more of its result, and has a moment to clean up.
// It is then left behind, since it may be waiting for a pipe.
func (c *console) execute(
	ctx context.Context, root *cobra.Command, args []string,
) (_ *cobra.Command, finished bool, _ error) {
	const grace = time.Second
	if command, _, err := root.Find(args); err == nil && isWaitedFor(command, args) {
		_, err = root.ExecuteContextC(ctx)
		return command, !errors.Is(err, context.Canceled), err
	}
	c.stdout.stop = ctx.Done()
	var command *cobra.Command
	done := make(chan error, 1)
	go func() {
		var err error
		command, err = root.ExecuteContextC(ctx)
		done <- err
	}()
	abandon := make(chan struct{})
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { close(abandon) }) })()
	select {
	case err := <-done:
		return command, ctx.Err() == nil || err == nil && c.stdout.err == nil, err
	case <-abandon:
		return nil, false, nil
	}
}
