package expand

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

const (
	webRepo  = "https://git.example.com/shop/web.git"
	cartRepo = "https://git.example.com/shop/cart.git"
	monoRepo = "https://git.example.com/mono.git"
	shopApp  = `{"name": "shop-web", "source": {"path": "{{dir}}"}, ` + onProd + `}`
)

// platformFiles is a fleet of two teams with repos, with more keys.
func platformFiles(more ...string) files {
	return files{}.fleet(append(more, `"clusters": {"prod": {}, "dev": {}}`, `"teams": {
"shop": {"repos": ["`+webRepo+`", {"url": "`+cartRepo+`", "revision": "release", "dir": "deploy"}, {"url": "`+monoRepo+`", "dir": "shop"}],
  "defaults": {"project": "shop", "destination": {"namespace": "shop-main"}},
  "allow": {"projects": ["shop"], "namespaces": ["shop-*"], "repos": ["https://charts.example.com"], "names": ["shop-*"]}},
"pay": {"paths": ["teams/pay"], "repos": [{"url": "`+monoRepo+`", "dir": "pay"}], "defaults": {"project": "pay"},
  "allow": {"projects": ["pay"], "names": ["pay-*", "shop-web-*"]}}}`)...)
}

func (f files) listing(t *testing.T, url string) Options {
	opts := Options{RepoURL: url, FleetRepo: configRepo}
	opts.Platform, _ = ReadPlatform(t.Context(), f.fs(), opts)
	return opts
}

func TestTheFleetListsRepos(t *testing.T) {
	team := func(keys string) files { return files{}.fleet(`"teams": {"a": {` + keys + `}}`) }
	const allow, set = `"allow": {"projects": ["a"], "names": ["a-*"]}`, "repo-cart-deploy-2a821c99 "
	runScenarios(t, []scenario{
		{name: "a set for each entry, and no app file", files: platformFiles(`"generator": {"requeueAfterSeconds": 30}`),
			opts: Options{Revision: "stable", Vars: map[string]string{"a": "b"}, Team: "shop", Kinds: []string{KindRepos}},
			want: map[string]string{
				set + "spec/generators/0/plugin": `{"configMapRef": {"name": "argocd-fanout-generator"}, "requeueAfterSeconds": 30,
				  "input": {"parameters": {"repo": "` + cartRepo + `", "revision": "release", "dir": "deploy", "fleet-repo": "` + configRepo + `",
				  "fleet-revision": "stable", "fleet": ".argocd-fleet.json", "namespace": "argocd", "vars": {"a": "b"}}}}`,
				set + "metadata/annotations/argocd.argoproj.io~sync-options": `"Prune=false,Delete=false"`,
			}},
		{name: "a zone's root passes its zone on", opts: Options{Zone: "edge"}, names: strings.TrimSpace(set),
			files: files{}.fleet(`"clusters": {"a": {}, "b": {"zone": "edge"}}`,
				`"teams": {"a": {"repos": [{"url": "`+cartRepo+`", "dir": "deploy"}], `+allow+`}}`),
			want: map[string]string{set + "spec/generators/0/plugin/input/parameters/zone": `"edge"`}},
		{name: "an empty list needs no app file either", files: team(`"repos": [], ` + allow), names: "none"},
		{name: "neither key", files: team(allow), findings: "missing-key", says: `"paths" or "repos"`},
		{name: "no names", files: team(`"repos": ["` + webRepo + `"], "allow": {"projects": ["a"]}`), findings: "missing-key", says: `"names"`},
		{name: "a glob", files: team(`"repos": ["https://git.example.com/*"], ` + allow), findings: "bad-value"},
		{name: "a password", files: team(`"repos": ["https://me:pw@git.example.com/a"], ` + allow), findings: "credentials"},
		{name: "a folder outside", files: team(`"repos": [{"url": "` + webRepo + `", "dir": "../a"}], ` + allow), findings: "bad-value"},
		{name: "one folder twice", files: team(`"repos": ["` + webRepo + `", {"url": "git@git.example.com:shop/web", "dir": "a"}], ` + allow),
			findings: "ownership", says: "listed already"},
		{name: "the fleet's own repo", files: team(`"repos": ["` + configRepo + `"], ` + allow), findings: "ownership", says: "own repo"},
		{name: "an override for no team", files: platformFiles(`"overrides": [{"match": "", "teams": ["shp"]}]`), findings: "bad-value", says: `"shop"`},
		{name: "never asked again", files: platformFiles(`"generator": {"requeueAfterSeconds": 0}`), findings: "bad-value"},
		{name: "the sidecar reads no other repo", files: app(chart, onProd), opts: Options{FleetRepo: webRepo}, findings: "bad-parameter"},
	})
}

