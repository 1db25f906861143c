package fleetedit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

var retired = jsonedit.Key("retired")

// RemoveCluster forgets clusters: their lines in the inventory, and what names only them in this checkout. One that
// other files still name is kept under "retired", so that those files stay valid.
type RemoveCluster struct {
	// Names may be globs. They are never stages, or a repeat could take the rest of a stage of the cluster's name.
	Names    []string
	Selector string
	// DisableApps also takes every app off them, in whichever repo. Without it, no app may run there.
	DisableApps bool
}

// removal is a RemoveCluster under way.
type removal struct {
	*edit.Session
	fleet    *config.Fleet
	document *jsonedit.Document
	clusters []*config.Cluster
}

// Apply implements edit.Edit.
func (e RemoveCluster) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	if s.Before.Failed() {
		return s.BrokenBefore()
	}
	clusters, err := e.find(s)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		if err := cmp.Or(e.checkUnused(s, cluster), checkKeepsNamespaces(fleet, cluster)); err != nil {
			return err
		}
	}
	return removal{s, fleet, document, clusters}.run()
}

// find passes over a name that is not there, so that the command can be repeated.
func (e RemoveCluster) find(s *edit.Session) ([]*config.Cluster, error) {
	fleet := s.Before.Fleet
	var typed []string
	for _, name := range e.Names {
		switch {
		case fleet.Cluster(name) != nil || selection.IsGlob(name):
			typed = append(typed, name)
		case slices.Contains(fleet.StageNames(), name):
			s.Note("the inventory has no cluster %q; for the clusters of that stage, pass --selector stage=%[1]s", name)
		default:
			s.Note("the inventory has no cluster %q; %s", name, diag.Suggest(name, fleet.ClusterNames()))
		}
	}
	if len(typed) == 0 && len(e.Names) > 0 {
		return nil, nil
	}
	return inventoried(s, typed, e.Selector)
}

func (e RemoveCluster) checkUnused(s *edit.Session, cluster *config.Cluster) error {
	if e.DisableApps {
		return nil
	}
	if uses := usesOf(s, cluster); len(uses) > 0 {
		return edit.StillUsed("the cluster "+cluster.Name, uses).
			WithHint("pass --disable-apps, which removes their Applications there in the same edit")
	} else if listed := s.ListedRepos(); len(listed.RepoFaults) > 0 {
		return edit.UnknownUse(listed).WithHint("pass --disable-apps, which removes whatever they run there")
	}
	return nil
}

// usesOf lists the apps that run on a cluster, in this checkout and in the listed repos.
func usesOf(s *edit.Session, cluster *config.Cluster) (uses []edit.Use) {
	hasEntry := map[string]bool{}
	for _, app := range slices.Concat(s.Before.Apps, s.ListedRepos().Apps) {
		entry := app.Entry(cluster.Name)
		hasEntry[app.File] = entry != nil && entry.Enabled != nil
	}
	for _, p := range slices.Concat(s.Before.Placements, s.ListedRepos().Placements) {
		if p.Enabled && p.Cluster == cluster.Name {
			use := edit.Use{App: p.App, File: p.File, By: "selector"}
			if hasEntry[p.File] {
				use.By = "entry"
			}
			uses = append(uses, use)
		}
	}
	return slices.Compact(uses)
}

func checkKeepsNamespaces(fleet *config.Fleet, cluster *config.Cluster) error {
	for _, environment := range fleet.Environments {
		if fleet.DeleteOnRemove && environment.Match.Has(cluster) {
			return edit.Refuse("forgetting %s would DELETE the namespace of team %s there, since the fleet's onRemove is delete",
				cluster.Name, environment.Team.Name).
				WithHint("if that is meant, first remove the environment at %s, or narrow its match", environment.Spec.At)
		}
	}
	return nil
}

func (r removal) run() error {
	if len(r.clusters) == 0 {
		return nil
	}
	r.FleetChange = edit.Removes
	r.dropUnnamedRetired()
	for _, cluster := range r.clusters {
		r.document.Delete(edit.EntryPath(cluster.Name))
		if r.mayStayNamed(cluster) {
			labels := maps.Clone(cluster.Labels)
			delete(labels, config.NameLabel)
			r.document.Set(retired.Name(cluster.Name), jsonedit.Object(jsonedit.Field("labels", jsonedit.TextMap(labels))))
			r.Note(`%s is kept under "retired", so that what still names it is only a warning`, cluster.Name)
		}
	}
	for i, freeze := range slices.Backward(r.fleet.Freezes) {
		if r.leavesEmpty(freeze.Match) {
			r.document.Delete(freezes.Item(i))
			r.document.DeleteListIfEmpty(freezes)
		}
	}
	for _, app := range r.Before.Apps {
		if err := r.cleanApp(app); err != nil {
			return err
		}
	}
	return r.cleanLocks()
}

// leavesEmpty reports whether a selector that must match something matches only the clusters that go.
func (r removal) leavesEmpty(match config.Match) bool {
	stays := func(c *config.Cluster) bool { return match.Has(c) && !slices.Contains(r.clusters, c) }
	return !match.Optional && slices.ContainsFunc(r.clusters, match.Has) && !slices.ContainsFunc(r.fleet.Clusters, stays)
}

// sawAllRepos reports whether every listed repo was read, and has no errors.
func (r removal) sawAllRepos() bool {
	return len(r.ListedRepos().Repos) == len(r.fleet.Repos) && len(r.ListedRepos().RepoFaults) == 0
}

// mayStayNamed reports whether something that this edit leaves alone would be an error without the cluster.
func (r removal) mayStayNamed(cluster *config.Cluster) bool {
	needs := func(match config.Match) bool { return match.Has(cluster) && r.leavesEmpty(match) }
	namesIt := func(app *config.App) bool {
		return app.Entry(cluster.Name) != nil ||
			slices.ContainsFunc(app.Selectors, func(s config.Selector) bool { return needs(s.Match) })
	}
	return !r.sawAllRepos() || slices.ContainsFunc(r.ListedRepos().Apps, namesIt) ||
		slices.ContainsFunc(r.fleet.Matches(), needs)
}

// dropUnnamedRetired keeps the list from growing for ever.
func (r removal) dropUnnamedRetired() {
	isWarning := func(f *diag.Finding) bool { return f.Code == diag.RetiredCluster }
	if r.sawAllRepos() && !slices.ContainsFunc(slices.Concat(r.Before.Findings, r.ListedRepos().Findings), isWarning) {
		r.document.Delete(retired)
	}
}

// cleanApp takes the clusters' entries out of an app file, with the selectors that would then match nothing.
func (r removal) cleanApp(app *config.App) error {
	if !slices.ContainsFunc(r.clusters, func(c *config.Cluster) bool { return app.Entry(c.Name) != nil }) &&
		!slices.ContainsFunc(app.Selectors, func(s config.Selector) bool { return r.leavesEmpty(s.Match) }) {
		return nil
	}
	a, err := r.EditApp(app)
	if err != nil {
		return err
	}
	for _, cluster := range r.clusters {
		a.Document.Delete(edit.EntryPath(cluster.Name))
	}
	for i, selector := range slices.Backward(a.App.Selectors) {
		if r.leavesEmpty(selector.Match) {
			a.DeleteSelector(i)
		}
	}
	if a.Document.Has(edit.SelectorsPath) {
		a.Document.DeleteIfEmpty(jsonedit.Key("clusters"))
	}
	return nil
}
