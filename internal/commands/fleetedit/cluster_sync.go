package fleetedit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// SyncClusters brings the inventory in line with Argo CD's clusters.
type SyncClusters struct {
	// Known has an answer for each zone that was asked. Other zones stay as they are.
	Known map[string]Known
	// Vars joins the fleet's clusterSync.vars. The annotation "" takes a var off that list.
	Vars map[string]string
	// Prune also forgets the clusters that Argo CD has lost, and takes every app off them.
	Prune bool
}

// clusterSync is the sync of one zone.
type clusterSync struct {
	*edit.Session
	document *jsonedit.Document
	zone     string
	// taken has the inventory's names, those that this edit adds included.
	taken map[string]bool
	// vars gives the annotation for each var.
	vars map[string]string
}

func (e SyncClusters) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	if fleet.Broken {
		return s.BrokenBefore()
	}
	s.Checks = append(s.Checks, checkTakesNothingAway)
	taken := map[string]bool{}
	for _, cluster := range fleet.Clusters {
		taken[cluster.Name] = true
	}
	vars := e.rememberVars(fleet, document)
	var lost []*config.Cluster
	for _, zone := range slices.Sorted(maps.Keys(e.Known)) {
		listed := edit.Only(fleet.Clusters, func(c *config.Cluster) bool { return c.Zone == zone })
		for _, cluster := range (&clusterSync{s, document, zone, taken, vars}).run(listed, e.Known[zone].Clusters) {
			if goes, err := e.prunes(s, cluster); err != nil {
				return err
			} else if goes {
				lost = append(lost, cluster)
			}
		}
	}
	if len(lost) > 0 && s.Before.Failed() {
		return s.BrokenBefore()
	}
	return removal{s, fleet, document, lost}.run()
}

func (e SyncClusters) rememberVars(fleet *config.Fleet, document *jsonedit.Document) map[string]string {
	vars, at := maps.Clone(fleet.SyncedVars), jsonedit.Key("clusterSync", "vars")
	for _, name := range slices.Sorted(maps.Keys(e.Vars)) {
		if vars[name] = e.Vars[name]; vars[name] != "" {
			document.Set(at.Name(name), jsonedit.Text(vars[name]))
			continue
		}
		delete(vars, name)
		document.Delete(at.Name(name))
		document.DeleteIfEmpty(at)
		document.DeleteIfEmpty(at[:1])
	}
	return vars
}

// prunes decides on a cluster that Argo CD did not list. One that runs apps goes only on evidence that it is lost.
func (e SyncClusters) prunes(s *edit.Session, cluster *config.Cluster) (bool, error) {
	if !e.Prune {
		s.Note("Argo CD does not have %s; --prune takes such clusters out of the inventory", cluster.Name)
		return false, nil
	}
	hasEnvironment := func(e config.Environment) bool { return e.Match.Has(cluster) }
	if len(usesOf(s, cluster)) > 0 || len(s.ListedRepos().Repos) < len(s.Before.Fleet.Repos) ||
		len(s.ListedRepos().RepoFaults) > 0 || slices.ContainsFunc(s.Before.Fleet.Environments, hasEnvironment) {
		if lost, err := e.Known[cluster.Zone].HasLost(cluster.Name); err != nil {
			return false, err
		} else if !lost {
			s.Note("%s stays: Argo CD does not list it, which may be a lack of rights, "+
				"and its Applications do not show that it is lost; "+
				"if it is, run `argocd-fanout cluster remove %[1]s --disable-apps`", cluster.Name)
			return false, nil
		}
	}
	s.Note("removed %s", cluster.Name)
	return true, nil
}

// run returns the listed clusters that Argo CD lacks.
func (z *clusterSync) run(listed []*config.Cluster, known []appset.Cluster) (gone []*config.Cluster) {
	known = slices.SortedFunc(slices.Values(known), func(a, b appset.Cluster) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Server, b.Server))
	})
	used := make([]bool, len(known))
	var unmatched []*config.Cluster
	for _, cluster := range listed {
		isIt := func(k appset.Cluster) bool { return cluster.IsKnownAs(k.Name, k.Server) }
		if i := slices.IndexFunc(known, isIt); i >= 0 {
			used[i] = true
			z.update(cluster, known[i])
		} else if cluster.Credentials == nil && !cluster.IsOwn() { // the root may have yet to register it
			unmatched = append(unmatched, cluster)
		}
	}
	for _, cluster := range unmatched {
		i := slices.IndexFunc(known, func(k appset.Cluster) bool { return k.Name == cluster.Name })
		if i < 0 || used[i] {
			gone = append(gone, cluster)
			continue
		}
		used[i] = true
		z.updateAddress(cluster, known[i])
		z.update(cluster, known[i])
	}
	for i, k := range known {
		if !used[i] {
			sharesName := slices.ContainsFunc(known, func(o appset.Cluster) bool {
				return o.Name == k.Name && o.Server != k.Server
			})
			z.add(k, k.Name == "" || sharesName)
		}
	}
	if len(gone) > 0 &&
		!slices.ContainsFunc(known, func(k appset.Cluster) bool { return k.Server != names.InClusterServer }) {
		z.Note("Argo CD lists no cluster but its own, which may be a lack of rights, so none counts as gone")
		return nil
	}
	return gone
}

func (z *clusterSync) updateAddress(cluster *config.Cluster, known appset.Cluster) {
	at := edit.EntryPath(cluster.Name).Key("destination")
	if cluster.Destination.Server() != nil {
		z.document.Set(at.Key("server"), jsonedit.Text(strings.TrimRight(known.Server, "/")))
	} else {
		z.document.Delete(at)
	}
	z.Note("updated the address of %s", cluster.Name)
}

func (z *clusterSync) add(known appset.Cluster, byServer bool) {
	labels, server := labelsOf(known), strings.TrimRight(known.Server, "/")
	if server == names.InClusterServer && len(labels) == 0 {
		return // every Argo CD has it, whether or not apps are to run there
	}
	host := names.Object(server[strings.Index(server, "//")+1:])
	candidates := []string{known.Name, z.zone + "-" + known.Name, host, z.zone + "-" + host}
	isFree := func(name string) bool { return name != "" && strings.Trim(name, "-") == name && !z.taken[name] }
	i := slices.IndexFunc(candidates, isFree)
	if i < 0 {
		z.Note("not added: %s, since its name is taken; use `argocd-fanout cluster add`", cmp.Or(known.Name, host))
		return
	}
	name := candidates[i]
	var destination jsonedit.Entry
	if byServer {
		destination = jsonedit.ObjectField("destination", jsonedit.TextField("server", server))
	} else if destination = jsonedit.ObjectField("destination"); name != known.Name {
		destination = jsonedit.ObjectField("destination", jsonedit.TextField("name", known.Name))
	}
	z.taken[name] = true
	z.document.Set(edit.EntryPath(name), jsonedit.Object(jsonedit.TextField("zone", z.zone),
		jsonedit.Field("labels", jsonedit.TextMap(labels)), destination))
	z.copyFacts(config.UnlistedCluster(name, diag.Pos{}), known)
	z.document.Delete(retired.Name(name))
	z.document.DeleteIfEmpty(retired)
	z.Note("added %s", name)
}
