package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
)

// Promote copies an app's revisions from one cluster to others. Subject.Force also sets aside the order of the stages.
type Promote struct {
	Subject
	// From and To name clusters or stages. What is left out follows from the fleet's stages.
	From string
	To   []string
	// One moves only the first cluster that differs.
	One bool
	// Tidy folds the pins into the base layer. Given alone, it promotes nothing.
	Tidy bool
}

func (e Promote) apply(s *session) error {
	a, err := s.editApp(e.Subject)
	if err != nil {
		return err
	}
	if s.before.Failed() {
		return s.brokenBefore()
	}
	r := &rollout{appEdit: a, request: e}
	if r.layOut(); len(r.places) == 0 {
		return refuse("%s runs on no cluster", a.app.Name).hint("enable it on one first")
	}
	if e.Tidy && e.From == "" && len(e.To) == 0 && !e.One {
		return a.tidy(true)
	}
	if err := r.promote(); err != nil || !e.Tidy {
		return err
	}
	return a.tidy(false)
}

func (r *rollout) promote() error {
	from, targets, err := r.step()
	if err != nil {
		return err
	}
	if targets = r.behind(from, targets); len(targets) == 0 {
		r.note("nothing to promote: %s", r.alreadyThere(from))
		return nil
	}
	if !r.request.Force {
		if err := r.checkOrder(from, targets); err != nil {
			return err
		}
		if repeats, err := r.repeatsUncommitted(from); repeats || err != nil {
			return err
		}
	}
	if r.request.One && len(targets) > 1 {
		r.note("still to go: %s", namesOf(targets[1:]))
		targets = targets[:1]
	}
	for _, to := range targets {
		if err := r.move(from, to); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) alreadyThere(from place) string {
	if len(r.behind(from, r.places)) == 0 {
		return "every cluster has " + from.describe()
	}
	return "those clusters already have " + from.describe()
}

// describe names the revisions that the place has.
func (p place) describe() string {
	var all []string
	for _, a := range p.applications(p.before) {
		text := chart.of(a)
		if v := values.of(a); v != "" && v != text && v != p.view.Revision {
			text += " with values " + v
		}
		if !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return strings.Join(all, " and ")
}

// agree reports whether two places' Applications have the same revisions, item for item.
func agree(a, b []*expand.Placement) bool {
	return slices.EqualFunc(a, b, func(a, b *expand.Placement) bool { return chart.same(a, b) && values.same(a, b) })
}

func (r *revision) same(a, b *expand.Placement) bool {
	return r.of(a) == r.of(b) || r.of(a) == "" || r.of(b) == ""
}

// behind keeps the places that lack the revisions of from.
func (r *rollout) behind(from place, places []place) []place {
	return slices.DeleteFunc(slices.Clone(places), func(p place) bool { return agree(from.applications(r.before), p.applications(r.before)) })
}

func (r *rollout) move(from, to place) error {
	wanted, current := from.applications(r.before), to.applications(r.before)
	if err := r.checkFits(from, to); err != nil && !r.request.Force {
		return err
	}
	pinsValues := !slices.EqualFunc(wanted, current, values.same)
	pinsChart := !slices.EqualFunc(wanted, current, func(w, c *expand.Placement) bool {
		if followsValues(c) && pinsValues {
			return chart.of(w) == values.of(w)
		}
		return chart.same(w, c)
	})
	if pinsChart {
		to.pin(chart, from.pinFor(chart))
	}
	if pinsValues {
		to.pin(values, from.pinFor(values))
	}
	to.expect(func(after *expand.Placement) error {
		source := wanted[slices.IndexFunc(wanted, func(w *expand.Placement) bool { return w.Item == after.Item })]
		for _, which := range []*revision{values, chart} {
			if !which.same(source, after) {
				return cmp.Or[error](to.checkNotHeld(which, after, which.of(source)),
					refuse("the items of %s differ in their %s, and one pin on %s cannot say that", r.app.Name, which.noun, to.cluster.Name).
						hint("change the vars that the revision is made of"))
			}
		}
		return nil
	})
	return nil
}

// pinFor is what to write elsewhere to get this place's revision. A placeholder is kept where only it can say that.
func (p place) pinFor(r *revision) string {
	applications := p.applications(p.before)
	text, written := r.of(applications[0]), r.in(p.layers.Overriding()).Or(r.in(p.layers.UpToEntry()))
	varies := slices.ContainsFunc(applications, func(a *expand.Placement) bool { return r.of(a) != text })
	if written != nil && (varies || written.Text == "{{revision}}") {
		return written.Text
	}
	return placeholder.Escape(text, false)
}

// checkFits refuses a move that is probably a mistake.
func (r *rollout) checkFits(from, to place) error {
	for i, wanted := range from.applications(r.before) {
		current := to.applications(r.before)[i]
		source, target := wanted.Detail.Source, current.Detail.Source
		if source.Chart().Str() != target.Chart().Str() {
			return refuse("%s and %s run different charts, so a revision of one may mean nothing to the other", from.cluster.Name, to.cluster.Name).
				hint("pass --force to copy it all the same")
		}
		if a, b := source.RepoURL().Str(), target.RepoURL().Str(); !repourl.Same(a, b) {
			r.note("%s reads %s and %s reads %s, so check that both have this revision", from.cluster.Name, a, to.cluster.Name, b)
		}
		if bothNamed := r.request.From != "" && len(r.request.To) > 0; !bothNamed && isLower(wanted.ChartRevision, current.ChartRevision) {
			return refuse("this would take %s on %s back from %s to %s", r.app.Name, to.cluster.Name, current.ChartRevision, wanted.ChartRevision).
				hint("if that is meant, pass --from %s --to %s, or --force", from.cluster.Name, to.cluster.Name)
		}
	}
	return nil
}

func isLower(a, b string) bool {
	first, second := versions.Version(a), versions.Version(b)
	return first != nil && second != nil && first.LessThan(second)
}

// repeatsUncommitted keeps a command that means "the next step" from taking another before the last one is committed.
// What was never committed never ran, so going on would skip a stage.
func (r *rollout) repeatsUncommitted(from place) (bool, error) {
	if meansNext := r.request.One || r.request.From == "" && len(r.request.To) == 0; !meansNext || r.repo.Committed == nil {
		return false, nil
	}
	files, err := r.repo.Committed()
	if files == nil {
		return false, err
	}
	committed := r.expand(files)
	for _, p := range r.places {
		now, then := p.applications(r.before), p.applications(committed)
		isOrigin := r.request.From == "" && len(r.stages) > 0 && r.stageOf(p) == 0 || r.request.From != "" && r.isSource(p, from)
		if !isOrigin && len(then) > 0 && !agree(now, then) && agree(now, from.applications(r.before)) {
			r.note("%s got %s in a change that is not committed; commit that before the next step, or pass --force", p.cluster.Name, p.describe())
			return true, nil
		}
	}
	return false, nil
}

func (r *rollout) isSource(p, from place) bool {
	return p.cluster.Name == from.cluster.Name || r.stageOf(p) >= 0 && r.stageOf(p) <= r.stageOf(from) && !slices.Contains(r.request.To, p.cluster.Name)
}
