package edit

import (
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// setting is a value that an edit writes into an entry or a selector.
type setting struct {
	key, noun string
	// image is the image's name, for a tag.
	image string
}

var (
	chart   = setting{key: "chartRevision", noun: "chart revision"}
	values  = setting{key: "valuesRevision", noun: "values revision"}
	enabled = setting{key: "enabled"}
	paused  = setting{key: "paused"}
	inline  = setting{key: "inline"}
)

func tagOf(image string) setting { return setting{"images", "tag of the image " + image, image} }

// partsOf lists the settings that some releases are made of.
func partsOf(releases ...config.Release) []setting {
	images := map[string]string{}
	for _, release := range releases {
		maps.Copy(images, release.Images)
	}
	parts := []setting{chart, values}
	for _, name := range slices.Sorted(maps.Keys(images)) {
		parts = append(parts, tagOf(name))
	}
	return parts
}

// in is the part of a release that a layer gives, or nil.
func (s setting) in(layer *view.Layer) *jsondoc.Node {
	switch s {
	case chart:
		return layer.ChartRevision().Or(layer.Source().TargetRevision())
	case values:
		return layer.ValuesRevision()
	}
	return layer.Images().Get(s.image).Tag()
}

// of is this part of a release, or "".
func (s setting) of(release config.Release) string {
	switch s {
	case chart:
		return release.ChartRevision
	case values:
		return release.ValuesRevision
	}
	return release.Images[s.image]
}

// actsAs is the part that the setting gives an Application, or "" if that has no use for it.
func (s setting) actsAs(p *expand.Placement) string {
	if s == values && followsValues(p) {
		return p.ChartRevision
	}
	return s.of(p.Release())
}

// followsValues reports whether the source is a folder of the config repo, which is read at the values revision.
func followsValues(p *expand.Placement) bool {
	layer := p.Detail.Layer
	// A folder of another repo is read at HEAD instead.
	return layer.Source() != nil && chart.in(layer) == nil &&
		(p.ChartRevision != "HEAD" || values.in(layer).Str() == "HEAD")
}

// spellings are the ways to write the setting in a layer of the file. The first wins.
func (s setting) spellings(document *jsonedit.Document, layer jsonedit.Path) []jsonedit.Path {
	short := jsonedit.Key(s.key)
	switch {
	case s == chart:
		return []jsonedit.Path{short, jsonedit.Key("source", "targetRevision")}
	case s == inline:
		return []jsonedit.Path{jsonedit.Key("values", s.key)}
	case s.image == "":
		return []jsonedit.Path{short}
	case document.HasObject(layer.Join(short).Name(s.image)):
		return []jsonedit.Path{short.Name(s.image).Key("tag")}
	}
	return []jsonedit.Path{short.Name(s.image)}
}

func (s setting) isIn(document *jsonedit.Document, layer jsonedit.Path) bool {
	isWritten := func(at jsonedit.Path) bool { return document.HasKey(layer.Join(at)) }
	return slices.ContainsFunc(s.spellings(document, layer), isWritten)
}

// put writes the setting where a layer has it, or else in its shortest spelling.
func (s setting) put(document *jsonedit.Document, layer jsonedit.Path, value jsonedit.Value) {
	spellings := s.spellings(document, layer)
	at := spellings[max(0, slices.IndexFunc(spellings, func(at jsonedit.Path) bool {
		return document.Has(layer.Join(at))
	}))]
	if s.image != "" && value.IsNull() { // a null for the image would take its other keys away too
		at = jsonedit.Key(s.key).Name(s.image).Key("tag")
	}
	document.Set(layer.Join(at), value)
}

// remove takes the setting out of a layer, with the objects that held nothing else.
func (s setting) remove(document *jsonedit.Document, layer jsonedit.Path) {
	for _, at := range s.spellings(document, layer) {
		if document.HasKey(layer.Join(at)) {
			document.Delete(layer.Join(at))
			deleteEmptyAbove(document, layer, at)
		}
	}
}

func deleteEmptyAbove(document *jsonedit.Document, top, below jsonedit.Path) {
	for n := len(below) - 1; n > 0; n-- {
		document.DeleteIfEmpty(top.Join(below[:n]))
	}
}

// checkNotHeld refuses an edit if the fleet overrides the setting with another value.
func (p place) checkNotHeld(s setting, after *expand.Placement, wanted string) error {
	overriding := p.layers().Overriding()
	hold, got := s.in(overriding), s.actsAs(after)
	if s == chart {
		hold = overriding.Node().Raw(s.key) // an override that sets a source's revision has this key as a null
	}
	if hold == nil || got == "" || got == wanted {
		return nil
	}
	return p.defeated(hold, "an override of the fleet holds the %s of %s on %s at %s",
		s.noun, p.app.Name, p.cluster.Name, got)
}
