package serve

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// holdFirst keeps the first request of a kind waiting until release is called or git gives up.
func (h *host) holdFirst(which func(*http.Request) bool) (arrived chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var first sync.Once
	h.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if which(r) {
			first.Do(func() {
				close(arrived)
				select {
				case <-released:
				case <-r.Context().Done():
				}
			})
		}
		return false
	})
	return arrived, func() { close(released) }
}

func (s *service) callLater(parameters inputs) chan answer {
	later := make(chan answer, 1)
	go func() { later <- s.call(parameters) }()
	return later
}

func await(met func() bool) {
	for !met() {
		time.Sleep(time.Millisecond)
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	t.Parallel()
	h, s := newHost(t, httptest.NewServer, webApp("")), startService(t, env{"TIMEOUT_SECONDS": "1"})
	h.holdFirst(isFetch)
	s.call(inputs{"repo": h.url}).want(t, http.StatusGatewayTimeout, "TIMEOUT_SECONDS")
}

func TestAFetchBeyondTheLimitIsRefusedAndCachedCallsGoOn(t *testing.T) {
	t.Parallel()
	slow, other := newHost(t, httptest.NewServer, webApp("")), newHost(t, httptest.NewServer, webApp(""))
	s := startService(t, env{"MAX_FETCHES": "1", "TIMEOUT_SECONDS": "10"})
	s.call(inputs{"repo": other.url}).want(t, http.StatusOK)
	arrived, release := slow.holdFirst(isFetch)
	held := s.callLater(inputs{"repo": slow.url})
	<-arrived
	s.call(inputs{"repo": other.url}).want(t, http.StatusOK)
	other.Commit(nil)
	s.call(inputs{"repo": other.url}).want(t, http.StatusServiceUnavailable, "MAX_FETCHES")
	release()
	(<-held).want(t, http.StatusOK)
	s.call(inputs{"repo": other.url}).want(t, http.StatusOK)
}

func TestACallDoesNotShareAListingThatBeganBeforeIt(t *testing.T) {
	h, settings := newHost(t, httptest.NewServer, webApp("")), settingsOf(t, env{"ALLOWED_REPOS": "http://127.0.0.1:*/*"})
	s, stop := newServer(settings, t.TempDir(), slog.New(slog.DiscardHandler))
	defer stop()
	r, err := settings.remote(h.url, secrets{})
	must(t, err)
	arrived, release := h.holdFirst(func(*http.Request) bool { return true })
	var callers sync.WaitGroup
	resolve := func() {
		if _, _, err := s.resolve(t.Context(), r, "main"); err != nil {
			t.Error(err)
		}
	}
	callers.Go(resolve)
	<-arrived
	before := s.clock.Load()
	const latecomers = 20
	for range latecomers {
		callers.Go(resolve)
	}
	await(func() bool { return s.clock.Load() == before+latecomers })
	release()
	callers.Wait()
	if got := h.contacts.Load(); got < 2 || got > latecomers/2 {
		t.Errorf("%d listings, want a second one that the latecomers share", got)
	}
}

func TestAStopFinishesCallsAndLeavesNoFiles(t *testing.T) {
	h, s := newHost(t, httptest.NewServer, webApp("")), startService(t, nil)
	s.send(http.MethodGet, "/healthz", "", "").want(t, http.StatusOK, "ok")
	arrived, release := h.holdFirst(isFetch)
	held := s.callLater(inputs{"repo": h.url})
	<-arrived
	go func() { _ = s.stop() }() // the second call returns the same result
	await(func() bool { return strings.Contains(s.logged(), "stopping") })
	release()
	(<-held).want(t, http.StatusOK, "web-prod")
	must(t, s.stop())
	if left, _ := os.ReadDir(s.dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAStartClearsOnlyItsOwnFolder(t *testing.T) {
	parent := t.TempDir()
	ours, theirs := filepath.Join(parent, cacheFolder, "1"), filepath.Join(parent, "other")
	must(t, os.MkdirAll(ours, 0o700))
	must(t, os.MkdirAll(theirs, 0o700))
	_, err := makeCacheDir(parent)
	must(t, err)
	if _, err := os.Stat(ours); err == nil {
		t.Error("a killed run's files stay")
	}
	_, err = os.Stat(theirs)
	must(t, err)
}

func TestLogsAreJSON(t *testing.T) {
	h, s := newHost(t, httptest.NewServer, webApp(`"Project": "shop",`)), startService(t, nil)
	s.call(inputs{"repo": h.url}).want(t, http.StatusOK)
	s.call(inputs{"repo": h.url, "revision": "a\nb"}).want(t, http.StatusBadRequest)
	type record struct {
		Level, Msg, ApplicationSet, Revision, Commit, Text, Error string
		Status, Elements                                          int
	}
	var records []record
	for decoder := json.NewDecoder(strings.NewReader(s.logged())); ; {
		var r record
		if err := decoder.Decode(&r); err == io.EOF {
			break
		} else {
			must(t, err)
		}
		records = append(records, r)
	}
	answered := record{Level: "INFO", Msg: "call", ApplicationSet: "set", Revision: "main", Commit: h.Git("rev-parse", "HEAD"), Status: 200, Elements: 1}
	if len(records) != 4 || !strings.Contains(records[1].Text, "[key-case]") || records[2] != answered || records[3].Revision != "a\nb" || records[3].Error == "" {
		t.Errorf("the log is:\n%s", s.logged())
	}
}
