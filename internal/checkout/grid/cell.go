package grid

import (
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// Text is the cell in a table.
func (c Cell) Text() string { return c.textAbout(releases) }

func (c Cell) textAbout(shows subject) string {
	if !c.Enabled {
		return "disabled"
	}
	var parts []string
	switch shows {
	case releases:
		parts = c.release()
	case lags:
		parts = c.lag()
	case updates:
		for _, update := range c.Outdated {
			parts = append(parts, update.Chart+" "+update.Version+" → "+update.Newest)
		}
	}
	line := strings.Join(parts, ", ")
	var marks []string
	if word := c.Word(); word != "" && c.State == "" { // a live state says more
		marks = append(marks, word)
	}
	if c.Frozen != "" {
		marks = append(marks, "frozen")
	} else if c.Paused {
		marks = append(marks, "paused")
	}
	if len(marks) > 0 {
		line += " (" + strings.Join(marks, ", ") + ")"
	}
	return text.Printable(strings.TrimSpace(c.State + " " + line))
}

func (c Cell) release() []string {
	arrow := func(ahead string) string {
		if ahead == "" {
			return ""
		}
		return "↓"
	}
	parts := []string{versions.Short(c.ChartRevision) + arrow(c.Behind)}
	if c.ValuesRevision != "" {
		parts[0] += " / " + versions.Short(c.ValuesRevision)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Images)) {
		parts = append(parts, name+"="+shortTag(c.Images[name])+arrow(c.ImagesBehind[name]))
	}
	return parts
}

func (c Cell) lag() (parts []string) {
	if c.Behind != "" {
		parts = append(parts, c.ChartRevision+" → "+c.Behind)
	}
	for _, name := range slices.Sorted(maps.Keys(c.ImagesBehind)) {
		parts = append(parts, name+"="+shortTag(c.Images[name])+" → "+shortTag(c.ImagesBehind[name]))
	}
	return parts
}

func shortTag(tag string) string {
	tag, digest := versions.SplitDigest(tag)
	return versions.JoinImage(versions.Short(tag), "", versions.Short(strings.TrimPrefix(digest, "sha256:")))
}

func (g *Grid) emptyText() string {
	return [...]string{
		releases: "no app is on any cluster", lags: "nothing is behind", updates: "no newer chart is known",
	}[g.shows]
}

func (g *Grid) legend() string {
	switch g.shows {
	case lags:
		return "what it has → what another cluster has"
	case updates:
		return "chart and version → the newest in its repository"
	}
	for _, row := range g.Apps {
		for _, cell := range row.Clusters {
			if len(cell.Images) > 0 {
				return "chart revision / values revision, image=tag; ↓ behind another cluster"
			}
		}
	}
	return "chart revision / values revision; ↓ behind a higher version on another cluster"
}

// reasons give each reason for a freeze or a hold once, with the clusters where it applies.
func (g *Grid) reasons() []string {
	return append(g.reasonsFor("frozen", func(c Cell) string { return c.Frozen }),
		g.reasonsFor("held", func(c Cell) string {
			if c.State != "" {
				return ""
			}
			return c.Held
		})...)
}

func (g *Grid) reasonsFor(word string, reasonOf func(Cell) string) (notes []string) {
	const maxNamed = 8
	clusters := map[string][]string{}
	for _, column := range g.Clusters {
		for _, row := range g.Apps {
			if reason := reasonOf(row.Clusters[column.Name]); reason != "" {
				clusters[reason] = append(clusters[reason], column.Name)
			}
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(clusters)) {
		notes = append(notes,
			word+" on "+text.Some(slices.Compact(clusters[reason]), maxNamed)+": "+text.Printable(reason))
	}
	return notes
}
