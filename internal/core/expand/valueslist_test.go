package expand

import "testing"

const (
	baseValues = "apps/web/values.yaml"
	prodValues = "apps/web/values.prod.yaml"
)

func withOwnFiles(list string) string {
	return `"source": {"repoURL": "c", "chart": "web", "targetRevision": "1", "helm": {"valueFiles": ` + list + `}}`
}

func TestTheListServesTheNextCommit(t *testing.T) {
	const helm, values, single = "web-prod spec/sources/0/helm", "web-prod spec/sources/1", "web-prod spec/source"
	const both = `"valueFiles": ["$values/` + baseValues + `", "$values/` + prodValues + `"]`
	const ref = `"ref": "values", "repoURL": "` + configRepo + `", "targetRevision": "main"`
	guarded := map[string]string{helm: `{"ignoreMissingValueFiles": true, ` + both + `}`,
		values: `{` + ref + `, "path": "apps/web", "directory": {"exclude": "*"}}`}
	runScenarios(t, []scenario{
		{name: "all exist", files: app(chart, onProd).with(baseValues, "").with(prodValues, ""),
			want: map[string]string{helm: `{` + both + `}`, values: `{` + ref + `}`}},
		{name: "only the first", files: app(chart, onProd).with(baseValues, ""), want: guarded},
		{name: "a chart elsewhere in the repo", files: app(`"source": {"path": "c"}`, onProd).with("c/Chart.yaml", "").with(baseValues, ""),
			want: map[string]string{single + "/helm": `{"ignoreMissingValueFiles": true, "fileParameters": [{"path": "/` + baseValues + `"}],
				"valueFiles": ["/` + baseValues + `", "/` + prodValues + `"]}`}},
		{name: "a chart inside the folder is its own guard",
			files: app(`"source": {"path": "{{dir}}/c"}`, onProd).with("apps/web/c/Chart.yaml", "").with(baseValues, ""),
			want:  map[string]string{single + "/helm": `{"ignoreMissingValueFiles": true, "valueFiles": ["/` + baseValues + `", "/` + prodValues + `"]}`}},
		{name: "a list of one", files: app(chart, `"values": {"files": ["values.yaml"]}`, onProd).with(baseValues, ""),
			want: map[string]string{helm: `{"valueFiles": ["$values/` + baseValues + `"]}`, values: `{` + ref + `}`}},
		{name: "the flag never covers the source's own files", files: app(withOwnFiles(`["ha.yaml"]`), onProd).with(baseValues, ""),
			want: map[string]string{helm: `{"valueFiles": ["ha.yaml", "$values/` + baseValues + `"]}`}},
		{name: "nor when no default exists", files: app(withOwnFiles(`["ha.yaml"]`), onProd),
			want: map[string]string{single + "/helm": `{"valueFiles": ["ha.yaml"]}`}},
		{name: "moreFiles of every layer",
			files: app(chart, `"values": {"moreFiles": ["b.yaml"]}`, `"clusters": {"prod": {"enabled": true, "values": {"moreFiles": ["c.yaml"]}}}`).
				fleet(`"defaults": {"values": {"moreFiles": ["/a.yaml"]}}`).
				with(baseValues, "").with("a.yaml", "").with("apps/web/b.yaml", "").with("apps/web/c.yaml", ""),
			want: map[string]string{helm: `{"valueFiles": ["$values/` + baseValues + `", "$values/a.yaml", "$values/apps/web/b.yaml", "$values/apps/web/c.yaml"]}`}},
		{name: "inline", files: app(chart, `"values": {"inline": true}`, onProd).with(baseValues, "a: \"x\\n\\n\"\nb: {c: 1}").with(prodValues, "b: {d: 2}"),
			want: map[string]string{single + "/helm": `{"values": "a: |+\n  x\n\nb:\n  c: 1\n  d: 2\n"}`, values: ""}},
		{name: "inline at another revision", files: app(chart, `"values": {"inline": true}, "valuesRevision": "v1"`, onProd), findings: "bad-values", says: "cannot be inlined"},
	})
}

func TestNullsAreWrittenAsText(t *testing.T) {
	const source = `{"repoURL": "c", "chart": "web", "targetRevision": "1", "helm": {"valuesObject": {"limits": {"cpu": null}}}}`
	const text = `"values": "limits:\n  cpu: null\n"`
	runScenarios(t, []scenario{
		{name: "one source", files: app(`"values": false, "source": `+source, onProd), want: map[string]string{"web-prod spec/source/helm": `{` + text + `, "valuesObject": null}`}},
		{name: "a list", files: app(`"sources": [`+source+`]`, onProd), want: map[string]string{"web-prod spec/sources/0/helm": `{` + text + `}`}},
		{name: "a patch's list", files: app(chart, `"patch": {"sources": [`+source+`]}`, onProd), want: map[string]string{"web-prod spec/sources/0/helm": `{` + text + `}`}},
	})
}

