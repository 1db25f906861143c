package serve

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

func TestTheMetricsNameARepoWhileItFails(t *testing.T) {
	good, bad, s := newHost(t, httptest.NewServer, webApp("")), newHost(t, httptest.NewServer, files{webFile: "{"}), startService(t, nil)
	metrics := func() string { return s.send(http.MethodGet, "/metrics", "", "").want(t, http.StatusOK).body }
	s.call(inputs{"repo": good.url}).want(t, http.StatusOK)
	s.call(inputs{"repo": bad.url}).want(t, http.StatusUnprocessableEntity)
	if got := metrics(); !strings.Contains(got, `repo="`+bad.url+`",status="422"} 1`) || strings.Contains(got, good.url) {
		t.Errorf("only the broken repo should be named:\n%s", got)
	}
	bad.Commit(webApp(""))
	s.call(inputs{"repo": bad.url}).want(t, http.StatusOK)
	if got := metrics(); strings.Contains(got, "repo_failing") {
		t.Errorf("a mended repo is still named:\n%s", got)
	}
}

func TestAFailureThatNobodyRepeatsIsForgotten(t *testing.T) {
	failing, collected := newFailingRepos("failing"), make(chan prometheus.Metric, 2)
	failing.note(caller{"gone", "set"}, http.StatusBadGateway, time.Now().Add(-failureLasts-time.Second))
	failing.note(caller{"no UTF-8 \xff", "set"}, http.StatusBadGateway, time.Now())
	if failing.Collect(collected); len(collected) != 1 {
		t.Errorf("%d series, want 1", len(collected))
	}
}
