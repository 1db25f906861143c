package workload

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// ErrMoving is the cause when the side that our plugin reads from git is not a tag or a commit.
var ErrMoving = errors.New("is not a tag or a commit, so Argo CD would not notice when it moves")

func unsupportedPlugin(plugin *argo.Plugin) error {
	return &manifest.Unsupported{What: "the output of the plugin " +
		cmp.Or(plugin.Name().Str(), "that Argo CD discovers")}
}

// parameter finds one that a source gives to our plugin, or nil.
func (j *job) renderPlugin(s openSource) ([]manifest.Resource, error) {
	if inline := s.OwnParameter(names.ManifestsParameter); inline != nil {
		resources := make([]manifest.Resource, inline.Array().Len())
		for i, text := range inline.Array().Strings() {
			var err error
			if resources[i], err = manifest.FromJSON([]byte(text)); err != nil {
				return nil, fmt.Errorf("the plugin parameter manifests: %w", err)
			}
		}
		return resources, nil
	}
	inner, err := j.chartJob(s.Source)
	if err != nil {
		return nil, err
	}
	chart, err := inner.prepareChart()
	if err != nil {
		return nil, err
	}
	return inner.renderHelm(chart)
}

// chartJob returns the job for the "sources" parameter: a chart and its values at two revisions of the
// outer source's repo, one of which the outer source follows.
func (j *job) chartJob(outer *argo.Source) (*job, error) {
	text := outer.OwnParameter(names.SourcesParameter).String()
	if text == nil {
		return nil, unsupportedPlugin(outer.Plugin())
	}
	listed, err := jsondoc.FromJSON([]byte(text.Str()))
	if err != nil {
		return nil, fmt.Errorf("the plugin parameter sources: %w", err)
	}
	sources := (*jsondoc.List[*argo.Source])(listed).Items()
	if len(sources) != 2 || sources[0].IsRefOnly() || sources[1].Ref().Str() != "values" {
		return nil, errors.New(`the plugin parameter sources must list a chart's source and then one with the ref "values"`)
	}
	for _, source := range sources {
		if url := source.RepoURL().Str(); !source.IsGit() || !repourl.Same(url, outer.RepoURL().Str()) {
			return nil, fmt.Errorf("the plugin parameter sources may name only the Application's own git repo, not %s",
				url)
		}
	}
	open := func(source *argo.Source) (*fetch.Tree, error) {
		tree, err := j.open(source)
		if err == nil && (tree.Moving || tree == j.tree) && revisionOf(source) != revisionOf(outer) {
			return nil, fmt.Errorf("%s %w", revisionOf(source), ErrMoving)
		}
		return tree, err
	}
	app := j.app // the sidecar knows the version only from this parameter
	app.ArgoCD.Version, err = argo.ParseVersion(outer.OwnParameter(names.VersionParameter).String().Str())
	if err != nil {
		return nil, fmt.Errorf("the plugin parameter %s: %w", names.VersionParameter, err)
	}
	return &job{Renderer: j.Renderer, app: app, sources: sources, open: open, inPlugin: true}, nil
}

func (j *job) prepareChart() (openSource, error) {
	chart, err := j.prepare(j.sources[0])
	if err == nil && chart.Helm() == nil {
		err = fmt.Errorf("%s is not a Helm chart", chart.dir)
	}
	return chart, err
}

// CheckPinned reports why the sidecar could not render an Application that reads the config repo at two
// revisions through our plugin: the side that it does not follow is missing or can move, or the chart
// lacks a dependency. It renders nothing, and has nothing to say of any other Application.
func (r *Renderer) CheckPinned(app App) error {
	outer := app.Spec().Source()
	if outer.OwnParameter(names.SourcesParameter) == nil || !repourl.Same(outer.RepoURL().Str(), r.config.URL) {
		return nil
	}
	inner, err := (&job{Renderer: r, app: app, open: r.open}).chartJob(outer)
	if err != nil {
		return err
	}
	if values := inner.sources[1]; revisionOf(values) != revisionOf(outer) {
		if _, err := inner.open(values); err != nil {
			return err
		}
	}
	chart, err := inner.prepareChart()
	if err != nil {
		return err
	}
	return r.session.charts.Check(inner.chartAt(chart))
}