func TestMistakesInValuesFiles(t *testing.T) {
	const inventory = `"clusters": {"prod": {"labels": {"region": "eu"}}, "dev": {"labels": {"region": "us"}}}`
	layered := func(pattern string) files {
		return app(chart, onProd).fleet(inventory, `"defaults": {"values": {"files": ["values.yaml", "`+pattern+`"]}}`)
	}
	local := func(helm string) files {
		return app(`"source": {"path": "c", "helm": `+helm+`}`, onProd).with("c/Chart.yaml", "").with("c/values.yaml", "")
	}
	twice := func(revision string) files {
		repo := `"repoURL": "https://git.example.com/c", "targetRevision": "` + revision + `"`
		return app(`"sources": [{`+repo+`, "path": "c", "helm": {"valueFiles": ["$v/x.yaml"]}}, {`+repo+`, "ref": "v"}]`, onProd)
	}
	scenarios := []scenario{
		{name: "in valueFiles", files: local(`{"valueFiles": ["hq.yaml"]}`).with("c/ha.yaml", ""), findings: "missing-values", says: "did you mean c/ha.yaml?"},
		{name: "in valueFiles, through the ref", files: app(withOwnFiles(`["$values/x.yaml"]`), onProd), findings: "missing-values", says: appFile + ":1:"},
		{name: "under sources", findings: "missing-values", files: app(`"sources": [{"repoURL": "c", "chart": "w", "targetRevision": "1", "helm": {"valueFiles": ["$v/x.yaml"]}},
			{"ref": "v", "repoURL": "`+configRepo+`", "targetRevision": "main"}]`, onProd)},
		{name: "two sources of one repo on one branch", findings: "sources-refused", says: "two quick pushes", files: twice("develop")},
		{name: "but not at one tag", files: twice("v1.2.3")},
		{name: "but not where they cannot be seen", files: app(withOwnFiles(`["x.yaml", "https://example.com/y.yaml"]`), onProd)},
		{name: "nor if they may be missing", files: local(`{"valueFiles": ["ha.yaml"], "ignoreMissingValueFiles": true}`)},
		{name: "in files", files: app(chart, `"values": {"files": ["values.yaml", "extar.yaml"]}`, onProd).with(baseValues, "").with("apps/web/extra.yaml", ""),
			findings: "missing-values", says: "did you mean apps/web/extra.yaml?"},
		{name: "in a folder's name", files: layered("regoins/{{labels.region}}.yaml").with("apps/web/regions/eu.yaml", ""), findings: "missing-values", says: "apps/web/regions?"},
		{name: "the fleet's optional files", files: layered("regions/{{labels.region}}.yaml")},
		{name: "a dash", files: app(chart, onProd).with("apps/web/values-prod.yaml", ""), findings: "stray-values", says: "rename it to values.prod.yaml"},
		{name: "only the cluster's name", files: app(chart, onProd).with("apps/web/prod.yaml", ""), findings: "stray-values", says: "rename it to values.prod.yaml"},
		{name: "in the chart's folder", files: local(`{}`).with("c/values.prod.yaml", ""), findings: "stray-values", says: "move it to " + prodValues},
		{name: "unless the source names it", files: local(`{"valueFiles": ["values.{{cluster}}.yaml"]}`).with("c/values.prod.yaml", "")},
		{name: "in a layered list", files: layered("regions/{{labels.region}}.yaml").with("apps/web/regions/ue.yaml", "").with("apps/web/regions/us.yaml", ""),
			findings: "stray-values", says: "regions/ue.yaml:1:1"},
		{name: "a folder in a layered list", files: layered("env/{{cluster}}/values.yaml").with("apps/web/env/prd/values.yaml", ""),
			findings: "stray-values", says: "move it to apps/web/env/prod/values.yaml"},
		{name: "a shared layer", files: layered("/regions/{{labels.region}}.yaml").with("regions/europe.yaml", ""), findings: "stray-values"},
		{name: "a default that the list leaves out", files: layered("{{labels.region}}.yaml").with(prodValues, ""), findings: "stray-values", says: "moreFiles"},
		{name: "another app reads it", files: app(chart, onProd).with("apps/web/values-shared.yaml", "").
			with("apps/api/.argocd.json", object(chart, onProd, `"values": {"moreFiles": ["../web/values-shared.yaml"]}`))},
		{name: "a link reads it", files: app(chart, onProd).with("apps/web/values-big.yaml", "").with(prodValues, "-> values-big.yaml")},
		{name: "not YAML", files: app(chart, onProd).with(baseValues, "a: 1\nb: [\n"), findings: "broken-values", says: baseValues + ":2:1"},
		{name: "a secret in it", files: app(chart, onProd).with(baseValues, "password: !!int hunter2"),
			findings: "broken-values", says: "cannot decode (hidden) as a !!int [broken-values]\n  hint:"},
		{name: "a placeholder", files: app(chart, onProd).with(baseValues, "# {{app}}\nlegendFormat: '{{cluster}}'\nhost: a.{{cluster}}\nt: '{{ .Release.Name }}'\n"),
			findings: "ignored", says: baseValues + ":3:9"},
	}
	for i, s := range scenarios {
		scenarios[i].scope.Advice = true
		if result := s.files.run(Options{Strict: true}); result.Failed() {
			t.Errorf("%s: a strict render must not stop: %s", s.name, result.Findings.Text(false))
		}
	}
	runScenarios(t, scenarios)
}

