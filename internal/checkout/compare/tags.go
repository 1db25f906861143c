package compare

import (
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// tags gives each image's tag by its name.
func (o *object) tags() *jsondoc.Node {
	tags := jsondoc.NewObject()
	for name, tag := range o.Placement.Images {
		tags = tags.With(name, jsondoc.NewString(tag))
	}
	return tags
}

// withoutTags takes the images' tags out of the Helm parameters and Kustomize entries that carry them, so that only
// a change of their place shows there. One for an image that the other side lacks goes whole.
func (o *object) withoutTags(source *argo.Source, other *object) *argo.Source {
	untag := func(value *jsondoc.Node) *jsondoc.Node {
		untagged := value
		for name, tag := range o.Placement.Images {
			if value.Str() != tag && !strings.HasSuffix(value.Str(), ":"+tag) {
				continue
			}
			if untagged = nil; other.Placement.Images[name] != "" {
				return jsondoc.NewString(strings.TrimSuffix(value.Str(), tag) + "TAG")
			}
		}
		return untagged
	}
	parameters := source.Helm().Parameters().Map(func(p *argo.HelmParameter) *argo.HelmParameter {
		if !p.ForceString().IsTrue() || p.Value() == nil {
			return p
		} else if value := untag(p.Value()); value != nil {
			return p.WithValue(value)
		}
		return nil
	})
	entries := source.Kustomize().Images().Map(func(_ string,
		entry *jsondoc.Node) *jsondoc.Node {
		return untag(entry)
	})
	// Each side has these lists, so that an empty one is no difference.
	source = source.WithKustomize(source.Kustomize().WithImages(entries.Or(jsondoc.NewArray())))
	return source.WithHelm(source.Helm().WithParameters(jsondoc.NewList(parameters.Items()...)))
}

// tagMoves says which tags change, as in "api 1.4 → 1.5".
func (c *Change) tagMoves() string {
	var moves []string
	for _, f := range c.Fields {
		if name, isTag := strings.CutPrefix(f.Name, imagesField+"."); isTag {
			moves = append(moves, name+" "+f.move())
		}
	}
	return strings.Join(moves, ", ")
}
