package jsondoc

import "iter"

// View is a pointer to a type that is a Node underneath, and has a method for each key in place of Get.
// A nil view is absent, as a nil node is.
type View[V any] interface {
	Node() *Node
	// Of gives a node as this type. It ignores its receiver.
	Of(*Node) V
}

// List is an array or a map whose members all have one view.
type List[V View[V]] Node

// Node is the list without its type.
func (l *List[V]) Node() *Node { return (*Node)(l) }

// Len is the number of members.
func (l *List[V]) Len() int { return l.Node().Len() }

// Get returns a map's member, or nil.
func (l *List[V]) Get(key string) (view V) { return view.Of(l.Node().Get(key)) }

// All yields the members that are not null. An array's have no keys.
func (l *List[V]) All() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		var view V
		for key, member := range l.Node().All() {
			if !yield(key, view.Of(member)) {
				return
			}
		}
	}
}

// Items lists the members that are not null.
func (l *List[V]) Items() []V {
	items := make([]V, 0, l.Len())
	for _, item := range l.All() {
		items = append(items, item)
	}
	return items
}

// Map is Node.Map over the views.
func (l *List[V]) Map(change func(V) V) *List[V] {
	var view V
	return (*List[V])(l.Node().Map(func(_ string, member *Node) *Node { return change(view.Of(member)).Node() }))
}

// NewList makes an array of views.
func NewList[V View[V]](items ...V) *List[V] {
	members := make([]Member, len(items))
	for i, item := range items {
		members[i].Value = item.Node()
	}
	return (*List[V])((*Node)(nil).Rebuilt(Array, members))
}
