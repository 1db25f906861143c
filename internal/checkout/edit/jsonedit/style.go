package jsonedit

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// maxWidth is the column past which new text goes on several lines.
const maxWidth = 120

// style is how a file is laid out. New text follows it.
type style struct {
	newline, indent string
	// space follows a colon or a comma, and padding stands inside the braces of a one-line object.
	space, padding string
	// expandsAll is how jq and most programs write: no object or list stands on one line.
	expandsAll bool
}

var defaultStyle = style{newline: "\n", indent: "  ", space: " ", padding: " "}

// Format is a new file that holds the value.
func Format(v Value) []byte { return []byte(defaultStyle.expanded(v, "") + "\n") }

// styleAt is the style for new text at an offset. A file may mix line ends, so they are those of that line.
func (d *Document) styleAt(offset int) style {
	var s style
	if d.batch != nil {
		s = d.batch.style()
	} else {
		s = d.fileStyle()
	}
	lineEnd := strings.LastIndexByte(d.text, '\n')
	if next := strings.IndexByte(d.text[offset:], '\n'); next >= 0 {
		lineEnd = offset + next
	}
	if lineEnd > 0 && d.text[lineEnd-1] == '\r' {
		s.newline = "\r\n"
	}
	return s
}

func (d *Document) fileStyle() style {
	s := defaultStyle
	members := membersOf(&d.root)
	if len(members) == 0 {
		return s
	}
	if last := members[len(members)-1]; d.startsLine(last.start()) {
		s.indent = strings.TrimPrefix(d.indentAt(last.start()), d.indentAt(d.root.StartOffset))
	}
	if d.text[members[0].value.StartOffset-1] == ':' {
		s.space, s.padding = "", ""
	}
	nested, oneLine := 0, 0
	for v := range d.root.All() {
		inside := membersOf(v)
		if len(inside) == 0 {
			continue
		}
		if nested++; d.isExpanded(v) {
			continue
		}
		if oneLine++; v.Value.Kind() == '{' && inside[0].start() == v.StartOffset+1 {
			s.padding = ""
		}
	}
	s.expandsAll = nested > 1 && oneLine == 0
	return s
}

func (d *Document) lineStart(offset int) int { return strings.LastIndexByte(d.text[:offset], '\n') + 1 }

func (d *Document) indentAt(offset int) string {
	line := d.text[d.lineStart(offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *Document) startsLine(offset int) bool {
	return d.lineStart(offset)+len(d.indentAt(offset)) == offset
}

// isExpanded reports whether a member of an object or a list starts a line.
func (d *Document) isExpanded(v *hujson.Value) bool {
	return slices.ContainsFunc(membersOf(v), func(m member) bool {
		return strings.Contains(d.text[v.StartOffset:m.start()], "\n")
	})
}

func (s style) label(e Entry) string {
	if e.step.index >= 0 {
		return ""
	}
	return quote(e.step.key) + ":" + s.space
}

func (s style) oneLine(v Value) string {
	parts := make([]string, len(v.entries))
	for i, e := range v.entries {
		parts[i] = s.label(e) + s.oneLine(e.value)
	}
	switch inside := strings.Join(parts, ","+s.space); {
	case v.kind == '"':
		return quote(v.text)
	case v.isScalar():
		return v.text
	case v.kind == '[':
		return "[" + inside + "]"
	case inside == "":
		return "{}"
	default:
		return "{" + s.padding + inside + s.padding + "}"
	}
}

// line writes an entry that starts a line at indent.
func (s style) line(e Entry, indent string) string {
	text := s.label(e) + s.oneLine(e.value)
	if len(e.value.entries) > 0 && (s.expandsAll || len(indent+text) > maxWidth || e.value.isTable()) {
		return s.label(e) + s.expanded(e.value, indent)
	}
	return text
}

// isTable reports whether the value lists objects, such as clusters.
// With a line for each, later edits are one-line diffs.
func (v Value) isTable() bool {
	return !slices.ContainsFunc(v.entries, func(e Entry) bool { return e.step.anyCase || e.value.kind != '{' })
}

// expanded writes an object or a list with a line for each entry. Its first line starts at indent.
func (s style) expanded(v Value, indent string) string {
	brackets, lines := "{}", make([]string, len(v.entries))
	if v.kind == '[' {
		brackets = "[]"
	}
	for i, e := range v.entries {
		lines[i] = s.newline + indent + s.indent + s.line(e, indent+s.indent)
	}
	return brackets[:1] + strings.Join(lines, ",") + s.newline + indent + brackets[1:]
}
