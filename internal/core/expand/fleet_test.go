package expand

import (
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

const (
	inventory = `"clusters": {"dev": {"labels": {"env": "dev"}}, "prod": {"labels": {"env": "prod"}, "vars": {"c": "cluster", "d": "cluster"}},
		"mgmt": {"destination": {"name": "in-cluster"}}}`
	arn        = "arn:aws:eks:eu-central-1:123456789012:cluster/production-eu"
	everywhere = `"selectors": [{"match": "env", "enabled": true}]`
)

func TestFleetLayers(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "the order of layers", opts: Options{Vars: map[string]string{"h": "root"}},
			files: app(chart, `"project": "p", "vars": {"b": "base", "c": "base"}, "each": [{"f": "item", "g": "item"}]`,
				`"info": [{"name": "n", "value": "{{vars.z}} {{vars.a}} {{vars.b}} {{vars.c}} {{vars.d}} {{vars.e}} {{vars.f}} {{vars.g}} {{vars.h}}"}]`,
				`"selectors": [{"match": "env=prod", "vars": {"d": "first"}}, {"match": "name=prod", "vars": {"d": "selector", "e": "selector"}}]`,
				`"clusters": {"prod": {"enabled": true, "vars": {"e": "entry", "f": "entry"}}}`).
				fleet(inventory, `"defaults": {"vars": {"z": "fleet", "a": "fleet"}}, "overrides": [{"match": "", "vars": {"g": "override", "h": "override"}}]`,
					`"teams": {"t": {"paths": ["apps"], "defaults": {"vars": {"a": "team", "b": "team"}}, "allow": {"projects": ["p"]}}}`),
			want: map[string]string{"web-prod spec/info/0/value": `"fleet team base cluster selector entry item override root"`}},
		{name: "the entry wins over a selector", files: app(chart, everywhere, `"clusters": {"dev": {"enabled": false}, "mgmt": {"enabled": true}}`).fleet(inventory),
			names: "web-mgmt web-prod", want: map[string]string{"web-mgmt spec/destination": `{"name": "in-cluster"}`}},
		{name: "a selector that enables nothing", files: app(chart, `"selectors": [{"match": ""}]`).fleet(inventory), findings: "not-enabled"},
		{name: "an optional selector", files: app(chart, `"selectors": [{"match": "env=qa", "optional": true, "enabled": true}]`).fleet(inventory), names: "none"},
		{name: "a slip in one value", files: app(chart, `"selectors": [{"match": "env in (dev, prdo)", "enabled": true}]`).fleet(inventory), findings: "ignored", says: `did you mean "prod"`},
		{name: "a slip in a label", files: app(chart, `"selectors": [{"match": "evn!=prod", "enabled": true}]`).fleet(inventory), findings: "ignored", says: `did you mean "env"`},
		{name: "what no cluster has yet", files: app(chart, `"selectors": [{"match": "env in (dev, dev2, staging),!frozen", "enabled": true}]`).fleet(inventory), names: "web-dev"},
		{name: "nor numbers and neighbours", names: "web-prod-1", files: app(chart, `"selectors": [{"match": "tier>0,name notin (prod-3, prod-10, prod-ap),zone!=1b", "enabled": true}]`).
			fleet(`"clusters": {"prod-1": {"labels": {"tier": "1", "zone": "1a"}}, "prod-eu": {}}`)},
		{name: "a slip in the root's selector", files: app(chart, everywhere).fleet(inventory), opts: Options{Selector: "env in (dev, prd)"}, findings: "ignored"},
		{name: "an ARN, by its label", files: app(chart, `"selectors": [{"match": "name=arn-aws-eks-cluster-eu", "enabled": true}]`).fleet(`"clusters": {"arn:aws:eks:cluster/eu": {}, "us": {}}`),
			want: map[string]string{"web-arn-aws-eks-cluster-eu spec/destination": `{"name": "arn:aws:eks:cluster/eu"}`}},
		{name: "a root whose name ends in a hash still guards its siblings", findings: "bad-name", says: "another root",
			opts:  Options{RootName: names.ClusterRoot("shop", arn), Clusters: []string{arn}},
			files: app(chart, `"applicationName": "shop-cluster-us", "selectors": [{"match": "", "enabled": true}]`).fleet(`"clusters": {"` + arn + `": {}, "us": {}}`)},
		{name: "a bad selector", files: app(chart, `"selectors": [{"match": "env in prod", "enabled": true}]`).fleet(inventory), findings: "bad-value"},
		{name: "a destination beside an inventory", files: app(chart, `"destination": {"name": "prod"}, "clusters": {"dev": {"enabled": true}}`).fleet(inventory), findings: "conflict"},
		{name: "a freeze", files: app(chart, everywhere, `"paused": false, "syncPolicy": {"automated": {}}`).with("other/api/.argocd.json", object(chart, everywhere, `"syncPolicy": {"automated": {}}`)).
			fleet(inventory, `"overrides": [{"match": "env=prod", "paths": ["apps/*"], "paused": true}]`),
			want: map[string]string{"web-prod spec/syncPolicy": "", "web-dev spec/syncPolicy": `{"automated": {}}`, "api-prod spec/syncPolicy": `{"automated": {}}`}},
		{name: "a patch cannot undo it", files: app(chart, everywhere, `"patch": {"syncPolicy": {"automated": {}}}`).fleet(inventory, `"overrides": [{"match": "env=prod", "paused": true}]`),
			want: map[string]string{"web-prod spec/syncPolicy": ""}},
		{name: "a patch of the fleet's own cannot either", want: map[string]string{"web-prod spec/syncPolicy": ""},
			files: app(chart, onProd).fleet(`"defaults": {"patch": {"syncPolicy": {"automated": {}}}}, "overrides": [{"match": "", "paused": true}]`)},
		{name: "an override beats repeats and the other spelling",
			files: app(chart, onProd, `"syncWave": 5, "syncPolicy": {"syncOptions": ["A=true", "A=true"]}`).
				fleet(`"overrides": [{"match": "", "annotations": {"argocd.argoproj.io/sync-wave": "1"}, "syncPolicy": {"syncOptions": ["A=false"]}}]`),
			want: map[string]string{"web-prod spec/syncPolicy/syncOptions": `["A=false"]`, "web-prod metadata/annotations/argocd.argoproj.io~sync-wave": `"1"`}},
		{name: "a freeze of a misspelt path", files: app(chart, onProd).fleet(`"overrides": [{"match": "", "paths": ["aps"], "paused": true}]`), findings: "ignored"},
		{name: "or of one such among others", files: app(chart, onProd).fleet(`"overrides": [{"match": "", "paths": ["apps", "infar"], "paused": true}]`), findings: "ignored", says: `"infar"`},
		{name: "or cluster", files: app(chart, onProd).fleet(`"overrides": [{"match": "name=prd", "paused": true}]`), findings: "no-match"},
		{name: "the fleet's Helm options pass over other sources", want: map[string]string{"web-prod spec/source/helm": ""},
			files: app(`"source": {"path": "k"}`, onProd).with("k/kustomization.yaml", "").fleet(`"defaults": {"source": {"helm": {"skipTests": true}}}`)},
		{name: "but an empty tool sheds no override", want: map[string]string{"web-prod spec/source/helm": `{"skipCrds": true}`},
			files: app(`"source": {"repoURL": "c", "chart": "web", "targetRevision": "1", "kustomize": {}}, "values": false`, onProd).fleet(`"overrides": [{"match": "", "source": {"helm": {"skipCrds": true}}}]`)},
		{name: "an override's source over an app's sources", findings: "conflict", says: appFile,
			files: app(`"sources": [{"repoURL": "r", "path": "p"}]`, onProd).fleet(`"overrides": [{"match": "", "source": {"targetRevision": "1"}}]`)},
		{name: "a window that Argo CD cannot read", findings: "bad-value bad-value",
			files: app(chart, onProd).fleet(`"projects": {"p": {"syncWindows": [{"kind": "deny", "schedule": "TZ=UTC", "duration": "8 hours"}]}}`)},
		{name: "a broken fleet file stops all, with no cascade", files: app(chart, everywhere, onProd).with(fleetFile, "{"), findings: "syntax"},
		{name: "the fleet above the scanned folder", files: app(chart, everywhere).fleet(inventory), opts: Options{Dir: "apps/web"}, names: "web-dev web-prod"},
		{name: "a named fleet", files: app(chart, everywhere).with("platform/fleet.json", object(inventory)), opts: Options{Fleet: "platform/fleet.json"}, names: "web-dev web-prod"},
		{name: "which must exist", files: app(chart, onProd), opts: Options{Fleet: "fleet.json"}, findings: "bad-parameter"},
		{name: "a second one on the way", files: app(chart, onProd).fleet().with("apps/"+fleetFile, "{}"), opts: Options{Dir: "apps/web"}, findings: "extra-fleet"},
		{name: "one only below", files: app(chart, onProd).with("apps/"+fleetFile, "{}"), findings: "extra-fleet"},
	})
}

