package expand

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

const maxReleaseNameLength = 53

var (
	mainRevision = jsondoc.NewString(DefaultRevision)
	headRevision = jsondoc.NewString("HEAD")
)

// sources returns the spec's key, "source" or "sources", with its value.
func (b *build) sources() (string, *jsondoc.Node) {
	if list := nonEmpty(b.layer.Get("sources")); list != nil {
		return "sources", b.writtenSources(list)
	}
	written := b.layer.Get("source")
	if written == nil {
		b.findings.Add(diag.MissingKey, b.app.At, `the app has no "source"`).
			WithHint(`add "source": {"repoURL": …, "chart": …, "targetRevision": …}, or "source": {"path": …} for a folder of this repo`)
		return "source", nil
	}
	if replaced := b.layer.Raw("sources"); replaced != nil && b.owns(replaced.Overrode.Get()) && written.Get("chart").Or(written.Get("path")) == nil {
		b.findings.Add(diag.Conflict, replaced.Overrode.KeyPos(), `a later "source" replaces these "sources", and names no chart or path`).
			Citing(written.KeyPos(), "the later one").WithHint(`use "chartRevision" there, or keep that layer off this app`)
		return "source", nil
	}
	source := b.withRevision(cleanSource(written))
	folder := b.inspect(source)
	if b.isAtOtherRevision(source) && otherTool(written) == nil && (folder == plainFolder && b.saysHelm() || folder == kustomizeFolder && b.setsHelm()) {
		folder = unseenFolder // it may well be a chart at that revision
	}
	if !b.setsHelm() && (otherTool(source) != nil || folder == kustomizeFolder || folder == plainFolder) {
		source = source.With("helm", nil) // the fleet's Helm options would make Argo CD read it as a chart
	}
	if !b.checkSource(source, false) {
		return "source", source
	}
	isHelm := b.isHelm(source, written, folder)
	if !isHelm {
		b.reportHelmKeys(source, folder)
	}
	if isHelm || b.ownSetting("releaseName") != nil && folder == unseenFolder && otherTool(written) == nil {
		source = b.withReleaseName(source)
	}
	if b.placement.Detail != nil {
		b.placement.Detail.Source = source
	}
	if isHelm && !b.layer.Get("values").IsFalse() {
		return b.withValues(source)
	}
	return "source", b.withOurFilesExcluded(source, folder)
}

// cleanSource also drops what Argo CD's normaliser would: Kustomize switches with nothing to act on.
func cleanSource(written *jsondoc.Node) *jsondoc.Node {
	source := keys.Source.Clean(written)
	acts := func(m jsondoc.Member) bool { return m.Value.Kind != jsondoc.Bool || m.Key == "ignoreMissingComponents" }
	if kustomize := source.Get("kustomize"); kustomize != nil && !slices.ContainsFunc(kustomize.Members, acts) {
		return source.With("kustomize", nil)
	}
	return source
}

// otherTool is the key by which a source asks for something other than Helm.
func otherTool(source *jsondoc.Node) *jsondoc.Node {
	return source.Get("kustomize").Or(source.Get("directory")).Or(source.Get("plugin"))
}

func fromRegistry(source *jsondoc.Node) bool {
	return source.Get("chart") != nil || strings.HasPrefix(source.Get("repoURL").Str(), "oci://")
}

func (b *build) inConfigRepo(source *jsondoc.Node) bool {
	return !fromRegistry(source) && b.sameRepo(source.Get("repoURL").Str(), b.opts.RepoURL)
}

// withRevision fills in a single source's repo and revision.
func (b *build) withRevision(source *jsondoc.Node) *jsondoc.Node {
	written := source.Get("targetRevision")
	revision := b.revision("chartRevision").Or(written)
	if revision != written && (revision.Overrode == nil || revision.Overrode.Kind == jsondoc.Null) {
		revision = revision.Over(written)
	}
	b.placement.pinned = revision.Pos() != b.baseRevision().Pos()
	if source.Get("repoURL") == nil && source.Get("chart") == nil {
		source = source.With("repoURL", b.configRepo)
	}
	switch {
	case revision != nil || fromRegistry(source):
	case b.inConfigRepo(source):
		revision = b.valuesRevision(true)
	default:
		revision = headRevision
	}
	b.placement.ChartRevision = revision.Str()
	return source.With("targetRevision", revision)
}

