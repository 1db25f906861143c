package fetch

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestADamagedEntryIsFetchedAgainOrNamed(t *testing.T) {
	remote := gittest.New(t)
	commit := remote.Commit(map[string]string{"Chart.yaml": "good"})
	const gitURL = "https://git.example.com/web.git"
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url."+remote.URL()+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", gitURL)
	charts := serveRepo(t, "web.tgz", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(pack(t, map[string]string{"web/Chart.yaml": "good"}))
	})
	for name, c := range map[string]struct {
		entries string
		open    func(*Store) (*Tree, error)
	}{
		"chart":  {"files/*", func(s *Store) (*Tree, error) { return s.Chart(charts, "web", "1.x", false) }},
		"branch": {"files/*", func(s *Store) (*Tree, error) { return s.Git(gitURL, "main", "") }},
		"commit": {"git/*/*/objects/??/*", func(s *Store) (*Tree, error) { return s.Git(gitURL, commit, "") }},
	} {
		cache := t.TempDir()
		run := func(offline bool, want string) {
			t.Helper()
			store := NewStore(t.Context(), Options{CacheDir: cache, Offline: offline})
			defer store.Close()
			var data []byte
			tree, err := c.open(store)
			if err == nil {
				data, err = tree.ReadFile("Chart.yaml")
			}
			if got := fmt.Sprint(string(data), err); !strings.Contains(got, want) {
				t.Fatalf("%s, offline %t: got %s, want %s", name, offline, got, want)
			}
		}
		run(false, "good")
		entries, _ := fs.Glob(os.DirFS(cache), c.entries)
		for _, entry := range entries {
			must(t, os.Chmod(filepath.Join(cache, entry), 0o600))
			must(t, os.Truncate(filepath.Join(cache, entry), 20))
			run(true, "the cache entry "+cache)
			run(false, "good")
			run(true, "good")
		}
		if len(entries) == 0 {
			t.Errorf("%s: the cache has no %s", name, c.entries)
		}
	}
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	const size = 100_000
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, size))
	}))
	defer server.Close()
	cache := t.TempDir()
	has := func(name string, offline bool) bool {
		store := NewStore(t.Context(), Options{CacheDir: cache, CacheBytes: 3.5 * size, Offline: offline})
		defer store.Close()
		_, err := store.File(server.URL + "/" + name)
		return err == nil
	}
	age := func(path string, hours time.Duration) {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-hours*time.Hour)))
	}
	paths := NewStore(t.Context(), Options{CacheDir: cache})
	for i, name := range []string{"reused", "old", "newer"} {
		has(name, false)
		age(paths.cachePath("files", "file "+server.URL+"/"+name), time.Duration(9-i))
	}
	commit, foreign := filepath.Join(paths.cachePath("git", "a repo"), "0a1b"), filepath.Join(cache, "files", "notes.txt")
	must(t, os.MkdirAll(commit, 0o700))
	for _, name := range []string{filepath.Join(commit, "pack"), foreign} {
		must(t, os.WriteFile(name, make([]byte, size), 0o600))
	}
	age(commit, 20)
	age(foreign, 30)

	has("reused", true)
	has("newest", false)
	for name, want := range map[string]bool{"reused": true, "old": false, "newer": true, "newest": true} {
		if has(name, true) != want {
			t.Errorf("%s: kept = %t", name, !want)
		}
	}
	for name, want := range map[string]bool{commit: false, foreign: true} {
		if _, err := os.Stat(name); (err == nil) != want {
			t.Errorf("%s: kept = %t", name, !want)
		}
	}
}
