package serve

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics name a repo only while it fails, since callers choose the names and each would be a series.
type metrics struct {
	registry   *prometheus.Registry
	calls, git *prometheus.HistogramVec
	lookups    *prometheus.CounterVec
	failing    *failingRepos
}

func newMetrics(replies *cache[reply], commits *commitStore) *metrics {
	const prefix = "argocd_fanout_"
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		buckets := []float64{.01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 25}
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets},
			labels)
	}
	held := func(where string, size func() int64) prometheus.GaugeFunc {
		opts := prometheus.GaugeOpts{Name: prefix + "cache_bytes", Help: "Size of the caches."}
		opts.ConstLabels = prometheus.Labels{"cache": where}
		return prometheus.NewGaugeFunc(opts, func() float64 { return float64(size()) })
	}
	lookups := prometheus.CounterOpts{Name: prefix + "cache_lookups_total", Help: "Look-ups of a reply."}
	m := &metrics{
		registry: prometheus.NewRegistry(),
		calls:    seconds("call_duration_seconds", "Calls of the generator, by HTTP status.", "status"),
		git:      seconds("git_duration_seconds", "Git commands that reach a server.", "command", "result"),
		lookups:  prometheus.NewCounterVec(lookups, []string{"result"}),
		failing:  newFailingRepos(prefix + "repo_failing"),
	}
	m.registry.MustRegister(m.calls, m.git, m.lookups, m.failing, held("memory", replies.size), held("disk", commits.size))
	return m
}

// handler also shows the default registry, which describes the process and the Go runtime.
func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(prometheus.Gatherers{m.registry, prometheus.DefaultGatherer}, promhttp.HandlerOpts{})
}

func (m *metrics) answered(status int, took time.Duration) {
	m.calls.WithLabelValues(strconv.Itoa(status)).Observe(took.Seconds())
}

func (m *metrics) lookedUp(cached bool) {
	result := "miss"
	if cached {
		result = "hit"
	}
	m.lookups.WithLabelValues(result).Inc()
}

func (m *metrics) ranGit(command string, err error, took time.Duration) {
	result := "ok"
	if err != nil {
		result = "error"
	}
	m.git.WithLabelValues(command, result).Observe(took.Seconds())
}
