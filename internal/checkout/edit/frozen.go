package edit

import (
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// refuseRemovalWhileFrozen stops an edit that would either delete frozen workloads, or leave them behind for good.
func refuseRemovalWhileFrozen(_ *expand.Result, effect *compare.Report) error {
	removals := effect.WithEffect(compare.RemovedWhileFrozen)
	if len(removals) == 0 {
		return nil
	}
	p := removals[0].Before.Placement
	return Refuse("%s is frozen on %s, and its onRemove asks for its workloads to be deleted", p.App, p.Cluster).
		WithHint("wait for the freeze to end, or first push `argocd-fanout unfreeze %s --app %s`", p.Cluster, p.App).
		Because(Frozen)
}