func TestAListedRepoIsGovernedByTheFleet(t *testing.T) {
	web := platformFiles().listing(t, "git@git.example.com:shop/web")
	overridden := platformFiles(`"overrides": [{"match": "", "teams": ["shop"], "labels": {"a": "team"}},
	  {"match": "", "teams": ["pay"], "labels": {"b": "other"}}, {"match": "", "paths": ["**"], "labels": {"c": "path"}}]`)
	shop := func(more string) files { return files{appFile: strings.Replace(shopApp, "{", "{"+more+",", 1)} }
	runScenarios(t, []scenario{
		{name: "defaults, and the URL as listed", files: files{appFile: shopApp}, opts: web, names: "shop-web-prod",
			want: map[string]string{"shop-web-prod spec/project": `"shop"`, "shop-web-prod spec/source/repoURL": `"` + webRepo + `"`}},
		{name: "the listed revision and folder, with the whole repo in reach", opts: platformFiles().listing(t, cartRepo), names: "shop-cart-prod",
			files: files{"deploy/.argocd.json": object(`"name": "shop-cart"`, chart, `"values": {"files": ["/shared.yaml"]}`, onProd),
				"shared.yaml": "a: 1", "examples/.argocd.json": "broken"},
			want: map[string]string{"shop-cart-prod spec/sources/1/targetRevision": `"release"`}},
		{name: "overrides by team, and none by path", files: files{appFile: shopApp}, opts: overridden.listing(t, webRepo),
			want: map[string]string{"shop-web-prod metadata/labels/a": `"team"`, "shop-web-prod metadata/labels/b": "", "shop-web-prod metadata/labels/c": ""}},
		{name: "another project", files: shop(`"project": "pay"`), opts: web, findings: "refused", says: configRepo + "//.argocd-fleet.json:"},
		{name: "another team's name", files: shop(`"applicationName": "pay-api"`), opts: web, findings: "refused"},
		{name: "a fleet file of its own", files: files{appFile: shopApp, fleetFile: "{}"}, opts: web, findings: "extra-fleet"},
		{name: "one above its folder", files: files{"deploy/.argocd.json": shopApp, fleetFile: "{}"},
			opts: platformFiles().listing(t, cartRepo), findings: "extra-fleet"},
		{name: "what no ApplicationSet can do", files: shop(`"onRemove": "confirm"`), opts: web, findings: "not-for-applicationset"},
		{name: "each team's policy in a shared repo", opts: platformFiles().listing(t, monoRepo), findings: "refused", says: `team "shop"`,
			files: files{"pay/.argocd.json": strings.Replace(shopApp, "shop-web", "pay-a", 1), "shop/.argocd.json": strings.Replace(shopApp, "shop-web", "pay-b", 1)}},
		{name: "not listed", files: files{appFile: shopApp}, opts: platformFiles().listing(t, webRepo+"2"), findings: "ownership", says: "does not list"},
		{name: "a broken fleet", files: files{appFile: shopApp}, opts: files{"a/" + fleetFile: "{"}.listing(t, webRepo),
			findings: "syntax", says: configRepo + "//a/.argocd-fleet.json:1"},
		{name: "no fleet", files: files{appFile: shopApp}, opts: files{}.listing(t, webRepo), findings: "bad-parameter", says: configRepo},
		{name: "an environment's name", files: shop(`"applicationName": "shop-prod-environment"`), findings: "duplicate-name",
			opts: platformFiles(`"environments": [{"team": "shop", "match": ""}]`).listing(t, webRepo)},
	})
}

func TestAFaultStopsOnlyItsRepo(t *testing.T) {
	repos := map[string]files{
		webRepo:  {appFile: shopApp},
		monoRepo: {"shop/.argocd.json": "{", "pay/.argocd.json": shopApp},
	}
	read := func(listed []*config.ListedRepo, use func(int, fs.FS, error)) {
		for i, repo := range listed {
			if content := repos[repo.URL]; content != nil {
				use(i, content.fs(), nil)
			} else {
				use(i, nil, errors.New("it is down"))
			}
		}
	}
	result := Run(platformFiles().fs(), Options{RepoURL: configRepo, Apps: []string{"shop-web"}}, Scope{ReadRepos: read})
	if result.Failed() || len(result.Objects) != 2 || result.Placements[1].File != webRepo+"//"+appFile {
		t.Fatalf("%d objects\n%s", len(result.Objects), result.Findings.Text(false))
	}
	text := result.RepoFaults.Text(false)
	for _, want := range []string{"cannot read " + cartRepo + "//deploy at release: it is down", monoRepo + "//shop/.argocd.json:1:2: error",
		`two repos have an Application named "shop-web-prod"`, monoRepo + "//pay/.argocd.json:1:"} {
		if !strings.Contains(text, want) || len(result.RepoFaults) != 3 {
			t.Errorf("want three faults, and %s\n%s", want, text)
		}
	}
}

func TestApplicationSetsComeInTheLastWaveOfTheApps(t *testing.T) {
	for wave, want := range map[string]string{"-5": `"0"`, "7": `"7"`} {
		result := app(chart, onProd, `"syncWave": `+wave).fleet(`"teams": {"t": {"paths": ["apps"], "repos": ["https://git.example.com/t"],
			"allow": {"projects": ["default"], "names": ["*"]}}}`).run(Options{})
		set := ApplicationSetName(result.Fleet.Repos[0])
		if got := field(t, result, set+" metadata/annotations/argocd.argoproj.io~sync-wave"); got != want {
			t.Errorf("beside an app in wave %s, the set is in %s", wave, got)
		}
	}
}