func TestEach(t *testing.T) {
	claims := func(members ...string) files {
		return app(append(members, onProd)...).with("apps/web/claims/dev/db/x.yaml", "").with("apps/web/claims/prod/db/x.yaml", "").
			with("apps/web/claims/prod/.hidden/x", "").with("apps/web/claims/prod/README.md", "")
	}
	runScenarios(t, []scenario{
		{name: "a list", files: app(chart, `"each": [{"s": "a"}, {"s": "b"}], "applicationName": "{{vars.s}}-{{cluster}}"`, onProd), names: "a-prod b-prod"},
		{name: "an empty list", files: app(chart, `"each": []`, onProd), names: "none"},
		{name: "names must differ", files: app(chart, `"each": [{"s": "a"}, {"s": "b"}]`, onProd), findings: "duplicate-name", says: "tells them apart"},
		{name: "folders", files: claims(`"each": {"directories": "claims/*/*"}, "source": {"path": "{{vars.path}}"}, "applicationName": "{{vars.segment0}}-{{vars.segment1}}-{{vars.basename}}"`),
			names: "claims-dev-db claims-prod-db", want: map[string]string{"claims-dev-db spec/source/path": `"apps/web/claims/dev/db"`}},
		{name: "less some", files: claims(chart, `"each": {"directories": "claims/*/*", "exclude": ["/*/*/*/dev/*"]}, "applicationName": "{{vars.segment1}}"`), names: "prod"},
		{name: "less all", files: claims(chart, `"each": {"directories": "claims/*/*", "exclude": ["claims/**"]}`), findings: "no-match"},
		{name: "less none", files: claims(chart, `"each": {"directories": "claims/*/*", "exclude": ["claims/dev"]}, "applicationName": "{{vars.segment1}}"`),
			names: "dev prod", findings: "ignored"},
		{name: "no folder", files: claims(chart, `"each": {"directories": "claim/*"}`), findings: "no-match"},
		{name: "unless optional", files: claims(chart, `"each": {"directories": "claim/*", "optional": true}`), names: "none"},
		{name: "outside the repo", files: claims(chart, `"each": {"directories": "../../../*"}`), findings: "bad-value"},
	})
}

