package expand

import (
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// They keep out all that Helm's --set, "kustomize edit" or Argo CD's $VAR would read as syntax.
var (
	tagForm        = lazyPattern(`^(\w[\w.-]*|(\w[\w.-]*@|@)?sha256:[0-9a-f]{64})$`)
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

func (i image) helmKey() *jsondoc.Node {
	return i.HelmTag().Or(i.HelmImage()).Or(i.HelmDigest()).Or(i.HelmRepository())
}

// oneOrMore lists the items of a key that takes a string or a list.
func oneOrMore(n *jsondoc.Node) []*jsondoc.Node {
	if n.Is(jsondoc.String) {
		return []*jsondoc.Node{n}
	}
	return n.Items()
}

// inspected is a source with what is known of its tool. written is the source before it was cleaned.
type inspected struct {
	source, written *argo.Source
	folder          argo.FolderKind
	isHelm          bool
}

// toolFor is the tool by which the source would take some images.
func (s inspected) toolFor(images ...image) argo.FolderKind {
	unseen := s.folder == argo.UnseenFolder && otherTool(s.written) == nil
	namesOne := slices.ContainsFunc(images, func(i image) bool { return i.KustomizeName() != nil })
	switch {
	case s.source.IsRefOnly():
		return argo.PlainFolder
	case s.isHelm || s.source.Helm() != nil || unseen && s.written.Helm() != nil:
		return argo.ChartFolder
	case s.written.Kustomize() != nil || otherTool(s.written) == nil && s.folder == argo.KustomizeFolder ||
		unseen && namesOne:
		return argo.KustomizeFolder
	case unseen:
		return argo.UnseenFolder
	}
	return argo.PlainFolder
}

func (s inspected) isCalled(name string) bool {
	return slices.Contains([]string{s.source.Name().Str(), s.source.Chart().Str(), s.source.Path().Str()}, name)
}

// withImages gives the sources with the layer's images put into them.
func (b *build) withImages(all []inspected) []*argo.Source {
	images, taken := b.checkedImages(), make([][]image, len(all))
	for _, i := range images {
		if chosen := b.sourceFor(i, all); chosen >= 0 {
			taken[chosen] = append(taken[chosen], i)
		}
	}
	sources := make([]*argo.Source, len(all))
	for index, s := range all {
		if sources[index] = s.source; len(taken[index]) == 0 {
			continue
		}
		switch at := taken[index][0].Node().KeyPos(); s.toolFor(images...) {
		case argo.ChartFolder:
			sources[index] = b.withImageParameters(s, index, taken[index])
		case argo.KustomizeFolder:
			sources[index] = s.source.WithKustomize(b.withKustomizeImages(s.source.Kustomize(), index, taken[index]))
		case argo.UnseenFolder:
			b.findings.Add(diag.Conflict, at,
				`"images" needs a Helm or Kustomize source, and it cannot be seen which %q is`, s.source.Path().Str()).
				WithHint(`in the source, set "helm": {} or "kustomize": {}`)
		default:
			b.findings.Add(diag.Conflict, at, `"images" needs a Helm or Kustomize source, and this app's is neither`).
				Citing(s.written.Node().KeyPos(), "the source").
				WithHint(`add a kustomization.yaml that lists the manifests, or set "images": null in the app`)
		}
	}
	return sources
}

// sourceFor is the index of the source that takes an image, or -1. It is never more than one, since the same Helm
// value means another image to another chart.
func (b *build) sourceFor(i image, all []inspected) int {
	if named := i.Source(); named != nil {
		index := slices.IndexFunc(all, func(s inspected) bool {
			return s.isCalled(named.Text) && !s.source.IsRefOnly()
		})
		if index < 0 {
			b.findings.Add(diag.BadValue, named.At, "the app has no source %q", named.Text).
				WithHint(`give the "name", "chart" or "path" of one of its sources`)
		}
		return index
	}
	forHelm, forKustomize := i.helmKey() != nil, i.KustomizeName() != nil
	takesImages := func(s inspected) bool {
		return s.toolFor(i) == argo.ChartFolder || s.toolFor(i) == argo.KustomizeFolder
	}
	for _, fits := range [...]func(inspected) bool{
		func(s inspected) bool {
			return forHelm && s.toolFor(i) == argo.ChartFolder || forKustomize && s.toolFor(i) == argo.KustomizeFolder
		},
		func(s inspected) bool {
			return takesImages(s) && (s.isCalled(i.name) || path.Base(s.source.Path().Str()) == i.name)
		},
		takesImages,
		func(s inspected) bool { return s.toolFor(i) == argo.UnseenFolder },
	} {
		// One that also lends its files comes last, as in argo.MainSource.
		index := slices.IndexFunc(all, func(s inspected) bool { return fits(s) && s.source.Ref() == nil })
		if index < 0 {
			index = slices.IndexFunc(all, fits)
		}
		if index >= 0 {
			return index
		}
	}
	return 0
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
	check := func(written *jsondoc.Node, form func() *regexp.Regexp, noun, hint string) {
		if written.Is(jsondoc.Array) && written.Len() == 0 {
			b.findings.Add(diag.BadValue, written.At, "this list is empty").
				WithHint("add %s, or write null for the default", noun)
		}
		for _, value := range oneOrMore(written) {
			if !form().MatchString(value.Text) {
				b.findings.Add(diag.BadValue, value.At, "%q cannot be %s", value.Text, noun).WithHint("%s", hint)
			}
		}
	}
	check(i.Node().Derive(jsondoc.String, i.name), repositoryForm, "an image's name", `write it like "api"`)
	check(i.Tag(), tagForm, "an image's tag", `write it like "1.4.2", or "1.4.2@sha256:" or "sha256:" and 64 digits; `+
		`what comes before the tag goes in "repository"`)
	for _, name := range [...]*jsondoc.Node{i.Repository(), i.KustomizeName()} {
		check(name, repositoryForm, "an image's repository",
			`write it like "registry.example.com/shop/api", with no tag`)
	}
	for _, place := range [...]*jsondoc.Node{i.HelmTag(), i.HelmDigest(), i.HelmRepository(), i.HelmImage()} {
		check(place, helmPlaceForm, "the path of a Helm value", `write it like "image.tag"`)
	}
	if tag, _ := versions.SplitDigest(i.Tag().Str()); len(tag) > maxTagLength {
		b.findings.Add(diag.BadValue, i.Tag().At, "an image's tag has at most %d characters", maxTagLength).
			WithHint("shorten it")
	}
	if place := i.HelmRepository().Or(i.HelmImage()); place != nil && i.Repository() == nil {
		b.findings.Add(diag.MissingKey, place.KeyPos(), `the image %q has no "repository" to put there`, i.name).
			WithHint(`add it, like "registry.example.com/shop/api"`)
	}
	return len(*b.findings) == before
}
