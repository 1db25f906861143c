package workload

import (
	"cmp"
	"path"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// HelmValues are the values of one Helm source. Files goes on with the source's valueFiles, and names each for people.
type HelmValues struct {
	// Source is its index in Spec.UnwrappedSources.
	Source int
	helm.Origins
}

// HelmValues fetches an Application's charts and values, and merges them as for a rendering.
func (r *Renderer) HelmValues(app App) (all []HelmValues, err error) {
	defer func() {
		if err != nil {
			err = redacted{err}
		}
	}()
	j, err := r.unwrappedJob(app)
	if err != nil {
		return nil, err
	}
	for i, source := range j.sources {
		if source.IsRefOnly() || source.Plugin() != nil {
			continue
		}
		s, err := j.prepare(source)
		if err != nil {
			return nil, err
		} else if s.Helm() == nil {
			continue
		}
		origins, err := j.origins(s)
		if err != nil {
			return nil, err
		}
		all = append(all, HelmValues{i, origins})
	}
	return all, nil
}

func (j *job) origins(s openSource) (o helm.Origins, _ error) {
	release, err := j.release(s)
	if err != nil {
		return o, err
	}
	if o, err = j.session.charts.Origins(j.chartAt(s), release); err != nil {
		return o, err
	}
	for i, file := range o.Files {
		o.Files[i].Name = j.describe(location{s.tree.FS, path.Join(s.dir, file.Name)})
	}
	files, err := j.valueFiles(s)
	for _, file := range files {
		if data, err := j.read(file); err == nil { // the release has been made, so this one may be missing
			o.Files = append(o.Files, helm.ValuesFile{File: helm.File{Name: j.describe(file), Data: data}})
		}
	}
	return o, err
}

// describe names a file of the working tree by its path, and any other as NAME@REVISION:PATH.
func (j *job) describe(file location) string {
	for _, source := range j.sources {
		if tree, err := j.open(source); err == nil && tree.FS == file.files && tree != j.tree {
			name := cmp.Or(source.Chart().Str(), repourl.Name(source.RepoURL().Str()))
			return name + "@" + versions.Short(revisionOf(source)) + ":" + file.name
		}
	}
	name, _, _ := strings.Cut(repourl.Redact(file.name), "?") // a URL may be signed
	return name
}
