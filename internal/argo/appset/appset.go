// Package appset expands an ApplicationSet as its controller would, for the generators that need
// nothing but the set itself and a list of clusters: list, clusters, matrix and merge.
package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// maxApplications stops a matrix of matrices before it takes all memory.
const maxApplications = 200_000

// Expansion is what a set generates.
type Expansion struct {
	// Applications hold metadata and spec.
	Applications []*jsondoc.Node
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
	set      *jsondoc.Node
	clusters []Cluster
}

// Expand generates the set's Applications. As in Argo CD, one error spoils the whole set.
func Expand(set *jsondoc.Node, clusters []Cluster) (*Expansion, error) {
	spec := set.Get("spec")
	renderer, err := newRenderer(spec.Get("goTemplate").IsTrue(), spec.Get("goTemplateOptions").Strings())
	if err != nil {
		return nil, err
	}
	e := &expander{renderer, set, clusters}
	expansion := &Expansion{}
	for _, generator := range spec.Get("generators").All() {
		kind, rows, err := e.generate(generator)
		if err != nil {
			return nil, err
		}
		template := fillGaps("", generator.Get(kind, "template"), spec.Get("template"))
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

func (e *expander) application(template *jsondoc.Node, row params) (*jsondoc.Node, error) {
	application, err := e.tree(template, row)
	if err != nil {
		return nil, err
	}
	metadata := application.Get("metadata")
	preserve := e.set.Get("spec", "syncPolicy", "preserveResourcesOnDeletion").IsTrue()
	if len(row) > 0 && !preserve && metadata.Get("finalizers").Len() == 0 {
		application = application.With("metadata", metadata.With("finalizers", jsondoc.NewStrings(names.CascadeFinalizer)))
	}
	if patch := e.set.Get("spec", "templatePatch"); patch != nil {
		if application, err = e.patched(application, patch.Text, row); err != nil {
			return nil, fmt.Errorf("templatePatch: %w", err)
		}
	}
	if strings.Contains(application.JSON(), unknownServer) {
		return nil, errors.New("it uses a cluster's server, which the fleet file does not give")
	}
	return application.With("metadata", application.Get("metadata").With("namespace", e.set.Get("metadata", "namespace"))), nil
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

// decode reads a node as the controller does, so that numbers reach templates as float64.
func decode(n *jsondoc.Node, into any) error { return json.Unmarshal(n.AppendJSON(nil), into) }
