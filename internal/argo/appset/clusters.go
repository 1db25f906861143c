package appset

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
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

// ErrNoClusters is the error for a cluster generator that was given a nil list of clusters.
var ErrNoClusters = errors.New("it has a cluster generator, and no clusters are known")

func (e *expander) matchingClusters(generator *jsondoc.Node) ([]params, error) {
	if e.clusters == nil {
		return nil, ErrNoClusters
	}
	if len(e.clusters) > 0 && e.clusters[0].FromFleet && strings.Contains(e.set.Get("spec").JSON(), "metadata.annotations") {
		return nil, errors.New("it uses clusters' annotations, which a fleet file does not hold")
	}
	selector, err := parseSelector(generator.Get("selector"))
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
	if len(selector) == 0 && !slices.ContainsFunc(e.clusters, func(c Cluster) bool { return c.Server == names.InClusterServer }) {
		rows = append(rows, params{"name": names.InCluster, "nameNormalized": names.InCluster, "server": names.InClusterServer, "project": ""})
	}
	for _, row := range rows {
		if err := e.addValues(row, generator.Get("values")); err != nil {
			return nil, err
		}
	}
	if generator.Get("flatList").IsTrue() {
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
func (e *expander) addValues(row params, values *jsondoc.Node) error {
	filled := map[string]string{}
	for key, value := range values.All() {
		text, err := e.text(value.Text, row)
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
