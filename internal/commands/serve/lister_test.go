package serve

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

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
	l := gitrepo.NewLister(t.Context(), r.git, time.Minute)
	failingGit := gitrepo.Git{Env: []string{"GIT_ALLOW_PROTOCOL=none"}}
	if got, err := l.List(t.Context(), failingGit, r.url, ""); len(got) != 6 || !maps.Equal(got, want) {
		t.Errorf("got %v, %v, and git lists %v", got, err, want)
	}

	var spoilt atomic.Bool
	h.intercept(func(w http.ResponseWriter, _ *http.Request) bool { return spoilt.CompareAndSwap(false, true) })
	if got, err := l.List(t.Context(), r.git, r.url, ""); !maps.Equal(got, want) {
		t.Errorf("after an empty 200: %v, %v", got, err)
	}

	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url."+h.url+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", "https://"+h.address+"/other.git")
	if _, err := gitrepo.NewLister(t.Context(), gitrepo.Git{}, time.Minute).List(t.Context(), failingGit, r.url, ""); err == nil {
		t.Error("the operator's insteadOf would be passed over")
	}
}
