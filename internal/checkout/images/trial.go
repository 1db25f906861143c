package images

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Outcome says whether a tag that is being set would run.
type Outcome struct {
	// Fault is why it would not, or nil.
	Fault *diag.Finding
	// Mapping holds the image's keys that should mend the fault, if just one set of them fits.
	Mapping *jsondoc.Node
	// Notes name what could not be checked, and the Applications that the tag misses while it reaches others.
	Notes []string
}

// Trial judges the tags that an edit sets. It fetches nothing until it is asked.
type Trial struct {
	ctx      context.Context
	repo     *checkout.Checkout
	session  *workload.Session
	renderer *workload.Renderer
}

// NewTrial renders with the checkout's files. The caller closes it.
func NewTrial(ctx context.Context, repo *checkout.Checkout) *Trial {
	return &Trial{ctx: ctx, repo: repo}
}

// Close ends the processes that the trial started.
func (t *Trial) Close() {
	if t.session != nil {
		t.session.Close()
	}
}

func (t *Trial) open() (err error) {
	if t.session == nil {
		if t.session, err = t.repo.Session(t.ctx, t.repo.Fetching()); err == nil {
			t.renderer = t.session.Renderer(t.repo.ConfigRepo(t.ctx))
		}
	}
	return err
}

// Named is the mapping for a new image, if the app renders one of that name and the default place is another's.
func (t *Trial) Named(application expand.Object, image string) *jsondoc.Node {
	if t.open() != nil { // Try says so
		return nil
	}
	return t.fit(application, image, false)
}

// Try judges one image on some Applications of one app. They need their details.
func (t *Trial) Try(applications []expand.Object, image string) (o Outcome) {
	if err := t.open(); err != nil {
		return Outcome{Notes: []string{"could not check that the tag arrives: " + diag.OneLine(err)}}
	}
	ctx, renderer := t.ctx, t.renderer
	for _, application := range applications {
		overridden, _ := Overrides(renderer, application) // the probe fails too
		if i := slices.IndexFunc(overridden, func(o Overridden) bool { return o.Image == image }); i >= 0 {
			return Outcome{Fault: overridden[i].Finding()}
		}
	}
	var missed, unchecked []verdict
	for _, v := range judge(ctx, renderer, applications) {
		v.faults = slices.DeleteFunc(v.faults, func(f fault) bool { return f.Image != image })
		isGrave := func(f fault) bool { return f.finding.Code != diag.UnreachedTag }
		switch grave := slices.IndexFunc(v.faults, isGrave); {
		case grave >= 0:
			return Outcome{Fault: v.faults[grave].finding, Mapping: digestMapping(v, image)}
		case v.unchecked != nil:
			unchecked = append(unchecked, v)
		case v.reachesNothing(image):
			missed = append(missed, v)
		case len(v.faults) > 0:
			o.Notes = append(o.Notes, v.faults[0].finding.Message)
		}
	}
	if len(missed) > 0 && len(missed)+len(unchecked) == len(applications) {
		first := missed[0]
		isTheApp := image == first.application.Placement.App && len(first.repositories) == 1
		return Outcome{Fault: first.faults[0].finding, Mapping: t.fit(first.application, image, isTheApp)}
	}
	if len(missed) > 0 {
		o.Notes = append(o.Notes, fmt.Sprintf("in %s, %s", namesOf(missed), missed[0].faults[0].finding.Message))
	}
	if len(unchecked) > 0 {
		o.Notes = append(o.Notes, fmt.Sprintf("could not check that the tag of the image %q arrives in %s: %s",
			image, namesOf(unchecked), diag.OneLine(unchecked[0].unchecked)))
	}
	return o
}

