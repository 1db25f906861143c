package jsonedit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestABatchEqualsItsChangesOneByOne(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 1))
		one := func(options ...string) string { return options[r.IntN(len(options))] }
		var members []string
		var entries, keys []Path
		for i := range 6 {
			name := fmt.Sprint("c", i)
			if r.IntN(3) > 0 {
				members = append(members, fmt.Sprintf("%q: %s", name, one("{}", "null", `{"on": false}`, `{"x": 1}`, "{\n      \"x\": 1\n    }")))
			}
			if r.IntN(3) > 0 {
				entries, keys = append(entries, Key("all").Name(name)), append(keys, Key("all").Name(name).Key("on"))
			}
		}
		all := "{" + strings.Join(members, ", ") + "}"
		if len(members) > 0 && r.IntN(3) > 0 {
			all = "{\n    " + strings.Join(members, one(",\n    ", ", // remark\n    ")) + one("", ",", " // last") + "\n  }"
		}
		before := []byte("{\n  \"all\": " + all + "\n}\n")
		for _, change := range []struct {
			paths []Path
			one   func(*Document, Path)
			all   func(*Document, []Path)
		}{
			{keys, func(d *Document, p Path) { d.Set(p, Bool(true)) }, func(d *Document, p []Path) { d.SetAll(p, Bool(true)) }},
			{keys, (*Document).Delete, (*Document).DeleteAll},
			{entries, (*Document).Delete, (*Document).DeleteAll},
		} {
			want := edited(t, before, func(d *Document) {
				for _, path := range change.paths {
					change.one(d, path)
				}
			})
			// The order may decide where a line breaks.
			got := edited(t, before, func(d *Document) { change.all(d, change.paths) })
			if !slices.Equal(strings.Fields(string(got)), strings.Fields(string(want))) {
				t.Fatalf("seed %d: from\n%s\ngot\n%s\nwant\n%s", seed, before, got, want)
			}
		}
	}
}
