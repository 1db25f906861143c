package gitrepo

import (
	"maps"
	"strings"
	"testing"
)

// With a tag missing, a range of versions would resolve to an older one.
func TestACutListingIsNotTakenAsWhole(t *testing.T) {
	commit := strings.Repeat("a", 40)
	text := "001e# service=git-upload-pack\n0000" + "003a" + commit + " HEAD\x00shallow\n" + "003a" + commit + " refs/tags/v1\n0000"
	if refs, whole := parseAdvertisement(text); !whole || !maps.Equal(refs, Refs{"HEAD": commit, "refs/tags/v1": commit}) {
		t.Fatalf("got %v, %v", refs, whole)
	}
	for length := range len(text) {
		if _, whole := parseAdvertisement(text[:length]); whole {
			t.Errorf("%q is taken as whole", text[:length])
		}
	}
}

func TestASubmodulesURLIsTakenFromItsHolders(t *testing.T) {
	for _, c := range [][3]string{
		{"https://h/shop/web.git", "../lib.git", "https://h/shop/lib.git"},
		{"https://h/shop/web.git/", "../../../lib", "https://h/lib"},
		{"git@h:shop/web.git", "../lib.git", "git@h:shop/lib.git"},
		{"git@h:shop/web.git", "https://other/lib", "https://other/lib"},
	} {
		if got := resolveURL(c[0], c[1]); got != c[2] {
			t.Errorf("%s from %s is %s", c[1], c[0], got)
		}
	}
}
