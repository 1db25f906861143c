package config

import (
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// WithPinsLifted makes one cluster's pins hold for every cluster of a release. origin is all that cluster's layers.
// The chart's revision gets one spelling, so that a release is the same before and after its pins are tidied.
func WithPinsLifted(released *jsondoc.Node, pins, origin *view.Layer) *jsondoc.Node {
	base := (*view.Layer)(released)
	if pin := pins.Node().Raw("chartRevision"); pin != nil {
		base = withChartLifted(base, pin, origin.Source().Chart().Str())
	}
	if source, revision := base.Source(), base.ChartRevision(); source != nil && revision != nil {
		base = base.WithSource(source.WithTargetRevision(revision)).WithChartRevision(nil)
	}
	if pin := pins.Node().Raw("valuesRevision"); pin != nil {
		base = base.WithValuesRevision(pin.Get())
	}
	for name, pin := range pins.Images().All() {
		base = withTagLifted(base, name, pin.Node().Raw("tag"), IsBareTag(origin.Images().Get(name)))
	}
	return base.Node()
}

// withChartLifted leaves a cluster that runs another chart at the revision that it had.
func withChartLifted(base *view.Layer, pin *jsondoc.Node, chart string) *view.Layer {
	revisionIn := func(layer *view.Layer) *jsondoc.Node {
		return layer.ChartRevision().Or(layer.Source().TargetRevision())
	}
	usual, old := base.Source().Chart().Str(), revisionIn(base)
	inBase := chart == "" || usual == "" || usual == chart
	base = mapLayers(base, func(layer *view.Layer) *view.Layer {
		switch own := layer.Source().Chart().Str(); {
		case own == "" || revisionIn(layer) != nil || (own == chart) == inBase:
			return layer
		case inBase:
			return layer.WithChartRevision(old)
		}
		return layer.WithChartRevision(pin)
	})
	if !inBase {
		return base
	}
	return base.WithChartRevision(pin.Get())
}

// withTagLifted gives the tag only to the clusters that have the image. One may be a sidecar for debugging.
func withTagLifted(base *view.Layer, name string, tag *jsondoc.Node, isBare bool) *view.Layer {
	put := func(layer *view.Layer) *view.Layer {
		images := layer.Images().Node().With(name, layer.Images().Get(name).WithTag(tag).Node())
		return layer.WithImages((*jsondoc.List[*view.Image])(images))
	}
	if isBare || base.Images().Get(name) != nil {
		return put(base)
	}
	tagged := mapLayers(base, func(layer *view.Layer) *view.Layer {
		if layer.Images().Get(name) == nil {
			return layer
		}
		return put(layer)
	})
	if tagged == base { // the fleet's defaults have the image
		return put(base)
	}
	return tagged
}

// mapLayers changes each selector and each entry.
func mapLayers(base *view.Layer, change func(*view.Layer) *view.Layer) *view.Layer {
	file := base.Node()
	for _, key := range [...]string{"selectors", "clusters"} {
		file = file.With(key, (*jsondoc.List[*view.Layer])(file.Get(key)).Map(change).Node())
	}
	return (*view.Layer)(file)
}
