package expand

import "testing"

// The property in the package checkout has Helm and Kustomize judge. These are the cases that need no rendering.
func TestNoOtherKeyDefeatsAnOverride(t *testing.T) {
	const (
		registry = `"repoURL": "c", "chart": "web", "targetRevision": "1"`
		replicas = `"source": {"helm": {"valuesObject": {"replicas": 3}}}`
		more     = `"values": {"moreFiles": ["/platform.yaml"]}`
	)
	under := func(override string, members ...string) files {
		return app(append(members, onProd)...).with("platform.yaml", "replicas: 3").with(baseValues, "").
			fleet(`"clusters": {"prod": {"vars": {"tier": "gold"}}}`, `"overrides": [{"match": "", `+override+`}]`)
	}
	helm := func(options string) string { return `"source": {` + registry + `, "helm": {` + options + `}}` }
	refused := func(name string, f files) scenario {
		return scenario{name: name, files: f, findings: "refused", says: ": the override"}
	}
	const inlined, tier = "web-prod spec/sources/0/helm/valuesObject", `"labels": {"tier": "{{vars.tier}}", "own": "{{vars.own}}"}`
	runScenarios(t, []scenario{
		refused("a parameter", under(replicas, helm(`"parameters": [{"name": "replicas", "value": "1"}]`))),
		refused("a parameter over a file", under(more, helm(`"parameters": [{"name": "replicas", "value": "1"}]`))),
		{name: "a parameter that agrees, or sets another value", names: "web-prod",
			files: under(replicas, helm(`"parameters": [{"name": "replicas", "value": "3"}, {"name": "replicas2", "value": "a,replicas=1"}]`))},
		{name: "a file that is read last stays a file", files: under(more, chart), want: map[string]string{inlined: ""}},
		{name: "under sources it is inlined", files: under(more, `"sources": [{`+registry+`}]`), want: map[string]string{inlined: `{"replicas": 3}`}},
		{name: "and at a pinned revision", files: under(more, chart, `"valuesRevision": "v1"`), want: map[string]string{inlined: `{"replicas": 3}`}},
		refused("a dummy first source", under(`"chartRevision": "2"`, `"sources": [{"repoURL": "c", "chart": "dummy", "targetRevision": "0"}, {`+registry+`}]`)),
		{name: "manifests beside the chart", want: map[string]string{"web-prod spec/sources/0/targetRevision": `"2"`},
			files: under(`"chartRevision": "2"`, `"sources": [{`+registry+`}, {"repoURL": "`+configRepo+`", "targetRevision": "main", "path": "apps"}]`)},
		refused("a var of the inventory", under(tier, chart, `"each": [{"tier": "free", "own": "x"}]`)),
		{name: "a var that only the app sets", files: under(tier, chart, `"vars": {"own": "x"}`), want: map[string]string{"web-prod metadata/labels/own": `"x"`}},
		refused("a plugin over the chart", under(replicas, `"source": {`+registry+`, "plugin": {"name": "p"}}`)),
		refused("a check's limit", under(`"checks": {"errors": {"query": "q", "max": 1}}`, chart, `"checks": {"errors": {"failureLimit": 99}}`)),
		refused("another name for the cluster", app(chart, `"clusters": {"x": {"enabled": true, "destination": {"name": "prod"}}}`).
			fleet(`"overrides": [{"match": "name=prod", "optional": true, "paused": true}]`)),
	})
}

func TestARevisionIsNoOptionAndNoControlCharacter(t *testing.T) {
	var scenarios []scenario
	for _, layer := range []string{`"chartRevision": "1\n2"`, `"valuesRevision": "a\u001b[2J"`, `"valuesRevision": "--all"`,
		`"vars": {"v": "-x"}, "chartRevision": "{{vars.v}}"`} {
		scenarios = append(scenarios, scenario{name: layer, files: app(chart, onProd, layer), findings: "bad-value", says: "cannot be a revision"})
	}
	runScenarios(t, scenarios)
}
