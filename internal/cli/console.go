package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"golang.org/x/term"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// console is where a command reads and writes. Main reports a failed write to stdout, so commands need not check.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	version        string
	out            *watchedWriter
}

func newConsole(streams Streams, version string) *console {
	if info, known := debug.ReadBuildInfo(); version == "" && known {
		version = info.Main.Version // what `go install` records
	}
	out := &watchedWriter{to: streams.Out}
	return &console{stdin: streams.In, stdout: out, stderr: streams.Err, version: cmp.Or(version, "(devel)"), out: out}
}

// watchedWriter remembers its first error, so that a short result never ends in status 0.
type watchedWriter struct {
	to  io.Writer
	err error
}

func (w *watchedWriter) Write(data []byte) (n int, _ error) {
	if w.err == nil {
		n, w.err = w.to.Write(data)
	}
	return n, w.err
}

// terminalWidth is the number of columns of the terminal that w is, or 0 if it is none.
func terminalWidth(w io.Writer) int {
	if watched, is := w.(*watchedWriter); is {
		w = watched.to
	}
	file, is := w.(*os.File)
	if !is {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // 0 if it fails
	return max(width, 0)
}

func wantsColour(w io.Writer) bool {
	return terminalWidth(w) > 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// report prints findings to stderr, and returns the error that ends the command if they fail it.
func (c *console) report(findings diag.List, strict bool) error {
	fmt.Fprint(c.stderr, findings.Text(wantsColour(c.stderr)))
	if !findings.Fails(strict) {
		return nil
	}
	fmt.Fprintln(c.stderr, failureLine(findings))
	return statusFailed
}

func failureLine(findings diag.List) string {
	if findings.HasErrors() {
		return "failed: " + findings.Summary()
	}
	return "failed under strict: " + findings.Summary()
}

func printableLines(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = diag.Printable(line)
	}
	return strings.Join(lines, "\n  ")
}
