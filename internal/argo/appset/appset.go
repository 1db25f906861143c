// Package appset expands an ApplicationSet as its controller would, for the generators that need
// nothing but the set itself and a list of clusters: list, clusters, matrix and merge.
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

// Expansion is what a set generates.
type Expansion struct {
	// Applications hold metadata and spec.
	Applications []*argo.Application
	// Unset lists the cluster and generator parameters that the template names and that had no value.
	Unset []string
}

// UnsupportedError names a generator that only a running Argo CD can evaluate.
type UnsupportedError struct{ Generator string }

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("its %s generator needs a running Argo CD", e.Generator)
}

type expander struct {
	*renderer
	set      *Set
	clusters []Cluster
}

// Expand generates the set's Applications. As in Argo CD, one error spoils the whole set.
func Expand(set *Set, clusters []Cluster) (*Expansion, error) {
	renderer, err := newRenderer(set.Spec.GoTemplate, set.Spec.GoTemplateOptions)
	if err != nil {
		return nil, err
	}
	e := &expander{renderer, set, clusters}
	expansion := &Expansion{}
	for _, generator := range set.Spec.Generators {
		rows, own, err := e.generate(generator.Node)
		if err != nil {
			return nil, err
		}
		template := fillGaps("", own.Node, set.Spec.Template.Node)
		for _, row := range rows {
			application, err := e.application(template, row)
			if err != nil {
				return nil, err
			}
			expansion.Applications = append(expansion.Applications, application)
		}
	}
	expansion.Unset = slices.Sorted(maps.Keys(renderer.unset))
	return expansion, nil
}

func (e *expander) application(template *jsondoc.Node, row params) (*argo.Application, error) {
	filled, err := e.tree(template, row)
	if err != nil {
		return nil, err
	}
	app, spec := (*argo.Application)(filled), &e.set.Spec
	if len(row) > 0 && !spec.SyncPolicy.PreserveResourcesOnDeletion && app.Metadata().Finalizers().Len() == 0 {
		app = app.WithMetadata(app.Metadata().WithFinalizers(jsondoc.NewStrings(names.CascadeFinalizer)))
	}
	if app, err = e.patched(app, row); err != nil {
		return nil, fmt.Errorf("templatePatch: %w", err)
	}
	app = app.WithMetadata(app.Metadata().WithNamespace(jsondoc.NewString(e.set.Metadata.Namespace)))
	if strings.Contains(app.Node().JSON(), unknownServer) {
		return nil, errors.New("it uses a cluster's server, which the fleet file does not give")
	}
	return app, nil
}

// fillGaps gives a generator's own template whatever it leaves empty from the set's template.
func fillGaps(key string, own, shared *jsondoc.Node) *jsondoc.Node {
	switch {
	case own == nil || shared == nil:
		return own.Or(shared)
	case own.Is(jsondoc.Object) && shared.Is(jsondoc.Object) && key != "valuesObject":
		return jsondoc.Join(own, shared, fillGaps)
	case own.Len() == 0 && (own.Text == "" || own.IsFalse() || own.Is(jsondoc.Number) && own.Text == "0"):
		return shared
	}
	return own
}
