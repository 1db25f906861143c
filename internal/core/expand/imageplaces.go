package expand

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

const (
	defaultHelmTag = "image.tag"
	chartDefaults  = "values.yaml"
)

// ImagePlace is a Helm parameter, or an entry of kustomize.images, that carries an image's tag or digest.
type ImagePlace struct {
	Image string
	// Source is the index in Spec.UnwrappedSources.
	Source int
	argo.ImageSetting
	// At is the key that names the place, or else the tag.
	At diag.Pos
}

// withImageParameters is the source at an index, with the Helm values that the images set.
func (b *build) withImageParameters(s inspected, index int, images []image) *argo.Source {
	helm := s.source.Helm()
	var taken []claim
	for _, parameter := range helm.Parameters().All() {
		taken = append(taken, claim{place: parameter.Name()})
	}
	for _, parameter := range helm.FileParameters().All() {
		taken = append(taken, claim{place: parameter.Name()})
	}
	parameters := helm.Parameters().Items()
	for _, i := range images {
		for place, value := range i.helmValues {
			taken = b.claim(taken, claim{place, i.name}, "the Helm value", "helmTag", overlapInHelm)
			parameter := (*argo.HelmParameter)(value.Rebuilt(jsondoc.Object, nil))
			parameters = append(parameters, parameter.WithName(place).WithValue(nonEmpty(value)).WithForceString(yes))
			if value != i.Repository() {
				b.notePlace(i, index, place, argo.ImageSetting{Name: place.Text, Value: value.Text})
			}
			if strings.Contains(place.Text, "[") {
				helm = b.withChartsLists(s, helm, place)
			}
		}
	}
	if len(parameters) == 0 {
		return s.source
	}
	return s.source.WithHelm(helm.WithParameters(jsondoc.NewList(parameters...)))
}

func (b *build) notePlace(i image, source int, place *jsondoc.Node, setting argo.ImageSetting) {
	b.placement.ImagePlaces = append(b.placement.ImagePlaces, ImagePlace{i.name, source, setting, place.At})
}

// helmValues yields the path and the value of each Helm value that the image sets.
func (i image) helmValues(yield func(place, value *jsondoc.Node) bool) {
	each := func(places []*jsondoc.Node, value *jsondoc.Node) bool {
		return !slices.ContainsFunc(places, func(place *jsondoc.Node) bool { return !yield(place, value) })
	}
	if !each(oneOrMore(i.HelmRepository()), i.Repository()) || i.Tag() == nil {
		return
	}
	text := func(text string) *jsondoc.Node { return i.Tag().Derive(jsondoc.String, text) }
	tag, digest := versions.SplitDigest(i.Tag().Text)
	tags, digests := oneOrMore(i.HelmTag()), oneOrMore(i.HelmDigest())
	if i.HelmTag().Or(i.HelmImage()) == nil {
		tags = []*jsondoc.Node{{Kind: jsondoc.String, Text: defaultHelmTag, At: i.Tag().At}}
	}
	version, reference := i.Tag(), versions.JoinImage(i.Repository().Str(), tag, digest)
	if len(digests) > 0 {
		version, reference = text(tag), versions.JoinImage(i.Repository().Str(), tag, "")
	}
	if tag == "" {
		for _, place := range tags {
			if i.HelmDigest() == nil {
				holder := place.Text[:strings.LastIndexByte(place.Text, '.')+1]
				digests = append(digests, place.Derive(jsondoc.String, holder+"digest"))
			}
		}
		tags = nil // the chart's tag may stay, since a digest wins over it
	}
	_ = each(tags, version) && each(oneOrMore(i.HelmImage()), text(reference)) && each(digests, text(digest))
}

// withChartsLists names the chart's defaults as the first values file. A parameter changes one item of a list that is
// in such a file, but replaces whole a list that is only among the defaults.
func (b *build) withChartsLists(s inspected, helm *argo.Helm, asked *jsondoc.Node) *argo.Helm {
	files := helm.ValueFiles()
	if slices.Contains(files.Strings(), chartDefaults) || s.folder != argo.UnseenFolder &&
		b.look(path.Join(s.source.Path().Str(), chartDefaults), b.findings) == repotree.Absent {
		return helm
	}
	defaults := asked.Derive(jsondoc.String, chartDefaults)
	return helm.WithValueFiles(jsondoc.NewArray(slices.Insert(files.Items(), 0, defaults)...))
}

// overlapInHelm reports whether one path of a value is the other, or lies under it.
func overlapInHelm(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == b || strings.HasPrefix(b, a+".") || strings.HasPrefix(b, a+"[")
}

func (b *build) withKustomizeImages(kustomize *argo.Kustomize, index int, images []image) *argo.Kustomize {
	var taken []claim
	entries := kustomize.Images().Items()
	for _, entry := range entries {
		taken = append(taken, claim{place: entry.Derive(jsondoc.String, argo.KustomizeImageName(entry.Text))})
	}
	for _, i := range images {
		// An entry replaces the kustomization's own of that name, and "*" keeps a part of that one.
		tag, digest := versions.SplitDigest(cmp.Or(i.Tag().Str(), "*@*"))
		reference := versions.JoinImage(cmp.Or(i.Repository().Str(), "*"), tag, digest)
		names := i.KustomizeName().Or(i.Repository()).Or(i.Node().Derive(jsondoc.String, i.name))
		for _, name := range oneOrMore(names) {
			text := reference
			switch {
			case name.Text != i.Repository().Str():
				text = name.Text + "=" + text
			case i.Tag() == nil:
				continue
			}
			taken = b.claim(taken, claim{name, i.name}, "the Kustomize image", "kustomizeName",
				func(a, b string) bool { return a == b })
			entries = append(entries, i.Tag().Or(name).Derive(jsondoc.String, text))
			if i.Tag() == nil {
				continue
			}
			setting := argo.ImageSetting{Kustomize: true, Name: name.Text, Value: text}
			if i.KustomizeName() == nil {
				name = i.Tag()
			}
			b.notePlace(i, index, name, setting)
		}
	}
	if len(entries) == 0 {
		return kustomize
	}
	return kustomize.WithImages(jsondoc.NewArray(entries...))
}

// claim is a place in a source that something sets: an image, or with no image a hand-written entry.
type claim struct {
	place *jsondoc.Node
	image string
}

// claim reports a place that is taken already. Neither side may win silently.
func (b *build) claim(taken []claim, c claim, noun, key string, overlap func(a, b string) bool) []claim {
	for _, other := range taken {
		switch {
		case !overlap(other.place.Str(), c.place.Text):
		case other.image == "":
			b.findings.Add(diag.Conflict, other.place.Pos(), "%s %q is set here, and by the image %q", noun,
				other.place.Str(), c.image).
				Citing(c.place.At, "the image").WithHint(`remove this entry, and set the tag under "images"`)
		default:
			b.findings.Add(diag.Conflict, c.place.At, "the images %q and %q both go to %s %q", other.image,
				c.image, noun, c.place.Text).
				Citing(other.place.At, "the other one").WithHint("give each its own %q", key)
		}
	}
	return append(taken, c)
}
