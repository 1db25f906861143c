package rollout

import (
	"errors"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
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

	NotYet Outcome = "not-yet"
	// Stuck is a hold that nobody planned, and that has lasted too long to pass by itself.
	Stuck      Outcome = "stuck"
	OutOfTime  Outcome = "out-of-time"
	Unhealthy  Outcome = "unhealthy"
	RolledBack Outcome = "rolled-back"
	// Replaced is another release where the approved one was to come.
	Replaced Outcome = "replaced"
	// Refused is a step that promote refuses, as for a freeze or a rejected release.
	Refused Outcome = "refused"
)

func (o Outcome) isFine() bool { return o == Complete || o == Stepped || o == AwaitsApproval }

// Result is how far one app came. It is also the JSON of the command.
type Result struct {
	// App and File are "" for a listed repo that could not be read.
	App  string `json:"app"`
	File string `json:"file"`
	// Repo is the URL of a listed repo.
	Repo string `json:"repo,omitempty"`
	// Outcome is "" if an error ended the run first.
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	Steps   []Step  `json:"steps"`
	// Waits are what stood in the way at the end, from the first stage to the last.
	Waits []Wait `json:"waits,omitempty"`
}

// Step is a commit that the run pushed.
type Step struct {
	Commit   string   `json:"commit"`
	Stage    string   `json:"stage,omitempty"`
	Clusters []string `json:"clusters"`
	// Release is the one that the clusters got, or with RolledBack the one that they left. ID is its id.
	Release    config.Release `json:"release"`
	ID         string         `json:"id,omitempty"`
	RolledBack bool           `json:"rolledBack,omitempty"`
}

// Wait is why some clusters do not get a release, or have not passed it.
type Wait struct {
	For      release.Obstacle `json:"for"`
	Stage    string           `json:"stage,omitempty"`
	Clusters []string         `json:"clusters"`
	Release  string           `json:"release,omitempty"`
	Reason   string           `json:"reason"`
}

// worstOf is the error for the apps that fell short. Their reasons have been logged.
func worstOf(results []*Result) error {
	var short []string
	refused := false
	for _, r := range results {
		if !r.Outcome.isFine() {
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
