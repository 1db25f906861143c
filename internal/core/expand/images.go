package expand

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

const defaultHelmTag = "image.tag"

// They keep out all that Helm's --set, "kustomize edit" or Argo CD's $VAR would read as syntax.
var (
	tagForm        = lazyPattern(`^\w[\w.-]*(@sha256:[0-9a-f]{64})?$`)
	repositoryForm = lazyPattern(`^\w([\w.-]*(:\d+)?/)?[\w./-]*$`)
	helmPlaceForm  = lazyPattern(`^[^=,\s]+$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// image is an entry of "images".
type image struct {
	name string
	*view.Image
}

// withImages puts the layer's images into the main source. written is that source before it was cleaned.
func (b *build) withImages(source, written *argo.Source, folder argo.FolderKind, isHelm bool) *argo.Source {
	images := b.checkedImages()
	if len(images) == 0 {
		return source
	}
	unseen := folder == argo.UnseenFolder && otherTool(written) == nil
	namesOne := slices.ContainsFunc(images, func(i image) bool { return i.KustomizeName() != nil })
	switch {
	case isHelm || source.Helm() != nil || unseen && written.Helm() != nil:
		return source.WithHelm(b.withImageParameters(source.Helm(), images))
	case written.Kustomize() != nil || otherTool(written) == nil && folder == argo.KustomizeFolder ||
		unseen && namesOne:
		return source.WithKustomize(b.withKustomizeImages(source.Kustomize(), images))
	case unseen:
		b.findings.Add(diag.Conflict, images[0].Node().KeyPos(),
			`"images" needs a Helm or Kustomize source, and it cannot be seen which %q is`, source.Path().Str()).
			WithHint(`in the source, set "helm": {} or "kustomize": {}`)
	default:
		b.reportImagesUnplaced(images)
	}
	return source
}

func (b *build) reportImagesUnplaced(images []image) {
	if len(images) > 0 {
		b.findings.Add(diag.Conflict, images[0].Node().KeyPos(),
			`"images" needs a Helm or Kustomize source, and this app's is neither`).
			WithHint(`add a kustomization.yaml that lists the manifests, or set "images": null in the app`)
	}
}

// checkedImages lists the images that are sound and set something, and records their tags.
func (b *build) checkedImages() []image {
	var images []image
	for name, n := range b.layer.Images().All() {
		i := image{name, n}
		if !b.checkImage(i) || i.Tag().Or(i.Repository()) == nil {
			continue
		}
		images = append(images, i)
		if i.Tag() == nil {
			continue
		}
		if b.placement.Images == nil {
			b.placement.Images = map[string]string{}
		}
		b.placement.Images[name] = i.Tag().Text
	}
	return images
}

func (b *build) checkImage(i image) bool {
	const maxTagLength = 128
	before := len(*b.findings)
	check := func(value *jsondoc.Node, form func() *regexp.Regexp, noun, hint string) {
		if value != nil && !form().MatchString(value.Text) {
			b.findings.Add(diag.BadValue, value.At, "%q cannot be %s", value.Text, noun).WithHint("%s", hint)
		}
	}
	check(i.Node().Derive(jsondoc.String, i.name), repositoryForm, "an image's name", `write it like "api"`)
	check(i.Tag(), tagForm, "an image's tag",
		`write it like "1.4.2", or "1.4.2@sha256:" and 64 digits; what comes before the colon goes in "repository"`)
	for _, name := range [...]*jsondoc.Node{i.Repository(), i.KustomizeName()} {
		check(name, repositoryForm, "an image's repository",
			`write it like "registry.example.com/shop/api", with no tag`)
	}
	for _, place := range [...]*jsondoc.Node{i.HelmTag(), i.HelmRepository(), i.HelmImage()} {
		check(place, helmPlaceForm, "the path of a Helm value", `write it like "image.tag"`)
	}
	if tag, _, _ := strings.Cut(i.Tag().Str(), "@"); len(tag) > maxTagLength {
		b.findings.Add(diag.BadValue, i.Tag().At, "an image's tag has at most %d characters", maxTagLength).
			WithHint("shorten it")
	}
	if place := i.HelmRepository().Or(i.HelmImage()); place != nil && i.Repository() == nil {
		b.findings.Add(diag.MissingKey, place.KeyPos(), `the image %q has no "repository" to put there`, i.name).
			WithHint(`add it, like "registry.example.com/shop/api"`)
	}
	return len(*b.findings) == before
}

// helmParameters are the values that the image sets.
func (i image) helmParameters() []*argo.HelmParameter {
	var parameters []*argo.HelmParameter
	add := func(place, value *jsondoc.Node) {
		if place != nil && value != nil {
			parameter := (*argo.HelmParameter)(value.Rebuilt(jsondoc.Object, nil))
			parameters = append(parameters, parameter.WithName(place).WithValue(value).WithForceString(yes))
		}
	}
	add(i.HelmRepository(), i.Repository())
	tag := i.Tag()
	if tag == nil {
		return parameters
	}
	add(i.HelmTag(), tag)
	add(i.HelmImage(), tag.Derive(jsondoc.String, i.Repository().Str()+":"+tag.Text))
	if i.HelmTag().Or(i.HelmImage()) == nil {
		add(&jsondoc.Node{Kind: jsondoc.String, Text: defaultHelmTag, At: tag.At}, tag)
	}
	return parameters
}

func (b *build) withImageParameters(helm *argo.Helm, images []image) *argo.Helm {
	var taken []claim
	for _, parameter := range helm.Parameters().All() {
		taken = append(taken, claim{place: parameter.Name()})
	}
	for _, parameter := range helm.FileParameters().All() {
		taken = append(taken, claim{place: parameter.Name()})
	}
	parameters := helm.Parameters().Items()
	for _, i := range images {
		for _, parameter := range i.helmParameters() {
			taken = b.claim(taken, claim{parameter.Name(), i.name}, "the Helm value", "helmTag", overlapInHelm)
			parameters = append(parameters, parameter)
		}
	}
	if len(parameters) == 0 {
		return helm
	}
	return helm.WithParameters(jsondoc.NewList(parameters...))
}

// overlapInHelm reports whether one path of a value is the other, or lies under it.
func overlapInHelm(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == b || strings.HasPrefix(b, a+".") || strings.HasPrefix(b, a+"[")
}

func (b *build) withKustomizeImages(kustomize *argo.Kustomize, images []image) *argo.Kustomize {
	var taken []claim
	entries := kustomize.Images().Items()
	for _, entry := range entries {
		taken = append(taken, claim{place: entry.Derive(jsondoc.String, kustomizeImageName(entry.Text))})
	}
	for _, i := range images {
		name := i.KustomizeName().Or(i.Repository()).Or(i.Node().Derive(jsondoc.String, i.name))
		// An entry replaces the kustomization's own of that name, and "*" keeps a part of that one.
		text := cmp.Or(i.Repository().Str(), "*") + ":" + cmp.Or(i.Tag().Str(), "*")
		switch {
		case name.Text != i.Repository().Str():
			text = name.Text + "=" + text
		case i.Tag() == nil:
			continue
		}
		taken = b.claim(taken, claim{name, i.name}, "the Kustomize image", "kustomizeName",
			func(a, b string) bool { return a == b })
		entries = append(entries, i.Tag().Or(name).Derive(jsondoc.String, text))
	}
	if len(entries) == 0 {
		return kustomize
	}
	return kustomize.WithImages(jsondoc.NewArray(entries...))
}

// kustomizeImageName is the name in the manifests that an entry of kustomize.images replaces.
func kustomizeImageName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	name, _ = versions.SplitImage(name)
	return name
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
