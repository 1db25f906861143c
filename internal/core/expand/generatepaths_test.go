package expand

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestGeneratePaths(t *testing.T) {
	const on = `"generatePaths": true`
	gives := func(paths string) map[string]string {
		if paths != "" {
			paths = `"` + paths + `"`
		}
		return map[string]string{"web-prod metadata/annotations/argocd.argoproj.io~manifest-generate-paths": paths}
	}
	const values = "/" + prodValues + ";/" + baseValues
	runScenarios(t, []scenario{
		{name: "off", files: app(chart, onProd), want: gives("")},
		{name: "a file that does not exist yet", files: app(chart, on, onProd).with(baseValues, ""), want: gives(values)},
		{name: "the app's own annotation", files: app(chart, on, onProd, `"annotations": {"argocd.argoproj.io/manifest-generate-paths": "."}`), want: gives(".")},
		{name: "a range of versions", files: app(chart, on, onProd, `"chartRevision": "1.0"`), want: gives("")},
		{name: "values that cannot be seen", files: app(chart, on, onProd, `"valuesRevision": "develop"`), want: gives("")},
		{name: "values from a URL", files: app(withOwnFiles(`["https://example.com/v.yaml"]`), `"chartRevision": "1.0.0"`, on, onProd).with(baseValues, ""), want: gives("")},
		{name: "a link", files: app(chart, on, onProd).with("v.yaml", "").with(baseValues, "-> ../../v.yaml"), want: gives("")},
		{name: "a submodule", files: app(chart, on, onProd).with(".gitmodules", "[submodule \"a\"]\n\tpath = apps\n"), want: gives("")},
		{name: "a single git source", want: gives(""),
			files: app(`"source": {"path": "charts/web"}`, on, onProd).with("charts/web/Chart.yaml", "").with(baseValues, "")},
		{name: "a chart in another git repo", files: app(`"source": {"repoURL": "https://a.example.com/c", "path": "c"}`, on, onProd).with(baseValues, ""), want: gives("")},
	})
}

func TestWorkIsBounded(t *testing.T) {
	repeat := func(count int, format string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ",")
	}
	inventory := `"clusters": {` + repeat(10_000, `"c%d": {}`) + `}`
	many := `[` + repeat(1001, `{"match": "name=c%d"}`) + `]`
	everywhere := `"selectors": [{"match": "", "enabled": true}], "applicationName": "{{cluster}}{{vars.n}}", "each": [` + repeat(11, `{"n": "-%d"}`) + `]`
	runScenarios(t, []scenario{
		{name: "selectors", files: app(chart, `"selectors": `+many).fleet(inventory), findings: "limit", says: "1001 selectors on 10000 clusters"},
		{name: "overrides", files: app(chart, onProd).fleet(inventory, `"overrides": `+many), findings: "limit"},
		{name: "overrides for each Application", findings: "limit", says: "more than 100000000 times",
			files: app(chart, everywhere).fleet(inventory, `"overrides": [`+repeat(1000, `{"match": "", "syncWave": %d}`)+`]`)},
	})
}

func TestACancelledRunGivesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := RunContext(ctx, app(chart, onProd).fs(), Options{RepoURL: configRepo}, Scope{})
	if result != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v and %v", result, err)
	}
}
