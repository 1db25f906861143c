package edit

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

var selectors = jsonedit.Key("selectors")

// write gives the scope's places a value: in their entries, or for a stage or a selector in one selector of the file.
func (g scope) write(s setting, value jsonedit.Value) {
	defer g.reread()
	if len(g.group.Matches) == 0 {
		for _, p := range g.places {
			s.put(g.document, p.entry(), value)
		}
		return
	}
	chosen := g.selectorFor(s)
	s.put(g.document, selectors.Item(chosen), value)
	g.reread()
	g.removeFromEntries(s)
	g.removeFromSelectors(s, func(i int, selector config.Selector) bool { return i != chosen && g.isOwn(selector) })
}

func (g scope) isOwn(selector config.Selector) bool {
	written := selector.Match.Text.Str()
	return slices.ContainsFunc(g.group.Matches, func(match string) bool { return sameSelector(match, written) })
}

// selectorFor is the index of the group's selector.
// It adds one if there is none, or a later one would hide the setting.
func (g scope) selectorFor(s setting) int {
	for i, selector := range slices.Backward(g.app.Selectors) {
		if g.isOwn(selector) {
			return i
		}
		if s.isIn(g.document, selectors.Item(i)) && slices.ContainsFunc(g.group.Clusters, selector.Match.Has) {
			break
		}
	}
	match := jsonedit.Field("match", jsonedit.Text(g.group.Matches[0]))
	g.document.Append(selectors, jsonedit.Object(match, flag("optional", g.group.Optional)))
	return len(g.app.Selectors)
}

// clear takes a setting out of the places' entries, and out of the selectors that write could have used for just them.
func (g scope) clear(s setting) {
	defer g.reread()
	covered := []scope{g}
	for _, group := range g.fleetStages() {
		stage := g.within(group).those(place.isEnabled)
		outside := stage.those(func(p place) bool { return !g.group.Has(p.cluster.Name) })
		if len(stage.places) > 0 && len(outside.places) == 0 {
			covered = append(covered, stage)
		}
	}
	g.removeFromEntries(s)
	g.removeFromSelectors(s, func(_ int, selector config.Selector) bool {
		return slices.ContainsFunc(covered, func(other scope) bool { return other.isOwn(selector) })
	})
}

func (g scope) removeFromEntries(s setting) {
	for _, p := range g.places {
		if s.isIn(g.document, p.entry()) {
			s.remove(g.document, p.entry())
			p.deleteEmptyEntry()
		}
	}
}

// deleteEmptyEntry leaves one that alone says that the file knows the cluster.
func (p place) deleteEmptyEntry() {
	if len(p.layers().Selectors) > 0 {
		p.document.DeleteIfEmpty(p.entry())
		p.document.DeleteIfEmpty(jsonedit.Key("clusters"))
	}
}

// removeFromSelectors also deletes those that it leaves empty, so the app must be read again after it.
func (a *appEdit) removeFromSelectors(s setting, chosen func(int, config.Selector) bool) {
	for i, selector := range slices.Backward(a.app.Selectors) {
		if chosen(i, selector) && s.isIn(a.document, selectors.Item(i)) {
			s.remove(a.document, selectors.Item(i))
			a.deleteEmptySelector(i)
		}
	}
}

func (a *appEdit) deleteEmptySelector(i int) {
	if a.document.HoldsOnly(selectors.Item(i), "match", "optional") {
		a.deleteSelector(i)
	}
}

// deleteSelector keeps an empty list in a file without "clusters", where it says that the app runs nowhere on purpose.
func (a *appEdit) deleteSelector(i int) {
	if a.document.Delete(selectors.Item(i)); a.document.Has(jsonedit.Key("clusters")) {
		a.document.DeleteListIfEmpty(selectors)
	}
}
