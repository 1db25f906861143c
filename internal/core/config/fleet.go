package config

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Fleet is the fleet file. Without one, File is "" and the rest is empty.
type Fleet struct {
	File string
	At   diag.Pos
	// Repo is the URL of the fleet's repo, if that is not the one being read. File then names it too.
	Repo string
	// Broken says that the file has errors, so that nothing can be concluded from what it lacks.
	Broken       bool
	HasInventory bool
	// Clusters and Teams are sorted by name.
	Clusters           []*Cluster
	HasTeams           bool
	Teams              []*Team
	Defaults           *view.Layer
	Overrides          []Override
	Stages             []Stage
	Freezes            []Freeze
	Projects           []Project
	Environments       []Environment
	EnvironmentProject *jsondoc.Node
	DeleteOnRemove     bool
	ArgoCD             argo.Settings
	// Retired are clusters that have left the inventory, and that files may still name.
	Retired map[string]*Cluster
	// SyncedVars gives, for each var, the annotation from which `cluster sync` copies it.
	SyncedVars map[string]string
	// Rendered is the folder of plain files, or "".
	Rendered string
	// Repos are those of all teams, and Generator says how their ApplicationSets call serve.
	Repos     []*ListedRepo
	Generator *view.FleetGenerator

	// setsStageLabel says that some cluster sets the label "stage" itself.
	setsStageLabel bool
	labels         func() knownLabels
	listedRevision string
}

// Override is a layer over every app on the clusters that match.
type Override struct {
	// Index is its place in the fleet's list.
	Index int
	Match Match
	// Paths is nil if the override covers every app file.
	Paths *Paths
	// Teams is nil if it covers every team.
	Teams *jsondoc.Node
	Layer *view.Layer
}

// Team owns the app files under its paths.
type Team struct {
	Name     string
	At       diag.Pos
	Paths    Paths
	Defaults *view.Layer
	Allow    *view.TeamAllow
	// HasRepos says that it has the key "repos", even if that is empty.
	HasRepos bool
}

// Project is an AppProject. Matches has the selector of each destination that gives one.
type Project struct {
	Name    string
	Spec    *view.Project
	Matches map[*view.ProjectDestination]Match
}

// Environment is a team's place on the clusters that match.
type Environment struct {
	Team  *Team
	Match Match
	Spec  *view.Environment
}

// ReadFleet reads a fleet file, or returns the empty fleet for "".
func ReadFleet(tree *repotree.Tree, file string, findings *diag.List) *Fleet {
	f := &Fleet{File: file, EnvironmentProject: jsondoc.NewString(names.DefaultProject)}
	if f.forgetLabels(); file == "" {
		return f
	}
	var own diag.List
	n := (*view.Fleet)(readChecked(tree, file, keys.Fleet, &own))
	f.At = n.Node().Pos()
	if !affords(selectorsIn(n), n.Clusters().Len(), n.Node().Pos(), &own) {
		n = nil
	}
	f.readClusters(n.Clusters(), &own)
	f.readTurnover(n)
	f.Broken = own.HasErrors()
	f.Defaults = layerOf(n.Defaults().Node(), &own)
	f.EnvironmentProject = n.EnvironmentProject().Or(f.EnvironmentProject)
	f.DeleteOnRemove = n.OnRemove().Str() == "delete"
	f.readStages(n.Stages(), &own)
	f.readArgoCD(n.Argocd(), &own)
	f.readOverrides(n.Overrides(), &own)
	f.readTeams(n.Teams(), &own)
	f.readOverrideTeams(n.Overrides(), &own)
	f.readRendered(n.Rendered(), &own)
	f.readGenerator(n.Generator(), &own)
	f.readFreezes(n.Freezes(), &own)
	f.readProjects(n.Projects(), &own)
	f.readEnvironments(n.Environments(), &own)
	f.Broken = own.HasErrors()
	*findings = append(*findings, own...)
	return f
}

func (f *Fleet) readArgoCD(n *view.FleetArgocd, findings *diag.List) {
	version, err := argo.ParseVersion(n.Version().Str())
	if err != nil {
		findings.Add(diag.BadValue, n.Version().Pos(), "%v", err).WithHint(`write its first two numbers, such as "3.5"`)
	}
	options := n.KustomizeBuildOptions()
	f.ArgoCD = argo.Settings{Version: version, KustomizeBuildOptions: options.Str(),
		StatesKustomizeBuildOptions: options != nil}
}

func (f *Fleet) readClusters(clusters *jsondoc.List[*view.Cluster], findings *diag.List) {
	f.HasInventory = clusters != nil
	for name, n := range clusters.All() {
		if checkClusterName(jsondoc.M(name, n.Node()), findings) {
			f.Clusters = append(f.Clusters, readCluster(name, n, findings))
		}
	}
}