func TestAChartWithAKustomization(t *testing.T) {
	both := func(members ...string) files {
		return app(append(members, `"source": {"path": "c"}`, onProd)...).with("c/Chart.yaml", "").with("c/kustomization.yaml", "")
	}
	const files = "web-prod spec/source/helm/valueFiles"
	runScenarios(t, []scenario{
		{name: "is a kustomization", files: both(), want: map[string]string{files: ""}},
		{name: "with a warning for its values", files: both().with(prodValues, ""), findings: "maybe-chart"},
		{name: "unless the app says otherwise", files: both(`"values": {}`).with(prodValues, ""), want: map[string]string{files: `["/` + prodValues + `"]`}},
	})
}

func TestHintsForWhatPeopleReachFor(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "a YAML file", files: files{"apps/web/.argocd.yaml": "a: b"}, findings: "near-miss", says: "write it as JSON"},
		{name: "YAML in the file", files: files{appFile: "source:\n  chart: web\n"}, findings: "syntax", says: "this is YAML"},
		{name: "a # comment", files: files{appFile: "{\n  # why\n  \"a\": 1}"}, findings: "syntax", says: "start it with //"},
		{name: "a # comment after a value", files: files{appFile: "{\"a\": 1 # why\n}"}, findings: "syntax", says: "start it with //"},
		{name: "a list of clusters", files: app(chart, `"clusters": ["prod"]`), findings: "wrong-type", says: `{"prod": {"enabled": true}}`},
		{name: "a list as the inventory", files: app(chart, onProd).fleet(`"clusters": ["prod"]`), findings: "wrong-type", says: `{"prod": {}}`},
		{name: "Helm values", files: app(chart, `"values": {"replicas": 3}`, onProd), findings: "unknown-key", says: "valuesObject"},
	})
}

func TestAnOverrideWinsOverAPatch(t *testing.T) {
	const spec = "web-prod spec/"
	under := func(override, patch string) files {
		return app(chart, onProd, `"values": false, "project": "a", "syncPolicy": {"automated": {"prune": true}}, "patch": `+patch).
			fleet(`"overrides": [{"match": "", ` + override + `}]`)
	}
	runScenarios(t, []scenario{
		{name: "a pause", files: under(`"paused": true`, `{"syncPolicy": {"automated": {}}, "new": 1}`), want: map[string]string{spec + "syncPolicy": "", spec + "new": "1"}},
		{name: "the value that the app has too", files: under(`"project": "a"`, `{"project": "b"}`), want: map[string]string{spec + "project": `"a"`}},
		{name: "under another name", files: under(`"chartRevision": "2"`, `{"source": {"targetRevision": "3", "new": 1}, "sources": [{"chart": "x"}]}`),
			want: map[string]string{spec + "source/targetRevision": `"2"`, spec + "source/new": "1", spec + "sources": ""}},
		{name: "what it removed", files: under(`"syncPolicy": {"automated": {"prune": false}}`, `{"syncPolicy": {"automated": {"prune": true, "selfHeal": true}}}`),
			want: map[string]string{spec + "syncPolicy": `{"automated": {}}`}},
		{name: "a patch that removes the parent", files: under(`"destination": {"namespace": "n"}`, `{"destination": null}`), want: map[string]string{spec + "destination/namespace": `"n"`}},
		{name: "its own patch", files: under(`"project": "c", "patch": {"project": "d"}`, `{"project": "b"}`), want: map[string]string{spec + "project": `"d"`}},
	})
}

func TestADenyEntryAllowsNothing(t *testing.T) {
	in := func(namespace string, allowed ...string) scenario {
		return scenario{name: namespace, files: app(chart, onProd, `"project": "p", "destination": {"namespace": "`+namespace+`"}`),
			opts: Options{AllowProjects: []string{"p"}, AllowNamespaces: allowed}}
	}
	refused := func(s scenario) scenario { s.findings = "refused"; return s }
	runScenarios(t, []scenario{
		in("pay-api", "pay-*", "!pay-secret"),
		refused(in("pay-secret", "pay-*", "!pay-secret")),
		refused(in("kube-system", "pay-*", "!pay-secret")),
		in("anything", "!pay-secret"),
	})
}
