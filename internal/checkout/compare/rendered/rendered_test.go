package rendered

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	udiff "github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func newSession(t *testing.T) *workload.Session {
	session := workload.NewSession(t.Context(), workload.Options{})
	t.Cleanup(session.Close)
	return session
}

// compareTemplates compares two charts that each hold one ConfigMap, with this under "data".
func compareTemplates(t *testing.T, session *workload.Session, before, after string) *compare.Workloads {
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
	report := compare.Compare(base, head, config.Revision)
	if err := New(report, session, baseFiles, config, everyObject).AddWorkloads(t.Context(), 1, func(int, int) {}); err != nil {
		t.Fatal(err)
	}
	w := report.With(everyObject)[0].Workloads
	if problems := w.Problems(); problems != nil {
		t.Fatal(problems)
	}
	return w
}

func TestRandomOutputIsNoChange(t *testing.T) {
	session := newSession(t)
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
			if w := compareTemplates(t, session, data, data); len(w.Resources) > 0 || w.Random != 1 {
				t.Fatalf("%s gives %+v", data, w)
			}
		}
	}
}

func TestAChangeBesideRandomOutputIsSeen(t *testing.T) {
	session := newSession(t)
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
		if w := compareTemplates(t, session, c.before, c.after); len(w.Resources) != 1 || !strings.Contains(w.Resources[0].Diff, c.want) {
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
		`{"kind": "Secret", "stringdata": {"a": "SECRET"}}`,
		`{"kind": "Secret", "spec": {"data": {"a": "SECRET"}}, "password": "SECRET"}`,
		`{"kind": "Secret", "metadata": {"name": "db", "data": {"a": "SECRET"}}}`,
		`{"kind": "Secret", "metadata": {"annotations": {"kapp.k14s.io/original": "SECRET"}}}`,
		`{"kind": "Object", "spec": {"list": {"kind": "SecretList", "items": [{"data": {"a": "SECRET"}}]}}}`,
		`{"kind": "ConfigMap", "data": {"secret.yaml": "kind: Secret\nstringData:\n  a: SECRET\n"}}`,
		`{"kind": "Object", "spec": {"manifests": [{"kind": "Secret", "data": {"a": "SECRET"}}]}}`,
	} {
		with := func(secret string) any {
			resource, err := manifest.FromJSON([]byte(strings.ReplaceAll(text, "SECRET", secret)))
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
	if got := strings.Count(diffLines(before.String(), after.String()), "\n+"); got != edited {
		t.Errorf("got %d added lines, want %d", got, edited)
	}
}

func TestTheHunksAreThoseOfAUnifiedDiff(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	headers := regexp.MustCompile(`(?m)^(@@|---|\+\+\+).*\n`)
	for range 300 {
		var before, after string
		for range 1 + random.IntN(40) {
			line := fmt.Sprintf("%d\n", random.IntN(4))
			before += strings.Repeat(line, min(1, random.IntN(12)))
			after += strings.Repeat(line, min(1, random.IntN(12)))
		}
		want := headers.ReplaceAllString(udiff.Unified("a", "b", before, after), "")
		if got := headers.ReplaceAllString(diffLines(before, after), ""); got != want {
			t.Fatalf("%q to %q gives\n%s\nwant\n%s", before, after, got, want)
		}
	}
}

func TestEditsOfRepeatingLinesGiveTheLaterText(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	old := make([]string, 4000)
	for i := range old {
		old[i] = fmt.Sprint(i % 7)
	}
	current := slices.Clone(old)
	random.Shuffle(len(current), reflect.Swapper(current))
	edited := slices.Clone(old)
	for _, edit := range slices.Backward(appendEdits(nil, old, current, lcs.Diff{End: len(old), ReplEnd: len(current)})) {
		edited = slices.Replace(edited, edit.Start, edit.End, current[edit.ReplStart:edit.ReplEnd]...)
	}
	if !slices.Equal(edited, current) {
		t.Error("the edits do not give the later text")
	}
}
