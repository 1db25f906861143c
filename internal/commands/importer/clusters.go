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

// secretClusters sorts the Secrets' clusters by name. Of two with one name, the last read counts.
func secretClusters(secrets []appset.Cluster) []appset.Cluster {
	byName := map[string]appset.Cluster{}
	for _, secret := range secrets {
		byName[cmp.Or(secret.Name, secret.Server)] = secret
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b appset.Cluster) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Server, b.Server))
	})
}

// generatorClusters is what cluster generators pick from: the Secrets, else the inventory, else nil.
func (im *importer) generatorClusters() []appset.Cluster {
	if len(im.secrets) > 0 || !im.fleet.HasInventory {
		return im.secrets
	}
	clusters := []appset.Cluster{}
	for _, listed := range im.fleet.Clusters {
		c := im.fromInventory(listed)
		// Argo CD's own cluster has a Secret only if somebody gave it labels.
		if c.zone != im.zone || listed.IsOwn() && len(c.labels) == 0 {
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
	c.name, c.listed, c.labels = listed.Name, listed.Destination, maps.Clone(listed.Labels)
	delete(c.labels, config.NameLabel)
	return c
}

// identify completes an address with what the Secrets say.
func (im *importer) identify(at address) *cluster {
	for _, known := range slices.Concat(im.secrets, []appset.Cluster{appset.Local}) {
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
func (im *importer) assignClusters(applications []*application) ([]*application, []*cluster) {
	d := &clusterIndex{byAddress: map[address]*cluster{}}
	for _, listed := range im.fleet.Clusters {
		d.add(im.fromInventory(listed))
	}
	applications = slices.DeleteFunc(applications, func(a *application) bool {
		at := a.address()
		switch a.cluster = d.byAddress[at]; {
		case a.cluster != nil:
		case at.value == "":
			im.refuse(a, "it has no destination", "if it is a fragment, such as a Kustomize patch, import what the fragments render")
		case repourl.HasCredentials(at.value):
			im.refuse(a, "its server's URL holds credentials", "move them to the cluster's Secret")
		case im.fleet.HasInventory || im.fleet.File != "" && a.zone != "":
			im.refuseUnlisted(a)
		default:
			a.cluster = d.add(im.identify(at))
		}
		return a.cluster == nil
	})
	if im.fleet.HasInventory {
		return applications, d.all
	}
	if !slices.ContainsFunc(d.all, func(c *cluster) bool { return c.zone != im.zone }) {
		for _, secret := range im.secrets {
			if at := (address{im.zone, "server", secret.Server}); d.byAddress[at] == nil {
				d.add(im.identify(at))
			}
		}
	}
	nameClusters(d.all, applications)
	return applications, d.all
}

func (im *importer) refuseUnlisted(a *application) {
	at := a.address()
	reason := im.fleet.File + " lists no cluster with the " + at.key + " " + at.value
	if at.zone != "" {
		reason += " in the zone " + at.zone
	}
	im.refuse(a, reason, "add it there; or pass --zone, if it is in one; "+
		"or add the cluster Secrets to the input, which tie names to servers")
}

// inventory lists the clusters for a new fleet file, each addressed as most of its Applications do.
func inventory(clusters []*cluster, applications []*application) *jsondoc.Node {
	leadOfName := map[*cluster]int{}
	for _, a := range applications {
		leadOfName[a.cluster] += map[string]int{"name": 1, "server": -1}[a.address().key]
	}
	var all *jsondoc.Node
	for _, c := range clusters {
		c.listed = new(argo.Destination).WithServer(jsondoc.NewString(c.server))
		if leadOfName[c] > 0 {
			c.listed = new(argo.Destination).WithName(jsondoc.NewString(c.argoName))
		}
		var labels *jsondoc.Node
		for key, value := range c.labels {
			labels = labels.With(key, jsondoc.NewString(value))
		}
		entry := jsondoc.NewObject(jsondoc.M("labels", labels))
		if c.listed.Name().Str() != c.name {
			entry = entry.With("destination", c.listed.Node())
		}
		if c.zone != "" {
			entry = entry.With("zone", jsondoc.NewString(c.zone))
		}
		all = all.With(c.name, entry)
	}
	return all
}
