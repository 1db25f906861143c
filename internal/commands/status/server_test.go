package status

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func appAt(version string) map[string]string {
	return map[string]string{"api/.argocd.json": `{"values": false, "clusters": {"dev": {"enabled": true}},
		"source": {"repoURL": "https://charts.example.com", "chart": "api", "targetRevision": "` + version + `"}}`}
}

// site is a server of one app. Its Argo CD only counts calls: the end-to-end tests have the real one.
type site struct {
	t       *testing.T
	repo    *gittest.Repo
	address string
	calls   atomic.Int64
	isDown  atomic.Bool
}

func startSite(t *testing.T, o Serving) *site {
	s := &site{t: t, repo: gittest.New(t)}
	s.repo.Commit(appAt("1.0.0"))
	argo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if s.calls.Add(1); s.isDown.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(w, `{"items": [{"metadata": {"name": "other"}}]}`)
	}))
	t.Cleanup(argo.Close)
	fetching := checkout.Fetching{CacheDir: t.TempDir(), Timeout: time.Minute, Offline: true}
	ctx, stop := context.WithCancel(context.Background())
	c, err := checkout.Open(ctx, checkout.Request{Dir: t.TempDir(), RepoURL: "file://" + filepath.ToSlash(s.repo.Dir), Fetching: &fetching})
	must(t, err)
	reader := &Reader{Gate: &gate.Gate{Monitor: &observe.Monitor{Repo: c, Fetching: fetching,
		Live: live.Options{ArgoCD: live.ByZone{"": argo.URL}}}}}
	log, logged := io.Pipe()
	o.Log = logged
	ended := make(chan error, 1)
	go func() {
		err := reader.Serve(ctx, o)
		logged.CloseWithError(err)
		ended <- err
	}()
	t.Cleanup(func() {
		stop()
		must(t, <-ended)
		c.Close()
	})
	line, err := bufio.NewReader(log).ReadString('\n')
	must(t, err)
	go func() { _, _ = io.Copy(io.Discard, log) }()
	s.address = strings.TrimSpace(strings.TrimPrefix(line, "serving "))
	return s
}

func (s *site) ask(method, path string, change func(*http.Request)) (status int, body string) {
	request, err := http.NewRequest(method, s.address+path, nil)
	must(s.t, err)
	if change != nil {
		change(request)
	}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, string(text)
}

func (s *site) await(path, text string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if _, body := s.ask(http.MethodGet, path, nil); strings.Contains(body, text) {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatalf("%s lacks %q:\n%s", path, text, body)
		}
	}
}

func isolate(t *testing.T) {
	t.Setenv("ARGOCD_AUTH_TOKEN", "token")
	t.Setenv("ARGOCD_CONFIG_DIR", t.TempDir())
}

func TestWhoMayAskWhat(t *testing.T) {
	isolate(t)
	open := startSite(t, Serving{Address: ":0", Every: time.Hour})
	guarded := startSite(t, Serving{Address: "127.0.0.1:0", Every: time.Hour, Password: "right"})
	proxied := startSite(t, Serving{Address: "127.0.0.1:0", Every: time.Hour, BehindProxy: true})
	if !strings.HasPrefix(open.address, "http://127.0.0.1:") {
		t.Errorf("without a password it listens on %s", open.address)
	}
	with := func(password string) func(*http.Request) {
		return func(r *http.Request) { r.SetBasicAuth("anyone", password) }
	}
	byName := func(r *http.Request) { r.Host = "status.example.com" }
	calls := open.calls.Load()
	for _, path := range []string{"/", "/status.json", "/metrics", "/history.json?file=api/.argocd.json"} {
		for i, c := range []struct {
			*site
			method string
			change func(*http.Request)
			want   int
		}{
			{open, http.MethodGet, nil, http.StatusOK}, {open, http.MethodPost, nil, http.StatusMethodNotAllowed},
			{open, http.MethodGet, byName, http.StatusForbidden}, {proxied, http.MethodGet, byName, http.StatusOK},
			{guarded, http.MethodGet, nil, http.StatusUnauthorized}, {guarded, http.MethodGet, with("wrong"), http.StatusUnauthorized},
			{guarded, http.MethodGet, with("right"), http.StatusOK},
		} {
			if got, body := c.ask(c.method, path, c.change); got != c.want {
				t.Errorf("case %d, %s: status %d, want %d: %.200s", i, path, got, c.want, body)
			}
		}
	}
	if status, _ := open.ask(http.MethodGet, "/history.json?file=README.md", nil); status != http.StatusNotFound {
		t.Errorf("a file of no app has the status %d", status)
	}
	if more := open.calls.Load() - calls; more > 0 {
		t.Errorf("visitors cost Argo CD %d calls", more)
	}
}

func TestItFollowsTheBranchAndOutlastsEachSource(t *testing.T) {
	isolate(t)
	s := startSite(t, Serving{Address: ":0", Every: time.Second})
	s.repo.Commit(appAt("1.1.0"))
	s.await("/status.json", `"version":"1.1.0"`)
	s.repo.Git("reset", "--hard", "HEAD~") // as a force push does
	s.await("/status.json", `"version":"1.0.0"`)

	s.repo.Commit(map[string]string{".argocd-fleet.json": "{"})
	s.await("/status.json", "there are errors in .argocd-fleet.json")
	s.await("/status.json", `"version":"1.0.0"`)
	s.repo.Git("reset", "--hard", "HEAD~")
	s.await("/metrics", `source_up{source="files"} 1`)

	s.isDown.Store(true)
	must(t, os.Rename(filepath.Join(s.repo.Dir, ".git"), filepath.Join(s.repo.Dir, "away")))
	for _, source := range []string{"argocd", "git"} {
		s.await("/metrics", `source_up{source="`+source+`"} 0`)
		s.await("/metrics", `source_read_timestamp_seconds{source="`+source+`"}`)
	}
}

func TestAViewThatIsOverdueHasNothingHealthy(t *testing.T) {
	f := &follower{every: time.Second, log: io.Discard}
	s := &Status{Applications: []Application{{Cell: observe.Cell{State: live.Healthy}}}, ReadAt: time.Now()}
	s.setSource(fromReading, "")
	f.publish(s, time.Second)
	for age, want := range map[time.Duration]live.State{time.Second: live.Healthy, 2 * time.Minute: live.Unknown} {
		answer := httptest.NewRecorder()
		send(answer, httptest.NewRequest(http.MethodGet, "/", nil), "tag", f.last.Load().at(time.Now().Add(age)).json)
		var got Status
		must(t, json.Unmarshal(answer.Body.Bytes(), &got))
		if got.Applications[0].State != want || got.Sources[0].ReadAt.IsZero() {
			t.Errorf("after %s it is %+v, want %s", age, got, want)
		}
	}
}