// reachesNothing takes a verdict with only the faults of that image. If there is a digest, only its places count,
// since the tag beside it may stand for another build.
func (v verdict) reachesNothing(image string) bool {
	p := v.application.Placement
	_, digest := versions.SplitDigest(p.Images[image])
	return len(v.faults) > 0 && !slices.ContainsFunc(p.ImagePlaces, func(place expand.ImagePlace) bool {
		counts := place.Image == image && place.Value != "" && strings.HasSuffix(place.Value, digest)
		return counts && !slices.ContainsFunc(v.faults, func(f fault) bool { return f.ImagePlace == place })
	})
}

func namesOf(verdicts []verdict) string {
	names := make([]string, len(verdicts))
	for i, v := range verdicts {
		names[i] = v.application.Name
	}
	return text.Some(names, maxNamed)
}

// digestMapping adds the digests that defeat a tag to those that the image names already.
func digestMapping(v verdict, image string) *jsondoc.Node {
	named := v.application.Placement.Detail.Layer.Images().Get(image).HelmDigest()
	paths := named.Strings()
	if named.Is(jsondoc.String) {
		paths = []string{named.Text}
	}
	before := len(paths)
	for _, f := range v.faults {
		for _, digest := range f.digests {
			if !slices.Contains(paths, digest) {
				paths = append(paths, digest)
			}
		}
	}
	if len(paths) == before {
		return nil
	}
	return jsondoc.NewObject(jsondoc.M(helmDigest, oneOrList(paths)))
}

// fit is the mapping for the one rendered image that is meant, or nil. It never replaces one that a person wrote.
// isOnlyOne says that it is meant whatever its name.
func (t *Trial) fit(application expand.Object, name string, isOnlyOne bool) *jsondoc.Node {
	p, app := application.Placement, checkout.WorkloadApp(application)
	image := p.Detail.Layer.Images().Get(name)
	if image.HelmTag().Or(image.HelmImage()).Or(image.KustomizeName()).Or(image.Source()) != nil {
		return nil
	}
	tag, _ := versions.SplitDigest(p.Images[name])
	slots, _ := Survey(t.ctx, t.renderer, app, tag) // without slots, nothing fits
	takenBy := func(slot Slot) string {
		for _, place := range p.ImagePlaces {
			if place.Source == slot.Source && place.Name == slot.Name {
				return place.Image
			}
		}
		return ""
	}
	slots = slices.DeleteFunc(slots, func(slot Slot) bool { return takenBy(slot) != "" && takenBy(slot) != name })
	signs := []func(Slot) bool{
		func(s Slot) bool { return path.Base(s.Repository) == path.Base(name) },
		func(s Slot) bool { return s.Key != KustomizeName && slices.Contains(strings.Split(s.Name, "."), name) },
		func(Slot) bool { return isOnlyOne },
	}
	if repository := image.Repository(); repository != nil {
		signs = []func(Slot) bool{func(s Slot) bool { return strings.HasSuffix("/"+s.Repository, "/"+repository.Text) }}
	}
	for _, fits := range signs {
		fitting := slices.DeleteFunc(slices.Clone(slots), func(s Slot) bool { return !fits(s) })
		if len(fitting) == 0 {
			continue
		}
		first := fitting[0]
		isOther := func(s Slot) bool { return s.Repository != first.Repository || s.Source != first.Source }
		if slices.ContainsFunc(fitting, isOther) || len(fitting) == 1 && takenBy(first) == name {
			return nil
		}
		return Mapping(fitting).With("source", sourceName(app, first))
	}
	return nil
}

// sourceName is nil where a slot's key finds its source anyway.
func sourceName(app workload.App, slot Slot) *jsondoc.Node {
	sources := app.Spec().UnwrappedSources()
	for _, earlier := range sources[:slot.Source] {
		otherTool := earlier.Kustomize().Node()
		if slot.Key == KustomizeName {
			otherTool = earlier.Chart().Or(earlier.Helm().Node())
		}
		if !earlier.IsRefOnly() && earlier.Directory() == nil && otherTool == nil {
			source := sources[slot.Source]
			return source.Name().Or(source.Chart()).Or(source.Path())
		}
	}
	return nil
}
