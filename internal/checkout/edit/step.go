package edit

import (
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// Step is what a promotion does for one app.
type Step struct {
	App  string `json:"app"`
	File string `json:"file"`
	// ID is that of the release, and Message describes the step as a commit would.
	ID      string `json:"release"`
	Message string `json:"message"`
	releases.Summary
	// Stage is the furthest that it moves a cluster of, or "".
	Stage string `json:"stage,omitempty"`
	// From is the cluster that it copies from. Earlier has that and the app's clusters in every stage before Stage.
	From    string   `json:"from,omitempty"`
	Earlier []string `json:"-"`
	// To are the clusters that it moves, and Remaining those that a limit leaves for later.
	To        []string `json:"to"`
	Remaining []string `json:"remaining,omitempty"`
	// Reached are the clusters of Stage that have the release already.
	Reached []string `json:"-"`
	// Release is as From has it, for the first item of "each".
	Release config.Release `json:"-"`
}
