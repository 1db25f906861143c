package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

const maxNamed = 8

// verdict is what a probe of one Application shows.
type verdict struct {
	application expand.Object
	// unchecked is why nothing can be said of it, or nil.
	unchecked error
	faults    []fault
	// repositories are the images that it runs.
	repositories []string
}

// fault is a place whose tag does not run as it is set.
type fault struct {
	expand.ImagePlace
	finding *diag.Finding
	// digests are the Helm values that defeat the tag, if they are known.
	digests []string
}

// judge probes Applications in parallel.
func judge(ctx context.Context, renderer *workload.Renderer, applications []expand.Object) []verdict {
	verdicts := make([]verdict, len(applications))
	parallel.Each(len(applications), func(i int) {
		application := applications[i]
		t := probing{renderer: renderer, Placement: application.Placement, app: checkout.WorkloadApp(application)}
		faults, unchecked := t.run(ctx)
		verdicts[i] = verdict{application, unchecked, faults, repositoriesOf(t.rendered.Resources)}
	})
	return verdicts
}

// probing is the work on one Application.
type probing struct {
	*expand.Placement
	renderer   *workload.Renderer
	app, probe workload.App
	// marks has for each of ImagePlaces what to look for, or "" for a place that only empties a digest.
	marks    []string
	rendered workload.Result
}

func (t *probing) run(ctx context.Context) (faults []fault, unchecked error) {
	marked := t.mark(markOf)
	files, _ := t.renderer.Overrides(t.probe) // the rendering fails too
	if t.rendered = t.renderer.Render(ctx, t.probe); t.rendered.Err != nil {
		t.mark(func(tag string, _ int) string { return tag }) // the chart may allow only some tags
		t.rendered = t.renderer.Render(ctx, t.probe)
	}
	if t.rendered.Err != nil {
		if f := t.breaking(ctx); f != nil {
			return []fault{*f}, nil
		}
		return nil, t.rendered.Err
	}
	for i, place := range t.ImagePlaces {
		if t.marks[i] == "" || overriding(files, marked[i]) != "" { // Overrides answers for the second
			continue
		}
		f := cmp.Or(t.lostItems(place), t.follow(ctx, place, t.marks[i]))
		if f != nil && f.finding.Code == diag.UnreachedTag && len(t.rendered.NotRendered) > 0 {
			unchecked = errors.New(t.rendered.NotRendered[0] + " is not rendered")
		} else if f != nil {
			faults = append(faults, *f)
		}
	}
	return faults, unchecked
}

// breaking finds the image without whose tag the Application would render, or nil.
func (t *probing) breaking(ctx context.Context) *fault {
	if !t.rendered.FaultOfFiles {
		return nil
	}
	for _, place := range t.ImagePlaces {
		bare := t.without(func(other expand.ImagePlace) bool { return other.Image == place.Image })
		if t.renderer.Render(ctx, bare).Err != nil {
			continue
		}
		f := &fault{ImagePlace: place, finding: new(diag.List).Add(diag.BadValue, place.At,
			"it does not render with this tag of the image %q: %s", place.Image, diag.OneLine(t.rendered.Err)).
			WithHint("give a tag that the chart accepts")}
		// A chart that compares the tag with a version takes the digest apart from it.
		digest := holderOf(place.Name) + "digest"
		if strings.Contains(place.Value, "@") && t.values(bare, place)[digest] != nil {
			f.digests = []string{digest}
		}
		return f
	}
	return nil
}

// without is the Application with nothing set at some of its images' places.
func (t *probing) without(drops func(expand.ImagePlace) bool) workload.App {
	bare := t.app
	for _, place := range t.ImagePlaces {
		if drops(place) {
			bare = withSource(bare, place.Source, func(s *argo.Source) *argo.Source { return s.WithoutSetting(place.ImageSetting) })
		}
	}
	return bare
}

// mark makes the probe, and returns its places.
func (t *probing) mark(markOf func(tag string, number int) string) []expand.ImagePlace {
	t.probe, t.marks = t.app, make([]string, len(t.ImagePlaces))
	marked := slices.Clone(t.ImagePlaces)
	for i, place := range t.ImagePlaces {
		tag, digest := versions.SplitDigest(t.Images[place.Image])
		upToTag := strings.TrimSuffix(place.Value, "@"+digest)
		switch before, hasTag := strings.CutSuffix(upToTag, tag); {
		case tag != "" && hasTag && place.Value != digest:
			t.marks[i] = markOf(tag, i)
			marked[i].Value = before + t.marks[i] + place.Value[len(upToTag):]
		case strings.HasSuffix(place.Value, digest):
			t.marks[i] = digest
		}
		t.probe = withSource(t.probe, place.Source, func(source *argo.Source) *argo.Source {
			if value, found := source.ValueOf(place.ImageSetting); !found || value != place.Value {
				return source // a patch has replaced it
			}
			return source.WithSetting(marked[i].ImageSetting)
		})
	}
	return marked
}

