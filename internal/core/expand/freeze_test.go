package expand

import "testing"

const (
	automated = `"syncPolicy": {"automated": {}}`
	running   = `{"automated": {}}`
)

func TestFreezes(t *testing.T) {
	frozen := func(freeze string) files {
		return app(chart, `"patch": {"syncPolicy": {"automated": {}}, "info": [{"name": "a", "value": "b"}]}`,
			`"selectors": [{"match": "", "enabled": true}], "onRemove": "confirm"`).
			fleet(`"clusters": {"dev": {}, "prod": {}}`, `"overrides": [{"match": "", "paused": false}]`, `"freezes": [`+freeze+`]`)
	}
	const dev, prod = "web-dev spec/syncPolicy", "web-prod spec/syncPolicy"
	const onlyProd = `{"match": "name=prod", "reason": "sale of {{app}}"}`
	elsewhere := func(entry string, fleet ...string) files {
		return app(chart, automated, `"clusters": {"dev": {"enabled": true, `+entry+`}}`).
			fleet(append(fleet, `"freezes": [`+onlyProd+`]`)...)
	}
	runScenarios(t, []scenario{
		{name: "it outlasts a patch and an override", files: frozen(onlyProd),
			want: map[string]string{dev: running, prod: "", "web-prod spec/info/1": `{"name": "Frozen", "value": "sale of {{app}}"}`}},
		{name: "a removal deletes nothing", files: frozen(onlyProd), want: map[string]string{
			"web-prod metadata/finalizers": "", "web-dev metadata/finalizers": `["resources-finalizer.argocd.argoproj.io"]`}},
		{name: "other apps", files: frozen(`{"match": "", "reason": "r", "apps": ["db*"]}`),
			findings: "ignored", want: map[string]string{prod: running}},
		{name: "an exception", files: frozen(`{"match": "", "reason": "r", "except": [{"match": "name=dev", "app": "web"}]}`),
			want: map[string]string{dev: running, prod: ""}},
		{name: "no such team", files: frozen(`{"match": "", "reason": "r", "teams": ["shop"]}`), findings: "bad-value"},
		{name: "no such cluster", files: frozen(`{"match": "name=prd", "reason": "r"}`), findings: "no-match"},
		{name: "another entry's destination", files: elsewhere(`"destination": {"name": "prod"}`), want: map[string]string{dev: ""}},
		{name: "a destination that is not frozen", files: elsewhere(`"destination": {"name": "qa"}`), want: map[string]string{dev: running}},
		{name: "a patch's destination", want: map[string]string{dev: ""},
			files: elsewhere(`"patch": {"destination": {"name": null, "server": "https://p/"}}`,
				`"clusters": {"dev": {}, "prod": {"destination": {"server": "https://p"}}}`)},
		{name: "environments", want: map[string]string{"t-prod-environment spec/syncPolicy/automated": "", "t-prod-environment metadata/finalizers": "",
			"t-dev-environment spec/syncPolicy/automated": `{"prune": true, "selfHeal": true}`},
			files: app(chart, onProd).fleet(`"clusters": {"dev": {}, "prod": {}}, "onRemove": "delete", "environments": [{"team": "t", "match": ""}]`,
				`"teams": {"t": {"paths": ["apps"], "allow": {"projects": ["default"]}}}`, `"freezes": [`+onlyProd+`]`)},
	})
}

func TestNoNameGetsRoundAFreeze(t *testing.T) {
	const allow = `"allow": {"projects": ["default"]}`
	under := func(freeze string, f files) files {
		return f.fleet(`"clusters": {"prod": {}}, "freezes": [{"match": "", "reason": "r", `+freeze+`}]`,
			`"teams": {"a": {"paths": ["apps"], `+allow+`}, "b": {"paths": ["other"], `+allow+`}}`)
	}
	impostor := func() files {
		return app(chart, automated, onProd).
			with("other/x/.argocd.json", object(chart, automated, onProd, `"name": "web", "applicationName": "x"`))
	}
	onlyTheRealOne := map[string]string{"web-prod spec/syncPolicy": running, "x spec/syncPolicy": ""}
	const ofWeb = `"apps": ["web"], "folders": {"apps/web": "web"}`
	moved := func(members ...string) files {
		return files{"apps/new/.argocd.json": object(append(members, chart, automated, onProd)...)}
	}
	runScenarios(t, []scenario{
		{name: "another team's exception", files: under(`"except": [{"match": "", "app": "web", "team": "a"}]`, impostor()), want: onlyTheRealOne},
		{name: "one that names no team", files: under(`"except": [{"match": "", "app": "web"}]`, impostor()), want: onlyTheRealOne,
			scope: Scope{Advice: true}, findings: "ignored", says: `add "team"`},
		{name: "a new name", files: under(ofWeb, app(chart, automated, onProd, `"name": "new"`)), want: map[string]string{"new-prod spec/syncPolicy": ""}},
		{name: "the name of an exception", want: map[string]string{"new-prod spec/syncPolicy": ""},
			files: under(ofWeb+`, "except": [{"match": "", "app": "new", "team": "a"}]`, app(chart, automated, onProd, `"name": "new"`))},
		{name: "a new folder", files: under(ofWeb, moved(`"name": "web"`)), want: map[string]string{"web-prod spec/syncPolicy": ""}},
		{name: "both", files: under(ofWeb, moved()), findings: "refused", says: "the frozen app \"web\" is gone"},
		{name: "both, under the team's root", files: under(ofWeb, moved()), opts: Options{Team: "a"}, findings: "refused"},
		{name: "but not under another's", files: under(ofWeb, moved()), opts: Options{Team: "b", AllowEmpty: true}},
		{name: "the old Application's name", files: under(`"apps": ["web"], "optional": true`, moved(`"applicationName": "web-{{cluster}}"`)),
			want: map[string]string{"web-prod spec/syncPolicy": ""}},
	})
}
