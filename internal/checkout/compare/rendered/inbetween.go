package rendered

import (
	"bytes"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/inputs"
)

// noteInBetween covers the time in which an Application has read the new commit, and its root has not yet updated it.
func (c *Comparison) noteInBetween(s *subject) {
	if s.before == nil || s.Before.Placement.Paused || s.after != nil && bytes.Equal(s.Before.JSON, s.After.JSON) {
		return
	}
	if c.report.IsForecast || s.Before.AwaitsPromotion() { // it does not follow the branch, or does not sync
		return
	}
	ahead, err := c.inputsOf(s.before.app, c.head.files, c.head.IsAt)
	if err != nil || ahead.Digest == s.before.inputs.Digest {
		return
	}
	head := c.head.renderer
	between, err := head.HelmReleases(s.before.app)
	if err != nil || len(between) == 0 { // one that stops deploys nothing
		return
	}
	asked, err := s.before.renderer.HelmReleases(s.before.app)
	inChart := inputs.Changes(s.before.inputs.Only(workload.Chart), ahead.Only(workload.Chart))
	chartChanged := slices.ContainsFunc(inChart, func(change inputs.Change) bool { return change.IsText })
	if err == nil && !chartChanged && len(differences(between, asked)) == 0 {
		return
	}
	if s.after == nil {
		s.Effects = append(s.Effects, compare.InBetweenRemoval())
	} else if asked, err = head.HelmReleases(s.after.app); err == nil {
		if wrong := differences(between, asked); len(wrong) > 0 {
			s.Effects = append(s.Effects, compare.InBetween(wrong, chartChanged))
		}
	}
}

// differences names the keys of the values that differ, and what else does.
func differences(these, those []workload.HelmRelease) (names []string) {
	if len(these) != len(those) {
		return []string{"the list of charts"}
	}
	for i, this := range these {
		if this.Chart != those[i].Chart {
			names = append(names, "the chart")
		}
		if !slices.Equal(this.Unseen, those[i].Unseen) {
			names = append(names, "the values files")
		} else {
			names = append(names, compare.DifferingKeys(this.Values, those[i].Values)...)
		}
	}
	return names
}
