package serve

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

func TestTheListerAgreesWithGit(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	h, settings := newHost(t, httptest.NewTLSServer, nil), settingsOf(t, env{})
	h.Git("tag", "--annotate", "--message=v1", "v1.0.0")
	h.Git("branch", "feature/größe")
	h.Commit(nil)
	h.Git("tag", "light")
	h.Git("update-ref", "refs/pull/1/head", "HEAD")
	r, err := settings.remote(h.url+"/", secrets{})
	must(t, err)
	want, err := r.git.LsRemote(t.Context(), h.url)
	must(t, err)
	l := newLister(t.Context(), settings)
	if got, whole := l.ask(t.Context(), r); !whole || len(got) != 6 || !maps.Equal(got, want) {
		t.Errorf("got %v, and git lists %v", got, want)
	}

	var spoilt atomic.Bool
	h.intercept(func(w http.ResponseWriter, _ *http.Request) bool { return spoilt.CompareAndSwap(false, true) })
	if got, err := l.list(t.Context(), r); !maps.Equal(got, want) {
		t.Errorf("after an empty 200: %v, %v", got, err)
	}

	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url."+h.url+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", "https://"+h.address+"/other.git")
	if newLister(t.Context(), settingsOf(t, env{"GIT_CONFIG_COUNT": "1"})).client != nil {
		t.Error("the operator's insteadOf would be passed over")
	}
}

// With a tag missing, a range of versions would resolve to an older one.
func TestACutListingIsNotTakenAsWhole(t *testing.T) {
	commit := strings.Repeat("a", 40)
	text := "001e# service=git-upload-pack\n0000" + "003a" + commit + " HEAD\x00shallow\n" + "003a" + commit + " refs/tags/v1\n0000"
	if refs, whole := parseAdvertisement(text); !whole || !maps.Equal(refs, gitrepo.Refs{"HEAD": commit, "refs/tags/v1": commit}) {
		t.Fatalf("got %v, %v", refs, whole)
	}
	for length := range len(text) {
		if _, whole := parseAdvertisement(text[:length]); whole {
			t.Errorf("%q is taken as whole", text[:length])
		}
	}
}
