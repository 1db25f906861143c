package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// essence is what an Application's author decided: the object without the marks of controllers and
// tools, and without the zero values that Argo CD drops.
func essence(application *jsondoc.Node) *jsondoc.Node {
	metadata := application.Get("metadata")
	spec := keys.Spec.Clean(application.Get("spec"))
	if spec.Get("sources") != nil {
		spec = spec.With("source", nil) // Argo CD ignores it
	}
	if source := spec.Get("source"); source != nil && source.Get("chart") == nil && source.Get("targetRevision") == nil {
		spec = spec.With("source", source.With("targetRevision", jsondoc.NewString("HEAD")))
	}
	return jsondoc.NewObject(
		jsondoc.M("metadata", jsondoc.NewObject(
			jsondoc.M("name", metadata.Get("name")),
			jsondoc.M("namespace", metadata.Get("namespace")),
			jsondoc.M("labels", without(metadata.Get("labels"), isBookkeeping)),
			jsondoc.M("annotations", without(metadata.Get("annotations"), isBookkeeping)),
			jsondoc.M("finalizers", without(metadata.Get("finalizers"), isHookFinalizer)),
		)),
		jsondoc.M("spec", spec.With("project", spec.Get("project").Or(jsondoc.NewString(names.DefaultProject)))),
	)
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
	return strings.HasPrefix(name, "pre-delete-finalizer.argocd.argoproj.io") || strings.HasPrefix(name, "post-delete-finalizer.argocd.argoproj.io")
}

// canonical gives one form to the spellings of an essence that Argo CD treats alike.
func canonical(essence *jsondoc.Node) *jsondoc.Node {
	spec := essence.Get("spec")
	policy := spec.Get("syncPolicy")
	automated := policy.Get("automated")
	if automated.Get("enabled").IsFalse() {
		automated = nil
	}
	policy = policy.With("automated", automated.With("enabled", nil)).With("syncOptions", sorted(policy.Get("syncOptions")))
	if helm := spec.Get("source", "helm"); helm != nil {
		spec = spec.With("source", spec.Get("source").With("helm", helm.With("parameters", sorted(helm.Get("parameters"), "name"))))
	}
	return essence.With("spec", spec.With("syncPolicy", orNil(policy)))
}

func sorted(list *jsondoc.Node, by ...string) *jsondoc.Node {
	if !list.Is(jsondoc.Array) {
		return list
	}
	items := list.Items()
	slices.SortStableFunc(items, func(a, b *jsondoc.Node) int { return cmp.Compare(a.Get(by...).Str(), b.Get(by...).Str()) })
	return jsondoc.NewArray(items...)
}
