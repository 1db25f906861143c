package keys

import "github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"

// Clean drops nulls, and the zero values that Argo CD drops when it stores an object.
// Printing one of those would keep the root OutOfSync for ever.
func (t *Type) Clean(n *jsondoc.Node) *jsondoc.Node {
	if n.Len() == 0 || t.free {
		return n
	}
	if t = t.forKind(n.Kind); t == nil {
		return n
	}
	return n.Map(func(name string, value *jsondoc.Node) *jsondoc.Node {
		if value.Kind == jsondoc.Null {
			return nil
		}
		if t.Elem != nil {
			return t.Elem.Clean(value)
		}
		k := t.Lookup(name)
		if k == nil {
			return value
		}
		if value = k.Type.Clean(value); isZero(value) && !k.keepZero {
			return nil
		}
		return value
	})
}

func isZero(n *jsondoc.Node) bool {
	switch n.Kind {
	case jsondoc.Bool:
		return n.IsFalse()
	case jsondoc.Number:
		return n.Text == "0" || n.Text == "-0"
	}
	return n.Text == "" && n.Len() == 0
}
