package expand

import "testing"

func TestATeamCannotTakeAnothersName(t *testing.T) {
	repo := func(ofA string, members ...string) files {
		return app(chart, onProd).
			with("other/x/.argocd.json", object(append(members, chart, `"selectors": [{"match": "name=dev", "enabled": true}]`)...)).
			fleet(`"clusters": {"dev": {}, "prod": {}}`, `"teams": {"a": {"paths": ["apps"], "allow": {"projects": ["default"]`+ofA+`}},
				"b": {"paths": ["other"], "allow": {"projects": ["default"]}}}`)
	}
	const taken = `"applicationName": "web-prod"`
	a, b := Options{Team: "a"}, Options{Team: "b"}
	runScenarios(t, []scenario{
		{name: "its root refuses", files: repo("", taken), opts: b, findings: "refused", says: "that is team a's"},
		{name: "so does one on its folder", files: repo("", taken), opts: Options{Dir: "other"}, findings: "refused"},
		{name: "the owner's goes on", files: repo("", taken), opts: a, names: "web-prod"},
		{name: "before the owner runs there", files: repo("", `"name": "web"`), opts: b, findings: "refused"},
		{name: "while the owner's file is broken", files: repo("", taken).with(appFile, "{"), opts: b, findings: "refused"},
		{name: "a broken file stops no other name", files: repo("", `"name": "web-ui"`).with(appFile, "{"), opts: b, names: "web-ui-dev"},
		{name: "a folder whose app has another name", files: repo("", taken).with(appFile, object(chart, onProd, `"name": "www"`)), opts: b, names: "web-prod"},
		{name: "a reserved name", files: repo(`, "names": ["web-*"]`, `"name": "web-ui"`), opts: b, findings: "refused"},
		{name: "a wildcard reserves nothing", files: repo(`, "names": ["*"]`), opts: b, names: "x-dev"},
	})
}
