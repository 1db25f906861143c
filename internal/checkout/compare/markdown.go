package compare

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// maxMarkdownBytes leaves room for a few lines of the caller's in GitHub's comments of 65,536 characters.
const maxMarkdownBytes = 60_000

// Markdown writes a pull request comment. When room is short, diffs are cut first, and deletions are the last to go.
func (r *Report) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "### Argo CD: %s\n\n", text.EscapeMarkdown(r.Headline()))
	if r.Head != nil {
		fmt.Fprintf(&out, "At %.7s, from %s. ", r.Head.Commit, text.EscapeMarkdown(brief(r.Head.Revision)))
	}
	if r.Base != nil {
		fmt.Fprintf(&out, "Compared with %.7s, from %s.\n\n", r.Base.Commit,
			text.EscapeMarkdown(brief(r.Base.Revision)))
	}
	for _, notice := range r.Notices {
		fmt.Fprintf(&out, "> **Note:** %s\n\n", text.EscapeMarkdown(notice))
	}
	room, later := maxMarkdownBytes-out.Len(), r.later()
	if later == nil {
		return out.String() + r.markdownChanges(room)
	}
	// Half of the room is the second part's, and the first gets what that leaves.
	second := "\n#### " + whenPromoted + "\n\n" + later.markdownChanges(room/2)
	return out.String() + r.markdownChanges(room-len(second)) + second
}

func (r *Report) markdownChanges(room int) string {
	const roomForNotes = 400
	var out strings.Builder
	out.WriteString(markdownImages(r.imageMoves()))
	groups := r.fold()
	if len(groups) == 0 {
		return out.String()
	}
	out.WriteString("| Change | App | Clusters | Details |\n|---|---|---|---|\n")
	const seeAll = "Run `argocd-fanout diff` with `-o html` or `-o text` to see everything."
	for i, g := range groups {
		row := g.markdownRow()
		if out.Len()+len(row) > room-roomForNotes {
			fmt.Fprintf(&out, "\n**Cut short: %s and every diff did not fit.** %s\n",
				diag.Plural(len(groups)-i, "more row"), seeAll)
			return out.String()
		}
		out.WriteString(row)
	}
	diffs, whole := markdownDiffs(groups, room-roomForNotes-out.Len())
	if out.WriteString(diffs); !whole {
		fmt.Fprintf(&out, "\n**Cut short: some diffs did not fit.** %s\n", seeAll)
	}
	return out.String()
}

// markdownImages leaves most of the room to the changes.
func markdownImages(moves []*imageMove) string {
	if len(moves) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("| Image | Where |\n|---|---|\n")
	for i, m := range moves {
		if out.Len() > maxMarkdownBytes/10 {
			fmt.Fprintf(&out, "| and %d more | |\n", len(moves)-i)
			break
		}
		fmt.Fprintf(&out, "| %s | %s |\n", text.EscapeMarkdown(text.Cut(m.Move, 400)),
			text.EscapeMarkdown(text.Cut(m.Where(), 400)))
	}
	return out.String() + "\n"
}

func (g *group) markdownRow() string {
	var lines []string
	add := func(format string, texts ...string) {
		for _, item := range texts {
			if item != "" {
				lines = append(lines, fmt.Sprintf(format, text.EscapeMarkdown(strings.TrimSpace(text.Cut(item, 600)))))
			}
		}
	}
	add("**%s**", g.Headline())
	add("%s", g.someDetails()...)
	for _, effect := range g.Effects {
		add(map[bool]string{true: "🛑 **%s**", false: "⚠️ %s"}[effect.Deletes], effect.Message)
	}
	add("❌ **%s**", g.Workloads.Problems()...)
	add("%s", g.Workloads.Tally())
	subject, clusters := text.EscapeMarkdown(g.Subject()), text.EscapeMarkdown(text.Some(g.Clusters(), maxNamed))
	return fmt.Sprintf("| %s | %s | %s | %s |\n", g.Action, subject, clusters, strings.Join(lines, "<br>"))
}

// markdownDiffs shortens every object's diff before it drops any, so that one large CRD cannot crowd out the rest.
func markdownDiffs(groups []*group, room int) (diffs string, whole bool) {
	for _, maxLines := range []int{math.MaxInt, 400, 100, 40, 15, 0} {
		var out strings.Builder
		fits := true
		for _, g := range groups {
			if g.Workloads == nil || len(g.Workloads.Resources) == 0 {
				continue
			}
			block, complete := g.markdownBlock(maxLines, room-out.Len())
			if out.WriteString(block); !complete {
				fits = false
				break
			}
		}
		if diffs = out.String(); fits {
			return diffs, maxLines == math.MaxInt
		}
	}
	return diffs, false
}

func (g *group) markdownBlock(maxLines, room int) (block string, complete bool) {
	// The code element keeps a name from being read as a mention or an issue.
	opening := fmt.Sprintf("\n<details><summary><code>%s</code></summary>\n\n",
		html.EscapeString(text.Printable(g.caption())))
	var body strings.Builder
	fence, complete := "```", true
	for _, r := range g.Workloads.Entries() {
		section := r.markdownSection(maxLines)
		needed := fence
		for strings.Contains(section, needed) {
			needed += "`"
		}
		complete = len(opening)+body.Len()+len(section)+2*len(needed)+len("diff\n\n\n</details>\n") <= room
		if !complete {
			break
		}
		fence = needed
		body.WriteString(section)
	}
	if body.Len() == 0 {
		return "", false
	}
	return opening + fence + "diff\n" + body.String() + fence + "\n\n</details>\n", complete
}

func (e entry) markdownSection(maxLines int) string {
	var out strings.Builder
	out.WriteString(text.Printable(e.heading()) + "\n")
	shown := 0
	for line := range strings.Lines(e.Diff) {
		if shown == maxLines || out.Len() > maxMarkdownBytes {
			fmt.Fprintf(&out, "# … %s\n", diag.Plural(strings.Count(e.Diff, "\n")-shown, "more line"))
			break
		}
		shown++
		if line = strings.TrimSuffix(line, "\n"); maxLines != math.MaxInt {
			line = text.Cut(line, 300)
		}
		out.WriteString(text.Printable(line) + "\n")
	}
	return out.String()
}
