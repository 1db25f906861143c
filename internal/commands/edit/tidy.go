package edit

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// tidy folds each revision on which the clusters agree into the base layer. It changes no Application.
// If the clusters differ in their chart revision, that is a refusal when nothing else was asked for.
func (a *appEdit) tidy(alone bool) error {
	_, promoted, err := a.preview()
	if err != nil {
		return err
	}
	current := *a
	current.app = promoted.Apps[slices.IndexFunc(promoted.Apps, func(app *config.App) bool { return app.File == a.app.File })]
	current.stack = a.fleet.Stack(current.app, new(diag.List))
	var running []place
	for _, name := range Clusters(promoted) {
		if p := current.on(name); p.isEnabled() {
			running = append(running, p)
		}
	}
	for _, r := range []*revision{chart, values} {
		first := running[0]
		i := slices.IndexFunc(running, func(p place) bool { return p.written(r) != first.written(r) })
		if i < 0 {
			current.fold(r, first.written(r), running)
			continue
		}
		problem := refuse("the clusters differ in their %s: %s has %s, and %s has %s", r.noun,
			first.cluster.Name, cmp.Or(first.written(r), "none"), running[i].cluster.Name, cmp.Or(running[i].written(r), "none"))
		if alone && r == chart {
			return problem.hint("promote until they agree; --tidy alone moves no cluster")
		}
		a.note("%s, so those pins stay", problem.Message)
	}
	a.checks = append(a.checks, func(after *expand.Result, _ *diff.Report) error {
		if changes := diff.Compare(promoted, after, a.view.Revision).Changes(); len(changes) > 0 {
			return refuse("folding the pins would change %s", changes[0].Name).hint("leave --tidy out, and move the revision by hand")
		}
		return nil
	})
	return nil
}

// written is the revision that the place's own layers give, with placeholders as they stand.
func (p place) written(r *revision) string { return r.writtenIn(p.layers.UpToEntry()) }

func (r *revision) writtenIn(layer *view.Layer) string {
	if written := r.in(layer); written != nil {
		return written.Text
	}
	sources := layer.Sources().Items()
	if followers := r.followers(sources); len(followers) > 0 {
		return sources[followers[0]].TargetRevision().Str()
	}
	if r == values {
		return expand.DefaultRevision
	}
	return ""
}

// followers are the indexes of those among "sources" that the revision's key sets.
func (r *revision) followers(sources []*argo.Source) []int {
	main := argo.MainSource(sources)
	var indexes []int
	for i, source := range sources {
		besideMain := source.TargetRevision().Str() == main.TargetRevision().Str() &&
			repourl.Same(source.RepoURL().Str(), main.RepoURL().Str())
		if isRef := source.Ref() != nil; r == values && isRef || r == chart && !isRef && besideMain {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// fold moves the pins of the running clusters into the base layer. A disabled cluster keeps a pin that differs.
func (a *appEdit) fold(r *revision, agreed string, running []place) {
	pins := 0
	// Over a selector whose pin stays, the pins that hide it must stay too.
	var staying []config.Selector
	underStaying := func(c *config.Cluster) bool {
		return slices.ContainsFunc(staying, func(s config.Selector) bool { return s.Match.Has(c) })
	}
	isDisabled := func(c *config.Cluster) bool { return !a.stack.On(c).Enabled().IsTrue() }
	for i, selector := range a.app.Selectors {
		selected := slices.DeleteFunc(slices.Clone(a.fleet.Clusters), func(c *config.Cluster) bool { return !selector.Match.Has(c) })
		switch pin := r.in(selector.Layer); {
		case pin == nil:
		case pin.Text != agreed && slices.ContainsFunc(selected, isDisabled) || slices.ContainsFunc(selected, underStaying):
			staying = append(staying, selector)
		case slices.ContainsFunc(running, func(p place) bool { return selector.Match.Has(p.cluster) }):
			pins++
			for _, path := range r.spellings {
				removeKey(a.document, jsonedit.Key("selectors").Item(i), path...)
			}
		}
	}
	for _, entry := range a.app.Entries {
		if p := a.on(entry.Cluster); r.in(entry.Layer).Str() == agreed && agreed != "" && !underStaying(p.cluster) {
			pins++
			p.unpin(r)
		}
	}
	if pins == 0 || agreed == "" || a.goesWithoutSaying(r, agreed) {
		return
	}
	for _, path := range a.basePaths(r) {
		a.document.Set(path, jsonedit.Text(agreed))
	}
}

// goesWithoutSaying reports whether the base layer needs no values revision. For a path, the key also says that it is a chart.
func (a *appEdit) goesWithoutSaying(r *revision, agreed string) bool {
	return r == values && agreed == a.view.Revision && agreed == expand.DefaultRevision &&
		a.app.Base.Source().Chart() != nil && r.in(a.stack.Base) == nil
}

// basePaths are the places in the base layer that take the revision: those that a dependency bot bumps.
func (a *appEdit) basePaths(r *revision) []jsonedit.Path {
	base, key := a.app.Base, r.spellings[0][0]
	sources := r.followers(base.Sources().Items())
	switch {
	case base.Node().Get(key) != nil:
	case len(sources) > 0 && (r == chart || r.in(a.stack.Defaults) == nil):
		paths := make([]jsonedit.Path, len(sources))
		for i, index := range sources {
			paths[i] = jsonedit.Key("sources").Item(index).Key("targetRevision")
		}
		return paths
	case r == chart && base.Source() != nil:
		return []jsonedit.Path{jsonedit.Key("source", "targetRevision")}
	}
	return []jsonedit.Path{jsonedit.Key(key)}
}
