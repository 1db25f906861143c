package serve

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestCallsForOneCommitShareOneShallowFetch(t *testing.T) {
	h, s := newHost(t, httptest.NewServer, nil), startService(t, nil)
	h.Commit(webApp(`"applicationName": "web-{{vars.n}}",`))
	answers := make([]answer, 40)
	var callers sync.WaitGroup
	for i := range answers {
		callers.Go(func() { answers[i] = s.call(inputs{"repo": h.url, "vars": inputs{"n": i % 4}}) })
	}
	callers.Wait()
	for i, got := range answers {
		got.want(t, http.StatusOK, fmt.Sprintf(`"web-%d"`, i%4))
	}
	if got := h.fetches.Load(); got != 1 {
		t.Errorf("%d fetches", got)
	}
	_, err := os.Stat(filepath.Join(s.dir, cacheFolder, "1", "repo", "shallow"))
	must(t, err)
}

func TestEveryCallResolvesTheRevision(t *testing.T) {
	h, s := newHost(t, httptest.NewServer, webApp("")), startService(t, nil)
	given := inputs{"repo": h.url}
	s.call(given).want(t, http.StatusOK, "web-prod")
	s.call(given).want(t, http.StatusOK, "web-prod")
	h.Commit(files{webFile: "{"})
	s.call(given).want(t, http.StatusUnprocessableEntity, "[syntax]")
	s.call(given).want(t, http.StatusUnprocessableEntity, "[syntax]")
	h.Commit(webApp(`"name": "shop",`))
	s.call(given).want(t, http.StatusOK, "shop-prod")
	s.send(http.MethodGet, "/metrics", "", "").want(t, http.StatusOK,
		`argocd_fanout_cache_lookups_total{result="hit"} 2`, `argocd_fanout_call_duration_seconds_count{status="422"} 2`,
		`argocd_fanout_git_duration_seconds_count{command="fetch",result="ok"} 3`,
		`argocd_fanout_git_duration_seconds_count{command="ls-remote",result="ok"} 5`, "go_goroutines")
}

func TestAFailureOfTheServerIsNeitherHiddenNorKept(t *testing.T) {
	h, s := newHost(t, httptest.NewServer, webApp("")), startService(t, nil)
	fail := func(which func(*http.Request) bool) {
		h.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			fails := which(r)
			if fails {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			return fails
		})
	}
	given := inputs{"repo": h.url}
	fail(isFetch)
	s.call(given).want(t, http.StatusBadGateway, "git fetch", "503")
	h.before.Store(nil)
	s.call(given).want(t, http.StatusOK)
	fail(func(*http.Request) bool { return true })
	s.call(given).want(t, http.StatusBadGateway, "git ls-remote", "503")
}

func TestACopyThatWasRemovedIsFetchedAgain(t *testing.T) {
	h, s := newHost(t, httptest.NewServer, webApp("")), startService(t, env{"CACHE_MEMORY_MIB": "0"})
	given := inputs{"repo": h.url}
	s.call(given).want(t, http.StatusOK)
	must(t, os.RemoveAll(filepath.Join(s.dir, cacheFolder)))
	s.call(given).want(t, http.StatusInternalServerError)
	s.call(given).want(t, http.StatusOK, "web-prod")
}

func TestDiskIsBounded(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	ballast := func(kib int) files {
		noise := make([]byte, kib<<10)
		_, _ = random.Read(noise)
		return files{"ballast": hex.EncodeToString(noise)}
	}
	h, s := newHost(t, httptest.NewServer, webApp("")), startService(t, env{"CACHE_DISK_MIB": "1"})
	given := inputs{"repo": h.url}
	for range 5 {
		h.Commit(ballast(300))
		s.call(given).want(t, http.StatusOK)
		if used := diskUse(s.dir); used > 1<<20 || used < 300<<10 {
			t.Errorf("%d bytes on disk, want the latest commits within 1 MiB", used)
		}
	}
	h.Commit(ballast(1200))
	for range 2 {
		s.call(given).want(t, http.StatusInsufficientStorage, "larger than CACHE_DISK_MIB (1)")
	}
	if used := diskUse(s.dir); used > 1<<20 {
		t.Errorf("%d bytes on disk after the refusal", used)
	}
	if got := h.fetches.Load(); got != 6 {
		t.Errorf("%d fetches, want one for each of 6 commits", got)
	}
}

func TestRepliesLastUsedAreKeptWithinTheLimit(t *testing.T) {
	cache := newCache[reply](10_000)
	put := func(key string, r *reply) { cache.put(key, r, r.size(key)) }
	sized := func(bytes int) *reply { return &reply{body: make([]byte, bytes)} }
	put("a", sized(4000))
	put("b", &reply{refusal: &refusal{Message: strings.Repeat("b", 4000)}})
	cache.get("a")
	put("c", sized(4000))
	put("too large", sized(10_000))
	for key, want := range map[string]bool{"a": true, "b": false, "c": true, "too large": false} {
		if got := cache.get(key) != nil; got != want {
			t.Errorf("%s is kept: %v", key, got)
		}
	}
	if size := cache.size(); size < 8000 || size > 10_000 {
		t.Errorf("size = %d", size)
	}
}
