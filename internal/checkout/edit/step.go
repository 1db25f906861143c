package edit

import "github.com/argocd-fanout/argocd-fanout/internal/core/config"

// Step is what a promotion does for one app.
type Step struct {
	App, File string
	// Stage is the furthest that it moves a cluster of, or "".
	Stage string
	// From is the cluster that it copies from. Earlier has that and the app's clusters in every stage before Stage.
	From    string
	Earlier []string
	// To are the clusters that it moves, and Remaining those that a limit leaves for later.
	To, Remaining []string
	// Reached are the clusters of Stage that have the release already.
	Reached []string
	// Release is as From has it, for the first item of "each".
	Release config.Release
}
