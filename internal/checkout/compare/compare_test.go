package compare

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

type files map[string]string

func (f files) with(name, text string) files {
	changed := maps.Clone(f)
	if changed[name] = text; text == "" {
		delete(changed, name)
	}
	return changed
}

func expandFiles(t *testing.T, f files) *expand.Result {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	result := expand.Run(fsys, expand.Options{RepoURL: "https://git.example.com/config.git", AllowEmpty: true}, expand.Scope{AllZones: true})
	if result.Failed() {
		t.Fatal(result.Findings.Text(false))
	}
	return result
}

func compareFiles(t *testing.T, base, head files) *Report {
	t.Helper()
	return Compare(expandFiles(t, base), expandFiles(t, head), "main")
}

const (
	appFile   = "events/.argocd.json"
	fleetFile = ".argocd-fleet.json"
	chart     = `"source": {"repoURL": "https://charts.example.com", "chart": "events", "targetRevision": "2.4.3"}`
	prune     = `"syncPolicy": {"automated": {"prune": true}}`
)

// events is an app on the cluster prod, with more keys.
func events(keys ...string) files {
	return files{appFile: "{" + strings.Join(append(keys, chart, `"clusters": {"prod": {"enabled": true}}`), ", ") + "}"}
}

func fleet(onRemove string, keys ...string) string {
	return "{" + strings.Join(append(keys, `"onRemove": "`+onRemove+`"`,
		`"teams": {"shop": {"paths": ["events/**"], "allow": {"projects": ["default", "extra"]}}}`), ", ") + "}"
}

func environment(namespace string) string {
	return `"environments": [{"team": "shop", "match": "", "namespace": "` + namespace + `"}]`
}

