package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Freeze pauses apps on the clusters that match. It is no layer, so no file and no override can undo it.
type Freeze struct {
	Match  Match
	Reason *jsondoc.Node
	// Teams and Apps are empty if the freeze takes all.
	Teams []string
	Apps  NameGlobs
	// Folders has the name that each frozen app had when the freeze was made, by FolderOf its file.
	Folders *jsondoc.Node
	Except  []FreezeException
}

// FreezeException lets an app through a freeze, or every app if Apps is empty.
type FreezeException struct {
	Match Match
	Apps  NameGlobs
	// Team is "" for any. AnyTeamsApp says that a team for which it was not meant could then take the app's name.
	Team        string
	AnyTeamsApp bool
}

// Freezable is what a freeze knows of an Application. A team chooses all of it but Team.
type Freezable struct {
	// Team is "" in a fleet without teams. File names a listed repo too, as InRepo does.
	Team, App, File, Name string
}

// FolderOf is the folder of an app file, which may name its repo.
func FolderOf(file string) string {
	return cmp.Or(strings.TrimRight(strings.TrimSuffix(file, names.AppFile), "/"), ".")
}

// NameGlobs are names or globs of names.
type NameGlobs []string

// Take reports whether one of them matches, or there are none.
func (globs NameGlobs) Take(name string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(text string) bool {
		compiled, err := policy.CompileGlob(text)
		return text == name || err == nil && compiled.Match(name)
	})
}

// exceptionMatch is always optional: an exception that outlives its clusters lets nothing through.
type exceptionMatch struct{ *view.FreezeException }

func (exceptionMatch) Optional() *jsondoc.Node { return jsondoc.NewBool(true) }

func (f *Fleet) readFreezes(freezes *jsondoc.List[*view.Freeze], findings *diag.List) {
	for _, n := range freezes.All() {
		freeze := Freeze{Match: f.match(n, findings), Reason: n.Reason(), Teams: n.Teams().Strings(),
			Apps: n.Apps().Strings(), Folders: n.Folders()}
		if reason := n.Reason(); reason != nil && reason.Text == "" {
			findings.Add(diag.BadValue, reason.At, "the reason is empty").WithHint("say why, and whom to ask")
		}
		for _, team := range n.Teams().All() {
			f.namedTeam(team, findings)
		}
		for _, except := range n.Except().All() {
			exception := FreezeException{Match: f.match(exceptionMatch{except}, findings), Team: except.Team().Str()}
			f.namedTeam(except.Team(), findings)
			if app := except.App(); app != nil {
				exception.Apps = NameGlobs{app.Text}
				exception.AnyTeamsApp = exception.Team == "" && len(f.Teams) > 1 && len(freeze.Teams) != 1
			}
			freeze.Except = append(freeze.Except, exception)
		}
		f.Freezes = append(f.Freezes, freeze)
	}
}

// NameOf is the name by which the freeze knows an app, whatever its file says now.
func (z *Freeze) NameOf(app, file string) string {
	return cmp.Or(z.Folders.Get(FolderOf(file)).Str(), app)
}

// CoversTeam reports whether the freeze is for a team, among others or alone.
func (z *Freeze) CoversTeam(team string) bool {
	return len(z.Teams) == 0 || slices.Contains(z.Teams, team)
}

// Holds reports whether the freeze stops an Application on a cluster.
func (z *Freeze) Holds(a Freezable, cluster *Cluster) bool {
	if !z.Match.Has(cluster) || !z.CoversTeam(a.Team) {
		return false
	}
	app := z.NameOf(a.App, a.File)
	// Argo CD has only one Application of a name.
	isNamedAfter := func(app string) bool { return a.Name == names.Object(app+"-"+cluster.Name) }
	lets := func(e FreezeException) bool {
		return e.Match.Has(cluster) && e.Apps.Take(app) && (e.Team == "" || e.Team == a.Team) &&
			(!e.AnyTeamsApp || e.Apps[0] == app && isNamedAfter(app))
	}
	return (z.Apps.Take(app) || slices.ContainsFunc(z.Apps, isNamedAfter)) && !slices.ContainsFunc(z.Except, lets)
}

// FreezeOn returns the first freeze that stops an Application on a cluster, or nil.
func (f *Fleet) FreezeOn(a Freezable, cluster *Cluster) *Freeze {
	for i := range f.Freezes {
		if freeze := &f.Freezes[i]; freeze.Holds(a, cluster) {
			return freeze
		}
	}
	return nil
}

// FreezesTeam reports whether some freeze is for a team.
func (f *Fleet) FreezesTeam(team string) bool {
	return slices.ContainsFunc(f.Freezes, func(z Freeze) bool { return z.CoversTeam(team) })
}

// ClustersAt lists the clusters that a destination is known to mean, if it is not that of the cluster named for it.
// An entry or a patch can send an Application elsewhere, and the fleet's rules for that place must still hold.
func (f *Fleet) ClustersAt(destination *argo.Destination, named *Cluster) (clusters []*Cluster) {
	at := destination.Cluster()
	switch {
	case at == named.Destination.Cluster() || at == "":
	case f.HasInventory:
		for _, c := range f.Clusters {
			if c.Zone == named.Zone && c.Destination.Cluster() == at {
				clusters = append(clusters, c)
			}
		}
	case destination.Name() != nil || at == names.InCluster:
		clusters = append(clusters, f.ClusterNamed(at, named.At))
	}
	return clusters
}
