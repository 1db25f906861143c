package appfile

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// leaf is a part of a layer that another layer can set by itself.
type leaf struct {
	path  []string
	value *jsondoc.Node
}

// place tells leaves apart by where they stand, and key by their value too.
func (l leaf) place() string { return strings.Join(l.path, "\x00") }
func (l leaf) key() string   { return l.place() + "\x00" + l.value.JSON() }

func leaves(layer *jsondoc.Node) []leaf { return appendLeaves(nil, nil, "", layer) }

func appendLeaves(all []leaf, path []string, key string, n *jsondoc.Node) []leaf {
	if path != nil && (!n.Is(jsondoc.Object) || n.Len() == 0 || isWhole(key) || key == "syncOptions") {
		return append(all, leaf{path, n})
	}
	for i := range n.Len() {
		m := n.Members[i]
		all = appendLeaves(all, append(slices.Clip(path), m.Key), childKey(key, m.Key), m.Value)
	}
	return all
}

// withLeaf sets a value, or removes it along with the objects that this leaves empty.
func withLeaf(n *jsondoc.Node, path []string, value *jsondoc.Node) *jsondoc.Node {
	if len(path) == 0 {
		return value
	}
	if n = n.With(path[0], withLeaf(n.Raw(path[0]), path[1:], value)); n.Len() == 0 {
		return nil
	}
	return n
}

// Trim offers a layer without each of its parts in turn, and goes on without those that are not needed.
func Trim(layer *jsondoc.Node, suffices func(*jsondoc.Node) bool) {
	for _, l := range leaves(layer) {
		if less := withLeaf(layer, l.path, nil); suffices(less) {
			layer = less
		}
	}
}

// Zip maps each member of n, along with the one at its key or index in other, which may be nil.
func Zip(n, other *jsondoc.Node, change func(own, theirs *jsondoc.Node) *jsondoc.Node) *jsondoc.Node {
	at := -1
	return n.Map(func(key string, value *jsondoc.Node) *jsondoc.Node {
		if at++; n.Is(jsondoc.Array) && at < other.Len() {
			return change(value, other.Members[at].Value)
		}
		return change(value, other.Raw(key))
	})
}
