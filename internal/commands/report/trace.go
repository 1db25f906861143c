package report

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// tracer finds the origins of a merged value that has none, in the layers that it was merged from.
// It merges nothing itself, so it cannot show a value that is not the real one.
type tracer struct {
	// globals are the layers' "global", which Helm copies into each subchart's.
	globals []*jsondoc.Node
	fields  []Field
}

// trace lists the leaves of merged, and the nulls that removed one. The weakest layer comes first.
func trace(path string, merged *jsondoc.Node, layers []*jsondoc.Node) []Field {
	t := tracer{globals: inEach(layers, func(layer *jsondoc.Node) *jsondoc.Node { return layer.Raw(helmGlobals) })}
	t.visit(path, merged, layers, 0)
	return t.fields
}

const helmGlobals = "global"

func (t *tracer) visit(path string, merged *jsondoc.Node, layers []*jsondoc.Node, depth int) {
	merged = withRemovals(merged, layers)
	if merged.Len() == 0 && depth > 0 {
		t.addLeaf(path, merged, layers)
	}
	for i, member := range merged.Members {
		inner := inEach(layers, func(layer *jsondoc.Node) *jsondoc.Node {
			if merged.Is(jsondoc.Array) && layer.Is(jsondoc.Array) && i < layer.Len() {
				return layer.Members[i].Value.Get() // a parameter fills the places before its own with nulls
			}
			return layer.Raw(member.Key)
		})
		if member.Key == helmGlobals && depth > 0 {
			inner = append(inner, t.globals...)
		}
		t.visit(childPath(path, merged, i), member.Value, inner, depth+1)
	}
}

// withRemovals adds the keys that are gone because the last layer to name them has a null.
func withRemovals(merged *jsondoc.Node, layers []*jsondoc.Node) *jsondoc.Node {
	if !merged.Is(jsondoc.Object) {
		return merged
	}
	for i, layer := range layers {
		for _, m := range layer.Members {
			setsIt := func(other *jsondoc.Node) bool { return other.Raw(m.Key).Get() != nil }
			isGone := m.Value.Kind == jsondoc.Null && merged.Raw(m.Key) == nil
			if isGone && slices.ContainsFunc(layers[:i], setsIt) && !slices.ContainsFunc(layers[i:], setsIt) {
				merged = merged.With(m.Key, m.Value)
			}
		}
	}
	return merged
}

func (t *tracer) addLeaf(path string, value *jsondoc.Node, layers []*jsondoc.Node) {
	var field Field
	for _, layer := range slices.Backward(layers) {
		switch found := fieldOf(path, layer); {
		case field.Value != nil:
			field.Overrode = append(append(field.Overrode, found.Origin), found.Overrode...)
		case isSameLeaf(layer, value):
			field = found
		}
	}
	if field.Value != nil {
		t.fields = append(t.fields, field)
	} else if !value.Is(jsondoc.Object) { // Helm makes empty maps of its own
		field = Field{Path: path, Origin: Origin{Value: value}}
		for _, layer := range slices.Backward(layers) {
			field.Overrode = append(field.Overrode, originOf(layer))
		}
		t.fields = append(t.fields, field)
	}
}

func isSameLeaf(a, b *jsondoc.Node) bool {
	return jsondoc.SameNumber(a, b) ||
		a.Kind == b.Kind && (a.Kind == jsondoc.Null || a.Text == b.Text) && a.Len() == b.Len()
}

func inEach(layers []*jsondoc.Node, pick func(*jsondoc.Node) *jsondoc.Node) (picked []*jsondoc.Node) {
	for _, layer := range layers {
		if inner := pick(layer); inner != nil {
			picked = append(picked, inner)
		}
	}
	return picked
}

// layersOfFile reads a values file as that version's Helm does, with the place of each value.
func layersOfFile(file *diag.File, version argo.Version) (layers []*jsondoc.Node) {
	documents, _ := version.ValuesDocuments(file.Text) // what cannot be read has been reported, and gives no origins
	for _, document := range documents {
		var syntax yaml.Node
		if values := parseYAML(document); values != nil && yaml.Unmarshal(document, &syntax) == nil {
			layers = append(layers, placed(values, syntax.Content[0], file, diag.Pos{File: file}))
		}
	}
	return layers
}

// parseYAML gives a map, or nil.
func parseYAML(document []byte) *jsondoc.Node {
	values, _ := argo.ParseValuesDocument(document) // the run has reported it
	return values
}

// placed gives each value the place of its key or its item. One that cannot be found has that of its parent.
func placed(value *jsondoc.Node, syntax *yaml.Node, file *diag.File, at diag.Pos) *jsondoc.Node {
	if syntax != nil && syntax.Alias != nil {
		syntax = syntax.Alias
	}
	members := slices.Clone(value.Members)
	for i, m := range members {
		var key, inner *yaml.Node
		if value.Is(jsondoc.Object) {
			key, inner = entryOf(syntax, m.Key)
		} else if syntax != nil && i < len(syntax.Content) {
			key, inner = syntax.Content[i], syntax.Content[i]
		}
		innerAt := at
		if key != nil {
			innerAt = file.At(key.Line, key.Column)
		}
		members[i].Value = placed(m.Value, inner, file, innerAt)
	}
	return &jsondoc.Node{Kind: value.Kind, Text: value.Text, Members: members, At: at}
}

// entryOf finds a key of a map, also in those that it merges with "<<".
func entryOf(syntax *yaml.Node, name string) (key, value *yaml.Node) {
	switch {
	case syntax == nil:
	case syntax.Alias != nil:
		return entryOf(syntax.Alias, name)
	case syntax.Kind == yaml.SequenceNode:
		for _, merged := range syntax.Content {
			if key, value = entryOf(merged, name); key != nil {
				break
			}
		}
	default:
		for entry := range slices.Chunk(syntax.Content, 2) {
			if entry[0].Value == name {
				key, value = entry[0], entry[1]
			} else if entry[0].Value == "<<" && key == nil {
				key, value = entryOf(entry[1], name)
			}
		}
	}
	return key, value
}

// withOriginOf gives all of a value the origin of the text that it was read from.
func withOriginOf(written, value *jsondoc.Node) *jsondoc.Node {
	if value == nil {
		return nil
	}
	derived := written.Derive(value.Kind, value.Text)
	for _, m := range value.Members {
		derived.Members = append(derived.Members, jsondoc.M(m.Key, withOriginOf(written, m.Value)))
	}
	return derived
}
