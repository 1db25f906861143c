package expand

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
)

// build is the making of one Application.
type build struct {
	*appRun
	target    target
	placement *Placement
	// layer is every layer merged, with placeholders filled. unfilled is the same before that.
	layer, unfilled *jsondoc.Node
	name            *jsondoc.Node
	// override is the last of the fleet's overrides that applied.
	override *config.Override
	// wrapped are the sources that this plugin renders, and wrapper the "plugin" that says so.
	wrapped []*jsondoc.Node
	wrapper *jsondoc.Node
}

var (
	argoAPIVersion  = jsondoc.NewString(names.ArgoAPIVersion)
	applicationKind = jsondoc.NewString("Application")
	defaultProject  = jsondoc.NewString(names.DefaultProject)
)

func (a *appRun) buildApplication(t target, it item) {
	b := &build{appRun: a, target: t, placement: a.place(t)}
	p := b.placement
	p.Item, p.KubeVersion, p.APIVersions = it.label, t.cluster.KubeVersion, t.cluster.APIVersions
	if !b.mergeLayers(it) {
		b.reportOversized()
		return
	}
	b.name = b.applicationName()
	p.ApplicationName, p.OnRemove = b.name.Text, cmp.Or(b.layer.Get("onRemove").Str(), "keep")
	sourceKey, sources := b.sources()
	spec := jsondoc.NewObject(
		jsondoc.M("destination", b.destination()),
		b.cleaned("ignoreDifferences"),
		b.cleaned("info"),
		jsondoc.M("project", nonEmpty(b.layer.Get("project")).Or(defaultProject)),
		b.cleaned("revisionHistoryLimit"),
		jsondoc.M(sourceKey, sources),
		jsondoc.M("syncPolicy", b.syncPolicy()),
	)
	spec = b.patched(spec)
	b.checkPermitted(spec)
	application := jsondoc.NewObject(
		jsondoc.M("apiVersion", argoAPIVersion), jsondoc.M("kind", applicationKind), jsondoc.M("metadata", b.metadata()), jsondoc.M("spec", spec))
	if p.Detail != nil {
		p.Detail.Layer, p.Detail.Application = b.layer, application
	}
	object := a.encode(application, t.cluster.Zone, t.at)
	if object.Placement = p; len(object.JSON) > MaxApplicationBytes {
		b.reportOversized()
	}
	a.outcome.objects = append(a.outcome.objects, object)
}

// mergeLayers reports false if the placeholders alone outgrow an Application.
func (b *build) mergeLayers(it item) bool {
	cluster := b.target.cluster
	layer := keys.Layer.Merge(b.base, cluster.Layer)
	for _, own := range b.target.layers {
		layer = keys.Layer.Merge(layer, own)
	}
	layer = keys.Layer.Merge(layer, it.layer)
	for _, i := range b.overrides {
		if b.fleet.Overrides[i].Match.Has(cluster) {
			b.override = &b.fleet.Overrides[i]
			layer = keys.Layer.Merge(layer, b.override.Layer)
		}
	}
	b.unfilled = keys.Layer.Merge(layer, b.rootVars)
	if b.layer = b.unfilled; !b.layer.Braces {
		return true
	}
	r := resolver{
		fixed:   []binding{{"app", b.app.Name}, {"dir", b.app.Dir}, {"cluster", cluster.Name}, {"revision", b.opts.Revision}},
		cluster: cluster, vars: b.layer.Get("vars"), findings: b.findings,
	}
	b.layer = keys.Layer.Fill(b.layer, r.resolve, b.findings)
	return !r.exhausted()
}

// ownSetting returns what the app's own file sets for this cluster at a path, even if the fleet overrides it.
func (b *build) ownSetting(path ...string) *jsondoc.Node {
	setting := b.app.Base.Get(path...)
	for _, layer := range b.target.layers {
		setting = layer.Get(path...).Or(setting)
	}
	return setting
}

func (b *build) reportOversized() {
	b.oversized = true
	b.findings.Add(diag.Limit, b.target.at, "the Application for %q is larger than 96 KiB", b.target.cluster.Name).
		WithHint("Argo CD stores it a dozen times over; move large values into the chart, or into a values file that is not inlined")
}

