package extract

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/yamlout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
)

// These work on maps of values as Helm merges them: a map by its keys, and anything else whole. Nil is no values.

func isSame(a, b *jsondoc.Node) bool { return a == b || a != nil && b != nil && a.JSON() == b.JSON() }

// filtered is a map with change applied to its members, or nil if that leaves none.
func filtered(values *jsondoc.Node, change func(key string, value *jsondoc.Node) *jsondoc.Node) *jsondoc.Node {
	if values = values.Map(change); values.Len() == 0 {
		return nil
	}
	return values
}

// common has a chosen value for each key that all have, over which each can lay its own.
func common(all []*jsondoc.Node, choose func([]*jsondoc.Node) *jsondoc.Node) *jsondoc.Node {
	maps := len(edit.Only(all, func(n *jsondoc.Node) bool { return n.Is(jsondoc.Object) && n.Len() > 0 }))
	switch {
	case len(all) == 0 || slices.Contains(all, nil) || maps > 0 && maps < len(all):
		return nil
	case maps == 0:
		return choose(all)
	}
	return filtered(all[0], func(key string, _ *jsondoc.Node) *jsondoc.Node {
		inner := make([]*jsondoc.Node, len(all))
		for i, values := range all {
			inner[i] = values.Raw(key)
		}
		return common(inner, choose)
	})
}

// majority is what more than half agree on, or nil.
func majority(all []*jsondoc.Node) *jsondoc.Node {
	counts := map[string]int{}
	for _, value := range all {
		if counts[value.JSON()]++; 2*counts[value.JSON()] > len(all) {
			return value
		}
	}
	return nil
}

// beyond is what must be laid over shared to give the values.
func beyond(values, shared *jsondoc.Node) *jsondoc.Node {
	switch {
	case isSame(values, shared):
		return nil
	case !values.Is(jsondoc.Object) || shared.Len() == 0 || !shared.Is(jsondoc.Object):
		return values
	}
	return filtered(values, func(key string, v *jsondoc.Node) *jsondoc.Node { return beyond(v, shared.Raw(key)) })
}

// A mask picks keys: it is a map that leads to them, with anything but a map at each.
var picked = jsondoc.NewBool(true)

func maskOf(keys ...string) *jsondoc.Node {
	mask := picked
	for _, key := range slices.Backward(keys) {
		mask = jsondoc.NewObject(jsondoc.M(key, mask))
	}
	return mask
}

func union(a, b *jsondoc.Node) *jsondoc.Node {
	switch {
	case a == nil || b == nil:
		return a.Or(b)
	case !a.Is(jsondoc.Object) || !b.Is(jsondoc.Object):
		return picked
	}
	return jsondoc.Join(a, b, func(_ string, a, b *jsondoc.Node) *jsondoc.Node { return union(a, b) })
}

// within is the part of the values that a mask picks, and outside is the rest.
func within(values, mask *jsondoc.Node) *jsondoc.Node {
	switch {
	case mask == nil:
		return nil
	case !mask.Is(jsondoc.Object) || !values.Is(jsondoc.Object) || values.Len() == 0:
		return values
	}
	return filtered(values, func(key string, value *jsondoc.Node) *jsondoc.Node { return within(value, mask.Raw(key)) })
}

func outside(values, mask *jsondoc.Node) *jsondoc.Node {
	switch {
	case mask == nil:
		return values
	case !mask.Is(jsondoc.Object) || !values.Is(jsondoc.Object):
		return nil
	}
	return filtered(values, func(key string, v *jsondoc.Node) *jsondoc.Node { return outside(v, mask.Raw(key)) })
}

// asYAML writes values with the order, comments and quotes of a text that has them all, or else afresh.
func asYAML(values *jsondoc.Node, original string) ([]byte, error) {
	had, _ := argo.ParseValuesDocument([]byte(original)) // a text that cannot be read is just no help
	var syntax yaml.Node
	if had != nil && yaml.Unmarshal([]byte(original), &syntax) == nil {
		var out bytes.Buffer
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		if cutTo(syntax.Content[0], had, values) == nil && encoder.Encode(&syntax) == nil && encoder.Close() == nil {
			// An anchor may have gone with its key.
			if has, _ := argo.ParseValuesDocument(out.Bytes()); isSame(has, values) {
				return out.Bytes(), nil
			}
		}
	}
	return yamlout.Marshal(values)
}

// cutTo changes the syntax of a value into that of another, which has no more keys.
func cutTo(syntax *yaml.Node, had, wanted *jsondoc.Node) error {
	if isSame(had, wanted) {
		return nil
	}
	if syntax.Kind != yaml.MappingNode || !wanted.Is(jsondoc.Object) {
		var fresh yaml.Node
		text, err := yamlout.Marshal(wanted)
		if err == nil {
			err = yaml.Unmarshal(text, &fresh)
		}
		if err == nil {
			*syntax = *fresh.Content[0]
		}
		return err
	}
	var kept []*yaml.Node
	for entry := range slices.Chunk(syntax.Content, 2) {
		if value := wanted.Raw(entry[0].Value); value != nil {
			if err := cutTo(entry[1], had.Raw(entry[0].Value), value); err != nil {
				return err
			}
			kept = append(kept, entry...)
		}
	}
	syntax.Content = kept
	return nil
}
