package edit

import (
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Setting is a value that an edit writes into an entry or a selector.
type Setting struct {
	Key, Noun string
	// Image is the image's name, for a tag.
	Image string
}

var (
	ChartRevision  = Setting{Key: "chartRevision", Noun: "chart revision"}
	ValuesRevision = Setting{Key: "valuesRevision", Noun: "values revision"}
	Enabled        = Setting{Key: "enabled"}
	Paused         = Setting{Key: "paused"}
	Inline         = Setting{Key: "inline"}
)

func TagOf(image string) Setting { return Setting{"images", "tag of the image " + image, image} }

// PartsOf lists the settings that some releases are made of.
func PartsOf(releases ...config.Release) []Setting {
	images := map[string]string{}
	for _, release := range releases {
		maps.Copy(images, release.Images)
	}
	parts := []Setting{ChartRevision, ValuesRevision}
	for _, name := range slices.Sorted(maps.Keys(images)) {
		parts = append(parts, TagOf(name))
	}
	return parts
}

// In is the part of a release that a layer gives, or nil.
func (s Setting) In(layer *view.Layer) *jsondoc.Node {
	switch s {
	case ChartRevision:
		return layer.ChartRevision().Or(layer.Source().TargetRevision())
	case ValuesRevision:
		return layer.ValuesRevision()
	}
	return layer.Images().Get(s.Image).Tag()
}

// Of is this part of a release, or "".
func (s Setting) Of(release config.Release) string {
	switch s {
	case ChartRevision:
		return release.ChartRevision
	case ValuesRevision:
		return release.ValuesRevision
	}
	return release.Images[s.Image]
}

// ActsAs is the part that the setting gives an Application, or "" if that has no use for it.
func (s Setting) ActsAs(p *expand.Placement) string {
	if s == ValuesRevision && FollowsValues(p) {
		return p.ChartRevision
	}
	return s.Of(p.Release())
}

// FollowsValues reports whether the source is a folder of the config repo, which is read at the values revision.
func FollowsValues(p *expand.Placement) bool {
	layer := p.Detail.Layer
	// A folder of another repo is read at HEAD instead.
	return layer.Source() != nil && ChartRevision.In(layer) == nil &&
		(p.ChartRevision != "HEAD" || ValuesRevision.In(layer).Str() == "HEAD")
}

// spellings are the ways to write the setting in a layer of the file. The first wins.
func (s Setting) spellings(document *jsonedit.Document, layer jsonedit.Path) []jsonedit.Path {
	short := jsonedit.Key(s.Key)
	switch {
	case s == ChartRevision:
		return []jsonedit.Path{short, jsonedit.Key("source", "targetRevision")}
	case s == Inline:
		return []jsonedit.Path{jsonedit.Key("values", s.Key)}
	case s.Image == "":
		return []jsonedit.Path{short}
	case document.HasObject(layer.Join(short).Name(s.Image)):
		return []jsonedit.Path{short.Name(s.Image).Key("tag")}
	}
	return []jsonedit.Path{short.Name(s.Image)}
}

func (s Setting) IsIn(document *jsonedit.Document, layer jsonedit.Path) bool {
	isWritten := func(at jsonedit.Path) bool { return document.HasKey(layer.Join(at)) }
	return slices.ContainsFunc(s.spellings(document, layer), isWritten)
}

// Put writes the setting where a layer has it, or else in its shortest spelling.
func (s Setting) Put(document *jsonedit.Document, layer jsonedit.Path, value jsonedit.Value) {
	document.Set(s.pathIn(document, layer, value), value)
}

func (s Setting) pathIn(document *jsonedit.Document, layer jsonedit.Path, value jsonedit.Value) jsonedit.Path {
	spellings := s.spellings(document, layer)
	at := spellings[max(0, slices.IndexFunc(spellings, func(at jsonedit.Path) bool {
		return document.Has(layer.Join(at))
	}))]
	if s.Image != "" && value.IsNull() { // a null for the image would take its other keys away too
		at = jsonedit.Key(s.Key).Name(s.Image).Key("tag")
	}
	return layer.Join(at)
}

// remove takes the setting out of layers, with the objects that held nothing else.
func (s Setting) remove(document *jsonedit.Document, layers ...jsonedit.Path) {
	var gone []jsonedit.Path
	for _, layer := range layers {
		for _, at := range s.spellings(document, layer) {
			if document.HasKey(layer.Join(at)) {
				gone = append(gone, layer.Join(at))
			}
		}
	}
	for len(gone) > 0 {
		document.DeleteAll(gone)
		for i, at := range gone {
			gone[i] = at[:len(at)-1]
		}
		gone = Only(gone, func(at jsonedit.Path) bool { return len(at) > len(layers[0]) && document.IsEmpty(at) })
	}
}

// CheckNotOverridden refuses an edit if the fleet overrides the setting with another value.
func (p AppOnCluster) CheckNotOverridden(s Setting, after *expand.Placement, wanted string) error {
	overriding := p.Layers().Overriding()
	hold, got := s.In(overriding), s.ActsAs(after)
	if s == ChartRevision {
		hold = overriding.Node().Raw(s.Key) // an override that sets a source's revision has this key as a null
	}
	if hold == nil || got == "" || got == wanted {
		return nil
	}
	return p.RefuseOverridden(hold, "an override of the fleet holds the %s of %s on %s at %s",
		s.Noun, p.App.Name, p.Cluster.Name, got)
}
