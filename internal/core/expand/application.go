package expand

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// build is the making of one Application.
type build struct {
	*appRun
	target    target
	placement *Placement
	// layer is every layer merged, with placeholders filled. unfilled is the same before that.
	layer, unfilled   *view.Layer
	name, application *jsondoc.Node
	// wrapped are the sources that this plugin renders, and wrapper the "plugin" that says so.
	wrapped []*argo.Source
	wrapper *argo.Plugin
}

var (
	argoAPIVersion  = jsondoc.NewString(names.ArgoAPIVersion)
	applicationKind = jsondoc.NewString("Application")
	defaultProject  = jsondoc.NewString(names.DefaultProject)
)

func (a *appRun) buildApplication(t target, it item) {
	earlier := len(*a.findings)
	b := a.compose(t, it)
	dropEchoesOfStandIn(a.findings, earlier)
	if b == nil {
		return
	}
	object := a.encode(b.application, t.Cluster.Zone, t.At())
	if object.Placement = b.placement; len(object.JSON) > MaxApplicationBytes {
		b.reportOversized()
	}
	a.outcome.objects = append(a.outcome.objects, object)
}

// compose returns nil if the placeholders alone outgrow an Application.
func (a *appRun) compose(t target, it item) *build {
	b := &build{appRun: a, target: t, placement: a.place(t)}
	p := b.placement
	p.Item, p.KubeVersion, p.APIVersions = it.label, t.Cluster.KubeVersion, t.Cluster.APIVersions
	p.ArgoCD = a.argoCD
	b.unfilled = b.target.Merged(it.layer, b.rootVars)
	what := b.stand(it)
	if what == nil {
		b.reportOversized()
		return nil
	}
	b.name = b.applicationName()
	what.name = b.name
	p.ApplicationName, p.OnRemove = b.name.Text, cmp.Or(b.layer.OnRemove().Str(), "keep")
	readChecks(b.layer, b.findings)
	source, sources := what.sources()
	spec := (*argo.Spec)(jsondoc.NewObject(
		jsondoc.M("destination", b.destination().Node()),
		b.cleaned("ignoreDifferences"),
		b.cleaned("info"),
		jsondoc.M("project", nonEmpty(b.layer.Project()).Or(defaultProject)),
		b.cleaned("revisionHistoryLimit"),
		jsondoc.M("source", source.Node()),
		jsondoc.M("sources", sources.Node()),
		jsondoc.M("syncPolicy", b.syncPolicy().Node()),
	))
	spec = b.specWithNullsKept(b.frozen(b.held(b.overridden(what, what.patched(spec)))))
	b.wrapped, b.wrapper = what.wrapped, what.wrapper
	b.checkPermitted(spec)
	b.application = jsondoc.NewObject(
		jsondoc.M("apiVersion", argoAPIVersion), jsondoc.M("kind", applicationKind),
		jsondoc.M("metadata", b.metadata(spec)), jsondoc.M("spec", spec.Node()))
	if p.Detail != nil {
		p.Detail.Layer, p.Detail.Application = b.layer, (*argo.Application)(b.application)
	}
	return b
}

// fill gives the build its layer. It reports false if the placeholders alone outgrow an Application.
func (b *build) fill(layer *view.Layer, vars *jsondoc.Node) bool {
	if b.layer = layer; layer == nil || !layer.Braces {
		return true
	}
	cluster := b.target.Cluster
	r := resolver{
		fixed: []binding{{"app", b.app.Name}, {"dir", b.app.Dir}, {"cluster", cluster.Name},
			{"revision", b.opts.Revision}},
		cluster: cluster, vars: vars, findings: b.findings,
	}
	b.layer = layer.Of(keys.Layer.Fill(layer.Node(), r.resolve, b.findings))
	return !r.exhausted()
}

// own is config.Own for the cluster at hand.
func own[T any](b *build, read func(*view.Layer) *T) *T {
	return config.Own(b.target.ClusterStack, read)
}

func (b *build) reportOversized() {
	b.oversized = true
	b.findings.Add(diag.Limit, b.target.At(), "the Application for %q is larger than 96 KiB", b.target.Cluster.Name).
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
	value := b.layer.Node().Get(key)
	if value == nil {
		return jsondoc.M(key, nil)
	}
	return jsondoc.M(key, nonEmpty(keys.Layer.Lookup(key).Type.Clean(value)))
}

func (b *build) destination() *argo.Destination {
	written, cluster := (*argo.Destination)(b.cleaned("destination").Value), b.target.Cluster
	if namespace := written.Namespace(); namespace != nil {
		checkNamespace(namespace.Text, namespace.At, b.findings)
	}
	where := written.Name().Or(written.Server())
	if where == nil {
		return cluster.Destination.WithNamespace(written.Namespace())
	}
	if b.fleet.HasInventory {
		b.findings.Add(diag.Conflict, where.KeyPos(), "with an inventory, only the fleet file says where a cluster is").
			Citing(cluster.At, "the cluster").
			WithHint(`remove this key, and set "destination" on the cluster in %s`, b.fleet.File)
	}
	return written
}

func (b *build) syncPolicy() *argo.SyncPolicy {
	policy := b.layer.SyncPolicy()
	automated := policy.Automated()
	if b.placement.Paused = b.layer.Paused().IsTrue() || automated.Enabled().IsFalse(); b.placement.Paused {
		automated = nil
	}
	// Argo CD 2 lacks "enabled", and its presence alone says as much.
	policy = policy.WithAutomated(automated.WithEnabled(nil))
	return policy.Of(nonEmpty(keys.Layer.Lookup("syncPolicy").Type.Clean(policy.Node())))
}

func (b *build) checkPermitted(spec *argo.Spec) {
	cluster := b.target.Cluster
	project := b.projects[zoned{cluster.Zone, spec.Project().Str()}]
	if len(b.policies) == 0 && project == nil {
		return
	}
	subject := &policy.Application{Name: b.name, Spec: spec,
		Sources: slices.Concat(underBothKeys(spec), b.wrapped), At: b.target.At()}
	if b.wrapper != nil && subject.Sources[0].Plugin() == b.wrapper {
		subject.Sources[0] = subject.Sources[0].WithPlugin(nil) // it is ours, not the app's
	}
	d := spec.Destination()
	if b.fleet.HasInventory && d.Name() == cluster.Destination.Name() && d.Server() == cluster.Destination.Server() {
		subject.Inventoried = cluster.Name
	}
	for _, p := range b.policies {
		if p.Check(subject, b.findings); b.placement.Patched {
			p.CheckPatched(subject, b.findings)
		}
	}
	if project != nil {
		project.Check(subject, b.findings)
		project.NoteWindows(subject, b.outcome.used.windows)
	}
}
