package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/decoded"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// ErrMoving is the cause when the side that our plugin reads from git is not a tag or a commit.
var ErrMoving = errors.New("is not a tag or a commit, so Argo CD would not notice when it moves")

func unsupportedPlugin(plugin *decoded.Plugin) error {
	return &manifest.Unsupported{What: "the output of the plugin " + cmp.Or(plugin.Name, "that Argo CD discovers")}
}

func parameter(plugin *decoded.Plugin, name string) (decoded.PluginParameter, bool) {
	if plugin != nil && plugin.Name == names.Plugin {
		for _, parameter := range plugin.Parameters {
			if parameter.Name == name {
				return parameter, true
			}
		}
	}
	return decoded.PluginParameter{}, false
}

func (j *job) renderPlugin(s openSource) ([]manifest.Resource, error) {
	if inline, ok := parameter(s.Plugin, names.ManifestsParameter); ok {
		resources := make([]manifest.Resource, len(inline.Array))
		for i, text := range inline.Array {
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
func (j *job) chartJob(outer decoded.Source) (*job, error) {
	listed, ok := parameter(outer.Plugin, names.SourcesParameter)
	if !ok || listed.String == nil {
		return nil, unsupportedPlugin(outer.Plugin)
	}
	var sources []decoded.Source
	if err := json.Unmarshal([]byte(*listed.String), &sources); err != nil {
		return nil, fmt.Errorf("the plugin parameter sources: %w", err)
	}
	if len(sources) != 2 || sources[0].IsRefOnly() || sources[1].Ref != "values" {
		return nil, errors.New("the plugin parameter sources must list a chart's source and then one with the ref \"values\"")
	}
	for _, source := range sources {
		if source.Chart != "" || source.IsOCI() || !repourl.Same(source.RepoURL, outer.RepoURL) {
			return nil, fmt.Errorf("the plugin parameter sources may name only the Application's own git repo, not %s", source.RepoURL)
		}
	}
	open := func(source decoded.Source) (*fetch.Tree, error) {
		tree, err := j.open(source)
		if err == nil && (tree.Moving || tree == j.tree) && cmp.Or(source.TargetRevision, "HEAD") != cmp.Or(outer.TargetRevision, "HEAD") {
			return nil, fmt.Errorf("%s %w", cmp.Or(source.TargetRevision, "HEAD"), ErrMoving)
		}
		return tree, err
	}
	return &job{Renderer: j.Renderer, app: j.app, sources: sources, open: open, inPlugin: true}, nil
}

func (j *job) prepareChart() (openSource, error) {
	chart, err := j.prepare(j.sources[0])
	if err == nil && chart.Helm == nil {
		err = fmt.Errorf("%s is not a Helm chart", chart.dir)
	}
	return chart, err
}

// CheckPinned reports why the sidecar could not render an Application that reads the config repo at two
// revisions through our plugin: the side that it does not follow is missing or can move, or the chart
// lacks a dependency. It renders nothing, and has nothing to say of any other Application.
func (r *Renderer) CheckPinned(app App) error {
	outer := app.Spec.Source
	if outer == nil || !repourl.Same(outer.RepoURL, r.config.URL) {
		return nil
	}
	if _, ok := parameter(outer.Plugin, names.SourcesParameter); !ok {
		return nil
	}
	inner, err := (&job{Renderer: r, app: app, open: r.open}).chartJob(*outer)
	if err != nil {
		return err
	}
	if values := inner.sources[1]; values.TargetRevision != outer.TargetRevision {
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
