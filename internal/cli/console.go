package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// console is where a command reads and writes. Main reports a failed write to stdout, so commands need not check.
type console struct {
	stdin          io.Reader
	stdout, stderr *stream
	version        string
	// showsProgress says that stderr ends in a line that must go before anything else is printed.
	showsProgress atomic.Bool
}

func newConsole(streams Streams, version string) *console {
	if info, known := debug.ReadBuildInfo(); version == "" && known {
		version = versionOfBuild(info)
	}
	c := &console{stdin: streams.In, version: cmp.Or(version, "(devel)")}
	c.stdout, c.stderr = &stream{to: streams.Out, console: c}, &stream{to: streams.Err, console: c}
	return c
}

// versionOfBuild is what Go recorded, with the commit for a build from a clone.
func versionOfBuild(info *debug.BuildInfo) string {
	recorded := map[string]string{}
	for _, setting := range info.Settings {
		recorded[setting.Key] = setting.Value
	}
	switch commit := recorded["vcs.revision"]; {
	case commit == "":
		return info.Main.Version
	case recorded["vcs.modified"] == "true":
		return fmt.Sprintf("%s (commit %.12s, with changes)", info.Main.Version, commit)
	default:
		return fmt.Sprintf("%s (commit %.12s)", info.Main.Version, commit)
	}
}

// stream remembers its first error, so that a short result never ends in status 0.
type stream struct {
	console *console
	to      io.Writer
	// stop, once closed, fails every write.
	stop  <-chan struct{}
	mutex sync.Mutex
	err   error
}

func (s *stream) Write(data []byte) (n int, _ error) {
	s.console.clearProgress()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	select {
	case <-s.stop:
		s.err = context.Canceled
	default:
	}
	if s.err == nil {
		n, s.err = s.to.Write(data)
	}
	return n, s.err
}

// width is the number of columns of the terminal that the stream is, or 0 if it is none.
func (s *stream) width() int {
	file, is := s.to.(*os.File)
	if !is {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // 0 if it fails
	return max(width, 0)
}

// widthWithoutTerminal suits a CI log.
const widthWithoutTerminal = 140

func (s *stream) tableWidth() int    { return cmp.Or(s.width(), widthWithoutTerminal) }
func (s *stream) takesEscapes() bool { return s.width() > 0 && os.Getenv("TERM") != "dumb" }
func (s *stream) wantsColour() bool  { return s.takesEscapes() && os.Getenv("NO_COLOR") == "" }

const eraseLine = "\r\x1b[K"

// progress counts the steps of an activity on stderr, if that is a terminal.
func (c *console) progress(activity string) checkout.Progress {
	return func(done, total int) {
		if c.stderr.takesEscapes() {
			fmt.Fprintf(c.stderr.to, eraseLine+"%s %d/%d", activity, done, total)
			c.showsProgress.Store(true)
		}
	}
}

func (c *console) clearProgress() {
	if c.showsProgress.Swap(false) {
		fmt.Fprint(c.stderr.to, eraseLine)
	}
}

// report prints findings to stderr, and returns the error that ends the command if they fail it.
func (c *console) report(findings diag.List, strict bool) error {
	fmt.Fprint(c.stderr, findings.Text(c.stderr.wantsColour()))
	if !findings.Fails(strict) {
		return nil
	}
	fmt.Fprintln(c.stderr, findings.FailureLine())
	return statusFailed
}

// expand expands and reports: all that a command needs which only shows a result.
func (c *console) expand(ctx context.Context, repo *checkout.Checkout, scope expand.Scope) (*expand.Result, error) {
	result, err := repo.Expand(ctx, scope)
	if err != nil {
		return nil, err
	}
	return result, c.report(result.Findings, repo.Options.Strict)
}

// document is a result that has every output format.
type document interface {
	Markdown() string
	WriteHTML(io.Writer) error
}

func (c *console) print(d document, format string, asText func() string) error {
	switch format {
	case "json":
		return diag.WriteIndented(c.stdout, d)
	case "html":
		return d.WriteHTML(c.stdout)
	case "markdown":
		asText = d.Markdown
	}
	fmt.Fprint(c.stdout, asText())
	return nil
}

func printableLines(message string) string {
	lines := strings.Split(strings.TrimRight(message, "\n"), "\n")
	for i, line := range lines {
		lines[i] = text.Printable(line)
	}
	return strings.Join(lines, "\n  ")
}
