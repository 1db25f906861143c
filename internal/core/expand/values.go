package expand

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

const valuesRefPrefix = "$values/"

var (
	valuesRef = jsondoc.NewString("values")
	yes       = jsondoc.NewBool(true)
)

// withValues adds the app's values to a Helm source. Argo CD refuses one repo at two revisions
// in one Application, so the shape depends on where chart and values lie.
func (b *build) withValues(chart *argo.Source) (*argo.Source, *sourceList) {
	repo := nonEmpty(b.layer.Values().RepoURL()).Or(b.configRepo)
	inConfigRepo := b.sameRepo(repo.Text, b.opts.RepoURL)
	revision := b.valuesRevision(inConfigRepo)
	visible := inConfigRepo && revision.Text == b.opts.Revision
	oneRepo := chart.IsGit() && b.sameRepo(chart.RepoURL().Text, repo.Text)

	files := b.valuesFiles(visible)
	if len(files) > 0 && !slices.ContainsFunc(files, func(f valuesFile) bool { return f.presence != repotree.Absent }) {
		b.reportNoValues(files[0])
	}
	if oneRepo {
		chartsOwn := path.Join(chart.Path().Str(), "values.yaml")
		if i := slices.IndexFunc(files, func(f valuesFile) bool { return f.path == chartsOwn }); i >= 0 {
			files = slices.Delete(files, i, i+1)
		}
	}
	usesRef := b.noteOwnValueFiles(chart)
	if len(files) == 0 && !usesRef {
		return chart, nil
	}
	b.placement.ValuesRevision = revision.Text
	if len(files) > 0 {
		required := b.layer.Values().Required().IsTrue()
		listed, ignoreMissing := b.choose(files, required)
		chart = withValueFiles(chart, listed, ignoreMissing, required)
	}
	values := (*argo.Source)(jsondoc.NewObject(
		jsondoc.M("ref", valuesRef), jsondoc.M("repoURL", repo), jsondoc.M("targetRevision", revision)))
	switch {
	case !oneRepo:
		return nil, jsondoc.NewList(chart, values)
	case chart.TargetRevision().Text == revision.Text:
		return withValuesInOwnRepo(chart), nil
	case visible:
		return b.withValuesInlined(chart), nil
	}
	return b.throughPlugin(chart, values), nil
}

// noteOwnValueFiles marks the source's own valueFiles as read, and reports whether one needs the values source.
func (b *build) noteOwnValueFiles(chart *argo.Source) (usesRef bool) {
	for _, own := range chart.Helm().ValueFiles().All() {
		dir, name := chart.Path().Str(), own.Text
		if fromRoot, isRef := strings.CutPrefix(name, valuesRefPrefix); isRef {
			dir, name, usesRef = ".", fromRoot, true
		}
		if located, inside := repotree.Locate(dir, name); inside && (!strings.HasPrefix(own.Text, valuesRefPrefix) || b.mayRead(located, own)) {
			b.markUsed(located)
		}
	}
	return usesRef
}

func withValueFiles(chart *argo.Source, files []valuesFile, ignoreMissing, required bool) *argo.Source {
	helm := chart.Helm()
	own := helm.ValueFiles()
	list := make([]jsondoc.Member, 0, own.Len()+len(files))
	if own != nil {
		list = append(list, own.Members...)
	}
	for _, file := range files {
		list = append(list, jsondoc.Member{Value: file.written.Derive(jsondoc.String, valuesRefPrefix+file.path)})
	}
	helm = helm.WithValueFiles(own.Rebuilt(jsondoc.Array, list))
	if ignoreMissing {
		helm = helm.WithIgnoreMissingValueFiles(yes)
	} else if required {
		helm = helm.WithIgnoreMissingValueFiles(nil)
	}
	return chart.WithHelm(helm)
}

// withValuesInOwnRepo reads the values from the chart's own checkout, where "/" is the repo's root.
func withValuesInOwnRepo(chart *argo.Source) *argo.Source {
	helm := chart.Helm()
	return chart.WithHelm(helm.WithValueFiles(helm.ValueFiles().Map(func(_ string, file *jsondoc.Node) *jsondoc.Node {
		if fromRoot, isRef := strings.CutPrefix(file.Text, valuesRefPrefix); isRef {
			return file.Derive(jsondoc.String, "/"+fromRoot)
		}
		return file
	})))
}

// throughPlugin hands this plugin the two sources that Argo CD would refuse. The child follows the side
// that can move, and the plugin reads the other from git.
func (b *build) throughPlugin(chart, values *argo.Source) *argo.Source {
	followed := values
	if b.inConfigRepo(chart) && chart.TargetRevision().Text == b.opts.Revision {
		followed = chart
	}
	b.wrapped = []*argo.Source{chart, values}
	b.wrapper = pluginWith(names.SourcesParameter, jsondoc.M("string", jsondoc.NewString(jsondoc.NewList(chart, values).Node().JSON())))
	return new(argo.Source).WithRepoURL(followed.RepoURL()).WithTargetRevision(followed.TargetRevision()).
		WithPath(jsondoc.NewString(".")).WithPlugin(b.wrapper)
}

// pluginWith is a source's "plugin" that passes this program one parameter.
func pluginWith(name string, value jsondoc.Member) *argo.Plugin {
	parameter := (*argo.PluginParameter)(jsondoc.NewObject(jsondoc.T("name", name), value))
	return new(argo.Plugin).WithName(jsondoc.NewString(names.Plugin)).WithParameters(jsondoc.NewList(parameter))
}
