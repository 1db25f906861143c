// Package cache kills the program while it fills its cache.
package cache

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// stallOnce passes requests on to a server, but sends only half of the first reply that holds a text.
func stallOnce(t *testing.T, address, text string) (proxied string, stalled <-chan struct{}, drop func()) {
	target, err := url.Parse(address)
	fixture.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
	halfSent, dropped := make(chan struct{}), make(chan struct{})
	var first sync.Once
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		proxy.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		stalls := false
		if bytes.Contains(reply.Body.Bytes(), []byte(text)) {
			first.Do(func() { stalls = true })
		}
		if stalls {
			_, _ = io.CopyN(w, reply.Body, int64(reply.Body.Len()/2))
			_ = http.NewResponseController(w).Flush()
			close(halfSent)
			<-dropped
			panic(http.ErrAbortHandler)
		}
		_, _ = reply.Body.WriteTo(w)
	}))
	drop = sync.OnceFunc(func() { close(dropped) })
	t.Cleanup(func() { drop(); server.Close() })
	return server.URL + target.Path, halfSent, drop
}

func TestARunKilledInADownloadSpoilsNothing(t *testing.T) {
	chart := fixture.Chart("web", "1.0.0")
	tracked := fixture.NewRepo(t)
	tracked.Commit(chart.Under("chart"))
	for name, source := range map[string]struct{ url, payload, keys string }{
		"chart": {fixture.ServeCharts(t, chart), "\x1f\x8b", `"chart": "web", "targetRevision": "1.0.0"`},
		"git":   {tracked.URL, "PACK", `"path": "chart", "targetRevision": "main"`},
	} {
		t.Run(name, func(t *testing.T) {
			address, stalled, drop := stallOnce(t, source.url, source.payload)
			repo, cache := fixture.NewRepo(t), t.TempDir()
			repo.Commit(fixture.Files{"web/.argocd.json": fmt.Sprintf(
				`{"source": {"repoURL": %q, %s}, "destination": {"namespace": "web"}, "clusters": {"prod": {"enabled": true}}}`, address, source.keys)})
			killed := fixture.Fanout(t, repo.Dir, "template", "--cache-dir", cache)
			fixture.Must(t, killed.Start())
			ended := make(chan error, 1)
			go func() { ended <- killed.Wait() }()
			select {
			case <-stalled:
			case err := <-ended:
				t.Fatalf("the run ended before its download: %v", err)
			}
			fixture.Must(t, killed.Process.Kill())
			<-ended
			drop()

			half := fixture.Exec(t, fixture.Fanout(t, repo.Dir, "template", "--cache-dir", cache, "--offline"))
			if half.Status != 1 || !strings.Contains(half.Stderr, "not in the cache") {
				t.Errorf("half a download counts for something: %+v", half)
			}
			for _, offline := range []string{"--offline=false", "--offline"} {
				if got := repo.Fanout("template", "--cache-dir", cache, offline); !strings.Contains(got, "release: web-prod") {
					t.Errorf("with %s:\n%s", offline, got)
				}
			}
		})
	}
}
