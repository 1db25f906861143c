package images

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Slot is a place where a source takes the version of an image that it renders.
type Slot struct {
	// Source is the index in Spec.UnwrappedSources.
	Source int
	// Key is the key of an image that would name it: HelmTag, HelmImage or KustomizeName.
	Key string
	// Name is the value for that key.
	Name string
	// Repository is the image as it is rendered.
	Repository string
	// Value is what the chart has there now.
	Value string
	// Digests are the Helm values beside it that pin the image.
	Digests []string
}

// The keys that name a slot.
const (
	HelmTag       = "helmTag"
	HelmImage     = "helmImage"
	KustomizeName = "kustomizeName"
)

// Survey finds an Application's slots: it puts a mark into each that may be one, and sees which images show it.
// A slot without a tag gets a mark like sample, for a chart that compares versions. It looks into no list.
func Survey(ctx context.Context, renderer *workload.Renderer, app workload.App, sample string) ([]Slot, error) {
	candidates, err := candidatesOf(ctx, renderer, app)
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	marks, alone, together := make([]string, len(candidates)), make([]workload.App, len(candidates)), app
	for i, slot := range candidates {
		marks[i] = markOf(cmp.Or(slot.tag(), sample, "1.0.0"), i)
		alone[i], together = slot.marked(app, marks[i]), slot.marked(together, marks[i])
	}
	results := slices.Repeat([]workload.Result{renderer.Render(ctx, together)}, len(candidates))
	if results[0].Err != nil { // such as by a schema that knows one of them as something else
		for i, result := range renderer.RenderAll(ctx, alone) {
			results[i] = result
		}
	}
	var slots []Slot
	for i, slot := range candidates {
		if references := sight(results[i].Resources, marks[i]).references; len(references) > 0 {
			slot.Repository, _ = versions.SplitImage(references[0])
			slots = append(slots, slot)
		}
	}
	return slots, ctx.Err()
}

// Setting is the slot's place in its source, with no value.
func (s Slot) Setting() argo.ImageSetting {
	return argo.ImageSetting{Kustomize: s.Key == KustomizeName, Name: s.Name}
}

func (s Slot) tag() string {
	version := s.Value
	if s.Key == HelmImage {
		_, version = versions.SplitImage(s.Value)
	}
	tag, _ := versions.SplitDigest(version)
	return tag
}

func (s Slot) marked(app workload.App, mark string) workload.App {
	setting := s.Setting()
	setting.Value = mark
	switch repository, _ := versions.SplitImage(s.Value); s.Key {
	case HelmImage:
		setting.Value = repository + ":" + mark
	case KustomizeName:
		setting.Value = s.Name + "=*:" + mark
	}
	return withSetting(withEmptied(app, s.Source, s.Digests), s.Source, setting)
}

func candidatesOf(ctx context.Context, renderer *workload.Renderer, app workload.App) (all []Slot, _ error) {
	rendered := renderer.Render(ctx, app)
	if rendered.Err != nil {
		return nil, rendered.Err
	}
	charts, err := valuesOf(renderer, app)
	if err != nil {
		return nil, err
	}
	images := slices.Collect(running(rendered.Resources))
	for _, source := range slices.Sorted(maps.Keys(charts)) {
		known := charts[source]
		for _, slot := range known.candidates() {
			slot.Source, slot.Digests = source, known.inUse(known.digestsBeside(slot.Name), images)
			all = append(all, slot)
		}
	}
	kustomizations, err := renderer.KustomizeRenames(app)
	for _, k := range kustomizations {
		for _, repository := range repositoriesOf(rendered.Resources) {
			names := k.Renamed[repository]
			if len(names) == 0 {
				names = []string{repository}
			}
			for _, name := range names {
				all = append(all, Slot{Source: k.Source, Key: KustomizeName, Name: name})
			}
		}
	}
	return all, err
}

// candidates are the values whose names or neighbours speak of an image.
func (v values) candidates() (slots []Slot) {
	for _, path := range slices.Sorted(maps.Keys(v)) {
		value, lower := v[path], strings.ToLower(path)
		_, version := versions.SplitImage(value.Str())
		image := (*view.Image)(value) // charts use the same two keys
		switch isText := value.Is(jsondoc.String) || value.Is(jsondoc.Number); {
		case strings.ContainsAny(path, "[=, "):
		case isText && (strings.HasSuffix(lower, "tag") || strings.HasSuffix(lower, "image.version")):
			slots = append(slots, Slot{Key: HelmTag, Name: path, Value: value.Text})
		case isText && strings.HasSuffix(lower, "image") && version != "":
			slots = append(slots, Slot{Key: HelmImage, Name: path, Value: value.Text})
		case value.Is(jsondoc.Object) && image.Tag() == nil &&
			(strings.HasSuffix(lower, "image") || image.Repository() != nil):
			slots = append(slots, Slot{Key: HelmTag, Name: path + ".tag"}) // often left to the chart's appVersion
		}
	}
	return slots
}

// Mapping gives the keys by which an image names some slots of one repository.
func Mapping(slots []Slot) *jsondoc.Node {
	names, mapping := map[string][]string{}, jsondoc.NewObject()
	for _, slot := range slots {
		names[slot.Key] = append(names[slot.Key], slot.Name)
		names[helmDigest] = append(names[helmDigest], slot.Digests...)
		if slot.Key == HelmImage {
			repository, _ := versions.SplitImage(slot.Value)
			mapping = mapping.With("repository", jsondoc.NewString(repository))
		}
	}
	for key, list := range names {
		mapping = mapping.With(key, oneOrList(list))
	}
	return mapping
}

const helmDigest = "helmDigest"

// oneOrList is nil for no texts.
func oneOrList(texts []string) *jsondoc.Node {
	switch len(texts) {
	case 0:
		return nil
	case 1:
		return jsondoc.NewString(texts[0])
	}
	return jsondoc.NewStrings(texts...)
}
