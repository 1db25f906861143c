package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

// formats are the folders of testdata with what was written for the released commits 4429e17 and c26aa0d.
// That must keep working, so they never change.
var formats = []string{"format1", "format1.1"}

func TestEveryReleasedNameIsStillKnown(t *testing.T) {
	today := surface()
	for _, format := range formats {
		frozen, err := os.ReadFile("testdata/" + format + "/surface.txt")
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(frozen)) {
			if !slices.Contains(today, strings.TrimSpace(line)) {
				t.Errorf("gone since %s: %s", format, line)
			}
		}
	}
}

// surface lists what a script, a root or a viewer of findings can name, one thing a line.
func surface() []string {
	var lines []string
	eachCommand(newRootCommand(newConsole(Streams{}, "")), func(cmd *cobra.Command) {
		command := strings.TrimPrefix(cmd.CommandPath(), "argocd-fanout ")
		lines = append(lines, "command "+command)
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			for _, use := range usesOf(flag) {
				lines = append(lines, command+" "+use)
			}
		})
	})
	for _, p := range params.All {
		lines = append(lines, "parameter "+p.Name+" "+p.Shape())
	}
	for _, code := range diag.Codes {
		lines = append(lines, "finding "+code.ID+" "+code.Severity.String())
	}
	return lines
}

func usesOf(flag *pflag.Flag) []string {
	name := "--" + flag.Name
	uses := []string{name + " VALUE"}
	if flag.NoOptDefVal != "" {
		uses = []string{name}
	}
	if flag.Shorthand != "" {
		uses = append(uses, "-"+flag.Shorthand)
	}
	if !slices.Contains([]string{"", "[]", "false", "0"}, flag.DefValue) {
		uses = append(uses, name+" defaults to "+flag.DefValue)
	}
	if choice, is := flag.Value.(*choice); is {
		for _, option := range choice.options {
			uses = append(uses, name+" "+option)
		}
	}
	return uses
}

// inExamples runs a test for each format, in a checkout of its examples and with another of its archives.
func inExamples(t *testing.T, archive string, test func(*testing.T, *gittest.Repo, *txtar.Archive)) {
	for _, format := range formats {
		t.Run(format, func(t *testing.T) {
			frozen, examples := readArchive(t, format, archive), readArchive(t, format, "examples.txtar")
			repo := gittest.New(t)
			t.Chdir(repo.Dir)
			if err := txtar.Write(examples, "."); err != nil {
				t.Fatal(err)
			}
			repo.Git("remote", "add", "origin", "https://git.example.com/config.git")
			repo.Commit(nil)
			test(t, repo, frozen)
		})
	}
}

// Until a fleet with stages is upgraded, its later stages are held, so that an edit there reports less.
func TestReleasedCommandLinesGiveTheSameNames(t *testing.T) {
	inExamples(t, "runs.txtar", func(t *testing.T, repo *gittest.Repo, runs *txtar.Archive) {
		runs.Files = slices.DeleteFunc(runs.Files, func(run txtar.File) bool { return strings.Contains(run.Name, "--dry-run") })
		repeatRuns(t, repo, runs)
	})
}

func TestReleasedCommandLinesWorkAsBeforeWithFollow(t *testing.T) {
	inExamples(t, "runs.txtar", func(t *testing.T, repo *gittest.Repo, runs *txtar.Archive) {
		for file := range strings.Lines(repo.Git("grep", "--files-with-matches", `"stages"`, "--", "*.argocd-fleet.json")) {
			file = strings.TrimSpace(file)
			fleet, defaults := repo.Git("show", "HEAD:"+file), "\n  \"defaults\": {"
			if !strings.Contains(fleet, defaults) {
				fleet = strings.Replace(fleet, "{", "{"+defaults+"},", 1)
			}
			repo.Commit(map[string]string{file: strings.Replace(fleet, defaults, defaults+`"follow": true,`, 1)})
		}
		repeatRuns(t, repo, runs)
	})
}

func repeatRuns(t *testing.T, repo *gittest.Repo, runs *txtar.Archive) {
	// This gives diff a change to show.
	repo.Write(map[string]string{"examples/selective/web/values.dev.yaml": "replicas: 9\n"})
	for _, run := range runs.Files {
		var stdout, stderr bytes.Buffer
		status := Main(t.Context(), strings.Fields(run.Name), Streams{Out: &stdout, Err: &stderr}, "")
		want := strings.Split(strings.TrimSpace(string(run.Data)), "\n")
		got := []string{fmt.Sprint("status ", status)}
		switch {
		case len(want) > 1 && strings.HasPrefix(want[1], "key "):
			var report any
			_ = json.Unmarshal(stdout.Bytes(), &report) // every key is then missing
			today := keysOf("key ", report)
			got = append(got, slices.DeleteFunc(slices.Clone(want), func(key string) bool { return !slices.Contains(today, key) })...)
		case slices.Contains([]string{"render", "template", "bootstrap"}, strings.Fields(run.Name)[0]):
			got = append(got, objectsOf(t, &stdout)...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q\n%s", run.Name, got, want, &stderr)
		}
	}
}

func readArchive(t *testing.T, format, name string) *txtar.Archive {
	archive, err := txtar.ParseFile("testdata/" + format + "/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func keysOf(path string, value any) (keys []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			keys = append(append(keys, path+"."+key), keysOf(path+"."+key, inner)...)
		}
	case []any:
		for _, inner := range value {
			keys = append(keys, keysOf(path+"[]", inner)...)
		}
	}
	return keys
}

func objectsOf(t *testing.T, printed io.Reader) (objects []string) {
	for decoder := yaml.NewYAMLOrJSONDecoder(printed, 1); ; {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
		}
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, "object "+object.Kind+" "+object.Metadata.Name)
	}
}
