package compare

import (
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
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
// a change of their place shows there. One for an image that the other side lacks goes whole. source stands for own.
func (o *object) withoutTags(source, own *argo.Source, other *object) *argo.Source {
	all := o.doc.Spec().UnwrappedSources()
	for _, place := range o.Placement.ImagePlaces {
		value, _ := own.ValueOf(place.ImageSetting)
		switch {
		case value != place.Value || place.Source >= len(all) || all[place.Source].Node().JSON() != own.Node().JSON():
		case other.Placement.Images[place.Image] == "":
			source = source.WithoutSetting(place.ImageSetting)
		default:
			place.Value = strings.TrimPrefix(withoutVersion(place.Value, o.Placement.Images[place.Image])+":TAG", ":")
			source = source.WithSetting(place.ImageSetting)
		}
	}
	// Each side has these lists, so that an empty one is no difference.
	source = source.WithKustomize(source.Kustomize().WithImages(source.Kustomize().Images().Or(jsondoc.NewArray())))
	return source.WithHelm(source.Helm().WithParameters(jsondoc.NewList(source.Helm().Parameters().Items()...)))
}

// withoutVersion is what stands before an image's tag and digest, of which the value may have one or both.
func withoutVersion(value, version string) string {
	tag, digest := versions.SplitDigest(version)
	value = strings.TrimSuffix(strings.TrimSuffix(value, digest), "@")
	return strings.TrimSuffix(strings.TrimSuffix(value, tag), ":")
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
