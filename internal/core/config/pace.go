package config

import (
	"strconv"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// DefaultGrace outlasts an autoscaler that has no metrics yet, which is Degraded for half a minute.
const DefaultGrace = 2 * time.Minute

// Pace is how a rollout passes through a stage.
type Pace struct {
	// Soak is how long the stage must have been healthy before a release leaves it.
	Soak time.Duration
	// Grace is how long Degraded must last to fail a release, and Deadline how long it may take to become healthy.
	Grace, Deadline time.Duration
	// Manual says that a rollout enters the stage only with approval.
	Manual bool
	// batch is a number of clusters or a percentage, and 0 for all at once.
	batch     int
	isPercent bool
}

// Batch is how many of a stage's clusters take a release at once. A share is rounded down, to no less than one.
func (p Pace) Batch(clusters int) int {
	switch {
	case p.batch == 0:
		return clusters
	case p.isPercent:
		return max(1, clusters*p.batch/100)
	}
	return p.batch
}

func readPace(stage *view.FleetStage, findings *diag.List) Pace {
	p := Pace{Manual: stage.Manual().IsTrue(), Soak: readDuration(stage.Soak(), 0, findings),
		Grace:    readDuration(stage.Grace(), DefaultGrace, findings),
		Deadline: readDuration(stage.Deadline(), 0, findings)}
	if batch := stage.Batch(); batch.Is(jsondoc.String) || batch.Is(jsondoc.Number) {
		digits, isPercent := strings.CutSuffix(batch.Text, "%")
		size, err := strconv.Atoi(digits)
		if p.batch, p.isPercent = size, isPercent; err != nil || size < 1 || isPercent && size > 100 {
			findings.Add(diag.BadValue, batch.At, "%q is not the size of a batch", batch.Text).
				WithHint(`write a number of clusters from 1, or a share from "1%%" to "100%%"`)
		}
	}
	return p
}

func readDuration(n *jsondoc.Node, absent time.Duration, findings *diag.List) time.Duration {
	if !n.Is(jsondoc.String) {
		return absent
	}
	length, err := time.ParseDuration(n.Text)
	if err != nil || length < 0 {
		findings.Add(diag.BadValue, n.At, "%q is not a length of time", n.Text).
			WithHint(`write it like "30m" or "1h30m"; a day is "24h"`)
	}
	return length
}

// PaceOf is the pace of a cluster's stage, or the default for a cluster in none.
func (f *Fleet) PaceOf(cluster string) Pace {
	if i := f.StageOf(cluster); i < len(f.Stages) {
		return f.Stages[i].Pace
	}
	return Pace{Grace: DefaultGrace}
}
