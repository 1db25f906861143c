package yamlout

import (
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Argo CD reads both of our formats with this YAML library.
func FuzzTextSurvivesYAMLAndJSON(f *testing.F) {
	for _, seed := range []string{"", "no", "Off", "~", "null", "1.10", "0x1F", "0o7", "1_000", "1e3", ".inf", "12:30", "2026-01-01", "<<", "=", "- a", "a: b", "a #b", "*x", "!t",
		"---", "a\n---\nb", " a\nb", "\na", "a\n\n", "a\r\nb", "\ta\n", "a \nb", "{{ x }}", "\x7f\u0085\u2028\ufeff\uffff", "😀", "\x00", `"\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > 150 { // YAML bounds a flow key, once escaped, at 1,024 characters
			return
		}
		value := jsondoc.NewString(text)
		tree := jsondoc.NewObject(jsondoc.M(text, jsondoc.NewArray(value, jsondoc.NewObject(jsondoc.M("k", value)))), jsondoc.M(text+"z", value))
		want := map[string]any{text: []any{text, map[string]any{"k": text}}, text + "z": text}
		asYAML, err := FromJSON(tree.AppendJSON(nil))
		if err != nil {
			t.Fatal(err)
		}
		for _, written := range [][]byte{asYAML, tree.AppendJSON(nil)} {
			var got map[string]any
			read, err := yaml.YAMLToJSON(written)
			if err != nil || json.Unmarshal(read, &got) != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q was written as\n%s\nand read as %s (%v)", text, written, read, err)
			}
		}
	})
}

func TestScalarsKeepTheirType(t *testing.T) {
	got, err := FromJSON([]byte(`{"a":[1.10,-0,true,null,{},[]],"b":"two\nlines\n"}`))
	if want := "a:\n- 1.10\n- -0\n- true\n- null\n- {}\n- []\nb: |\n  two\n  lines\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}
