package helm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
)

func parseCRDs(own *chart.Chart) ([]manifest.Resource, error) {
	var resources []manifest.Resource
	crds := own.CRDObjects()
	// Helm's loader takes subcharts in a random order.
	slices.SortStableFunc(crds, func(a, b chart.CRD) int { return strings.Compare(a.Filename, b.Filename) })
	for _, crd := range crds {
		found, err := parseDocuments(crd.Filename, string(crd.File.Data))
		if err != nil {
			return nil, err
		}
		resources = append(resources, found...)
	}
	return resources, nil
}

// parseTemplates splits, filters and sorts as releaseutil.SortManifests does. That would parse each
// document once more, for a quarter of a release's time.
func parseTemplates(texts map[string]string, skipTests bool) ([]manifest.Resource, error) {
	var objects, hooks []manifest.Resource
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		for document := range strings.SplitSeq("\n"+strings.TrimSpace(texts[name]), "\n---") {
			found, err := parseDocuments(name, strings.TrimSpace(document))
			if err != nil {
				return nil, err
			}
			for _, resource := range found {
				if events, isHook := resource.Annotation(release.HookAnnotation); !isHook {
					objects = append(objects, resource)
				} else if keepsHook(events, skipTests) {
					hooks = append(hooks, resource)
				}
			}
		}
	}
	slices.SortStableFunc(objects, byInstallOrder)
	slices.SortStableFunc(hooks, byInstallOrder)
	return append(objects, hooks...), nil
}

// keepsHook follows Helm, which drops a hook with an event that it does not know, such as crd-install.
func keepsHook(events string, skipTests bool) bool {
	for event := range strings.SplitSeq(events, ",") {
		switch release.HookEvent(strings.ToLower(strings.TrimSpace(event))) {
		case release.HookPreInstall, release.HookPostInstall, release.HookPreDelete, release.HookPostDelete,
			release.HookPreUpgrade, release.HookPostUpgrade, release.HookPreRollback, release.HookPostRollback:
		case release.HookTest, "test-success":
			if skipTests {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func byInstallOrder(a, b manifest.Resource) int {
	rank := func(kind string) uint { return uint(slices.Index(releaseutil.InstallOrder, kind)) } // unknown kinds wrap to last
	return cmp.Or(cmp.Compare(rank(a.Kind()), rank(b.Kind())), strings.Compare(a.Kind(), b.Kind()))
}

// parseDocuments reads text as Argo CD finds it in Helm's output: after a comment, and so as YAML.
func parseDocuments(name, text string) ([]manifest.Resource, error) {
	if text == "" {
		return nil, nil
	}
	resources, err := manifest.Parse([]byte("#\n" + text + "\n"))
	if err != nil {
		return nil, fmt.Errorf("the output of %s: %w", name, err)
	}
	return resources, nil
}
