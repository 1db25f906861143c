package serve

import (
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

const (
	// failureLasts outlasts the longest pause between a controller's retries. By then the ApplicationSet is gone,
	// or calls another replica.
	failureLasts = 20 * time.Minute
	maxFailing   = 2000
)

// caller is an ApplicationSet with the repo that it asks for.
type caller struct{ repo, applicationSet string }

type failure struct {
	status int
	at     time.Time
}

// failingRepos is a gauge with a series for each caller whose last call was refused.
type failingRepos struct {
	description *prometheus.Desc
	mu          sync.Mutex
	last        map[caller]failure
}

func newFailingRepos(name string) *failingRepos {
	return &failingRepos{last: map[caller]failure{}, description: prometheus.NewDesc(name,
		"1 for a repo whose last call was refused, with that HTTP status.", []string{"repo", "application_set", "status"}, nil)}
}

func (f *failingRepos) note(c caller, status int, now time.Time) {
	const longestLabel = 253
	c = caller{text.Printable(text.Cut(c.repo, longestLabel)), text.Printable(text.Cut(c.applicationSet, longestLabel))}
	f.mu.Lock()
	defer f.mu.Unlock()
	if delete(f.last, c); status != http.StatusOK && len(f.last) < maxFailing {
		f.last[c] = failure{status, now}
	}
}

func (f *failingRepos) Describe(to chan<- *prometheus.Desc) { to <- f.description }

func (f *failingRepos) Collect(to chan<- prometheus.Metric) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.last, func(_ caller, last failure) bool { return time.Since(last.at) > failureLasts })
	for c, last := range f.last {
		to <- prometheus.MustNewConstMetric(f.description, prometheus.GaugeValue, 1,
			c.repo, c.applicationSet, strconv.Itoa(last.status))
	}
}
