package jsonedit

import (
	"github.com/tailscale/hujson"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Of is a tree as a value to write. All of its keys are taken as the user's.
func Of(n *jsondoc.Node) Value {
	switch n.Kind {
	case jsondoc.String:
		return Text(n.Text)
	case jsondoc.Object:
		return Object(Members(n.Members)...)
	case jsondoc.Array:
		items := make([]Value, n.Len())
		for i, m := range n.Members {
			items[i] = Of(m.Value)
		}
		return List(items...)
	}
	return Value{kind: hujson.Literal(n.JSON()).Kind(), text: n.JSON()}
}

// Members gives the entries for an object's members, in their order.
func Members(members []jsondoc.Member) []Entry {
	entries := make([]Entry, len(members))
	for i, m := range members {
		entries[i] = Named(m.Key, Of(m.Value))
	}
	return entries
}
