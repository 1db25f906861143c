package promotion

import (
	"errors"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// Planned is one app's plan, from release.Next on its way.
type Planned struct {
	Way  *Way
	Plan *release.Plan
	// Refusal is set by Carry if a rollback has nowhere to go. Nothing of that app is then written.
	Refusal *edit.Refusal
}

// Carry writes the plans of several apps as one edit. Their ways must be of the same files, and are used up by it.
type Carry struct{ Plans []*Planned }

// Apply decides nothing again.
func (e Carry) Apply(s *edit.Session) error {
	byFile := map[string]*Planned{}
	for _, planned := range e.Plans {
		byFile[planned.Way.App().File] = planned
	}
	s.Urgent = slices.ContainsFunc(e.Plans, func(p *Planned) bool { return p.Plan.Step != nil && p.Plan.Step.IsRollback() })
	return s.EachFile(func(file string) bool { return byFile[file] != nil }, func(a *edit.AppFile) error {
		return byFile[a.App.File].carry(a)
	})
}

func (p *Planned) carry(a *edit.AppFile) error {
	w, step := p.Way, p.Plan.Step
	for _, pass := range p.Plan.Passes {
		pass.Release.Pass(pass.Stage)
	}
	w.lock.Start(p.Plan.Starts...)
	switch {
	case step == nil:
	case step.IsRollback():
		err := (&rollback{AppFile: a, Way: w, reason: step.Cause}).takeBack(step.To)
		if refusal, is := errors.AsType[*edit.Refusal](err); is {
			p.Refusal, err = refusal, nil
		}
		return err
	default:
		to := make([]*release.Cluster, len(step.To))
		for i, name := range step.To {
			if to[i] = w.clusters[name]; to[i].Unstarted {
				w.lock.Start(name)
			}
		}
		if step.Approved {
			step.Release.Approve(step.Stage)
		}
		follows, groups := func(c *release.Cluster) bool { return c.Follows }, []selection.Group{stageGroup(a.Session, step.Stage)}
		if err := w.promoteTo(a, step.Release, w.clusters[step.From], to, groups, follows, pinning{}); err != nil {
			return err
		}
	}
	return w.finish(a)
}
