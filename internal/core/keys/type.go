// Package keys is the one table of what the files may hold. The checks, the merge rules,
// the JSON Schemas and the reference page all come from it.
package keys

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Type describes a value.
type Type struct {
	Kind jsondoc.Kind
	// Name, if set, gives the type a definition in the schema and a section in the reference.
	Name string
	// Keys are those of an object with fixed keys. Elem is the type of a list's items or a map's values.
	Keys []Key
	Elem *Type
	// Or is the type that the value has when it is not of Kind.
	Or   *Type
	Enum []string

	// free values hold any JSON, null included, and are printed as written.
	free bool
	// numeric strings, such as revisions, may be typed as numbers.
	numeric bool
	// exact strings name something, so a space round them is a slip.
	exact bool
	// argument strings become arguments of git and Helm, and words of a commit message.
	argument bool
	// form, if set, tells whether Argo CD can read a string.
	form func(string) error
	// url strings may hold no credentials.
	url bool
	// query strings are PromQL, in which what fills a placeholder is escaped.
	query  bool
	braces braceRule
	merge  mergeRule
}

// Key is one key of an object.
type Key struct {
	Name string
	Type *Type
	Doc  string
	// Required keys must stand in the file. Keys that a later layer may supply are checked after merging.
	Required bool
	// keepZero marks a key whose false, 0, "" or {} means something to Argo CD.
	keepZero bool
}

// braceRule says what {{ … }} means in a value and all below it.
type braceRule uint8

const (
	inherited braceRule = iota
	// literal text has no placeholders.
	literal
	// strict text may hold only our placeholders.
	strict
	// foreign text may also hold another tool's templates.
	foreign
	// ofEnvironment text has the placeholders of an environment, which are checked as they are filled.
	ofEnvironment
)

type mergeRule uint8

const (
	byKind mergeRule = iota
	whole
	byOption
	byName
	appended
)

// Lookup finds a key by its exact name.
func (t *Type) Lookup(name string) *Key {
	for i := range t.Keys {
		if t.Keys[i].Name == name {
			return &t.Keys[i]
		}
	}
	return nil
}

// Names lists the names of the keys.
func (t *Type) Names() []string {
	names := make([]string, len(t.Keys))
	for i, k := range t.Keys {
		names[i] = k.Name
	}
	return names
}

// OwnKeys are the keys without those that the type has by being a layer too.
func (t *Type) OwnKeys() []Key {
	if t.Lookup("applicationName") == nil || t.Name == Layer.Name {
		return t.Keys
	}
	return t.Keys[:len(t.Keys)-len(Layer.Keys)]
}

// only is an object with some of the keys.
func (t *Type) only(names ...string) *Type {
	some := object()
	for _, name := range names {
		some.Keys = append(some.Keys, *t.Lookup(name))
	}
	return some
}

// member is the type of one member of an object, a map or a list. It is nil for an unknown key.
func (t *Type) member(name string) *Type {
	switch {
	case t.free:
		return anything
	case t.Elem != nil:
		return t.Elem
	}
	if k := t.Lookup(name); k != nil {
		return k.Type
	}
	return nil
}

// forKind picks the alternative that fits a value, or nil.
func (t *Type) forKind(kind jsondoc.Kind) *Type {
	for t != nil && t.Kind != kind && t != anything {
		t = t.Or
	}
	return t
}

var (
	anything   = &Type{free: true}
	text       = &Type{Kind: jsondoc.String}
	identifier = &Type{Kind: jsondoc.String, exact: true}
	revision   = &Type{Kind: jsondoc.String, exact: true, numeric: true, argument: true}
	setting    = &Type{Kind: jsondoc.String, numeric: true}
	urlText    = &Type{Kind: jsondoc.String, exact: true, url: true}
	fixedText  = &Type{Kind: jsondoc.String, braces: literal}
	boolean    = &Type{Kind: jsondoc.Bool}
	integer    = &Type{Kind: jsondoc.Number}
	number     = &Type{Kind: jsondoc.Number, free: true}
	quantity   = text.or(number)
	promQL     = &Type{Kind: jsondoc.String, query: true}
	texts      = listOf(text)
	textMap    = mapOf(text)
	freeObject = &Type{Kind: jsondoc.Object, free: true}
)

func object(keys ...Key) *Type                 { return &Type{Kind: jsondoc.Object, Keys: keys} }
func listOf(elem *Type) *Type                  { return &Type{Kind: jsondoc.Array, Elem: elem} }
func mapOf(elem *Type) *Type                   { return &Type{Kind: jsondoc.Object, Elem: elem} }
func oneOf(values ...string) *Type             { return &Type{Kind: jsondoc.String, Enum: values} }
func key(name string, t *Type, doc string) Key { return Key{Name: name, Type: t, Doc: doc} }

func required(name string, t *Type, doc string) Key {
	return Key{Name: name, Type: t, Doc: doc, Required: true, keepZero: true}
}

func (k Key) evenIfZero() Key { k.keepZero = true; return k }

func (t Type) named(name string) *Type      { t.Name = name; return &t }
func (t Type) or(other *Type) *Type         { t.Or = other; return &t }
func (t Type) merged(rule mergeRule) *Type  { t.merge = rule; return &t }
func (t Type) withBraces(r braceRule) *Type { t.braces = r; return &t }

// layerPlus is an object with keys of its own beside the layer keys.
func layerPlus(own ...Key) *Type {
	return object(slices.Concat(own, Layer.Keys)...).withBraces(strict)
}
