package expand

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// layerChoices are the values that a random layer picks from, by key.
var layerChoices = map[string][]string{
	"chartRevision":  {`"2.0.0"`, `"v3"`, `null`},
	"valuesRevision": {`"develop"`, `"main"`, `null`},
	"values":         {`false`, `{"files": ["values.yaml", "/common.yaml"]}`},
	"project":        {`"a"`, `"b-{{cluster}}"`, `null`},
	"destination":    {`{"namespace": "x"}`, `{"name": "y", "namespace": "{{app}}"}`, `{"server": "https://z"}`},
	"syncPolicy":     {`{"automated": {"prune": true, "selfHeal": false}}`, `{"syncOptions": {"B": true, "A": "x"}}`, `{"syncOptions": ["C=d", "A=y"], "retry": {"limit": 2}}`},
	"labels":         {`{"a": "1", "b": "{{cluster}}"}`, `{"a": null}`},
	"paused":         {`true`, `false`},
	"onRemove":       {`"delete"`, `"confirm"`},
	"syncWave":       {`-3`, `0`},
}

var sourceChoices = []string{
	`{"repoURL": "https://c.example.com", "chart": "web", "targetRevision": "1", "helm": {"valuesObject": {"z": null, "a": {"y": 1, "b": [2]}}}}`,
	`{"path": "charts/web", "helm": {"valuesObject": {"z": 1, "a": 2}}}`,
	`{"path": "{{dir}}", "directory": {"recurse": true}}`,
}

func randomLayer(r *rand.Rand) []string {
	var members []string
	for _, key := range slices.Sorted(maps.Keys(layerChoices)) {
		if choices := layerChoices[key]; r.IntN(3) == 0 {
			members = append(members, fmt.Sprintf("%q: %s", key, choices[r.IntN(len(choices))]))
		}
	}
	return members
}

// randomApp keeps the parts apart, so that one cluster's entry can be drawn again.
type randomApp struct {
	base    []string
	entries [4]string
}

func newRandomApp(r *rand.Rand) randomApp {
	a := randomApp{base: append(randomLayer(r), `"source": `+sourceChoices[r.IntN(len(sourceChoices))])}
	for i := range a.entries {
		a.entries[i] = randomEntry(r, i)
	}
	return a
}

func randomEntry(r *rand.Rand, i int) string {
	return fmt.Sprintf(`"c%d": %s`, i, object(append(randomLayer(r), fmt.Sprintf(`"enabled": %t`, i == 0 || r.IntN(4) > 0))...))
}

func (a randomApp) text() string {
	return object(append(slices.Clone(a.base), `"clusters": `+object(a.entries[:]...))...)
}

func repoWith(appText string) files {
	return files{appFile: appText, "apps/web/values.yaml": "a: {c: 1}\n", "common.yaml": "k: v\n", "charts/web/Chart.yaml": "",
		"apps/other/.argocd.json": object(chart, onProd)}
}

func objectsOf(t *testing.T, appText string) map[string]string {
	t.Helper()
	result := repoWith(appText).run(Options{})
	if result.Failed() {
		t.Fatalf("%s\n%s", appText, result.Findings.Text(false))
	}
	objects := map[string]string{}
	for _, o := range result.Objects {
		objects[o.Name] = string(o.JSON)
	}
	return objects
}

// scramble writes a value with its keys shuffled and with random space, comments and trailing commas.
func scramble(r *rand.Rand, n *jsondoc.Node) string {
	if n.Len() == 0 {
		return n.JSON()
	}
	space := func() string { return []string{"", " ", "\t", "\r\n", "\n  ", " /* } */ ", " // ]\n"}[r.IntN(7)] }
	members, brackets := slices.Clone(n.Members), "[]"
	if n.Is(jsondoc.Object) {
		brackets = "{}"
		r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	}
	parts := make([]string, len(members))
	for i, m := range members {
		if parts[i] = space() + scramble(r, m.Value) + space(); n.Is(jsondoc.Object) {
			parts[i] = fmt.Sprintf("%s%q:%s", space(), m.Key, parts[i])
		}
	}
	return brackets[:1] + strings.Join(parts, ",") + []string{"", ","}[r.IntN(2)] + brackets[1:]
}

func TestKeyOrderAndFormattingNeverChangeTheOutput(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		text := newRandomApp(r).text()
		if scrambled := scramble(r, mustParse(t, []byte(text))); !maps.Equal(objectsOf(t, text), objectsOf(t, scrambled)) {
			t.Fatalf("these differ:\n%s\n%s", text, scrambled)
		}
	}
}

