package appset

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// SecretTypeLabel has the value "cluster" on the Secret of a cluster.
const SecretTypeLabel = "argocd.argoproj.io/secret-type"

// unknownServer keeps servers apart as merge keys, and betrays a template that prints one.
const unknownServer = "server-unknown-to-the-fleet-file."

// Cluster is what the cluster generator sees of a cluster. It has no place for credentials.
type Cluster struct {
	Name, Server, Project string
	// Namespace is the Secret's.
	Namespace           string
	Labels, Annotations map[string]string
	// KubeVersion is known only to Argo CD's API.
	KubeVersion string
	// FromFleet marks a cluster whose annotations, and perhaps whose server, are not known.
	FromFleet bool
}

// Local is the cluster that Argo CD runs in, as it is known without a Secret.
var Local = Cluster{Name: names.InCluster, Server: names.InClusterServer}

// ErrNoClusters is the error for a cluster generator that was given a nil list of clusters.
var ErrNoClusters = errors.New("it has a cluster generator, and no clusters are known")

func (e *expander) knowsOnlyFleet() bool { return len(e.Clusters) > 0 && e.Clusters[0].FromFleet }

func (e *expander) matchingClusters(g *clusterGenerator) ([]row, error) {
	if e.Clusters == nil {
		return nil, ErrNoClusters
	}
	if e.knowsOnlyFleet() && usesAnnotations.MatchString(e.set.text) {
		return nil, errors.New("it uses clusters' annotations, which a fleet file does not hold")
	}
	// Without a Secret the local cluster has no labels, so any selector leaves it out.
	needsSecret := len(g.Selector.MatchLabels)+len(g.Selector.MatchExpressions) > 0
	delete(g.Selector.MatchLabels, SecretTypeLabel) // the controller sets it
	selector, err := metav1.LabelSelectorAsSelector(&g.Selector)
	if err != nil {
		return nil, err
	}
	origin := Origin{ByLabels: true, Selector: withoutSecretType(selector), NeedsSecret: needsSecret}
	var rows []row
	named := map[string]bool{}
	for _, cluster := range e.Clusters {
		if !selector.Matches(labels.Set(cluster.Labels)) {
			continue
		}
		if named[cluster.Name] {
			return nil, fmt.Errorf("two cluster Secrets have the name %q, and the controller takes either",
				cluster.Name)
		}
		origin.Cluster = &cluster
		named[cluster.Name], rows = true, append(rows, row{e.clusterParams(cluster), origin})
	}
	if !needsSecret && !slices.ContainsFunc(e.Clusters, func(c Cluster) bool { return c.Server == Local.Server }) {
		local := e.clusterParams(Local)
		delete(local, "metadata")
		origin.Cluster = &Local
		rows = append(rows, row{local, origin})
	}
	all := make([]params, len(rows))
	for i, r := range rows {
		all[i], err = r.params, cmp.Or(err, e.addValues(r.params, g.Values))
	}
	if g.FlatList {
		rows = []row{{params: params{"clusters": all}}}
	}
	return rows, err
}

// usesAnnotations finds .metadata.annotations, and the same by way of index, dig or get.
var usesAnnotations = regexp.MustCompile(`metadata\.annotations|\\"annotations\\"`)

func withoutSecretType(selector labels.Selector) string {
	requirements, _ := selector.Requirements()
	var texts []string
	for _, r := range requirements {
		if r.Key() != SecretTypeLabel {
			texts = append(texts, r.String())
		}
	}
	return strings.Join(texts, ",")
}

func (e *expander) clusterParams(c Cluster) params {
	p := params{
		"name": e.mark(MarkName, c.Name), "nameNormalized": e.mark(MarkName, normalize(c.Name)),
		"server": e.mark(MarkServer, cmp.Or(c.Server, unknownServer+c.Name)), "project": c.Project,
	}
	metadata := params{}
	add := func(field, mark string, entries map[string]string) {
		marked := make(map[string]string, len(entries))
		for key, value := range entries {
			if marked[key] = e.mark(mark+key, value); !e.goTemplate {
				p["metadata."+field+"."+key] = marked[key]
			}
		}
		if len(marked) > 0 {
			metadata[field] = marked
		}
	}
	add("labels", MarkLabel, c.Labels)
	add("annotations", MarkAnnotation, c.Annotations)
	if e.goTemplate {
		p["metadata"] = metadata
	}
	return p
}
