package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/plain"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// parent is a root or an ApplicationSet.
type parent struct {
	kind     live.Kind
	metadata live.Metadata
	fault    string
	// awaited is the child whose health a root's sync waits for. since is when that or the fault began.
	awaited string
	since   time.Time
	// children are a root's, with whether each is in sync.
	children map[string]bool
}

// family finds the parents of one view's cells.
type family struct {
	*view
	roots map[string]*parent
	// ours are the roots that run this plugin on this repo, or read its rendered files.
	ours       func() []*parent
	sets       func() []*live.Set
	setsByRepo once.Map[string, []*parent]
}

// explainByParents adds to each cell that waits for its parent what the parent has to say.
func (v *view) explainByParents(ctx context.Context) {
	f := &family{view: v, roots: map[string]*parent{}}
	f.ours = sync.OnceValue(f.findOurRoots)
	f.sets = sync.OnceValue(func() []*live.Set {
		sets, _ := v.Sets(ctx) // the right to list them is optional
		return sets
	})
	for _, c := range v.cells {
		if c.assessment.AwaitsParent {
			c.parents = f.parentsOf(c)
			c.set(v.explained(c))
		}
	}
}

func (v *view) explained(c *Cell) live.Assessment {
	assessment := c.assessment
	if v.isStale(c) {
		assessment.Reason += fmt.Sprintf("; its rendered file is stale, so run `argocd-fanout render --out %s` and push",
			v.result.Fleet.Rendered)
		assessment.Cause = live.Obstacle
		return assessment
	}
	for _, p := range c.parents {
		noun := map[live.Kind]string{live.Applications: "root", live.ApplicationSets: "ApplicationSet"}[p.kind]
		switch inSync, prints := p.children[c.Name]; {
		case p.fault != "":
			assessment.Reason += fmt.Sprintf("; the %s %s fails: %s", noun, p.metadata.Name, p.fault)
			assessment.Cause, assessment.Since = live.Obstacle, p.since
		case p.awaited != "":
			assessment.Reason += fmt.Sprintf("; the sync of the root %s waits for %s to be healthy, and applies "+
				"nothing newer until it is, or you end that sync with `argocd app terminate-op %[1]s`",
				p.metadata.Name, p.awaited)
			assessment.Cause, assessment.Since = live.Obstacle, p.since
		case prints && !inSync:
			assessment.Reason += fmt.Sprintf("; the root %s has yet to sync it", p.metadata.Name)
		case prints && c.live == nil && v.Filters():
			assessment.State = live.Unknown
			assessment.Reason = fmt.Sprintf("the root %s has applied it, and the token may lack the right to get it",
				p.metadata.Name)
		default:
			continue
		}
		return assessment
	}
	if c.live == nil && v.Filters() {
		assessment.Reason += " that the token may get"
	}
	return assessment
}

// isStale reports whether the fleet has a rendered folder that lacks the Application as the files ask for it.
func (v *view) isStale(c *Cell) bool {
	fleet := v.result.Fleet
	if !fleet.IsRendered(fleet.Rendered) || c.object.Placement.IsEnvironment {
		return false
	}
	written := plain.Written(v.checkedOut, fleet, c.object)
	return written == nil || !live.SameSpec(c.object.Parsed().Spec(), written.Spec())
}

// parentsOf gives the parent, or for an Application that is not there yet, those that may come to print it.
func (f *family) parentsOf(c *Cell) []*parent {
	if c.live != nil && c.live.Set() != "" {
		found := f.setsWhere(func(s *live.Set) bool { return s.Metadata.Name == c.live.Set() })
		return append(found, &parent{kind: live.ApplicationSets, metadata: live.Metadata{Name: c.live.Set()}})[:1]
	}
	if c.live != nil && f.apps[c.live.Root()] != nil {
		return []*parent{f.root(c.live.Root())}
	}
	p := c.object.Placement
	if p.Repo != nil {
		// The platform's root prints the set, which may not be there yet.
		if sets := f.setsOf(p.Repo.URL); len(sets) > 0 {
			return sets
		}
		return f.ours()
	}
	// Bootstrap ends the names of split roots so.
	ofCluster, ofTeam := names.ClusterRoot("x", p.Cluster)[1:], names.TeamRoot("x", p.Team)[1:]
	for _, fits := range []func(*parent) bool{
		func(root *parent) bool { _, prints := root.children[c.Name]; return prints },
		func(root *parent) bool {
			return strings.HasSuffix(root.metadata.Name, ofCluster)
		},
		func(root *parent) bool { return strings.HasSuffix(root.metadata.Name, ofTeam) },
		func(*parent) bool { return true },
	} {
		roots := slices.DeleteFunc(slices.Clone(f.ours()), func(root *parent) bool { return !fits(root) })
		if len(roots) > 0 {
			return roots
		}
	}
	return f.setsOf(f.options.RepoURL)
}

