package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Release is what a cluster runs of an app.
type Release struct {
	ChartRevision string `json:"chartRevision"`
	// ValuesRevision is "" if the Application takes no values from git.
	ValuesRevision string `json:"valuesRevision"`
	// Images gives each image's tag by its name. An image without a tag is left out.
	Images map[string]string `json:"images"`
}

// Equal compares the names of the revisions, and not what they stand for.
func (r Release) Equal(other Release) bool {
	return r.ChartRevision == other.ChartRevision && r.ValuesRevision == other.ValuesRevision &&
		maps.Equal(r.Images, other.Images)
}

// String reads like "1.2.0 with values main and image api=1.5.0".
func (r Release) String() string { return r.Describe("") }

// Describe is String without a values revision that is the usual one.
func (r Release) Describe(usualValues string) string {
	var with []string
	if !slices.Contains([]string{"", r.ChartRevision, usualValues}, r.ValuesRevision) {
		with = append(with, "values "+versions.Short(r.ValuesRevision))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Images)) {
		with = append(with, "image "+name+"="+r.Images[name])
	}
	if len(with) == 0 {
		return versions.Short(r.ChartRevision)
	}
	return versions.Short(r.ChartRevision) + " with " + strings.Join(with, " and ")
}

// Rejection is a release that a rollback left. What it leaves out may be anything.
type Rejection struct {
	Release
	// GoodRevision is the commit that the rollback pinned, if it took back nothing but files.
	GoodRevision string
	Reason       string
	At           diag.Pos
}

func readRejections(list *jsondoc.List[*view.Rejection], findings *diag.List) []Rejection {
	var rejections []Rejection
	for _, n := range list.All() {
		release := Release{n.ChartRevision().Str(), n.ValuesRevision().Str(), map[string]string{}}
		for name, tag := range n.Images().All() {
			release.Images[name] = tag.Text
		}
		if release.Equal(Release{}) {
			findings.Add(diag.Ignored, n.At, "this names no release, so it rejects none").
				WithHint(`give "chartRevision", "valuesRevision" or "images"`)
			continue
		}
		rejections = append(rejections, Rejection{release, n.GoodRevision().Str(), n.Reason().Str(), n.At})
	}
	return rejections
}

// withLongImages writes each image that is only a tag as an object, so that it merges with the image's other keys.
func withLongImages(layer *view.Layer) *view.Layer {
	if layer.Images() == nil {
		return layer
	}
	return layer.WithImages(layer.Images().Map(func(image *view.Image) *view.Image {
		if tag := image.Node(); tag.Is(jsondoc.String) {
			return image.Of(tag.Rebuilt(jsondoc.Object, nil)).WithTag(tag)
		}
		return image
	}))
}