func TestOneClustersEntryChangesOnlyThatCluster(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	changed := 0
	for range 300 {
		a := newRandomApp(r)
		b, i := a, r.IntN(len(a.entries))
		b.entries[i] = randomEntry(r, i)
		before, after, name := objectsOf(t, a.text()), objectsOf(t, b.text()), fmt.Sprintf("web-c%d", i)
		if before[name] != after[name] {
			changed++
		}
		delete(before, name)
		if delete(after, name); !maps.Equal(before, after) {
			t.Fatalf("a change to c%d reached another cluster:\n%s\n%s", i, a.text(), b.text())
		}
	}
	if changed < 200 {
		t.Errorf("only %d edits changed anything, so the property was hardly tried", changed)
	}
}

// assertFullOrNone counts the enabled clusters by other means, and wants an Application for each, or an error and none.
func assertFullOrNone(t *testing.T, text []byte) (failed bool) {
	t.Helper()
	result := repoWith(string(text)).run(Options{})
	if result.Failed() {
		if len(result.Objects) > 0 || result.Findings.Text(false) == "" {
			t.Fatalf("a failure with %d objects from %q", len(result.Objects), text)
		}
		return true
	}
	var plain struct {
		Each     json.RawMessage
		Clusters map[string]struct{ Enabled bool }
	}
	if json.Unmarshal(text, &plain) == nil && plain.Each == nil {
		want := 1 // the other app
		for _, entry := range plain.Clusters {
			if entry.Enabled {
				want++
			}
		}
		if len(result.Objects) != want {
			t.Fatalf("%d objects, want %d, from %q", len(result.Objects), want, text)
		}
	}
	for _, o := range result.Objects {
		if !json.Valid(o.JSON) || bytes.ContainsRune(o.JSON, '\n') {
			t.Fatalf("%q gives %q", text, o.JSON)
		}
	}
	return false
}

func TestDamageGivesAFullResultOrNone(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	outcomes := map[bool]int{}
	for range 3000 {
		text := []byte(newRandomApp(r).text())
		at := r.IntN(len(text))
		switch r.IntN(4) {
		case 0:
			if text = text[:at]; !assertFullOrNone(t, text) {
				t.Fatalf("a file cut short passed: %q", text)
			}
		case 1:
			text[at] = byte(r.IntN(256))
		case 2:
			text = slices.Delete(text, at, min(at+1+r.IntN(30), len(text)))
		default:
			text = slices.Insert(text, at, []byte(`"{}[],:x 1`)[r.IntN(10)])
		}
		outcomes[assertFullOrNone(t, text)]++
	}
	if outcomes[true] < 100 || outcomes[false] < 100 {
		t.Errorf("both outcomes must be tried: %v", outcomes)
	}
}

func FuzzAppFile(f *testing.F) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 8 {
		f.Add([]byte(newRandomApp(r).text()))
	}
	f.Add([]byte(object(`"sources": [{"repoURL": "r", "ref": "v"}, {"repoURL": "c", "path": "."}], "each": {"directories": "../*"}, "applicationName": "{{vars.path}}", "patch": {"source": null}`, onProd)))
	f.Fuzz(func(t *testing.T, text []byte) { assertFullOrNone(t, text) })
}

func FuzzFleetFile(f *testing.F) {
	f.Add(object(inventory, `"defaults": {"paused": true}, "overrides": [{"match": "env=prod", "paths": ["apps/**"], "patch": {"sources": [1]}}], "stages": [{"name": "s", "match": ""}]`,
		`"teams": {"t": {"paths": ["apps"], "allow": {"projects": ["default", "{a,b}*"], "repos": ["!x", "*"]}}}`), object(chart, everywhere))
	f.Add(object(`"clusters": {"prod": {"zone": "z", "credentials": {"externalSecret": {"storeRef": "s", "key": "k"}}}}, "onRemove": "delete"`,
		`"projects": {"default": {"destinations": [{"match": "", "namespace": "*"}], "syncWindows": [{"kind": "deny", "schedule": "*", "duration": "1h", "clusters": ["p*"]}]}}`,
		`"teams": {"t": {"paths": ["**"], "allow": {"projects": ["default"]}}}`,
		`"environments": [{"team": "t", "match": "", "quota": {"cpu": 1}, "vault": {"address": "a", "auth": {"r": "{{team}}"}, "pullSecret": {"mount": "m", "path": "p"}}}]`), object(chart, onProd))
	f.Fuzz(func(t *testing.T, fleet, appText string) {
		fsys := files{fleetFile: fleet, appFile: appText}.fs()
		run := func() *Result {
			return Run(fsys, Options{RepoURL: configRepo}, Scope{AllZones: true, Advice: true, Details: true})
		}
		first, second := run(), run()
		sameBytes := func(a, b Object) bool { return bytes.Equal(a.JSON, b.JSON) && json.Valid(a.JSON) }
		if first.Failed() && len(first.Objects) > 0 || !slices.EqualFunc(first.Objects, second.Objects, sameBytes) || first.Findings.Text(false) != second.Findings.Text(false) {
			t.Fatalf("two runs differ, or a failure has objects:\n%s", first.Findings.Text(false))
		}
	})
}
