package extract

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// randomValues has few keys and values, so that two draws overlap in every way.
func randomValues(random *rand.Rand, depth int) map[string]any {
	values := map[string]any{}
	for _, key := range []string{"a", "b", "on"} {
		leaves := []any{nil, 1, "1", "no", "two\nlines\n", []any{1}, map[string]any{}}
		if n := random.IntN(2 * len(leaves)); n < len(leaves) {
			values[key] = leaves[n]
		} else if depth > 0 && n > len(leaves) {
			values[key] = randomValues(random, depth-1)
		}
	}
	return values
}

// A cluster that is switched off, or joins later, is never rendered. So the files must be right by themselves.
func TestTheFilesMergeToTheValues(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var all []*jsondoc.Node
		for range 1 + random.IntN(3) {
			encoded, _ := json.Marshal(randomValues(random, 2))
			values, _ := jsondoc.FromJSON(encoded)
			all = append(all, values)
		}
		shared, stays := common(all, majority), maskOf("a", "b")
		for _, values := range all {
			merged := jsondoc.NewObject()
			for _, part := range []*jsondoc.Node{shared, beyond(values, shared)} {
				merged = jsondoc.Overlay(merged, throughYAML(t, part, all[0].JSON()))
			}
			rejoined := jsondoc.Overlay(outside(values, stays), within(values, stays)).Or(jsondoc.NewObject())
			if !isSame(merged, values) || !isSame(rejoined, values) {
				t.Fatalf("seed %d: %s became %s and %s", seed, values.JSON(), merged.JSON(), rejoined.JSON())
			}
		}
	}
}

func throughYAML(t *testing.T, values *jsondoc.Node, original string) *jsondoc.Node {
	t.Helper()
	if values == nil {
		return nil
	}
	text, err := asYAML(values, original)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := argo.ParseValuesDocument(text)
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return parsed
}
