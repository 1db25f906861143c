package fetch

import (
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

func TestRevisionsOfACheckout(t *testing.T) {
	const url = "https://git.example.com/config.git"
	checkout := gittest.New(t)
	first, second := checkout.Commit(nil), checkout.Commit(nil)
	for name, commit := range map[string]string{
		"heads/behind": first, "remotes/origin/behind": second, "heads/ahead": second, "remotes/origin/ahead": first,
		"remotes/origin/theirs": first, "remotes/origin/HEAD": first, "tags/web/v1.2.0": first, "tags/v1.3.0": second,
	} {
		checkout.Git("update-ref", "refs/"+name, commit)
	}
	store := NewStore(t.Context(), Options{Checkouts: map[string]*gitrepo.Repo{url: {Dir: checkout.Dir}}})
	defer store.Close()
	for _, c := range []struct {
		revision, tagPrefix, commit string
		moving                      bool
	}{
		{"behind", "", second, true}, {"ahead", "", second, true}, {"theirs", "", first, true}, {"", "", first, true},
		{"1.*", "", second, true}, {"1.*", "web/", first, true}, {"v1.3.0", "", second, false}, {first[:9], "", first, false},
		{"v1.2.0", "web/", first, false},
	} {
		tree, err := store.Git(url, c.revision, c.tagPrefix)
		if err != nil || tree.Revision != c.commit || tree.Moving != c.moving {
			t.Errorf("%+v: got %+v, %v", c, tree, err)
		}
	}
}
