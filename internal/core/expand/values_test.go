package expand

import "testing"

func TestValuesInAnotherRepoThanTheChart(t *testing.T) {
	const helm, both = "web-prod spec/sources/0/helm", `"valueFiles": ["$values/apps/web/values.yaml", "$values/apps/web/values.prod.yaml"]`
	runScenarios(t, []scenario{
		{name: "none exists", files: app(chart, onProd), want: map[string]string{helm: `{"ignoreMissingValueFiles": true, ` + both + `}`,
			"web-prod spec/sources/1": `{"ref": "values", "repoURL": "` + configRepo + `", "targetRevision": "main"}`}},
		{name: "only those that exist", files: app(chart, onProd).with("apps/web/values.prod.yaml", ""),
			want: map[string]string{helm: `{"valueFiles": ["$values/apps/web/values.prod.yaml"]}`}},
		{name: "HEAD is not main", files: app(chart, onProd).with("apps/web/values.yaml", ""), opts: Options{Revision: "HEAD"},
			want: map[string]string{helm: `{"ignoreMissingValueFiles": true, ` + both + `}`}},
		{name: "a root on another branch", files: app(chart, onProd), opts: Options{Revision: "release"}, findings: "default-revision"},
		{name: "following that root", files: app(chart, `"valuesRevision": "{{revision}}"`, onProd).with("apps/web/values.yaml", ""), opts: Options{Revision: "release"},
			want: map[string]string{"web-prod spec/sources/1/targetRevision": `"release"`}},
		{name: "required and unseen", files: app(chart, `"values": {"required": true}, "valuesRevision": "develop"`, onProd), want: map[string]string{helm: `{` + both + `}`}},
		{name: "required and missing", files: app(chart, `"values": {"required": true}`, onProd).with("apps/web/values.yaml", ""), findings: "bad-values"},
		{name: "the source's own files come first",
			files: app(`"source": {"repoURL": "c", "chart": "web", "targetRevision": "1", "helm": {"valueFiles": ["ha.yaml"]}}`,
				`"values": {"files": ["/common.yaml", "../x/{{cluster}}.yaml"], "repoURL": "https://other.example.com/v.git"}`, onProd),
			want: map[string]string{helm + "/valueFiles": `["ha.yaml", "$values/common.yaml", "$values/apps/x/prod.yaml"]`}},
		{name: "none", files: app(chart, `"values": false`, onProd), want: map[string]string{"web-prod spec/sources": "", "web-prod spec/source/helm": ""}},
		{name: "a glob", files: app(chart, `"values": {"files": ["*.yaml"]}`, onProd), findings: "bad-values"},
		{name: "a dollar in the folder's name", files: files{"$x/.argocd.json": object(chart, `"values": {"files": ["v.yaml"]}`, onProd)}, findings: "bad-values"},
		{name: "outside the repo", files: app(chart, `"values": {"files": ["../../../v.yaml"]}`, onProd), findings: "bad-values"},
		{name: "inside .git", files: app(chart, `"values": {"files": ["/.git/config"]}`, onProd), findings: "bad-values"},
		{name: "a stray file", files: app(chart, onProd).with("apps/web/values.prd.yaml", ""), findings: "stray-values"},
		{name: "another ending", files: app(chart, onProd).with("apps/web/values.prod.yml", ""), findings: "stray-values", says: "rename it to values.prod.yaml"},
		{name: "another case", files: app(chart, onProd).with("apps/web/Values.YAML", "").with("apps/web/values.schema.json", ""), findings: "stray-values", says: "rename it to values.yaml"},
		{name: "another ending, named", files: app(chart, `"values": {"files": ["values.{{cluster}}.yml"]}`, onProd).with("apps/web/values.prod.yml", "").with("apps/web/values.off.yml", ""), names: "web-prod"},
		{name: "not stray if named", files: app(chart, `"values": {"files": ["values.ha.yaml"]}`, onProd).with("apps/web/values.ha.yaml", ""), names: "web-prod"},
		{name: "a file outside the subtree is not taken as missing", opts: Options{Subtree: "apps"},
			files: files{"web/.argocd.json": object(chart, `"values": {"files": ["/common.yaml", "values.yaml"]}`, onProd), "web/values.yaml": ""},
			want:  map[string]string{helm: `{"ignoreMissingValueFiles": true, "valueFiles": ["$values/common.yaml", "$values/apps/web/values.yaml"]}`}},
	})
}

