package rollout

import (
	"errors"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// Outcome is why a run is through with an app.
type Outcome string

// The outcomes. The first three are no fault.
const (
	// Complete is every stage healthy on the release.
	Complete Outcome = "complete"
	// Stepped is the one step of Request.Once.
	Stepped        Outcome = "stepped"
	AwaitsApproval Outcome = "awaits-approval"

	NotYet     Outcome = "not-yet"
	OutOfTime  Outcome = "out-of-time"
	Unhealthy  Outcome = "unhealthy"
	RolledBack Outcome = "rolled-back"
	// Replaced is another release in the first stage than the one that the run began with.
	Replaced Outcome = "replaced"
	// Refused is a step that promote refuses, as for a freeze or a rejected release.
	Refused Outcome = "refused"
)

// Result is how far one app came. It is also the JSON of the command.
type Result struct {
	App  string `json:"app"`
	File string `json:"file"`
	// Outcome is "" if an error ended the run first.
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	Steps   []Step  `json:"steps"`
}

// Step is a commit that the run pushed.
type Step struct {
	Commit   string   `json:"commit"`
	Clusters []string `json:"clusters"`
	// Release is the one that the clusters got, or with RolledBack the one that they left.
	Release    config.Release `json:"release"`
	RolledBack bool           `json:"rolledBack,omitempty"`
}

// worstOf is the error for the apps that fell short. Their reasons have been logged.
func worstOf(results []*Result) error {
	var short []string
	refused := false
	for _, r := range results {
		if !slices.Contains([]Outcome{Complete, Stepped, AwaitsApproval}, r.Outcome) {
			short, refused = append(short, r.App+" ("+string(r.Outcome)+")"), refused || r.Outcome == Refused
		}
	}
	switch message := "the rollout stopped for " + strings.Join(short, ", "); {
	case refused:
		return errors.New(message)
	case len(short) > 0:
		return &observe.NotHealthy{Reason: message}
	}
	return nil
}
