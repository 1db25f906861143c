package images

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Check finds the tags that do not run, among Applications that are rendered anyway. The zero value is ready.
type Check struct {
	// One Application of an app nearly always shows that its tags arrive, so the others wait for that.
	firsts, others []expand.Object
	// open has the places that no probe has shown to arrive, with the finding for each that one has tried.
	open map[sharedPlace]*diag.Finding
}

// sharedPlace is the same for the Applications of one app at one revision, since a cluster may switch a workload off.
type sharedPlace struct {
	file, item, chartRevision, image, name string
}

func shared(p *expand.Placement, place expand.ImagePlace) sharedPlace {
	return sharedPlace{p.File, p.Item, p.ChartRevision, place.Image, place.Name}
}

// Add takes an Application, with what it renders to.
func (c *Check) Add(application expand.Object, rendered workload.Result) {
	p := application.Placement
	if rendered.Err != nil || len(p.ImagePlaces) == 0 {
		return
	}
	if c.open == nil {
		c.open = map[sharedPlace]*diag.Finding{}
	}
	known, inList := len(c.open), false
	for _, place := range p.ImagePlaces {
		c.open[shared(p, place)], inList = nil, inList || strings.Contains(place.Name, "[")
	}
	// A digest or a list can be one cluster's own.
	if len(c.open) > known || inList || pinsDigest(rendered.Resources) {
		c.firsts = append(c.firsts, application)
	} else {
		c.others = append(c.others, application)
	}
}

// Findings probes the Applications.
func (c *Check) Findings(ctx context.Context, renderer *workload.Renderer) diag.List {
	findings := OverrideFindings(renderer, slices.Concat(c.firsts, c.others))
	findings = append(findings, c.probe(ctx, renderer, c.firsts)...)
	findings = append(findings, c.probe(ctx, renderer, slices.DeleteFunc(c.others, c.isSettled))...)
	return slices.AppendSeq(findings, maps.Values(c.open)).Sorted()
}

func (c *Check) isSettled(application expand.Object) bool {
	return !slices.ContainsFunc(application.Placement.ImagePlaces, func(place expand.ImagePlace) bool {
		return c.open[shared(application.Placement, place)] != nil
	})
}

// probe returns the faults that one Application is enough for.
func (c *Check) probe(ctx context.Context, renderer *workload.Renderer, applications []expand.Object) (all diag.List) {
	for _, v := range judge(ctx, renderer, applications) {
		unreached := map[expand.ImagePlace]*diag.Finding{}
		for _, f := range v.faults {
			if f.finding.Code == diag.UnreachedTag {
				unreached[f.ImagePlace] = f.finding
			} else {
				all = append(all, f.finding)
			}
		}
		for _, place := range v.application.Placement.ImagePlaces {
			key := shared(v.application.Placement, place)
			if earlier, isOpen := c.open[key]; unreached[place] == nil {
				delete(c.open, key)
			} else if isOpen && earlier == nil {
				c.open[key] = unreached[place]
			}
		}
	}
	return all
}
