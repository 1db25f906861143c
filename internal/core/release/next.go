package release

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// Next decides what a rollout does now. Each stage is judged by itself, the last first, so that a busy first stage
// starves no other and hides no failure.
func Next(p *Pipeline, orders Orders) *Plan {
	n := &planner{Pipeline: p, orders: orders, plan: &Plan{}}
	for i := range slices.Backward(p.Stages) {
		n.rollBack(i)
	}
	for i := range slices.Backward(p.Stages) {
		n.enter(i)
		n.reportHealth(i)
	}
	for _, stage := range p.Stages {
		n.note(stage.Name, stage.Clusters)
	}
	n.note("", p.Unstaged)
	return n.plan
}

// Approvable is what an approval without an id means: the release that waits at a stage, else the first stage's.
// It is nil if there is none.
func Approvable(p *Pipeline, stage string) *Release {
	for _, wait := range Next(p, Orders{}).Waits {
		if wait.For == NeedsApproval && wait.Stage == stage {
			return wait.Release
		}
	}
	if len(p.Stages) == 0 {
		return nil
	}
	entering, _ := p.Entering()
	current, _ := p.Current(0)
	return cmp.Or(entering, current)
}

type planner struct {
	*Pipeline
	orders Orders
	plan   *Plan
}

func (n *planner) wait(kind Obstacle, stage int, r *Release, clusters []*Cluster, format string, args ...any) {
	n.plan.Waits = append(n.plan.Waits, Wait{For: kind, Stage: n.Stages[stage].Name, Release: r,
		Clusters: Names(clusters), Reason: fmt.Sprintf(format, args...)})
}

func hasFailed(c *Cluster) bool { return c.Has != nil && c.Verdict.Kind == verdict.Fail }

func (n *planner) fails(r *Release) bool {
	return slices.ContainsFunc(n.Clusters(), func(c *Cluster) bool { return c.Has == r && hasFailed(c) })
}

func (n *planner) rollBack(stage int) {
	clusters := n.Stages[stage].Clusters
	i := slices.IndexFunc(clusters, func(c *Cluster) bool { return hasFailed(c) && n.excuse(stage, c) == "" })
	if i >= 0 && n.orders.RollsBack && n.plan.Step == nil {
		bad := clusters[i]
		n.plan.Step = &Step{Stage: n.Stages[stage].Name, Release: bad.Has, Cause: cmp.Or(bad.Verdict.Cause, "it failed"),
			To: Names(Those(clusters, func(c *Cluster) bool { return c.Has == bad.Has && !c.Restored }))}
	}
}

// excuse says why a failure does not take a cluster back, or is "".
func (n *planner) excuse(stage int, c *Cluster) string {
	if c.Restored {
		return "a rollback restored this release"
	} else if !c.Verdict.RollsBack {
		return "it had run there for more than an hour past its soak"
	}
	for _, later := range n.Stages[stage+1:] {
		hasIt := func(other *Cluster) bool { return other.Has != nil && n.Facts.Alike(c.Has, other.Has, c) }
		if !c.Hotfix && slices.ContainsFunc(later.Clusters, hasIt) {
			return "the stage " + later.Name + " has this release already"
		}
	}
	return ""
}

func (n *planner) reportHealth(stage int) {
	var releases []*Release
	clusters := Those(n.Stages[stage].Clusters, func(c *Cluster) bool {
		return c.Has != nil && !c.Unstarted && c.Verdict.Kind != verdict.Pass
	})
	for _, c := range clusters {
		if !slices.Contains(releases, c.Has) {
			releases = append(releases, c.Has)
		}
	}
	for _, r := range releases {
		var verdicts []verdict.Verdict
		having := Those(clusters, func(c *Cluster) bool { return c.Has == r })
		for _, c := range having {
			verdicts = append(verdicts, c.Verdict)
		}
		joined := verdict.Join(verdicts...)
		kind, reason := Health, joined.Reason
		if i := slices.IndexFunc(having, hasFailed); i >= 0 {
			if kind = Failure; n.orders.RollsBack && (n.plan.Step == nil || !n.plan.Step.IsRollback()) {
				reason += "\nnot rolled back: " + n.excuse(stage, having[i])
			}
		} else if joined.Soaking {
			kind = Soak
		}
		n.wait(kind, stage, r, having, "%s", reason)
		n.plan.Waits[len(n.plan.Waits)-1].Verdict = joined
	}
}

// note starts the clusters whose dependencies are healthy, and lets those go whose files are mended.
func (n *planner) note(stage string, clusters []*Cluster) {
	for _, c := range clusters {
		if c.Follows && c.Restored && n.Facts.Rejection(c.Today) == nil {
			n.plan.LetsGo = append(n.plan.LetsGo, c.Name)
		}
		if !c.Unstarted || c.Has == nil {
			continue
		}
		if reason := n.Facts.Dependency(c.Has, c); reason != "" {
			n.plan.Waits = append(n.plan.Waits,
				Wait{For: Dependency, Stage: stage, Clusters: []string{c.Name}, Release: c.Has, Reason: reason})
		} else {
			n.plan.Starts = append(n.plan.Starts, c.Name)
		}
	}
}
