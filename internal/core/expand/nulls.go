package expand

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// withNullsKept writes a valuesObject that holds a null as the text helm.values. To Helm a null removes a chart's
// default, but a root's apply and an ApplicationSet's templatePatch both take it as a key to leave out.
func (b *build) withNullsKept(source *argo.Source) *argo.Source {
	object := source.Helm().ValuesObject()
	if !holdsNull(object) {
		return source
	}
	return source.WithHelm(source.Helm().WithValuesObject(nil).
		WithValues(object.Derive(jsondoc.String, b.valuesText(object))))
}

// specWithNullsKept also has the root delete a valuesObject that it never applied. An Application that it adopts
// would keep that, and Argo CD would go on using it in place of the text. A list is replaced whole anyway.
func (b *build) specWithNullsKept(spec *argo.Spec) *argo.Spec {
	source := b.withNullsKept(spec.Source())
	becameText := source.Helm().Values() != nil && source.Helm().ValuesObject() == nil &&
		b.layer.Source().Helm().ValuesObject() != nil // also by inlining
	if source != spec.Source() || becameText {
		spec = spec.WithSource(source.WithHelm(source.Helm().WithValuesObject(&jsondoc.Node{Kind: jsondoc.Null})))
	}
	if sources := spec.Sources().Map(b.withNullsKept); sources != spec.Sources() {
		spec = spec.WithSources(sources)
	}
	return spec
}

func holdsNull(n *jsondoc.Node) bool {
	return n != nil && (n.Kind == jsondoc.Null || slices.ContainsFunc(n.Members, func(m jsondoc.Member) bool {
		return holdsNull(m.Value)
	}))
}
