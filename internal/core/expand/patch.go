package expand

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

func (b *build) patched(spec *argo.Spec) *argo.Spec {
	if written := own(b, (*view.Layer).Patch); written != nil && len(b.policies) > 0 {
		b.policies[0].Refuse(written.KeyPos(), `use "patch"`, b.findings).
			WithHint("use the ordinary keys, or ask the platform team to put the patch in the fleet file")
	}
	patch := b.layer.Patch()
	if patch == nil {
		return spec
	}
	b.placement.Patched = true
	spec = withOverridesKept(spec, spec.Of(jsondoc.MergePatch(spec.Node(), patch)), b.target.Overriding())
	if b.released != nil {
		spec = spec.WithSource(b.atRelease(spec.Source())).WithSources(spec.Sources().Map(b.atRelease))
	}
	if b.placement.Paused {
		spec = withoutAutomated(spec)
	}
	for _, source := range underBothKeys(spec) {
		keys.CheckURL(source.RepoURL(), b.findings)
	}
	return spec
}

// underBothKeys lists even a "source" that Argo CD would pass over, since a patch can set both keys.
func underBothKeys(spec *argo.Spec) []*argo.Source {
	sources := spec.Sources().Items()
	if single := spec.Source(); single != nil {
		sources = append(sources, single)
	}
	return sources
}

// withOverridesKept takes back what a patch did to the fields that the fleet's overrides decide.
func withOverridesKept(before, patched *argo.Spec, overriding *view.Layer) *argo.Spec {
	if overriding == nil {
		return patched
	}
	places := overridePlaces{}
	places.add(overriding.Node())
	patched = patched.Of(places.restore(before.Node(), patched.Node(), overriding.Node()))
	if places.shaped(before.Source().Node()) && overriding.Patch() == nil {
		return patched.WithSources(nil) // Argo CD would use them in place of that source
	}
	return patched
}

// overridePlaces are where the overrides' values are written. A field that comes from one has its place,
// even under another name, as "chartRevision" becomes "targetRevision".
type overridePlaces map[diag.Pos]bool

func (p overridePlaces) add(n *jsondoc.Node) {
	if !n.Is(jsondoc.Object) && n.At.File != nil {
		p[n.At] = true
	}
	for _, m := range n.Members {
		p.add(m.Value)
	}
}

func (p overridePlaces) shaped(n *jsondoc.Node) bool {
	return n != nil && (p[n.At] || slices.ContainsFunc(n.Members, func(m jsondoc.Member) bool {
		return p.shaped(m.Value)
	}))
}

// restore walks the spec together with the overrides as written, which also tell of the fields that they removed.
func (p overridePlaces) restore(before, patched, written *jsondoc.Node) *jsondoc.Node {
	switch {
	case patched == before || p[patched.Pos()]: // the second is an override's own patch
		return patched
	case written != nil && !written.Is(jsondoc.Object), !before.Is(jsondoc.Object) && p.shaped(before):
		return before
	}
	for _, object := range []*jsondoc.Node{before, written} {
		for i := 0; object.Is(jsondoc.Object) && i < object.Len(); i++ {
			key := object.Members[i].Key
			kept := p.restore(before.Raw(key), patched.Raw(key), written.Raw(key))
			if key == "automated" && written.Raw(key) != nil {
				kept = before.Raw(key) // a layer replaces it whole
			}
			patched = patched.With(key, kept)
		}
	}
	return patched
}