func TestEffects(t *testing.T) {
	const (
		deletes      = `"onRemove": "delete"`
		inShop       = `"destination": {"namespace": "shop"}`
		ownNamespace = `"destination": {"namespace": "{{app}}"}`
		inventory    = `"clusters": {"prod": {}}`
		credentials  = `"clusters": {"prod": {"credentials": {"vault": {"mount": "kv", "path": "prod", "authRef": "argo"}}}}`
		project      = `"projects": {"extra": {}}`
	)
	onlyFleet := func(onRemove string, keys ...string) files { return files{fleetFile: fleet(onRemove, keys...)} }
	withValues := events().with("events/values.yaml", "a: 1").with("events/values.prod.yaml", "a: 2")
	onDevelop := events(`"name": "events"`, `"valuesRevision": "develop"`)
	app := func(keys ...string) files {
		return files{"ch/Chart.yaml": "{}", "k/kustomization.yaml": "{}",
			appFile: "{" + strings.Join(append(keys, prune, `"clusters": {"prod": {"enabled": true}}`), ", ") + "}"}
	}
	const (
		bareChart = `"source": {"path": "ch"}, "values": false`
		farFolder = `"source": {"repoURL": "https://git.example.com/far.git", "path": "x"}`
		one, two  = `{"repoURL": "https://c.example.com", "chart": "a", "targetRevision": "1"}`,
			`{"repoURL": "https://c.example.com", "chart": "b", "targetRevision": "1", "helm": {"releaseName": "b"}}`
		byServer = `"destination": {"server": "https://prod.example.com", "namespace": "store"}`
	)
	with := func(folder, options string) files {
		return app(`"source": {"path": "`+folder+`", `+options+`}`, inShop)
	}
	sources := func(list string) files { return app(`"sources": [` + list + `]`) }
	// want has the action, then each effect's code with "!" if it deletes.
	for name, c := range map[string]struct {
		base, head files
		want       []string
	}{
		"nothing":              {events(), events(), nil},
		"added":                {nil, events(deletes), []string{"added"}},
		"keep":                 {events(), nil, []string{"removed workloads-kept"}},
		"delete":               {events(deletes), nil, []string{"removed workloads-deleted!"}},
		"confirm":              {events(`"onRemove": "confirm"`), nil, []string{"removed workloads-deleted-on-confirm!"}},
		"Prune=false wins":     {events(deletes, `"annotations": {"argocd.argoproj.io/sync-options": "A=b, Prune=false"}`), nil, []string{"removed application-kept"}},
		"Delete=false doesn't": {events(deletes, `"annotations": {"argocd.argoproj.io/sync-options": "Delete=false"}`), nil, []string{"removed workloads-deleted!"}},

		"rename, new release":        {events(), events(`"name": "bus"`), []string{"renamed second-copy"}},
		"rename, same release":       {events(), events(`"name": "bus"`, `"releaseName": "events-prod"`), []string{"renamed taken-over"}},
		"the base decides":           {events(deletes), events(`"name": "bus"`), []string{"renamed workloads-deleted!"}},
		"folder renamed":             {events(), files{"bus/.argocd.json": events()[appFile]}, []string{"renamed second-copy"}},
		"renamed with its namespace": {events(ownNamespace), files{"bus/.argocd.json": events(ownNamespace)[appFile]}, []string{"renamed second-copy"}},
		"other app, no rename":       {events(), files{"bus/.argocd.json": events(inShop)[appFile]}, []string{"added", "removed workloads-kept"}},
		"zone changed": {events().with(fleetFile, fleet("keep", inventory)), events().with(fleetFile, fleet("keep", `"clusters": {"prod": {"zone": "z"}}`)),
			[]string{"renamed taken-over"}},

		"namespace, prune":      {events(), events(inShop, prune), []string{"changed namespace-changed! prune-enabled"}},
		"namespace, no prune":   {events(prune), events(inShop), []string{"changed namespace-changed"}},
		"namespace, by a patch": {events(prune), events(prune, `"patch": {`+inShop+`}`), []string{"changed namespace-changed!"}},
		"cluster":               {events(prune, deletes), events(prune, deletes, `"destination": {"name": "other"}`), []string{"changed cluster-changed"}},
		"cluster respelt": {events(`"destination": {"name": "in-cluster"}`), events(`"destination": {"server": "https://kubernetes.default.svc"}`),
			[]string{"changed"}},
		"release":           {events(prune), events(prune, `"releaseName": "bus"`), []string{"changed release-changed!"}},
		"release spelt out": {events(prune), events(prune, `"releaseName": "events-prod"`), []string{"changed"}},
		"paused":            {events(prune), events(prune, `"paused": true`), []string{"changed paused"}},
		"resumed":           {events(prune, `"paused": true`), events(prune), []string{"changed resumed"}},

		"release of a bare chart":     {app(bareChart), app(bareChart, `"releaseName": "bus"`), []string{"changed release-changed!"}},
		"release of an unseen folder": {app(farFolder), app(farFolder, `"releaseName": "bus"`), []string{"changed release-changed!"}},
		"bare chart renamed":          {app(bareChart), app(bareChart, `"name": "bus"`), []string{"renamed second-copy"}},
		"kustomize.namespace":         {with("k", `"kustomize": {"namespace": "x"}`), with("k", `"kustomize": {"namespace": "y"}`), []string{"changed namespace-changed!"}},
		"kustomize.namePrefix":        {with("k", `"kustomize": {}`), with("k", `"kustomize": {"namePrefix": "y"}`), []string{"changed names-changed!"}},
		"helm.namespace":              {with("ch", `"helm": {}`), with("ch", `"helm": {"namespace": "y"}`), []string{"changed namespace-changed!"}},
		"helm.namespace spelt out":    {with("ch", `"helm": {}`), with("ch", `"helm": {"namespace": "shop"}`), []string{"changed"}},
		"source dropped":              {sources(one + "," + two), sources(one), []string{"changed source-dropped!"}},
		"source added":                {sources(one), sources(two + "," + one), []string{"changed"}},
		"perhaps the same cluster":    {events(prune, inShop), events(prune, byServer), []string{"changed cluster-changed namespace-changed!"}},

		"values vanish":        {withValues, withValues.with("events/values.prod.yaml", ""), []string{"changed values-vanished"}},
		"values switched off":  {withValues, withValues.with(appFile, events(`"values": false`)[appFile]), []string{"changed values-vanished"}},
		"values on a branch":   {withValues, withValues.with(appFile, onDevelop[appFile]), []string{"changed"}},
		"moved off the branch": {onDevelop, files{"bus/.argocd.json": onDevelop[appFile]}, []string{"changed values-moved"}},
		"moved with its values": {events().with("events/values.yaml", "a: 1"), files{"new/" + appFile: events()[appFile], "new/events/values.yaml": "a: 1"},
			[]string{"changed"}},

		"project kept":        {onlyFleet("keep", inventory, project), onlyFleet("keep", inventory), []string{"removed project-kept"}},
		"project deleted":     {onlyFleet("delete", inventory, project), onlyFleet("keep", inventory), []string{"removed project-deleted!"}},
		"credentials kept":    {onlyFleet("keep", credentials), onlyFleet("keep", inventory), []string{"removed credentials-kept"}},
		"credentials deleted": {onlyFleet("delete", credentials), onlyFleet("delete", inventory), []string{"removed credentials-deleted!"}},
		"environment kept": {onlyFleet("keep", inventory, environment("shop")), onlyFleet("keep", inventory),
			[]string{"removed project-kept", "removed workloads-kept"}},
		"environment takes a kept app with it": {events(inShop).with(fleetFile, fleet("delete", inventory, environment("shop"))), onlyFleet("delete", inventory),
			[]string{"removed project-deleted!", "removed workloads-deleted!", "removed namespace-deleted!"}},
		"environment moves": {onlyFleet("delete", inventory, environment("shop")), onlyFleet("delete", inventory, environment("store")),
			[]string{"changed", "changed namespace-deleted!"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, change := range compareFiles(t, c.base, c.head).Changes() {
				line := string(change.Action)
				for _, effect := range change.Effects {
					line += " " + effect.Code + map[bool]string{true: "!"}[effect.Deletes]
				}
				got = append(got, line)
			}
			if difference := cmp.Diff(c.want, got); difference != "" {
				t.Error(difference)
			}
		})
	}
}

