package checkout

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

var overrideTrials = flag.Int("override-trials", 4000, "how many app files to try against an override")

const (
	overriddenRepo = "https://git.example.com/config.git"
	inThisRepo     = `"repoURL": "` + overriddenRepo + `", "targetRevision": "main"`
)

// overrideSamples are values for the keys whose type does not tell what would be valid, or reach one Helm value by
// several ways. WHO is "fleet" in the override and "own" in the app file.
var overrideSamples = map[string][]string{
	"source.helm.valuesObject": {`{"a": {"b": "WHO"}}`, `{"a": "WHO"}`, `{"a": null}`, `{"list": ["WHO"]}`,
		`{"image": {"tag": "WHO"}}`, `{"a": {"b": "{{vars.v}}"}}`},
	"source.helm.values":     {`"a: {b: WHO}"`},
	"source.helm.valueFiles": {`["/WHO.yaml"]`, `["/fleet.yaml", "/WHO.yaml"]`},
	"source.helm.parameters": {`[{"name": "a.b", "value": "WHO"}]`, `[{"name": "a.\\b", "value": "WHO", "forceString": true}]`,
		`[{"name": "a", "value": "null"}]`, `[{"name": "list[0]", "value": "WHO"}]`, `[{"name": "x=1,a.b", "value": "WHO"}]`,
		`[{"name": "x", "value": "{1},a.b={WHO}"}]`, `[{"name": "x", "value": "1\\\\,image.tag=WHO"}]`},
	"source.helm.fileParameters": {`[{"name": "a.b", "path": "/WHO.yaml"}]`},
	"source.kustomize.images":    {`["web:WHO"]`},
	"source.kustomize.replicas":  {`[{"name": "web", "count": NUMBER}]`},
	"source.kustomize.patches": {
		`[{"target": {"kind": "Deployment"}, "patch": "[{op: add, path: /spec/replicas, value: NUMBER}]"}]`,
		`[{"target": {"kind": "Deployment"}, "patch": "[{op: add, path: /spec/template/spec/containers/0/image, value: 'web:WHO'}]"}]`},
	"source.path":           {`"chart-with-override-file"`},
	"values":                {`false`},
	"values.files":          {`["/WHO.yaml"]`, `["/fleet.yaml", "/WHO.yaml"]`},
	"values.moreFiles":      {`["/WHO.yaml"]`, `["/fleet.yaml", "/WHO.yaml"]`},
	"values.repoURL":        {`"https://git.example.com/other.git"`},
	"images":                {`{"web": "WHO"}`},
	"vars":                  {`{"v": "WHO"}`},
	"destination.namespace": {`"{{vars.v}}"`},
	"annotations": {`{"argocd.argoproj.io/sync-wave": "NUMBER"}`, `{"argocd.argoproj.io/sync-options": "Prune=false"}`,
		`{"argocd.argoproj.io/manifest-generate-paths": "WHO"}`},
	"patch": {`{"source": {"helm": {"parameters": [{"name": "a.b", "value": "WHO"}], "releaseName": "WHO"}}}`,
		`{"source": {"helm": {"valueFiles": null, "valuesObject": {"a": {"b": "WHO"}}}}}`,
		`{"sources": [{` + inThisRepo + `, "path": "chart"}]}`, `{"project": "WHO", "syncPolicy": null}`},
}

// overrideShapes are the app files to which keys are added.
var overrideShapes = []string{
	`{"source": {"path": "chart"}}`,
	`{"source": {"path": "kustomization"}}`,
	`{"sources": [{` + inThisRepo + `, "path": "chart"}]}`,
	`{"sources": [{` + inThisRepo + `, "path": "chart", "ref": "r"}]}`,
	`{"sources": [{"repoURL": "https://git.example.com/other.git", "path": "dummy", "helm": {}}, {` + inThisRepo + `, "path": "chart"}]}`,
}