func (f *family) setsOf(url string) []*parent {
	sets, _ := f.setsByRepo.Do(url, func() ([]*parent, error) {
		isTheRepo := func(text string) bool { return repourl.Same(text, url) }
		return f.setsWhere(func(s *live.Set) bool { return s.Mentions(isTheRepo) }), nil
	})
	return sets
}

func (f *family) setsWhere(fits func(*live.Set) bool) (found []*parent) {
	for _, set := range f.sets() {
		if fits(set) {
			found = append(found, &parent{kind: live.ApplicationSets, metadata: set.Metadata, fault: set.Fault()})
		}
	}
	return found
}

func (f *family) root(name string) *parent {
	if app := f.apps[name]; f.roots[name] == nil {
		root := &parent{kind: live.Applications, metadata: app.Metadata, children: app.Children()}
		if root.fault, root.since = app.Fault(); root.fault == "" {
			root.awaited, root.since = app.AwaitedChild()
		}
		f.roots[name] = root
	}
	return f.roots[name]
}

func (f *family) findOurRoots() (roots []*parent) {
	for _, name := range slices.Sorted(maps.Keys(f.apps)) {
		if app := f.apps[name]; app.Metadata.Labels[names.AppLabel] == "" && f.readsThisRepo(app) {
			source := argo.MainSource(app.Spec().AllSources())
			readsFiles := source.Directory().Recurse().IsTrue() && f.result.Fleet.IsRendered(source.Path().Str())
			if readsFiles || source.Plugin().Name().Str() == names.Plugin {
				roots = append(roots, f.root(name))
			}
		}
	}
	return roots
}

// readsThisRepo reports whether a root follows the repo and revision that the checkout stands for.
func (v *view) readsThisRepo(root *live.Application) bool {
	source := argo.MainSource(root.Spec().AllSources())
	return repourl.Same(source.RepoURL().Str(), v.options.RepoURL) &&
		slices.Contains([]string{v.options.Revision, "HEAD", ""}, source.TargetRevision().Str())
}

// findOrphans passes over the Applications of other repos, and those that this run's folder and filters leave out.
func (v *view) findOrphans() {
	o := v.options
	wanted, apps, clusters := map[string]bool{}, map[string]bool{}, map[string]bool{}
	ourSets, listedSets := map[string]bool{"": true}, map[string]bool{}
	for _, repo := range v.result.Repos {
		listedSets[expand.ApplicationSetName(repo.ListedRepo)] = !repo.Failed
	}
	for _, c := range v.cells {
		if wanted[c.Name] = true; c.live != nil {
			ourSets[c.live.Set()] = true
		}
	}
	for _, p := range v.result.Placements {
		apps[names.LabelValue(p.App)], clusters[names.LabelValue(p.Cluster)] = true, true
	}
	for _, name := range v.result.Inventory {
		clusters[names.LabelValue(name)] = true
	}
	for name, app := range v.apps {
		label, cluster := app.Metadata.Labels[names.AppLabel], app.Metadata.Labels[names.ClusterLabel]
		if label == "" || wanted[name] {
			continue
		}
		root, file := v.apps[app.Root()], app.Metadata.Annotations.File
		isOurs := ourSets[app.Set()] && (root == nil || v.readsThisRepo(root)) &&
			(file == "" || repotree.Within(file, cmp.Or(o.Dir, ".")))
		listed := v.result.Fleet.Cluster(cluster)
		switch {
		case len(o.Kinds) > 0, !isOurs && !listedSets[app.Set()]:
		case (len(o.Apps) > 0 || o.Team != "") && !apps[label]:
		case (len(o.Clusters) > 0 || o.Selector != "") && !clusters[cluster]:
		case listed != nil && !v.speaksFor(listed.Zone):
		default:
			v.orphans = append(v.orphans,
				&Cell{Name: name, App: label, Cluster: cluster, Zone: v.zone, Link: v.Link(app),
					State: live.Orphan, Reason: "Argo CD has it, and the files do not"})
		}
	}
}

// speaksFor reports whether the view is the one for a zone. A saved file may hold those of others too.
func (v *view) speaksFor(zone string) bool {
	hasCell := slices.ContainsFunc(v.cells, func(c *Cell) bool { return c.Zone == zone })
	return hasCell || zone == cmp.Or(v.options.Zone, v.zone)
}
