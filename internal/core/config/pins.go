package config

import (
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// A pin is a chart revision, a values revision or an image's tag in a selector or a cluster's entry.

// Pins is the pins that hold on the cluster as one layer, or nil if there are none. A null among them unsets its key.
func (c ClusterStack) Pins() *view.Layer {
	var all *jsondoc.Node
	add := func(layer *view.Layer) {
		if !mayPin(layer) {
			return
		}
		pins, rest := c.App.splitPins(layer)
		all = withoutHidden(all, (*view.Layer)(rest))
		if pins.Len() > 0 {
			all = jsondoc.Overlay(all, pins)
		}
	}
	for _, selector := range c.Selectors {
		add(selector.Layer)
	}
	if add(c.entryLayer()); all.Len() == 0 {
		return nil
	}
	return (*view.Layer)(all)
}

// PinsIn is the pins of one selector or entry.
func (a *App) PinsIn(layer *view.Layer) *view.Layer {
	pins, _ := a.splitPins(layer)
	return (*view.Layer)(pins)
}

func mayPin(layer *view.Layer) bool {
	n := layer.Node()
	return n.Raw("chartRevision").Or(n.Raw("valuesRevision")).Or(n.Raw("images")) != nil
}

// withoutHidden drops the pins that a later layer hides by keys that are no pins.
func withoutHidden(pins *jsondoc.Node, later *view.Layer) *jsondoc.Node {
	if later.Node().Raw("chartRevision").Or(later.Source().TargetRevision()).Or(later.Sources().Node()) != nil {
		pins = pins.With("chartRevision", nil)
	}
	pinned, images := (*view.Layer)(pins).Images().Node(), later.Node().Raw("images")
	return pins.With("images", nonEmpty(pinned.Map(func(name string, pin *jsondoc.Node) *jsondoc.Node {
		if images.Is(jsondoc.Null) || images.Raw(name).Is(jsondoc.Null) {
			return nil
		}
		return pin
	})))
}

// splitPins divides a selector's or an entry's layer. It spells the chart's pin "chartRevision".
func (a *App) splitPins(layer *view.Layer) (pins, rest *jsondoc.Node) {
	rest = asWritten(layer)
	var chart *jsondoc.Node
	// The revision of a chart that only some clusters run means nothing to the others.
	if layer.Source().Chart() == nil || !a.namesSeveralCharts() {
		source := layer.Source()
		chart = rest.Raw("chartRevision").Or(source.TargetRevision())
		rest = rest.With("chartRevision", nil)
		if source.TargetRevision() != nil {
			rest = rest.With("source", nonEmpty(source.WithTargetRevision(nil).Node()))
		}
	}
	images := layer.Images().Node()
	tags := images.Map(func(_ string, image *jsondoc.Node) *jsondoc.Node {
		return nonEmpty(jsondoc.NewObject(jsondoc.M("tag", image.Raw("tag"))))
	})
	pins = jsondoc.NewObject(jsondoc.M("chartRevision", chart),
		jsondoc.M("valuesRevision", rest.Raw("valuesRevision")), jsondoc.M("images", nonEmpty(tags)))
	if images != nil {
		rest = rest.With("images", nonEmpty(images.Map(func(_ string, image *jsondoc.Node) *jsondoc.Node {
			if image.Raw("tag") == nil {
				return image
			}
			return nonEmpty(image.With("tag", nil))
		})))
	}
	return pins, rest.With("valuesRevision", nil)
}

func (a *App) namesSeveralCharts() bool {
	first := ""
	for layer := range a.layers {
		switch chart := layer.Source().Chart().Str(); {
		case first == "":
			first = chart
		case chart != "" && chart != first:
			return true
		}
	}
	return false
}

// layers yields the base layer, the selectors' and the entries'.
func (a *App) layers(yield func(*view.Layer) bool) {
	more := yield(a.Base)
	for i := 0; more && i < len(a.Selectors); i++ {
		more = yield(a.Selectors[i].Layer)
	}
	for i := 0; more && i < len(a.Entries); i++ {
		more = yield(a.Entries[i].Layer)
	}
}

// asWritten takes out the nulls that layerOf adds for a source.
func asWritten(layer *view.Layer) *jsondoc.Node {
	n := layer.Node()
	revision := layer.Source().TargetRevision().Or(layer.Sources().Node())
	if added := n.Raw("chartRevision"); revision != nil && added.Is(jsondoc.Null) && added.At == revision.At {
		n = n.With("chartRevision", nil)
	}
	switch {
	case layer.Source() != nil:
		return n.With("sources", nil)
	case layer.Sources() != nil:
		return n.With("source", nil)
	}
	return n
}

func nonEmpty(object *jsondoc.Node) *jsondoc.Node {
	if object.Len() == 0 {
		return nil
	}
	return object
}

// IsBareTag reports whether an image is nothing but its tag, which then goes to the default place.
func IsBareTag(image *view.Image) bool { return image.WithTag(nil).Node().Len() == 0 }
