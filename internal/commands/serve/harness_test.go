package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

const (
	authToken = "auth-3f9c1e"
	patToken  = "pat-7b2d5a"
	webFile   = "apps/web/.argocd.json"
)

type (
	files  = map[string]string
	env    = map[string]string
	inputs = map[string]any
)

// webApp is an app on the cluster prod, with more keys at its start.
func webApp(more string) files {
	return files{webFile: `{` + more + `
  "source": {"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.0.0"},
  "clusters": {"prod": {"enabled": true}}}`}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// host serves a repo over HTTP on loopback, and counts what it is asked.
type host struct {
	*gittest.Repo
	url, address string
	// contacts counts the first request of each listing and each fetch.
	contacts, fetches atomic.Int64
	// before may answer a request itself, and then returns true.
	before atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func newHost(t *testing.T, start func(http.Handler) *httptest.Server, content files) *host {
	h := &host{Repo: gittest.New(t)}
	h.Commit(content)
	backend := gittest.Backend(filepath.Join(h.Dir, ".git"), "/config.git")
	server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isFetch(r) {
			h.fetches.Add(1)
		} else if r.Method == http.MethodGet {
			h.contacts.Add(1)
		}
		if before := h.before.Load(); before == nil || !(*before)(w, r) {
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	if server.TLS != nil {
		ca := filepath.Join(t.TempDir(), "ca.pem")
		must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
		t.Setenv("GIT_SSL_CAINFO", ca)
	}
	h.url, h.address = server.URL+"/config.git", server.Listener.Addr().String()
	return h
}

// isFetch picks the one request of a fetch that asks for objects.
func isFetch(r *http.Request) bool {
	body, _ := io.ReadAll(r.Body) // git sends small ones whole and as they are
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte("command=fetch")) && bytes.Contains(body, []byte("done\n"))
}

func (h *host) intercept(before func(http.ResponseWriter, *http.Request) bool) {
	h.before.Store(&before)
}

// service is a running generator.
type service struct {
	t        *testing.T
	url, dir string
	stop     func() error

	mu  sync.Mutex
	log bytes.Buffer
}

func startService(t *testing.T, more env) *service {
	s := &service{t: t, dir: t.TempDir()}
	all := env{"AUTH_TOKEN": authToken, "CACHE_DIR": s.dir, "ALLOWED_REPOS": "file://**,http://127.0.0.1:*/*,https://127.0.0.1:*/*"}
	maps.Copy(all, more)
	settings, err := ReadSettings(func(name string) string { return all[name] })
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- Serve(ctx, listener, settings, slog.New(slog.NewJSONHandler(s, nil))) }()
	s.url, s.stop = "http://"+listener.Addr().String(), sync.OnceValue(func() error { cancel(); return <-ended })
	t.Cleanup(func() { must(t, s.stop()) })
	return s
}

func (s *service) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(line)
}

func (s *service) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

type answer struct {
	status   int
	body     string
	Message  string
	Findings []diag.Record
	Output   struct{ Parameters []map[string]any }
}

// client keeps no connections, since one that was opened and never used delays a stop.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// send may run on any goroutine. A reply that did not arrive has status 0.
func (s *service) send(method, path, authorization, body string) answer {
	request, _ := http.NewRequest(method, s.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", authorization)
	response, err := client.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	a := answer{status: response.StatusCode, body: string(data)}
	_ = json.Unmarshal(data, &a) // not every reply is JSON
	return a
}

func (s *service) callAs(authorization string, parameters inputs) answer {
	body, _ := json.Marshal(inputs{"applicationSetName": "set", "input": inputs{"parameters": parameters}})
	return s.send(http.MethodPost, "/api/v1/getparams.execute", authorization, string(body))
}

func (s *service) call(parameters inputs) answer { return s.callAs("Bearer "+authToken, parameters) }

func (a answer) want(t *testing.T, status int, texts ...string) answer {
	t.Helper()
	if a.status != status {
		t.Fatalf("status %d, want %d: %s", a.status, status, a.body)
	}
	for _, text := range texts {
		if !strings.Contains(a.body, text) && !strings.Contains(a.Message, text) {
			t.Errorf("the reply lacks %q: %s", text, a.body)
		}
	}
	return a
}

// callOn asks a new generator about a new repo.
func callOn(t *testing.T, content files, parameters inputs) answer {
	repo := gittest.New(t)
	repo.Commit(content)
	all := inputs{"repo": repo.URL()}
	maps.Copy(all, parameters)
	return startService(t, nil).call(all)
}
