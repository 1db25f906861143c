package importer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// cluster is a place that Applications go to.
type cluster struct {
	// name is the one in app files.
	name, zone string
	// argoName and server are how Argo CD knows it. Either may be unknown.
	argoName, server string
	labels           map[string]string
	// listed is its destination in the inventory, if there is one.
	listed *argo.Destination
	vars   *jsondoc.Node
	// isNew marks one that this import adds to the inventory.
	isNew bool
}

// address is a destination's name or server.
type address struct{ zone, key, value string }

func addressOf(zone string, destination *argo.Destination) address {
	if name := destination.Name(); name != nil {
		return address{zone, "name", name.Text}
	}
	return address{zone, "server", destination.Server().Str()}
}

func (a *application) address() address { return addressOf(a.zone, a.authored.Spec().Destination()) }

// destination gives the layer's destination, and a patch if the inventory addresses the cluster the other way.
func (c *cluster) destination(own *argo.Destination) (destination *argo.Destination, patch *jsondoc.Node) {
	where := own.WithNamespace(nil)
	switch {
	case c.listed == nil && (where.Node().Len() > 1 || where.Name().Str() != c.name):
		return own, nil
	case c.listed != nil && where.Node().JSON() != c.listed.Node().JSON():
		removal := jsondoc.NewObject(jsondoc.M(addressOf("", c.listed).key, &jsondoc.Node{Kind: jsondoc.Null}))
		patch = jsondoc.Overlay(removal, where.Node())
	}
	return destination.WithNamespace(own.Namespace()), patch
}

// distinctSecrets sorts the Secrets by name. Of one that was read twice, the last counts.
func distinctSecrets(secrets []*secret) []*secret {
	order := func(a, b *secret) int {
		return slices.Compare([]string{a.zone, a.Name, a.Server, a.Namespace},
			[]string{b.zone, b.Name, b.Server, b.Namespace})
	}
	slices.Reverse(secrets)
	slices.SortStableFunc(secrets, order)
	return slices.CompactFunc(secrets, func(a, b *secret) bool { return order(a, b) == 0 })
}

func (im *importer) secretsOf(zone string) (clusters []appset.Cluster) {
	for _, s := range im.secrets {
		if s.zone == zone {
			clusters = append(clusters, s.Cluster)
		}
	}
	return clusters
}

// generatorClusters is what a set's cluster generators pick from: its Argo CD's Secrets, else the inventory, else nil.
func (im *importer) generatorClusters(set *applicationSet) []appset.Cluster {
	secrets := im.secretsOf(set.zone)
	// A controller sees only the Secrets of its own namespace. That is the set's, unless no Secret is there.
	inNamespace := func(c appset.Cluster) bool { return c.Namespace != "" && c.Namespace == set.Metadata.Namespace }
	if slices.ContainsFunc(secrets, inNamespace) {
		return slices.DeleteFunc(secrets, func(c appset.Cluster) bool { return c.Namespace != "" && !inNamespace(c) })
	}
	if len(secrets) > 0 || !im.fleet.HasInventory {
		return secrets
	}
	clusters := []appset.Cluster{}
	for _, listed := range im.fleet.Clusters {
		c := im.fromInventory(listed)
		// Argo CD's own cluster has a Secret only if somebody gave it labels.
		if c.zone != set.zone || listed.IsOwn() && len(c.labels) == 0 {
			continue
		}
		c.labels[appset.SecretTypeLabel] = "cluster"
		clusters = append(clusters, appset.Cluster{
			Name: cmp.Or(c.argoName, c.name), Server: c.server, Labels: c.labels, FromFleet: true,
		})
	}
	return clusters
}

func (im *importer) fromInventory(listed *config.Cluster) *cluster {
	c := im.identify(addressOf(listed.Zone, listed.Destination))
	c.name, c.listed, c.labels = listed.Name, listed.Destination, maps.Clone(listed.OwnLabels())
	delete(c.labels, config.NameLabel)
	c.vars = listed.Layer.Vars()
	return c
}

// identify completes an address with what the Secrets say.
func (im *importer) identify(at address) *cluster {
	for _, known := range slices.Concat(im.secretsOf(at.zone), im.secretsOf(""), []appset.Cluster{appset.Local}) {
		if at.key == "name" && at.value == known.Name || at.key == "server" && at.value == known.Server {
			labels := maps.Clone(known.Labels)
			delete(labels, appset.SecretTypeLabel)
			delete(labels, config.NameLabel)
			return &cluster{zone: at.zone, argoName: known.Name, server: known.Server, labels: labels}
		}
	}
	if at.key == "name" {
		return &cluster{zone: at.zone, argoName: at.value}
	}
	return &cluster{zone: at.zone, server: at.value}
}

// clusterIndex finds clusters by either of their addresses.
type clusterIndex struct {
	all       []*cluster
	byAddress map[address]*cluster
}

func (d *clusterIndex) add(c *cluster) *cluster {
	d.all = append(d.all, c)
	for _, at := range []address{{c.zone, "name", c.argoName}, {c.zone, "server", c.server}} {
		if at.value != "" && d.byAddress[at] == nil {
			d.byAddress[at] = c
		}
	}
	return c
}

// assignClusters gives each Application its cluster, and returns those that have one, and all clusters.
func (im *importer) assignClusters(applications, present []*application) ([]*application, []*cluster) {
	d := &clusterIndex{byAddress: map[address]*cluster{}}
	for _, listed := range im.fleet.Clusters {
		d.add(im.fromInventory(listed))
	}
	for _, a := range present {
		a.cluster = im.presentCluster(a, d)
	}
	applications = slices.DeleteFunc(applications, func(a *application) bool {
		at := a.address()
		switch a.cluster = d.byAddress[at]; {
		case a.cluster != nil:
		case at.value == "":
			im.refuse(a, "it has no destination",
				"if it is a fragment, such as a Kustomize patch, import what the fragments render")
		case repourl.HasCredentials(at.value):
			im.refuse(a, "its server's URL holds credentials", "move them to the cluster's Secret")
		case im.fleet.HasInventory && !im.Merge, !im.fleet.HasInventory && im.fleet.File != "" && a.zone != "":
			im.refuseUnlisted(a)
		default:
			a.cluster = d.add(im.identify(at))
		}
		return a.cluster == nil
	})
	for _, s := range im.secrets {
		inUse := slices.ContainsFunc(d.all, func(c *cluster) bool { return c.zone == s.zone })
		if at := (address{s.zone, "server", s.Server}); inUse && !im.fleet.HasInventory && d.byAddress[at] == nil {
			d.add(im.identify(at))
		}
	}
	nameClusters(d.all, slices.Concat(present, applications))
	return applications, d.all
}

// presentCluster finds or adds the cluster that an app file names.
func (im *importer) presentCluster(a *application, d *clusterIndex) *cluster {
	if at := slices.IndexFunc(d.all, func(c *cluster) bool { return c.name == a.cluster.name }); at >= 0 {
		return d.all[at]
	}
	c := im.identify(a.address())
	c.name = a.cluster.name
	return d.add(c)
}

func (im *importer) refuseUnlisted(a *application) {
	at := a.address()
	reason := im.fleet.File + " lists no cluster with the " + at.key + " " + at.value
	if at.zone != "" {
		reason += " in the zone " + at.zone
	}
	im.refuse(a, reason, "pass --merge to add it there; or pass --zone, if it is in one; "+
		"or add the cluster Secrets to the input, which tie names to servers")
}
