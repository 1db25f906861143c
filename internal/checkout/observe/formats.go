package observe

import (
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/grid"
)

// problem is a cell that is not healthy. Cells with no Application to link to share one if their reason is the same,
// as those of a zone out of reach do.
type problem struct {
	*Cell
	cells []*Cell
}

func problemsOf(cells []*Cell) (problems []*problem) {
	shared := map[string]*problem{}
	for _, c := range cells {
		if c.State == live.Healthy {
			continue
		}
		if p := shared[c.Reason]; p != nil && p.State == c.State && c.live == nil && c.Link == "" {
			p.cells = append(p.cells, c)
			continue
		}
		problems = append(problems, &problem{c, []*Cell{c}})
		if c.live == nil && c.Link == "" {
			shared[c.Reason] = problems[len(problems)-1]
		}
	}
	return problems
}

// Names are those of the first few Applications.
func (p *problem) Names() string {
	const shown = 4
	all := make([]string, len(p.cells))
	for i, c := range p.cells {
		all[i] = c.Name
	}
	return text.Printable(text.Some(all, shown))
}

func (p *problem) line() string {
	line := fmt.Sprintf("%s: %s", p.Names(), p.State)
	for _, more := range [][2]string{{": ", p.Reason}, {" ", p.Link}} {
		if more[1] != "" {
			line += more[0] + more[1]
		}
	}
	return line + "\n"
}

// Reasons has a line for each of the cells that is not healthy.
func Reasons(cells []*Cell) string {
	var b strings.Builder
	for _, p := range problemsOf(cells) {
		b.WriteString(p.line())
	}
	return b.String()
}

// NoteLines has a line for each note.
func (r *Report) NoteLines() (lines string) {
	for _, note := range r.Notes {
		lines += "note: " + text.Printable(note) + "\n"
	}
	return lines
}

// Changes has a line for each cell that is not as in an earlier report, which may be nil.
func (r *Report) Changes(earlier *Report) string {
	type identity struct{ zone, name string }
	before := map[identity]*Cell{}
	if earlier != nil {
		for _, c := range earlier.Cells {
			before[identity{c.Zone, c.Name}] = c
		}
	}
	var lines strings.Builder
	var unwell []*Cell
	for _, c := range r.Cells {
		old := before[identity{c.Zone, c.Name}]
		delete(before, identity{c.Zone, c.Name})
		switch {
		case old != nil && old.State == c.State && old.Reason == c.Reason:
		case c.State == live.Healthy:
			fmt.Fprintf(&lines, "%s: %s\n", c.Name, c.State)
		default:
			unwell = append(unwell, c)
		}
	}
	if earlier != nil && len(r.faults) == 0 {
		for _, c := range earlier.Cells {
			if c.State == live.Orphan && before[identity{c.Zone, c.Name}] != nil {
				fmt.Fprintf(&lines, "%s: gone\n", text.Printable(c.Name))
			}
		}
	}
	lines.WriteString(Reasons(unwell))
	if earlier == nil || earlier.NoteLines() != r.NoteLines() {
		lines.WriteString(r.NoteLines())
	}
	return lines.String()
}

// grid is the table of list, with each cell's state.
func (r *Report) grid() *grid.Grid {
	cells := make(map[[2]string]*Cell, len(r.Cells))
	for _, c := range r.Cells {
		cells[[2]string{c.Cluster, c.Name}] = c
	}
	grid := grid.New(r.withUnread())
	for _, row := range grid.Apps {
		for cluster, cell := range row.Clusters {
			if c := cells[[2]string{cluster, cell.Application}]; c != nil {
				cell.State = string(c.State)
				row.Clusters[cluster] = cell
			}
		}
	}
	return grid
}

// Text is the report for a terminal of this width, with a paragraph below its table, unless that is "".
func (r *Report) Text(width int, paragraph string) string {
	if paragraph != "" {
		paragraph += "\n"
	}
	return r.grid().Text(width) + "\n" + paragraph + Reasons(r.Cells) + r.NoteLines() + r.Summary() + "\n"
}

// Markdown is the report for a job's summary or a pull request.
func (r *Report) Markdown() string {
	var list strings.Builder
	for _, p := range problemsOf(r.Cells) {
		names := text.EscapeMarkdown(p.Names())
		if p.Link != "" {
			names = fmt.Sprintf("[%s](<%s>)", names, p.Link)
		}
		fmt.Fprintf(&list, "- %s: **%s**: %s\n", names, p.State, text.EscapeMarkdown(p.Reason))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&list, "- Note: %s\n", text.EscapeMarkdown(note))
	}
	return strings.TrimRight(fmt.Sprintf("**%s**\n\n%s\n%s", r.Summary(), r.grid().Markdown(), &list), "\n") + "\n"
}