func TestValuesInTheChartsRepo(t *testing.T) {
	const source = "web-prod spec/source"
	local := func(members ...string) files {
		return app(append(members, onProd)...).with("charts/web/Chart.yaml", "").with("apps/web/values.yaml", "a: {b: 1, c: 2}\nl: [1]\ntext: '{{cluster}}'\n")
	}
	runScenarios(t, []scenario{
		{name: "one revision", files: local(`"source": {"path": "charts/web"}`).with("apps/web/values.prod.yaml", ""),
			want: map[string]string{source: `{"repoURL": "` + configRepo + `", "path": "charts/web", "targetRevision": "main",
				"helm": {"valueFiles": ["/apps/web/values.yaml", "/apps/web/values.prod.yaml"]}}`}},
		{name: "another spelling of the repo is kept", files: local(`"source": {"repoURL": "git@git.example.com:Config", "path": "charts/web"}`),
			want: map[string]string{source + "/repoURL": `"git@git.example.com:Config"`}},
		{name: "a chart's own values are not added again", files: local(`"source": {"path": "{{dir}}"}`).with("apps/web/Chart.yaml", "").with("apps/web/values.prod.yaml", ""),
			want: map[string]string{source + "/helm": `{"valueFiles": ["/apps/web/values.prod.yaml"]}`}},
		{name: "but they count as values", files: local(`"source": {"path": "{{dir}}"}, "valuesRevision": "main"`).with("apps/web/Chart.yaml", ""), names: "web-prod"},
		{name: "inlined", files: local(`"source": {"path": "charts/web", "targetRevision": "v1", "helm": {"valueFiles": ["ha.yaml"], "values": "lost: 1", "valuesObject": {"a": {"d": "no"}}}}`).
			with("apps/web/values.prod.yaml", "\ufeffa:\r\n  b: null\r\nl: [2]\r\n"),
			findings: "ignored", want: map[string]string{source + "/targetRevision": `"v1"`,
				source + "/helm": `{"valueFiles": ["ha.yaml"], "values": "a:\n  b: null\n  c: 2\n  d: \"no\"\nl:\n- 2\ntext: '{{cluster}}'\n",
					"valuesObject": null}`}},
		{name: "inlined with a values string", files: local(`"source": {"path": "charts/web", "targetRevision": "v1", "helm": {"values": "a: 1\nl: 2\ntext: 3"}}`),
			want: map[string]string{source + "/helm": `{"values": "a: 1\nl: 2\ntext: 3\n"}`}},
		{name: "nothing to inline", files: app(`"source": {"path": "c", "targetRevision": "v1"}`, onProd).with("c/Chart.yaml", ""), want: map[string]string{source + "/helm": ""}},
		{name: "broken values", files: local(`"source": {"path": "charts/web", "targetRevision": "v1"}`).with("apps/web/values.prod.yaml", "a: 1\nb: [\n"),
			findings: "bad-values", says: "apps/web/values.prod.yaml:2:1"},
		{name: "through the plugin", files: local(`"source": {"path": "charts/web", "targetRevision": "v1"}, "valuesRevision": "develop"`),
			want: map[string]string{source + "/targetRevision": `"develop"`, source + "/path": `"."`, source + "/plugin/parameters/0/name": `"sources"`}},
		{name: "following the chart, if that is being rendered", files: local(`"source": {"path": "charts/web", "targetRevision": "main"}, "valuesRevision": "v1"`),
			want: map[string]string{source + "/targetRevision": `"main"`, source + "/plugin/name": `"argocd-fanout"`}},
	})
}

