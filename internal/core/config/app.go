package config

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// App is an app file.
type App struct {
	Name string
	// File and Dir are from the repo's root.
	File, Dir string
	// At is the start of the file's JSON.
	At   diag.Pos
	Base *view.Layer
	// Entries are those of "clusters", sorted by name.
	Entries   []Entry
	Selectors []Selector
	Each      *view.AppEach
	Rejected  []Rejection
}

// Entry is a cluster's entry in an app file.
type Entry struct {
	Cluster string
	At      diag.Pos
	// Enabled is nil if the entry does not say.
	Enabled *jsondoc.Node
	Layer   *view.Layer
}

// Selector is a layer for the clusters that match.
type Selector struct {
	Match   Match
	Enabled *jsondoc.Node
	Layer   *view.Layer
}

// ReadApp reads an app file. With errors in the findings it may still return what it could read, or nil.
func ReadApp(tree *repotree.Tree, file, repoURL string, fleet *Fleet, findings *diag.List) *App {
	n := (*view.App)(readChecked(tree, file, keys.App, findings))
	if n == nil || !affords(n.Selectors().Len(), len(fleet.Clusters), n.Selectors().Node().KeyPos(), findings) {
		return nil
	}
	app := &App{File: file, Dir: path.Dir(file), At: n.At, Base: layerOf(n.Node(), findings), Each: n.Each()}
	app.Name = cmp.Or(n.Name().Str(), defaultName(app, repoURL))
	if format, _ := strconv.Atoi(n.Format().Str()); format > keys.Format {
		findings.Add(diag.BadValue, n.Format().At, "this file has format %d, and this program reads up to %d", format,
			keys.Format).WithHint("upgrade argocd-fanout")
	}
	app.Rejected = readRejections(n.Rejected(), findings)
	if clusters := n.Clusters(); clusters != nil {
		for _, m := range clusters.Members { // a null entry too
			if entry := (*view.ClusterEntry)(m.Value.Get()); checkClusterName(m, findings) {
				app.Entries = append(app.Entries,
					Entry{m.Key, m.Value.KeyPos(), entry.Enabled(), layerOf(entry.Node(), findings)})
			}
		}
	}
	for _, selector := range n.Selectors().All() {
		if !fleet.HasInventory && !fleet.Broken {
			findings.Add(diag.NeedsInventory, selector.At, "selectors need the fleet's inventory").
				WithHint(`list the clusters under "clusters" in a .argocd-fleet.json at or above the scanned folder`)
			continue
		}
		match := fleet.match(selector, findings)
		app.Selectors = append(app.Selectors, Selector{match, selector.Enabled(), layerOf(selector.Node(), findings)})
	}
	if n.Clusters() == nil && n.Selectors() == nil && !findings.HasErrors() {
		findings.Add(diag.NotEnabled, app.At, "this app names no cluster, so it runs nowhere").
			WithHint(`add "clusters": {"NAME": {"enabled": true}}, or "clusters": {} if that is meant`)
	}
	return app
}

func defaultName(app *App, repoURL string) string {
	if app.Dir != "." {
		return path.Base(app.Dir)
	}
	source := app.Base.Source()
	for _, name := range []string{source.Chart().Str(), source.Path().Str()} {
		if name = path.Base(name); name != "." && name != "/" && !strings.Contains(name, "{{") {
			return name
		}
	}
	return repourl.Name(repoURL)
}

func checkClusterName(m jsondoc.Member, findings *diag.List) bool {
	if m.Key == "" || m.Key != strings.TrimSpace(m.Key) || m.Key != text.Printable(m.Key) ||
		strings.Contains(m.Key, "{{") {
		findings.Add(diag.BadValue, m.Value.KeyPos(), "%q cannot be a cluster's name", m.Key).
			WithHint("write it as Argo CD knows it, with no spaces round it and no placeholder")
		return false
	}
	return true
}

// Entry returns the app's entry for a cluster, or nil.
func (a *App) Entry(cluster string) *Entry {
	i, found := slices.BinarySearchFunc(a.Entries, cluster, func(e Entry, name string) int {
		return strings.Compare(e.Cluster, name)
	})
	if !found {
		return nil
	}
	return &a.Entries[i]
}
