package generated

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/cli"
)

const findingsIntro = `A finding gives the file, line and column, a stable code, the line with a caret, and a hint. A run reports all of them at once, sorted by place.

An **error** stops the run: nothing is printed, so Argo CD prunes nothing. A **warning** stops it only under ` + "`strict`" + `. A **note** never does.
Each example below is real output.
`

// TestFindings makes the page from one example for each code, so a code that nothing can raise fails here.
func TestFindings(t *testing.T) {
	page := "# Findings\n\n" + notice + findingsIntro
	for _, code := range diag.Codes {
		t.Run(code.ID, func(t *testing.T) {
			example, err := txtar.ParseFile(filepath.Join("testdata", "findings", code.ID+".txtar"))
			if err != nil {
				t.Fatal(err)
			}
			output := runExample(t, example)
			finding := regexp.MustCompile(`(?m)^\S.*\[` + code.ID + `\]\n( .*\n)*`).FindString(output)
			if !strings.Contains(finding, "hint: ") {
				t.Fatalf("the example gives no such finding with a hint:\n%s", output)
			}
			page += fmt.Sprintf("\n## %s\n\n%s\n\n```text\n%s```\n", code.ID, code.Summary, finding)
		})
	}
	assertCommitted(t, "docs/findings.md", page)
}

// runExample lays the files out in a git checkout and follows the archive's comment, a step a line:
// "link NAME TARGET", "mkdir NAME", "git ARG…", or "$ ARG…" to run the program. The default is "$ validate".
func runExample(t *testing.T, example *txtar.Archive) string {
	t.Chdir(t.TempDir())
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range example.Files {
		check(os.MkdirAll(filepath.Dir(file.Name), 0o755))
		check(os.WriteFile(file.Name, repeatLines(file.Data), 0o644))
	}
	steps := "git init -q -b main\ngit config user.name test\ngit config user.email test@example.com\n" +
		"git remote add origin https://git.example.com/config.git\n" + string(example.Comment)
	if !strings.Contains(steps, "\n$ ") {
		steps += "$ validate\n"
	}
	var output bytes.Buffer
	for step := range strings.Lines(steps) {
		switch words := append(strings.Fields(step), ""); words[0] {
		case "link":
			check(os.Symlink(words[2], words[1]))
		case "mkdir":
			check(os.Mkdir(words[1], 0o755))
		case "git":
			err := exec.CommandContext(t.Context(), "git", words[1:len(words)-1]...).Run()
			check(err)
		case "$":
			cli.Main(t.Context(), words[1:len(words)-1], cli.Streams{Out: &output, Err: &output}, "")
		}
	}
	return output.String()
}

// repeatLines writes a line "×N TEXT" N times, with its number in place of "#".
func repeatLines(data []byte) []byte {
	repeated := regexp.MustCompile(`(?m)^×(\d+) (.*\n)`)
	return repeated.ReplaceAllFunc(data, func(line []byte) (lines []byte) {
		parts := repeated.FindSubmatch(line)
		count, _ := strconv.Atoi(string(parts[1]))
		for i := range count {
			lines = append(lines, bytes.ReplaceAll(parts[2], []byte("#"), []byte(strconv.Itoa(i)))...)
		}
		return lines
	})
}
