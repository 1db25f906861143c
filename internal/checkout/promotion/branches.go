package promotion

import (
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/revisions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// The parts of a release, for Promote.Only.
const (
	OnlyChart  = "chart"
	OnlyValues = "values"
	OnlyImages = "images"
)

// pinning says which pins a promotion writes.
type pinning struct {
	only []string
	// pin gives a cluster that follows another branch the source's commit, and follow the source's branch.
	pin, follow bool
}

func (how pinning) moves(part string) bool {
	return len(how.only) == 0 || slices.Contains(how.only, part)
}

// planPins works out the pins that one cluster gets from another.
func (w *Way) planPins(from, to *release.Cluster, how pinning) (plan pinPlan, refusal *edit.Refusal) {
	plan = pinPlan{current: w.running[to.Name], origin: w.running[from.Name]}
	if to.Follows && to.Restored {
		plan.current = w.app.Following(to.Name)
	}
	if to.Follows && from.Locked != nil { // its commit would keep the other from following
		unfixed := *from.Has
		unfixed.Commit = ""
		plan.origin = w.app.Under(&unfixed, from.Name, false)
	}
	if len(plan.origin) != len(plan.current) {
		return plan, edit.Refuse("%s has items on %s that %s lacks", w.App().Name, to.Name, from.Name).
			WithHint("promote to %s first", from.Name)
	}
	for i, p := range plan.current {
		wanted := p.Release()
		if how.moves(OnlyImages) {
			wanted.Images = promotedImages(plan.origin[i], p)
		}
		for _, parts := range how.revisionsToMove(plan.origin[i], p) {
			name, refusal := w.promotedRevision(plan.origin[i], p, parts[0], how)
			if refusal != nil {
				return plan, refusal
			}
			if slices.Contains(parts, edit.ChartRevision) {
				wanted.ChartRevision = name
			}
			if slices.Contains(parts, edit.ValuesRevision) && wanted.ValuesRevision != "" {
				wanted.ValuesRevision = name
			}
		}
		plan.wanted = append(plan.wanted, wanted)
	}
	return plan, nil
}

// promotedImages leaves alone an image that only one of the two declares, such as a sidecar for debugging.
func promotedImages(from, to *expand.Placement) map[string]string {
	tags := map[string]string{}
	maps.Copy(tags, to.Images)
	for name, image := range from.Detail.Layer.Images().All() {
		if to.Detail.Layer.Images().Get(name) == nil && !config.IsBareTag(image) {
			continue
		}
		if tags[name] = from.Images[name]; tags[name] == "" {
			delete(tags, name)
		}
	}
	return tags
}

// revisionsToMove joins the two where one key sets both.
func (how pinning) revisionsToMove(from, to *expand.Placement) (moving [][]edit.Setting) {
	movesChart, movesValues := how.moves(OnlyChart), how.moves(OnlyValues)
	if edit.FollowsValues(from) && edit.FollowsValues(to) &&
		(movesChart && movesValues || movesValues && to.ValuesRevision == "") {
		return [][]edit.Setting{{edit.ChartRevision, edit.ValuesRevision}}
	}
	if movesChart {
		moving = append(moving, []edit.Setting{edit.ChartRevision})
	}
	if movesValues && from.ValuesRevision != "" && to.ValuesRevision != "" {
		moving = append(moving, []edit.Setting{edit.ValuesRevision})
	}
	return moving
}

// sourceOf is where an Application reads its chart or its values.
func sourceOf(p *expand.Placement, part edit.Setting) *argo.Source {
	if part == edit.ChartRevision {
		return p.Detail.Source
	}
	return new(argo.Source).WithRepoURL(jsondoc.NewString(p.Detail.ValuesRepo)).
		WithTargetRevision(jsondoc.NewString(p.ValuesRevision))
}

// lookUp takes a name that cannot be looked up for a branch, unless it is spelt like a version or a commit.
func (w *Way) lookUp(source *argo.Source) (revisions.Revision, error) {
	git, name := w.app.Reader.Revisions, source.TargetRevision().Str()
	// A version of another repo is not worth the network.
	if !source.IsGit() || !git.IsConfigRepo(source) && versions.LooksFixed(name) && !versions.IsCommitID(name) {
		return revisions.Revision{}, nil
	}
	revision, err := git.OfSource(source)
	if err != nil {
		return revisions.Revision{Moves: !versions.LooksFixed(name)}, err
	}
	return revision, nil
}

// promotedRevision never makes the target follow a branch that it did not follow before, unless that is asked for.
func (w *Way) promotedRevision(from, to *expand.Placement, part edit.Setting, how pinning) (string, *edit.Refusal) {
	theirs, ours := part.Of(from.Release()), part.Of(to.Release())
	if theirs == ours || how.follow {
		return theirs, nil
	}
	source, sourceErr := w.lookUp(sourceOf(from, part))
	if !source.Moves {
		return theirs, nil
	}
	target, targetErr := w.lookUp(sourceOf(to, part))
	differs := func(p *expand.Placement) bool {
		return !w.app.Reader.ReadsTheSame(p, sourceOf(p, part), source.Files, target.Files)
	}
	switch {
	case (target.Moves || versions.IsAbbreviatedID(ours)) && !differs(from) && !differs(to):
		return ours, nil // so a branch that moves for other reasons makes no new release
	case sourceErr != nil:
		return "", edit.Refuse("%s has the %s %q, which may be a branch and cannot be looked up: %v",
			from.Cluster, part.Noun, theirs, sourceErr).
			WithHint("once it can, %s gets its commit; --follow copies the name, and --only leaves it out", to.Cluster).
			Because(edit.Unmerged)
	case !target.Moves || how.pin:
		return source.Commit, nil
	case targetErr != nil:
		return "", edit.Refuse("%s has the %s %q, which cannot be looked up: %v", to.Cluster, part.Noun, ours, targetErr).
			WithHint("--pin gives it the commit of %s, and --only leaves it out", theirs).Because(edit.Unmerged)
	}
	return "", edit.Refuse("the %s of %s follows %s on %s and %s on %s, and the two differ for this app",
		part.Noun, from.App, theirs, from.Cluster, ours, to.Cluster).
		WithHint("merge %s into %s first, or pass --pin for its commit, --only to leave it out, or --follow to copy the name",
			theirs, ours).Because(edit.Unmerged)
}
