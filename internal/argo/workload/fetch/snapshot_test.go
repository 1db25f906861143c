package fetch

import (
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

func TestASnapshotHasEveryFileAndNeedsNoGitForTheConfiguration(t *testing.T) {
	origin, cache := gittest.New(t), t.TempDir()
	config := map[string]string{"deploy/.argocd.json": "{}", "deploy/values.yaml": "", "deploy/link": "-> values.yaml"}
	rest := map[string]string{"src/a.yaml": "a", "deploy/notes.txt": "b", "deploy/big.yaml": strings.Repeat("c", maxSnapshotBytes)}
	origin.Write(rest)
	origin.Commit(config)
	server := httptest.NewServer(gittest.Backend(filepath.Join(origin.Dir, ".git"), "/web.git"))
	defer server.Close()
	check := func(want map[string]string) {
		t.Helper()
		store := NewStore(t.Context(), Options{CacheDir: cache})
		defer store.Close()
		files, err := store.Snapshot(server.URL+"/web.git", "main", "deploy")
		must(t, err)
		for name, content := range want {
			if got, err := fs.ReadFile(files, name); err != nil || string(got) != strings.TrimPrefix(content, "-> values.yaml") {
				t.Errorf("%s holds %.20q, %v", name, got, err)
			}
		}
	}
	check(rest)
	must(t, os.RemoveAll(filepath.Join(cache, "git")))
	check(config)
	if _, err := os.Stat(filepath.Join(cache, "git")); err == nil {
		t.Error("the commit was fetched again")
	}
	check(rest)
	config["deploy/.argocd.json"] = "pushed"
	origin.Commit(map[string]string{"deploy/.argocd.json": "pushed"})
	check(config)
}
