package jsonedit

import (
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Set makes the document hold a value at a path, and changes nothing if it does already.
// An object is merged into the one that is there, so that keys which it lacks stay.
func (d *Document) Set(path Path, v Value) {
	at, rest := d.follow(path)
	switch kind := at.Value.Kind(); {
	case d.err != nil || v.IsAbsent():
	case slices.ContainsFunc(rest, func(s step) bool { return s.index >= 0 }):
		d.err = errors.New("the list has no such item")
	case len(rest) > 0 && kind == '{':
		d.insert(at, Entry{rest[0], v.under(rest[1:])})
	case len(rest) > 0:
		d.replace(at, v.under(rest))
	case kind == '{' && v.kind == '{':
		for _, e := range v.entries {
			d.Set(path.Join(Path{e.step}), e.value)
		}
	case kind == '[' && v.kind == '[':
		d.setItems(path, valueOf(at).entries, v.entries)
	case !v.readsAs(valueOf(at)):
		d.replace(at, v)
	}
}

// Replace is Set, after which the keys that v lacks are gone.
func (d *Document) Replace(path Path, v Value) {
	d.Set(path, v)
	if v.IsAbsent() {
		d.Delete(path)
	}
	for _, child := range d.children(path) {
		d.Replace(child, v.At(child[len(path):]))
	}
}

// setItems keeps the items that are wanted and in order, removes the others, and appends the rest.
func (d *Document) setItems(path Path, written, wanted []Entry) {
	var unwanted []int
	for i, item := range written {
		if len(wanted) > 0 && wanted[0].value.readsAs(item.value) {
			wanted = wanted[1:]
		} else {
			unwanted = append(unwanted, i)
		}
	}
	// Appending comes first, so that a list is not emptied, and so loses its layout, on the way.
	for _, item := range wanted {
		d.Append(path, item.value)
	}
	for _, i := range slices.Backward(unwanted) {
		d.Delete(path.Item(i))
	}
}

// Append adds an item to the list at a path, which it makes if need be.
func (d *Document) Append(path Path, item Value) {
	if list := d.find(path); list != nil && list.Value.Kind() == '[' {
		d.insert(list, Entry{value: item})
	} else {
		d.Set(path, List(item))
	}
}

func (d *Document) replace(old *hujson.Value, v Value) {
	s := d.styleAt(old.EndOffset)
	text := s.oneLine(v)
	if d.isExpanded(&d.root) {
		text = s.line(Entry{value: v}, d.indentAt(old.StartOffset))
	}
	d.apply(splice{old.StartOffset, old.EndOffset, text})
}

// insert adds an entry at the end of an object or a list, laid out like the last one.
func (d *Document) insert(holder *hujson.Value, e Entry) {
	if countOf(holder) == 0 {
		d.insertFirst(holder, e)
		return
	}
	last := memberOf(holder, countOf(holder)-1)
	end := last.value.EndOffset
	s := d.styleAt(end)
	if !d.startsLine(last.start()) {
		d.apply(splice{end, end, "," + s.space + s.label(e) + s.oneLine(e.value)})
		return
	}
	indent := d.indentAt(last.start())
	text := s.newline + indent + s.line(e, indent)
	if comma := d.commaAfter(last); comma >= 0 {
		at := d.pastRemarks(comma + 1)
		d.apply(splice{at, at, text + ","})
		return
	}
	at := d.pastRemarks(end)
	if d.batch.addsAgainTo(holder) { // so the comma follows the entry that was added before
		d.apply(splice{at, at, "," + text})
		return
	}
	d.apply(splice{end, end, ","}, splice{at, at, text})
}

func (d *Document) insertFirst(holder *hujson.Value, e Entry) {
	open, closing := holder.StartOffset+1, holder.EndOffset-1
	end := open + len(strings.TrimRight(d.text[open:closing], blanks))
	s, outer := d.styleAt(end), d.indentAt(holder.StartOffset)
	text := s.newline + outer + s.indent + s.line(e, outer+s.indent)
	value := Value{kind: holder.Value.Kind(), entries: []Entry{e}}
	switch {
	case strings.Contains(d.text[open:closing], "\n"):
		at := d.pastRemarks(end)
		d.apply(splice{at, at, text})
	case holder == &d.root:
		d.apply(splice{end, closing, text + s.newline + outer})
	case end == open:
		d.replace(holder, value)
	default:
		d.apply(splice{end, end, " " + s.label(e) + s.oneLine(e.value)})
	}
}

const blanks = " \t\r\n"

// commaAfter is the offset of the comma that follows a member, or -1.
func (d *Document) commaAfter(m member) int {
	if at := m.value.EndOffset + len(m.value.AfterExtra); d.text[at] == ',' {
		return at
	}
	return -1
}

// pastRemarks passes the comments on the rest of a line, which belong to what stands before them.
// If they reach the line's end, it returns that.
func (d *Document) pastRemarks(offset int) int {
	for {
		rest := strings.TrimLeft(d.text[offset:], " \t")
		next := len(d.text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			return next + len(strings.TrimSuffix(comment, "\r"))
		case strings.HasPrefix(rest, "/*"):
			offset = next + len("/*") + strings.Index(rest[len("/*"):], "*/") + len("*/")
		case strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r\n"):
			return next
		default:
			return offset
		}
	}
}
