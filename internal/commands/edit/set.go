package edit

import (
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Set pins revisions and image tags on clusters, or takes the pins away.
type Set struct {
	Target
	// A revision that is "" stays as it is.
	ChartRevision, ValuesRevision string
	UnpinChart, UnpinValues       bool
	// Images gives tags by name. Here and in UnpinImages, the name "" is the app's only image.
	Images      map[string]string
	UnpinImages []string
}

func (e Set) apply(s *session) error {
	for _, name := range slices.Sorted(maps.Keys(e.Images)) {
		if err := checkOnlyTag(e.Images[name]); err != nil {
			return err
		}
	}
	var missed error
	found := false
	err := s.eachScope(e.Target, func(g scope) error {
		err := e.applyTo(g)
		if found = found || err == nil; err != nil && g.byGlob {
			missed, err = err, nil
		}
		return err
	})
	if err == nil && !found {
		return missed
	}
	return err
}

// checkOnlyTag refuses an image's whole reference, which is what a build job has at hand.
func checkOnlyTag(typed string) error {
	reference, _, _ := strings.Cut(typed, "@")
	colon := strings.LastIndex(reference, ":")
	if colon <= strings.LastIndex(reference, "/") || reference[:colon] == "sha256" {
		return nil
	}
	return refuse("%q is a whole image, and --image takes its tag", typed).
		hint(`pass only %s; the rest goes in the image's "repository" in the app file, or in the values`,
			typed[colon+1:])
}

// applyTo writes nothing if it fails.
func (e Set) applyTo(all scope) error {
	g := all.those(place.isEnabled)
	if len(g.places) == 0 {
		if g = all.those(func(p place) bool { return p.layers().IsNamed() }); len(g.places) == 0 || g.byGlob {
			return all.notRunning()
		}
		g.note("%s is not enabled on %s, so this has no effect until it is", g.app.Name, namesOf(g.places))
	}
	pins := map[setting]string{chart: e.ChartRevision, values: e.ValuesRevision}
	unpins := map[setting]bool{chart: e.UnpinChart, values: e.UnpinValues}
	parts := []setting{chart, values}
	for _, typed := range slices.Concat(slices.Sorted(maps.Keys(e.Images)), e.UnpinImages) {
		name, err := g.imageNamed(typed)
		if err != nil {
			return err
		}
		if slices.Contains(parts, tagOf(name)) {
			return refuse("the image %q is given twice", name).hint("give it once")
		}
		parts = append(parts, tagOf(name))
		pins[tagOf(name)], unpins[tagOf(name)] = e.Images[typed], e.Images[typed] == ""
	}
	for _, part := range parts {
		if unpins[part] {
			g.unpin(part)
		} else if pins[part] != "" {
			g.pin(part, pins[part])
		}
	}
	g.warnOfRejected()
	return nil
}

// imageNamed finds an image that the app has. Only an app that has none, and is named itself, takes a new name.
func (g scope) imageNamed(typed string) (string, error) {
	var known []string
	for _, name := range g.namedClusters() {
		for image := range g.on(name).layers().Merged(nil, nil).Images().All() {
			known = append(known, image)
		}
	}
	slices.Sort(known)
	switch known = slices.Compact(known); {
	case typed == "" && len(known) == 1:
		return known[0], nil
	case typed != "" && (slices.Contains(known, typed) || len(known) == 0 && !g.byGlob):
		return typed, nil
	case len(known) == 0:
		return "", refuse(`%s has no "images"`, g.app.Name).
			hint("name the app and its first image, as in `argocd-fanout set %[1]s %[2]s --image %[1]s=TAG`",
				g.app.Name, g.argument())
	case typed == "":
		return "", refuse("%s has %d images", g.app.Name, len(known)).hint("name one; %s", diag.Suggest("", known))
	}
	return "", refuse("%s has no image %q", g.app.Name, typed).
		hint(`%s (a further image is declared under "images" in %s)`, diag.Suggest(typed, known), g.app.File)
}

// namedClusters are those that the app file lists or selects.
func (a *appEdit) namedClusters() []string {
	var named []string
	for _, entry := range a.app.Entries {
		named = append(named, entry.Cluster)
	}
	for _, cluster := range a.fleet.Clusters {
		if a.stack.On(cluster).IsNamed() {
			named = append(named, cluster.Name)
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

func (g scope) pin(s setting, text string) {
	g.write(s, jsonedit.Text(text))
	for _, p := range g.places {
		p.expect(func(after *expand.Placement) error {
			if s == values && s.actsAs(after) == "" {
				p.note("%s reads no values from git on %s, so its %s has no effect", p.app.Name, p.cluster.Name, s.noun)
			}
			return p.checkNotHeld(s, after, text)
		})
	}
}

func (g scope) unpin(s setting) {
	g.clear(s)
	for _, p := range g.places {
		if hold := s.in(p.layers().Overriding()); hold != nil {
			p.note("the fleet's override at %s still holds the %s on %s", hold.KeyPos(), s.noun, p.cluster.Name)
			continue
		}
		for _, selector := range slices.Backward(p.layers().Selectors) {
			if pin := s.in(selector.Layer); pin != nil {
				p.note("the selector %q still sets the %s of %s on %s to %s",
					selector.Match.Text.Text, s.noun, p.app.Name, p.cluster.Name, pin.Text)
				break
			}
		}
	}
}
