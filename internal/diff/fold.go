package diff

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/diag"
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
	return slices.Index([]bool{c.Failed(), c.Deletes(), c.Action == Removed, c.Action == Renamed, c.Action == Changed, true}, true)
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

// How many names of a list are spelt out, and how many of a change's fields and files.
const (
	maxNamed   = 8
	maxDetails = 12
)

func some(items []string, limit int) string {
	if len(items) <= limit+1 {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Sign is the mark of an action in a list of changes.
func (a Action) Sign() string {
	return map[Action]string{Added: "+", Changed: "~", Renamed: ">", Removed: "-"}[a]
}

// Subject names the app, or the object of the fleet.
func (c *Change) Subject() string {
	switch {
	case c.App == "" && c.Zone != "":
		return fmt.Sprintf("%s %s in the zone %s", c.Kind, c.Name, c.Zone)
	case c.App == "":
		return c.Kind + " " + c.Name
	case c.Item != "":
		return fmt.Sprintf("%s (%s)", c.App, c.Item)
	}
	return c.App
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
		return g.Subject() + " on " + some(clusters, limit)
	}
	return g.Subject()
}

// Headline is the move of the chart's revision, if there is one.
func (c *Change) Headline() string {
	for _, f := range c.Fields {
		if f.Name == revisionField && (c.Action == Added || c.Action == Removed) {
			return f.From + f.To
		} else if f.Name == revisionField {
			return f.move()
		}
	}
	return ""
}

func (f Field) move() string {
	return cmp.Or(brief(f.From), "(none)") + " → " + cmp.Or(brief(f.To), "(none)")
}

func brief(text string) string {
	const longest = 120
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}

func (f Field) String() string {
	var parts []string
	if len(f.Adds) > 0 {
		parts = append(parts, "adds "+some(f.Adds, maxNamed))
	}
	if len(f.Drops) > 0 {
		parts = append(parts, "drops "+some(f.Drops, maxNamed))
	}
	if f.Hidden {
		parts = append(parts, "changed")
	}
	return f.Name + ": " + cmp.Or(strings.Join(parts, "; "), f.move())
}

func (f File) String() string {
	if len(f.Keys) > 0 {
		return fmt.Sprintf("%s %s: %s", f.Path, f.Action, some(f.Keys, maxNamed))
	}
	return fmt.Sprintf("%s %s", f.Path, f.Action)
}

// Details are the fields and files in words, without the headline.
func (c *Change) Details() []string {
	var lines []string
	for _, f := range c.Fields {
		if f.Name != revisionField {
			lines = append(lines, f.String())
		}
	}
	for _, f := range c.Files {
		lines = append(lines, f.String())
	}
	return lines
}

func (c *Change) someDetails() []string {
	lines := c.Details()
	if len(lines) <= maxDetails+1 {
		return lines
	}
	return append(lines[:maxDetails], fmt.Sprintf("and %d more", len(lines)-maxDetails))
}

// Problems say why the objects shown are not all that there is to see.
func (w *Workloads) Problems() []string {
	if w == nil {
		return nil
	}
	var lines []string
	if w.Error != "" {
		lines = append(lines, "FAILS TO RENDER: "+w.Error)
	}
	if w.BaseError != "" {
		lines = append(lines, "not compared, since it fails to render at the base: "+w.BaseError)
	}
	for _, part := range w.NotRendered {
		lines = append(lines, "not rendered, so not compared: "+part)
	}
	return lines
}

// Tally counts the objects that differ. It is "" where nothing is known of them.
func (w *Workloads) Tally() string {
	if w == nil || len(w.Resources) == 0 && len(w.Problems()) > 0 {
		return ""
	}
	counts := map[string]int{}
	for _, r := range w.Resources {
		counts[r.Verdict()]++
	}
	var parts []string
	for _, verdict := range []string{string(Added), string(Changed), string(Deleted), string(Unpruned), string(LeftRunning)} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	tally := "objects: " + cmp.Or(strings.Join(parts, ", "), "none differ")
	if w.Random > 0 {
		tally += fmt.Sprintf(" (%s not compared)", diag.Plural(w.Random, "random value"))
	}
	return tally
}

// Verdict is the action, or the fate of an object that is removed.
func (r Resource) Verdict() string { return cmp.Or(string(r.Fate), string(r.Action)) }

// Title names the object.
func (r Resource) Title() string {
	return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

// Caption introduces the group's objects.
func (g *group) caption() string {
	if len(g.Members) > 1 {
		return fmt.Sprintf("%s (shown for %s)", g.title(maxNamed), g.Cluster)
	}
	return g.title(maxNamed)
}
