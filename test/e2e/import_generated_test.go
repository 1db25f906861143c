//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/google/go-cmp/cmp"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

var (
	firstSetSeed = flag.Uint64("set-seed", 0, "the seed of the first generated ApplicationSet")
	setCount     = flag.Uint64("sets", 60, "how many ApplicationSets to generate")
)

// For each generated set, import must give the Applications that the real controller makes, and none where it fails.
func TestImportAgreesWithTheControllerOnGeneratedSets(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	repo.Commit(fixture.Files{
		"svc/api/a.txt": "", "svc/Web_1/a.txt": "", "svc/old/deep/a.txt": "", "svc/.hidden/a.txt": "", "svc/file.txt": "",
		"conf/lab/config.yaml":     "{id: lab, env: lab, size: 1000000, db: {hosts: [a, b], 'on': true, none: null}}",
		"conf/prod/config.yaml":    "- {id: one, env: prod, tier: silver, more: {v: own}}\n- {id: two, env: prod, size: 0.5}\n",
		"conf/prod/eu/config.yaml": `{"id": "eu", "env": "prod", "path": {"mine": "lost"}}`,
		"conf/empty/config.yaml":   "",
	})
	for name, metadata := range map[string]string{
		"drawn-eu":  `{"labels": {"drawn": "yes", "env": "prod", "region": "eu"}, "annotations": {"account": "111"}}`,
		"drawn-us":  `{"labels": {"drawn": "yes", "env": "prod", "region": "us"}, "annotations": {"account": "222"}}`,
		"drawn-lab": `{"labels": {"drawn": "yes", "env": "lab"}}`,
	} {
		s.Alias(t, name, s.Dev)
		s.InCluster.Patch(t, "secrets", stack.Namespace, "stack-cluster-"+name, `{"metadata": `+metadata+`}`)
	}
	sets := map[string]string{}
	for seed := *firstSetSeed; seed < *firstSetSeed+*setCount; seed++ {
		name := fmt.Sprintf("drawn%d", seed)
		sets[name] = drawSet(name, repo.URL, seed)
	}
	all := strings.Join(slices.Sorted(maps.Values(sets)), "\n---\n")
	s.Own(t, repo)
	s.InCluster.Apply(t, all)
	t.Cleanup(func() {
		s.InCluster.Kubectl(t, "", "delete", "applicationsets", "-n", stack.Namespace, "-l", "drawn", "--wait=false")
	})

	secrets := s.InCluster.Kubectl(t, "", "get", "secrets", "-n", stack.Namespace, "-l", "drawn", "-o", "yaml")
	fixture.Files{"input.yaml": secrets + "\n---\n" + all}.Write(t, repo.Dir)
	imported := fixture.Exec(t, fixture.Fanout(t, repo.Dir, "import", "input.yaml", "--out", "fanout", "--offline"))
	if !strings.Contains(imported.Stdout, "came back equal") {
		t.Fatalf("import says:\n%s", imported.Stderr)
	}
	var ours []*v1alpha1.Application
	for _, object := range fixture.Objects(t, repo.Fanout("render", "fanout")) {
		ours = append(ours, fixture.As[v1alpha1.Application](t, object))
	}

	verdicts := awaitSets(t, s, len(sets))
	theirs, fruitful, failed := s.AppsOf(t, repo), 0, 0
	for name, set := range sets {
		want, got := importComparable(t, madeBy(name, theirs)), importComparable(t, madeBy(name, ours))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\nThe controller says: %s\n-controller +import:\n%s", set, verdicts[name], diff)
		}
		if len(want) > 0 {
			fruitful++
		} else if verdicts[name] != "" {
			failed++
		}
	}
	t.Logf("of %d sets, %d give %d Applications and %d fail", len(sets), fruitful, len(theirs), failed)
	if fruitful < len(sets)/2 || t.Failed() {
		t.Errorf("import says:\n%s", imported.Stderr)
	}
}

func madeBy(set string, apps []*v1alpha1.Application) []*v1alpha1.Application {
	return slices.DeleteFunc(slices.Clone(apps), func(app *v1alpha1.Application) bool { return !strings.HasPrefix(app.Name, set+"-") })
}

