package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func pack(t *testing.T, files map[string]string) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	var err error
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content := files[name]
		err = errors.Join(err, packed.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, writeErr := packed.Write([]byte(content))
		err = errors.Join(err, writeErr)
	}
	if err := errors.Join(err, packed.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

// serveRepo serves an index that lists web 1.0.0 at archiveURL, and hands other requests to archive.
func serveRepo(t *testing.T, archiveURL string, archive http.HandlerFunc) string {
	t.Helper()
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(t.TempDir(), "repositories.yaml"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/index.yaml" {
			archive(w, r)
			return
		}
		fmt.Fprintf(w, "entries: {web: [{version: 1.0.0, urls: [%q]}]}", archiveURL)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func chartFile(t *testing.T, store *Store, url, version string, passCredentials bool) string {
	t.Helper()
	tree, err := store.Chart(url, "web", version, passCredentials)
	if err != nil {
		return err.Error()
	}
	data, err := tree.ReadFile("Chart.yaml")
	if err != nil {
		return err.Error()
	}
	return string(data)
}

func TestChartIsFetchedOnceAndSharedByRuns(t *testing.T) {
	var downloads atomic.Int32
	archive := pack(t, map[string]string{"web/Chart.yaml": "good", "web/../../Chart.yaml": "outside", "/Chart.yaml": "outside"})
	url := serveRepo(t, "web.tgz", func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = w.Write(archive)
	})
	options := Options{CacheDir: t.TempDir()}
	var callers sync.WaitGroup
	for range 3 { // runs at the same time
		store := NewStore(t.Context(), options)
		for i := range 20 {
			callers.Go(func() {
				if got := chartFile(t, store, url, []string{"1.0.0", "1.x"}[i%2], false); got != "good" {
					t.Error(got)
				}
			})
		}
	}
	callers.Wait()
	cold := downloads.Load()
	if got := chartFile(t, NewStore(t.Context(), options), url, "1.0.0", false); got != "good" || cold > 3 || downloads.Load() != cold {
		t.Errorf("got %q after %d downloads for three runs, and %d with a fourth", got, cold, downloads.Load())
	}
}

func TestAVersionOfTwoPartsIsLookedUpEachRun(t *testing.T) {
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(t.TempDir(), "repositories.yaml"))
	var patch atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/index.yaml" {
			fmt.Fprintf(w, "entries: {web: [{version: 1.0.%d, urls: [web.tgz]}]}", patch.Load())
		} else {
			_, _ = w.Write(pack(t, map[string]string{"web/Chart.yaml": fmt.Sprint(patch.Load())}))
		}
	}))
	defer server.Close()
	options := Options{CacheDir: t.TempDir()}
	for _, want := range []string{"0", "1"} {
		if got := chartFile(t, NewStore(t.Context(), options), server.URL, "1.0", false); got != want {
			t.Errorf("got the chart 1.0.%s, want 1.0.%s", got, want)
		}
		patch.Add(1)
	}
}

func TestFailedDownloadLeavesNothingInTheCache(t *testing.T) {
	archive := pack(t, map[string]string{"web/Chart.yaml": "good"})
	for want, failure := range map[string]http.HandlerFunc{
		"gzip: invalid header": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Please log in</html>") },
		"unexpected EOF":       func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive[:len(archive)-9]) },
		"web.tgz answered 403": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"no answer in 2s":      func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		var recovered atomic.Bool
		url := serveRepo(t, "web.tgz?signature=secret", func(w http.ResponseWriter, r *http.Request) {
			if !recovered.Load() {
				failure(w, r)
				return
			}
			_, _ = w.Write(archive)
		})
		cache := t.TempDir()
		got := chartFile(t, NewStore(t.Context(), Options{CacheDir: cache, Timeout: 2 * time.Second}), url, "1.0.0", false)
		if !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("got %q, want %q and no signature", got, want)
		}
		recovered.Store(true)
		if got := chartFile(t, NewStore(t.Context(), Options{CacheDir: cache}), url, "1.0.0", false); got != "good" {
			t.Errorf("after %q: %s", want, got)
		}
	}
}

func TestPasswordGoesToAnotherHostOnlyIfAsked(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		_, _ = w.Write(pack(t, map[string]string{"web/Chart.yaml": "saw " + password}))
	}))
	defer elsewhere.Close()
	url := serveRepo(t, elsewhere.URL+"/web.tgz", http.NotFound)
	settings := fmt.Sprintf("repositories: [{name: own, url: '%s/', username: ci, password: secret}]", url)
	if err := os.WriteFile(os.Getenv("HELM_REPOSITORY_CONFIG"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	store := NewStore(t.Context(), Options{CacheDir: t.TempDir()})
	for pass, want := range map[bool]string{false: "saw ", true: "saw secret"} {
		if got := chartFile(t, store, url, "1.0.0", pass); got != want {
			t.Errorf("passCredentials %t: got %q, want %q", pass, got, want)
		}
	}
}

func TestABusyServerIsAskedAgain(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		var asked atomic.Int32
		url := serveRepo(t, "web.tgz", func(w http.ResponseWriter, r *http.Request) {
			if asked.Add(1) == 1 {
				w.WriteHeader(status)
			}
			_, _ = w.Write(pack(t, map[string]string{"web/Chart.yaml": r.UserAgent()}))
		})
		if got := chartFile(t, NewStore(t.Context(), Options{}), url, "1.0.0", false); got != "argocd-fanout" {
			t.Errorf("after %d: %s", status, got)
		}
	}
}

func TestASignedRepositoryWithAJSONIndex(t *testing.T) {
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(t.TempDir(), "repositories.yaml"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.RequestURI {
		case "/stable/index.yaml?sig=secret/":
			fmt.Fprint(w, `{"entries": {"web": [{"version": "1.0.0", "urls": ["all\/web.tgz"], "icon": "\ud83d\ude00"}]}}`)
		case "/stable/all/web.tgz?sig=secret/":
			_, _ = w.Write(pack(t, map[string]string{"web/Chart.yaml": "good"}))
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	store := NewStore(t.Context(), Options{})
	for _, path := range []string{"/stable?sig=secret/", "/stable/?sig=secret/"} {
		if got := chartFile(t, store, server.URL+path, "1.0.0", false); got != "good" {
			t.Errorf("%s: %s", path, got)
		}
		if got := chartFile(t, store, server.URL+path, "2.0.0", false); strings.Contains(got, "secret") {
			t.Errorf("the signature shows in %q", got)
		}
	}
}
