package expand

import "testing"

func TestTeamPolicy(t *testing.T) {
	const teams = `"teams": {
		"web": {"paths": ["apps/web/**"], "defaults": {"project": "web", "destination": {"namespace": "web"}}, "allow": {"projects": ["web", "d*"], "clusters": ["*", "!mgmt"],
			"namespaces": ["web", "a*"], "repos": ["https://charts.example.com", "https://git.example.com/*", "https://ok.example.com/team/**"], "names": ["web-*"]}},
		"api": {"paths": ["apps/api"], "allow": {"projects": ["api"]}}}`
	repo := func(members ...string) files { return app(members...).fleet(inventory, teams) }
	source := func(options string) string {
		return `"source": {"repoURL": "https://charts.example.com", "chart": "c", "targetRevision": "1", ` + options + `}`
	}
	scenarios := []scenario{
		{name: "allowed", files: repo(chart, everywhere), names: "web-dev web-prod"},
		{name: "a refusal cites the value and the rule", files: repo(chart, `"project": "api"`, onProd), findings: "refused", says: fleetFile + ":4:128: the rule"},
		{name: "no team", files: repo(chart, onProd).with("x/.argocd.json", object(chart, onProd)), findings: "ownership"},
		{name: "two teams", findings: "ownership",
			files: app(chart, onProd).fleet(`"teams": {"a": {"paths": ["apps"], "allow": {"projects": []}}, "b": {"paths": ["*/web"], "allow": {"projects": []}}}`)},
		{name: "a team must name projects", files: app(chart, onProd).fleet(`"teams": {"a": {"paths": ["apps"], "allow": {}}}`), findings: "missing-key"},
		{name: "another team's broken file", files: repo(chart, onProd).with("apps/api/.argocd.json", "{"), opts: Options{Team: "web"}, names: "web-prod"},
		{name: "the fleet may name shared values", names: "web-prod",
			files: app(chart, onProd).fleet(inventory, teams, `"defaults": {"values": {"files": ["/common.yaml"]}}`)},
		{name: "chart and values at two revisions are not the app's use of the plugin", names: "web-prod",
			files: repo(`"source": {"path": "c", "targetRevision": "v1"}, "valuesRevision": "develop"`, onProd).with("c/Chart.yaml", "")},
		{name: "a link out of the team's folder", files: repo(chart, onProd).with("apps/api/values.yaml", "").with("apps/web/values.yaml", "-> ../api/values.yaml"), findings: "refused"},
		{name: "a bare server", files: app(chart, `"destination": {"server": "https://x"}`, onProd).fleet(teams), findings: "refused", says: "bare server"},
		{name: "a denied cluster under an alias", files: app(chart, `"destination": {"name": "mgmt"}`, onProd).fleet(teams), findings: "refused"},
		{name: "a denied cluster", files: repo(chart, `"clusters": {"mgmt": {"enabled": true}}`), findings: "refused"},
		{name: "a file moved out of the team's paths is not just dropped", opts: Options{Team: "web"}, findings: "ownership",
			files: repo(chart, onProd).with("apps/wbe/.argocd.json", object(chart, onProd))},
		{name: "another root's name", files: app(chart, `"applicationName": "web-x-team-api"`, onProd).fleet(inventory, teams),
			opts: Options{Team: "web", RootName: "web-x-team-web"}, findings: "bad-name"},
		{name: "a root with no prefix has no siblings", files: app(chart, `"applicationName": "web"`, onProd).with("apps/api/.argocd.json", object(chart, `"applicationName": "fleet"`, onProd)),
			opts: Options{Clusters: []string{"prod"}, RootName: "cluster-prod"}, names: "fleet web"},
		{name: "the fleet's placeholder cannot be steered out", findings: "refused",
			files: app(chart, `"vars": {"v": "../apps/api/values"}`, onProd).fleet(inventory, teams, `"defaults": {"values": {"files": ["/shared/{{vars.v}}.yaml"]}}`)},
		{name: "but it can be used", names: "web-prod",
			files: app(chart, onProd).fleet(inventory, teams, `"defaults": {"values": {"files": ["/shared/{{app}}.yaml"]}}`)},
		{name: "a link in place of the fleet's file", findings: "refused",
			files: app(chart, onProd).fleet(inventory, teams, `"defaults": {"values": {"files": ["v.yaml"]}}`).with("apps/api/v.yaml", "").with("apps/web/v.yaml", "-> ../api/v.yaml")},
		{name: "each outside", files: repo(chart, `"each": {"directories": "../a*"}`, onProd).with("apps/api/x", ""), findings: "refused"},
	}
	for name, members := range map[string]string{
		"default by a glob":           chart + `, "project": "default"`,
		"default by removal":          chart + `, "project": null`,
		"a namespace":                 chart + `, "destination": {"namespace": "kube-system"}`,
		"no namespace":                chart + `, "destination": null`,
		"Argo CD's namespace by glob": chart + `, "destination": {"namespace": "argocd"}`,
		"a name":                      chart + `, "applicationName": "api-prod"`,
		"a repo":                      `"sources": [{"repoURL": "https://charts.example.com", "path": "."}, {"repoURL": "https://evil.example.com/x", "ref": "r"}]`,
		"a repo by dots":              `"source": {"repoURL": "https://ok.example.com/team/../other", "path": "."}`,
		"the values' repo":            chart + `, "values": {"repoURL": "https://evil.example.com/x"}`,
		"helm.namespace":              source(`"helm": {"namespace": "kube-system"}`),
		"kustomize.namespace":         source(`"kustomize": {"namespace": "kube-system"}`),
		"a values URL":                source(`"helm": {"valueFiles": ["https://evil.example.com/v.yaml"]}`),
		"a variable that could be it": source(`"helm": {"valueFiles": ["http$ARGOCD_APP_SOURCE_PATH"]}`),
		"this plugin":                 source(`"plugin": {"name": "argocd-fanout"}`),
		"a patch":                     chart + `, "patch": {}`,
		"values outside":              chart + `, "values": {"files": ["../api/values.yaml"]}`,
		"the same by $values":         source(`"helm": {"valueFiles": ["$values/apps/api/values.yaml"]}`),
	} {
		scenarios = append(scenarios, scenario{name: name, files: repo(members, onProd), findings: "refused"})
	}
	runScenarios(t, scenarios)
}

