package compare

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// group is one app's changes on the clusters where they are alike. The first stands for all.
type group struct {
	*Change
	Members []*Change
}

// fold groups the changes, with what a reviewer must not miss first.
func (r *Report) fold() []*group {
	var groups []*group
	byKey := map[string]*group{}
	for _, c := range r.Changes() {
		key := c.foldKey()
		if byKey[key] == nil {
			byKey[key] = &group{Change: c}
			groups = append(groups, byKey[key])
		}
		byKey[key].Members = append(byKey[key].Members, c)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.urgency(), b.urgency()) })
	return groups
}

func (c *Change) urgency() int {
	return slices.Index([]bool{c.Failed(), c.Deletes(), c.Action == Removed, c.Action == Renamed,
		c.Action == Changed, true}, true)
}

// digest matches the checksum annotations by which charts restart pods. They differ wherever names do.
var digest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(checksum\S*: "?)[0-9a-f]{32,}`) })

// foldKey is equal for changes that differ only in the Application's name, in checksums and in unchanged lines.
func (c *Change) foldKey() string {
	if c.Cluster == "" {
		return fmt.Sprintf("%q", []string{c.Kind, c.Name, c.Zone})
	}
	var rendered strings.Builder
	if w := c.Workloads; w != nil {
		fmt.Fprintf(&rendered, "%q %q %q\n", w.Error, w.BaseError, w.NotRendered)
		for _, r := range w.Resources {
			fmt.Fprintln(&rendered, r.Action, r.Group, r.Kind, r.Namespace, r.Name, r.Fate)
			for line := range strings.Lines(r.Diff) {
				if line[0] != ' ' {
					rendered.WriteString(line)
				}
			}
		}
	}
	workloads := digest().ReplaceAllString(strings.ReplaceAll(rendered.String(), c.Name, "\x00"), "$1")
	return fmt.Sprintf("%#v", []any{c.Action, c.File, c.App, c.Item, c.Fields, c.Files, c.Effects, workloads})
}

// Clusters lists the group's.
func (g *group) Clusters() []string {
	var clusters []string
	for _, c := range g.Members {
		if c.Cluster != "" {
			clusters = append(clusters, c.Cluster)
		}
	}
	return clusters
}

func (g *group) title(limit int) string {
	if clusters := g.Clusters(); len(clusters) > 0 {
		return g.Subject() + " on " + text.Some(clusters, limit)
	}
	return g.Subject()
}

// caption introduces the group's objects.
func (g *group) caption() string {
	if len(g.Members) > 1 {
		return fmt.Sprintf("%s (shown for %s)", g.title(maxNamed), g.Cluster)
	}
	return g.title(maxNamed)
}
