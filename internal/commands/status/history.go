package status

import (
	"context"
	"slices"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
)

// releasesBack is how many the page lists for each cluster.
const releasesBack = 8

// pastRelease is a release that some cluster has had. It names keys, and never their values.
type pastRelease struct {
	Release
	// Summary is what it brought to the last cluster that got it.
	releases.Summary
	Rejected          bool   `json:"rejected,omitempty"`
	RolledBackBecause string `json:"rolledBackBecause,omitempty"`
	// Moves are newest first.
	Moves []*move `json:"moves"`
}

// move is a commit that gave a release to some clusters.
type move struct {
	Commit     string    `json:"commit"`
	Date       time.Time `json:"date"`
	Author     string    `json:"author"`
	ApprovedBy string    `json:"approvedBy,omitempty"`
	Clusters   []string  `json:"clusters"`
}

// readPast lists an app's releases from git alone, the one that moved last first.
func readPast(ctx context.Context, c *checkout.Checkout, file string) ([]*pastRelease, error) {
	fleet, err := c.Fleet(ctx)
	if err != nil {
		return nil, err
	}
	log, err := history.Audit(releases.NewReader(ctx, c), history.Query{File: file, Fleet: fleet, JoinsItems: true, Limit: releasesBack})
	if err != nil {
		return nil, err
	}
	past, byID := []*pastRelease{}, map[string]*pastRelease{}
	for _, e := range log.Releases {
		r := byID[e.ID]
		if r == nil {
			r = &pastRelease{}
			past, byID[e.ID] = append(past, r), r
		}
		if r.ID == "" || !e.IsRestored() && r.Commits == nil {
			if r.Release = *named(e.Whole()); !e.IsRestored() {
				r.Summary = e.Summarize()
			}
		}
		if r.Rejected = r.Rejected || e.Rejected; r.RolledBackBecause == "" {
			r.RolledBackBecause = e.RolledBackBecause
		}
		i := slices.IndexFunc(r.Moves, func(m *move) bool { return m.Commit == e.Commit })
		if i < 0 {
			i, r.Moves = len(r.Moves), append(r.Moves, &move{e.Commit, e.Date, e.Author, e.ApprovedBy, nil})
		}
		r.Moves[i].Clusters = append(r.Moves[i].Clusters, e.Cluster)
	}
	return past, nil
}