// revision reads chartRevision or valuesRevision. An empty one is a slip that would deploy something else.
func (b *build) revision(key string) *jsondoc.Node {
	revision := b.layer.Get(key)
	if revision != nil && revision.Text == "" {
		b.findings.Add(diag.BadValue, revision.At, "%q is empty", key).WithHint("give a revision, or null for the default")
	}
	return revision
}

func (b *build) valuesRevision(inConfigRepo bool) *jsondoc.Node {
	if revision := b.revision("valuesRevision"); revision != nil {
		return revision
	}
	if followed := b.opts.Revision; inConfigRepo && followed != DefaultRevision && followed != "HEAD" && !versions.IsCommitID(followed) {
		b.findings.Add(diag.DefaultRevision, b.app.At, "this app reads the config repo at %q, while the root follows %q", DefaultRevision, followed).
			WithHint(`set "valuesRevision": "{{revision}}" to follow the root, or "main" if that is meant`)
	}
	return mainRevision
}

// checkSource reports what Argo CD would refuse, and whether the source is complete.
func (b *build) checkSource(source *jsondoc.Node, inList bool) bool {
	before, at := len(*b.findings), source.KeyPos().Or(b.app.At)
	chart, dir := source.Get("chart"), source.Get("path")
	switch {
	case chart == nil && dir == nil && (!inList || source.Get("ref") == nil):
		b.findings.Add(diag.MissingKey, at, `the source needs "chart" or "path"`).WithHint(`add the chart's name, or a folder from the repo's root`)
	case source.Get("repoURL") == nil:
		b.findings.Add(diag.MissingKey, at, `the source needs "repoURL"`).WithHint("add the URL of the chart repository or git repo")
	case fromRegistry(source) && source.Get("targetRevision") == nil:
		b.findings.Add(diag.MissingKey, at, "the chart has no version").WithHint(`set "targetRevision" in the source, or "chartRevision"`)
	case chart == nil && (path.IsAbs(dir.Str()) || repotree.Within(path.Clean(dir.Str()), "..")):
		b.findings.Add(diag.BadValue, dir.At, "Argo CD refuses the path %q", dir.Text).WithHint(`write it from the repo's root with no leading "/"; {{dir}} is this app's folder`)
	}
	var first *jsondoc.Node
	for _, tool := range []string{"helm", "kustomize", "directory", "plugin"} {
		if options := source.Get(tool); options != nil && first != nil {
			b.findings.Add(diag.Conflict, options.KeyPos(), "a source takes only one of helm, kustomize, directory and plugin").
				Citing(first.KeyPos(), "the other one").WithHint("remove one; null removes one that an earlier layer set")
		} else if options != nil {
			first = options
		}
	}
	complete := len(*b.findings) == before
	if text := source.Get("helm", "values"); text != nil && source.Get("helm", "valuesObject") != nil {
		b.findings.Add(diag.Ignored, text.KeyPos(), `Argo CD ignores "values" beside "valuesObject"`).
			Citing(source.Get("helm", "valuesObject").KeyPos(), "the other one").WithHint(`use "valuesObject" in both places; those are merged`)
	}
	if chart != nil && dir != nil {
		b.findings.Add(diag.Ignored, dir.KeyPos(), `Argo CD ignores "path" beside "chart"`).WithHint("remove one; null removes one that an earlier layer set")
	}
	return complete
}

func (b *build) withReleaseName(source *jsondoc.Node) *jsondoc.Node {
	if name := nonEmpty(b.layer.Get("releaseName")); name != nil && source.Get("helm", "releaseName") == nil {
		source = source.With("helm", source.Get("helm").With("releaseName", name))
	}
	b.checkReleaseName(source)
	return source
}

func (b *build) checkReleaseName(source *jsondoc.Node) {
	b.placement.ChartPaths = append(b.placement.ChartPaths, source.Get("path").Str())
	name := source.Get("helm", "releaseName").Or(b.name)
	at := name.At.Or(b.target.at)
	if len(name.Text) > maxReleaseNameLength {
		b.findings.Add(diag.BadName, at, "the Helm release name %q has %d characters; Helm's limit is %d", name.Text, len(name.Text), maxReleaseNameLength).
			WithHint(`set a shorter "releaseName" (helm.releaseName under "sources"); without one, Helm gets the Application's name`)
	} else if name != b.name && names.Object(name.Text) != name.Text {
		b.findings.Add(diag.BadName, at, "Helm refuses the release name %q", name.Text).WithHint("use lower-case letters, digits, '-' and '.'")
	}
}
