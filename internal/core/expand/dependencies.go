package expand

import (
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// holdForDependencies takes an app that names itself, as through its team's defaults, not to depend on itself.
func (b *build) holdForDependencies() {
	s := &b.placement.Standing
	if b.layer.DependsOn().Len() == 0 {
		return
	}
	b.placement.dependsOn = b.layer.DependsOn()
	s.DependsOn = slices.DeleteFunc(b.layer.DependsOn().Strings(), func(app string) bool { return app == b.app.Name })
	slices.Sort(s.DependsOn)
	s.DependsOn = slices.Compact(s.DependsOn)
	s.Unstarted = len(s.DependsOn) > 0 && !b.scope.Unlocked && !b.ignoresLock && !b.lock.HasStarted(b.target.Cluster.Name)
	if s.Unstarted && s.Held == "" {
		s.Held = "waits for " + strings.Join(s.DependsOn, ", ") + " on " + b.target.Cluster.Name
	}
}

// dependencyCheck finds each dependsOn that would hold an app for ever. It is advice, since the app is held safely
// meanwhile, and an error in a root would stop every other app too.
type dependencyCheck struct {
	*run
	// running has each cluster's apps by name.
	running map[string]map[string]*Placement
	// known are the apps whose clusters the run has seen.
	known map[string]bool
	// lacking has the clusters where a dependency does not run, and cycles those that were reported.
	lacking map[dependency][]*Placement
	cycles  map[string]bool
}

type dependency struct{ file, app string }

func (r *run) checkDependencies() {
	hasSome := func(p *Placement) bool { return len(p.DependsOn) > 0 }
	if !r.scope.Advice || r.findings.HasErrors() || !slices.ContainsFunc(r.result.Placements, hasSome) {
		return
	}
	c := dependencyCheck{r, map[string]map[string]*Placement{}, map[string]bool{},
		map[dependency][]*Placement{}, map[string]bool{}}
	for _, p := range r.result.Placements {
		if c.known[p.App] = true; !p.Enabled {
			continue
		} else if c.running[p.Cluster] == nil {
			c.running[p.Cluster] = map[string]*Placement{}
		}
		c.running[p.Cluster][p.App] = p
	}
	followed := make(map[*Placement]bool, len(r.result.Placements))
	for _, p := range r.result.Placements {
		c.follow(p, nil, followed)
	}
	for _, missing := range slices.SortedFunc(maps.Keys(c.lacking), func(a, b dependency) int {
		return strings.Compare(a.file+a.app, b.file+b.app)
	}) {
		c.reportLacking(missing.app, c.lacking[missing])
	}
}

// follow goes through all that p depends on. The path is the apps that wait for p.
func (c *dependencyCheck) follow(p *Placement, path []*Placement, followed map[*Placement]bool) {
	if done, seen := followed[p]; done || len(p.DependsOn) == 0 {
		return
	} else if seen {
		c.reportCycle(path[slices.Index(path, p):])
		return
	}
	followed[p], path = false, append(path, p)
	there := c.running[p.Cluster]
	for _, app := range p.DependsOn {
		if other := there[app]; other != nil {
			c.follow(other, path, followed)
		} else {
			c.lacking[dependency{p.File, app}] = append(c.lacking[dependency{p.File, app}], p)
		}
	}
	followed[p] = true
}

func (c *dependencyCheck) reportCycle(cycle []*Placement) {
	var apps []string
	for _, p := range cycle {
		apps = append(apps, p.App)
	}
	if members := strings.Join(slices.Sorted(slices.Values(apps)), " "); !c.cycles[members] {
		c.cycles[members] = true
		c.findingsOf(cycle[0]).Add(diag.Dependency, cycle[0].placeOfDependency(apps[1]),
			"these apps wait for each other on %s: %s", cycle[0].Cluster, strings.Join(append(apps, apps[0]), " -> ")).
			WithHint("take one of them out of a dependsOn")
	}
}

func (c *dependencyCheck) reportLacking(app string, dependents []*Placement) {
	var apps, clusters []string
	for _, o := range c.namedAnywhere() {
		apps = append(apps, o.name)
	}
	for _, p := range dependents {
		clusters = append(clusters, p.Cluster)
	}
	const mostNamed = 5
	switch p := dependents[0]; {
	case c.known[app] || c.seesAllApps() && slices.Contains(apps, app):
		c.findingsOf(p).Add(diag.Dependency, p.placeOfDependency(app), "%s depends on %s, which is not enabled on %s",
			p.App, app, text.Some(slices.Compact(clusters), mostNamed)).
			WithHint("enable %s there, or set dependsOn only for the clusters that have it", app)
	case c.seesAllApps():
		c.findingsOf(p).Add(diag.Dependency, p.placeOfDependency(app), "%s depends on %s, and there is no such app",
			p.App, app).WithHint("%s", diag.Suggest(app, apps))
	}
}

// findingsOf keeps a listed repo's fault from failing the fleet.
func (c *dependencyCheck) findingsOf(p *Placement) *diag.List {
	if p.Repo != nil {
		return &c.result.RepoFaults
	}
	return &c.findings
}

func (p *Placement) placeOfDependency(app string) diag.Pos {
	for _, item := range p.dependsOn.Items() {
		if item.Text == app {
			return item.At
		}
	}
	return p.At
}
