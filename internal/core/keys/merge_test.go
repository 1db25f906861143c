package keys

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

func TestMergingManyAtOnceEqualsMergingInTurn(t *testing.T) {
	adding := []string{
		`{"vars": {"v%d": "%d"}}`,
		`{"source": {"helm": {"parameters": [{"name": "p%d", "value": "%d"}]}}}`,
		`{"source": {"helm": {"valuesObject": {"a": {"k%d": %d}}}}}`,
		`{"values": {"moreFiles": ["%d-%d"]}}`,
		`{"syncPolicy": {"syncOptions": ["O%d=%d"], "automated": {"prune": true}}}`,
	}
	replacing := []string{`{"vars": null}`, `{"values": false}`, `{"source": {"helm": {"parameters": [], "valuesObject": {"a": 1}}}}`,
		`{"syncPolicy": {"syncOptions": [], "automated": {}}}`, `{"source": {"helm": {"valuesObject": {"a": null}}}}`}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var layers []*jsondoc.Node
		var want *jsondoc.Node
		for range 1 + random.IntN(150) {
			text := fmt.Sprintf(adding[random.IntN(len(adding))], random.IntN(9), random.IntN(99))
			if random.IntN(30) == 0 {
				text = replacing[random.IntN(len(replacing))]
			}
			layer, err := jsondoc.FromJSON([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			layers, want = append(layers, layer, nil), Layer.Merge(want, layer)
		}
		if got := Layer.MergeAll(layers); got.JSON() != want.JSON() {
			t.Fatalf("seed %d:\n got %s\nwant %s", seed, got.JSON(), want.JSON())
		}
	}
}
