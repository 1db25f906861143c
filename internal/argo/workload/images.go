package workload

import (
	"path"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// Override is one of Argo CD's override files, which changes a source's options where the Application does not show it.
type Override struct {
	// Source is the index in Spec.UnwrappedSources.
	Source int
	// File is named as in HelmValues.
	File *diag.File
	// Before and After are the source without this file and with it.
	Before, After *argo.Source
}

// Overrides lists the override files in the folders of an Application's git sources, in the order of their use.
// It renders nothing, and fetches only those repos. With an error it returns the files that it could read.
func (r *Renderer) Overrides(app App) (all []Override, failure error) {
	j, err := r.unwrappedJob(app)
	if err != nil {
		return nil, redacted{err}
	}
	for i, source := range j.sources {
		if !source.IsGit() || source.IsRefOnly() {
			continue
		}
		s, err := j.prepare(source)
		if err != nil {
			failure = redacted{err}
			continue
		}
		for _, name := range argo.OverrideFiles(app.name()) {
			file := location{s.tree.FS, path.Join(s.dir, name)}
			if text, err := j.read(file); err == nil {
				after, _ := source.Overridden(text) // prepare has done the same
				all = append(all, Override{i, &diag.File{Path: j.describe(file), Text: text}, source, after})
				source = after
			}
		}
	}
	return all, failure
}

// Renames is what a Kustomize source's own file says of images.
type Renames struct {
	// Source is the index in Spec.UnwrappedSources.
	Source int
	// Renamed gives, by an image's new name, its names in the manifests.
	Renamed map[string][]string
}

// KustomizeRenames fetches an Application's sources, and reads those that Kustomize renders.
func (r *Renderer) KustomizeRenames(app App) (all []Renames, _ error) {
	j, err := r.unwrappedJob(app)
	if err != nil {
		return nil, redacted{err}
	}
	for i, source := range j.sources {
		if source.IsRefOnly() || source.Plugin() != nil {
			continue
		}
		s, err := j.prepare(source)
		if err != nil {
			return nil, redacted{err}
		} else if s.Kustomize() != nil {
			all = append(all, Renames{i, s.renamedImages()})
		}
	}
	return all, nil
}

func (s openSource) renamedImages() map[string][]string {
	var k struct{ Images []types.Image }
	entries, _ := s.tree.ReadDir(s.dir) // a rendering reports what cannot be read
	for _, entry := range entries {
		if argo.IsKustomization(entry.Name()) {
			text, _ := s.tree.ReadFile(path.Join(s.dir, entry.Name()))
			_ = yaml.Unmarshal(text, &k)
		}
	}
	renamed := map[string][]string{}
	for _, image := range k.Images {
		if image.NewName != "" {
			renamed[image.NewName] = append(renamed[image.NewName], image.Name)
		}
	}
	return renamed
}

// unwrappedJob is the job for Spec.UnwrappedSources.
func (r *Renderer) unwrappedJob(app App) (*job, error) {
	j := &job{Renderer: r, app: app, sources: app.Spec().AllSources(), open: r.open}
	if outer := app.Spec().Source(); outer.OwnParameter(names.SourcesParameter) != nil {
		return j.chartJob(outer)
	}
	return j, nil
}
