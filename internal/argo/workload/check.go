package workload

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/builtin"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/yamlout"
)

// Warning is a doubt about what an Application renders to.
type Warning struct {
	Code       *diag.Code
	Text, Hint string
}

func (j *job) warn(code *diag.Code, hint, format string, args ...any) {
	warning := Warning{code, fmt.Sprintf(format, args...), hint}
	if !slices.Contains(j.warnings, warning) {
		j.warnings = append(j.warnings, warning)
	}
}

// check fails where Argo CD would refuse the whole Application, and warns where the cluster would refuse an object.
// It returns the text of the objects that Argo CD keeps.
func (j *job) check(resources []manifest.Resource, as form) ([][]byte, error) {
	for _, resource := range resources {
		if err := resource.CheckTrackable(j.app.ArgoCD.Version.TracksByLabel()); err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.Kind(), resource.Name(), err)
		}
	}
	var objects [][]byte
	for _, resource := range j.withoutRepeats(resources) {
		node := resource.Node()
		object := node.AppendJSON(nil)
		apiVersion, kind, name := resource.APIVersion(), resource.Kind(), resource.Name()
		reason := builtin.WhyUnserved(apiVersion, kind, j.app.KubeVersion)
		if reason != "" && !slices.Contains(j.app.APIVersions, apiVersion+"/"+kind) {
			j.warn(diag.UnservedAPI, "the sync would fail; check apiVersion and kind, and the cluster's kubeVersion",
				"%s %s: %s", kind, name, reason)
		}
		for _, fault := range builtin.FieldFaults(apiVersion, kind, object) {
			j.warn(diag.InvalidField,
				"the cluster would refuse the object or drop the field; check spelling, indent and quotes",
				"%s %s: %s", kind, name, fault)
		}
		if as == asYAML {
			var err error
			if object, err = yamlout.Marshal(node); err != nil {
				return nil, err
			}
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// withoutRepeats keeps the last of the objects with one identity, as Argo CD's controller does.
func (j *job) withoutRepeats(resources []manifest.Resource) (kept []manifest.Resource) {
	type identity struct{ group, kind, namespace, name string }
	seen := make(map[identity]int, len(resources))
	for _, resource := range resources {
		id := identity{resource.Group(), resource.Kind(),
			cmp.Or(resource.Namespace(), j.app.namespace()), resource.Name()}
		if i, repeated := seen[id]; repeated && id.name != "" {
			kept[i] = resource
			j.warn(diag.RepeatedResource, "remove or rename one of them",
				"%s %s is rendered more than once, and Argo CD keeps the last", id.kind, id.name)
			continue
		}
		seen[id] = len(kept)
		kept = append(kept, resource)
	}
	return kept
}
