// Package appset expands an ApplicationSet as the controller of Argo CD 3.4 would, for the generators that read
// only git and clusters: list, clusters, git, matrix and merge.
package appset

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// maxApplications stops a matrix of matrices before it takes all memory.
const maxApplications = 200_000

// World is what generators read.
type World struct {
	// Clusters is nil if none are known.
	Clusters []Cluster
	Repos    *Repos
}

// Expansion is what a set generates.
type Expansion struct {
	Applications []Generated
	// Unset lists the cluster and generator parameters that the template names and that had no value.
	Unset []string
	// Doubts say how another version or setting of Argo CD would give another result.
	Doubts []string
	Reads  []Read
}

// Generated is one Application of a set.
type Generated struct {
	// Application holds metadata and spec. Marked is the same with marks, and may be nil or wrong in any part.
	Application, Marked *argo.Application
	Origin              Origin
}

// UnsupportedError names a generator that only a running Argo CD can evaluate.
type UnsupportedError struct{ Generator string }

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("its %s generator needs a running Argo CD", e.Generator)
}

type expander struct {
	*renderer
	World
	set     *Set
	marking bool
	doubts  []string
	reads   []Read
	// first is the row of a matrix's first generator, while its second one runs.
	first params
}

// Expand generates the set's Applications. As in Argo CD, one error spoils the whole set.
func Expand(set *Set, world World) (*Expansion, error) {
	renderer, err := newRenderer(set.Spec.GoTemplate, set.Spec.GoTemplateOptions)
	if err != nil {
		return nil, err
	}
	e := &expander{renderer: renderer, World: world, set: set}
	applications, err := e.applications()
	if err != nil {
		return nil, err
	}
	expansion := &Expansion{applications, slices.Sorted(maps.Keys(e.unset)), slices.Clone(e.doubts), e.reads}
	e.marking, e.lenient = true, true
	if marked, err := e.applications(); err == nil && len(marked) == len(applications) {
		for i := range marked {
			applications[i].Marked = marked[i].Application
		}
	}
	return expansion, nil
}

func (e *expander) doubt(text string) {
	if !slices.Contains(e.doubts, text) {
		e.doubts = append(e.doubts, text)
	}
}

func (e *expander) applications() (all []Generated, err error) {
	for _, written := range e.set.Spec.Generators {
		outputs, err := e.generate(written.Node, 0)
		if err != nil {
			return nil, err
		}
		for _, output := range outputs {
			template := fillGaps("", output.template.Node, e.set.Spec.Template.Node)
			for _, r := range output.rows {
				application, err := e.application(template, r.params)
				if err != nil {
					return nil, err
				}
				all = append(all, Generated{Application: application, Origin: r.origin})
			}
		}
	}
	return all, nil
}

func (e *expander) application(template *jsondoc.Node, row params) (*argo.Application, error) {
	filled, err := e.tree(template, row)
	if err != nil {
		return nil, err
	}
	app, spec := (*argo.Application)(filled), &e.set.Spec
	if len(row) > 0 && !spec.SyncPolicy.PreserveResourcesOnDeletion && app.Metadata().Finalizers().Len() == 0 {
		app = app.WithMetadata(app.Metadata().WithFinalizers(cascadeFinalizers))
	}
	if patched, err := e.patched(app, row); err == nil {
		app = patched
	} else if !e.marking {
		return nil, fmt.Errorf("templatePatch: %w", err)
	}
	app = app.WithMetadata(app.Metadata().WithNamespace(jsondoc.NewString(e.set.Metadata.Namespace)))
	if e.knowsOnlyFleet() && strings.Contains(app.Node().JSON(), unknownServer) {
		return nil, errors.New("it uses a cluster's server, which the fleet file does not give")
	}
	return app, nil
}

var cascadeFinalizers = jsondoc.NewStrings(names.CascadeFinalizer)

// fillGaps gives a generator's own template whatever it leaves empty from the set's template.
func fillGaps(key string, own, shared *jsondoc.Node) *jsondoc.Node {
	switch {
	case own == nil || shared == nil:
		return own.Or(shared)
	case own.Is(jsondoc.Object) && shared.Is(jsondoc.Object) && key != "valuesObject":
		return jsondoc.Join(own, shared, fillGaps)
	case own.Is(jsondoc.Object) && key == "valuesObject":
		return own
	case own.Len() == 0 && (own.Text == "" || own.IsFalse() || own.Is(jsondoc.Number) && own.Text == "0"):
		return shared
	}
	return own
}
