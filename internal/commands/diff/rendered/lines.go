package rendered

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
)

const contextLines = 3

// diffYAML compares two objects as YAML. A side is nil if it lacks the object.
func diffYAML(before, after any) (string, error) {
	var texts [2]string
	for i, side := range []any{before, after} {
		if object, exists := side.(map[string]any); exists {
			text, err := manifest.Resource(object).YAML()
			if err != nil {
				return "", err
			}
			texts[i] = string(text)
		}
	}
	return diffLines(texts[0], texts[1])
}

// diffLines heads each hunk with the keys above its first change: no file has these line numbers.
func diffLines(before, after string) (string, error) {
	unified, err := udiff.ToUnifiedDiff("", "", before, lineEdits(before, after), contextLines)
	lines := strings.Split(before, "\n")
	var out strings.Builder
	for _, hunk := range unified.Hunks {
		if first := slices.IndexFunc(hunk.Lines, func(l udiff.Line) bool { return l.Kind != udiff.Equal }); before != "" && after != "" {
			out.WriteString(strings.TrimSpace("@@ "+keysAbove(lines[:hunk.FromLine-1+first], hunk.Lines[first].Content)) + "\n")
		}
		for _, line := range hunk.Lines {
			out.WriteString(map[udiff.OpKind]string{udiff.Equal: " ", udiff.Insert: "+", udiff.Delete: "-"}[line.Kind] + line.Content)
		}
	}
	return out.String(), err
}

// lineEdits looks into each edit again, since the library gives up after 100 and replaces the rest whole.
func lineEdits(before, after string) []udiff.Edit {
	var edits []udiff.Edit
	for _, edit := range udiff.Lines(before, after) {
		if edit.Start == edit.End || edit.New == "" || edit.End-edit.Start == len(before) && edit.New == after {
			edits = append(edits, edit)
			continue
		}
		for _, inner := range lineEdits(before[edit.Start:edit.End], edit.New) {
			edits = append(edits, udiff.Edit{Start: edit.Start + inner.Start, End: edit.Start + inner.End, New: inner.New})
		}
	}
	return edits
}

// keysAbove gives the path to a line of YAML, from the lines before it.
func keysAbove(earlier []string, line string) string {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }
	var keys []string
	depth := indent(line)
	for _, above := range slices.Backward(earlier) {
		if at := indent(above); at < depth && at < len(above) {
			key, _, _ := strings.Cut(above[at:], ":")
			keys, depth = append(keys, key), at
		}
	}
	slices.Reverse(keys)
	return strings.Join(keys, ".")
}