func overriddenFiles(who string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"fleet.yaml": "a: {b: " + who + "}", "own.yaml": "a: {b: own}", "app/values.yaml": "a: {b: app}",
		"dummy/Chart.yaml":                 "{apiVersion: v2, name: dummy, version: 1.0.0}",
		"kustomization/kustomization.yaml": "resources: [web.yaml]",
		"kustomization/web.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, " +
			"spec: {replicas: 1, template: {spec: {containers: [{name: web, image: web}]}}}}",
		"chart-with-override-file/.argocd-source.yaml": "helm: {releaseName: own, valuesObject: {a: {b: own}}, parameters: [{name: image.tag, value: own}]}",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	for _, dir := range []string{"chart", "chart-with-override-file"} {
		files[dir+"/Chart.yaml"] = &fstest.MapFile{Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")}
		files[dir+"/templates/all.yaml"] = &fstest.MapFile{Data: []byte("{apiVersion: example.com/v1, kind: Seen, " +
			"metadata: {name: web, namespace: {{ .Release.Namespace }} }, release: {{ .Release.Name }}, values: {{ toJson .Values }} }")}
	}
	return files
}

// layerSamples has a layer for each value of each key in the table.
func layerSamples(t *keys.Type, at ...string) (layers []string) {
	values := overrideSamples[strings.Join(at, ".")]
	switch {
	case t.Keys != nil:
		for _, key := range t.Keys {
			layers = append(layers, layerSamples(key.Type, append(slices.Clip(at), key.Name)...)...)
		}
	case t.Enum != nil:
		for _, value := range t.Enum {
			values = append(values, `"`+value+`"`)
		}
	default:
		values = append(values, map[jsondoc.Kind][]string{jsondoc.String: {`"WHO"`}, jsondoc.Bool: {"true", "false"},
			jsondoc.Number: {"NUMBER"}, jsondoc.Array: {`["WHO"]`}, jsondoc.Object: {`{"k": "WHO"}`}}[t.Kind]...)
	}
	for _, value := range values {
		for _, key := range slices.Backward(at) {
			value = fmt.Sprintf("{%q: %s}", key, value)
		}
		layers = append(layers, value)
	}
	return layers
}

type overrideJudge struct {
	t        *testing.T
	renderer *workload.Renderer
	rendered map[string][]string
}

// facts are the leaves of an Application and of all that Helm or Kustomize makes of it. They are nil if either fails.
func (j *overrideJudge) facts(override string, layers ...string) (facts []string, findings diag.List) {
	parse := func(text string) *jsondoc.Node {
		n, err := jsondoc.FromJSON([]byte(strings.NewReplacer("WHO", "own", "NUMBER", "3").Replace(text)))
		if err != nil {
			j.t.Fatalf("%v in %s", err, text)
		}
		return n
	}
	entry := parse(`{"enabled": true}`)
	for _, layer := range layers[1:] {
		entry = jsondoc.Overlay(entry, parse(layer))
	}
	app := parse(layers[0]).With("clusters", jsondoc.NewObject(jsondoc.M("prod", entry)))
	over := parse(strings.NewReplacer("WHO", "fleet", "NUMBER", "7").Replace(override)).With("match", jsondoc.NewString(""))
	files := overriddenFiles("fleet")
	files["app/.argocd.json"] = &fstest.MapFile{Data: []byte(app.JSON())}
	files[".argocd-fleet.json"] = &fstest.MapFile{Data: []byte(`{"clusters": {"prod": {"vars": {"v": "fleet"}}},
		"defaults": {"destination": {"namespace": "web"}, "syncPolicy": {"automated": {}}}, "overrides": [` + over.JSON() + `]}`)}
	result := expand.Run(files, expand.Options{RepoURL: overriddenRepo}, expand.Scope{})
	if result.Failed() {
		return nil, result.Findings
	}
	printed := result.Objects[0].Parsed()
	spec := printed.Spec()
	key := jsondoc.NewList(spec.AllSources()...).Node().JSON() + printed.Metadata().Name().Text + spec.Destination().Namespace().Str()
	if _, known := j.rendered[key]; !known {
		j.rendered[key] = nil
		for _, resource := range j.renderer.Render(j.t.Context(), workload.App{Application: printed}).Resources {
			text, _ := json.Marshal(resource)
			j.rendered[key] = append(j.rendered[key], leavesOf(resource.Kind(), parse(string(text)))...)
		}
	}
	if j.rendered[key] == nil {
		return nil, nil
	}
	for _, source := range spec.UnwrappedSources() {
		if !source.IsRefOnly() && !source.IsGuard() && source.Path().Str() != "dummy" {
			facts = append(facts, "revision="+source.TargetRevision().Str())
		}
	}
	return slices.Concat(facts, j.rendered[key], leavesOf("", printed.WithSpec(spec.WithSource(nil).WithSources(nil)).Node())), nil
}

func leavesOf(at string, n *jsondoc.Node) (leaves []string) {
	if n.Len() == 0 && !n.Is(jsondoc.Object) {
		return []string{at + "=" + n.JSON()}
	}
	for _, m := range n.Members {
		leaves = append(leaves, leavesOf(at+"."+m.Key, m.Value)...)
	}
	return leaves
}

// mayDiffer names what follows from an override without being what it says.
func mayDiffer(override, fact string, rivals []string) bool {
	for _, m := range []struct{ override, fact, rival string }{
		{"applicationName", "Seen.release", ""},
		{"namePrefix", "name", "nameSuffix"},
		{"nameSuffix", "name", "namePrefix"},
		{"commonLabels", "Deployment.spec", "labelWithoutSelector"},
		{"dependsOn", "info", "dependsOn"},
		// These hold an app back by keys of their own, which an override can set too.
		{"", "automated", `"paused": true`},
		{"", "automated", "dependsOn"},
	} {
		if strings.Contains(override, m.override) && strings.Contains(fact, m.fact) && strings.Contains(strings.Join(rivals, ""), m.rival) {
			return true
		}
	}
	return false
}

// choosesFiles reports whether an override only says where to find files whose content is still the app's.
func choosesFiles(override string) bool {
	return slices.ContainsFunc([]string{`{"values": false}`, `{"repoURL"`, `"valuesRevision"`, `{"source": {"path"`},
		func(key string) bool { return strings.Contains(override, key) })
}

// What an override does to a plain app, it does whatever else the app's file says, or the file is refused.
func TestAnOverrideTakesEffectOrTheAppIsRefused(t *testing.T) {
	elsewhere := t.TempDir() // any other repo or revision, where the platform's file says something else
	if err := os.CopyFS(elsewhere, overriddenFiles("own")); err != nil {
		t.Fatal(err)
	}
	options := workload.Options{}
	options.Offline = true
	options.RepoMap = map[string]string{overriddenRepo: elsewhere, "https://git.example.com/other.git": elsewhere}
	session := workload.NewSession(t.Context(), options)
	defer session.Close()
	j := &overrideJudge{t: t, rendered: map[string][]string{},
		renderer: session.Renderer(workload.ConfigRepo{Files: overriddenFiles("fleet"), URL: overriddenRepo, Revision: "main"})}

	type effect struct{ override, plain string }
	samples, effects := layerSamples(keys.Layer), map[effect][]string{}
	var tried []effect
	for _, plain := range overrideShapes[:2] {
		without, _ := j.facts("{}", plain)
		for _, override := range samples {
			with, _ := j.facts(override, plain)
			if with = slices.DeleteFunc(with, func(fact string) bool { return slices.Contains(without, fact) }); len(with) > 0 && !choosesFiles(override) {
				effects[effect{override, plain}], tried = with, append(tried, effect{override, plain})
			}
		}
	}
	r, outcomes, defeats := rand.New(rand.NewPCG(25, 25)), map[string]int{}, map[string]bool{}
	for range *overrideTrials {
		e := tried[r.IntN(len(tried))]
		layers := []string{e.plain}
		if e.plain == overrideShapes[0] && r.IntN(4) == 0 {
			layers[0] = overrideShapes[2+r.IntN(len(overrideShapes)-2)]
		}
		for range r.IntN(3) + 1 {
			layers = append(layers, samples[r.IntN(len(samples))])
		}
		outcome := j.outcome(e.override, effects[e], layers)
		if outcomes[outcome]++; strings.HasPrefix(outcome, "defeated") {
			// Only the keys that it takes are reported.
			for i := len(layers) - 1; i > 0; i-- {
				if fewer := slices.Delete(slices.Clone(layers), i, i+1); j.outcome(e.override, effects[e], fewer) == outcome {
					layers = fewer
				}
			}
			defeats[fmt.Sprintf("%s is %s by %s", e.override, outcome, layers)] = true
		}
	}
	for _, defeat := range slices.Sorted(maps.Keys(defeats)) {
		t.Error(defeat)
	}
	t.Logf("%d overrides, %d layers: %d held, %d refused", len(tried), len(samples), outcomes["held"], outcomes["refused"])
	if outcomes["held"] < *overrideTrials/4 || outcomes["refused"] < *overrideTrials/200 {
		t.Errorf("the property was hardly tried: %v", outcomes)
	}
}

func (j *overrideJudge) outcome(override string, wanted, layers []string) string {
	facts, findings := j.facts(override, layers...)
	lost := slices.DeleteFunc(slices.Clone(wanted), func(fact string) bool {
		return slices.Contains(facts, fact) || mayDiffer(override, fact, layers[1:])
	})
	if facts != nil && len(lost) == 0 {
		return "held"
	} else if facts != nil {
		return "defeated in " + lost[0]
	} else if alone, _ := j.facts("{}", layers...); alone == nil || findings == nil || findings[0].Code == diag.BadValues {
		return "deploys nothing"
	}
	for _, f := range findings {
		places := []string{f.At.Path()}
		for _, related := range f.Related {
			places = append(places, related.At.Path())
		}
		if slices.Contains(places, ".argocd-fleet.json") && len(slices.Compact(places)) > 1 {
			return "refused"
		}
	}
	return "defeated by an error that does not name both places: " + findings[0].Message
}
