package expand

import (
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

const maxReleaseNameLength = 53

var (
	mainRevision = jsondoc.NewString(DefaultRevision)
	headRevision = jsondoc.NewString("HEAD")
)

type sourceList = jsondoc.List[*argo.Source]

// sources returns the spec's "source" or its "sources".
func (b *build) sources() (*argo.Source, *sourceList) {
	if list := b.layer.Sources(); list.Len() > 0 {
		return nil, b.writtenSources(list)
	}
	written := b.layer.Source()
	if written == nil {
		b.findings.Add(diag.MissingKey, b.app.At, `the app has no "source"`).
			WithHint(`add "source": {"repoURL": …, "chart": …, "targetRevision": …}, or "source": {"path": …} for a folder of this repo`)
		return nil, nil
	}
	replaced := b.layer.Node().Raw("sources") // the null by which a "source" hides them
	if replaced != nil && b.owns(replaced.Overrode.Get()) && written.Chart().Or(written.Path()) == nil {
		b.findings.Add(diag.Conflict, replaced.Overrode.KeyPos(),
			`a later "source" replaces these "sources", and names no chart or path`).
			Citing(written.Node().KeyPos(), "the later one").
			WithHint(`use "chartRevision" there, or keep that layer off this app`)
		return nil, nil
	}
	source := b.withRevision(cleanSource(written))
	folder := b.inspect(source)
	wantsChart := folder == argo.PlainFolder && b.saysHelm() || folder == argo.KustomizeFolder && b.setsHelm()
	if wantsChart && b.isAtOtherRevision(source) && otherTool(written) == nil {
		folder = argo.UnseenFolder // it may well be a chart at that revision
	}
	if !b.setsHelm() && (otherTool(source) != nil || folder == argo.KustomizeFolder || folder == argo.PlainFolder) {
		source = source.WithHelm(nil) // the fleet's Helm options would make Argo CD read it as a chart
	}
	if !b.checkSource(source, false) {
		return source, nil
	}
	isHelm := b.isHelm(source, written, folder)
	if !isHelm {
		b.reportHelmKeys(source, folder)
	}
	if isHelm || own(b, (*view.Layer).ReleaseName) != nil && folder == argo.UnseenFolder && otherTool(written) == nil {
		source = b.withReleaseName(source)
	}
	source = b.withImages([]inspected{{source, written, folder, isHelm}})[0]
	if b.placement.Detail != nil {
		b.placement.Detail.Source = b.withNullsKept(source)
	}
	if isHelm && !b.layer.Values().Node().IsFalse() {
		return b.withValues(source)
	}
	if isHelm {
		b.checkOwnValueFiles(source)
	}
	return b.withOurFilesExcluded(source, folder), nil
}

// cleanSource also drops what Argo CD's normaliser would: Kustomize switches with nothing to act on.
func cleanSource(written *argo.Source) *argo.Source {
	source := written.Of(keys.Source.Clean(written.Node()))
	acts := func(m jsondoc.Member) bool { return m.Value.Kind != jsondoc.Bool || m.Key == "ignoreMissingComponents" }
	if kustomize := source.Kustomize(); kustomize != nil && !slices.ContainsFunc(kustomize.Members, acts) {
		return source.WithKustomize(nil)
	}
	return source
}

// otherTool is the key by which a source asks for something other than Helm.
func otherTool(source *argo.Source) *jsondoc.Node {
	return source.Kustomize().Node().Or(source.Directory().Node()).Or(source.Plugin().Node())
}

func (b *build) inConfigRepo(source *argo.Source) bool {
	return source.IsGit() && b.sameRepo(source.RepoURL().Str(), b.opts.RepoURL)
}

// withRevision fills in a single source's repo and revision.
func (b *build) withRevision(source *argo.Source) *argo.Source {
	written := source.TargetRevision()
	revision := b.revision("chartRevision").Or(written)
	if revision != written && (revision.Overrode == nil || revision.Overrode.Kind == jsondoc.Null) {
		revision = revision.Over(written)
	}
	b.placement.pinned = revision.Pos() != b.baseRevision().Pos()
	if source.RepoURL() == nil && source.Chart() == nil {
		source = source.WithRepoURL(b.configRepo)
	}
	switch {
	case revision != nil || !source.IsGit():
	case b.inConfigRepo(source):
		revision = b.valuesRevision(true)
	default:
		revision = headRevision
	}
	source = b.atRelease(source.WithTargetRevision(revision))
	b.placement.ChartRevision = source.TargetRevision().Str()
	return source
}

// revision reads chartRevision or valuesRevision. An empty one is a slip that would deploy something else.
func (b *build) revision(key string) *jsondoc.Node {
	revision := b.layer.Node().Get(key)
	if revision != nil && revision.Text == "" {
		b.findings.Add(diag.BadValue, revision.At, "%q is empty", key).
			WithHint("give a revision, or null for the default")
	}
	return revision
}

func (b *build) valuesRevision(inConfigRepo bool) *jsondoc.Node {
	if revision := b.revision("valuesRevision"); revision != nil {
		return revision
	}
	if inConfigRepo && b.fleet.DefaultValuesRevision() == b.opts.Revision {
		return jsondoc.NewString(b.fleet.DefaultValuesRevision())
	}
	followed := b.opts.Revision
	if inConfigRepo && followed != DefaultRevision && followed != "HEAD" && !versions.IsCommitID(followed) {
		b.findings.Add(diag.DefaultRevision, b.app.At,
			"this app reads the config repo at %q, while the root follows %q", DefaultRevision, followed).
			WithHint(`set "valuesRevision": "{{revision}}" to follow the root, or "main" if that is meant`)
	}
	return mainRevision
}

// checkSource reports what Argo CD would refuse, and whether the source is complete.
func (b *build) checkSource(source *argo.Source, inList bool) bool {
	before, at := len(*b.findings), source.Node().KeyPos().Or(b.app.At)
	chart, dir := source.Chart(), source.Path()
	switch {
	case chart == nil && dir == nil && (!inList || source.Ref() == nil):
		b.findings.Add(diag.MissingKey, at, `the source needs "chart" or "path"`).
			WithHint(`add the chart's name, or a folder from the repo's root`)
	case source.RepoURL() == nil:
		b.findings.Add(diag.MissingKey, at, `the source needs "repoURL"`).
			WithHint("add the URL of the chart repository or git repo")
	case !source.IsGit() && source.TargetRevision() == nil:
		b.findings.Add(diag.MissingKey, at, "the chart has no version").
			WithHint(`set "targetRevision" in the source, or "chartRevision"`)
	case chart == nil && (path.IsAbs(dir.Str()) || repotree.Within(path.Clean(dir.Str()), "..")):
		b.findings.Add(diag.BadValue, dir.At, "Argo CD refuses the path %q", dir.Text).
			WithHint(`write it from the repo's root with no leading "/"; {{dir}} is this app's folder`)
	}
	if tools := source.ToolOptions(); len(tools) > 1 {
		b.findings.Add(diag.Conflict, tools[1].KeyPos(),
			"a source takes only one of helm, kustomize, directory and plugin").
			Citing(tools[0].KeyPos(), "the other one").
			WithHint("remove one; null removes one that an earlier layer set")
	}
	complete := len(*b.findings) == before
	if text := source.Helm().Values(); text != nil && source.Helm().ValuesObject() != nil {
		b.findings.Add(diag.Ignored, text.KeyPos(), `Argo CD ignores "values" beside "valuesObject"`).
			Citing(source.Helm().ValuesObject().KeyPos(), "the other one").
			WithHint(`use "valuesObject" in both places; those are merged`)
	}
	if chart != nil && dir != nil {
		b.findings.Add(diag.Ignored, dir.KeyPos(), `Argo CD ignores "path" beside "chart"`).
			WithHint("remove one; null removes one that an earlier layer set")
	}
	return complete
}

func (b *build) withReleaseName(source *argo.Source) *argo.Source {
	if name := nonEmpty(b.layer.ReleaseName()); name != nil && source.Helm().ReleaseName() == nil {
		source = source.WithHelm(source.Helm().WithReleaseName(name))
	}
	b.checkReleaseName(source)
	return source
}

func (b *build) checkReleaseName(source *argo.Source) {
	b.placement.ChartPaths = append(b.placement.ChartPaths, source.Path().Str())
	name := source.Helm().ReleaseName().Or(b.name)
	at := name.At.Or(b.target.At())
	if len(name.Text) > maxReleaseNameLength {
		b.findings.Add(diag.BadName, at, "the Helm release name %q has %d characters; Helm's limit is %d", name.Text,
			len(name.Text), maxReleaseNameLength).
			WithHint(`set a shorter "releaseName" (helm.releaseName under "sources"); without one, Helm gets the Application's name`)
	} else if name != b.name && names.Object(name.Text) != name.Text {
		b.findings.Add(diag.BadName, at, "Helm refuses the release name %q", name.Text).
			WithHint("use lower-case letters, digits, '-' and '.'")
	}
}