// follow looks for a place's mark in the objects.
func (t *probing) follow(ctx context.Context, place expand.ImagePlace, mark string) *fault {
	_, digest := versions.SplitDigest(t.Images[place.Image])
	seen := sight(t.rendered.Resources, mark)
	for _, reference := range seen.references {
		if _, pinned, _ := strings.Cut(reference, "@"); pinned != "" && pinned != digest {
			known := t.values(t.app, place)
			return t.defeated(place, reference, known.inUse(known.digestsBeside(place.Name), []string{reference}))
		}
	}
	if len(seen.references) == 0 && mark != digest && !place.Kustomize && pinsDigest(t.rendered.Resources) {
		// Some charts leave the tag out where there is a digest.
		known, images := t.values(t.app, place), slices.Collect(running(t.rendered.Resources))
		digests := known.inUse(known.digestsBeside(place.Name), images)
		if len(digests) > 0 && known[digests[0]].Text == digest {
			return nil
		} else if len(digests) > 0 {
			without := t.renderer.Render(ctx, withEmptied(t.probe, place.Source, digests))
			if found := sight(without.Resources, mark).references; len(found) > 0 {
				return t.defeated(place, found[0], digests)
			}
		}
	}
	if seen.any() {
		return nil
	}
	return t.unreached(place, mark == digest)
}

// values is empty for a source that is no chart.
func (t *probing) values(app workload.App, place expand.ImagePlace) values {
	all, _ := valuesOf(t.renderer, app) // the probe has been rendered from them
	return all[place.Source]
}

func (t *probing) defeated(place expand.ImagePlace, reference string, digests []string) *fault {
	repository, _ := versions.SplitImage(reference)
	finding := new(diag.List).Add(diag.DefeatedTag, place.At,
		"the image %q does not run as set: %s has another digest, which wins over any tag", place.Image, repository).
		WithHint("take that digest out of the chart's values or templates")
	if len(digests) > 0 {
		finding.WithHint(`set "helmDigest": %s, so that a tag replaces it`, oneOrList(digests).JSON())
	}
	return &fault{place, finding, digests}
}

func (t *probing) unreached(place expand.ImagePlace, isDigest bool) *fault {
	part, way := "tag", fmt.Sprintf(" goes to the Helm value %q, and", place.Name)
	hint := `set "helmTag" to the value that the chart reads, or "helmImage" if that is the whole reference`
	if isDigest {
		part = "digest"
		hint = `set "helmDigest" to the value that the chart reads; if it has none, write TAG@sha256:…`
	}
	if place.Kustomize {
		way, hint = "", `set "kustomizeName" to the image's name in the manifests`
	}
	found := "they run no image"
	if repositories := repositoriesOf(t.rendered.Resources); len(repositories) > 0 {
		found = "they run " + text.Some(repositories, maxNamed)
	}
	finding := new(diag.List).Add(diag.UnreachedTag, place.At,
		"the %s of the image %q%s reaches no rendered object; %s", part, place.Image, way, found)
	return &fault{ImagePlace: place, finding: finding.WithHint("%s", hint)}
}

// lostItems reports a parameter that replaces a whole list, as it does one that is only among a subchart's defaults.
func (t *probing) lostItems(place expand.ImagePlace) *fault {
	list, _, isItem := strings.Cut(place.Name, "[")
	if !isItem || place.Kustomize {
		return nil
	}
	bare := t.without(func(expand.ImagePlace) bool { return true })
	with := t.values(t.app, place)
	for _, path := range slices.Sorted(maps.Keys(t.values(bare, place))) {
		if strings.HasPrefix(path, list+"[") && with[path] == nil {
			return &fault{ImagePlace: place, finding: new(diag.List).Add(diag.BadValue, place.At,
				"the Helm value %q replaces the whole list, and so drops %s", place.Name, path).
				WithHint("copy the list %s into the app's values", list)}
		}
	}
	return nil
}
