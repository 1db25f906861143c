package jsondoc

import (
	"reflect"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

func FuzzBothParsersGiveOneTree(f *testing.F) {
	for _, text := range []string{
		` { "b" : [1.50, true, null, {}, [ ]], "a\u00e9": {"c": "{{d}}\n"} } `, `"text"`, `{"a": 1, "a": 2}`,
		`{"a": "\ud800"}`, "{\"a\": \"\xff\"}", `[1,]`, `{} {}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file := &diag.File{Path: "a.json", Text: []byte(text)}
		strict, err := readStrict(file.Text, file)
		if err != nil || tooDeepAt(file.Text) >= 0 {
			return
		}
		var findings diag.List
		if lenient := parseLenient(file, &findings); len(findings) > 0 || !reflect.DeepEqual(strict, lenient) {
			t.Errorf("the trees of %s differ; %s", text, findings.Text(false))
		}
	})
}
