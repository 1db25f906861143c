package expand

import (
	"fmt"
	"testing"
)

func TestChecksMergeAcrossLayers(t *testing.T) {
	result := app(chart, onProd, `"vars": {"job": "a\"b"}`, `"checks": {"errors": {"max": 0.5}, "slow": null}`).
		fleet(`"defaults": {"checks": {"slow": {"query": "slow", "max": 1},
			"errors": {"query": "errors{job=\"{{vars.job}}\", cluster=\"{{cluster}}\"}", "max": 0, "failureLimit": 2}}}`).
		runIn(Scope{Details: true}, Options{})
	if result.Failed() {
		t.Fatal(result.Findings.Text(false))
	}
	if got, want := fmt.Sprint(result.Placements[0].Checks()), `[{errors errors{job="a\"b", cluster="prod"} -Inf 0.5 2}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestChecksAndStageKeys(t *testing.T) {
	check := func(members string) files { return app(chart, onProd, `"checks": {"up": {`+members+`}}`) }
	staged := func(members string) string {
		return `"clusters": {"dev": {}, "prod": {}}, "stages": [{"name": "first", "match": "name=dev", ` + members + `}]`
	}
	const everywhere = `"selectors": [{"match": "", "enabled": true}]`
	runScenarios(t, []scenario{
		{name: "a bound of zero", files: check(`"query": "up", "max": 0`), names: "web-prod"},
		{name: "no bound", files: check(`"query": "up"`), findings: "missing-key", says: "has no bound"},
		{name: "no query", files: check(`"min": 1`), findings: "missing-key", says: "has no query"},
		{name: "crossed bounds", files: check(`"query": "up", "min": 2, "max": 1.5`), findings: "bad-value"},
		{name: "a negative limit", files: check(`"query": "up", "min": 1, "failureLimit": -1`), findings: "bad-value"},
		{name: "a name that would be code", files: check(`"query": "{{dir}}_total", "min": 1`), findings: "placeholder", says: "apps/web"},
		{name: "no time", files: app(chart, everywhere).fleet(staged(`"grace": "2", "deadline": "-1m"`)), findings: "bad-value bad-value"},
		{name: "a stage's defaults lie over the fleet's, and under the team's and the app",
			files: app(chart, everywhere, `"labels": {"app": "app"}`).fleet(
				staged(`"defaults": {"labels": {"stage": "{{cluster}}", "team": "stage", "app": "stage"}}`),
				`"defaults": {"labels": {"fleet": "fleet", "stage": "fleet"}}`,
				`"teams": {"a": {"paths": ["apps"], "allow": {"projects": ["default"]}, "defaults": {"labels": {"team": "team"}}}}`),
			want: map[string]string{"web-dev metadata/labels/fleet": `"fleet"`, "web-dev metadata/labels/stage": `"dev"`,
				"web-dev metadata/labels/team": `"team"`, "web-dev metadata/labels/app": `"app"`,
				"web-prod metadata/labels/stage": `"fleet"`}},
	})
}
