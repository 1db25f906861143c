package diff

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// releaseChanged reports whether a Helm release gets another name. A folder that either side shows to be a chart is one on both.
func releaseChanged(before, after *object) bool {
	charts := slices.Concat(before.chartPaths(), after.chartPaths())
	return settingChanged(before, after, func(o *object, source *jsondoc.Node) string {
		if !slices.Contains(charts, source.Get("path").Str()) {
			return ""
		}
		return cmp.Or(source.Get("helm", "releaseName").Str(), o.Name)
	})
}

func (o *object) chartPaths() []string {
	paths := slices.Clone(o.Placement.ChartPaths)
	for _, source := range o.sources {
		if source.Get("chart") != nil || source.Get("helm") != nil {
			paths = append(paths, source.Get("path").Str())
		}
	}
	return paths
}

func namespaceChanged(before, after *object) bool {
	return before.place().namespace != after.place().namespace || settingChanged(before, after, func(o *object, source *jsondoc.Node) string {
		return "in " + cmp.Or(source.Get("kustomize", "namespace").Str(), source.Get("helm", "namespace").Str(), o.place().namespace)
	})
}

func affixesChanged(before, after *object) bool {
	return settingChanged(before, after, func(_ *object, source *jsondoc.Node) string {
		return source.Get("kustomize", "namePrefix").Str() + "*" + source.Get("kustomize", "nameSuffix").Str()
	})
}

// settingChanged reports whether one source's value gives way to another. A source that only comes, goes or changes
// its place in the list does not count, nor does one for which the setting is "".
func settingChanged(before, after *object, setting func(*object, *jsondoc.Node) string) bool {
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
