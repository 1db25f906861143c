package jsonedit

import (
	"strings"

	"github.com/tailscale/hujson"
)

// Delete removes the value at a path, if there is one. Comments round it stay.
func (d *Document) Delete(path Path) {
	holder := d.find(path[:len(path)-1])
	if holder == nil || d.err != nil {
		return
	}
	i, count := d.indexIn(holder, path[len(path)-1]), countOf(holder)
	if i < 0 {
		return
	}
	m := memberOf(holder, i)
	start, end, comma := m.start(), m.value.EndOffset, d.commaAfter(m)
	var before, after []splice
	switch {
	case comma >= 0 && strings.Trim(d.text[end:comma], blanks) == "":
		end = comma + 1
	case comma >= 0:
		after = []splice{{comma, comma + 1, ""}}
	case i > 0:
		previous := d.commaAfter(memberOf(holder, i-1))
		before = []splice{{previous, previous + 1, ""}}
	}
	cut := d.withItsSpace(start, end, i == count-1)
	if count == 1 &&
		strings.Trim(d.text[holder.StartOffset+1:start]+d.text[end:holder.EndOffset-1], blanks) == "" {
		cut = splice{holder.StartOffset + 1, holder.EndOffset - 1, ""}
	}
	d.apply(append(append(before, cut), after...)...)
}

// withItsSpace widens a cut to its whole lines if nothing else is on them, and else to the spaces on one side.
func (d *Document) withItsSpace(start, end int, isLast bool) splice {
	rest := strings.TrimLeft(d.text[end:], " \t")
	next := len(d.text) - len(rest)
	endsLine := strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r\n")
	switch {
	case d.startsLine(start) && endsLine:
		return splice{d.lineStart(start), next + strings.IndexByte(rest, '\n') + 1, ""}
	case !d.startsLine(start) && (isLast || endsLine):
		return splice{len(strings.TrimRight(d.text[:start], " \t")), end, ""}
	}
	return splice{start, next, ""}
}

// DeleteIfEmpty removes an object that holds nothing, not even a comment.
// An empty list often means something, and stays.
func (d *Document) DeleteIfEmpty(path Path) { d.deleteIfEmpty(path, '{') }

// DeleteListIfEmpty is DeleteIfEmpty for a list.
func (d *Document) DeleteListIfEmpty(path Path) { d.deleteIfEmpty(path, '[') }

func (d *Document) deleteIfEmpty(path Path, kind hujson.Kind) {
	if d.isEmpty(path, kind) {
		d.Delete(path)
	}
}

// IsEmpty reports whether DeleteIfEmpty would remove the object at a path.
func (d *Document) IsEmpty(path Path) bool { return d.isEmpty(path, '{') }

func (d *Document) isEmpty(path Path, kind hujson.Kind) bool {
	v := d.find(path)
	return v != nil && v.Value.Kind() == kind && strings.Trim(d.text[v.StartOffset+1:v.EndOffset-1], blanks) == ""
}
