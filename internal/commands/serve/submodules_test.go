package serve

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

// addSubmodule commits a submodule that is not checked out. Without a URL, .gitmodules lacks it.
func (h *host) addSubmodule(t *testing.T, dir, url, commit string) {
	must(t, os.MkdirAll(filepath.Join(h.Dir, dir), 0o750))
	h.Git("update-index", "--add", "--cacheinfo", "160000,"+commit+","+dir)
	modules := ""
	if url != "" {
		modules = fmt.Sprintf("[submodule \"a.b\"]\n\tpath = %s\n\turl = %s\n", dir, url)
	}
	h.Commit(files{".gitmodules": modules})
}

// A submodule is fetched within a slot for expansions, so one that hangs stands for any slow expansion.
func TestASlowRepoFreesItsSlotsAndDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	h, inner := newHost(t, httptest.NewServer, webApp("")), newHost(t, httptest.NewServer, nil)
	h.addSubmodule(t, "inner", inner.url, inner.Git("rev-parse", "HEAD"))
	arrived, release := inner.holdFirst(isFetch)
	defer release()
	settings := settingsOf(t, env{"AUTH_TOKEN": authToken, "ALLOWED_REPOS": "http://127.0.0.1:*/*"})
	s, stopWork := newServer(settings, t.TempDir(), slog.New(slog.DiscardHandler))
	web := httptest.NewServer(s.routes())
	defer web.Close()
	held := (&service{url: web.URL}).callLater(inputs{"repo": h.url})
	<-arrived
	if taken := len(s.expansions.slots); taken != 1 {
		t.Errorf("%d expansions run", taken)
	}
	stopWork()
	(<-held).want(t, http.StatusServiceUnavailable, "cancelled")
	if taken := len(s.expansions.slots) + len(s.fetches.slots); taken > 0 {
		t.Errorf("%d slots are still taken", taken)
	}
}

func TestASubmoduleIsFetchedOrFailsTheCall(t *testing.T) {
	t.Parallel()
	h, s := newHost(t, httptest.NewServer, webApp("")), startService(t, nil)
	inner := newHost(t, httptest.NewServer, webApp(`"name": "inner",`))
	pinned := inner.Git("rev-parse", "HEAD")
	inner.Commit(webApp(`"name": "later",`))
	given := inputs{"repo": h.url}

	h.addSubmodule(t, "vendor/inner", inner.url, pinned)
	inner.intercept(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusBadGateway); return true })
	s.call(given).want(t, http.StatusBadGateway, "the submodule vendor/inner")
	s.call(inputs{"repo": h.url, "dir": "apps"}).want(t, http.StatusOK, "web-prod")
	inner.before.Store(nil)
	s.call(given).want(t, http.StatusOK, "web-prod", "inner-prod", `"path":"vendor/inner/apps/web"`)
	s.call(inputs{"repo": h.url, "dir": "vendor/inner/apps"}).want(t, http.StatusOK, "inner-prod")

	h.addSubmodule(t, "vendor/inner", "http://"+inner.address+"/not/allowed.git", pinned)
	s.call(given).want(t, http.StatusForbidden, "the submodule vendor/inner", "ALLOWED_REPOS")
	h.addSubmodule(t, "vendor/inner", "", pinned)
	s.call(given).want(t, http.StatusUnprocessableEntity, ".gitmodules has no URL for vendor/inner")
}
