package edit

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

var SelectorsPath = jsonedit.Key("selectors")

// Write gives the clusters a value: in their entries, or for a stage or a selector in one selector of the file.
func (g AppOnGroup) Write(s Setting, value jsonedit.Value) {
	defer g.Reread()
	if len(g.Group.Matches) == 0 {
		paths := make([]jsonedit.Path, len(g.Clusters))
		for i, p := range g.Clusters {
			paths[i] = s.pathIn(g.Document, p.Entry(), value)
		}
		g.Document.SetAll(paths, value)
		return
	}
	chosen := g.selectorFor(s)
	s.Put(g.Document, SelectorsPath.Item(chosen), value)
	g.Reread()
	g.RemoveFromEntries(s)
	g.RemoveFromSelectors(s, func(i int, selector config.Selector) bool { return i != chosen && g.isOwn(selector) })
}

func (g AppOnGroup) isOwn(selector config.Selector) bool {
	written := selector.Match.Text.Str()
	return slices.ContainsFunc(g.Group.Matches, func(match string) bool { return SameSelector(match, written) })
}

// selectorFor is the index of the group's selector.
// It adds one if there is none, or a later one would hide the setting.
func (g AppOnGroup) selectorFor(s Setting) int {
	for i, selector := range slices.Backward(g.App.Selectors) {
		if g.isOwn(selector) {
			return i
		}
		if s.IsIn(g.Document, SelectorsPath.Item(i)) && slices.ContainsFunc(g.Group.Clusters, selector.Match.Has) {
			break
		}
	}
	match := jsonedit.Field("match", jsonedit.Text(g.Group.Matches[0]))
	g.Document.Append(SelectorsPath, jsonedit.Object(match, jsonedit.FlagField("optional", g.Group.Optional)))
	return len(g.App.Selectors)
}

// Clear takes a setting out of the clusters' entries, and out of the selectors that Write could have used for just
// them.
func (g AppOnGroup) Clear(s Setting) {
	defer g.Reread()
	covered := []AppOnGroup{g}
	for _, group := range g.FleetStages() {
		stage := g.Within(group).Those(AppOnCluster.IsEnabled)
		outside := stage.Those(func(p AppOnCluster) bool { return !g.Group.Has(p.Cluster.Name) })
		if len(stage.Clusters) > 0 && len(outside.Clusters) == 0 {
			covered = append(covered, stage)
		}
	}
	g.RemoveFromEntries(s)
	g.RemoveFromSelectors(s, func(_ int, selector config.Selector) bool {
		return slices.ContainsFunc(covered, func(other AppOnGroup) bool { return other.isOwn(selector) })
	})
}

// RemoveFromEntries also deletes the entries that it leaves empty, unless only they say that the file knows a cluster.
func (g AppOnGroup) RemoveFromEntries(s Setting) {
	var entries, selected []jsonedit.Path
	for _, p := range g.Clusters {
		if s.IsIn(g.Document, p.Entry()) {
			if entries = append(entries, p.Entry()); len(p.Layers().Selectors) > 0 {
				selected = append(selected, p.Entry())
			}
		}
	}
	s.remove(g.Document, entries...)
	if len(selected) > 0 {
		g.Document.DeleteAll(Only(selected, g.Document.IsEmpty))
		g.Document.DeleteIfEmpty(jsonedit.Key("clusters"))
	}
}

// DeleteEmptyEntry leaves one that alone says that the file knows the cluster.
func (p AppOnCluster) DeleteEmptyEntry() {
	if len(p.Layers().Selectors) > 0 {
		p.Document.DeleteIfEmpty(p.Entry())
		p.Document.DeleteIfEmpty(jsonedit.Key("clusters"))
	}
}

// RemoveFromSelectors also deletes those that it leaves empty, so the app must be read again after it.
func (a *AppFile) RemoveFromSelectors(s Setting, chosen func(int, config.Selector) bool) {
	for i, selector := range slices.Backward(a.App.Selectors) {
		if chosen(i, selector) && s.IsIn(a.Document, SelectorsPath.Item(i)) {
			s.remove(a.Document, SelectorsPath.Item(i))
			a.DeleteEmptySelector(i)
		}
	}
}

func (a *AppFile) DeleteEmptySelector(i int) {
	if a.Document.HoldsOnly(SelectorsPath.Item(i), "match", "optional") {
		a.DeleteSelector(i)
	}
}

// DeleteSelector keeps an empty list in a file without "clusters", where it says that the app runs nowhere on purpose.
func (a *AppFile) DeleteSelector(i int) {
	if a.Document.Delete(SelectorsPath.Item(i)); a.Document.Has(jsonedit.Key("clusters")) {
		a.Document.DeleteListIfEmpty(SelectorsPath)
	}
}

func SameSelector(a, b string) bool {
	first, errA := labels.Parse(a)
	second, errB := labels.Parse(b)
	return errA == nil && errB == nil && first.String() == second.String()
}
