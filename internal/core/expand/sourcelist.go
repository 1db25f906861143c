package expand

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// writtenSources is "sources" as written, with the two revisions applied.
func (b *build) writtenSources(list *sourceList) *sourceList {
	chartRevision, valuesRevision := b.revision("chartRevision"), b.revision("valuesRevision")
	var first *argo.Source
	var complete []inspected
	list = list.Map(func(written *argo.Source) *argo.Source {
		source := cleanSource(written)
		own := source.TargetRevision()
		switch {
		case source.Ref() != nil:
			source = b.atRelease(source.WithTargetRevision(valuesRevision.Over(own).Or(own)))
			b.placement.ValuesRevision = source.TargetRevision().Or(headRevision).Text
			b.noteValuesSource(source, nil)
		case first == nil:
			first, source = source, b.atRelease(source.WithTargetRevision(chartRevision.Over(own).Or(own)))
			b.placement.ChartRevision = source.TargetRevision().Or(headRevision).Text
			b.placement.pinned = chartRevision.Or(own).Pos() != b.baseRevision().Pos()
		case own.Str() == first.TargetRevision().Str() && b.sameRepo(source.RepoURL().Str(), first.RepoURL().Str()):
			source = b.atRelease(source.WithTargetRevision(chartRevision.Over(own).Or(own)))
		default:
			source = b.atRelease(source)
		}
		if !b.checkSource(source, true) {
			return source
		}
		folder := b.inspect(source)
		isHelm := otherTool(source) == nil &&
			(folder == argo.ChartFolder || source.Chart() != nil || source.Helm() != nil)
		if isHelm {
			b.checkReleaseName(source)
		}
		complete = append(complete, inspected{source, written, folder, isHelm})
		return source
	})
	if len(complete) == list.Len() {
		sources := b.withImages(complete)
		if b.placement.Detail != nil {
			b.placement.Detail.Source = b.withNullsKept(argo.MainSource(sources))
		}
		for i, source := range sources {
			sources[i] = b.withOurFilesExcluded(source, complete[i].folder)
		}
		list = (*sourceList)(list.Node().Rebuilt(jsondoc.Array, jsondoc.NewList(sources...).Members))
	}
	b.reportUnusedKeys(first != nil)
	b.checkRefs(list)
	return list
}

// reportUnusedKeys warns of keys in the app's own file that "sources" leaves without effect.
func (b *build) reportUnusedKeys(hasChart bool) {
	warn := func(key, hint string) {
		if value := b.layer.Node().Get(key); b.owns(value) && !value.IsFalse() {
			b.findings.Add(diag.Ignored, value.KeyPos(), `%q does nothing beside these "sources"`, key).
				WithHint("%s", hint)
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
func (b *build) checkRefs(list *sourceList) {
	sources := list.Items()
	for _, source := range sources {
		b.checkOwnValueFiles(source, sources...)
		for _, file := range source.Helm().ValueFiles().All() {
			first, _, _ := strings.Cut(file.Text, "/")
			name, isRef := strings.CutPrefix(first, "$")
			if !isRef {
				continue
			}
			i := slices.IndexFunc(sources, func(s *argo.Source) bool { return s.Ref().Str() == name })
			if i < 0 {
				b.findings.Add(diag.SourcesRefused, file.At, "no source has the ref %q", name).
					WithHint(`add "ref": %q to the source that holds the file`, name)
				continue
			}
			if lender := sources[i]; lender != source && source.IsGit() &&
				b.sameRepo(source.RepoURL().Str(), lender.RepoURL().Str()) {
				b.checkOneRepoTwice(source, lender, file)
			}
		}
	}
}

// checkOneRepoTwice warns unless a source and the one that lends it a file are sure to be at one commit.
func (b *build) checkOneRepoTwice(source, lender *argo.Source, file *jsondoc.Node) {
	const hint = `use "source" with "valuesRevision", which is printed in a form that works`
	switch own, other := source.TargetRevision().Or(headRevision), lender.TargetRevision().Or(headRevision); {
	case own.Text != other.Text:
		b.findings.Add(diag.SourcesRefused, other.At.Or(file.At),
			"Argo CD refuses one repo at both %q and %q, once they are different commits", own.Text, other.Text).
			WithHint(hint)
	case b.scope.Advice && !versions.LooksFixed(own.Text):
		b.findings.Add(diag.SourcesRefused, file.At,
			"after two quick pushes to %q, these two sources of one repo are at different commits, and the sync sticks",
			own.Text).
			WithHint(`name the file from the repo's root, as "/PATH", or ` + hint)
	}
}
