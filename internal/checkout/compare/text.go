package compare

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// Headline sums the report up in one line.
func (r *Report) Headline() string {
	s := r.Summary()
	var parts []string
	for i, count := range []int{s.Added, s.Changed, s.Renamed, s.Removed} {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, []Action{Added, Changed, Renamed, Removed}[i]))
		}
	}
	line := cmp.Or(strings.Join(parts, ", "), "No changes")
	if s.Deleting > 0 {
		line += fmt.Sprintf("; %d with DELETIONS", s.Deleting)
	}
	if s.Failed > 0 {
		line += fmt.Sprintf("; %d FAILING to render", s.Failed)
	}
	if later := r.later(); later != nil {
		line += ". When promoted: " + later.Headline()
	}
	return line
}

// The colours of a terminal.
const (
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

type textWriter struct {
	strings.Builder
	colour bool
}

func (w *textWriter) line(colour, line string) {
	if line = text.Printable(line); w.colour && colour != "" {
		line = "\x1b[" + colour + "m" + line + "\x1b[0m"
	}
	w.WriteString(line + "\n")
}

// Text writes the headline, then a few lines for each change, then the objects' diffs.
func (r *Report) Text(colour bool) string {
	w := &textWriter{colour: colour}
	w.line(bold, r.Headline())
	for _, notice := range r.Notices {
		w.line(yellow, "note: "+notice)
	}
	w.changes(r)
	if later := r.later(); later != nil {
		w.line("", "")
		w.line(bold, whenPromoted)
		w.changes(later)
	}
	return w.String()
}

// whenPromoted heads the second part of a report.
const whenPromoted = "When promoted"

func (w *textWriter) changes(r *Report) {
	for i, image := range r.imageMoves() {
		if i == 0 {
			w.line("", "")
			w.line(bold, "Images")
		}
		w.line("", "    "+image.Move+"  ("+image.Where()+")")
	}
	groups := r.fold()
	if len(groups) > 0 {
		w.line("", "")
	}
	for _, g := range groups {
		w.summarise(g)
	}
	for _, g := range groups {
		if g.Workloads != nil && len(g.Workloads.Resources) > 0 {
			w.line("", "")
			w.line(bold, "=== "+g.caption())
			w.entries(g.Workloads.Entries())
		}
	}
}

func (w *textWriter) summarise(g *group) {
	title := g.Action.Sign() + " " + g.title(math.MaxInt-1)
	if headline := g.Headline(); headline != "" {
		title += ": " + headline
	}
	w.line(map[Action]string{Added: green, Changed: cyan, Renamed: yellow, Removed: red}[g.Action], title)
	for _, detail := range g.someDetails() {
		w.line("", "    "+detail)
	}
	for _, effect := range g.Effects {
		w.line(map[bool]string{true: red, false: yellow}[effect.Deletes], "    ! "+effect.Message)
	}
	for _, problem := range g.Workloads.Problems() {
		w.line(red, "    ! "+problem)
	}
	if tally := g.Workloads.Tally(); tally != "" {
		w.line("", "    "+tally)
	}
}

func (w *textWriter) entries(entries []entry) {
	for _, r := range entries {
		w.line(bold, r.heading())
		for line := range strings.Lines(r.Diff) {
			w.line(map[byte]string{'+': green, '-': red, '@': cyan}[line[0]], strings.TrimSuffix(line, "\n"))
		}
	}
}