// awaitSets waits until the controller has judged every set, and gives its errors.
func awaitSets(t *testing.T, s *stack.Stack, count int) (verdicts map[string]string) {
	stack.Eventually(t, func() error {
		verdicts = map[string]string{}
		for _, object := range s.InCluster.List(t, "applicationsets", stack.Namespace, "drawn") {
			for _, c := range fixture.As[v1alpha1.ApplicationSet](t, &object).Status.Conditions {
				isTrue := c.Status == v1alpha1.ApplicationSetConditionStatusTrue
				if isTrue && c.Type == v1alpha1.ApplicationSetConditionErrorOccurred {
					verdicts[object.GetName()] = c.Message
				} else if isTrue && c.Type == v1alpha1.ApplicationSetConditionResourcesUpToDate {
					verdicts[object.GetName()] += ""
				}
			}
		}
		return stack.Equal("the sets that the controller has judged", len(verdicts), count)
	})
	return verdicts
}

// setDrawer draws the parts of a set, as JSON.
type setDrawer struct {
	*rand.Rand
	repo       string
	goTemplate bool
	// lists and gits count those generators, so that each has parameters of its own.
	lists, gits int
}

func (d *setDrawer) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// rarely picks what tends to make a set fail less often than the others.
func (d *setDrawer) rarely(failing string, others ...string) string {
	if d.IntN(20) == 0 {
		return failing
	}
	return d.pick(others...)
}

// tag prints a parameter in the set's dialect.
func (d *setDrawer) tag(name string) string {
	if !d.goTemplate {
		return "{{" + name + "}}"
	}
	if strings.HasSuffix(name, "path") {
		name += ".path"
	}
	return "{{ ." + name + " }}"
}

func (d *setDrawer) values(own string) string {
	either := d.pick(d.tag("tier"), d.tag("env"), "fixed")
	if d.goTemplate && d.IntN(2) == 0 {
		either = `{{ .tier | default \"basic\" }}`
	}
	return d.pick(``, fmt.Sprintf(`, "values": {%q: "%s/%s"}`, d.pick("v", "w"), d.tag(own), either))
}

// generator gives an entry, and the parameters that tell its rows apart. A later one may name those of earlier ones.
func (d *setDrawer) generator(depth int, later bool) (entry string, ids []string) {
	switch kind := d.IntN(7 - depth*depth + 1); {
	case depth < 2 && kind > 5, depth == 0 && kind > 4:
		first, firstIDs := d.generator(depth+1, later)
		second, secondIDs := d.generator(depth+1, true)
		entry, ids = `"matrix": {"generators": [`+first+`, `+second+`]}`, slices.Concat(firstIDs, secondIDs)
	case depth < 2 && kind > 3:
		entry, ids = d.merge(later)
	default:
		entry, ids = d.leaf(kind%4, later)
	}
	if d.IntN(5) == 0 {
		key := d.pick("env", "tier", "metadata.labels.region", "path.basename", "values.v", "size", "db.hosts.0")
		entry += fmt.Sprintf(`, "selector": {"matchExpressions": [{"key": %q, %s}]}`, key,
			d.pick(`"operator": "DoesNotExist"`, `"operator": "NotIn", "values": ["prod", "eu", "api", "1e+06", "a"]`))
	}
	return "{" + entry + "}", ids
}

func (d *setDrawer) merge(later bool) (entry string, ids []string) {
	kind, lists, gits := d.IntN(3), d.lists, d.gits
	base, ids := d.leaf(kind, later)
	d.lists, d.gits = lists, gits
	override, _ := d.leaf(kind, later)
	// A Go template's parameters are nested, and a merge key reaches only the top level.
	key, _, _ := strings.Cut(ids[0], ".")
	if !d.goTemplate {
		key = ids[0]
	}
	return fmt.Sprintf(`"merge": {"mergeKeys": [%q], "generators": [{%s}, {%s}]}`, key, base, override), ids
}