// nonEmpty takes an empty string, list or object as absent.
func nonEmpty(n *jsondoc.Node) *jsondoc.Node {
	if n.Str() == "" && n.Len() == 0 {
		return nil
	}
	return n
}

func (b *build) cleaned(key string) jsondoc.Member {
	value := b.layer.Get(key)
	if value == nil {
		return jsondoc.M(key, nil)
	}
	return jsondoc.M(key, nonEmpty(keys.Layer.Lookup(key).Type.Clean(value)))
}

func (b *build) destination() *jsondoc.Node {
	written, cluster := b.cleaned("destination").Value, b.target.cluster
	if namespace := written.Get("namespace"); namespace != nil {
		checkNamespace(namespace.Text, namespace.At, b.findings)
	}
	where := written.Get("name").Or(written.Get("server"))
	if where == nil {
		return cluster.Destination.With("namespace", written.Get("namespace"))
	}
	if b.fleet.HasInventory {
		b.findings.Add(diag.Conflict, where.KeyPos(), "with an inventory, only the fleet file says where a cluster is").
			Citing(cluster.At, "the cluster").WithHint(`remove this key, and set "destination" on the cluster in %s`, b.fleet.File)
	}
	return written
}

func (b *build) syncPolicy() *jsondoc.Node {
	policy := b.layer.Get("syncPolicy")
	automated := policy.Get("automated")
	if b.placement.Paused = b.layer.Get("paused").IsTrue() || automated.Get("enabled").IsFalse(); b.placement.Paused {
		automated = nil
	}
	// Argo CD 2 lacks "enabled", and its presence alone says as much.
	policy = policy.With("automated", automated.With("enabled", nil))
	return nonEmpty(keys.Layer.Lookup("syncPolicy").Type.Clean(policy))
}

func (b *build) patched(spec *jsondoc.Node) *jsondoc.Node {
	if own := b.ownSetting("patch"); own != nil {
		const hint = "use the ordinary keys, or ask the platform team to put the patch in the fleet file"
		if len(b.policies) > 0 {
			b.policies[0].Refuse(own.KeyPos(), `use "patch"`, b.findings).WithHint(hint)
		} else if b.override != nil {
			b.findings.Add(diag.Refused, own.KeyPos(), `"patch" could undo an override of the fleet`).
				Citing(b.override.Match.Text.At, "the override").WithHint(hint)
		}
	}
	patch := b.layer.Get("patch")
	if patch == nil {
		return spec
	}
	spec, b.placement.Patched = jsondoc.MergePatch(spec, patch), true
	if policy := spec.Get("syncPolicy"); b.placement.Paused {
		spec = spec.With("syncPolicy", nonEmpty(policy.With("automated", nil)))
	}
	for _, source := range sourcesOf(spec) {
		keys.CheckURL(source.Get("repoURL"), b.findings)
	}
	return spec
}

// sourcesOf lists the sources of a spec, under either key.
func sourcesOf(spec *jsondoc.Node) []*jsondoc.Node {
	sources := spec.Get("sources").Items()
	if single := spec.Get("source"); single != nil {
		sources = append(sources, single)
	}
	return sources
}

func (b *build) checkPermitted(spec *jsondoc.Node) {
	cluster := b.target.cluster
	project := b.projects[zoned{cluster.Zone, spec.Get("project").Str()}]
	if len(b.policies) == 0 && project == nil {
		return
	}
	subject := &policy.Application{Name: b.name, Spec: spec, Sources: slices.Concat(sourcesOf(spec), b.wrapped), At: b.target.at}
	if b.wrapper != nil && subject.Sources[0].Get("plugin") == b.wrapper {
		subject.Sources[0] = subject.Sources[0].With("plugin", nil) // it is ours, not the app's
	}
	if d := spec.Get("destination"); b.fleet.HasInventory && d.Get("name") == cluster.Destination.Get("name") && d.Get("server") == cluster.Destination.Get("server") {
		subject.Inventoried = cluster.Name
	}
	for _, p := range b.policies {
		if p.Check(subject, b.findings); b.placement.Patched {
			p.CheckPatched(subject, b.findings)
		}
	}
	if project != nil {
		project.Check(subject, b.findings)
	}
}