func TestDetailsUseTheWordsOfTheFile(t *testing.T) {
	withValues := func(f files) files { return f.with("events/values.yaml", "a: 1") }
	for name, c := range map[string]struct {
		base, head files
		want       []string
	}{
		"values revision": {withValues(events()), withValues(events(`"valuesRevision": "develop"`)), []string{"valuesRevision: main → develop"}},
		"first values":    {events(), withValues(events()), []string{"source.helm.valueFiles: every name → every name, with a guard"}},
		"onRemove":        {events(), events(`"onRemove": "confirm"`), []string{"onRemove: keep → confirm"}},
		"paused":          {events(prune), events(prune, `"paused": true`), []string{"paused: false → true"}},
		"automated":       {events(), events(`"syncPolicy": {"automated": {}}`), []string{"syncPolicy.automated: (none) → {}"}},
		"list": {events(`"syncPolicy": {"syncOptions": ["A=1", "B=1"]}`), events(`"syncPolicy": {"syncOptions": ["A=1", "C=1"]}`),
			[]string{"syncPolicy.syncOptions: adds C=1; drops B=1"}},
	} {
		t.Run(name, func(t *testing.T) {
			if difference := cmp.Diff(c.want, compareFiles(t, c.base, c.head).Changes()[0].Details()); difference != "" {
				t.Error(difference)
			}
		})
	}
}

func TestInlineValuesAreNamedAndNotShown(t *testing.T) {
	for _, helm := range []string{`"valuesObject": {"db": {"password": "SECRET"}}`, `"values": "db:\n  password: SECRET"`,
		`"parameters": [{"name": "db.password", "value": "SECRET"}]`} {
		app := func(secret string) files {
			return files{appFile: strings.Replace(events()[appFile], `"chart"`, `"helm": {`+strings.Replace(helm, "SECRET", secret, 1)+`}, "chart"`, 1)}
		}
		report := compareFiles(t, app("hunter2"), app("hunter3"))
		asJSON, err := json.Marshal(report)
		if text := report.Text(false) + string(asJSON); err != nil || strings.Contains(text, "hunter") || !strings.Contains(text, "db.password") {
			t.Errorf("%s gives %v\n%s", helm, err, text)
		}
	}
}

func TestTextFoldsClustersAndLeadsWithDeletions(t *testing.T) {
	base := files{appFile: `{` + chart + `, "onRemove": "delete", "clusters": {"a": {"enabled": true}, "b": {"enabled": true}, "old": {"enabled": true}}}`}
	head := files{appFile: strings.NewReplacer("2.4.3", "2.5.0", "old", "new").Replace(base[appFile])}
	want := `1 added, 2 changed, 1 removed; 1 with DELETIONS

- events on old: 2.4.3
    ! its workloads are DELETED (onRemove: delete)
~ events on a, b: 2.4.3 → 2.5.0
+ events on new: 2.5.0
`
	if difference := cmp.Diff(want, compareFiles(t, base, head).Text(false)); difference != "" {
		t.Error(difference)
	}
}

func TestTheHeadlineIsTheChartsWhenAnotherSourceHasBothRefAndPath(t *testing.T) {
	app := func(version string) files {
		return files{appFile: `{"clusters": {"prod": {"enabled": true}}, "sources": [
			{"repoURL": "https://git.example.com/extra.git", "targetRevision": "main", "ref": "extra", "path": "manifests"},
			{"repoURL": "https://charts.example.com", "chart": "events", "targetRevision": "` + version + `"}]}`}
	}
	change := compareFiles(t, app("1.0.0"), app("2.0.0")).Changes()[0]
	if change.Headline() != "1.0.0 → 2.0.0" || len(change.Details()) > 0 {
		t.Errorf("got %q and %q", change.Headline(), change.Details())
	}
}

func TestARenamedFolderSuggestsTheOldName(t *testing.T) {
	const hint = `set "name": "events"`
	if got := compareFiles(t, events(), files{"bus/.argocd.json": events()[appFile]}).Text(false); !strings.Contains(got, hint) {
		t.Error(got)
	}
	followed := compareFiles(t, events(), files{"bus/.argocd.json": events(`"name": "events"`)[appFile]})
	if summary := followed.Summary(); summary.Renamed+summary.Removed > 0 {
		t.Error(followed.Text(false))
	}
	if got := compareFiles(t, events(), events(`"name": "bus"`)).Text(false); strings.Contains(got, hint) {
		t.Errorf("a name that is asked for gives\n%s", got)
	}
}
