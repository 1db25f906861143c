package serve

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestElements(t *testing.T) {
	got := callOn(t, files{"apps/events/.argocd.json": "\ufeff" + `{ // as saved on Windows` + "\r\n" + `
  "source": {"repoURL": "https://charts.example.com", "chart": "events", "targetRevision": "2.4.16"},
  "project": "platform", "destination": {"namespace": "events"},
  "syncPolicy": {"automated": {"prune": false}, "syncOptions": {"CreateNamespace": true}},
  "clusters": {
    "prod_eu": {"enabled": true, "paused": true},
    "staging": {"enabled": true, "chartRevision": "2.5.0", "valuesRevision": "develop"},
    "dev": {"enabled": false}}}`}, nil).want(t, http.StatusOK).Output.Parameters
	var want []map[string]any
	must(t, json.Unmarshal([]byte(`[{
  "name": "prod_eu", "app": "events", "path": "apps/events", "applicationName": "events-prod-eu", "project": "platform",
  "chartRevision": "2.4.16", "valuesRevision": "main", "images": {}, "destination": {"name": "prod_eu", "server": "", "namespace": "events"},
  "source": {"repoURL": "https://charts.example.com", "chart": "events", "targetRevision": "2.4.16"},
  "syncPolicy": {"syncOptions": ["CreateNamespace=true"]}
}, {
  "name": "staging", "app": "events", "path": "apps/events", "applicationName": "events-staging", "project": "platform",
  "chartRevision": "2.5.0", "valuesRevision": "develop", "images": {}, "destination": {"name": "staging", "server": "", "namespace": "events"},
  "source": {"repoURL": "https://charts.example.com", "chart": "events", "targetRevision": "2.5.0"},
  "syncPolicy": {"automated": {"prune": false}, "syncOptions": ["CreateNamespace=true"]}
}]`), &want))
	for _, element := range got {
		if element["application"].(map[string]any)["kind"] != "Application" {
			t.Errorf("application = %v", element["application"])
		}
		delete(element, "application")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryKeyIsThereForABareApp(t *testing.T) {
	callOn(t, files{webFile: `{"source": {"path": "apps/web"}, "clusters": {"prod": {"enabled": true}}}`}, nil).
		want(t, http.StatusOK, `"syncPolicy":{}`, `"valuesRevision":"main"`, `"namespace":""`, `"chartRevision":"main"`)
}

func TestElementsShowImageTags(t *testing.T) {
	callOn(t, webApp(`"images": {"web": "1.10"},`), nil).want(t, http.StatusOK, `"images":{"web":"1.10"}`)
}

func TestOnlyAValidRepoGivesNoElements(t *testing.T) {
	const none = `{"output":{"parameters":[]}}`
	callOn(t, files{"README.md": ""}, nil).want(t, http.StatusUnprocessableEntity, "[no-apps]")
	callOn(t, files{"README.md": ""}, inputs{"allow-empty": true}).want(t, http.StatusOK, none)
	callOn(t, files{webFile: `{"source": {"path": "."}, "clusters": {"prod": {"enabled": false}}}`}, nil).want(t, http.StatusOK, none)
}

func TestOneBrokenFileFailsTheCall(t *testing.T) {
	content := webApp("")
	content["apps/api/.argocd.json"] = "{\n  \"clusterz\": {}}"
	got := callOn(t, content, nil).want(t, http.StatusUnprocessableEntity, "apps/api/.argocd.json:2:3: error:", `did you mean "clusters"`)
	if len(got.Findings) != 1 || got.Findings[0].Code != "unknown-key" || got.Findings[0].Line != 2 || got.Output.Parameters != nil {
		t.Errorf("got %s", got.body)
	}
}

func TestWhatCannotPassIsRefused(t *testing.T) {
	values := func(object string) string {
		return `"source": {"repoURL": "https://git.example.com/charts", "path": "web", "helm": {"valuesObject":` + "\n" + object + `}},`
	}
	for name, c := range map[string]struct{ keys, want string }{
		"null, as text":   {values(`{"a": {"b": null}, "c": [{"d": null}]}`), ""},
		"null in a patch": {values(`{}`) + `"patch": {"future": [{"b": null}]},`, "error: null cannot pass"},
		"directive":       {values(`{"a": {"$patch": "delete"}}`), `:2:8: error: the key "$patch"`},
		"long number":     {values(`{"id": 9007199254740993}`), ":2:8: error: the number 9007199254740993"},
		"huge number":     {values(`{"id": 1e999}`), "the number 1e999"},
		"confirm":         {values(`{}`) + `"onRemove": "confirm",`, "Prune=confirm cannot pass"},
		"guard on delete": {values(`{}`) + `"onRemove": "delete", "annotations": {"argocd.argoproj.io/sync-options": "Validate=false, Prune=false"},`, "Prune=false cannot pass"},
		"patch, miscased": {values(`{}`) + `"patch": {"Project": "other"},`, "wrong case"},
		"what does pass":  {values(`{"a": [{}], "b": 9007199254740992, "c": 1.10, "d": "{{ .x }}", "$retainKeys": []}`) + `"onRemove": "delete",`, ""},
		"guard on keep":   {values(`{}`) + `"annotations": {"argocd.argoproj.io/sync-options": "Prune=false"},`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := callOn(t, files{webFile: `{` + c.keys + `"clusters": {"dev": {"enabled": true}, "prod": {"enabled": true}}}`}, nil)
			if c.want == "" {
				got.want(t, http.StatusOK, "web-dev", "web-prod")
			} else {
				got.want(t, http.StatusUnprocessableEntity, c.want, "[not-for-applicationset]", "failed: 1 error")
			}
		})
	}
}

func TestFleetObjectsAreNotDroppedInSilence(t *testing.T) {
	content := webApp("")
	content[".argocd-fleet.json"] = `{"projects": {"shop": {"sourceRepos": ["*"]}}}`
	callOn(t, content, nil).want(t, http.StatusUnprocessableEntity, `.argocd-fleet.json:1:15: error: the fleet's AppProject "shop"`, "kinds")
	callOn(t, content, inputs{"kinds": "applications"}).want(t, http.StatusOK, "web-prod")
}

// The team owns every file here, so only the parameters stand in its way.
func TestAFleetFileCannotLoosenTheParameters(t *testing.T) {
	boundary := inputs{
		"allow-projects": []string{"shop"}, "allow-clusters": []string{"prod"}, "allow-namespaces": "shop-*",
		"allow-repos": []string{"https://charts.example.com"}, "allow-names": []string{"web-*"},
	}
	try := func(t *testing.T, fleet string, more inputs) answer {
		content := webApp(`"project": "shop", "destination": {"namespace": "shop-web"}, "values": false,`)
		content[".argocd-fleet.json"] = fleet
		for name, value := range boundary {
			more[name] = value
		}
		return callOn(t, content, more)
	}
	const lenient = `"teams": {"all": {"paths": ["**"], "allow": {"projects": ["*", "default"]}}}`
	try(t, `{`+lenient+`}`, inputs{}).want(t, http.StatusOK, "web-prod")
	for fleet, want := range map[string]string{
		`"overrides": [{"match": "", "project": "default"}]`:                                 `project "default"`,
		`"overrides": [{"match": "", "destination": {"namespace": "argocd"}}]`:               `namespace "argocd"`,
		`"overrides": [{"match": "", "applicationName": "root"}]`:                            `name "root"`,
		`"overrides": [{"match": "", "source": {"repoURL": "https://other.example.com"}}]`:   `repo "https://other.example.com"`,
		`"defaults": {"patch": {"project": "admin"}}`:                                        `project "admin"`,
		`"defaults": {"patch": {"Project": "admin"}}`:                                        "cannot check",
		`"defaults": {"patch": {"source": {"plugin": {"name": "argocd-fanout"}}}}`:           "this plugin",
		`"defaults": {"patch": {"destination": {"name": null, "server": "https://a.test"}}}`: "bare server",
	} {
		try(t, `{"clusters": {"prod": {}}, `+lenient+`, `+fleet+`}`, inputs{}).want(t, http.StatusUnprocessableEntity, want, "[refused]")
	}
	try(t, `{"clusters": {"prod": {"destination": {"name": "in-cluster"}}}}`, inputs{}).want(t, http.StatusUnprocessableEntity, `cluster "in-cluster"`)
	try(t, `{"clusters": {"prod": {"destination": {"server": "https://kubernetes.default.svc"}}}}`, inputs{}).want(t, http.StatusUnprocessableEntity, "allow-clusters")

	const minted = `{"projects": {"shop": {"sourceRepos": ["*"], "destinations": [{"name": "*", "namespace": "*"}]}}}`
	if got := try(t, minted, inputs{}).want(t, http.StatusOK); len(got.Output.Parameters) != 1 {
		t.Errorf("want the Application alone: %s", got.body)
	}
	try(t, minted, inputs{"kinds": "applications,projects"}).want(t, http.StatusUnprocessableEntity, "AppProject")

	// The policy sees the patched source, so no element may show the one beneath.
	got := try(t, `{"clusters": {"prod": {}}, "overrides": [{"match": "", "source": {"repoURL": "https://other.example.com"},
  "patch": {"source": {"repoURL": "https://charts.example.com"}}}]}`, inputs{}).want(t, http.StatusOK)
	if url := got.Output.Parameters[0]["source"].(map[string]any)["repoURL"]; url != "https://charts.example.com" {
		t.Errorf("source.repoURL = %v", url)
	}
}
