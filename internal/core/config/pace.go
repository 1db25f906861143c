package config

import (
	"strconv"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Pace is how a rollout passes through a stage.
type Pace struct {
	// Soak is how long the stage must have been healthy before a release leaves it.
	Soak time.Duration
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
	p := Pace{Manual: stage.Manual().IsTrue()}
	if soak := stage.Soak(); soak.Is(jsondoc.String) {
		var err error
		if p.Soak, err = time.ParseDuration(soak.Text); err != nil || p.Soak < 0 {
			findings.Add(diag.BadValue, soak.At, "%q is not a length of time", soak.Text).
				WithHint(`write it like "30m" or "1h30m"; a day is "24h"`)
		}
	}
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