func (f *Fleet) readOverrides(overrides *jsondoc.List[*view.Override], findings *diag.List) {
	for _, n := range overrides.All() {
		override := Override{Index: len(f.Overrides), Match: f.match(n, findings), Layer: layerOf(n.Node(), findings)}
		if list := n.Paths(); list != nil {
			override.Paths = new(readPaths(list, findings))
		}
		f.Overrides = append(f.Overrides, override)
	}
}

func (f *Fleet) readTeams(teams *jsondoc.List[*view.Team], findings *diag.List) {
	f.HasTeams = teams != nil
	for name, n := range teams.All() {
		team := &Team{
			Name: name, At: n.Node().KeyPos(), Paths: readPaths(n.Paths(), findings),
			Defaults: layerOf(n.Defaults().Node(), findings), Allow: n.Allow(),
		}
		f.Teams = append(f.Teams, team)
		f.readRepos(team, n, findings)
	}
}

func (f *Fleet) readProjects(projects *jsondoc.List[*view.Project], findings *diag.List) {
	for name, spec := range projects.All() {
		project := Project{name, spec, map[*view.ProjectDestination]Match{}}
		for _, destination := range spec.Destinations().All() {
			if destination.Match() != nil {
				exclusive(destination.Node(), "match", "name", findings)
				exclusive(destination.Node(), "match", "server", findings)
				project.Matches[destination] = f.inventoryMatch(destination, findings)
			}
		}
		f.Projects = append(f.Projects, project)
	}
}

func (f *Fleet) readEnvironments(environments *jsondoc.List[*view.Environment], findings *diag.List) {
	for _, n := range environments.All() {
		environment := Environment{f.namedTeam(n.Team(), findings), f.inventoryMatch(n, findings), n}
		if environment.Team != nil {
			f.Environments = append(f.Environments, environment)
		}
	}
}

// inventoryMatch is a selector that lists clusters, and so means nothing without an inventory.
func (f *Fleet) inventoryMatch(holder selecting, findings *diag.List) Match {
	if !f.HasInventory && !f.Broken {
		findings.Add(diag.NeedsInventory, holder.Match().Pos(), "there are no clusters to match").
			WithHint(`list them under "clusters"`)
		return Match{selector: labels.Nothing()}
	}
	return f.match(holder, findings)
}

// Cluster returns a cluster of the inventory, or nil.
func (f *Fleet) Cluster(name string) *Cluster {
	i, found := slices.BinarySearchFunc(f.Clusters, name, func(c *Cluster, name string) int {
		return strings.Compare(c.Name, name)
	})
	if !found {
		return nil
	}
	return f.Clusters[i]
}

// Team returns a team, or nil.
func (f *Fleet) Team(name string) *Team {
	if i := slices.IndexFunc(f.Teams, func(t *Team) bool { return t.Name == name }); i >= 0 {
		return f.Teams[i]
	}
	return nil
}

// ClusterNames lists the inventory.
func (f *Fleet) ClusterNames() []string {
	return namesOf(f.Clusters, func(c *Cluster) string { return c.Name })
}

// TeamNames lists the teams.
func (f *Fleet) TeamNames() []string { return namesOf(f.Teams, func(t *Team) string { return t.Name }) }

// Zones lists the zones that have a cluster, with "" for no zone. Without clusters, that is the only one.
func (f *Fleet) Zones() []string {
	if len(f.Clusters) == 0 {
		return []string{""}
	}
	return namesOf(f.Clusters, func(c *Cluster) string { return c.Zone })
}

func namesOf[T any](items []T, name func(T) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = name(item)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Owner returns the one team that owns an app file. It returns nil without teams, or after reporting a fault.
func (f *Fleet) Owner(app *App, findings *diag.List) *Team {
	var owners []*Team
	for _, team := range f.Teams {
		if team.Paths.Cover(app.File) {
			owners = append(owners, team)
		}
	}
	switch {
	case len(owners) == 1:
		return owners[0]
	case len(owners) > 1:
		findings.Add(diag.Ownership, app.At, "this file belongs to both team %q and team %q",
			owners[0].Name, owners[1].Name).
			Citing(owners[0].Paths.At, "the first team's paths").Citing(owners[1].Paths.At, "the second team's paths").
			WithHint("narrow one team's paths, or move the app")
	case f.HasTeams:
		findings.Add(diag.Ownership, app.At, "this file belongs to no team").
			WithHint(`move the app into a team's folder, or add its folder to a team's "paths" in %s`, f.File)
	}
	return nil
}
