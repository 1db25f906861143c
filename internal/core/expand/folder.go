package expand

import (
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// folderKind is what the working tree shows of a source's path.
type folderKind int

const (
	unseenFolder folderKind = iota
	chartFolder
	kustomizeFolder
	plainFolder
)

func (b *build) inspect(source *jsondoc.Node) folderKind {
	written := source.Get("path")
	if written == nil || !b.inConfigRepo(source) {
		return unseenFolder
	}
	dir, inside := repotree.Locate(".", written.Text)
	if !inside {
		return unseenFolder
	}
	presence := b.look(dir, b.findings)
	if presence != repotree.Folder {
		if presence != repotree.Unseen && !b.isAtOtherRevision(source) {
			b.findings.Add(diag.MissingPath, written.At, "the repo has no folder %q", dir).
				WithHint("write it from the repo's root; {{dir}} is this app's folder")
		}
		return unseenFolder
	}
	holds := func(name string) bool { return b.look(path.Join(dir, name), b.findings) == repotree.File }
	switch {
	case holds("Chart.yaml"):
		return chartFolder
	case holds("kustomization.yaml") || holds("kustomization.yml") || holds("Kustomization"):
		return kustomizeFolder
	}
	return plainFolder
}

func (b *build) isHelm(source, written *jsondoc.Node, folder folderKind) bool {
	switch {
	case source.Get("chart") != nil || folder == chartFolder:
		return otherTool(source) == nil
	case folder != unseenFolder || otherTool(written) != nil:
		return false
	}
	if b.saysHelm() {
		return true
	}
	if b.layer.Get("values").IsFalse() {
		return source.Get("helm") != nil
	}
	return b.ownSetting("valuesRevision") != nil || b.hasDefaultValuesFile()
}

func (b *build) isAtOtherRevision(source *jsondoc.Node) bool {
	return source.Get("targetRevision").Str() != b.opts.Revision
}

// saysHelm reports whether the app's own file has a key that only a chart can use.
func (b *build) saysHelm() bool {
	values := b.layer.Get("values")
	return b.ownSetting("values") != nil && values != nil && !values.IsFalse() || b.setsHelm()
}

// setsHelm reports whether the app's own file has Helm options, which no later layer removes.
func (b *build) setsHelm() bool {
	return b.ownSetting("source", "helm") != nil && b.layer.Get("source", "helm") != nil
}

func (b *build) hasDefaultValuesFile() bool {
	return slices.ContainsFunc(defaultValuesFiles(b.target.cluster.Name), func(name string) bool {
		return b.look(path.Join(b.app.Dir, name), b.findings) == repotree.File
	})
}

// reportHelmKeys warns where something speaks for a chart, and the source is not taken for one.
func (b *build) reportHelmKeys(source *jsondoc.Node, folder folderKind) {
	dir, values := source.Get("path"), b.layer.Get("values")
	switch {
	case dir == nil || values.IsFalse():
	case b.saysHelm() && b.owns(values):
		b.findings.Add(diag.Ignored, values.KeyPos(), `"values" does nothing: %q is not read as a chart`, dir.Text).
			WithHint(`a chart has a Chart.yaml and no "kustomize", "directory" or "plugin"; if it is none, set "values": false`)
	case otherTool(source) != nil:
	case folder == unseenFolder && source.Get("helm") != nil:
		b.findings.Add(diag.MaybeChart, dir.At, "the fleet's Helm options make Argo CD read %q as a chart", dir.Text).Citing(source.Get("helm").KeyPos(), "the options").
			WithHint(`in this source, set "helm": {} if it is a chart, and "helm": null if not; an override must leave it out of its "paths"`)
	case folder == plainFolder && b.isAtOtherRevision(source) && b.hasDefaultValuesFile():
		b.findings.Add(diag.MaybeChart, dir.At, "%q is no chart here, so it gets no values at %s either", dir.Text, source.Get("targetRevision").Str()).
			WithHint(`set "values": {} if it is a chart at that revision, and "values": false if not`)
	}
}
