package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// place is the app on one cluster.
type place struct {
	*appEdit
	cluster *config.Cluster
	// entry is where the cluster's entry is in the file, or would be.
	entry jsonedit.Path
}

func (a *appEdit) on(cluster string) place {
	return place{a, cmp.Or(a.fleet.Cluster(cluster), config.UnlistedCluster(cluster, diag.Pos{})), entryOf(cluster)}
}

func entryOf(cluster string) jsonedit.Path { return jsonedit.Key("clusters").Name(cluster) }

// enabledBy is the value that decides whether an app runs on a cluster, or nil.
func enabledBy(app *config.App, cluster *config.Cluster) *jsondoc.Node {
	if entry := app.Entry(cluster.Name); entry != nil && entry.Enabled != nil {
		return entry.Enabled
	}
	for _, selector := range slices.Backward(app.Selectors) {
		if selector.Enabled != nil && selector.Match.Has(cluster) {
			return selector.Enabled
		}
	}
	return nil
}

func (p place) isEnabled() bool { return enabledBy(p.app, p.cluster).IsTrue() }

func (p place) isSelected() bool {
	return slices.ContainsFunc(p.app.Selectors, func(s config.Selector) bool { return s.Match.Has(p.cluster) })
}

func (p place) isNamed() bool { return p.app.Entry(p.cluster.Name) != nil || p.isSelected() }

func (p place) notRunning() *Refusal {
	r := refuse("%s does not run on %q", p.app.Name, p.cluster.Name)
	if known := Clusters(p.before); !slices.Contains(known, p.cluster.Name) {
		return r.hint("%s", diag.Suggest(p.cluster.Name, known))
	}
	return r.hint("`argocd-fanout enable %s %s` puts it there", p.app.Name, p.cluster.Name)
}

// defaults is what the fleet and the team lay under an app file.
func defaults(fleet *config.Fleet, app *config.App) *jsondoc.Node {
	if team := fleet.Owner(app, new(diag.List)); team != nil {
		return keys.Layer.Merge(fleet.Defaults.Node(), team.Defaults.Node())
	}
	return fleet.Defaults.Node()
}

// inherited is the layers under the cluster's entry, with placeholders as written.
func (p place) inherited() *jsondoc.Node {
	layer := keys.Layer.Merge(defaults(p.fleet, p.app), p.app.Base.Node())
	for _, selector := range p.app.Selectors {
		if selector.Match.Has(p.cluster) {
			layer = keys.Layer.Merge(layer, selector.Layer.Node())
		}
	}
	return layer
}

// own is the layers up to the cluster's entry: all but the fleet's overrides.
func (p place) own() *jsondoc.Node {
	if entry := p.app.Entry(p.cluster.Name); entry != nil {
		return keys.Layer.Merge(p.inherited(), entry.Layer.Node())
	}
	return p.inherited()
}

// overriding is the fleet's overrides for this place, merged.
func (p place) overriding() *jsondoc.Node {
	var layer *jsondoc.Node
	for _, override := range p.fleet.Overrides {
		if override.Match.Has(p.cluster) && (override.Paths == nil || override.Paths.Cover(p.app.File)) {
			layer = keys.Layer.Merge(layer, override.Layer.Node())
		}
	}
	return layer
}

func (p place) defeated(by *jsondoc.Node, format string, args ...any) *Refusal {
	return refuse(format, args...).hint("it is at %s, and wins over every app file", by.KeyPos())
}

// applications are the app's enabled placements on the cluster: one for each item of "each".
func (p place) applications(result *expand.Result) []*expand.Placement {
	first, _ := slices.BinarySearchFunc(result.Placements, p, func(other *expand.Placement, p place) int {
		return cmp.Or(strings.Compare(other.File, p.app.File), strings.Compare(other.Cluster, p.cluster.Name))
	})
	end := first
	for end < len(result.Placements) && result.Placements[end].Enabled &&
		result.Placements[end].File == p.app.File && result.Placements[end].Cluster == p.cluster.Name {
		end++
	}
	return result.Placements[first:end]
}

// expect adds a check on each of the place's Applications as the edit leaves them.
func (p place) expect(check func(*expand.Placement) error) {
	p.checks = append(p.checks, func(after *expand.Result, _ *diff.Report) error {
		for _, application := range p.applications(after) {
			if err := check(application); err != nil {
				return err
			}
		}
		return nil
	})
}

// remove takes a key out of the cluster's entry, and the entry too if a selector makes up for it.
func (p place) remove(path ...string) {
	if !p.document.Has(p.entry.Key(path...)) {
		return
	}
	removeKey(p.document, p.entry, path...)
	if p.isSelected() {
		p.document.DeleteIfEmpty(p.entry)
		p.document.DeleteIfEmpty(jsonedit.Key("clusters"))
	}
}

// removeKey takes a key out of a layer, with the objects that held nothing else.
func removeKey(document *jsonedit.Document, layer jsonedit.Path, path ...string) {
	if !document.Has(layer.Key(path...)) {
		return
	}
	document.Delete(layer.Key(path...))
	for n := len(path) - 1; n > 0; n-- {
		document.DeleteIfEmpty(layer.Key(path[:n]...))
	}
}
