package rendered

import (
	"slices"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
)

func TestChangedKeys(t *testing.T) {
	if keys, err := changedKeys(argo.Version{}, []byte("a script"), []byte("a  script")); err == nil {
		t.Errorf("plain text, as in a file parameter, has the keys %q", keys)
	}
	for _, c := range []struct {
		before, after string
		want          []string
	}{
		{"a: 1\nb: {c: 2}\n", "\ufeff# note\r\nb:\r\n  c: 2\r\na: 1\r\n", nil},
		{"a: 1\nb: {c: 2}", "a: '1'\nb: {c: 3, d: null}", []string{"a", "b.c", "b.d"}},
		{"", "a: {}", []string{"a"}},
		{"a: 1", "a: 1\nlist: []\nlabels: {}", []string{"labels", "list"}},
		{"env: [{name: A}, {name: B}]", "env: [{name: B}, {name: A}]", []string{"env"}},
	} {
		if got, err := changedKeys(argo.Version{}, []byte(c.before), []byte(c.after)); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q to %q: got %q, %v; want %q", c.before, c.after, got, err, c.want)
		}
	}
	for version, want := range map[argo.Version]int{{Major: 3, Minor: 4}: 0, {Major: 3, Minor: 5}: 1} {
		if got, err := changedKeys(version, []byte("a: 1\n---\nb: 1"), []byte("a: 1\n---\nb: 2")); err != nil || len(got) != want {
			t.Errorf("a second document under Argo CD %s gives %q, %v", version, got, err)
		}
	}
}
