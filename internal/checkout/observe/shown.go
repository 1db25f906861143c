package observe

import (
	"cmp"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Shown is the placement that a table shows for the cell, also where its repo could not be read. An orphan has none.
func (c *Cell) Shown() *expand.Placement { return cmp.Or(c.object.Placement, c.unread) }

// isDetailed reports whether a verdict can be given on the cell. A thorough look spends nothing on any other.
func (c *Cell) isDetailed() bool {
	return c.object.Placement != nil && c.object.Placement.Detail != nil
}

// Faults has the reason of each Argo CD that gave no answer.
func (r *Report) Faults() (reasons []string) {
	for _, fault := range r.faults {
		reasons = append(reasons, fault.Reason)
	}
	return reasons
}
