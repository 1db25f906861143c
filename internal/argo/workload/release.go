package workload

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// HelmRelease is the chart and the values of one Helm source, as far as the config repo shows them.
type HelmRelease struct {
	// Chart names the chart, and Unseen the values files that lie in another repo or at another revision.
	Chart  string
	Unseen []string
	// Values are merged, from the defaults of a chart in the config repo to the parameters.
	Values *jsondoc.Node
}

// HelmReleases fetches and renders nothing. It fails where Argo CD would stop for want of a folder or a values file
// of the config repo.
func (r *Renderer) HelmReleases(app App) ([]HelmRelease, error) {
	return r.localJob(app).helmReleases()
}

func (j *job) helmReleases() (releases []HelmRelease, err error) {
	for _, source := range j.sources {
		s := openSource{Source: source, tree: unseen, dir: source.Path().Str()}
		if j.isConfigTree(source) && !source.IsRefOnly() {
			if s, err = j.prepare(source); err != nil {
				return nil, err
			}
		}
		switch {
		case s.Helm() != nil || s.Chart() != nil:
			release, err := j.helmRelease(s)
			if err != nil {
				return nil, err
			}
			releases = append(releases, release)
		case s.Plugin() != nil && !j.inPlugin:
			if inner, err := j.chartJob(s.Source); err == nil {
				return inner.helmReleases()
			}
		}
	}
	return releases, nil
}

func (j *job) helmRelease(s openSource) (HelmRelease, error) {
	release := HelmRelease{
		Chart: fmt.Sprintf("%s %s %s %s", repourl.Key(s.RepoURL().Str()), s.Chart().Str(),
			s.dir, revisionOf(s.Source)),
		Values: jsondoc.NewObject(),
	}
	var texts [][]byte
	if s.tree == j.tree {
		if !s.tree.IsFile(path.Join(s.dir, "Chart.yaml")) {
			return release, fmt.Errorf("%s is not a Helm chart", s.dir)
		}
		defaults, _ := s.tree.ReadFile(path.Join(s.dir, "values.yaml")) // a chart needs none
		texts = append(texts, defaults)
	}
	files, err := j.localValueFiles(s)
	if err != nil {
		return release, err
	}
	for _, file := range files {
		if file.files != j.tree.FS {
			release.Unseen = append(release.Unseen, file.name)
			continue
		}
		data, err := j.read(file)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || !s.Helm().IgnoreMissingValueFiles().IsTrue()) {
			return release, err
		}
		texts = append(texts, data)
	}
	for _, lender := range j.sources {
		if len(release.Unseen) > 0 && lender.Ref() != nil && !j.isConfigTree(lender) {
			release.Unseen = append(release.Unseen, lender.RepoURL().Str()+" "+revisionOf(lender))
		}
	}
	release.Values, err = j.mergeValues(texts, s.Helm())
	return release, err
}

func (j *job) mergeValues(files [][]byte, options *argo.Helm) (*jsondoc.Node, error) {
	merged := jsondoc.NewObject()
	if options.ValuesObject() == nil {
		files = append(files, []byte(options.Values().Str()))
	}
	for _, file := range files {
		values, err := j.app.ArgoCD.Version.ParseValues(file)
		if err != nil {
			return nil, err
		}
		merged = jsondoc.Overlay(merged, values)
	}
	merged = jsondoc.Overlay(merged, options.ValuesObject())
	for _, parameter := range options.Parameters().All() {
		value := jsondoc.NewString(parameter.Value().Str())
		if typed, err := jsondoc.FromJSON([]byte(value.Text)); err == nil && !parameter.ForceString().IsTrue() {
			value = typed
		}
		for _, key := range slices.Backward(strings.Split(parameter.Name().Str(), ".")) {
			value = jsondoc.NewObject(jsondoc.M(key, value))
		}
		merged = jsondoc.Overlay(merged, value)
	}
	return merged, nil
}

// localJob sees the config repo alone.
func (r *Renderer) localJob(app App) *job {
	open := func(source *argo.Source) (*fetch.Tree, error) {
		if r.isConfigTree(source) {
			return r.tree, nil
		}
		return unseen, nil
	}
	return &job{Renderer: r, app: app, sources: app.Spec().AllSources(), open: open}
}
