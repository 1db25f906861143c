package importer

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Import falls back to a plainer style when a file renders wrong, which would hide faults in the
// better ones. So each style is held to the property by itself.
func TestEveryStyleGivesItsInputBack(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		im := &importer{Target: target(fstest.MapFS{}), fleet: &config.Fleet{}}
		var copies []*application
		for _, name := range []string{"dev", "lab", "prod-eu", "prod-us", "staging"}[:1+random.IntN(5)] {
			text := randomApplication(chooser{rand.New(rand.NewPCG(seed, 1)), random}, name)
			object, err := argo.Parse([]byte(text))
			if err != nil {
				t.Fatalf("%v in %s", err, text)
			}
			a := newApplication(object, "", provenance{})
			a.cluster = &cluster{name: name}
			copies = append(copies, a)
		}
		for _, s := range styles {
			d := im.draft(im.recipeOf("web", copies, nil), s)
			if v := im.check(d); !v.passed() {
				t.Fatalf("seed %d, style %+v: %s%v\n%s", seed, s, v.errors.Text(false), v.differences, d.Text)
			}
		}
	}
}

// A file that was written for one cluster must take in the others, however they differ from it.
func TestMergeTakesInAnyCopy(t *testing.T) {
	for seed := range uint64(40) {
		random, repo := rand.New(rand.NewPCG(seed, 0)), fstest.MapFS{}
		for _, name := range []string{"dev", "lab", "prod"} {
			object, err := argo.Parse([]byte(randomApplication(chooser{rand.New(rand.NewPCG(seed, 1)), random}, name)))
			if err != nil {
				t.Fatal(err)
			}
			object = object.WithMetadata(object.Metadata().WithName(jsondoc.NewString("web-" + name))).
				WithSpec(object.Spec().WithDestination(object.Spec().Destination().WithServer(nil).WithName(jsondoc.NewString(name))))
			in := &Input{applications: []*application{newApplication(object, "", provenance{place: Place{Line: 1}})}}
			where := target(repo)
			where.Merge = true
			result := Import(in, where)
			if result.Equal != 1 || result.Findings.HasErrors() {
				t.Fatalf("seed %d, %s: %s%s\n%s", seed, name, result.Findings.Text(false), object.Node().JSON(), repo["apps/web/.argocd.json"].Data)
			}
			maps.Copy(repo, written(result))
		}
	}
}

func target(repo fstest.MapFS) Target {
	return Target{Repo: repo, Root: expand.Options{Dir: "apps", RepoURL: "https://git.example.com/config.git"}}
}

// chooser mostly makes the same choice for every copy of an app.
type chooser struct{ shared, own *rand.Rand }

func (c chooser) pick(choices ...string) string {
	choice := choices[c.shared.IntN(len(choices))]
	if c.own.IntN(5) == 0 {
		choice = choices[c.own.IntN(len(choices))]
	}
	return choice
}

func randomApplication(c chooser, cluster string) string {
	text := func() string {
		return c.pick(`"plain"`, `"on-CLUSTER"`, `"{{cluster}} CLUSTER"`, `"{{ .Values.x }}"`, `"\\{{app}}"`, `"{{ open"`, `"\\CLUSTER"`, `"{CLUSTER}"`,
			`"a: 1\nb: CLUSTER\nc: 3\n"`, `"a: 1\nb: x\nc: 3\n"`, `"a: 1\nb: \nc: 3\n"`, `"é \" \u2028"`)
	}
	helm := `"releaseName": "web"` + c.pick(``, `, "values": `+text(), `, "skipCrds": false`) +
		c.pick(``, `, "valuesObject": {"a": `+c.pick(`null`, `{}`, `{"b": null}`, `{"b": 1.50}`, `[1]`, `false`)+c.pick(``, `, "automated": {"x": `+text()+`}`, `, "patch": 1`)+`}`) +
		c.pick(``, `, "parameters": [{"name": "a", "value": `+text()+`}]`, `, "parameters": [{"name": "b", "value": "1"}, {"name": "a", "value": "2"}]`)
	chart := `{"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "` + c.pick("1.0", "1.10", "2.0") + `", "helm": {` + helm
	source := c.pick(
		`"source": `+chart+`}}`,
		`"source": {"repoURL": "https://git.example.com/web", "path": "deploy/CLUSTER"`+c.pick(``, `, "kustomize": {"images": [`+text()+`]}`, `, "future": true`)+`}`,
		`"sources": [`+chart+`, "valueFiles": ["$values/`+c.pick("CLUSTER", "a", "b")+`.yaml"]}}, {"repoURL": "https://git.example.com/v", "ref": "values", "targetRevision": "`+c.pick("main", "CLUSTER")+`"}]`,
	)
	return strings.ReplaceAll(fmt.Sprintf(`{
		"metadata": {"name": %q, "labels": %s, "annotations": %s, "finalizers": %s},
		"spec": {%s, "project": %q, "destination": {%s%s}, "info": %s, "syncPolicy": {"automated": %s, "syncOptions": %s, "retry": %s}%s}}`,
		c.pick("web-CLUSTER", "CLUSTER-web", "old-CLUSTER-name"),
		c.pick(`{}`, `{"env": "CLUSTER"}`, `{"env": "all", "empty": ""}`),
		c.pick(`{}`, `{"note": `+text()+`}`, `{"argocd.argoproj.io/sync-wave": "0"}`, `{"argocd.argoproj.io/sync-options": "`+confirmOptions+`"}`),
		c.pick(`[]`, `["resources-finalizer.argocd.argoproj.io"]`),
		source, c.pick("", "default", "team-CLUSTER"),
		c.pick(`"name": "CLUSTER"`, `"server": "https://CLUSTER.example.com"`, `"name": "alias-CLUSTER"`), c.pick(``, `, "namespace": "web"`, `, "namespace": "CLUSTER"`),
		c.pick(`[]`, `[{"name": "n", "value": `+text()+`}]`),
		c.pick(`null`, `{}`, `{"prune": true}`, `{"selfHeal": true, "prune": false}`, `{"prune": true, "enabled": false}`),
		c.pick(`[]`, `["A=true"]`, `["B=true", "A=true"]`, `["A=false"]`),
		c.pick(`null`, `{}`, `{"limit": 2}`, `{"limit": 2, "backoff": {"factor": 0}}`),
		c.pick(``, ``, `, "revisionHistoryLimit": 0`, `, "future": {"a": `+text()+`}`),
	), "CLUSTER", cluster)
}
