package validate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// placedTag is an image's tag at one place of a source: a Helm parameter, or an entry of kustomize.images.
// It is the same for the Applications of one app at one revision, since a cluster may switch a workload off.
type placedTag struct {
	file, item, chartRevision string
	image, helmValue          string
}

// probe is an Application with a text of its own in the place of each tag. A search for the tag itself would be
// misled by two images with one tag, and by a chart whose default it is.
type probe struct {
	app   workload.App
	marks map[placedTag]string
}

// unreached gives the finding for each tag that no probe has shown yet.
type unreached map[placedTag]*diag.Finding

// unreachedTags reports the tags that reach no rendered object. The Applications need their details.
func unreachedTags(ctx context.Context, renderer *workload.Renderer, applications []expand.Object) diag.List {
	check := unreached{}
	var firsts, others []probe
	for _, application := range applications {
		known := len(check)
		if p := check.newProbe(application); len(check) > known {
			firsts = append(firsts, p)
		} else if len(p.marks) > 0 {
			others = append(others, p)
		}
	}
	// One Application of an app nearly always settles it.
	check.render(ctx, renderer, firsts)
	check.render(ctx, renderer, slices.DeleteFunc(others, check.isSettled))
	return diag.List(slices.Collect(maps.Values(check))).Sorted()
}

func (u unreached) newProbe(application expand.Object) probe {
	p, marks := application.Placement, map[placedTag]string{}
	if len(p.Images) == 0 {
		return probe{}
	}
	for name, image := range p.Detail.Layer.Images().All() {
		tag := image.Tag()
		isTag := func(value *jsondoc.Node) bool {
			return tag != nil && value.Pos() == tag.At && strings.HasSuffix(value.Str(), tag.Text)
		}
		mark := func(helmValue string, value *jsondoc.Node) *jsondoc.Node {
			placed := placedTag{p.File, p.Item, p.ChartRevision, name, helmValue}
			marks[placed] = fmt.Sprintf("0.0.0-probe%dx", len(marks)) // a version, for a chart that compares it
			if u[placed] == nil {
				u[placed] = placed.finding(image)
			}
			return jsondoc.NewString(strings.TrimSuffix(value.Text, tag.Text) + marks[placed])
		}
		for _, parameter := range p.Detail.Source.Helm().Parameters().All() {
			if isTag(parameter.Value()) {
				marked := parameter.WithValue(mark(parameter.Name().Str(), parameter.Value()))
				application.JSON = replaceNode(application.JSON, parameter.Node(), marked.Node())
			}
		}
		for _, entry := range p.Detail.Source.Kustomize().Images().All() {
			if isTag(entry) {
				application.JSON = replaceNode(application.JSON, entry, mark("", entry))
			}
		}
	}
	return probe{checkout.WorkloadApp(application), marks}
}

// replaceNode also finds the node in our plugin's parameter, where it is JSON within a string.
func replaceNode(encoded []byte, old, replacement *jsondoc.Node) []byte {
	quoted := func(n *jsondoc.Node) string {
		twice := jsondoc.NewString(n.JSON()).JSON()
		return twice[1 : len(twice)-1]
	}
	return []byte(strings.NewReplacer(old.JSON(), replacement.JSON(), quoted(old), quoted(replacement)).
		Replace(string(encoded)))
}

func (t placedTag) finding(image *view.Image) *diag.Finding {
	var findings diag.List
	if t.helmValue == "" {
		return findings.Add(diag.UnreachedTag, image.KustomizeName().Or(image.Tag()).Pos(),
			"the tag of the image %q reaches no rendered object", t.image).
			WithHint(`set "kustomizeName" to the image's name in the manifests`)
	}
	return findings.Add(diag.UnreachedTag, image.HelmTag().Or(image.HelmImage()).Or(image.Tag()).Pos(),
		"the tag of the image %q goes to the Helm value %q, and reaches no rendered object", t.image, t.helmValue).
		WithHint(`set "helmTag" to the value that the chart reads, or "helmImage" if that is the whole reference`)
}

func (u unreached) isSettled(p probe) bool {
	for placed := range p.marks {
		if u[placed] != nil {
			return false
		}
	}
	return true
}

func (u unreached) render(ctx context.Context, renderer *workload.Renderer, probes []probe) {
	apps := make([]workload.App, len(probes))
	for i, p := range probes {
		apps[i] = p.app
	}
	for i, result := range renderer.RenderAll(ctx, apps) {
		rendered, _ := json.Marshal(result.Resources) // they were decoded from JSON
		for placed, mark := range probes[i].marks {
			// A chart that refuses the mark reads it, and what is not rendered may.
			if result.Err != nil || len(result.NotRendered) > 0 || bytes.Contains(rendered, []byte(mark)) {
				delete(u, placed)
			}
		}
	}
}
