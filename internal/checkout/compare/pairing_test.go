package compare

import (
	"slices"
	"testing"
)

func TestEachItemIsInOnePair(t *testing.T) {
	pairs := NewPairs([]string{"a1", "b1", "b2", "c1", "d1"}, []string{"e9", "c2", "b3", "a2"})
	pairs.By(func(*string) string { return "" })
	pairs.By(func(item *string) string { return (*item)[:1] }) // two start with b, so neither is taken
	pairs.Where(func(before, after *string) bool { return *before > "b1" && *after == "b3" })
	var got []string
	for _, pair := range pairs.All() {
		text := "→"
		if pair.Before != nil {
			text = *pair.Before + text
		}
		if pair.After != nil {
			text += *pair.After
		}
		got = append(got, text)
	}
	if want := []string{"a1→a2", "c1→c2", "b2→b3", "b1→", "d1→", "→e9"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
