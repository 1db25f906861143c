package status

import (
	"io"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// WriteMetrics writes the status in Prometheus's text format.
func (s *Status) WriteMetrics(w io.Writer) error {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) func(value float64, values ...string) {
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "argocd_fanout_" + name, Help: help}, labels)
		registry.MustRegister(vector)
		return func(value float64, values ...string) {
			for i := range values {
				values[i] = text.Printable(values[i])
			}
			vector.WithLabelValues(values...).Set(value)
		}
	}
	state := gauge("application_state", "1 for the state that an Application is in.",
		"app", "team", "stage", "cluster", "application", "state")
	for _, a := range s.Applications {
		state(1, a.App, a.Team, a.Stage, a.Cluster, a.Name, string(a.State))
	}
	age := gauge("release_age_seconds", "Time since a release was first deployed in a stage that has it.",
		"app", "team", "file", "stage", "release", "title")
	waiting := gauge("rollout_waiting", "1 for each kind of thing that a stage waits for. A step that is due waits for rollout.",
		"app", "team", "file", "stage", "for")
	stuck := gauge("rollout_stuck", "1 if a hold that nobody planned has lasted 30 minutes, or the releases cannot be read.",
		"app", "team", "file")
	for _, app := range s.Apps {
		for _, stage := range app.Stages {
			for _, placed := range stage.Releases {
				if !placed.Since.IsZero() {
					age(float64(placed.AgeSeconds), app.Name, app.Team, app.File, stage.Name, placed.ID, placed.Title)
				}
			}
		}
		isStuck := app.Error != ""
		for _, wait := range app.Waits {
			waiting(1, app.Name, app.Team, app.File, wait.Stage, string(wait.For))
			isStuck = isStuck || wait.Stuck
		}
		if stuck(oneIf(isStuck), app.Name, app.Team, app.File); app.Next != nil {
			waiting(1, app.Name, app.Team, app.File, app.Next.Stage, "rollout")
		}
	}
	up := gauge("source_up", "1 if a source was read without a fault.", "source")
	readAt := gauge("source_read_timestamp_seconds", "When a source was last read without a fault.", "source")
	for _, source := range s.Sources {
		if up(oneIf(source.Fault == ""), source.Name); !source.ReadAt.IsZero() {
			readAt(float64(source.ReadAt.Unix()), source.Name)
		}
	}
	families, err := registry.Gather()
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return err
}

func oneIf(isSo bool) float64 {
	if isSo {
		return 1
	}
	return 0
}
