package workload

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
)

func TestEveryURLInAKustomizationGoesThroughTheCache(t *testing.T) {
	served := map[string]string{"/patch.yaml": configMap("a", "patched"), "/value": "fetched", "/a.env": "value=listed", "/schema.json": `{"definitions": {}}`}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, served[r.URL.Path])
	}))
	defer server.Close()
	const patcher = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: 'URL/patch.yaml'}"
	for kustomization, want := range map[string]string{
		"resources: ['URL/patch.yaml']":                              "a=patched",
		"{resources: [a.yaml], patches: [{path: 'URL/patch.yaml'}]}": "a=patched",
		"{resources: [a.yaml], transformers: [patcher.yaml]}":        "a=patched",
		`{resources: [a.yaml], transformers: ["` + patcher + `"]}`:   "a=patched",
		"{resources: [a.yaml], openapi: {path: 'URL/schema.json'}}":  "a=x",
		"{generatorOptions: {disableNameSuffixHash: true}, configMapGenerator: [{name: a, files: ['URL/value']}, {name: b, envs: ['URL/a.env']}]}": "a=fetched; b=listed",
	} {
		withURL := strings.NewReplacer("URL", server.URL).Replace
		repo := files{"k/kustomization.yaml": withURL(kustomization), "k/patcher.yaml": withURL(patcher), "k/a.yaml": configMap("a", "x")}
		cache := t.TempDir()
		for _, run := range []struct {
			offline bool
			want    string
		}{{true, "error: not in the cache"}, {false, want}, {true, want}} {
			requests.Store(0)
			session := NewSession(t.Context(), Options{Options: fetch.Options{CacheDir: cache, Offline: run.offline}})
			wantResult(t, session.Renderer(ConfigRepo{Files: repo.fs(), URL: configURL, Revision: "main"}).Render(t.Context(), app(t, "path: k")), run.want)
			session.Close()
			if asked := requests.Load() > 0; asked == run.offline {
				t.Errorf("%s: %d requests, with offline %t", kustomization, requests.Load(), run.offline)
			}
		}
	}
}
