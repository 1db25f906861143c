package appfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	words "github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

const lineWidth = 100

var listedKeys = []string{"clusters", "selectors", "stages", "projects"}

// format prints a file with its keys in the order of the reference, and short values on one line.
func format(file *jsondoc.Node, t *keys.Type, comments map[*jsondoc.Node]string) []byte {
	return []byte(printer{comments}.block(file, t, "") + "\n")
}

type printer struct{ comments map[*jsondoc.Node]string }

func (p printer) block(n *jsondoc.Node, t *keys.Type, indent string) string {
	inner := indent + "  "
	var lines []string
	for _, m := range Ordered(n, t) {
		head, member := inner+label(n, m), memberType(t, m.Key)
		text := inline(m.Value, member)
		// One cluster a line keeps a later edit to one line of a diff.
		if m.Value.Len() > 0 &&
			(len(head)+len(text) >= lineWidth || indent == "" && slices.Contains(listedKeys, m.Key)) {
			text = p.block(m.Value, member, inner)
		}
		if comment := p.comments[m.Value]; comment != "" {
			head = inner + "// " + words.Printable(comment) + "\n" + head
		}
		lines = append(lines, head+text)
	}
	if n.Is(jsondoc.Array) {
		return "[\n" + strings.Join(lines, ",\n") + "\n" + indent + "]"
	}
	return "{\n" + strings.Join(lines, ",\n") + "\n" + indent + "}"
}

func inline(n *jsondoc.Node, t *keys.Type) string {
	if n.Len() == 0 {
		return n.JSON()
	}
	var parts []string
	for _, m := range Ordered(n, t) {
		parts = append(parts, label(n, m)+inline(m.Value, memberType(t, m.Key)))
	}
	if n.Is(jsondoc.Array) {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}

func label(parent *jsondoc.Node, m jsondoc.Member) string {
	if parent.Is(jsondoc.Array) {
		return ""
	}
	return jsondoc.NewString(m.Key).JSON() + ": "
}

// Ordered gives an object's members in the order of the reference.
// An app file says what the app is before where it runs.
func Ordered(n *jsondoc.Node, t *keys.Type) []jsondoc.Member {
	if n == nil {
		return nil
	}
	if t == nil || t.Keys == nil {
		return n.Members
	}
	order := t.Names()
	if t == keys.App {
		order = slices.Concat([]string{"name"}, keys.Layer.Names(), []string{"each", "selectors", "clusters"})
	}
	return slices.SortedStableFunc(slices.Values(n.Members), func(a, b jsondoc.Member) int {
		return cmp.Compare(slices.Index(order, a.Key), slices.Index(order, b.Key))
	})
}

func memberType(t *keys.Type, key string) *keys.Type {
	if t == nil {
		return nil
	}
	if k := t.Lookup(key); k != nil {
		return k.Type
	}
	return t.Elem
}
