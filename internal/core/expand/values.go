package expand

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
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
	values := b.valuesSource()
	visible := b.isVisible(values)
	oneRepo := chart.IsGit() && b.sameRepo(chart.RepoURL().Text, values.RepoURL().Text)
	oneRevision := oneRepo && chart.TargetRevision().Text == values.TargetRevision().Text
	b.checkOwnValueFiles(chart, values)

	var listing valuesListing
	files := b.valuesFiles(visible)
	b.noteValuesSource(values, files)
	if len(files) > 0 {
		if !slices.ContainsFunc(files, func(f valuesFile) bool { return f.presence != repotree.Absent }) {
			b.reportNoValues(files[0])
		}
		listing = b.chooseListing(files, chart.Helm())
	}
	if oneRepo {
		chartsOwn := path.Join(chart.Path().Str(), "values.yaml")
		listing.files = withoutFirst(listing.files, func(f valuesFile) bool { return f.path == chartsOwn })
		b.placement.ValuesFiles = withoutFirst(b.placement.ValuesFiles, func(file string) bool {
			return file == chartsOwn
		})
	}
	if usesRef := b.usesValuesRef(chart); len(listing.files) == 0 && !usesRef {
		return chart, nil
	}
	b.placement.ValuesRevision = values.TargetRevision().Text
	if (b.inlines(visible) || visible && oneRepo && !oneRevision) && b.canInline(chart, listing.files) {
		return b.withValuesInlined(chart, listing.files), nil
	}
	chart = b.withValueFiles(chart, listing)
	switch {
	case !oneRepo && listing.guard != nil:
		return nil, jsondoc.NewList(chart, values.AsGuard(b.app.Dir))
	case !oneRepo:
		return nil, jsondoc.NewList(chart, values)
	case oneRevision:
		// As two sources, quick pushes would give them different commits, which Argo CD refuses and retries.
		if listing.guard != nil && !repotree.Within(path.Clean(chart.Path().Str()), b.app.Dir) {
			chart = chart.WithHelm(chart.Helm().Needing("/" + listing.guard.path))
		}
		return withValuesInOwnRepo(chart), nil
	}
	return b.throughPlugin(chart, values), nil
}

func withoutFirst[T any](items []T, matches func(T) bool) []T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return slices.Delete(items, i, i+1)
	}
	return items
}

func (b *build) valuesSource() *argo.Source {
	repo := nonEmpty(b.layer.Values().RepoURL()).Or(b.configRepo)
	revision := b.valuesRevision(b.sameRepo(repo.Text, b.opts.RepoURL))
	b.lastValuesSource = b.lastValuesSource.WithRef(valuesRef).WithRepoURL(repo).WithTargetRevision(revision)
	return b.atRelease(b.lastValuesSource)
}

// inlines reports whether the app asks for its values to be inlined, and they can be.
func (b *build) inlines(visible bool) bool {
	inline := b.layer.Values().Inline()
	if inline.IsTrue() && !visible {
		b.findings.Add(diag.BadValues, inline.KeyPos(),
			"the values for %q cannot be inlined: they are not in this repo at %s",
			b.target.Cluster.Name, b.opts.Revision).
			WithHint(`set "values": {"inline": false} for that cluster, or let its "valuesRevision" be %q`,
				b.opts.Revision)
	}
	return inline.IsTrue() && visible
}

// usesValuesRef reports whether one of the source's own valueFiles needs the values source.
func (b *build) usesValuesRef(chart *argo.Source) (uses bool) {
	for _, written := range chart.Helm().ValueFiles().All() {
		if fromRoot, isRef := strings.CutPrefix(written.Text, valuesRefPrefix); isRef {
			uses = true
			if located, inside := repotree.Locate(".", fromRoot); inside {
				b.mayRead(located, written)
			}
		}
	}
	return uses
}

func (b *build) withValueFiles(chart *argo.Source, listing valuesListing) *argo.Source {
	if len(listing.files) == 0 {
		return chart
	}
	helm := chart.Helm()
	own := helm.ValueFiles()
	list := make([]jsondoc.Member, 0, own.Len()+len(listing.files))
	if own != nil {
		list = append(list, own.Members...)
	}
	for _, file := range listing.files {
		list = append(list, jsondoc.Member{Value: file.written.Derive(jsondoc.String, valuesRefPrefix+file.path)})
	}
	helm = helm.WithValueFiles(own.Rebuilt(jsondoc.Array, list))
	if listing.ignoreMissing {
		helm = helm.WithIgnoreMissingValueFiles(yes)
	} else if b.layer.Values().Required().IsTrue() {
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
	b.wrapper = pluginWith(names.SourcesParameter,
		jsondoc.M("string", jsondoc.NewString(jsondoc.NewList(chart, values).Node().JSON())))
	if version := b.argoCD.Version; version.HasHelm4() { // the sidecar reads no fleet file for a child
		stated := new(argo.PluginParameter).WithName(jsondoc.NewString(names.VersionParameter)).
			WithString(jsondoc.NewString(version.String()))
		b.wrapper = b.wrapper.WithParameters(jsondoc.NewList(append(b.wrapper.Parameters().Items(), stated)...))
	}
	return new(argo.Source).WithRepoURL(followed.RepoURL()).WithTargetRevision(followed.TargetRevision()).
		WithPath(jsondoc.NewString(".")).WithPlugin(b.wrapper)
}

// pluginWith is a source's "plugin" that passes this program one parameter.
func pluginWith(name string, value jsondoc.Member) *argo.Plugin {
	parameter := (*argo.PluginParameter)(jsondoc.NewObject(jsondoc.T("name", name), value))
	return new(argo.Plugin).WithName(jsondoc.NewString(names.Plugin)).WithParameters(jsondoc.NewList(parameter))
}
