package config

import (
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// WithPinsLifted makes one cluster's pins hold for every cluster of a release. origin is all that cluster's layers.
// The chart's revision gets one spelling, so that a release is the same before and after its pins are tidied.
func WithPinsLifted(released *jsondoc.Node, pins, origin *view.Layer) *jsondoc.Node {
	if pin := pins.Node().Raw("chartRevision"); pin != nil {
		released = withChartLifted(released, pin, origin.Source().Chart().Str())
	}
	if source, revision := released.Get("source"), released.Get("chartRevision"); source != nil && revision != nil {
		released = released.With("source", source.With("targetRevision", revision)).With("chartRevision", nil)
	}
	if pin := pins.Node().Raw("valuesRevision"); pin != nil {
		released = released.With("valuesRevision", pin.Get())
	}
	for name, pin := range pins.Images().All() {
		released = withTagLifted(released, name, pin.Node().Raw("tag"), IsBareTag(origin.Images().Get(name)))
	}
	return released
}

// withChartLifted leaves a cluster that runs another chart at the revision that it had.
func withChartLifted(released, pin *jsondoc.Node, chart string) *jsondoc.Node {
	revisionIn := func(layer *jsondoc.Node) *jsondoc.Node {
		return layer.Get("chartRevision").Or(layer.Get("source", "targetRevision"))
	}
	usual, old := released.Get("source", "chart").Str(), revisionIn(released)
	inBase := chart == "" || usual == "" || usual == chart
	released = mapLayers(released, func(layer *jsondoc.Node) *jsondoc.Node {
		switch own := layer.Get("source", "chart").Str(); {
		case own == "" || revisionIn(layer) != nil || (own == chart) == inBase:
			return layer
		case inBase:
			return layer.With("chartRevision", old)
		}
		return layer.With("chartRevision", pin)
	})
	if !inBase {
		return released
	}
	return released.With("chartRevision", pin.Get())
}

// withTagLifted gives the tag only to the clusters that have the image. One may be a sidecar for debugging.
func withTagLifted(released *jsondoc.Node, name string, tag *jsondoc.Node, isBare bool) *jsondoc.Node {
	put := func(layer *jsondoc.Node) *jsondoc.Node {
		images := layer.Get("images")
		return layer.With("images", images.With(name, images.Get(name).With("tag", tag)))
	}
	if isBare || released.Get("images", name) != nil {
		return put(released)
	}
	tagged := mapLayers(released, func(layer *jsondoc.Node) *jsondoc.Node {
		if layer.Get("images", name) == nil {
			return layer
		}
		return put(layer)
	})
	if tagged == released { // the fleet's defaults have the image
		return put(released)
	}
	return tagged
}

// mapLayers changes each selector and each entry.
func mapLayers(released *jsondoc.Node, change func(*jsondoc.Node) *jsondoc.Node) *jsondoc.Node {
	for _, key := range [...]string{"selectors", "clusters"} {
		released = released.With(key, released.Get(key).Map(func(_ string, layer *jsondoc.Node) *jsondoc.Node {
			return change(layer)
		}))
	}
	return released
}
