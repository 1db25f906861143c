package promotion

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/images"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Set pins revisions and image tags on clusters, or takes the pins away.
type Set struct {
	edit.Target
	// A revision that is "" stays as it is.
	ChartRevision, ValuesRevision string
	UnpinChart, UnpinValues       bool
	// Images gives tags by name. Here and in UnpinImages, the name "" is the app's only image.
	Images      map[string]string
	UnpinImages []string
	// Trial, unless nil, renders the tags.
	Trial *images.Trial
}

func (e Set) Apply(s *edit.Session) error {
	for _, name := range slices.Sorted(maps.Keys(e.Images)) {
		if err := checkOnlyTag(e.Images[name]); err != nil {
			return err
		}
	}
	var missed error
	found := false
	err := s.EachGroup(e.Target, func(g edit.AppOnGroup) error {
		err := e.applyTo(g)
		if found = found || err == nil; err != nil && g.ByGlob {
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
	return edit.Refuse("%q is a whole image, and --image takes its tag", typed).
		WithHint(`pass only %s; the rest goes in the image's "repository" in the app file, or in the values`,
			typed[colon+1:])
}

// applyTo writes nothing if it fails.
func (e Set) applyTo(all edit.AppOnGroup) error {
	g := all.Those(edit.AppOnCluster.IsEnabled)
	if len(g.Clusters) == 0 {
		if g = all.Those(func(p edit.AppOnCluster) bool { return p.Layers().IsNamed() }); len(g.Clusters) == 0 || g.ByGlob {
			return all.NotRunning()
		}
		g.Note("%s is not enabled on %s, so this has no effect until it is", g.App.Name, edit.NamesOf(g.Clusters))
	}
	pins := map[edit.Setting]string{edit.ChartRevision: e.ChartRevision, edit.ValuesRevision: e.ValuesRevision}
	unpins := map[edit.Setting]bool{edit.ChartRevision: e.UnpinChart, edit.ValuesRevision: e.UnpinValues}
	parts := []edit.Setting{edit.ChartRevision, edit.ValuesRevision}
	for _, typed := range slices.Concat(slices.Sorted(maps.Keys(e.Images)), e.UnpinImages) {
		name, err := imageNamed(g, typed)
		if err != nil {
			return err
		}
		if slices.Contains(parts, edit.TagOf(name)) {
			return edit.Refuse("the image %q is given twice", name).WithHint("give it once")
		}
		parts = append(parts, edit.TagOf(name))
		pins[edit.TagOf(name)], unpins[edit.TagOf(name)] = e.Images[typed], e.Images[typed] == ""
	}
	for _, part := range parts {
		if unpins[part] {
			unpin(g, part)
		} else if pins[part] != "" {
			pin(g, part, pins[part])
		}
	}
	err := afterSet(g, e.UnpinChart || e.UnpinValues || len(e.UnpinImages) > 0)
	e.ensureArrival(g, edit.Only(parts, func(part edit.Setting) bool { return part.Image != "" && !unpins[part] }))
	return err
}

// imageNamed finds an image that the app has. Only an app that has none, and is named itself, takes a new name,
// by default its own.
func imageNamed(g edit.AppOnGroup, typed string) (string, error) {
	var known []string
	for _, name := range g.NamedClusters() {
		for image := range g.On(name).Layers().Merged(nil, nil).Images().All() {
			known = append(known, image)
		}
	}
	slices.Sort(known)
	switch known = slices.Compact(known); {
	case typed == "" && len(known) == 1:
		return known[0], nil
	case slices.Contains(known, typed) || len(known) == 0 && !g.ByGlob:
		return cmp.Or(typed, g.App.Name), nil
	case len(known) == 0:
		return "", edit.Refuse(`%s has no "images"`, g.App.Name).
			WithHint("give it the first by its name: `argocd-fanout set %s %s --image TAG`", g.App.Name, g.Argument())
	case typed == "":
		return "", edit.Refuse("%s has %d images", g.App.Name, len(known)).WithHint("name one; %s", diag.Suggest("", known))
	}
	return "", edit.Refuse("%s has no image %q", g.App.Name, typed).
		WithHint(`%s (a further image is declared under "images" in %s)`, diag.Suggest(typed, known), g.App.File)
}

func pin(g edit.AppOnGroup, s edit.Setting, text string) {
	g.Write(s, jsonedit.Text(text))
	for _, p := range g.Clusters {
		p.Expect(func(after *expand.Placement) error {
			if s == edit.ValuesRevision && s.ActsAs(after) == "" {
				p.Note("%s reads no values from git on %s, so its %s has no effect", p.App.Name, p.Cluster.Name, s.Noun)
			}
			return cmp.Or(checkNotHead(p, s, after, text), p.CheckNotOverridden(s, after, text))
		})
	}
}

// checkNotHead refuses a name that a person takes for the checkout's commit, and Argo CD for a branch or for nothing.
func checkNotHead(p edit.AppOnCluster, s edit.Setting, after *expand.Placement, revision string) error {
	name, _, _ := strings.Cut(strings.ReplaceAll(revision, "^", "~"), "~")
	if name != "HEAD" || s != edit.ChartRevision && s != edit.ValuesRevision || after.Detail == nil {
		return nil
	}
	for _, source := range after.Detail.Application.Spec().UnwrappedSources() {
		if source.TargetRevision().Str() == revision && repourl.Same(source.RepoURL().Str(), p.Repo.Options.RepoURL) {
			return edit.Refuse("%s pins nothing: to Argo CD, HEAD is whatever the default branch has", revision).
				WithHint(`pass "$(git rev-parse %s)" for that commit, or a branch's name to follow it`, revision)
		}
	}
	return nil
}

func unpin(g edit.AppOnGroup, s edit.Setting) {
	g.Clear(s)
	for _, p := range g.Clusters {
		if hold := s.In(p.Layers().Overriding()); hold != nil {
			p.Note("the fleet's override at %s still holds the %s on %s", hold.KeyPos(), s.Noun, p.Cluster.Name)
			continue
		}
		for _, selector := range slices.Backward(p.Layers().Selectors) {
			if pin := s.In(selector.Layer); pin != nil {
				p.Note("the selector %q still sets the %s of %s on %s to %s",
					selector.Match.Text.Text, s.Noun, p.App.Name, p.Cluster.Name, pin.Text)
				break
			}
		}
	}
}