func (d *setDrawer) leaf(kind int, later bool) (entry string, ids []string) {
	env := "prod"
	if later && d.IntN(2) == 0 {
		env = d.tag("env")
	}
	switch kind {
	case 0:
		d.lists++
		id := fmt.Sprint("item", d.lists)
		nested := `, "values": {"v": "listed"}`
		if d.goTemplate {
			nested = `, "db": {"on": "listed"}` // "values" can make the controller panic, and then it gives no verdict
		}
		extra := func() string {
			return d.rarely(`, "size": 3`, ``, `, "tier": "gold"`, `, "env": "`+env+`"`, `, "env": "lab"`, nested, `, "tier": ""`)
		}
		elements := fmt.Sprintf(`[{%q: "a"%s}, {%[1]q: "b"%[3]s}]`, id, extra(), extra())
		if d.IntN(4) == 0 {
			return fmt.Sprintf(`"list": {"elements": [], "elementsYaml": %q}`, elements), []string{id}
		}
		return `"list": {"elements": ` + elements + `}`, []string{id}
	case 1:
		selector := d.pick(`}`, `, "env": "`+env+`"}`, `}, "matchExpressions": [{"key": "region", "operator": "NotIn", "values": ["us"]}]`)
		return `"clusters": {"selector": {"matchLabels": {"drawn": "yes"` + selector + `}` + d.values("name") + `}`, []string{"name"}
	}
	prefix, path := "", "path"
	if d.gits++; d.gits > 1 || d.IntN(4) == 0 {
		prefix = fmt.Sprint("at", d.gits)
		path = prefix + ".path"
	}
	patterns := `"directories": [` + d.pick(`{"path": "svc/*"}`, `{"path": "svc/o*", "exclude": true}, {"path": "svc/**"}`,
		`{"path": "svc/*/*"}, {"path": "conf/`+env+`"}`, `{"path": "svc/[a-o]*"}, {"path": "svc/*/"}`) + `]`
	ids = []string{path + ".basenameNormalized"}
	if kind == 3 {
		patterns = `"files": [` + d.pick(`{"path": "conf/*/config.yaml"}, {"path": "conf/e*", "exclude": true}`, `{"path": "conf/`+env+`"}`,
			`{"path": "conf/**/eu/*.yaml"}, {"path": "./conf/lab/config.yaml"}`, `{"path": "conf/[!ep]*"}`) + `]`
		ids = append(ids, "id")
	}
	return fmt.Sprintf(`"git": {"repoURL": %q, "revision": %q, "pathParamPrefix": %q, %s%s}`,
		d.repo, d.pick("HEAD", "main"), prefix, patterns, d.values(path)), ids
}

// shown is a text in which the controller's view of the parameters and functions can be read.
func (d *setDrawer) shown() string {
	if !d.goTemplate {
		return "{{tier}} {{ env }} {{size}} {{values.v}} {{values.w}} {{db.hosts.1}} {{db.on}} {{db.none}} {{path}} {{path[1]}} " +
			"{{path.filename}} {{at1.path[0]}} {{server}} {{project}} {{metadata.labels.region}} {{metadata.annotations.account}} {{}}" +
			d.rarely(" {{ open", "", "\n{{tier\n}}")
	}
	return `{{ omit . "metadata" | toJson }} ` + d.pick(
		`{{ with .metadata }}{{ .labels.region }} {{ with .annotations }}{{ .account }}{{ end }}{{ end }}`,
		// Not slugify: the controller keeps its length in a global, so sets that run at once get each other's.
		`{{ normalize "-É_x." }}`,
		`{{ .size }} {{ .db | toYaml }} {{ (fromYaml "a: 1.0").a }} {{ fromYamlArray "[y, 010]" }}`,
		`{{ keys . | sortAlpha | join "," }} {{ if eq (toString .env) "prod" }}live{{ else }}test{{ end }}`,
	)
}

func drawSet(name, repo string, seed uint64) string {
	d := &setDrawer{Rand: rand.New(rand.NewPCG(seed, 0)), repo: repo, goTemplate: seed%2 == 0}
	generator, ids := d.generator(0, false)
	appName, cluster := name, "drawn-eu"
	for _, id := range ids {
		if appName += "-" + d.tag(id); id == "name" {
			cluster = d.tag(id)
		}
	}
	quoted := func(text string) []byte {
		encoded, _ := json.Marshal(text) // any string can be
		return encoded
	}
	patch := d.rarely("spec: {source: {helm: {valuesObject: {nested: {more: 1}}}}}", "", "metadata: {labels: {patched: '"+d.tag(ids[0])+"'}}\nspec: {project: other, syncPolicy: {retry: null}}",
		"spec: {source: {helm: {valuesObject: {added: [{a: null, b: 1}], gone: null}}}}")
	return fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet",
"metadata": {"name": %q, "namespace": %q, "labels": {"drawn": "yes"}},
"spec": {"goTemplate": %t, "goTemplateOptions": [%s], "syncPolicy": {"preserveResourcesOnDeletion": true},
"generators": [%s], "templatePatch": %s,
"template": {"metadata": {"name": %q, "annotations": {"argocd.argoproj.io/skip-reconcile": "true", "shown": %s}},
"spec": {"project": "default", "destination": {"name": %q, "namespace": "drawn"}, "syncPolicy": {"retry": {"limit": 1}},
"source": {"repoURL": %q, "path": "svc", "helm": {"valuesObject": {"gone": 9007199254740993, "nested": {"key-%s": "x"}}}}}}}}`,
		name, stack.Namespace, d.goTemplate, d.rarely(`"missingkey=error"`, ``, ``, `"missingkey=zero"`), generator,
		quoted(patch), appName, quoted(d.shown()), cluster, repo, d.tag(ids[0]))
}
