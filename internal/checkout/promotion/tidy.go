package promotion

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// tidy folds each part of the release on which the clusters agree into the base layer. It changes no Application.
// If the clusters differ in their chart revision, that is a refusal when nothing else was asked for.
func tidy(a *edit.AppFile, alone bool) error {
	if err := a.EncodeDrafts(); err != nil {
		return err
	}
	promoted := a.ExpandOnly(a.With(a.ChangedFiles()), []string{a.App.File})
	if promoted.Failed() {
		return a.Invalid(promoted)
	}
	var running []edit.AppOnCluster
	var releases []config.Release
	for _, name := range a.NamedClusters() {
		// A locked cluster without pins reads none of them.
		if p := a.On(name); p.IsEnabled() && readsPins(p.Applications(promoted)) {
			running, releases = append(running, p), append(releases, p.Applications(promoted)[0].Release())
		}
	}
	if len(running) == 0 {
		return nil
	}
	for _, s := range edit.PartsOf(releases...) {
		first := running[0]
		i := slices.IndexFunc(running, func(p edit.AppOnCluster) bool { return written(p, s) != written(first, s) })
		if i < 0 {
			fold(a, s, written(first, s), running)
			continue
		}
		problem := edit.Refuse("the clusters differ in their %s: %s has %s, and %s has %s", s.Noun,
			first.Cluster.Name, cmp.Or(written(first, s), "none"), running[i].Cluster.Name,
			cmp.Or(written(running[i], s), "none"))
		if alone && s == edit.ChartRevision {
			return problem.WithHint("promote until they agree; --tidy alone moves no cluster")
		}
		a.Note("%s: %s, so those pins stay", a.App.Name, problem.Message)
	}
	deleteEmptyLayers(a)
	a.Checks = append(a.Checks, func(after *expand.Result, _ *compare.Report) error {
		old := map[string]bool{}
		for _, object := range promoted.Objects {
			old[string(object.JSON)] = true
		}
		for _, object := range after.Objects {
			if p := object.Placement; p != nil && p.File == a.App.File && !old[string(object.JSON)] {
				return edit.Refuse("folding the pins would change %s", object.Name).
					WithHint("leave --tidy out, and move them by hand")
			}
		}
		return nil
	})
	return nil
}

func readsPins(applications []*expand.Placement) bool {
	return len(applications) > 0 && (applications[0].Locked == nil || applications[0].Follows || applications[0].Hotfix)
}

func deleteEmptyLayers(a *edit.AppFile) {
	for i := range slices.Backward(a.App.Selectors) {
		a.DeleteEmptySelector(i)
	}
	a.Reread()
	for _, entry := range a.App.Entries {
		a.On(entry.Cluster).DeleteEmptyEntry()
	}
}

// written is what the place's own layers give, with placeholders as they stand.
func written(p edit.AppOnCluster, s edit.Setting) string {
	layer := p.Layers().UpToEntry()
	if written := s.In(layer); written != nil {
		return written.Text
	}
	sources := layer.Sources().Items()
	if followers := followers(s, sources); len(followers) > 0 {
		return sources[followers[0]].TargetRevision().Str()
	}
	if s == edit.ValuesRevision {
		return p.Fleet.DefaultValuesRevision()
	}
	return ""
}

// followers are the indexes of those among "sources" whose revision the setting is.
func followers(s edit.Setting, sources []*argo.Source) []int {
	main := argo.MainSource(sources)
	var indexes []int
	for i, source := range sources {
		readsLikeMain := source.TargetRevision().Str() == main.TargetRevision().Str() &&
			repourl.Same(source.RepoURL().Str(), main.RepoURL().Str())
		if isRef := source.Ref() != nil; s == edit.ValuesRevision && isRef || s == edit.ChartRevision && !isRef && readsLikeMain {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// fold moves the pins of the running clusters into the base layer. A disabled cluster keeps a pin that differs.
func fold(a *edit.AppFile, s edit.Setting, agreed string, running []edit.AppOnCluster) {
	if agreed == "" {
		return
	}
	defer a.Reread()
	// Over a selector whose pin stays, the pins that hide it must stay too.
	var staying []config.Selector
	underStaying := func(c *config.Cluster) bool {
		return slices.ContainsFunc(staying, func(selector config.Selector) bool { return selector.Match.Has(c) })
	}
	keepsPin := func(c *config.Cluster) bool { return !a.Stack.On(c).Enabled().IsTrue() }
	var folded []int
	for i, selector := range a.App.Selectors {
		selected := edit.Only(a.Fleet.Clusters, selector.Match.Has)
		switch {
		case !s.IsIn(a.Document, edit.SelectorsPath.Item(i)):
		case s.In(selector.Layer).Str() != agreed && slices.ContainsFunc(selected, keepsPin),
			slices.ContainsFunc(selected, underStaying):
			staying = append(staying, selector)
		case slices.ContainsFunc(running, func(p edit.AppOnCluster) bool { return selector.Match.Has(p.Cluster) }):
			folded = append(folded, i)
		}
	}
	entries := edit.AppOnGroup{AppFile: a}
	for _, entry := range a.App.Entries {
		if p := a.On(entry.Cluster); s.In(entry.Layer).Str() == agreed && !underStaying(p.Cluster) {
			entries.Clusters = append(entries.Clusters, p)
		}
	}
	entries.RemoveFromEntries(s)
	a.RemoveFromSelectors(s, func(i int, _ config.Selector) bool { return slices.Contains(folded, i) })
	if len(folded)+len(entries.Clusters) > 0 && !goesWithoutSaying(a, s, agreed) {
		putInBase(a, s, jsonedit.Text(agreed))
	}
}

// goesWithoutSaying reports whether the base layer needs no values revision.
// For a path, the key also says that it is a chart.
func goesWithoutSaying(a *edit.AppFile, s edit.Setting, agreed string) bool {
	return s == edit.ValuesRevision && agreed == a.View.Revision && agreed == a.Fleet.DefaultValuesRevision() &&
		a.App.Base.Source().Chart() != nil && s.In(a.Stack.Base) == nil
}

// putInBase writes where a dependency bot looks.
func putInBase(a *edit.AppFile, s edit.Setting, value jsonedit.Value) {
	base := a.App.Base
	sources := followers(s, base.Sources().Items())
	switch {
	case s.Image != "" || a.Document.Has(jsonedit.Key(s.Key)):
	case len(sources) > 0 && (s == edit.ChartRevision || s.In(a.Stack.Defaults) == nil):
		for _, i := range sources {
			a.Document.Set(jsonedit.Key("sources").Item(i).Key("targetRevision"), value)
		}
		return
	case s == edit.ChartRevision && base.Source() != nil:
		a.Document.Set(jsonedit.Key("source", "targetRevision"), value)
		return
	}
	s.Put(a.Document, nil, value)
}
