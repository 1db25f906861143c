package release

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// offer is a release that a stage could take, with what it would do there.
type offer struct {
	*Release
	// from has the release now, and vouching are all that do in its stage. Both are empty if only the lock has it.
	from     *Cluster
	vouching []*Cluster
	// passed says that the stage before is through with it.
	passed bool

	fits    map[*Cluster]Fit
	reasons map[*Cluster]string
	// wanting are the clusters that would move. forced says that it is approved by its id.
	wanting []*Cluster
	forced  bool
}

func (o *offer) with(stage Stage, fit Fit) []*Cluster {
	return Those(stage.Clusters, func(c *Cluster) bool { return o.fits[c] == fit })
}

func (n *planner) offer(stage int, r *Release, from *Cluster) *offer {
	approval := n.orders.Approvals[n.Stages[stage].Name]
	o := &offer{Release: r, from: from, fits: map[*Cluster]Fit{}, reasons: map[*Cluster]string{},
		forced: approval.ByID && approval.Release == r.ID}
	for _, c := range n.Stages[stage].Clusters {
		fit, reason := n.Fit(r, from, c)
		if fit == Hotfixed && o.forced {
			fit = Changes
		}
		if o.fits[c], o.reasons[c] = fit, reason; fit == Changes || fit == ChangesNothing {
			o.wanting = append(o.wanting, c)
		}
	}
	return o
}

// passes reports whether all of a stage runs its current release, and finds it good.
func (n *planner) passes(stage int) bool {
	having, lacking := n.Split(stage)
	return len(having) > 0 && len(lacking) == 0 &&
		!slices.ContainsFunc(having, func(c *Cluster) bool { return c.Verdict.Kind != verdict.Pass })
}

// offers are the releases that come to a stage, oldest first: that of the stage before, and those that passed it.
func (n *planner) offers(stage int) (offers []*offer) {
	if stage == 0 {
		if r, c := n.Entering(); r != nil {
			offers = append(offers, n.offer(0, r, c))
			offers[0].passed = true
		}
		return offers
	}
	current, on := n.Current(stage - 1)
	for _, r := range n.Lock.Releases {
		var o *offer
		noted := slices.Contains(r.Passed, n.Stages[stage-1].Name)
		switch {
		case r == current:
			o = n.offer(stage, r, on)
			if o.passed = n.passes(stage - 1); o.passed {
				o.vouching, _ = n.Split(stage - 1)
			}
		case noted:
			o = n.offer(stage, r, nil)
		default:
			continue
		}
		o.passed = o.passed || noted
		offers = append(offers, o)
	}
	return offers
}

// enter finds the release that goes into a stage next, and makes the step if nothing is in its way.
func (n *planner) enter(stage int) {
	offers := n.offers(stage)
	if len(offers) > 0 {
		n.reportPassedOver(stage, offers[len(offers)-1])
	}
	var ready []*offer
	for _, o := range offers {
		if n.isReady(stage, o) {
			ready = append(ready, o)
		}
	}
	if len(ready) == 0 {
		return
	}
	o := n.choose(stage, ready)
	if !o.forced && n.keeps(stage, o.Release) {
		kept, _ := n.Current(stage)
		n.wait(EarlierRelease, stage, o.Release, o.wanting, "%s waits until %s has passed %s", o, kept,
			n.Stages[stage].Name)
		return
	}
	if n.needsApproval(stage, o) {
		name := n.Stages[stage].Name
		n.wait(NeedsApproval, stage, o.Release, o.wanting, "%s is ready for the stage %s; go on with --approve %[2]s=%s",
			o, name, o.ID)
		return
	}
	n.step(stage, o)
}

// isReady also notes that a release has passed, since the stage before may move on before this one has taken it.
func (n *planner) isReady(stage int, o *offer) bool {
	wanted := slices.Concat(o.wanting, o.with(n.Stages[stage], Hotfixed))
	if len(wanted) == 0 {
		return false
	}
	if rejection := n.Facts.Rejection(o.Release); rejection != nil && !o.forced {
		if o.from != nil {
			n.wait(Rejected, stage, o.Release, wanted, "%s", rejection.Explain(o.Release))
		}
		return false
	}
	if stage > 0 && o.from != nil && !o.passed {
		n.reportDisagreement(stage, o)
	}
	if !o.passed || n.fails(o.Release) {
		return false
	}
	isLocked := func(c *Cluster) bool { return !c.Follows }
	if stage > 0 && slices.ContainsFunc(wanted, isLocked) && !slices.Contains(o.Passed, n.Stages[stage-1].Name) {
		n.plan.Passes = append(n.plan.Passes, Pass{n.Stages[stage-1].Name, o.Release})
	}
	return len(o.wanting) > 0
}

