package workload

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOneApplicationFailsAlone(t *testing.T) {
	aliases := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nl0: &l0 [x]\n"
	for i := 1; i < 12; i++ {
		aliases += fmt.Sprintf("l%d: &l%[1]d [*l%[2]d, *l%[2]d, *l%[2]d, *l%[2]d, *l%[2]d, *l%[2]d]\n", i, i-1)
	}
	repo := chart("good", ".Values.message").with(chart("loop", `set .Values "self" .Values`)).
		with(chart("vast", "len (until 2000000000)")).
		with(files{"aliases/kustomization.yaml": "resources: [a.yaml]", "aliases/a.yaml": aliases})
	config := ConfigRepo{Files: repo.fs(), URL: configURL, Revision: "main"}
	renderer := newSession(t, Options{Jobs: 1, MemoryBytes: 200 << 20}).Renderer(config)
	for source, want := range map[string]string{
		"path: loop":    "error: recursed without end",
		"path: vast":    "error: needs over 200 MiB",
		"path: aliases": "error: needs over 200 MiB",
	} {
		wantResult(t, renderer.Render(t.Context(), app(t, source)), want)
		wantResult(t, renderer.Render(t.Context(), app(t, "path: good")), "web=default")
	}
}

func TestAStuckKustomizationHoldsUpNoOther(t *testing.T) {
	asked, release := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(asked)
		<-release
		fmt.Fprint(w, configMap("a", "patched"))
	}))
	defer server.Close()
	repo := files{
		"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": configMap("a", "x"),
		"stuck/kustomization.yaml": "{resources: [../base], patches: [{path: '" + server.URL + "/patch.yaml'}]}",
	}
	session := NewSession(t.Context(), Options{Jobs: 2})
	defer session.Close()
	renderer := session.Renderer(ConfigRepo{Files: repo.fs(), URL: configURL, Revision: "main"})
	stuck, source := make(chan Result), app(t, "path: stuck")
	go func() { stuck <- renderer.Render(t.Context(), source) }()
	<-asked
	wantResult(t, renderer.Render(t.Context(), app(t, "path: base")), "a=x")
	close(release)
	wantResult(t, <-stuck, "a=patched")
}
