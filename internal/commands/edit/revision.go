package edit

import (
	"cmp"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// revision is one of the two that an Application has.
type revision struct {
	noun string
	// spellings are the ways to write it in a layer. The first wins.
	spellings [][]string
}

var (
	chart  = &revision{"chart revision", [][]string{{"chartRevision"}, {"source", "targetRevision"}}}
	values = &revision{"values revision", [][]string{{"valuesRevision"}}}
)

// in is the revision that a layer gives, or nil.
func (r *revision) in(layer *view.Layer) *jsondoc.Node {
	if r == values {
		return layer.ValuesRevision()
	}
	return layer.ChartRevision().Or(layer.Source().TargetRevision())
}

// of is the revision that an Application has, or "" if it has no use for one.
func (r *revision) of(p *expand.Placement) string {
	if r == chart || followsValues(p) {
		return p.ChartRevision
	}
	return p.ValuesRevision
}

// followsValues reports whether the source is a folder of the config repo, which is read at the values revision.
func followsValues(p *expand.Placement) bool {
	layer := p.Detail.Layer
	return layer.Source() != nil && chart.in(layer) == nil &&
		p.ChartRevision == cmp.Or(values.in(layer).Str(), expand.DefaultRevision)
}

// pathIn is where a layer of the file has the revision, or where it should go.
func (r *revision) pathIn(document *jsonedit.Document, layer jsonedit.Path) jsonedit.Path {
	for _, path := range r.spellings {
		if document.Has(layer.Key(path...)) {
			return layer.Key(path...)
		}
	}
	return layer.Key(r.spellings[0]...)
}

func (p place) pin(r *revision, text string) {
	p.document.Set(r.pathIn(p.document, p.entry), jsonedit.Text(text))
}

func (p place) unpin(r *revision) {
	for _, path := range r.spellings {
		p.remove(path...)
	}
}

// checkNotHeld refuses an edit if the fleet overrides the revision with another.
func (p place) checkNotHeld(r *revision, after *expand.Placement, wanted string) error {
	// An override that sets a source's revision also has this key, as a null.
	hold, got := p.layers.Overriding().Node().Raw(r.spellings[0][0]), r.of(after)
	if hold == nil || got == "" || got == wanted {
		return nil
	}
	return p.defeated(hold, "an override of the fleet holds the %s of %s on %s at %s", r.noun, p.app.Name, p.cluster.Name, got)
}

// Set pins revisions on clusters, or takes the pins away.
type Set struct {
	Target
	// A revision that is "" stays as it is.
	ChartRevision, ValuesRevision string
	UnpinChart, UnpinValues       bool
}

func (e Set) apply(s *session) error {
	return s.eachCluster(e.Subject, e.Clusters, func(p place) error {
		if !p.layers.IsNamed() {
			return p.notRunning()
		}
		if !p.isEnabled() {
			s.note("%s is not enabled on %s, so this has no effect until it is", p.app.Name, p.cluster.Name)
		}
		p.set(chart, e.ChartRevision, e.UnpinChart)
		p.set(values, e.ValuesRevision, e.UnpinValues)
		return nil
	})
}

func (p place) set(r *revision, text string, unpin bool) {
	if unpin {
		p.unpin(r)
		if hold := r.in(p.layers.Overriding()); hold != nil {
			p.note("the fleet's override at %s still holds the %s on %s", hold.KeyPos(), r.noun, p.cluster.Name)
		}
	}
	if text == "" {
		return
	}
	p.pin(r, text)
	p.expect(func(after *expand.Placement) error {
		if r.of(after) == "" {
			p.note("%s reads no values from git on %s, so its %s has no effect", p.app.Name, p.cluster.Name, r.noun)
		}
		return p.checkNotHeld(r, after, text)
	})
}
