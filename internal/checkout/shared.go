package checkout

import (
	"cmp"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Owners finds the objects that two Applications render on one cluster. The zero value is ready.
type Owners struct {
	first map[objectID]*expand.Object
	// Shared has an entry for each pair of Applications, in the order of Add.
	Shared []*Shared
}

type objectID struct{ zone, cluster, group, kind, namespace, name string }

// Shared is the objects that two Applications both render.
type Shared struct {
	First, Second *expand.Object
	objects       []string
}

// Add takes an Application, with what it renders to.
func (o *Owners) Add(application *expand.Object, app workload.App, resources []manifest.Resource) {
	if o.first == nil {
		o.first = map[objectID]*expand.Object{}
	}
	cluster, with := app.Spec().Destination().Cluster(), map[*expand.Object]*Shared{}
	for _, r := range resources {
		id := objectID{application.Zone, cluster, r.Group(), r.Kind(), app.NamespaceOf(r), r.Name()}
		first := cmp.Or(o.first[id], application)
		if o.first[id] = first; first == application || id.name == "" {
			continue
		}
		if with[first] == nil {
			with[first] = &Shared{First: first, Second: application}
			o.Shared = append(o.Shared, with[first])
		}
		with[first].objects = append(with[first].objects, manifest.Title(id.kind, id.namespace, id.name))
	}
}

// Beside is the other of the two, or nil if the Application is neither.
func (s *Shared) Beside(application *expand.Object) *expand.Object {
	return map[*expand.Object]*expand.Object{s.First: s.Second, s.Second: s.First}[application]
}

// Objects names some of them.
func (s *Shared) Objects() string {
	const named = 3
	return text.Some(s.objects, named)
}

// Finding is at the second Application.
func (s *Shared) Finding() *diag.Finding {
	return new(diag.List).
		Add(diag.SharedResource, s.Second.At, "%s and %s both render %s", s.First.Name, s.Second.Name, s.Objects()).
		Citing(s.First.At, "the other one").
		WithHint("each sync takes it from the other, and either can delete it; leave it to one of them")
}
