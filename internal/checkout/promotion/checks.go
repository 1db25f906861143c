package promotion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// checkRan refuses a source that Argo CD does not sync, since its release may never have run.
func (p *promotion) checkRan(r route, sources []*release.Cluster) error {
	for _, from := range sources {
		var state, undo string
		switch application := p.first(from.Name); {
		case application.Frozen != "":
			state, undo = fmt.Sprintf("frozen (%s)", application.Frozen), "unfreeze it"
		case application.Paused:
			state, undo = "paused", "resume it"
		case application.Unstarted:
			state, undo = "held for its dependencies", "let `argocd-fanout rollout` start it"
		default:
			continue
		}
		return edit.Refuse("%s is %s on %s, so %s may never have run there", p.name, state, from.Name, r.release).
			WithHint("%s first, name another cluster with --from, or pass --force", undo).Because(edit.PausedSource)
	}
	return nil
}

// checkNotRejected leaves a part of a release to checkPinsNotRejected.
func (p *promotion) checkNotRejected(r route) error {
	if rejection := p.Facts.Rejection(r.release); rejection != nil && len(p.request.Only) == 0 && p.request.Release == "" {
		return edit.Refuse("%s: %s", p.name, rejection.Explain(r.release)).
			WithHint("make a new release, or pass --release %s or --force", r.release.ID).Because(edit.Rejected)
	}
	return nil
}

// checkPinsNotRejected comes once the pins are written, since only then is it known what they add up to.
func (p *promotion) checkPinsNotRejected(pinned []*release.Cluster) error {
	if p.request.Force || p.request.Release != "" {
		return nil
	}
	// A cluster that a rollback holds gets nothing before its files are mended.
	pinned = release.Those(pinned, func(c *release.Cluster) bool { return !c.Follows || !c.Restored })
	reasons, err := rejectedBy(p.AppFile, release.Names(pinned))
	if len(reasons) > 0 {
		return edit.Refuse("%s: %s", p.name, reasons[0]).WithHint("make a new release, or pass --force").
			Because(edit.Rejected)
	}
	return err
}

func (p *promotion) checkMove(r route, c *release.Cluster) error {
	to := p.On(c.Name)
	if c.Frozen != "" {
		return to.RefuseFrozen(p.first(c.Name))
	} else if !p.takesPins(r, c) {
		if refusal := p.unusable[r.release.ID]; refusal != nil && (r.release.Commit == "" || !p.request.Force) {
			return refusal
		}
		return nil
	}
	plan, refusal := p.planPins(r.from, c, p.request.pinning())
	if refusal != nil { // an override is the first cause, since none of the refusal's hints would get past it
		current, origin := plan.current[0], p.first(r.from.Name)
		return cmp.Or[error](to.CheckNotOverridden(edit.ChartRevision, current, origin.ChartRevision),
			to.CheckNotOverridden(edit.ValuesRevision, current, edit.ValuesRevision.ActsAs(origin)), refusal)
	}
	p.noteRevisions(plan)
	if refusal = plan.checkSameChart(); refusal != nil && !p.request.Force {
		return refusal
	}
	return nil
}

// noteRevisions says where a chart revision that is copied may not mean the same.
func (p *promotion) noteRevisions(plan pinPlan) {
	for i, current := range plan.current {
		if !plan.needs(edit.ChartRevision) {
			return
		}
		theirs, ours := plan.origin[i].Detail.Source.RepoURL().Str(), current.Detail.Source.RepoURL().Str()
		if !repourl.Same(theirs, ours) {
			p.Note("%s reads %s and %s reads %s, so check that both have this revision",
				plan.origin[i].Cluster, theirs, current.Cluster, ours)
		}
		if wanted := plan.wanted[i].ChartRevision; !current.Detail.Source.IsGit() && versions.IsRange(wanted) {
			p.Note("%s is a range, so %s will take new versions of %s by itself", wanted, current.Cluster, p.name)
		}
	}
}

// committed is the app at the checkout's last commit, or nil.
func (w *Way) committed() (*releases.App, error) {
	head, err := w.app.Reader.Revisions.Head()
	if errors.Is(err, gitrepo.ErrUnknownRevision) || errors.Is(err, gitrepo.ErrNotCheckout) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot compare with the last commit (--force goes without): %w", err)
	}
	return w.app.At(head.Commit), nil
}

// repeatsUncommitted keeps a command that means "the next step" from taking another before the last one is committed.
// What was never committed never ran, so going on would skip a stage.
func (p *promotion) repeatsUncommitted(r route) (bool, error) {
	if meansNext := p.request.isLimited() || p.request.From == "" && len(p.request.To) == 0; !meansNext {
		return false, nil
	}
	committed, err := p.committed()
	if committed == nil || committed == p.app {
		return false, err
	}
	isSame := func(a, b *expand.Placement) bool {
		return a.Release().Equal(b.Release()) && a.Entry.Release == b.Entry.Release
	}
	for _, c := range p.Clusters() {
		if fit, _ := p.fit(r, c); fit != release.HasIt || p.isOrigin(r, c) {
			continue
		}
		if then := committed.Running(c.Name); len(then) > 0 && !slices.EqualFunc(p.running[c.Name], then, isSame) {
			p.Note("%s got %s in a change that is not committed; commit that before the next step, or pass --force",
				c.Name, r.release)
			return true, nil
		}
	}
	return false, nil
}

// isOrigin reports whether a cluster gets its releases from elsewhere than this command.
func (p *promotion) isOrigin(r route, c *release.Cluster) bool {
	stage := p.stageOf(c)
	if p.request.From == "" {
		return stage == 0 && c.Follows
	}
	return c == r.from || stage >= 0 && stage <= r.after && !slices.Contains(p.request.To, c.Name)
}
