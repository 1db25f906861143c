package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// authoredFields is what an Application's author decided: the object without the marks of controllers and
// tools, and without the zero values that Argo CD drops.
func authoredFields(app *argo.Application) *argo.Application {
	spec := app.Spec().Of(keys.Spec.Clean(app.Spec().Node()))
	if spec.Sources() != nil {
		spec = spec.WithSource(nil) // Argo CD ignores it
	}
	if source := spec.Source(); source != nil && source.Chart() == nil && source.TargetRevision() == nil {
		spec = spec.WithSource(source.WithTargetRevision(jsondoc.NewString("HEAD")))
	}
	all := app.Metadata()
	metadata := new(argo.Metadata).WithName(all.Name()).
		WithLabels(without(all.Labels(), isBookkeeping)).
		WithAnnotations(without(all.Annotations(), isBookkeeping)).
		WithFinalizers(without(all.Finalizers(), isHookFinalizer))
	if all.Namespace().Str() != "" {
		metadata = metadata.WithNamespace(all.Namespace())
	}
	spec = spec.WithProject(spec.Project().Or(jsondoc.NewString(names.DefaultProject)))
	return new(argo.Application).WithMetadata(metadata).WithSpec(spec)
}

func without(n *jsondoc.Node, unwanted func(key, value string) bool) *jsondoc.Node {
	return orNil(n.Map(func(key string, value *jsondoc.Node) *jsondoc.Node {
		if unwanted(key, value.Text) {
			return nil
		}
		return value
	}))
}

func orNil(n *jsondoc.Node) *jsondoc.Node {
	if n.Len() == 0 {
		return nil
	}
	return n
}

// isBookkeeping reports the labels and annotations by which a former owner tracked an Application, or
// a controller talks to itself.
func isBookkeeping(key, _ string) bool {
	switch key {
	case "app.kubernetes.io/instance", "argocd.argoproj.io/instance", "argocd.argoproj.io/tracking-id",
		"argocd.argoproj.io/installation-id", "argocd.argoproj.io/refresh", "argocd.argoproj.io/hydrate",
		"argocd.argoproj.io/deletion-approved", "notified.notifications.argoproj.io",
		"kubectl.kubernetes.io/last-applied-configuration":
		return true
	}
	return strings.HasPrefix(key, names.Prefix)
}

// isHookFinalizer reports the finalizers that Argo CD sets by itself on an Application with delete hooks.
func isHookFinalizer(_, name string) bool {
	return strings.HasPrefix(name, "pre-delete-finalizer.argocd.argoproj.io") ||
		strings.HasPrefix(name, "post-delete-finalizer.argocd.argoproj.io")
}

// canonical gives one form to the spellings that Argo CD treats alike.
func canonical(app *argo.Application) *jsondoc.Node {
	spec := app.Spec()
	policy := spec.SyncPolicy()
	automated := policy.Automated()
	if automated.Enabled().IsFalse() {
		automated = nil
	}
	options := sorted(policy.SyncOptions(), (*jsondoc.Node).Str)
	policy = policy.WithAutomated(automated.WithEnabled(nil)).WithSyncOptions(options)
	if helm := spec.Source().Helm(); helm != nil {
		name := func(n *jsondoc.Node) string { return (*argo.HelmParameter)(n).Name().Str() }
		parameters := (*jsondoc.List[*argo.HelmParameter])(sorted(helm.Parameters().Node(), name))
		spec = spec.WithSource(spec.Source().WithHelm(helm.WithParameters(parameters)))
	}
	return app.WithSpec(spec.WithSyncPolicy(policy.Of(orNil(policy.Node())))).Node()
}

func sorted(list *jsondoc.Node, by func(*jsondoc.Node) string) *jsondoc.Node {
	if !list.Is(jsondoc.Array) {
		return list
	}
	items := list.Items()
	slices.SortStableFunc(items, func(a, b *jsondoc.Node) int { return cmp.Compare(by(a), by(b)) })
	return jsondoc.NewArray(items...)
}
