// Package placeholder finds and fills {{app}}, {{vars.KEY}} and the like in strings.
package placeholder

import (
	"iter"
	"slices"
	"strings"
)

// Names lists the placeholders of an app file, for hints.
var Names = []string{"app", "dir", "cluster", "revision", "labels.KEY", "vars.KEY"}

// Part is a run of plain text, a placeholder of ours, or some other {{ … }} text.
type Part struct {
	// Text is the part as written, without the backslash that escapes it.
	Text string
	// Name is what stands between the braces, trimmed.
	Name    string
	Braced  bool
	Escaped bool
}

// Ours reports whether the part has the form of one of our placeholders.
func (p Part) Ours() bool {
	if prefix, key, dotted := strings.Cut(p.Name, "."); dotted {
		return (prefix == "labels" || prefix == "vars") && key != "" && !strings.ContainsAny(key, " \t\n|")
	}
	return slices.Contains(Names, p.Name)
}

// Split yields the parts of a string. A "{{" that nothing closes is a braced part with no name.
func Split(text string) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		for text != "" {
			open := strings.Index(text, "{{")
			if open < 0 {
				yield(Part{Text: text})
				return
			}
			part := Part{Text: text[open:], Braced: true}
			if length := strings.Index(part.Text, "}}"); length >= 0 {
				// Only the innermost pair counts, so that {{{cluster}}} puts braces round the name.
				end := open + length
				open += strings.LastIndex(text[open:end], "{{")
				part.Text, part.Name = text[open:end+2], strings.TrimSpace(text[open+2:end])
			}
			var before string
			before, part.Escaped = strings.CutSuffix(text[:open], `\`)
			if before != "" && !yield(Part{Text: before}) || !yield(part) {
				return
			}
			text = text[open+len(part.Text):]
		}
	}
}

// Fill replaces each placeholder with value(name), in one pass. In foreign text, braces that are not
// ours belong to another tool and stay exactly as written.
func Fill(text string, foreign bool, value func(name string) string) string {
	var filled strings.Builder
	for part := range Split(text) {
		switch {
		case !part.Braced:
			filled.WriteString(part.Text)
		case foreign && !part.Ours():
			if part.Escaped {
				filled.WriteByte('\\')
			}
			filled.WriteString(part.Text)
		case part.Escaped:
			filled.WriteString(part.Text)
		default:
			filled.WriteString(value(part.Name))
		}
	}
	return filled.String()
}

// Escape returns what to write in a file so that Fill gives text back.
func Escape(text string, foreign bool) string {
	var escaped strings.Builder
	for part := range Split(text) {
		if part.Escaped {
			escaped.WriteByte('\\')
		}
		if part.Braced && (!foreign || part.Ours()) {
			escaped.WriteByte('\\')
		}
		escaped.WriteString(part.Text)
	}
	return escaped.String()
}
