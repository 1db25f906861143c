// Package renovate_test runs the example's JSONata query on app files, as Renovate does.
package renovate_test

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	jsonata "github.com/blues/jsonata-go"
	"github.com/tailscale/hujson"
)

func decode(t *testing.T, text []byte, into any) {
	t.Helper()
	plain, err := hujson.Standardize(text)
	if err == nil {
		err = json.Unmarshal(plain, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func example(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile("../../examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

type manager struct{ ManagerFilePatterns, MatchStrings []string }

func readManagers(t *testing.T) []manager {
	var config struct{ CustomManagers []manager }
	decode(t, example(t, "renovate/renovate.json5"), &config)
	return config.CustomManagers
}

func TestOnlyAppFilesAreRead(t *testing.T) {
	for _, m := range readManagers(t) {
		pattern := regexp.MustCompile(strings.Trim(m.ManagerFilePatterns[0], "/"))
		for name, want := range map[string]bool{
			".argocd.json": true, "apps/events/.argocd.json": true, ".argocd-fleet.json": false, "apps/old.argocd.json": false,
		} {
			if pattern.MatchString(name) != want {
				t.Errorf("%s: read is not %v", name, want)
			}
		}
	}
}

func TestNoQueryIsATemplate(t *testing.T) {
	for _, m := range readManagers(t) {
		if strings.Contains(m.MatchStrings[0], "{{") {
			t.Error("Renovate reads two braces as a template, and refuses the whole configuration")
		}
	}
}

// dependencies gives each as "datasource registry name version digest".
func dependencies(t *testing.T, query *jsonata.Expr, file []byte) []string {
	var app any
	decode(t, file, &app)
	result, err := query.Eval(app)
	if errors.Is(err, jsonata.ErrUndefined) {
		return nil
	} else if err != nil {
		t.Fatal(err)
	}
	if _, several := result.([]any); !several {
		result = []any{result}
	}
	var found []struct{ Datasource, RegistryURL, DepName, CurrentValue, CurrentDigest string }
	text, _ := json.Marshal(result) // it came from JSON
	decode(t, text, &found)
	var lines []string
	for _, d := range found {
		lines = append(lines, strings.TrimSpace(strings.Join([]string{d.Datasource, d.RegistryURL, d.DepName, d.CurrentValue, d.CurrentDigest}, " ")))
	}
	slices.Sort(lines)
	return lines
}

func TestTheBaseVersionIsFound(t *testing.T) {
	for _, c := range []struct {
		file string
		want []string
	}{
		{string(example(t, "canary/checkout/.argocd.json")), []string{"helm https://charts.example.com checkout 3.1.0"}},
		{string(example(t, "selective/web/.argocd.json")), nil},
		{`{"clusters": {"a": {"source": {"targetRevision": "9"}}}, "source": {"targetRevision": "1", "chart": "c", "repoUrl": "https://r"}}`, []string{"helm https://r c 1"}},
		{`{"source": {"repoURL": "https://r", "chart": "c", "targetRevision": "1"}, "chartRevision": "2"}`, []string{"helm https://r c 2"}},
		{`{"source": {"repoURL": "r.example.com/charts", "chart": "c", "targetRevision": "1"}}`, []string{"docker  r.example.com/charts/c 1"}},
		{`{"source": {"repoURL": "oci://r.example.com/c", "path": ".", "targetRevision": "1"}}`, []string{"docker  r.example.com/c 1"}},
		{`{"source": {"repoURL": "oci://r.example.com/c", "chart": "c", "targetRevision": "1"}}`, []string{"docker  r.example.com/c 1"}},
		{`{"images": {"api": {"repository": "r/api", "tag": "1.10"}, "job": {"repository": "r/job", "tag": "2@sha256:ab"}},
			"clusters": {"a": {"images": {"api": {"repository": "r/api", "tag": "9"}}}}}`, []string{"docker  r/api 1.10", "docker  r/job 2 sha256:ab"}},
		{`{"images": {"a": "1", "b": {"tag": "1"}, "c": {"repository": "r/c"}, "d": {"repository": "r/{{app}}", "tag": "1"},
			"e": {"repository": "r/e", "tag": 1.10}}}`, nil},
		{`{"source": {"repoURL": "https://git/r.git", "path": "c", "targetRevision": "v1"}}`, nil},
		{`{"source": {"repoURL": "https://r", "chart": "{{vars.c}}", "targetRevision": "1"}}`, nil},
		{`{"sources": [{"repoURL": "https://r", "chart": "a", "targetRevision": "1"}, {"repoURL": "https://git/r.git", "ref": "values", "targetRevision": "main"},
			{"repoURL": "https://r", "chart": "b", "targetRevision": "2"}]}`, []string{"helm https://r a 1", "helm https://r b 2"}},
	} {
		var got []string
		for _, m := range readManagers(t) {
			got = append(got, dependencies(t, jsonata.MustCompile(m.MatchStrings[0]), []byte(c.file))...)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.file, got, c.want)
		}
	}
}
