// Package builtin knows the kinds that come with Kubernetes, from client-go's types: which versions serve each,
// and what fields it has.
package builtin

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	extensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"
)

// DefaultKubeVersion is assumed for a cluster that states none. It is that of the linked client-go.
const DefaultKubeVersion = "1.37.0"

// lifetime has the minor versions of Kubernetes 1 that introduced a kind and removed it, or 0 if none has.
type lifetime struct{ introduced, removed int }

func (l lifetime) covers(minor int) bool {
	return l.introduced <= minor && (l.removed == 0 || minor < l.removed)
}

var types = sync.OnceValue(func() *runtime.Scheme {
	utilruntime.Must(extensionsv1.AddToScheme(scheme.Scheme))
	utilruntime.Must(extensionsv1beta1.AddToScheme(scheme.Scheme))
	return scheme.Scheme
})

// lifetimes has the kinds that can be listed, which are those that Argo CD manages and tells a chart of.
var lifetimes = sync.OnceValue(func() map[schema.GroupVersionKind]lifetime {
	kind := schema.FromAPIVersionAndKind
	all := map[schema.GroupVersionKind]lifetime{ // client-go has no types for these
		kind("apiregistration.k8s.io/v1", "APIService"):        {10, 0},
		kind("apiregistration.k8s.io/v1beta1", "APIService"):   {7, 22},
		kind("autoscaling/v2beta1", "HorizontalPodAutoscaler"): {8, 25},
		kind("autoscaling/v2beta2", "HorizontalPodAutoscaler"): {12, 26},
		kind("extensions/v1beta1", "PodSecurityPolicy"):        {2, 16},
		kind("policy/v1beta1", "PodSecurityPolicy"):            {10, 25},
	}
	for kind := range types().AllKnownTypes() {
		object, _ := types().New(kind)
		dated, isDated := object.(interface{ APILifecycleIntroduced() (major, minor int) })
		if !isDated || !types().Recognizes(kind.GroupVersion().WithKind(kind.Kind+"List")) {
			continue
		}
		var life lifetime
		_, life.introduced = dated.APILifecycleIntroduced()
		if ending, ends := object.(interface{ APILifecycleRemoved() (major, minor int) }); ends {
			_, life.removed = ending.APILifecycleRemoved()
		}
		all[kind] = life
	}
	return all
})

func minorOf(kubeVersion string) (minor int, ok bool) {
	parsed, err := version.ParseGeneric(kubeVersion)
	if err != nil {
		return 0, false
	}
	return int(parsed.Minor()), parsed.Major() == 1
}

func isStable(kind schema.GroupVersionKind) bool {
	return !strings.Contains(kind.Version, "alpha") && !strings.Contains(kind.Version, "beta")
}

// isOnByDefault follows Kubernetes, which since 1.24 leaves a new beta off unless it follows one that was on.
func isOnByDefault(kind schema.GroupVersionKind, life lifetime) bool {
	wasOn := life.introduced < 24 || kind.Group == "flowcontrol.apiserver.k8s.io"
	return isStable(kind) || strings.Contains(kind.Version, "beta") && wasOn
}

// APIVersions lists what a cluster serves by default, as Argo CD passes it on: "policy/v1" and
// "policy/v1/PodDisruptionBudget". It is empty for a text that is no version.
func APIVersions(kubeVersion string) []string {
	minor, known := minorOf(kubeVersion)
	var served []string
	for kind, life := range lifetimes() {
		if known && life.covers(minor) && isOnByDefault(kind, life) {
			apiVersion := kind.GroupVersion().String()
			served = append(served, apiVersion, apiVersion+"/"+kind.Kind)
		}
	}
	slices.Sort(served)
	return slices.Compact(served)
}

// WhyUnserved says why a cluster would not take a kind, or "". Without a kubeVersion it knows only of mistyped kinds.
func WhyUnserved(apiVersion, kindName, kubeVersion string) string {
	kind := schema.FromAPIVersionAndKind(apiVersion, kindName)
	life, isDated := lifetimes()[kind]
	minor, known := minorOf(kubeVersion)
	switch {
	case !isDated && isStable(kind) && types().IsVersionRegistered(kind.GroupVersion()) && !types().Recognizes(kind):
		return apiVersion + " has no such kind"
	case !isDated || !known || life.covers(minor):
		return ""
	case minor < life.introduced:
		return fmt.Sprintf("%s serves it from Kubernetes 1.%d, and the cluster has 1.%d",
			apiVersion, life.introduced, minor)
	}
	return fmt.Sprintf("%s no longer serves it since Kubernetes 1.%d, and the cluster has 1.%d",
		apiVersion, life.removed, minor)
}
