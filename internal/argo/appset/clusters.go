package appset

import (
	"errors"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// SecretTypeLabel has the value "cluster" on the Secret of a cluster.
const SecretTypeLabel = "argocd.argoproj.io/secret-type"

// unknownServer keeps servers apart as merge keys, and betrays a template that prints one.
const unknownServer = "server-unknown-to-the-fleet-file."

// Cluster is what the cluster generator sees of a cluster. It has no place for credentials.
type Cluster struct {
	Name, Server, Project string
	Labels, Annotations   map[string]string
	// FromFleet marks a cluster whose annotations, and perhaps whose server, are not known.
	FromFleet bool
}

// Local is the cluster that Argo CD runs in, as it is known without a Secret.
var Local = Cluster{Name: names.InCluster, Server: names.InClusterServer}

// ErrNoClusters is the error for a cluster generator that was given a nil list of clusters.
var ErrNoClusters = errors.New("it has a cluster generator, and no clusters are known")

func (e *expander) matchingClusters(g *clusterGenerator) ([]params, error) {
	if e.clusters == nil {
		return nil, ErrNoClusters
	}
	if len(e.clusters) > 0 && e.clusters[0].FromFleet && e.set.Mentions("metadata.annotations") {
		return nil, errors.New("it uses clusters' annotations, which a fleet file does not hold")
	}
	selector, err := parseSelector(g.Selector)
	if err != nil {
		return nil, err
	}
	var rows []params
	for _, cluster := range e.clusters {
		if selector.matches(cluster.Labels) {
			rows = append(rows, e.clusterParams(cluster))
		}
	}
	// Without a Secret the local cluster has no labels, so any selector leaves it out.
	hasSecret := slices.ContainsFunc(e.clusters, func(c Cluster) bool { return c.Server == Local.Server })
	if len(selector) == 0 && !hasSecret {
		row := e.clusterParams(Local)
		delete(row, "metadata")
		rows = append(rows, row)
	}
	for _, row := range rows {
		if err := e.addValues(row, g.Values); err != nil {
			return nil, err
		}
	}
	if g.FlatList {
		return []params{{"clusters": rows}}, nil
	}
	return rows, nil
}

func (e *expander) clusterParams(c Cluster) params {
	row := params{"name": c.Name, "nameNormalized": normalize(c.Name), "server": c.Server, "project": c.Project}
	if c.Server == "" {
		row["server"] = unknownServer + c.Name
	}
	metadata := params{}
	if e.goTemplate {
		row["metadata"] = metadata
	}
	for field, entries := range map[string]map[string]string{"labels": c.Labels, "annotations": c.Annotations} {
		if !e.goTemplate {
			for key, value := range entries {
				row["metadata."+field+"."+key] = value
			}
		} else if len(entries) > 0 {
			metadata[field] = maps.Clone(entries)
		}
	}
	return row
}

// addValues fills each of the generator's values from the cluster's parameters, never from another value.
func (e *expander) addValues(row params, values map[string]string) error {
	filled := map[string]string{}
	for key, value := range values {
		text, err := e.text(value, row)
		if err != nil {
			return err
		}
		filled[key] = text
	}
	if !e.goTemplate {
		for key, text := range filled {
			row["values."+key] = text
		}
	} else if len(filled) > 0 {
		row["values"] = filled
	}
	return nil
}
