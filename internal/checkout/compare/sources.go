package compare

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
)

// releaseChanged reports whether a Helm release gets another name.
// A folder that either side shows to be a chart is one on both.
func releaseChanged(before, after *object) bool {
	charts := slices.Concat(before.chartPaths(), after.chartPaths())
	return settingChanged(before, after, func(o *object, source *argo.Source) string {
		if !slices.Contains(charts, source.Path().Str()) {
			return ""
		}
		return cmp.Or(source.Helm().ReleaseName().Str(), o.Name)
	})
}

func (o *object) chartPaths() []string {
	paths := slices.Clone(o.Placement.ChartPaths)
	for _, source := range o.sources {
		if source.Chart() != nil || source.Helm() != nil {
			paths = append(paths, source.Path().Str())
		}
	}
	return paths
}

func namespaceChanged(before, after *object) bool {
	if before.place().namespace != after.place().namespace {
		return true
	}
	return settingChanged(before, after, func(o *object, source *argo.Source) string {
		return "in " + cmp.Or(source.Kustomize().Namespace().Str(),
			source.Helm().Namespace().Str(), o.place().namespace)
	})
}

func affixesChanged(before, after *object) bool {
	return settingChanged(before, after, func(_ *object, source *argo.Source) string {
		return source.Kustomize().NamePrefix().Str() + "*" + source.Kustomize().NameSuffix().Str()
	})
}

// settingChanged reports whether one source's value gives way to another. A source that only comes, goes or changes
// its place in the list does not count, nor does one for which the setting is "".
func settingChanged(before, after *object, setting func(*object, *argo.Source) string) bool {
	balance := map[string]int{}
	for _, source := range before.sources {
		balance[setting(before, source)]--
	}
	for _, source := range after.sources {
		balance[setting(after, source)]++
	}
	delete(balance, "")
	counts := append(slices.Collect(maps.Values(balance)), 0)
	return slices.Min(counts) < 0 && slices.Max(counts) > 0
}
