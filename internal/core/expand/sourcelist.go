package expand

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// writtenSources is "sources" as written, with the two revisions applied.
func (b *build) writtenSources(list *jsondoc.Node) *jsondoc.Node {
	chartRevision, valuesRevision := b.revision("chartRevision"), b.revision("valuesRevision")
	var first *jsondoc.Node
	list = list.Map(func(_ string, written *jsondoc.Node) *jsondoc.Node {
		source := cleanSource(written)
		own := source.Get("targetRevision")
		switch {
		case source.Get("ref") != nil:
			source = source.With("targetRevision", valuesRevision.Over(own).Or(own))
			b.placement.ValuesRevision = source.Get("targetRevision").Or(headRevision).Text
		case first == nil:
			first, source = source, source.With("targetRevision", chartRevision.Over(own).Or(own))
			b.placement.ChartRevision = source.Get("targetRevision").Or(headRevision).Text
			if b.placement.pinned = chartRevision.Or(own).Pos() != b.baseRevision().Pos(); b.placement.Detail != nil {
				b.placement.Detail.Source = source
			}
		case own.Str() == first.Get("targetRevision").Str() && b.sameRepo(source.Get("repoURL").Str(), first.Get("repoURL").Str()):
			source = source.With("targetRevision", chartRevision.Over(own).Or(own))
		}
		if !b.checkSource(source, true) {
			return source
		}
		folder := b.inspect(source)
		if otherTool(source) == nil && (folder == chartFolder || source.Get("chart") != nil || source.Get("helm") != nil) {
			b.checkReleaseName(source)
		}
		return b.withOurFilesExcluded(source, folder)
	})
	b.reportUnusedKeys(first != nil)
	b.checkRefs(list)
	return list
}

// reportUnusedKeys warns of keys in the app's own file that "sources" leaves without effect.
func (b *build) reportUnusedKeys(hasChart bool) {
	warn := func(key, hint string) {
		if value := b.layer.Get(key); b.owns(value) && !value.IsFalse() {
			b.findings.Add(diag.Ignored, value.KeyPos(), `%q does nothing beside these "sources"`, key).WithHint("%s", hint)
		}
	}
	warn("releaseName", "set helm.releaseName in the source")
	warn("values", `list the files in the source's helm.valueFiles, or use "source"`)
	if !hasChart {
		warn("chartRevision", `it sets the sources that have no "ref"; use "valuesRevision"`)
	}
	if b.placement.ValuesRevision == "" {
		warn("valuesRevision", `it sets the sources that have a "ref"; use "chartRevision"`)
	}
}

// checkRefs foresees what Argo CD will say of values that one source takes from another.
func (b *build) checkRefs(list *jsondoc.Node) {
	sources := list.Items()
	for _, source := range sources {
		for _, file := range source.Get("helm", "valueFiles").All() {
			first, _, _ := strings.Cut(file.Text, "/")
			name, isRef := strings.CutPrefix(first, "$")
			if !isRef {
				continue
			}
			i := slices.IndexFunc(sources, func(s *jsondoc.Node) bool { return s.Get("ref").Str() == name })
			if i < 0 {
				b.findings.Add(diag.SourcesRefused, file.At, "no source has the ref %q", name).WithHint(`add "ref": %q to the source that holds the file`, name)
				continue
			}
			own, other := source.Get("targetRevision").Or(headRevision), sources[i].Get("targetRevision").Or(headRevision)
			if !fromRegistry(source) && own.Text != other.Text && b.sameRepo(source.Get("repoURL").Str(), sources[i].Get("repoURL").Str()) {
				b.findings.Add(diag.SourcesRefused, other.At.Or(file.At), "Argo CD refuses one repo at both %q and %q, once they are different commits", own.Text, other.Text).
					WithHint(`use "source" with "valuesRevision", which is printed in a form that works`)
			}
		}
	}
}
