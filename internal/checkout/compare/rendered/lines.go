package rendered

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
)

const contextLines = 3

// diffYAML compares two objects as YAML. A side is nil if it lacks the object.
func diffYAML(before, after any) (string, error) {
	var texts [2]string
	for i, side := range []any{before, after} {
		if object, exists := side.(map[string]any); exists {
			encoded, err := manifest.Resource(object).YAML()
			if err != nil {
				return "", err
			}
			texts[i] = string(encoded)
		}
	}
	return diffLines(texts[0], texts[1]), nil
}

// diffLines heads each hunk with the keys above its first change: no file has these line numbers.
func diffLines(before, after string) string {
	old, current := splitLines(before), splitLines(after)
	var out strings.Builder
	write := func(sign byte, lines []string) {
		for _, line := range lines {
			out.WriteByte(sign)
			out.WriteString(line)
		}
	}
	above, shown := keyPath{lines: old}, 0
	edits := appendEdits(nil, old, current, lcs.Diff{End: len(old), ReplEnd: len(current)})
	for i, edit := range edits {
		startsHunk := i == 0 || edit.Start-edits[i-1].End > 2*contextLines
		if startsHunk && len(old) > 0 && len(current) > 0 {
			first := old[edit.Start:edit.End]
			if len(first) == 0 {
				first = current[edit.ReplStart:]
			}
			out.WriteString(strings.TrimSpace("@@ "+above.to(edit.Start, first[0])) + "\n")
			shown = max(0, edit.Start-contextLines)
		}
		write(' ', old[shown:edit.Start])
		write('-', old[edit.Start:edit.End])
		write('+', current[edit.ReplStart:edit.ReplEnd])
		if shown = min(edit.End+contextLines, len(old)); i+1 < len(edits) {
			shown = min(shown, edits[i+1].Start)
		}
		write(' ', old[edit.End:shown])
	}
	return out.String()
}

func splitLines(content string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(content, "\n")+1), strings.Lines(content))
}

// appendEdits looks into each edit again, since the library gives up after 100 and replaces the rest whole.
// It copies no lines, so its memory is that of the edits.
func appendEdits(edits []lcs.Diff, old, current []string, within lcs.Diff) []lcs.Diff {
	for _, found := range lcs.DiffLines(old[within.Start:within.End], current[within.ReplStart:within.ReplEnd]) {
		edit := lcs.Diff{
			Start: within.Start + found.Start, End: within.Start + found.End,
			ReplStart: within.ReplStart + found.ReplStart, ReplEnd: within.ReplStart + found.ReplEnd,
		}
		if edit == within || edit.Start == edit.End || edit.ReplStart == edit.ReplEnd {
			edits = append(edits, edit)
		} else {
			edits = appendEdits(edits, old, current, edit)
		}
	}
	return edits
}

// keyPath follows the keys of YAML lines, in one pass from the top.
type keyPath struct {
	lines []string
	read  int
	// open are the lines read so far that no later one has ended, each further in than the one before.
	open []string
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }

// to gives the keys above a line that stands at an index.
func (p *keyPath) to(index int, line string) string {
	above := func(line string) []string {
		ended := slices.IndexFunc(p.open, func(open string) bool { return indent(open) >= indent(line) })
		if ended < 0 {
			return p.open
		}
		return p.open[:ended]
	}
	for ; p.read < index; p.read++ {
		if next := p.lines[p.read]; strings.Trim(next, " -\n") != "" {
			p.open = append(above(next), next)
		}
	}
	var keys []string
	for _, open := range above(line) {
		key, _, _ := strings.Cut(strings.TrimSuffix(open[indent(open):], "\n"), ":")
		keys = append(keys, key)
	}
	return strings.Join(keys, ".")
}
