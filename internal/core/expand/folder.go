package expand

import (
	"iter"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

func (b *build) inspect(source *argo.Source) argo.FolderKind {
	written := source.Path()
	if written == nil || !b.inConfigRepo(source) {
		return argo.UnseenFolder
	}
	dir, inside := repotree.Locate(".", written.Text)
	if !inside {
		return argo.UnseenFolder
	}
	presence := b.look(dir, b.findings)
	if presence != repotree.Folder {
		if presence != repotree.Unseen && !b.isAtOtherRevision(source) {
			b.findings.Add(diag.MissingPath, written.At, "the repo has no folder %q", dir).
				WithHint("write it from the repo's root; {{dir}} is this app's folder")
		}
		return argo.UnseenFolder
	}
	kind := argo.KindOfFolder(b.filesIn(dir))
	if kind == argo.KustomizeFolder && b.holdsChart(dir) &&
		(b.saysHelm() || b.layer.Source() == nil && source.Helm() != nil) {
		return argo.ChartFolder // with Helm options, Argo CD does not look
	}
	return kind
}

func (b *build) holdsChart(dir string) bool {
	return b.look(path.Join(dir, "Chart.yaml"), b.findings) == repotree.File
}

// filesIn yields the names of a folder's files, sorted.
func (b *build) filesIn(dir string) iter.Seq[string] {
	entries, err := b.tree.Entries(dir)
	if err != nil {
		config.ReportUnreadable(dir, err, b.findings)
	}
	return func(yield func(string) bool) {
		for _, entry := range entries {
			if !entry.Type.IsDir() && !yield(entry.Name) {
				return
			}
		}
	}
}

func (b *build) isHelm(source, written *argo.Source, folder argo.FolderKind) bool {
	switch {
	case source.Chart() != nil || folder == argo.ChartFolder:
		return otherTool(source) == nil
	case folder != argo.UnseenFolder || otherTool(written) != nil:
		return false
	}
	if b.saysHelm() {
		return true
	}
	if b.layer.Values().Node().IsFalse() {
		return source.Helm() != nil
	}
	return own(b, (*view.Layer).ValuesRevision) != nil || b.hasDefaultValuesFile()
}

func (b *build) isAtOtherRevision(source *argo.Source) bool {
	return source.TargetRevision().Str() != b.seenRevision()
}

// saysHelm reports whether the app's own file has a key that only a chart can use.
func (b *build) saysHelm() bool {
	values := b.layer.Values()
	return own(b, (*view.Layer).Values) != nil && values != nil && !values.Node().IsFalse() || b.setsHelm()
}

func helmOf(layer *view.Layer) *argo.Helm { return layer.Source().Helm() }

// setsHelm reports whether the app's own file has Helm options, which no later layer removes.
func (b *build) setsHelm() bool {
	return own(b, helmOf) != nil && helmOf(b.layer) != nil
}

func (b *build) hasDefaultValuesFile() bool {
	return slices.ContainsFunc(defaultValuesFiles(b.filesName()), func(name string) bool {
		return b.look(path.Join(b.app.Dir, name), b.findings) == repotree.File
	})
}

// reportHelmKeys warns where something speaks for a chart, and the source is not taken for one.
func (b *build) reportHelmKeys(source *argo.Source, folder argo.FolderKind) {
	dir, values := source.Path(), b.layer.Values().Node()
	switch {
	case dir == nil || values.IsFalse():
	case b.saysHelm() && b.owns(values):
		b.findings.Add(diag.Ignored, values.KeyPos(), `"values" does nothing: %q is not read as a chart`, dir.Text).
			WithHint(`a chart has a Chart.yaml and no "kustomize", "directory" or "plugin"; if it is none, set "values": false`)
	case otherTool(source) != nil:
	case folder == argo.UnseenFolder && source.Helm() != nil:
		b.findings.Add(diag.MaybeChart, dir.At, "the fleet's Helm options make Argo CD read %q as a chart", dir.Text).
			Citing(source.Helm().Node().KeyPos(), "the options").
			WithHint(`in this source, set "helm": {} if it is a chart, and "helm": null if not; an override must leave it out of its "paths"`)
	case folder == argo.KustomizeFolder && b.holdsChart(path.Clean(dir.Text)) && b.hasDefaultValuesFile():
		b.findings.Add(diag.MaybeChart, dir.At, "%q has a kustomization beside its Chart.yaml, so it gets no values",
			dir.Text).
			WithHint(`set "values": {} to deploy the chart, and "values": false to deploy the kustomization`)
	case folder == argo.PlainFolder && b.isAtOtherRevision(source) && b.hasDefaultValuesFile():
		b.findings.Add(diag.MaybeChart, dir.At, "%q is no chart here, so it gets no values at %s either", dir.Text,
			source.TargetRevision().Str()).
			WithHint(`set "values": {} if it is a chart at that revision, and "values": false if not`)
	}
}