func TestWhichSourcesTakeValues(t *testing.T) {
	const unseen, values = `"source": {"repoURL": "https://other.example.com/x.git", "path": "p"}`, "web-prod spec/sources/1/ref"
	takes, not := map[string]string{values: `"values"`}, map[string]string{values: "", "web-prod spec/source/helm": ""}
	runScenarios(t, []scenario{
		{name: "an unseen path", files: app(unseen, onProd), want: not},
		{name: "with a values file beside it", files: app(unseen, onProd).with("apps/web/values.yaml", ""), want: takes},
		{name: "with valuesRevision", files: app(unseen, `"valuesRevision": "develop"`, onProd), want: takes},
		{name: "but not the fleet's", files: app(unseen, onProd).fleet(`"defaults": {"valuesRevision": "develop", "releaseName": "{{app}}"}`), want: not},
		{name: "never with kustomize", files: app(`"source": {"repoURL": "r", "path": "p", "kustomize": {}}`, onProd).with("apps/web/values.yaml", ""), want: not},
		{name: "a chart that left the branch, at its tag", files: app(`"source": {"path": "c", "targetRevision": "v1"}, "values": {}`, onProd).with("c/README.md", "").with("apps/web/values.yaml", "r: 9"),
			want: map[string]string{"web-prod spec/source/helm": `{"values": "r: 9\n"}`}},
		{name: "the same with only a values file", files: app(`"source": {"path": "c", "targetRevision": "v1"}`, onProd).with("c/README.md", "").with("apps/web/values.yaml", "r: 9"),
			findings: "maybe-chart", want: not},
		{name: "values for what is no chart", files: app(`"source": {"path": "c"}, "values": {"required": true}`, onProd).with("c/Chart.yml", ""), findings: "ignored", want: not},
		{name: "the fleet's Helm options on an unseen path", files: app(unseen, onProd).fleet(`"defaults": {"source": {"helm": {"skipCrds": true}}}`), findings: "maybe-chart"},
		{name: "which the app turns off", files: app(`"source": {"repoURL": "r", "path": "p", "helm": null}`, onProd).fleet(`"defaults": {"source": {"helm": {"skipCrds": true}}}`), want: not},
		{name: "a pinned kustomization under a base for charts", want: not, files: app(`"source": {"path": "c", "helm": {"skipCrds": true}}`,
			`"clusters": {"prod": {"enabled": true, "chartRevision": "v1", "source": {"path": "k", "helm": null}}}`).with("k/kustomization.yaml", "").with("apps/web/values.yaml", "a: 1")},
		{name: "or with values", files: app(`"source": {"path": "k", "targetRevision": "v1"}, "values": {}`, onProd).with("k/kustomization.yaml", ""), findings: "ignored", want: not},
		{name: "a kustomization in sight", files: app(`"source": {"path": "k"}, "valuesRevision": "develop"`, onProd).with("k/kustomization.yaml", ""),
			want: map[string]string{"web-prod spec/source": `{"repoURL": "` + configRepo + `", "path": "k", "targetRevision": "develop"}`}},
	})
}

func TestPlainDirectories(t *testing.T) {
	const directory = "web-prod spec/source/directory"
	own := func(options string) files {
		return app(`"source": {"path": "{{dir}}", "directory": `+options+`}`, onProd)
	}
	runScenarios(t, []scenario{
		{name: "our file is excluded", files: own(`{}`), want: map[string]string{directory: `{"exclude": ".argocd.json"}`}},
		{name: "beside its own exclude", files: own(`{"exclude": "{a,b}.yaml"}`), want: map[string]string{directory: `{"exclude": "{{a,b}.yaml,.argocd.json}"}`}},
		{name: "not twice", files: own(`{"exclude": "*.json"}`), want: map[string]string{directory: `{"exclude": "*.json"}`}},
		{name: "not if include leaves it out", files: own(`{"include": "*.yaml"}`), want: map[string]string{directory: `{"include": "*.yaml"}`}},
		{name: "not in a kustomization", files: own(`{}`).with("apps/web/kustomization.yaml", ""), want: map[string]string{directory: ""}},
		{name: "not where there is none", files: app(`"source": {"path": "apps"}`, onProd), want: map[string]string{directory: ""}},
		{name: "in subfolders", files: app(`"source": {"path": ".", "directory": {"recurse": true}}`, onProd).fleet(),
			want: map[string]string{directory: `{"recurse": true, "exclude": "{*/.argocd.json,.argocd-fleet.json}"}`}},
	})
}
