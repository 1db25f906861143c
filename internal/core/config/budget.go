package config

import (
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// MaxMatches bounds how often one run may test a selector or an override against a cluster, since small files can
// ask for billions. 5,000 apps with 5 selectors each, on 1,000 clusters, take a quarter of it.
const MaxMatches = 100_000_000

// affords reports a file whose selectors alone would take a tenth of MaxMatches, before any of them is tried.
func affords(selectors, clusters int, at diag.Pos, findings *diag.List) bool {
	if selectors*clusters <= MaxMatches/10 {
		return true
	}
	findings.Add(diag.Limit, at, "%d selectors on %d clusters are more than %d pairs", selectors,
		clusters, MaxMatches/10).
		WithHint(`give one cluster's settings in its own entry, or in its "vars"`)
	return false
}

// selectorsIn counts the objects of a fleet file that have a "match".
func selectorsIn(fleet *view.Fleet) int {
	count := fleet.Overrides().Len() + fleet.Stages().Len() + fleet.Environments().Len() + fleet.Freezes().Len()
	for _, project := range fleet.Projects().All() {
		count += project.Destinations().Len()
	}
	return count
}
