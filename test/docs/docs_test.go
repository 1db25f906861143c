// Package docs runs the commands of the manual, and follows its links.
package docs

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

var update = flag.Bool("update", false, "write the shown output of each command again")

// pages are the Markdown files of the manual, from the project's root.
func pages(t *testing.T) []string {
	names := []string{"README.md"}
	for _, pattern := range []string{"docs/*.md", "examples/*.md", "examples/*/*.md"} {
		matches, err := filepath.Glob(fixture.Path(pattern))
		fixture.Must(t, err)
		for _, match := range matches {
			name, err := filepath.Rel(fixture.Path(), match)
			fixture.Must(t, err)
			names = append(names, name)
		}
	}
	return names
}

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(fixture.Path(name))
	fixture.Must(t, err)
	return string(data)
}

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	// A step is a command, which a backslash continues, and the output under it.
	step = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?:[^$\n].*)?\n)*)`)
)

// TestConsoleBlocks runs each page's console blocks in order, in a fresh clone.
// A command with output under it must print exactly that. One with none must succeed.
func TestConsoleBlocks(t *testing.T) {
	for _, page := range pages(t) {
		text := read(t, page)
		if !consoleBlock.MatchString(text) {
			continue
		}
		t.Run(strings.ReplaceAll(page, "/", "-"), func(t *testing.T) {
			t.Parallel()
			shell := newShell(t)
			updated := consoleBlock.ReplaceAllStringFunc(text, func(block string) string {
				return step.ReplaceAllStringFunc(strings.TrimSuffix(block, "```"), shell.check) + "```"
			})
			if *update {
				fixture.Must(t, os.WriteFile(fixture.Path(page), []byte(updated), 0o644))
			}
		})
	}
}

// shell keeps the working directory from one command to the next.
type shell struct {
	t       *testing.T
	dir     string
	dirFile string
	env     []string
}

func newShell(t *testing.T) *shell {
	clone, home := fixture.CloneProject(t), t.TempDir()
	clone.Git("remote", "set-url", "origin", "https://git.example.com/config.git")
	clone.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	clone.Git("branch", "--set-upstream-to", "origin/main")
	env := append(fixture.EnvWithBinary(t),
		"XDG_CACHE_HOME="+home, "GOCACHE="+strings.TrimSpace(fixture.Output(t, exec.Command("go", "env", "GOCACHE"))), "GOBIN="+home, "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	return &shell{t, clone.Dir, filepath.Join(home, "cwd"), env}
}

// check runs one step, and returns it with the output that it really gave.
func (s *shell) check(text string) string {
	parts := step.FindStringSubmatch(text)
	command, shown := parts[1], parts[2]
	cmd := exec.Command("sh", "-c", "exec 2>&1\n"+command+"\nstatus=$?; pwd >\"$0\"; exit $status", s.dirFile)
	cmd.Dir, cmd.Env = s.dir, s.env
	result := fixture.Exec(s.t, cmd)
	dir, err := os.ReadFile(s.dirFile)
	fixture.Must(s.t, err)
	s.dir = strings.TrimSpace(string(dir))
	if strings.TrimSpace(shown) == "" {
		if result.Status != 0 {
			s.t.Errorf("$ %s\nexit status %d\n%s", command, result.Status, result.Stdout)
		}
		return text
	}
	if withoutIDs(result.Stdout) == withoutIDs(shown) {
		return text
	} else if !*update {
		s.t.Errorf("$ %s\nprints\n%s\nbut the page shows\n%s\nIf that is right, run: go -C test test ./docs -update", command, result.Stdout, shown)
	}
	return "$ " + command + "\n" + result.Stdout
}

var commitID = regexp.MustCompile(`\b[0-9a-f]{8}([0-9a-f]{32})?\b`)

// withoutIDs hides the ids of commits, which differ in each run.
func withoutIDs(output string) string {
	return commitID.ReplaceAllString(strings.TrimRight(output, "\n"), "ID")
}

// TestOtherCommandsExist covers the commands that need a cluster or a network, which the end-to-end tests run:
// here the program must at least know each command and flag.
func TestOtherCommandsExist(t *testing.T) {
	use := regexp.MustCompile("(?m)(?:^|[`|(]|\\| )argocd-fanout ([a-z]+(?: add| remove)?)((?: [^|`\n]*)?)")
	checked := 0
	for _, page := range pages(t) {
		for _, parts := range use.FindAllStringSubmatch(read(t, page), -1) {
			checked++
			help := fixture.Exec(t, fixture.Fanout(t, ".", append(strings.Fields(parts[1]), "--help")...))
			if help.Status != 0 {
				t.Errorf("%s: there is no command %q", page, parts[1])
			}
			for _, flag := range regexp.MustCompile(` --[a-z-]+`).FindAllString(parts[2], -1) {
				if !strings.Contains(help.Stdout, flag+" ") {
					t.Errorf("%s: %s has no flag%s", page, parts[1], flag)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no command was found")
	}
}

func TestLinks(t *testing.T) {
	link, heading, punctuation := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\w -]`)
	for _, page := range pages(t) {
		for _, parts := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if parts[1] != "" {
				target = filepath.Join(filepath.Dir(page), parts[1])
			}
			if _, err := os.Stat(fixture.Path(target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
				continue
			}
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == parts[2]
			}
			if parts[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(read(t, target), -1), isAnchor) {
				t.Errorf("%s links to #%s, which %s lacks", page, parts[2], target)
			}
		}
	}
}
