package helm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	releaseutil4 "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
)

// Output is what "helm template" prints.
type Output []document

// document has at least one object. Only a file of CRDs has several.
type document struct {
	template, text string
	resources      []manifest.Resource
}

// Resources are the objects as Argo CD reads them.
func (o Output) Resources() (all []manifest.Resource) {
	for _, d := range o {
		all = append(all, d.resources...)
	}
	return all
}

// Text is for a reader that parses YAML in its own way.
func (o Output) Text() (text []byte) {
	for _, d := range o {
		text = fmt.Appendf(text, "---\n%s\n", d.text)
	}
	return text
}

func parseCRDs(own *chart.Chart) (output Output, err error) {
	crds := own.CRDObjects()
	// Helm's loader takes subcharts in a random order.
	slices.SortStableFunc(crds, func(a, b chart.CRD) int { return strings.Compare(a.Filename, b.Filename) })
	for _, crd := range crds {
		found, err := parse(crd.Filename, string(crd.File.Data))
		if err != nil {
			return nil, err
		}
		output = append(output, found...)
	}
	return output, nil
}

// parseTemplates splits, filters and sorts as releaseutil.SortManifests does. That would parse each
// document once more, for a quarter of a release's time.
func parseTemplates(texts map[string]string, version argo.Version, r Release) (Output, error) {
	order, trim := releaseutil.InstallOrder, strings.TrimSpace
	if version.HasHelm4() { // it leaves the end of a file, which a block scalar can keep
		order = releaseutil.KindSortOrder(releaseutil4.InstallOrder)
		trim = func(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }
	}
	var objects, hooks Output
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		for text := range strings.SplitAfterSeq("\n"+trim(texts[name]), "\n---") {
			if before, isSeparated := strings.CutSuffix(text, "\n---"); isSeparated {
				text = strings.TrimSpace(before)
			}
			found, err := parse(name, trim(text))
			if err != nil {
				return nil, err
			}
			for _, d := range found {
				if events, isHook := d.resources[0].Annotation(release.HookAnnotation); !isHook {
					objects = append(objects, d)
				} else if !r.SkipHooks && keepsHook(events, r.SkipTests) {
					hooks = append(hooks, d)
				}
			}
		}
	}
	objects.sort(order)
	hooks.sort(order)
	if last := len(objects) - 1; last >= 0 && version.HasHelm4() { // but it trims the objects as a whole
		trimmed, err := parse(objects[last].template, strings.TrimSpace(objects[last].text))
		return slices.Concat(objects[:last], trimmed, hooks), err
	}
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

func (o Output) sort(order []string) {
	rank := func(kind string) uint { return uint(slices.Index(order, kind)) } // unknown kinds wrap to last
	slices.SortStableFunc(o, func(first, second document) int {
		a, b := first.resources[0].Kind(), second.resources[0].Kind()
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
	})
}

// parse reads text as Argo CD finds it in Helm's output: after a comment, and so as YAML.
func parse(template, text string) (Output, error) {
	if text == "" {
		return nil, nil
	}
	resources, err := manifest.ParseYAML(text)
	if err != nil {
		return nil, fmt.Errorf("the output of %s: %w", template, err)
	} else if len(resources) == 0 {
		return nil, nil
	}
	return Output{{template, text, resources}}, nil
}
