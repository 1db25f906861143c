package diff

import (
	"cmp"
	_ "embed" // the page's template and style
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

type page struct {
	*Report
	Style    template.CSS
	Script   template.JS
	Columns  []column
	Rows     []*row
	Sections []*group
	// Quiet counts the rows in which nothing changes.
	Quiet int
}

type column struct{ Name, Stage, Zone string }

type row struct {
	Name    string
	Changed bool
	// Cells has an entry for each column. A cluster can lose one Application of an app and gain another.
	Cells [][]cell
}

type cell struct {
	*Change
	// Section is the id of the change's part of the page, or "".
	Section string
}

// WriteHTML writes one page that needs no other file and no network.
func (r *Report) WriteHTML(w io.Writer) error {
	parsed, err := template.New("page").Funcs(template.FuncMap{"lines": diffLinesOf, "section": sectionID, "plural": diag.Plural}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := &page{Report: r, Style: template.CSS(pageStyle), Script: template.JS(pageScript), Columns: r.columns(), Sections: r.fold()}
	p.addRows()
	return parsed.Execute(w, p)
}

func sectionID(index int) string { return fmt.Sprint("change-", index+1) }

// columns follow the fleet's stages, as those of list do.
func (r *Report) columns() []column {
	fleet, byName := r.head.Fleet, map[string]column{}
	for _, c := range r.All {
		if c.Cluster != "" {
			byName[c.Cluster] = column{Name: c.Cluster, Zone: c.Zone}
		}
	}
	columns := slices.SortedFunc(maps.Values(byName), func(a, b column) int {
		return cmp.Or(cmp.Compare(fleet.StageOf(a.Name), fleet.StageOf(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	for i, c := range columns {
		if stage := fleet.StageOf(c.Name); stage < len(fleet.Stages) && fleet.Stages[stage].Name != c.Name {
			columns[i].Stage = fleet.Stages[stage].Name
		}
	}
	return columns
}

func (p *page) addRows() {
	sections, positions := map[*Change]string{}, map[string]int{}
	for i, g := range p.Sections {
		for _, c := range g.Members {
			sections[c] = sectionID(i)
		}
	}
	for i, c := range p.Columns {
		positions[c.Name] = i
	}
	for _, c := range p.All {
		if c.Cluster == "" {
			continue
		}
		if len(p.Rows) == 0 || p.Rows[len(p.Rows)-1].Name != c.Subject() {
			p.Rows = append(p.Rows, &row{Name: c.Subject(), Cells: make([][]cell, len(p.Columns))})
		}
		last, at := p.Rows[len(p.Rows)-1], positions[c.Cluster]
		last.Cells[at] = append(last.Cells[at], cell{c, sections[c]})
		last.Changed = last.Changed || c.Action != Unchanged
	}
	for _, r := range p.Rows {
		if !r.Changed {
			p.Quiet++
		}
	}
}

// Text says in a word or two what happens in the cell.
func (c cell) Text() string {
	switch {
	case c.Failed():
		return "fails"
	case c.Action == Unchanged:
		return cmp.Or(text.Cut(c.After.Placement.ChartRevision, 16), "in place")
	case c.Action == Removed || c.Action == Renamed:
		return string(c.Action)
	case c.Headline() != "":
		return text.Cut(c.Headline(), 36)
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

func diffLinesOf(diff string) []diffLine {
	var lines []diffLine
	for line := range strings.Lines(diff) {
		lines = append(lines, diffLine{map[byte]string{'+': "ins", '-': "del", '@': "at"}[line[0]], diag.Printable(strings.TrimSuffix(line, "\n"))})
	}
	return lines
}

// StartsOpen keeps whole objects and long diffs folded.
func (r Resource) StartsOpen() bool {
	return r.Action == Changed && strings.Count(r.Diff, "\n") <= 80
}
