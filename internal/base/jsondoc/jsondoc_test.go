package jsondoc

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

func parse(t *testing.T, path, text string) *Node {
	t.Helper()
	var findings diag.List
	n := Parse(&diag.File{Path: path, Text: []byte(text)}, &findings)
	if len(findings) > 0 {
		t.Fatal(findings.Text(false))
	}
	return n
}

func TestAValueKeepsItsOriginThroughAMerge(t *testing.T) {
	merged := Overlay(parse(t, "first", "{\"a\": {\"x\": 1,\n\"y\": 2}}"), parse(t, "second", "\n\n{\"a\": {\"y\": 3}}"))
	x, y := merged.Get("a", "x"), merged.Get("a", "y")
	if got := []string{x.At.String(), y.At.String(), y.KeyPos().String(), y.Overrode.At.String()}; !reflect.DeepEqual(got, []string{"first:1:13", "second:3:13", "second:3:8", "first:2:6"}) {
		t.Error(got)
	}
}

func TestMergePatch(t *testing.T) {
	for _, c := range [][3]string{
		{`{"a":1,"b":{"c":2,"d":3}}`, `{"a":null,"b":{"c":null,"e":4}}`, `{"b":{"d":3,"e":4}}`},
		{`{"a":[1,2]}`, `{"a":[null]}`, `{"a":[null]}`},
		{`{"a":1}`, `{"a":{"b":{"c":null}}}`, `{"a":{"b":{}}}`},
		{`{"a":null}`, `{}`, `{"a":null}`},
	} {
		if got := MergePatch(parse(t, "", c[0]), parse(t, "", c[1])).JSON(); got != c[2] {
			t.Errorf("%s patched by %s is %s", c[0], c[1], got)
		}
	}
}

func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{"b": [1, 2e3, "\u00e9\ud83d\ude00"], "a": {"": null}}`, `[1,] // x`, `{"a": 1, "a": 2}`, `"\ud800"`, "/*", `{"a"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var findings diag.List
		n := Parse(&diag.File{Text: text}, &findings)
		if report := findings.Text(false); report != "" {
			return
		}
		var want, got any
		if json.Unmarshal(text, &want) == nil && (json.Unmarshal(n.AppendJSON(nil), &got) != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("%q is read as %s", text, n.JSON())
		}
		if again, err := FromJSON(n.AppendJSON(nil)); err != nil || again.JSON() != n.JSON() {
			t.Errorf("%s does not come back: %v", n.JSON(), err)
		}
	})
}
