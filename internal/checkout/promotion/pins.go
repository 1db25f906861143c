package promotion

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
)

// pinPlan is the revisions and tags that one cluster would take from another.
// Its lists have one element for each item of "each".
type pinPlan struct {
	current, origin []*expand.Placement
	wanted          []config.Release
}

// move writes a pinPlan.
type move struct {
	pinPlan
	edit.AppOnCluster
	from edit.AppOnCluster
}

// spelt gives a part as the origin's file has it, with placeholders.
func (m move) spelt(s edit.Setting) string { return s.In(m.from.Layers().Merged(nil, nil)).Str() }

func (m pinPlan) changes() bool {
	runs := func(p *expand.Placement, release config.Release) bool { return release.Equal(p.Release()) }
	return !slices.EqualFunc(m.current, m.wanted, runs)
}

// keyed gives the releases by the keys that set them. A folder that takes no values is read at the values revision
// all the same, and where the file moves it by that key, it goes on doing so.
func (m pinPlan) keyed(i int) (current, wanted config.Release) {
	p, origin := m.current[i], m.origin[i]
	current, wanted = p.Release(), m.wanted[i]
	byValues := edit.ValuesRevision.In(p.Detail.Layer).Or(edit.ValuesRevision.In(origin.Detail.Layer)) != nil
	if p.ValuesRevision == "" && edit.FollowsValues(p) && edit.FollowsValues(origin) && byValues {
		current.ValuesRevision, wanted.ValuesRevision = current.ChartRevision, wanted.ChartRevision
	}
	return current, wanted
}

// needs reports whether a part must be written.
func (m pinPlan) needs(s edit.Setting) bool {
	for i, p := range m.current {
		current, wanted := m.keyed(i)
		if s == edit.ChartRevision && edit.FollowsValues(p) && current.ValuesRevision != wanted.ValuesRevision {
			current.ChartRevision = wanted.ValuesRevision // it goes along
		}
		if s.Of(current) != s.Of(wanted) {
			return true
		}
	}
	return false
}

// text is what to write for a part, or "" to have none. A placeholder is kept where only it can say that.
func (m move) text(s edit.Setting) string {
	_, first := m.keyed(0)
	varies, asAtOrigin := false, true
	for i, origin := range m.origin {
		_, wanted := m.keyed(i)
		varies = varies || s.Of(wanted) != s.Of(first)
		asAtOrigin = asAtOrigin && s.Of(wanted) == s.ActsAs(origin)
	}
	if asAtOrigin && (varies && m.spelt(s) != "" || m.spelt(s) == "{{revision}}") {
		return m.spelt(s)
	}
	return placeholder.Escape(s.Of(first), false)
}

// put makes the moves. A part goes into the group's selector if there is a move for each cluster of the group that
// runs the app, and all end up with the same.
func put(g edit.AppOnGroup, moves []move) {
	var releases []config.Release
	for _, m := range moves {
		releases = append(append(releases, m.wanted...), m.current[0].Release())
		m.Expect(m.checkArrived)
	}
	running := g.Within(g.Group).Those(edit.AppOnCluster.IsEnabled)
	for _, s := range edit.PartsOf(releases...) {
		needing := edit.Only(moves, func(m move) bool { return m.needs(s) })
		if len(needing) == 0 {
			continue
		}
		text := needing[0].text(s)
		differs := func(m move) bool { return m.text(s) != text }
		if len(g.Group.Matches) > 0 && len(moves) == len(running.Clusters) && !slices.ContainsFunc(moves, differs) {
			writePart(running, s, text)
			continue
		}
		for _, m := range needing {
			writePart(m.Alone(), s, m.text(s))
		}
	}
}

func writePart(g edit.AppOnGroup, s edit.Setting, text string) {
	if text != "" {
		g.Write(s, jsonedit.Text(text))
		return
	}
	g.Clear(s)
	if slices.ContainsFunc(g.Clusters, func(p edit.AppOnCluster) bool { return s.In(p.Layers().UpToEntry()) != nil }) {
		g.Write(s, jsonedit.Null())
	}
}

func (m move) checkArrived(after *expand.Placement) error {
	if after.Follows && after.Restored { // the pins wait there until the cluster follows again
		return nil
	}
	wanted := m.wanted[slices.IndexFunc(m.current, func(p *expand.Placement) bool { return p.Item == after.Item })]
	for _, s := range slices.Backward(edit.PartsOf(wanted, after.Release())) {
		got := s.Of(after.Release())
		if got == s.Of(wanted) || s == edit.ValuesRevision && (got == "" || wanted.ValuesRevision == "") {
			continue
		}
		held := m.CheckNotOverridden(s, after, s.Of(wanted))
		if s == edit.ChartRevision && edit.FollowsValues(after) {
			held = cmp.Or(held, m.CheckNotOverridden(edit.ValuesRevision, after, s.Of(wanted)))
		}
		return cmp.Or[error](held,
			edit.Refuse("the items of %s differ in their %s, and one pin on %s cannot say that", m.App.Name,
				s.Noun, m.Cluster.Name).
				WithHint("change the vars that it is made of"))
	}
	return nil
}

// checkSameChart refuses a revision that belongs to another chart.
func (m pinPlan) checkSameChart() *edit.Refusal {
	for i, p := range m.current {
		if p.Detail.Source.Chart().Str() != m.origin[i].Detail.Source.Chart().Str() && m.needs(edit.ChartRevision) {
			return edit.Refuse("%s and %s run different charts, so a revision of one may mean nothing to the other",
				m.origin[i].Cluster, p.Cluster).
				WithHint("pass --force to copy it all the same")
		}
	}
	return nil
}