func TestRootPolicy(t *testing.T) {
	policy := Options{AllowProjects: []string{"web"}, AllowClusters: []string{"*", "!prod"}}
	onDev := func() files { return app(chart, `"project": "web", "clusters": {"dev": {"enabled": true}}`) }
	runScenarios(t, []scenario{
		{name: "allowed", files: onDev(), opts: policy, names: "web-dev"},
		{name: "must name projects", files: onDev(), opts: Options{AllowClusters: []string{"dev"}}, findings: "bad-parameter"},
		{name: "an empty list allows nothing", files: onDev(), opts: Options{AllowProjects: []string{}}, findings: "refused"},
		{name: "default by its exact name", files: app(chart, onProd), opts: Options{AllowProjects: []string{"default"}}, names: "web-prod"},
		{name: "both policies must pass", files: onDev().fleet(`"teams": {"t": {"paths": ["**"], "allow": {"projects": ["x"]}}}`), opts: policy, findings: "refused"},
		{name: "an inventory cannot rename a cluster", files: onDev().fleet(`"clusters": {"dev": {"destination": {"name": "prod"}}}`), opts: policy, findings: "refused"},
		{name: "nor give its URL", files: onDev().fleet(`"clusters": {"dev": {"destination": {"server": "https://prod"}}}`), opts: policy, findings: "refused"},
		{name: "the fleet's patch is checked", files: onDev().fleet(`"defaults": {"patch": {"project": "admin"}}`), opts: policy, findings: "refused"},
		{name: "in any case", files: onDev().fleet(`"defaults": {"patch": {"destination": {"Name": "prod"}}}`), opts: policy, findings: "refused"},
		{name: "the hydrator too", files: onDev().fleet(`"defaults": {"patch": {"sourcehydrator": {}}}`), opts: policy, findings: "refused"},
	})
}
