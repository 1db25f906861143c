package cli

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

func TestLockingReleasedExamplesChangesNoWorkload(t *testing.T) {
	inExamples(t, "upgrade.txtar", func(t *testing.T, repo *gittest.Repo, folders *txtar.Archive) {
		charts := gittest.New(t)
		for _, name := range []string{"cart", "checkout", "ledger", "search"} {
			charts.Write(map[string]string{
				name + "/Chart.yaml": "{apiVersion: v2, name: " + name + ", version: 1.0.0}",
				name + "/templates/values.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, " +
					"data: {values: {{ toJson .Values | quote }}}}",
			})
		}
		for _, folder := range folders.Files {
			template := []string{"template", folder.Name, "--offline", "--cache-dir", t.TempDir(),
				"--repo-map", "https://charts.example.com=" + charts.Dir}
			before := succeed(t, template...)
			succeed(t, "lock", "-C", folder.Name)
			if repo.Git("status", "--porcelain") == "" {
				t.Errorf("%s: nothing was locked", folder.Name)
			}
			repo.Commit(nil)
			if after := succeed(t, template...); after != before {
				t.Errorf("%s: the workloads were\n%s\nand are\n%s", folder.Name, before, after)
			}
			if got := describeApplications(t, folder.Name); got != string(folder.Data) {
				t.Errorf("%s: got\n%swant\n%s", folder.Name, got, folder.Data)
			}
		}
	})
}

func succeed(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := Main(t.Context(), args, Streams{Out: &stdout, Err: &stderr}, ""); status != 0 {
		t.Fatalf("%q: status %d\n%s", args, status, &stderr)
	}
	return stdout.String()
}

// describeApplications gives the lines of upgrade.txtar.
func describeApplications(t *testing.T, folder string) string {
	var lines []string
	for line := range strings.Lines(succeed(t, "render", "-o", "json", "--kinds", "applications", folder)) {
		app, err := argo.Parse([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		words := []string{app.Metadata().Name().Str(), "manual"}
		if app.Spec().SyncPolicy().Automated() != nil {
			words[1] = "automated"
		}
		for _, source := range app.Spec().AllSources() {
			if source.Chart() != nil {
				words = append(words, source.Chart().Str()+"@"+source.TargetRevision().Str())
			}
		}
		lines = append(lines, strings.Join(words, " ")+"\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}
