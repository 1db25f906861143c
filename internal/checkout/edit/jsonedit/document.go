// Package jsonedit changes JSON with comments in place. Each change is a splice of the text,
// so every byte outside it stays.
package jsonedit

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Document is a file being edited. A change that fails is remembered, and Bytes reports it.
type Document struct {
	text string
	root hujson.Value
	// keys has, for each object in which a name was looked up, the place of each key.
	keys map[*hujson.Object]map[string]int
	// batch is nil unless changes are being gathered.
	batch *batch
	// read is the file as it was, and its text then. A file that does not change keeps its bytes.
	read struct {
		data []byte
		text string
	}
	err error
}

// Parse reads a file whose top level is an object.
func Parse(data []byte) (*Document, error) {
	text, err := jsondoc.Decode(data)
	if err != nil {
		return nil, err
	}
	if bytes.ContainsRune(text, utf8.RuneError) && !utf8.Valid(data) {
		return nil, errors.New("some of its bytes are not text, and would be lost; save it as UTF-8")
	}
	d := &Document{}
	d.read.data, d.read.text = data, string(text)
	if d.load(string(text)); d.err == nil && d.root.Value.Kind() != '{' {
		return nil, errors.New("it holds no JSON object")
	}
	return d, d.err
}

func (d *Document) load(text string) {
	root, err := hujson.Parse([]byte(text + "\n")) // the parser wants a last-line comment to end
	if err != nil {
		d.err = err
		return
	}
	d.text, d.root, d.keys = text, root, map[*hujson.Object]map[string]int{}
}

// Bytes is the file with its changes, as UTF-8. A UTF-8 file keeps its byte-order mark.
func (d *Document) Bytes() ([]byte, error) {
	const mark = "\ufeff"
	switch {
	case d.err != nil:
		return nil, d.err
	case d.text == d.read.text:
		return d.read.data, nil
	case bytes.HasPrefix(d.read.data, []byte(mark)):
		return []byte(mark + d.text), nil
	}
	return []byte(d.text), nil
}

// splice replaces the text between two offsets.
type splice struct {
	start, end int
	text       string
}

// apply makes splices that are in order and do not overlap.
func (d *Document) apply(splices ...splice) {
	if d.batch != nil {
		d.batch.changes = append(d.batch.changes, splices)
		return
	}
	var text strings.Builder
	done := 0
	for _, s := range splices {
		text.WriteString(d.text[done:s.start])
		text.WriteString(s.text)
		done = s.end
	}
	d.load(text.String() + d.text[done:])
}

// Path leads from the top of a document to a value.
type Path []step

type step struct {
	key     string
	anyCase bool
	// index is a list's item, or -1.
	index int
}

// Key is a path of keys that the format defines. They match in any case, as they do when a file is read.
func Key(keys ...string) Path { return Path(nil).Key(keys...) }

// Key extends the path by keys that the format defines.
func (p Path) Key(keys ...string) Path {
	for _, key := range keys {
		p = append(slices.Clip(p), step{key, true, -1})
	}
	return p
}

// Name extends the path by a key that the user chose, such as a cluster's name. Its case matters.
func (p Path) Name(name string) Path { return append(slices.Clip(p), step{name, false, -1}) }

// Item extends the path by a list's item.
func (p Path) Item(index int) Path { return append(slices.Clip(p), step{index: index}) }

// Join extends the path by another.
func (p Path) Join(below Path) Path { return slices.Concat(p, below) }

func (s step) matches(key string) bool {
	return s.key == key || s.anyCase && strings.EqualFold(s.key, key)
}

// member is an entry of an object or a list. For a list's, name is nil.
type member struct{ name, value *hujson.Value }

func (m member) start() int {
	if m.name != nil {
		return m.name.StartOffset
	}
	return m.value.StartOffset
}

func (m member) key() string { return m.name.Value.(hujson.Literal).String() }

func countOf(v *hujson.Value) int {
	switch holder := v.Value.(type) {
	case *hujson.Object:
		return len(holder.Members)
	case *hujson.Array:
		return len(holder.Elements)
	}
	return 0
}

func memberOf(v *hujson.Value, i int) member {
	if object, is := v.Value.(*hujson.Object); is {
		return member{&object.Members[i].Name, &object.Members[i].Value}
	}
	return member{value: &v.Value.(*hujson.Array).Elements[i]}
}

func membersOf(v *hujson.Value) []member {
	members := make([]member, countOf(v))
	for i := range members {
		members[i] = memberOf(v, i)
	}
	return members
}

// indexIn is the place of a step among the members of v, or -1.
func (d *Document) indexIn(v *hujson.Value, s step) int {
	object, isObject := v.Value.(*hujson.Object)
	switch {
	case !isObject && s.index < countOf(v):
		return s.index
	case !isObject || s.index >= 0:
		return -1
	case s.anyCase:
		return slices.IndexFunc(membersOf(v), func(m member) bool { return s.matches(m.key()) })
	}
	if d.keys[object] == nil {
		d.keys[object] = map[string]int{}
		for i, m := range slices.Backward(membersOf(v)) {
			d.keys[object][m.key()] = i
		}
	}
	if i, found := d.keys[object][s.key]; found {
		return i
	}
	return -1
}

// follow goes as far along the path as the document does, and returns the value there with the steps that are left.
func (d *Document) follow(path Path) (*hujson.Value, Path) {
	at := &d.root
	for ; len(path) > 0; path = path[1:] {
		i := d.indexIn(at, path[0])
		if i < 0 {
			break
		}
		at = memberOf(at, i).value
	}
	return at, path
}

// find returns the value at a path, or nil.
func (d *Document) find(path Path) *hujson.Value {
	if v, rest := d.follow(path); len(rest) == 0 {
		return v
	}
	return nil
}

// Has reports whether there is a value at the path. Null is none.
func (d *Document) Has(path Path) bool {
	v := d.find(path)
	return v != nil && v.Value.Kind() != 'n'
}

// HasKey is Has for which null counts.
func (d *Document) HasKey(path Path) bool { return d.find(path) != nil }

// HasObject reports whether there is an object at the path.
func (d *Document) HasObject(path Path) bool {
	v := d.find(path)
	return v != nil && v.Value.Kind() == '{'
}

// HoldsOnly reports whether the object at a path has no comment, and no key but these.
func (d *Document) HoldsOnly(path Path, keys ...string) bool {
	if !d.HasObject(path) {
		return false
	}
	v := d.find(path)
	between := []hujson.Extra{v.Value.(*hujson.Object).AfterExtra}
	for _, m := range membersOf(v) {
		if !slices.ContainsFunc(Key(keys...), func(s step) bool { return s.matches(m.key()) }) {
			return false
		}
		between = append(between, m.name.BeforeExtra, m.name.AfterExtra, m.value.BeforeExtra, m.value.AfterExtra)
	}
	return !slices.ContainsFunc(between, func(extra hujson.Extra) bool { return !extra.IsStandard() })
}

// children lists the paths of the members of an object.
func (d *Document) children(path Path) []Path {
	var children []Path
	if v := d.find(path); v != nil && v.Value.Kind() == '{' {
		for _, m := range membersOf(v) {
			children = append(children, path.Name(m.key()))
		}
	}
	return children
}