func TestProjects(t *testing.T) {
	const project = `"projects": {"p": {"sourceRepos": ["*"], "destinations": [{"match": "env", "namespace": "web"}], "permitOnlyProjectScopedClusters": false}}`
	repo := func() files {
		return app(chart, everywhere, `"project": "p", "destination": {"namespace": "web"}`).fleet(inventory, project)
	}
	runScenarios(t, []scenario{
		{name: "printed and kept", files: repo(), names: "p web-dev web-prod", want: map[string]string{
			"p spec": `{"sourceRepos": ["*"], "destinations": [{"name": "dev", "namespace": "web"}, {"name": "prod", "namespace": "web"}]}`,
			"p metadata/annotations/argocd.argoproj.io~sync-wave":    `"-1000"`,
			"p metadata/annotations/argocd.argoproj.io~sync-options": `"Prune=false,Delete=false"`}},
		{name: "deleted on request, after its Applications", files: repo().fleet(inventory, project, `"onRemove": "delete"`),
			want: map[string]string{"p metadata/annotations/argocd.argoproj.io~sync-options": "", "p metadata/finalizers": `["resources-finalizer.argocd.argoproj.io"]`}},
		{name: "not from a folder below the fleet", files: repo(), opts: Options{Dir: "apps"}, names: "web-dev web-prod"},
		{name: "not under a root's policy", files: repo(), opts: Options{AllowProjects: []string{"p"}}, names: "web-dev web-prod"},
		{name: "kinds overrides that", files: repo(), opts: Options{Dir: "apps", Kinds: []string{"projects", "applications"}}, names: "p web-dev web-prod"},
		{name: "a broken app cannot stop the fleet's root", files: repo().with(appFile, "{"), opts: Options{Kinds: []string{"projects"}}, names: "p"},
		{name: "refusal is foreseen even when it is not printed", files: repo().with(appFile, object(chart, onProd, `"project": "p"`)), opts: Options{Dir: "apps"}, findings: "project-refuses"},
	})
}

