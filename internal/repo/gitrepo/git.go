// Package gitrepo reads git repos through the git program, so that users' credentials, worktrees and
// partial clones work. No other package runs git.
// Only FastForward changes a working tree.
package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

const defaultTimeout = 2 * time.Minute

// Git says how the git program is run. The zero value is ready to use.
type Git struct {
	// Env is added to the process's environment and wins over it. With GIT_CONFIG_COUNT it carries
	// credentials and settings that must stay out of the command line.
	Env []string
	// Timeout bounds each command. The default is two minutes.
	Timeout time.Duration
	// MaxFileBytes bounds the memory that one file of a Tree can take. The default is 256 MiB.
	MaxFileBytes int
}

// Error is a git command that ran and failed.
type Error struct {
	Command  string // such as "fetch"
	ExitCode int
	Stderr   string // without credentials
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: %s", e.Command, cmp.Or(e.Stderr, fmt.Sprintf("exit status %d", e.ExitCode)))
}

// repoVariables are set by git for its hooks, and would send our commands to the wrong repo.
var repoVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
}

type offlineKey struct{}

// Offline returns a context in which git reaches no remote, not even for a file that a partial clone lacks.
func Offline(ctx context.Context) context.Context { return context.WithValue(ctx, offlineKey{}, true) }

func isOffline(ctx context.Context) bool { return ctx.Value(offlineKey{}) != nil }

func (g Git) timeout() time.Duration { return cmp.Or(g.Timeout, defaultTimeout) }

func (g Git) command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	inherited := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repoVariables, name)
	})
	cmd.Env = slices.Concat(inherited, []string{
		"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh", "LC_ALL=C",
	}, g.Env)
	if isOffline(ctx) {
		cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none")
	}
	cmd.WaitDelay = time.Second
	stopWithChildren(cmd)
	return cmd
}

// run runs git in dir and returns its output. Text from outside belongs after "--" or
// "--end-of-options", or must have passed CheckRevision or CheckURL.
func (g Git) run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return g.feed(ctx, dir, nil, args...)
}

// feed runs git with an input.
func (g Git) feed(ctx context.Context, dir string, input io.Reader, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, g.timeout())
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := g.command(ctx, dir, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &stdout, &stderr
	err := cmd.Run()
	for args[0] == "-c" { // errors name the command, which follows the settings
		args = args[2:]
	}
	var exit *exec.ExitError
	switch {
	case err == nil:
		return stdout.Bytes(), nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("git %s took too long: %w", args[0], ctx.Err())
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, &exit):
		return nil, &Error{Command: args[0], ExitCode: exit.ExitCode(), Stderr: cleanStderr(ctx, stderr.String())}
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("this needs the git program: %w", err)
	}
	if _, statErr := os.Stat(dir); dir != "" && statErr != nil {
		return nil, statErr // exec would blame the program for the missing directory
	}
	return nil, fmt.Errorf("git %s: %w", args[0], err)
}

func cleanStderr(ctx context.Context, text string) string {
	if isOffline(ctx) && strings.Contains(text, "' not allowed") {
		return "this partial clone would have to fetch; run once without --offline"
	}
	return repourl.Redact(strings.TrimPrefix(strings.TrimSpace(text), "fatal: "))
}

func isPlainArgument(text string) bool {
	return text != "" && text[0] != '-' && !strings.ContainsFunc(text, unicode.IsControl)
}

// CheckRevision refuses text that git could take for an option, a refspec or a path in a tree.
func CheckRevision(revision string) error {
	if !isPlainArgument(revision) || strings.Contains(revision, ":") {
		return fmt.Errorf("%q is not a git revision", revision)
	}
	return nil
}

// CheckURL refuses text that git could take for an option or a remote helper.
func CheckURL(url string) error {
	helper, _, found := strings.Cut(url, "::")
	if !isPlainArgument(url) || found && !strings.ContainsAny(helper, "/[") {
		return fmt.Errorf("%q is not the URL of a git repo", repourl.Redact(url))
	}
	return nil
}

// Check fails if the git program cannot be run.
func (g Git) Check(ctx context.Context) error {
	_, err := g.run(ctx, "", "version")
	return err
}
