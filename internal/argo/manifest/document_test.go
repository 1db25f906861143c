package manifest

import (
	"reflect"
	"testing"
)

func FuzzParseYAMLGivesWhatParseGives(f *testing.F) {
	for _, rest := range []string{
		"a: [1, '1', yes, null, {}, [], 0x10, 010, 2001-01-01]", "a: [1.0, 1e3, .inf]", "a: 18446744073709551615",
		"{1: a}", "1: a\ntrue: b", "a: !!binary /w==", "a: !!timestamp 2001-01-01", "a: &x {b: 1}\nc: {<<: *x, d: 2}",
		"a: 1\na: 2", "a: |+\n  text\n\n", "a: |\r\n  text\r\n", "---\nkind: B", "...\nkind: B", "a: [", "kind: null",
		`a: "\u2028<\0"`,
	} {
		f.Add("kind: A\n" + rest)
	}
	f.Add("")
	f.Add("[kind]")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseYAML(text)
		want, wantErr := Parse([]byte("#\n" + text + "\n"))
		if !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
			t.Errorf("got %#v, %v; want %#v, %v", got, err, want, wantErr)
		}
	})
}
