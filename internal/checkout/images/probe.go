package images

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// A probe is an Application with a mark in the place of each tag. A search for the tag itself would be misled by two
// images with one tag, and by a chart whose default it is.

// markOf makes a tag unique. A version stays one, and no lower, since charts compare it.
func markOf(tag string, number int) string {
	return fmt.Sprintf("%s7391%03d5", strings.TrimSuffix(tag, "0"), number)
}

// withSource is the Application with one of its sources changed.
func withSource(app workload.App, index int, change func(*argo.Source) *argo.Source) workload.App {
	sources := app.Spec().UnwrappedSources()
	if index < len(sources) { // a patch may have taken it away
		sources[index] = change(sources[index])
		app.Application = app.WithSpec(app.Spec().WithUnwrappedSources(sources))
	}
	return app
}

func withSetting(app workload.App, index int, setting argo.ImageSetting) workload.App {
	return withSource(app, index, func(source *argo.Source) *argo.Source { return source.WithSetting(setting) })
}

// withEmptied is the Application with some Helm values of one source set to "".
func withEmptied(app workload.App, index int, paths []string) workload.App {
	for _, path := range paths {
		app = withSetting(app, index, argo.ImageSetting{Name: path})
	}
	return app
}

// sightings says where a mark or a digest shows in rendered objects.
type sightings struct {
	// references are the images that have it in their version, be they a container's or in an argument.
	references []string
	// elsewhere says that it stands alone, as in the "version" of an operator's object. A label does not count.
	elsewhere bool
}

var wordForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w./:@+-]+`) })

func sight(resources []manifest.Resource, mark string) (s sightings) {
	for _, resource := range resources {
		s.visit(map[string]any(resource), mark, false)
	}
	slices.Sort(s.references)
	s.references = slices.Compact(s.references)
	return s
}

func (s *sightings) visit(value any, mark string, describes bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			s.visit(item, mark, describes)
		}
	case map[string]any:
		for key, member := range value {
			s.visit(member, mark, describes || slices.Contains([]string{"metadata", "selector", "labels"}, key))
		}
	case string:
		if describes || !strings.Contains(value, mark) {
			return
		}
		for _, word := range wordForm().FindAllString(value, -1) {
			if repository, version := versions.SplitImage(word); repository != "" && repository != "sha256" &&
				strings.Contains(version, mark) {
				s.references = append(s.references, word)
			} else if strings.Contains(word, mark) {
				s.elsewhere = true
			}
		}
	}
}

func (s sightings) any() bool { return len(s.references) > 0 || s.elsewhere }

// running yields the image of each container.
func running(resources []manifest.Resource) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, resource := range resources {
			for _, container := range resource.Containers() {
				if !yield(container.Image) {
					return
				}
			}
		}
	}
}

// repositoriesOf lists the images that containers run, without their versions.
func repositoriesOf(resources []manifest.Resource) []string {
	found := map[string]bool{}
	for image := range running(resources) {
		repository, _ := versions.SplitImage(image)
		found[repository] = true
	}
	return slices.Sorted(maps.Keys(found))
}

func pinsDigest(resources []manifest.Resource) bool {
	for image := range running(resources) {
		if strings.Contains(image, "@") {
			return true
		}
	}
	return false
}

// values are all that a chart gets, at any depth, by their paths as "helm --set" takes them.
type values map[string]*jsondoc.Node

// valuesOf gives the values of each Helm source, by its index.
func valuesOf(renderer *workload.Renderer, app workload.App) (map[int]values, error) {
	charts, err := renderer.HelmValues(app)
	all := map[int]values{}
	for _, chart := range charts {
		all[chart.Source] = values{}
		all[chart.Source].add("", chart.Merged)
	}
	return all, err
}

func (v values) add(path string, holder *jsondoc.Node) {
	for i, member := range holder.Members {
		inner := strings.TrimPrefix(path+"."+strings.ReplaceAll(member.Key, ".", `\.`), ".")
		if holder.Is(jsondoc.Array) {
			inner = fmt.Sprintf("%s[%d]", path, i)
		}
		if member.Value.Kind != jsondoc.Null {
			v[inner] = member.Value
			v.add(inner, member.Value)
		}
	}
}

var digestForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(@?sha256:)?[0-9a-f]{64}$`) })

// holderOf is the path of the map that holds a value, with its last dot.
func holderOf(path string) string { return path[:strings.LastIndexByte(path, '.')+1] }

// digestsBeside lists the digests in the map that holds a path.
func (v values) digestsBeside(path string) (paths []string) {
	for other, value := range v {
		if other != path && holderOf(other) == holderOf(path) && digestForm().MatchString(value.Str()) {
			paths = append(paths, other)
		}
	}
	slices.Sort(paths)
	return paths
}

// inUse keeps those of some digests that an image has.
func (v values) inUse(digests, images []string) []string {
	return slices.DeleteFunc(digests, func(path string) bool {
		return !slices.ContainsFunc(images, func(image string) bool { return strings.Contains(image, v[path].Text) })
	})
}
