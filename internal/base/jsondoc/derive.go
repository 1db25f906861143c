package jsondoc

import (
	"slices"
	"strings"
)

// Derive makes a scalar that has the origin of n, which may be nil.
func (n *Node) Derive(kind Kind, text string) *Node {
	derived := &Node{Kind: kind, Text: text, Braces: strings.Contains(text, "{{")}
	if n != nil {
		derived.At, derived.keyOffset, derived.Overrode = n.At, n.keyOffset, n.Overrode
	}
	return derived
}

// Rebuilt makes an object or an array that has the origin of n. An object's members must be sorted.
func (n *Node) Rebuilt(kind Kind, members []Member) *Node {
	rebuilt := n.Derive(kind, "")
	rebuilt.Members, rebuilt.Braces = members, anyBraces(members)
	return rebuilt
}

// Over returns the node with a record of the value that it replaces.
func (n *Node) Over(earlier *Node) *Node {
	if n == nil || earlier == nil || n == earlier {
		return n
	}
	later := *n
	later.Overrode = earlier
	return &later
}

// With returns the object with a key set, or removed if value is nil.
func (n *Node) With(key string, value *Node) *Node {
	if !n.Is(Object) {
		if value == nil {
			return n
		}
		return NewObject(M(key, value))
	}
	i, found := slices.BinarySearchFunc(n.Members, Member{Key: key}, byKey)
	if !found && value == nil || found && n.Members[i].Value == value {
		return n
	}
	members := append(make([]Member, 0, len(n.Members)+1), n.Members[:i]...)
	if value != nil {
		members = append(members, Member{key, value})
	}
	if found {
		i++
	}
	return n.Rebuilt(Object, append(members, n.Members[i:]...))
}

// Map returns the object or array with change applied to each member; nil drops the member.
// If nothing changes it returns n itself.
func (n *Node) Map(change func(key string, value *Node) *Node) *Node {
	var members []Member
	for i := range n.Len() {
		m := n.Members[i]
		value := change(m.Key, m.Value)
		if members == nil && value != m.Value {
			members = append(make([]Member, 0, len(n.Members)), n.Members[:i]...)
		}
		if members != nil && value != nil {
			members = append(members, Member{m.Key, value})
		}
	}
	if members == nil {
		return n
	}
	return n.Rebuilt(n.Kind, members)
}

// Join unites two objects. For a key that both have, combine gives the value.
func Join(earlier, later *Node, combine func(key string, earlier, later *Node) *Node) *Node {
	a, b := earlier.Members, later.Members
	members := make([]Member, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch order := strings.Compare(a[0].Key, b[0].Key); {
		case order < 0:
			members, a = append(members, a[0]), a[1:]
		case order > 0:
			members, b = append(members, b[0]), b[1:]
		default:
			members = append(members, Member{a[0].Key, combine(a[0].Key, a[0].Value, b[0].Value)})
			a, b = a[1:], b[1:]
		}
	}
	return later.Rebuilt(Object, append(append(members, a...), b...))
}

// Overlay merges as Helm merges values files: objects merge, and anything else replaces, null included.
func Overlay(earlier, later *Node) *Node {
	if later == nil {
		return earlier
	}
	if !earlier.Is(Object) || !later.Is(Object) {
		return later.Over(earlier)
	}
	return Join(earlier, later, func(_ string, a, b *Node) *Node { return Overlay(a, b) })
}

// MergePatch applies a JSON merge patch (RFC 7386).
func MergePatch(target, patch *Node) *Node {
	if !patch.Is(Object) {
		return patch.Over(target)
	}
	if !target.Is(Object) {
		target = patch.Rebuilt(Object, nil)
	}
	patched := patch.Map(func(key string, value *Node) *Node {
		if value.Kind == Null {
			return nil
		}
		return MergePatch(target.Raw(key), value)
	})
	untouched := target.Map(func(key string, value *Node) *Node {
		if patch.Raw(key) != nil {
			return nil
		}
		return value
	})
	return Join(untouched, patched, nil)
}
