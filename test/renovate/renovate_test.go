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

func readManager(t *testing.T) manager {
	var config struct{ CustomManagers []manager }
	decode(t, example(t, "renovate/renovate.json5"), &config)
	return config.CustomManagers[0]
}

func TestOnlyAppFilesAreRead(t *testing.T) {
	pattern := regexp.MustCompile(strings.Trim(readManager(t).ManagerFilePatterns[0], "/"))
	for name, want := range map[string]bool{
		".argocd.json": true, "apps/events/.argocd.json": true, ".argocd-fleet.json": false, "apps/old.argocd.json": false,
	} {
		if pattern.MatchString(name) != want {
			t.Errorf("%s: read is not %v", name, want)
		}
	}
}

func TestTheQueryIsNoTemplate(t *testing.T) {
	if strings.Contains(readManager(t).MatchStrings[0], "{{") {
		t.Error("Renovate reads two braces as a template, and refuses the whole configuration")
	}
}

// dependencies gives each as "datasource registry name version".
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
	var found []struct{ Datasource, RegistryURL, DepName, CurrentValue string }
	text, _ := json.Marshal(result) // it came from JSON
	decode(t, text, &found)
	var lines []string
	for _, d := range found {
		lines = append(lines, strings.Join([]string{d.Datasource, d.RegistryURL, d.DepName, d.CurrentValue}, " "))
	}
	return lines
}

func TestTheBaseVersionIsFound(t *testing.T) {
	query := jsonata.MustCompile(readManager(t).MatchStrings[0])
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
		{`{"source": {"repoURL": "https://git/r.git", "path": "c", "targetRevision": "v1"}}`, nil},
		{`{"source": {"repoURL": "https://r", "chart": "{{vars.c}}", "targetRevision": "1"}}`, nil},
		{`{"sources": [{"repoURL": "https://r", "chart": "a", "targetRevision": "1"}, {"repoURL": "https://git/r.git", "ref": "values", "targetRevision": "main"},
			{"repoURL": "https://r", "chart": "b", "targetRevision": "2"}]}`, []string{"helm https://r a 1", "helm https://r b 2"}},
	} {
		if got := dependencies(t, query, []byte(c.file)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.file, got, c.want)
		}
	}
}
