package promotion

import (
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// The parts of a release, for Promote.Only.
const (
	OnlyChart  = "chart"
	OnlyValues = "values"
	OnlyImages = "images"
)

func (e Promote) moves(part string) bool { return len(e.Only) == 0 || slices.Contains(e.Only, part) }

// promoted is the release that an Application gets from another.
func (r *promotion) promoted(from, to *expand.Placement) (config.Release, error) {
	release := to.Release()
	if r.request.moves(OnlyImages) {
		release.Images = promotedImages(from, to)
	}
	for _, sides := range r.sidesToMove(from, to) {
		name, err := r.promotedRevision(from, to, sides)
		if err != nil {
			return release, err
		}
		for _, side := range sides {
			if side.Of(release) != "" {
				*side.In(&release) = name
			}
		}
	}
	return release, nil
}

// promotedImages leaves alone an image that only one of the two declares, such as a sidecar for debugging.
func promotedImages(from, to *expand.Placement) map[string]string {
	tags := map[string]string{}
	maps.Copy(tags, to.Images)
	for name, image := range from.Detail.Layer.Images().All() {
		isBareTag := image.WithTag(nil).Node().Len() == 0
		if to.Detail.Layer.Images().Get(name) == nil && !isBareTag {
			continue
		}
		if tags[name] = from.Images[name]; tags[name] == "" {
			delete(tags, name)
		}
	}
	return tags
}

// sidesToMove joins the two where one key sets both.
func (r *promotion) sidesToMove(from, to *expand.Placement) [][]history.Side {
	movesChart, movesValues := r.request.moves(OnlyChart), r.request.moves(OnlyValues)
	if edit.FollowsValues(from) && edit.FollowsValues(to) &&
		(movesChart && movesValues || movesValues && to.ValuesRevision == "") {
		return [][]history.Side{history.Sides[:]}
	}
	var sides [][]history.Side
	if movesChart {
		sides = append(sides, []history.Side{history.Chart})
	}
	if movesValues && from.ValuesRevision != "" && to.ValuesRevision != "" {
		sides = append(sides, []history.Side{history.Values})
	}
	return sides
}

// promotedRevision never makes the target follow a branch that it did not follow before, unless that is asked for.
func (r *promotion) promotedRevision(from, to *expand.Placement, sides []history.Side) (string, error) {
	side := sides[0]
	theirs, ours := side.Of(from.Release()), side.Of(to.Release())
	if theirs == ours || r.request.Follow {
		return theirs, nil
	}
	source := r.Repo.History.Resolve(from, side, theirs)
	if !source.Moves {
		return theirs, nil
	}
	target, app := r.Repo.History.Resolve(to, side, ours), history.ValuesFilesOf(r.AllApplications(r.Before))
	differs := func(side history.Side) bool { return !history.SameContent(source, target, side, app, from, to) }
	switch {
	case (target.Moves || versions.IsAbbreviatedID(ours)) && !slices.ContainsFunc(sides, differs):
		return ours, nil // so a branch that moves for other reasons makes no new release
	case source.Commit == "":
		return "", edit.Refuse("%s has the %s %q, which may be a branch and cannot be looked up: %v",
			from.Cluster, side, theirs, source.Unknown).
			WithHint("once it can, %s gets its commit; --follow copies the name, and --only leaves it out", to.Cluster).
			Because(edit.Unmerged)
	case !target.Moves || r.request.Pin:
		return source.Commit, nil
	case target.Commit == "":
		return "", edit.Refuse("%s has the %s %q, which cannot be looked up: %v", to.Cluster, side, ours, target.Unknown).
			WithHint("--pin gives it the commit of %s, and --only leaves it out", theirs).Because(edit.Unmerged)
	}
	return "", edit.Refuse("the %s of %s follows %s on %s and %s on %s, and the two differ for this app",
		side, r.App.Name, theirs, from.Cluster, ours, to.Cluster).
		WithHint("merge %s into %s first, or pass --pin for its commit, --only to leave it out, or --follow to copy the name",
			theirs, ours).Because(edit.Unmerged)
}
