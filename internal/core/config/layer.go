package config

import (
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// layerOf takes the layer keys of a checked object. Where setting one key removes another,
// it adds that null, so that merging needs no rule for the pair.
func layerOf(n *jsondoc.Node, findings *diag.List) *view.Layer {
	n = n.Map(func(name string, value *jsondoc.Node) *jsondoc.Node {
		if keys.Layer.Lookup(name) == nil {
			return nil
		}
		return value
	})
	layer := (*view.Layer)(exclusive(n, "source", "sources", findings))
	if destination := layer.Destination(); destination != nil {
		layer = layer.WithDestination(destination.Of(exclusive(destination.Node(), "name", "server", findings)))
	}
	revision := layer.Source().TargetRevision().Or(layer.Sources().Node())
	if revision != nil && n.Raw("chartRevision") == nil {
		layer = layer.WithChartRevision(revision.Derive(jsondoc.Null, ""))
	}
	if wave := layer.Annotations().Get(names.SyncWaveAnnotation); wave != nil && n.Raw("syncWave") == nil {
		layer = layer.WithSyncWave(wave.Derive(jsondoc.Null, ""))
	}
	return withLongImages(layer)
}

func exclusive(n *jsondoc.Node, first, second string, findings *diag.List) *jsondoc.Node {
	switch a, b := n.Get(first), n.Get(second); {
	case a != nil && b != nil:
		findings.Add(diag.Conflict, b.KeyPos(), "%q and %q exclude each other", first, second).
			Citing(a.KeyPos(), "the other one").WithHint("keep one of them")
	case a != nil:
		return n.With(second, a.Derive(jsondoc.Null, ""))
	case b != nil:
		return n.With(first, b.Derive(jsondoc.Null, ""))
	}
	return n
}

// VarsLayer is a layer that only sets vars.
func VarsLayer(vars *jsondoc.Node) *view.Layer {
	if vars.Len() == 0 {
		return nil
	}
	return (*view.Layer)(vars.Rebuilt(jsondoc.Object, nil)).WithVars(vars)
}
