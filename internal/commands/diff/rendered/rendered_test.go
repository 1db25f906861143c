package rendered

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/aymanbagabas/go-udiff"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// compareTemplates compares two charts that each hold one ConfigMap, with this under "data".
func compareTemplates(t *testing.T, before, after string) *diff.Workloads {
	t.Helper()
	config := workload.ConfigRepo{URL: "https://git.example.com/config.git", Revision: "main"}
	state := func(data string) (fstest.MapFS, *expand.Result) {
		files := fstest.MapFS{
			"web/.argocd.json":       {Data: []byte(`{"source": {"path": "web"}, "clusters": {"dev": {"enabled": true}}}`)},
			"web/Chart.yaml":         {Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")},
			"web/templates/map.yaml": {Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  " + data + "\n")},
		}
		return files, expand.Run(files, expand.Options{RepoURL: config.URL}, expand.Scope{})
	}
	baseFiles, base := state(before)
	headFiles, head := state(after + "\n# so that the inputs differ")
	config.Files = headFiles
	session := workload.NewSession(t.Context(), workload.Options{})
	defer session.Close()
	report := diff.Compare(base, head, config.Revision)
	if err := New(report, session, baseFiles, config).AddWorkloads(t.Context(), 1, func(int, int) {}); err != nil {
		t.Fatal(err)
	}
	w := report.All[0].Workloads
	if problems := w.Problems(); problems != nil {
		t.Fatal(problems)
	}
	return w
}

func TestRandomOutputIsNoChange(t *testing.T) {
	for _, data := range []string{
		`a: {{ randAlphaNum 16 | quote }}`,
		`a: {{ randAscii 16 | quote }}`,
		`a: {{ randBytes 16 | quote }}`,
		`a: {{ uuidv4 }}`,
		`a: {{ randInt 0 1000000000 }}`,
		`a: {{ now | quote }}`,
		`a: {{ genPrivateKey "ecdsa" | quote }}`,
		`a: {{ genPrivateKey "ecdsa" | b64enc }}`,
		`a: {{ randAlphaNum 16 | b64enc }}`,
		`{{ randAlpha 12 }}: key`,
		`a: [one, {{ randAlpha 12 }}]`,
	} {
		for range 20 {
			if w := compareTemplates(t, data, data); len(w.Resources) > 0 || w.Random != 1 {
				t.Fatalf("%s gives %+v", data, w)
			}
		}
	}
}

func TestAChangeBesideRandomOutputIsSeen(t *testing.T) {
	const random = "{{ randAlphaNum 16 }}"
	for _, c := range []struct{ before, after, want string }{
		{`a: "db://u:` + random + `@old"`, `a: "db://u:` + random + `@new"`, "+  a: db://u:(random)@new\n"},
		{`a: "x ` + random + `\ny ` + random + `"`, `a: "x ` + random + `\nnew\ny ` + random + `"`, "+    new\n"},
		{"a: x" + random, "a: fixed", "-  a: (random)\n+  a: fixed\n"},
		{"a: fixed", "a: x" + random, "-  a: fixed\n+  a: (random)\n"},
		{"a: old=" + random, "a: new=" + random, "-  a: old=(random)\n+  a: new=(random)\n"},
		{"a: first" + random, "a: other" + random, "+  a: (random, changed)\n"},
		{"a: x" + random + "/first", "a: x" + random + "/others", "+  a: (random, changed)\n"},
		{`a: {{ printf "db://u:%s@a/db" (randAlphaNum 16) | b64enc }}`, `a: {{ printf "db://u:%s@b/db" (randAlphaNum 16) | b64enc }}`, "+  a: (random, changed)\n"},
		{`a: {{ printf "%smode: old\n%s" (genPrivateKey "ecdsa") (randAlpha 16) | quote }}`, `a: {{ printf "%smode: new\n%s" (genPrivateKey "ecdsa") (randAlpha 16) | quote }}`, "+    mode: new\n"},
		{"a: b", "a: b\n  c: x" + random, "+  c: (random)\n"},
	} {
		if w := compareTemplates(t, c.before, c.after); len(w.Resources) != 1 || !strings.Contains(w.Resources[0].Diff, c.want) {
			t.Errorf("%s to %s gives %+v, want %q", c.before, c.after, w, c.want)
		}
	}
}

func TestSeededRandomTextIsNoChange(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, alphabet := range []string{"0123456789", "0123456789abcdef", "abcdefghijklmnopqrstuvwxyz"} {
		for _, format := range []string{"%s", "key=%s", "token%send", "db://u:%s@host/db"} {
			for round := range 2000 {
				var renders [4]string
				for i := range renders {
					word := make([]byte, 10+random.IntN(3))
					for j := range word {
						word[j] = alphabet[random.IntN(len(alphabet))]
					}
					if renders[i] = fmt.Sprintf(format, word); round%2 == 0 {
						renders[i] = base64.StdEncoding.EncodeToString([]byte(renders[i]))
					}
				}
				if old, current := new(masker).text(samples[string](renders[:2]), samples[string](renders[2:])); old != current {
					t.Fatalf("%q gives %q and %q", renders, old, current)
				}
			}
		}
	}
}

func TestAClockThatTicksBetweenRendersIsNoChange(t *testing.T) {
	for ticks := range 1 << 3 {
		second := 58
		var renders [4]string // in the order of their making: base, head, base, head
		for i := range renders {
			renders[i] = fmt.Sprintf("at 10:%02d:%02d", second/60, second%60)
			second += ticks >> i & 1
		}
		if old, current := new(masker).text(samples[string]{renders[0], renders[2]}, samples[string]{renders[1], renders[3]}); old != current {
			t.Errorf("%q gives %q and %q", renders, old, current)
		}
	}
}

func TestSecretsAreHiddenWhereverTheyLie(t *testing.T) {
	for _, text := range []string{
		`{"kind": "Secret", "data": {"a": "SECRET"}}`,
		`{"kind": "Secret", "stringData": {"a": {"SECRET": 1}}}`,
		`{"kind": "Secret", "data": "SECRET"}`,
		`{"kind": "Secret", "metadata": {"annotations": {"` + lastApplied + `": "SECRET"}}}`,
		`{"kind": "Object", "spec": {"manifests": [{"kind": "Secret", "data": {"a": "SECRET"}}]}}`,
	} {
		with := func(secret string) any {
			resource, err := manifest.FromJSON([]byte(strings.Replace(text, "SECRET", secret, 1)))
			if err != nil {
				t.Fatal(err)
			}
			return map[string]any(resource)
		}
		for _, sides := range [][2]any{{with("hunter2"), with("hunter3")}, {nil, with("hunter2")}, {with("hunter2"), nil}} {
			if got, err := diffYAML(hideSecrets(sides[0], sides[1])); err != nil || strings.Contains(got, "hunter") || !strings.Contains(got, "(hidden") {
				t.Errorf("%s gives %v\n%s", text, err, got)
			}
		}
		if old, current := hideSecrets(with("same"), with("same")); !reflect.DeepEqual(old, current) {
			t.Errorf("%s differs from itself", text)
		}
	}
}

func TestManyScatteredEditsStaySmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var before, after strings.Builder
	edited := 0
	for i := range 5000 {
		fmt.Fprintf(&before, "key%d: old\n", i)
		if random.IntN(10) == 0 {
			edited++
			fmt.Fprintf(&after, "key%d: new\n", i)
		} else {
			fmt.Fprintf(&after, "key%d: old\n", i)
		}
	}
	if applied, err := udiff.Apply(before.String(), lineEdits(before.String(), after.String())); err != nil || applied != after.String() {
		t.Fatalf("the edits do not give the later text: %v", err)
	}
	if text, err := diffLines(before.String(), after.String()); err != nil || strings.Count(text, "\n+") != edited {
		t.Errorf("got %d added lines and %v, want %d", strings.Count(text, "\n+"), err, edited)
	}
}
