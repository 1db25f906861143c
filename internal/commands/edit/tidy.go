package edit

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// tidy folds each part of the release on which the clusters agree into the base layer. It changes no Application.
// If the clusters differ in their chart revision, that is a refusal when nothing else was asked for.
func (a *appEdit) tidy(alone bool) error {
	if err := a.encodeDrafts(); err != nil {
		return err
	}
	promoted := a.expandOnly(a.with(a.changedFiles()), []string{a.app.File})
	if promoted.Failed() {
		return a.invalid(promoted)
	}
	var running []place
	var releases []config.Release
	for _, name := range a.namedClusters() {
		if p := a.on(name); p.isEnabled() {
			running, releases = append(running, p), append(releases, p.applications(promoted)[0].Release())
		}
	}
	for _, s := range partsOf(releases...) {
		first := running[0]
		i := slices.IndexFunc(running, func(p place) bool { return p.written(s) != first.written(s) })
		if i < 0 {
			a.fold(s, first.written(s), running)
			continue
		}
		problem := refuse("the clusters differ in their %s: %s has %s, and %s has %s", s.noun,
			first.cluster.Name, cmp.Or(first.written(s), "none"), running[i].cluster.Name,
			cmp.Or(running[i].written(s), "none"))
		if alone && s == chart {
			return problem.hint("promote until they agree; --tidy alone moves no cluster")
		}
		a.note("%s: %s, so those pins stay", a.app.Name, problem.Message)
	}
	a.deleteEmptyLayers()
	a.checks = append(a.checks, func(after *expand.Result, _ *diff.Report) error {
		old := map[string]bool{}
		for _, object := range promoted.Objects {
			old[string(object.JSON)] = true
		}
		for _, object := range after.Objects {
			if p := object.Placement; p != nil && p.File == a.app.File && !old[string(object.JSON)] {
				return refuse("folding the pins would change %s", object.Name).
					hint("leave --tidy out, and move them by hand")
			}
		}
		return nil
	})
	return nil
}

func (a *appEdit) deleteEmptyLayers() {
	for i := range slices.Backward(a.app.Selectors) {
		a.deleteEmptySelector(i)
	}
	a.reread()
	for _, entry := range a.app.Entries {
		a.on(entry.Cluster).deleteEmptyEntry()
	}
}

// written is what the place's own layers give, with placeholders as they stand.
func (p place) written(s setting) string {
	layer := p.layers().UpToEntry()
	if written := s.in(layer); written != nil {
		return written.Text
	}
	sources := layer.Sources().Items()
	if followers := s.followers(sources); len(followers) > 0 {
		return sources[followers[0]].TargetRevision().Str()
	}
	if s == values {
		return p.fleet.DefaultValuesRevision()
	}
	return ""
}

// followers are the indexes of those among "sources" whose revision the setting is.
func (s setting) followers(sources []*argo.Source) []int {
	main := argo.MainSource(sources)
	var indexes []int
	for i, source := range sources {
		readsLikeMain := source.TargetRevision().Str() == main.TargetRevision().Str() &&
			repourl.Same(source.RepoURL().Str(), main.RepoURL().Str())
		if isRef := source.Ref() != nil; s == values && isRef || s == chart && !isRef && readsLikeMain {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// fold moves the pins of the running clusters into the base layer. A disabled cluster keeps a pin that differs.
func (a *appEdit) fold(s setting, agreed string, running []place) {
	if agreed == "" {
		return
	}
	defer a.reread()
	// Over a selector whose pin stays, the pins that hide it must stay too.
	var staying []config.Selector
	underStaying := func(c *config.Cluster) bool {
		return slices.ContainsFunc(staying, func(selector config.Selector) bool { return selector.Match.Has(c) })
	}
	keepsPin := func(c *config.Cluster) bool { return !a.stack.On(c).Enabled().IsTrue() }
	var folded []int
	for i, selector := range a.app.Selectors {
		selected := only(a.fleet.Clusters, selector.Match.Has)
		switch {
		case !s.isIn(a.document, selectors.Item(i)):
		case s.in(selector.Layer).Str() != agreed && slices.ContainsFunc(selected, keepsPin),
			slices.ContainsFunc(selected, underStaying):
			staying = append(staying, selector)
		case slices.ContainsFunc(running, func(p place) bool { return selector.Match.Has(p.cluster) }):
			folded = append(folded, i)
		}
	}
	entries := scope{appEdit: a}
	for _, entry := range a.app.Entries {
		if p := a.on(entry.Cluster); s.in(entry.Layer).Str() == agreed && !underStaying(p.cluster) {
			entries.places = append(entries.places, p)
		}
	}
	entries.removeFromEntries(s)
	a.removeFromSelectors(s, func(i int, _ config.Selector) bool { return slices.Contains(folded, i) })
	if len(folded)+len(entries.places) > 0 && !a.goesWithoutSaying(s, agreed) {
		a.putInBase(s, jsonedit.Text(agreed))
	}
}

// goesWithoutSaying reports whether the base layer needs no values revision.
// For a path, the key also says that it is a chart.
func (a *appEdit) goesWithoutSaying(s setting, agreed string) bool {
	return s == values && agreed == a.view.Revision && agreed == a.fleet.DefaultValuesRevision() &&
		a.app.Base.Source().Chart() != nil && s.in(a.stack.Base) == nil
}

// putInBase writes where a dependency bot looks.
func (a *appEdit) putInBase(s setting, value jsonedit.Value) {
	base := a.app.Base
	sources := s.followers(base.Sources().Items())
	switch {
	case s.image != "" || a.document.Has(jsonedit.Key(s.key)):
	case len(sources) > 0 && (s == chart || s.in(a.stack.Defaults) == nil):
		for _, i := range sources {
			a.document.Set(jsonedit.Key("sources").Item(i).Key("targetRevision"), value)
		}
		return
	case s == chart && base.Source() != nil:
		a.document.Set(jsonedit.Key("source", "targetRevision"), value)
		return
	}
	s.put(a.document, nil, value)
}