// reportDisagreement is for the app's first stage, which no promotion brings into line.
func (n *planner) reportDisagreement(stage int, o *offer) {
	if _, lacking := n.Split(stage - 1); stage == 1 && len(lacking) > 0 && lacking[0].Follows {
		n.wait(Refusal, stage, o.Release, o.wanting, "the stage %s does not agree: %s has %s, and %s has %s",
			n.Stages[0].Name, o.from.Name, o, lacking[0].Name, lacking[0].Has)
	}
}

func (n *planner) reportPassedOver(stage int, newest *offer) {
	kinds := map[Fit]Obstacle{Hotfixed: Hotfix, Unfit: NewCluster, Refused: Refusal}
	for _, c := range n.Stages[stage].Clusters {
		if kind, isPassedOver := kinds[newest.fits[c]]; isPassedOver {
			n.wait(kind, stage, newest.Release, []*Cluster{c}, "%s", newest.reasons[c])
		}
	}
}

// choose takes the approved release, else the one that the stage has begun to take, else the newest.
func (n *planner) choose(stage int, ready []*offer) *offer {
	current, _ := n.Current(stage)
	for _, isIt := range []func(*offer) bool{
		func(o *offer) bool { return o.ID == n.orders.Approvals[n.Stages[stage].Name].Release },
		func(o *offer) bool { return o.Release == current && !n.needsApproval(stage, o) && n.canMove(o) },
	} {
		if i := slices.IndexFunc(ready, isIt); i >= 0 {
			return ready[i]
		}
	}
	return ready[len(ready)-1]
}

// canMove is false where each cluster that lacks a release is frozen or waits for a dependency.
func (n *planner) canMove(o *offer) bool {
	return slices.ContainsFunc(o.wanting, func(c *Cluster) bool {
		return c.Frozen == "" && n.Facts.Dependency(o.Release, c) == ""
	})
}

// keeps reports whether a stage must stay with its release, which the next stage has yet to get.
func (n *planner) keeps(stage int, newer *Release) bool {
	current, on := n.Current(stage)
	if stage == len(n.Stages)-1 || current == nil || !n.Lock.Precedes(current, newer) || on.Restored ||
		slices.Contains(current.Passed, n.Stages[stage].Name) || n.fails(current) || n.Facts.Rejection(current) != nil {
		return false
	}
	if _, lacking := n.Split(stage); len(lacking) > 0 {
		return false // it will never have all of this release, or would be taking it now
	}
	next := n.offer(stage+1, current, on)
	// The lock remembers a pass, but a cluster that follows takes its pins from this stage.
	takesPins := slices.ContainsFunc(next.wanting, func(c *Cluster) bool { return c.Follows })
	return len(next.wanting) > 0 && (!n.passes(stage) || takesPins && !n.needsApproval(stage+1, next))
}

func (n *planner) needsApproval(stage int, o *offer) bool {
	s := n.Stages[stage]
	if approval, given := n.orders.Approvals[s.Name]; given {
		return approval.Release != o.ID
	}
	return s.Manual && !n.orders.IgnoresManual && !slices.Contains(o.Approved, s.Name) && len(o.with(s, Changes)) > 0
}

func (n *planner) step(stage int, o *offer) {
	s := n.Stages[stage]
	free := Those(o.wanting, func(c *Cluster) bool { return n.isFree(stage, o, c) })
	size := s.Batch(len(s.Clusters))
	isUnproven := func(c *Cluster) bool { return c.Verdict.Kind != verdict.Pass && !c.Verdict.Soaking }
	if size < len(s.Clusters) && slices.ContainsFunc(o.with(s, HasIt), isUnproven) {
		return // the wait for that batch's health is reported
	}
	// A cluster that has failed is the first to get what may mend it.
	free = slices.Concat(Those(free, hasFailed), Those(free, func(c *Cluster) bool { return !hasFailed(c) }))
	to := Those(free, func(c *Cluster) bool {
		if o.fits[c] == Changes {
			size--
		}
		return o.fits[c] == ChangesNothing || size >= 0
	})
	if len(to) == 0 || n.plan.Step != nil {
		return
	}
	_, approved := n.orders.Approvals[s.Name]
	n.plan.Step = &Step{Stage: s.Name, Release: o.Release, To: slices.Sorted(slices.Values(Names(to))),
		Remaining: Names(Those(o.wanting, func(c *Cluster) bool { return !slices.Contains(to, c) })),
		HealthyOn: Names(o.vouching), Approved: approved}
	if o.from != nil {
		n.plan.Step.From = o.from.Name
	}
}

// isFree reports a freeze or a dependency that keeps a release from one cluster.
func (n *planner) isFree(stage int, o *offer, c *Cluster) bool {
	if c.Frozen != "" {
		n.wait(Freeze, stage, o.Release, []*Cluster{c}, "%s is frozen: %s", c.Name, c.Frozen)
		return false
	}
	reason := n.Facts.Dependency(o.Release, c)
	if reason != "" {
		n.wait(Dependency, stage, o.Release, []*Cluster{c}, "%s", reason)
	}
	return reason == ""
}
