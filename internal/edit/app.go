package edit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/config"
	"github.com/argocd-fanout/argocd-fanout/internal/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/keys"
)

// Subject is the app that an edit is about.
type Subject struct {
	// App is its name, or its folder from the scanned one.
	App string
	// Force lets the edit reach other apps that share the file through a symlink.
	Force bool
}

// appEdit is an edit of one app file.
type appEdit struct {
	*session
	app      *config.App
	fleet    *config.Fleet
	document *jsonedit.Document
}

func (s *session) editApp(subject Subject) (*appEdit, error) {
	s.before = s.expand(s.repo.FS)
	app, err := s.findApp(subject.App)
	if err != nil {
		return nil, err
	}
	a := &appEdit{session: s, app: app, fleet: s.before.Fleet}
	if !subject.Force {
		s.checks = append(s.checks, a.checkOthersStay)
	}
	a.document, err = s.open(app.File)
	return a, err
}

func (s *session) findApp(typed string) (*config.App, error) {
	var found []*config.App
	var known, folders []string
	for _, app := range s.before.Apps {
		if known = append(known, app.Name); app.Name == typed {
			found, folders = append(found, app), append(folders, app.Dir)
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	for _, folder := range []string{path.Join(s.view.Dir, typed), path.Clean(typed)} {
		if i := slices.IndexFunc(s.before.Apps, func(app *config.App) bool { return app.Dir == folder }); i >= 0 && typed != "" {
			return s.before.Apps[i], nil
		}
	}
	switch {
	case len(found) > 1:
		return nil, refuse("%d apps are named %q", len(found), typed).hint("name its folder: %s", strings.Join(folders, ", "))
	case s.before.Failed():
		return nil, s.brokenBefore()
	}
	return nil, refuse("there is no app %q under %q", typed, cmp.Or(s.view.Dir, ".")).hint("%s", diag.Suggest(typed, known))
}

func (a *appEdit) checkOthersStay(_ *expand.Result, effect *diff.Report) error {
	var others []string
	for _, change := range effect.Changes() {
		if change.File != a.app.File && !slices.Contains(others, change.App) {
			others = append(others, change.App)
		}
	}
	if len(others) == 0 {
		return nil
	}
	return refuse("%s shares its file through a symlink, so this would also change %s", a.app.Name, strings.Join(others, ", ")).
		hint("pass --force to change them all, or give the app a file of its own")
}

// place is the app on one cluster.
type place struct {
	*appEdit
	cluster *config.Cluster
	// entry is where the cluster's entry is in the file, or would be.
	entry jsonedit.Path
}

func (a *appEdit) on(cluster string) place {
	return place{a, cmp.Or(a.fleet.Cluster(cluster), config.UnlistedCluster(cluster, diag.Pos{})), entryOf(cluster)}
}

func entryOf(cluster string) jsonedit.Path { return jsonedit.Key("clusters").Name(cluster) }

// eachCluster changes the app on the clusters. Without an inventory, a cluster is known if an app file names it.
func (s *session) eachCluster(subject Subject, clusters []string, change func(place) error) error {
	a, err := s.editApp(subject)
	if err != nil {
		return err
	}
	for _, name := range clusters {
		if a.fleet.HasInventory && a.fleet.Cluster(name) == nil && a.app.Entry(name) == nil {
			return refuse("the inventory in %s has no cluster %q", a.fleet.File, name).hint("%s", diag.Suggest(name, a.fleet.ClusterNames()))
		}
		if err := change(a.on(name)); err != nil {
			return err
		}
	}
	return nil
}

// Clusters lists the inventory, or without one the clusters that app files name. The result needs expand.Scope.Details.
func Clusters(result *expand.Result) []string {
	if result.Fleet.HasInventory {
		return result.Fleet.ClusterNames()
	}
	var named []string
	for _, app := range result.Apps {
		for _, entry := range app.Entries {
			named = append(named, entry.Cluster)
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// enabledBy is the value that decides whether an app runs on a cluster, or nil.
func enabledBy(app *config.App, cluster *config.Cluster) *jsondoc.Node {
	if entry := app.Entry(cluster.Name); entry != nil && entry.Enabled != nil {
		return entry.Enabled
	}
	for _, selector := range slices.Backward(app.Selectors) {
		if selector.Enabled != nil && selector.Match.Has(cluster) {
			return selector.Enabled
		}
	}
	return nil
}

func (p place) isEnabled() bool { return enabledBy(p.app, p.cluster).IsTrue() }

func (p place) isSelected() bool {
	return slices.ContainsFunc(p.app.Selectors, func(s config.Selector) bool { return s.Match.Has(p.cluster) })
}

func (p place) isNamed() bool { return p.app.Entry(p.cluster.Name) != nil || p.isSelected() }

func (p place) notRunning() *Refusal {
	r := refuse("%s does not run on %q", p.app.Name, p.cluster.Name)
	if known := Clusters(p.before); !slices.Contains(known, p.cluster.Name) {
		return r.hint("%s", diag.Suggest(p.cluster.Name, known))
	}
	return r.hint("`argocd-fanout enable %s %s` puts it there", p.app.Name, p.cluster.Name)
}

// defaults is what the fleet and the team lay under an app file.
func defaults(fleet *config.Fleet, app *config.App) *jsondoc.Node {
	if team := fleet.Owner(app, new(diag.List)); team != nil {
		return keys.Layer.Merge(fleet.Defaults, team.Defaults)
	}
	return fleet.Defaults
}

// inherited is the layers under the cluster's entry, with placeholders as written.
func (p place) inherited() *jsondoc.Node {
	layer := keys.Layer.Merge(defaults(p.fleet, p.app), p.app.Base)
	for _, selector := range p.app.Selectors {
		if selector.Match.Has(p.cluster) {
			layer = keys.Layer.Merge(layer, selector.Layer)
		}
	}
	return layer
}

// own is the layers up to the cluster's entry: all but the fleet's overrides.
func (p place) own() *jsondoc.Node {
	if entry := p.app.Entry(p.cluster.Name); entry != nil {
		return keys.Layer.Merge(p.inherited(), entry.Layer)
	}
	return p.inherited()
}

// overriding is the fleet's overrides for this place, merged.
func (p place) overriding() *jsondoc.Node {
	var layer *jsondoc.Node
	for _, override := range p.fleet.Overrides {
		if override.Match.Has(p.cluster) && (override.Paths == nil || override.Paths.Cover(p.app.File)) {
			layer = keys.Layer.Merge(layer, override.Layer)
		}
	}
	return layer
}

func (p place) defeated(by *jsondoc.Node, format string, args ...any) *Refusal {
	return refuse(format, args...).hint("it is at %s, and wins over every app file", by.KeyPos())
}

// applications are the app's enabled placements on the cluster: one for each item of "each".
func (p place) applications(result *expand.Result) []*expand.Placement {
	first, _ := slices.BinarySearchFunc(result.Placements, p, func(other *expand.Placement, p place) int {
		return cmp.Or(strings.Compare(other.File, p.app.File), strings.Compare(other.Cluster, p.cluster.Name))
	})
	end := first
	for end < len(result.Placements) && result.Placements[end].Enabled &&
		result.Placements[end].File == p.app.File && result.Placements[end].Cluster == p.cluster.Name {
		end++
	}
	return result.Placements[first:end]
}

// expect adds a check on each of the place's Applications as the edit leaves them.
func (p place) expect(check func(*expand.Placement) error) {
	p.checks = append(p.checks, func(after *expand.Result, _ *diff.Report) error {
		for _, application := range p.applications(after) {
			if err := check(application); err != nil {
				return err
			}
		}
		return nil
	})
}

// remove takes a key out of the cluster's entry, and the entry too if a selector makes up for it.
func (p place) remove(path ...string) {
	if !p.document.Has(p.entry.Key(path...)) {
		return
	}
	removeKey(p.document, p.entry, path...)
	if p.isSelected() {
		p.document.DeleteIfEmpty(p.entry)
		p.document.DeleteIfEmpty(jsonedit.Key("clusters"))
	}
}

// removeKey takes a key out of a layer, with the objects that held nothing else.
func removeKey(document *jsonedit.Document, layer jsonedit.Path, path ...string) {
	if !document.Has(layer.Key(path...)) {
		return
	}
	document.Delete(layer.Key(path...))
	for n := len(path) - 1; n > 0; n-- {
		document.DeleteIfEmpty(layer.Key(path[:n]...))
	}
}
