package fleetedit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// SyncClusters brings the inventory's names, addresses and labels in line with Argo CD's clusters.
type SyncClusters struct {
	// Known has the clusters of each zone that was asked. Other zones stay as they are.
	Known map[string][]appset.Cluster
	// Prune also forgets the clusters that Argo CD lacks.
	Prune bool
}

// clusterSync is the sync of one zone.
type clusterSync struct {
	*edit.Session
	document *jsonedit.Document
	zone     string
	// taken has the inventory's names, those that this edit adds included.
	taken map[string]bool
}

func (e SyncClusters) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	if fleet.Broken {
		return s.BrokenBefore()
	}
	s.Checks = append(s.Checks, checkAdditionSpares)
	taken := map[string]bool{}
	for _, cluster := range fleet.Clusters {
		taken[cluster.Name] = true
	}
	var gone []string
	for _, zone := range slices.Sorted(maps.Keys(e.Known)) {
		listed := slices.DeleteFunc(slices.Clone(fleet.Clusters),
			func(c *config.Cluster) bool { return c.Zone != zone })
		gone = append(gone, (&clusterSync{s, document, zone, taken}).run(listed, e.Known[zone])...)
	}
	if len(gone) > 0 && !e.Prune {
		s.Note("Argo CD does not have %s; --prune takes such clusters out of the inventory", strings.Join(gone, ", "))
		return nil
	}
	for _, name := range gone {
		s.Note("removed %s", name)
	}
	if len(gone) == 0 {
		return nil
	}
	return RemoveCluster{Names: gone}.Apply(s)
}

// run returns the listed clusters that Argo CD lacks.
func (z *clusterSync) run(listed []*config.Cluster, known []appset.Cluster) (gone []string) {
	known = slices.SortedFunc(slices.Values(known), func(a, b appset.Cluster) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Server, b.Server))
	})
	used := make([]bool, len(known))
	var unmatched []*config.Cluster
	for _, cluster := range listed {
		if i := slices.IndexFunc(known, func(k appset.Cluster) bool { return addresses(cluster, k) }); i >= 0 {
			used[i] = true
			z.updateLabels(cluster, known[i])
		} else if cluster.Credentials == nil && !cluster.IsOwn() { // the root may have yet to register it
			unmatched = append(unmatched, cluster)
		}
	}
	for _, cluster := range unmatched {
		i := slices.IndexFunc(known, func(k appset.Cluster) bool { return k.Name == cluster.Name })
		if i < 0 || used[i] {
			gone = append(gone, cluster.Name)
			continue
		}
		used[i] = true
		z.updateAddress(cluster, known[i])
		z.updateLabels(cluster, known[i])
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

func addresses(cluster *config.Cluster, known appset.Cluster) bool {
	if server := cluster.Destination.Server(); server != nil {
		return strings.TrimRight(server.Text, "/") == strings.TrimRight(known.Server, "/")
	}
	return cluster.Destination.Name().Str() == known.Name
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

func (z *clusterSync) updateLabels(cluster *config.Cluster, known appset.Cluster) {
	if cluster.Credentials != nil {
		return // its Secret takes its labels from this file
	}
	labels, own := labelsOf(known), cluster.OwnLabels()
	maps.DeleteFunc(labels, func(key, value string) bool { return own.Has(key) && own[key] == value })
	if len(labels) > 0 {
		z.document.Set(edit.EntryPath(cluster.Name).Key("labels"), jsonedit.TextMap(labels))
		z.Note("updated the labels of %s: %s", cluster.Name, strings.Join(slices.Sorted(maps.Keys(labels)), ", "))
	}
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
	z.document.Set(edit.EntryPath(name),
		jsonedit.Object(jsonedit.TextField("zone", z.zone), jsonedit.Field("labels", jsonedit.TextMap(labels)), destination))
	z.Note("added %s", name)
}

// labelsOf leaves out those by which tools keep track of the cluster's Secret.
func labelsOf(known appset.Cluster) map[string]string {
	labels := maps.Clone(known.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool {
		owner, _, _ := strings.Cut(key, "/")
		return key == config.NameLabel || key == "app.kubernetes.io/instance" ||
			key == "app.kubernetes.io/managed-by" ||
			slices.Contains([]string{names.Plugin, "reconcile.external-secrets.io", "secrets.hashicorp.com"}, owner) ||
			key == appset.SecretTypeLabel || key == "argocd.argoproj.io/instance"
	})
	return labels
}
