package jsonedit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Value is something to write. Unlike a jsondoc.Node, it keeps the order of its keys. The zero Value is absent.
type Value struct {
	kind hujson.Kind
	// text is a scalar's content.
	text    string
	entries []Entry
}

// Entry is a member of an object.
type Entry struct {
	step  step
	value Value
}

// Field is an entry whose key the format defines.
func Field(key string, value Value) Entry { return Entry{step{key, true, -1}, value} }

// Named is an entry whose key the user chose.
func Named(name string, value Value) Entry { return Entry{step{name, false, -1}, value} }

// Text is a string.
func Text(text string) Value { return Value{kind: '"', text: text} }

// OptionalText is a string, or absent for "".
func OptionalText(text string) Value {
	if text == "" {
		return Value{}
	}
	return Text(text)
}

// Bool is true or false.
func Bool(value bool) Value {
	text := strconv.FormatBool(value)
	return Value{kind: hujson.Kind(text[0]), text: text}
}

// Number is a whole number.
func Number(value int) Value { return Value{kind: '0', text: strconv.Itoa(value)} }

// Null hides what an earlier layer sets.
func Null() Value { return Value{kind: 'n', text: "null"} }

// IsNull reports whether this is Null.
func (v Value) IsNull() bool { return v.kind == 'n' }

// Object is an object of the entries that are not absent.
func Object(entries ...Entry) Value {
	return Value{kind: '{', entries: slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		return e.value.IsAbsent()
	})}
}

// OptionalObject is an object, or absent if it would be empty.
func OptionalObject(entries ...Entry) Value {
	if object := Object(entries...); len(object.entries) > 0 {
		return object
	}
	return Value{}
}

// List is a list.
func List(items ...Value) Value {
	list := Value{kind: '['}
	for i, item := range items {
		list.entries = append(list.entries, Entry{step{index: i}, item})
	}
	return list
}

// OptionalTexts is a list of strings, or absent if it would be empty.
func OptionalTexts(texts []string) Value {
	if len(texts) == 0 {
		return Value{}
	}
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = Text(text)
	}
	return List(items...)
}

// Value is all that the document holds.
func (d *Document) Value() Value { return valueOf(&d.root) }

func valueOf(v *hujson.Value) Value {
	value := Value{kind: v.Value.Kind()}
	if literal, is := v.Value.(hujson.Literal); is {
		value.text = literal.String()
	}
	for i, m := range membersOf(v) {
		entry := Entry{step{index: i}, valueOf(m.value)}
		if m.name != nil {
			entry = Named(m.key(), entry.value)
		}
		value.entries = append(value.entries, entry)
	}
	return value
}

// IsAbsent reports whether this is the zero Value.
func (v Value) IsAbsent() bool { return v.kind == 0 }

// At is what the value holds at a path, which may be absent.
func (v Value) At(path Path) Value {
	if len(path) == 0 {
		return v
	}
	for _, e := range v.entries {
		if e.step.index == path[0].index && e.step.matches(path[0].key) {
			return e.value.At(path[1:])
		}
	}
	return Value{}
}

func (v Value) isScalar() bool { return v.kind != '{' && v.kind != '[' }

// readsAs reports whether what a file holds is read as v. People quote a boolean, and leave a version unquoted.
func (v Value) readsAs(written Value) bool {
	switch {
	case v.kind == '"' && written.kind == '0':
		return v.text == written.text
	case (v.kind == 't' || v.kind == 'f') && written.kind == '"':
		return strings.EqualFold(v.text, written.text)
	}
	return v.kind == written.kind && v.text == written.text &&
		slices.EqualFunc(v.entries, written.entries, func(a, b Entry) bool {
			return a.step.matches(b.step.key) && a.value.readsAs(b.value)
		})
}

func quote(text string) string { return jsondoc.NewString(text).JSON() }

// under wraps the value in an object for each step of the path.
func (v Value) under(path Path) Value {
	for _, s := range slices.Backward(path) {
		v = Object(Entry{s, v})
	}
	return v
}
