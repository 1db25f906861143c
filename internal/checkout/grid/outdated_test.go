package grid

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func TestOutdatedAsksTheRepositoryOnce(t *testing.T) {
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(t.TempDir(), "none.yaml"))
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, `entries: {web: [{version: 3.0.0-rc.1}, {version: 2.9.0}, {version: 2.10.0}], new: [{version: 1.0.0-rc.1}]}`)
	}))
	defer server.Close()
	want := map[string]string{
		"web 2.9.0": "2.10.0", "web 2.10.0-rc.1": "2.10.0", "web 2.9.*": "2.10.0",
		"web 2.10.0": "", "web 3.0.0-rc.1": "", "web ^2": "", "new 1.0.0-rc.1": "", "gone 1.0.0": "",
	}
	files := fstest.MapFS{}
	for i, taken := range slices.Sorted(maps.Keys(want)) {
		chart, version, _ := strings.Cut(taken, " ")
		files[fmt.Sprint("app", i, "/.argocd.json")] = &fstest.MapFile{Data: fmt.Appendf(nil,
			`{"source": {"repoURL": %q, "chart": %q, "targetRevision": %q}, "clusters": {"prod": {"enabled": true}}}`,
			server.URL, chart, version)}
	}
	result := expand.Run(files, expand.Options{RepoURL: "https://git.example.com/config.git"}, expand.Scope{})
	grid := New(result)
	findings, err := grid.KeepOutdated(t.Context(), result, fetch.Options{CacheDir: t.TempDir()})
	if err != nil || len(findings) != 1 || !strings.Contains(findings[0].Message, "no such chart") || requests.Load() != 1 {
		t.Errorf("got %v after %d requests, and:\n%s", err, requests.Load(), findings.Text(false))
	}
	got := map[string]string{}
	for _, row := range grid.Apps {
		update := row.Clusters["prod"].Outdated[0]
		got[update.Chart+" "+update.Version] = update.Newest
	}
	if maps.DeleteFunc(want, func(_, newest string) bool { return newest == "" }); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