func TestZonesAndEnvironments(t *testing.T) {
	const zones = `"clusters": {
		"a": {"zone": "public", "destination": {"name": "in-cluster"}, "labels": {"env": "prod"}},
		"b": {"zone": "closed", "labels": {"env": "prod"}, "credentials": {"vault": {"mount": "kv", "path": "clusters/b"}}}},
		"teams": {"web": {"paths": ["apps"], "allow": {"projects": ["web-*"], "repos": ["https://charts.example.com", "` + configRepo + `"]}}},
		"projects": {"only-b": {"destinations": [{"name": "b", "namespace": "x"}]}}`
	repo := func(environment string) files {
		return app(chart, everywhere, `"applicationName": "web", "project": "web-{{cluster}}", "destination": {"namespace": "web"}`).
			fleet(zones, `"environments": [`+environment+`]`)
	}
	const plain = `{"team": "web", "match": "", "quota": {"cpu": 0.5, "memory": "1024Mi"}, "labels": {"env": "{{labels.env}}"}, "roles": {"readOnly": ["all"]}}`
	public, closed := Options{Zone: "public"}, Options{Zone: "closed"}
	runScenarios(t, []scenario{
		{name: "one zone", files: repo(plain), opts: public, names: "web-a web web-a-environment", want: map[string]string{
			"web-a spec/destinations":               `[{"name": "in-cluster", "namespace": "web"}]`,
			"web-a spec/namespaceResourceBlacklist": `[{"group": "", "kind": "ResourceQuota"}]`,
			"web-a spec/roles/0/groups":             `["all"]`,
			"web-a-environment spec/source/plugin/parameters/0/array/1": `"{\"apiVersion\":\"v1\",\"kind\":\"ResourceQuota\",` +
				`\"metadata\":{\"name\":\"environment\",\"namespace\":\"web\"},\"spec\":{\"hard\":{\"cpu\":\"500m\",\"memory\":\"1Gi\"}}}"`}},
		{name: "the other", files: repo(plain), opts: closed, names: "only-b web-b web web-b-environment cluster-b",
			want: map[string]string{"cluster-b spec/destination/labels": `{"argocd.argoproj.io/secret-type": "cluster", "env": "prod", "name": "b"}`}},
		{name: "no zone named", files: repo(plain), findings: "no-match", says: "closed, public"},
		{name: "an unknown zone", files: repo(plain), opts: Options{Zone: "pubic"}, findings: "no-match"},
		{name: "a cluster of another zone", files: repo(plain), opts: Options{Zone: "public", Clusters: []string{"b"}}, findings: "no-match"},
		{name: "an app cannot take an environment's name", opts: Options{Zone: "public", Team: "web"}, findings: "duplicate-name",
			files: repo(plain).with(appFile, object(chart, everywhere, `"applicationName": "web-a-environment", "project": "web-a", "destination": {"namespace": "web"}`))},
		{name: "one namespace twice", files: repo(plain + `, {"team": "web", "match": "", "project": "x"}`), opts: public, findings: "duplicate-name"},
		{name: "Argo CD's namespace", files: repo(`{"team": "web", "match": "", "namespace": "argocd", "project": "x"}`), opts: public, findings: "refused"},
		{name: "an unknown team", files: repo(`{"team": "wbe", "match": ""}`), opts: public, findings: "bad-value"},
		{name: "an app's placeholder", files: repo(`{"team": "web", "match": "", "project": "{{app}}"}`), opts: public, findings: "placeholder"},
		{name: "a bad quantity", files: repo(`{"team": "web", "match": "", "quota": {"memory": "2GB"}}`), opts: public, findings: "bad-value"},
	})
	if result := Run(repo(plain).fs(), Options{RepoURL: configRepo}, Scope{AllZones: true}); len(result.Objects) != 8 {
		t.Errorf("all zones give %d objects, want 8\n%s", len(result.Objects), result.Findings.Text(false))
	}
}
