package grid

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

const noCell = "-"

// textColumn is a column as text. It may stand for several clusters that are alike in every row.
type textColumn struct {
	clusters []string
	stage    string
	cells    []string
}

func (s textColumn) header() string {
	if len(s.clusters) > 1 {
		return fmt.Sprintf("%s +%d", s.clusters[0], len(s.clusters)-1)
	}
	return s.clusters[0]
}

func (s textColumn) width() int {
	width := text.Width(s.header())
	for _, cell := range s.cells {
		width = max(width, text.Width(cell))
	}
	return width
}

// Label tells a row from the others.
func (g *Grid) Label(i int) string {
	row := g.Apps[i]
	sharesName := func(j int) bool {
		return j >= 0 && j < len(g.Apps) && g.Apps[j].App == row.App && g.Apps[j].File != row.File
	}
	if row.Item != "" {
		return row.App + " [" + row.Item + "]"
	} else if sharesName(i-1) || sharesName(i+1) {
		return row.App + " (" + row.File + ")"
	}
	return row.App
}

func (g *Grid) textColumns() (apps textColumn, clusters []textColumn) {
	apps.clusters = []string{"APP"}
	for i := range g.Apps {
		apps.cells = append(apps.cells, text.Printable(g.Label(i)))
	}
	for _, column := range g.Clusters {
		s := textColumn{clusters: []string{column.Name}, stage: column.Stage,
			cells: slices.Repeat([]string{noCell}, len(g.Apps))}
		for i, row := range g.Apps {
			if cell, has := row.Clusters[column.Name]; has {
				s.cells[i] = cell.textAbout(g.shows)
			}
		}
		clusters = append(clusters, s)
	}
	return apps, clusters
}

// layOut keeps many clusters readable: if they do not fit, alike ones share a column,
// and the rest wrap into further tables.
func layOut(columns []textColumn, room int, size func(textColumn) int) (tables [][]textColumn, notes []string) {
	total := 0
	for _, s := range columns {
		total += size(s)
	}
	if total > room {
		columns = fold(columns)
	}
	used := room
	for _, s := range columns {
		if used += size(s); used > room {
			tables, used = append(tables, nil), size(s)
		}
		tables[len(tables)-1] = append(tables[len(tables)-1], s)
		if len(s.clusters) > 1 {
			notes = append(notes, s.header()+": also "+strings.Join(s.clusters[1:], ", "))
		}
	}
	return tables, notes
}

func fold(columns []textColumn) []textColumn {
	var folded []textColumn
	for _, s := range columns {
		isAlike := func(other textColumn) bool { return other.stage == s.stage && slices.Equal(other.cells, s.cells) }
		if i := slices.IndexFunc(folded, isAlike); i >= 0 {
			folded[i].clusters = append(folded[i].clusters, s.clusters...)
		} else {
			folded = append(folded, s)
		}
	}
	return folded
}

// lines are a table's header and the rows that have something in it.
func lines(apps textColumn, table []textColumn) [][]string {
	all := [][]string{{apps.header()}}
	for _, s := range table {
		all[0] = append(all[0], s.header())
	}
	for i, app := range apps.cells {
		line := []string{app}
		for _, s := range table {
			line = append(line, s.cells[i])
		}
		if slices.ContainsFunc(line[1:], func(cell string) bool { return cell != noCell }) {
			all = append(all, line)
		}
	}
	return all
}

// Text is the grid for a terminal of this width.
func (g *Grid) Text(width int) string {
	if len(g.Apps) == 0 {
		return g.emptyText() + "\n"
	}
	const gap = 2
	apps, clusters := g.textColumns()
	tables, notes := layOut(clusters, width-apps.width(), func(s textColumn) int { return s.width() + gap })
	var b strings.Builder
	for _, table := range tables {
		b.WriteString(text.Align(lines(apps, table)) + "\n")
	}
	for _, note := range append(notes, g.reasons()...) {
		b.WriteString(wrap(note, width))
	}
	return b.String() + g.legend() + "\n"
}

// Markdown is the grid for a pull request or a wiki.
func (g *Grid) Markdown() string {
	if len(g.Apps) == 0 {
		empty := g.emptyText()
		return strings.ToUpper(empty[:1]) + empty[1:] + ".\n"
	}
	const maxColumns = 8
	apps, clusters := g.textColumns()
	tables, notes := layOut(clusters, maxColumns, func(textColumn) int { return 1 })
	var b strings.Builder
	for _, table := range tables {
		for i, line := range lines(apps, table) {
			for _, cell := range line {
				b.WriteString("| " + text.EscapeMarkdown(cell) + " ")
			}
			if b.WriteString("|\n"); i == 0 {
				b.WriteString(strings.Repeat("|---", len(line)) + "|\n")
			}
		}
		b.WriteString("\n")
	}
	for _, note := range append(notes, g.reasons()...) {
		b.WriteString(text.EscapeMarkdown(note) + "\n\n")
	}
	return b.String() + g.legend() + "\n"
}

func wrap(note string, width int) string {
	wrapped, line := "", ""
	for word := range strings.FieldsSeq(note) {
		if line != "" && text.Width(line+word) > width {
			wrapped, line = wrapped+strings.TrimRight(line, " ")+"\n", "  "
		}
		line += word + " "
	}
	return wrapped + strings.TrimRight(line, " ") + "\n"
}
