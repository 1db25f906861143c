package expand

import (
	"path"
	"slices"
	"strings"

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
func (b *build) withValues(chart *jsondoc.Node) (string, *jsondoc.Node) {
	repo := nonEmpty(b.layer.Get("values", "repoURL")).Or(b.configRepo)
	inConfigRepo := b.sameRepo(repo.Text, b.opts.RepoURL)
	revision := b.valuesRevision(inConfigRepo)
	visible := inConfigRepo && revision.Text == b.opts.Revision
	oneRepo := !fromRegistry(chart) && b.sameRepo(chart.Get("repoURL").Text, repo.Text)

	files := b.valuesFiles(visible)
	if len(files) > 0 && !slices.ContainsFunc(files, func(f valuesFile) bool { return f.presence != repotree.Absent }) {
		b.reportNoValues(files[0])
	}
	if oneRepo {
		chartsOwn := path.Join(chart.Get("path").Str(), "values.yaml")
		if i := slices.IndexFunc(files, func(f valuesFile) bool { return f.path == chartsOwn }); i >= 0 {
			files = slices.Delete(files, i, i+1)
		}
	}
	usesRef := b.noteOwnValueFiles(chart)
	if len(files) == 0 && !usesRef {
		return "source", chart
	}
	b.placement.ValuesRevision = revision.Text
	if len(files) > 0 {
		required := b.layer.Get("values", "required").IsTrue()
		listed, ignoreMissing := b.choose(files, required)
		chart = withValueFiles(chart, listed, ignoreMissing, required)
	}
	values := jsondoc.NewObject(jsondoc.M("ref", valuesRef), jsondoc.M("repoURL", repo), jsondoc.M("targetRevision", revision))
	switch {
	case !oneRepo:
		return "sources", jsondoc.NewArray(chart, values)
	case chart.Get("targetRevision").Text == revision.Text:
		return "source", withValuesInOwnRepo(chart)
	case visible:
		return "source", b.withValuesInlined(chart)
	}
	return "source", b.throughPlugin(chart, values)
}

// noteOwnValueFiles marks the source's own valueFiles as read, and reports whether one needs the values source.
func (b *build) noteOwnValueFiles(chart *jsondoc.Node) (usesRef bool) {
	for _, own := range chart.Get("helm", "valueFiles").All() {
		dir, name := chart.Get("path").Str(), own.Text
		if fromRoot, isRef := strings.CutPrefix(name, valuesRefPrefix); isRef {
			dir, name, usesRef = ".", fromRoot, true
		}
		if located, inside := repotree.Locate(dir, name); inside && (!strings.HasPrefix(own.Text, valuesRefPrefix) || b.mayRead(located, own)) {
			b.markUsed(located)
		}
	}
	return usesRef
}

func withValueFiles(chart *jsondoc.Node, files []valuesFile, ignoreMissing, required bool) *jsondoc.Node {
	helm := chart.Get("helm")
	own := helm.Get("valueFiles")
	list := make([]jsondoc.Member, 0, own.Len()+len(files))
	if own != nil {
		list = append(list, own.Members...)
	}
	for _, file := range files {
		list = append(list, jsondoc.Member{Value: file.written.Derive(jsondoc.String, valuesRefPrefix+file.path)})
	}
	helm = helm.With("valueFiles", own.Rebuilt(jsondoc.Array, list))
	if ignoreMissing {
		helm = helm.With("ignoreMissingValueFiles", yes)
	} else if required {
		helm = helm.With("ignoreMissingValueFiles", nil)
	}
	return chart.With("helm", helm)
}

// withValuesInOwnRepo reads the values from the chart's own checkout, where "/" is the repo's root.
func withValuesInOwnRepo(chart *jsondoc.Node) *jsondoc.Node {
	helm := chart.Get("helm")
	return chart.With("helm", helm.With("valueFiles", helm.Get("valueFiles").Map(func(_ string, file *jsondoc.Node) *jsondoc.Node {
		if fromRoot, isRef := strings.CutPrefix(file.Text, valuesRefPrefix); isRef {
			return file.Derive(jsondoc.String, "/"+fromRoot)
		}
		return file
	})))
}

// throughPlugin hands this plugin the two sources that Argo CD would refuse. The child follows the side
// that can move, and the plugin reads the other from git.
func (b *build) throughPlugin(chart, values *jsondoc.Node) *jsondoc.Node {
	followed := values
	if b.inConfigRepo(chart) && chart.Get("targetRevision").Text == b.opts.Revision {
		followed = chart
	}
	b.wrapped = []*jsondoc.Node{chart, values}
	b.wrapper = pluginWith(names.SourcesParameter, jsondoc.M("string", jsondoc.NewString(jsondoc.NewArray(b.wrapped...).JSON())))
	return jsondoc.NewObject(
		jsondoc.M("repoURL", followed.Get("repoURL")), jsondoc.M("targetRevision", followed.Get("targetRevision")),
		jsondoc.M("path", jsondoc.NewString(".")), jsondoc.M("plugin", b.wrapper))
}

// pluginWith is a source's "plugin" that passes this program one parameter.
func pluginWith(parameter string, value jsondoc.Member) *jsondoc.Node {
	return jsondoc.NewObject(
		jsondoc.M("name", jsondoc.NewString(names.Plugin)),
		jsondoc.M("parameters", jsondoc.NewArray(jsondoc.NewObject(jsondoc.M("name", jsondoc.NewString(parameter)), value))))
}
