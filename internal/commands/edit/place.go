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
)

// place is the app on one cluster.
type place struct {
	*appEdit
	cluster *config.Cluster
	layers  config.ClusterStack
	// entry is where the cluster's entry is in the file, or would be.
	entry jsonedit.Path
}

func (a *appEdit) on(name string) place {
	cluster := cmp.Or(a.fleet.Cluster(name), config.UnlistedCluster(name, diag.Pos{}))
	return place{a, cluster, a.stack.On(cluster), entryOf(name)}
}

func entryOf(cluster string) jsonedit.Path { return jsonedit.Key("clusters").Name(cluster) }

func (p place) isEnabled() bool { return p.layers.Enabled().IsTrue() }

func (p place) notRunning() *Refusal {
	r := refuse("%s does not run on %q", p.app.Name, p.cluster.Name)
	if known := Clusters(p.before); !slices.Contains(known, p.cluster.Name) {
		return r.hint("%s", diag.Suggest(p.cluster.Name, known))
	}
	return r.hint("`argocd-fanout enable %s %s` puts it there", p.app.Name, p.cluster.Name)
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
	if len(p.layers.Selectors) > 0 {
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
