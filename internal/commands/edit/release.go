package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
)

// move takes the app on one cluster to a release. Its lists have one element for each item of "each".
type move struct {
	place
	current []*expand.Placement
	wanted  []config.Release
	// origin is where the release is from: another cluster's Applications, or this one's at an earlier commit.
	origin []*expand.Placement
	// spelt, if set, gives a part as the origin's file has it, with placeholders.
	spelt func(setting) string
}

func (m move) changes() bool {
	runs := func(p *expand.Placement, release config.Release) bool { return release.Equal(p.Release()) }
	return !slices.EqualFunc(m.current, m.wanted, runs)
}

// keyed gives the releases by the keys that set them. A folder that takes no values is read at the values revision
// all the same, and where the file moves it by that key, it goes on doing so.
func (m move) keyed(i int) (current, wanted config.Release) {
	p, origin := m.current[i], m.origin[i]
	current, wanted = p.Release(), m.wanted[i]
	byValues := values.in(p.Detail.Layer).Or(values.in(origin.Detail.Layer)) != nil
	if p.ValuesRevision == "" && followsValues(p) && followsValues(origin) && byValues {
		current.ValuesRevision, wanted.ValuesRevision = current.ChartRevision, wanted.ChartRevision
	}
	return current, wanted
}

// needs reports whether a part must be written.
func (m move) needs(s setting) bool {
	for i, p := range m.current {
		current, wanted := m.keyed(i)
		if s == chart && followsValues(p) && current.ValuesRevision != wanted.ValuesRevision {
			current.ChartRevision = wanted.ValuesRevision // it goes along
		}
		if s.of(current) != s.of(wanted) {
			return true
		}
	}
	return false
}

// text is what to write for a part, or "" to have none. A placeholder is kept where only it can say that.
func (m move) text(s setting) string {
	_, first := m.keyed(0)
	varies, asAtOrigin := false, m.spelt != nil
	for i, origin := range m.origin {
		_, wanted := m.keyed(i)
		varies = varies || s.of(wanted) != s.of(first)
		asAtOrigin = asAtOrigin && s.of(wanted) == s.actsAs(origin)
	}
	if asAtOrigin && (varies && m.spelt(s) != "" || m.spelt(s) == "{{revision}}") {
		return m.spelt(s)
	}
	return placeholder.Escape(s.of(first), false)
}

// put makes the moves, and returns the parts that it wrote. A part goes into the group's selector if there is a move
// for each cluster of the group that runs the app, and all end up with the same.
func (g scope) put(moves []move) (written []setting) {
	var releases []config.Release
	for _, m := range moves {
		releases = append(append(releases, m.wanted...), m.current[0].Release())
		m.expect(m.checkArrived)
	}
	running := g.within(g.group).those(place.isEnabled)
	for _, s := range partsOf(releases...) {
		needing := only(moves, func(m move) bool { return m.needs(s) })
		if len(needing) == 0 {
			continue
		}
		written = append(written, s)
		text := needing[0].text(s)
		differs := func(m move) bool { return m.text(s) != text }
		if len(g.group.Matches) > 0 && len(moves) == len(running.places) && !slices.ContainsFunc(moves, differs) {
			running.writePart(s, text)
			continue
		}
		for _, m := range needing {
			m.alone().writePart(s, m.text(s))
		}
	}
	return written
}

func (g scope) writePart(s setting, text string) {
	if text != "" {
		g.write(s, jsonedit.Text(text))
		return
	}
	g.clear(s)
	if slices.ContainsFunc(g.places, func(p place) bool { return s.in(p.layers().UpToEntry()) != nil }) {
		g.write(s, jsonedit.Null())
	}
}

func (m move) checkArrived(after *expand.Placement) error {
	wanted := m.wanted[slices.IndexFunc(m.current, func(p *expand.Placement) bool { return p.Item == after.Item })]
	for _, s := range slices.Backward(partsOf(wanted, after.Release())) {
		got := s.of(after.Release())
		if got == s.of(wanted) || s == values && (got == "" || wanted.ValuesRevision == "") {
			continue
		}
		held := m.checkNotHeld(s, after, s.of(wanted))
		if s == chart && followsValues(after) {
			held = cmp.Or(held, m.checkNotHeld(values, after, s.of(wanted)))
		}
		return cmp.Or[error](held,
			refuse("the items of %s differ in their %s, and one pin on %s cannot say that", m.app.Name,
				s.noun, m.cluster.Name).
				hint("change the vars that it is made of"))
	}
	return nil
}

// describe names the releases of some Applications, without the values revision of the root.
func (s *session) describe(applications []*expand.Placement) string {
	var all []string
	for _, p := range applications {
		if text := p.Release().Describe(s.view.Revision); !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return strings.Join(all, " and ")
}

// checkSameChart refuses a revision that belongs to another chart.
func (m move) checkSameChart(origin string) error {
	for i, p := range m.current {
		if p.Detail.Source.Chart().Str() != m.origin[i].Detail.Source.Chart().Str() && m.needs(chart) {
			return refuse("%s and %s run different charts, so a revision of one may mean nothing to the other",
				origin, m.cluster.Name).
				hint("pass --force to copy it all the same")
		}
	}
	return nil
}
