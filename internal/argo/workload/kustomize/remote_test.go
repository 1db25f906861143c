package kustomize

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

func TestSplitRemote(t *testing.T) {
	for entry, want := range map[string][3]string{
		"https://git.example.com/group/sub/repo//deploy/base?ref=v1": {"https://git.example.com/group/sub/repo", "deploy/base", "v1"},
		"https://git.example.com/org/repo.git/deploy?version=v2":     {"https://git.example.com/org/repo.git", "/deploy", "v2"},
		"github.com/org/repo/deploy/base?timeout=9&ref=a/b":          {"https://github.com/org/repo", "deploy/base", "a/b"},
		"git@git.example.com:org/repo":                               {"git@git.example.com:org/repo", "", ""},
		"git::ssh://git@git.example.com:2222/org/repo//deploy":       {"ssh://git@git.example.com:2222/org/repo", "deploy", ""},
		"https://git.example.com/org/project/_git/repo/deploy":       {"https://git.example.com/org/project/_git/repo", "deploy", ""},
	} {
		if repo, folder, revision := splitRemote(entry); [3]string{repo, folder, revision} != want {
			t.Errorf("%s = %q %q %q, want %q", entry, repo, folder, revision, want)
		}
	}
}

func TestDownloadsDoNotHoldUpOtherBuilds(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !building.TryLock() {
			t.Error("the download runs inside the lock")
			return
		}
		building.Unlock()
		_, _ = w.Write([]byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: remote}\n"))
	}))
	defer server.Close()
	files := repofs.New(fstest.MapFS{
		"top/kustomization.yaml":  {Data: []byte("resources: [../base]")},
		"base/kustomization.yaml": {Data: []byte("resources: ['" + server.URL + "/a.yaml']")},
	})
	resources, err := Render(fetch.NewStore(t.Context(), fetch.Options{}), files, "top", (*argo.Kustomize)(nil).WithNamePrefix(jsondoc.NewString("p-")))
	if err != nil || len(resources) != 1 || resources[0].Name() != "p-remote" {
		t.Errorf("got %v, %v", resources, err)
	}
}
