// Package images tells whether the tag that an app file sets is the one that runs. It judges by what Argo CD would
// render, and finds the places where a chart or a kustomization takes its images.
package images

import (
	"context"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Overridden is a tag that does not run, since an .argocd-source*.yaml replaces or drops its setting.
type Overridden struct {
	expand.ImagePlace
	// File is from the config repo's root, or else NAME@REVISION:PATH.
	File string
}

// Overrides lists an Application's overridden tags. It renders nothing, and reads only the folders of its git sources.
// With an error, the list may lack some.
func Overrides(renderer *workload.Renderer, application expand.Object) ([]Overridden, error) {
	if application.Placement == nil || len(application.Placement.ImagePlaces) == 0 {
		return nil, nil
	}
	files, err := renderer.Overrides(checkout.WorkloadApp(application))
	var all []Overridden
	for _, place := range application.Placement.ImagePlaces {
		if file := overriding(files, place); file != "" {
			all = append(all, Overridden{place, file})
		}
	}
	return all, err
}

// overriding is the file that has the last word on a place, or "" if the place keeps its version.
func overriding(files []workload.Override, place expand.ImagePlace) (name string) {
	for _, file := range slices.Backward(files) {
		if file.Source != place.Source {
			continue
		}
		before, after := versionIn(file.Before, place.ImageSetting), versionIn(file.After, place.ImageSetting)
		if after == versionIn(new(argo.Source).WithSetting(place.ImageSetting), place.ImageSetting) {
			return ""
		} else if after != before {
			return file.File.Path
		}
	}
	return ""
}

// versionIn leaves out of an entry of Kustomize what can be spelt in several ways.
func versionIn(source *argo.Source, setting argo.ImageSetting) string {
	value, _ := source.ValueOf(setting)
	if setting.Kustomize {
		_, value = versions.SplitImage(value[strings.IndexByte(value, '=')+1:])
	}
	return value
}

// Finding says what to do about it.
func (o Overridden) Finding() *diag.Finding {
	return new(diag.List).Add(diag.OverriddenTag, o.At, "the tag of the image %q is overridden by %s", o.Image, o.File).
		WithHint("Argo CD lets that file win; delete it, and stop what writes it, such as Image Updater")
}

// LocalOverrides reports the overridden tags of some objects, as far as the checkout has their sources.
func LocalOverrides(ctx context.Context, repo *checkout.Checkout, objects []expand.Object) diag.List {
	hasTags := func(o expand.Object) bool { return o.Placement != nil && len(o.Placement.ImagePlaces) > 0 }
	if !slices.ContainsFunc(objects, hasTags) {
		return nil
	}
	session := repo.LocalSession(ctx)
	defer session.Close()
	return OverrideFindings(session.Renderer(repo.ConfigRepo(ctx)), objects)
}

// OverrideFindings reports the overridden tags of some objects, as far as the renderer can read their sources.
func OverrideFindings(renderer *workload.Renderer, objects []expand.Object) (findings diag.List) {
	for _, object := range objects {
		overridden, _ := Overrides(renderer, object) // a rendering reports a source that cannot be read
		for _, o := range overridden {
			findings = append(findings, o.Finding())
		}
	}
	return findings
}
