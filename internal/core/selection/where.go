package selection

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Group is the clusters that one argument names.
type Group struct {
	// Typed is the argument, for messages.
	Typed string
	// Clusters are sorted by name.
	Clusters []*config.Cluster
	// Literal marks the name of one cluster. Without an inventory, that may be one that no file names yet.
	Literal bool
	// Matches are label selectors that take just these clusters, and any that join them. The first is preferred.
	// Only a stage or a selector has any.
	Matches []string
	// Optional says that the stage may be empty.
	Optional bool
}

// Has reports whether the cluster is in the group.
func (g Group) Has(cluster string) bool {
	_, found := slices.BinarySearchFunc(g.Clusters, cluster, func(c *config.Cluster, name string) int {
		return strings.Compare(c.Name, name)
	})
	return found
}

// ClusterNames lists the inventory, or without one the clusters that app files name.
func ClusterNames(result *expand.Result) []string {
	if result.Fleet.HasInventory {
		return result.Fleet.ClusterNames()
	}
	var named []string
	for _, app := range result.Apps {
		for _, entry := range app.Entries {
			named = append(named, entry.Cluster)
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// WhereNames lists the clusters and the stages.
func WhereNames(result *expand.Result) []string {
	return append(ClusterNames(result), result.Fleet.StageNames()...)
}

func clustersWith(result *expand.Result, keep func(*config.Cluster) bool) []*config.Cluster {
	var clusters []*config.Cluster
	for _, name := range ClusterNames(result) {
		if c := result.Fleet.ClusterNamed(name, diag.Pos{}); keep(c) {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

// Where gives a group for each cluster, stage or glob. A cluster wins over a stage of the same name.
// A label selector narrows them, or with none is the only group. No group is empty.
func Where(result *expand.Result, typed []string, selector string) ([]Group, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, &Error{fmt.Sprintf("%q is not a label selector: %v", selector, err), `write it like env=prod`}
	}
	var groups []Group
	for _, text := range typed {
		group, err := find(result, text)
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	if selector == "" {
		return groups, nil
	}
	if len(typed) == 0 {
		all := clustersWith(result, func(*config.Cluster) bool { return true })
		groups = []Group{{Typed: selector, Clusters: all}}
		if result.Fleet.HasInventory {
			groups[0].Matches = []string{""}
		}
	}
	for i := range groups {
		g := &groups[i]
		g.Clusters = slices.DeleteFunc(g.Clusters, func(c *config.Cluster) bool { return !c.Matches(parsed) })
		for j, match := range g.Matches {
			g.Matches[j] = Both(match, selector)
		}
	}
	if groups = slices.DeleteFunc(groups, func(g Group) bool { return len(g.Clusters) == 0 }); len(groups) == 0 {
		return nil, &Error{fmt.Sprintf("the selector %q matches no cluster", selector),
			"check it against the labels in the fleet's inventory"}
	}
	return groups, nil
}

// Both is the label selector that takes what two others both take.
func Both(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "," + b
}

func find(result *expand.Result, typed string) (Group, error) {
	fleet := result.Fleet
	group := Group{Typed: typed}
	stage := slices.Index(fleet.StageNames(), typed)
	switch isCluster := slices.Contains(ClusterNames(result), typed); {
	case !isCluster && stage >= 0:
		group = Stage(result, stage)
	case !isCluster && IsGlob(typed):
		group.Clusters = clustersWith(result, func(c *config.Cluster) bool {
			return config.NameGlobs{typed}.Take(c.Name)
		})
	case !isCluster && CheckNewCluster(typed) != nil:
		return group, CheckNewCluster(typed)
	case !isCluster && fleet.HasInventory:
		return group, &Error{fmt.Sprintf("the inventory in %s has no cluster %q", fleet.File, typed),
			diag.Suggest(typed, WhereNames(result))}
	default:
		group.Clusters, group.Literal = []*config.Cluster{fleet.ClusterNamed(typed, diag.Pos{})}, true
	}
	if len(group.Clusters) == 0 {
		return group, &Error{fmt.Sprintf("%q matches no cluster", typed), diag.Suggest(typed, ClusterNames(result))}
	}
	return group, nil
}

// CheckNewCluster refuses a list that would otherwise be taken for the name of one cluster.
func CheckNewCluster(typed string) error {
	if !strings.Contains(typed, ",") {
		return nil
	}
	apart := strings.Fields(strings.ReplaceAll(typed, ",", " "))
	return &Error{fmt.Sprintf("there is no cluster %q", typed),
		"write the names with no commas: " + strings.Join(apart, " ")}
}

// Stage is the group of one of the fleet's stages.
func Stage(result *expand.Result, index int) Group {
	fleet, stage := result.Fleet, result.Fleet.Stages[index]
	group := Group{Typed: stage.Name, Optional: stage.Match.Optional}
	group.Clusters = clustersWith(result, func(c *config.Cluster) bool { return fleet.StageOf(c.Name) == index })
	// The label fails where clusters set their own, and the stage's match where an earlier stage takes some of it.
	for _, match := range []string{config.StageLabel + "=" + names.LabelValue(stage.Name), stage.Match.Text.Str()} {
		selector, err := labels.Parse(match)
		differs := func(c *config.Cluster) bool { return c.Matches(selector) != group.Has(c.Name) }
		if err == nil && fleet.HasInventory && !slices.ContainsFunc(fleet.Clusters, differs) {
			group.Matches = append(group.Matches, match)
		}
	}
	return group
}

// Clusters names the clusters of Where's groups, each once, in the order of the stages.
func Clusters(result *expand.Result, typed []string, selector string) ([]string, error) {
	groups, err := Where(result, typed, selector)
	var clusters []string
	for _, group := range groups {
		for _, cluster := range group.Clusters {
			clusters = append(clusters, cluster.Name)
		}
	}
	slices.SortFunc(clusters, result.Fleet.CompareClusters)
	return slices.Compact(clusters), err
}
