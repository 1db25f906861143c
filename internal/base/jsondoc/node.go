// Package jsondoc is a JSON tree in which every value knows where it came from.
//
// A node never changes once built, so layers and Applications share subtrees freely.
// Every reading method takes a nil node as "absent", and null is absent too.
package jsondoc

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// Kind is a JSON type.
type Kind uint8

// The JSON types.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "a string", "a list", "an object"}[k]
}

// Node is a JSON value.
type Node struct {
	Kind Kind
	// Braces says that a string at or below this node holds "{{".
	Braces bool
	// keyOffset is where the value's key starts, in the file of At.
	keyOffset int32
	At        diag.Pos
	// Text is a string's value, or a number or boolean as typed.
	Text string
	// Members are an object's, sorted by key, or an array's, with no keys.
	Members []Member
	// Overrode is the value of an earlier layer that this one replaced.
	Overrode *Node
}

// Member is an entry of an object or an array.
type Member struct {
	Key   string
	Value *Node
}

// M makes a Member.
func M(key string, value *Node) Member { return Member{key, value} }

// T makes a Member whose value is text.
func T(key, text string) Member { return Member{key, NewString(text)} }

// O makes a Member whose value is an object.
func O(key string, members ...Member) Member { return Member{key, NewObject(members...)} }

// NewString makes a string that no file set.
func NewString(text string) *Node { return &Node{Kind: String, Text: text} }

// NewBool makes a boolean that no file set.
func NewBool(value bool) *Node { return &Node{Kind: Bool, Text: strconv.FormatBool(value)} }

// NewInt makes a number that no file set.
func NewInt(value int) *Node { return &Node{Kind: Number, Text: strconv.Itoa(value)} }

// NewObject makes an object, leaving out members whose value is nil. Keys must differ.
func NewObject(members ...Member) *Node {
	kept := make([]Member, 0, len(members))
	for _, m := range members {
		if m.Value != nil {
			kept = append(kept, m)
		}
	}
	slices.SortFunc(kept, byKey)
	return &Node{Kind: Object, Members: kept, Braces: anyBraces(kept)}
}

// NewArray makes an array.
func NewArray(items ...*Node) *Node {
	members := make([]Member, len(items))
	for i, item := range items {
		members[i].Value = item
	}
	return &Node{Kind: Array, Members: members, Braces: anyBraces(members)}
}

// NewStrings makes an array of strings.
func NewStrings(texts ...string) *Node {
	items := make([]*Node, len(texts))
	for i, text := range texts {
		items[i] = NewString(text)
	}
	return NewArray(items...)
}

func byKey(a, b Member) int { return strings.Compare(a.Key, b.Key) }

func anyBraces(members []Member) bool {
	return slices.ContainsFunc(members, func(m Member) bool { return m.Value.Braces })
}

// Is reports whether the node is present and of this kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Raw returns the value of a key, null included.
func (n *Node) Raw(key string) *Node {
	if i, found := n.find(key); found {
		return n.Members[i].Value
	}
	return nil
}

func (n *Node) find(key string) (index int, found bool) {
	const scanIsQuicker = 16
	if !n.Is(Object) {
		return 0, false
	}
	if len(n.Members) > scanIsQuicker {
		return slices.BinarySearchFunc(n.Members, Member{Key: key}, byKey)
	}
	for i := range n.Members {
		if n.Members[i].Key == key {
			return i, true
		}
	}
	return 0, false
}

// Get follows keys down from the node. It returns nil for a value that is absent or null.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.Raw(key)
	}
	if n.Is(Null) {
		return nil
	}
	return n
}

// Str is a scalar's text, or "".
func (n *Node) Str() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// IsTrue reports whether the node is true.
func (n *Node) IsTrue() bool { return n.Is(Bool) && n.Text == "true" }

// IsFalse reports whether the node is present and false.
func (n *Node) IsFalse() bool { return n.Is(Bool) && n.Text == "false" }

// Len is the number of members.
func (n *Node) Len() int {
	if n == nil {
		return 0
	}
	return len(n.Members)
}

// All yields the members that are not null. An array's have no keys.
func (n *Node) All() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		for i := range n.Len() {
			if m := n.Members[i]; m.Value.Kind != Null && !yield(m.Key, m.Value) {
				return
			}
		}
	}
}

// Items lists the values that are not null.
func (n *Node) Items() []*Node {
	items := make([]*Node, 0, n.Len())
	for _, item := range n.All() {
		items = append(items, item)
	}
	return items
}

// Strings lists the texts of an array.
func (n *Node) Strings() []string {
	texts := make([]string, 0, n.Len())
	for _, item := range n.All() {
		texts = append(texts, item.Text)
	}
	return texts
}

// Pos is where the value was written, or no place.
func (n *Node) Pos() diag.Pos {
	if n == nil {
		return diag.Pos{}
	}
	return n.At
}

// KeyPos is where the value's key was written, or else the value.
func (n *Node) KeyPos() diag.Pos {
	if n == nil || n.keyOffset == 0 {
		return n.Pos()
	}
	return diag.Pos{File: n.At.File, Offset: int(n.keyOffset)}
}

// Or returns the node, or fallback if it is nil.
func (n *Node) Or(fallback *Node) *Node {
	if n == nil {
		return fallback
	}
	return n
}

// SameNumber reports whether both are numbers of one value: Kubernetes and Helm write 1.0 as 1.
func SameNumber(a, b *Node) bool {
	if !a.Is(Number) || !b.Is(Number) {
		return false
	}
	x, _ := strconv.ParseFloat(a.Text, 64) // JSON's numbers parse
	y, _ := strconv.ParseFloat(b.Text, 64)
	return x == y
}
