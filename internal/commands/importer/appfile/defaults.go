package appfile

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// defaultable leaves out what says which app a file is. That stays where people and update bots look for it.
var defaultable = []string{
	"applicationName", "project", "destination", "syncPolicy", "ignoreDifferences", "info", "revisionHistoryLimit",
	"labels", "annotations", "onRemove", "follow",
}

// Defaults gives what at least three apps, and three in four, have in their base layers, or nil.
func Defaults(bases []*view.Layer) (defaults *jsondoc.Node) {
	const fewest = 3
	counts := map[string]int{}
	var options []string
	isUsual := func(key string) bool {
		counts[key]++
		return counts[key] == max(fewest, (3*len(bases)+3)/4)
	}
	for _, base := range bases {
		for _, option := range base.SyncPolicy().SyncOptions().Strings() {
			if !strings.Contains(option, "{{") && isUsual(option) {
				options = append(options, option)
			}
		}
		destination := (*argo.Destination)(nil).WithNamespace(base.Destination().Namespace())
		base = base.WithDestination(destination).WithSyncPolicy(base.SyncPolicy().WithSyncOptions(nil))
		for _, l := range leaves(base.Node()) {
			// Another app may not have the var, or run on a cluster without the label.
			isOwn := strings.Contains(l.key(), "{{vars.") || strings.Contains(l.key(), "{{labels.")
			isEmpty := len(l.path) == 1 && l.value.Is(jsondoc.Object) && l.value.Len() == 0
			saysNothing := isEmpty || same(builtIn().Get(l.path...), l.value)
			if slices.Contains(defaultable, l.path[0]) && !isOwn && !saysNothing && isUsual(l.key()) {
				defaults = withLeaf(defaults, l.path, l.value)
			}
		}
	}
	if layer := (*view.Layer)(defaults); options != nil {
		defaults = layer.WithSyncPolicy(layer.SyncPolicy().WithSyncOptions(jsondoc.NewStrings(options...))).Node()
	}
	return defaults
}
