package compare

import (
	"cmp"
	_ "embed" // the page's templates
	"fmt"
	"html/template"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/page"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

//go:embed page.html
var pageTemplates string

// WriteHTML writes one page that needs no other file and no network.
func (r *Report) WriteHTML(w io.Writer) error {
	groups, later := r.fold(), r.later()
	firstLater, cells := len(groups), r.cells(groups)
	var laterImages []*imageMove
	if later != nil {
		groups, laterImages = append(groups, later.fold()...), later.imageMoves()
		cells = withForecast(cells, later.cells(groups))
	}
	return page.Write(w, pageTemplates, template.FuncMap{"lines": diffLinesOf, "section": sectionID}, struct {
		*Report
		Grid                *page.Grid
		Images, LaterImages []*imageMove
		// Sections are those of Later from the index FirstLater on.
		Sections   []*group
		Later      *Report
		FirstLater int
	}{r, page.NewGrid(r.head.Fleet, cells, "unchanged app"), r.imageMoves(), laterImages, groups, later, firstLater})
}

// withForecast adds the cells of what changes when promoted, in place of those that say that nothing does.
func withForecast(cells, later []page.Cell) []page.Cell {
	type identity struct{ name, zone string }
	changesLater := map[identity]bool{}
	for _, cell := range later {
		if !cell.Quiet {
			cell.Text += ", when promoted"
			cells, changesLater[identity{cell.Title, cell.Zone}] = append(cells, cell), true
		}
	}
	isReplaced := func(c page.Cell) bool { return c.Quiet && changesLater[identity{c.Title, c.Zone}] }
	return slices.DeleteFunc(cells, isReplaced)
}

func sectionID(index int) string { return fmt.Sprint("change-", index+1) }

func (r *Report) cells(groups []*group) []page.Cell {
	sections := map[*Change]string{}
	for i, g := range groups {
		for _, c := range g.Members {
			sections[c] = sectionID(i)
		}
	}
	var cells []page.Cell
	for _, c := range r.With(func(*expand.Object) bool { return true }) {
		if c.Cluster == "" {
			continue
		}
		cell := page.Cell{Row: c.Subject(), Cluster: c.Cluster, Zone: c.Zone, Text: c.inAWord(), Title: c.Name}
		if cell.Quiet = c.Action == Unchanged; !cell.Quiet {
			cell.Text, cell.Class, cell.Section = c.Action.Sign()+" "+cell.Text, string(c.Action), sections[c]
		}
		if c.Failed() || c.Deletes() {
			cell.Class = "danger"
		}
		if c.Deletes() {
			cell.Text += ", deletes"
		}
		cells = append(cells, cell)
	}
	return cells
}

func (c *Change) inAWord() string {
	switch {
	case c.Failed():
		return "fails"
	case c.Action == Unchanged:
		return cmp.Or(text.Cut(versions.Short(c.After.Placement.ChartRevision), 16), "in place")
	case c.Action == Removed || c.Action == Renamed:
		return string(c.Action)
	case c.Headline() != "":
		return text.Cut(c.Headline(), 36)
	case c.tagMoves() != "":
		return text.Cut(c.tagMoves(), 36)
	case c.changesOnlyValues():
		return "values"
	}
	return string(c.Action)
}

func (c *Change) changesOnlyValues() bool {
	return len(c.Fields)+len(c.Files) > 0 &&
		!slices.ContainsFunc(c.Fields, func(f Field) bool { return !strings.HasPrefix(f.Name, "source.helm.value") }) &&
		!slices.ContainsFunc(c.Files, func(f File) bool { return len(f.Keys) == 0 })
}

type diffLine struct{ Class, Text string }

func diffLinesOf(diff string) iter.Seq[diffLine] {
	classes := map[byte]string{'+': "ins", '-': "del", '@': "at"}
	return func(yield func(diffLine) bool) {
		for line := range strings.Lines(diff) {
			if !yield(diffLine{classes[line[0]], strings.TrimSuffix(line, "\n")}) {
				return
			}
		}
	}
}

// StartsOpen keeps whole objects and long diffs folded.
func (r Resource) StartsOpen() bool {
	return r.Action == Changed && strings.Count(r.Diff, "\n") <= 80
}
