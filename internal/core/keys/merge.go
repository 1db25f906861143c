package keys

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Merge lays one checked value over another. A null stays in the result, hiding what it replaced,
// so that its origin can be told; readers take it as absent and Clean drops it.
func (t *Type) Merge(earlier, later *jsondoc.Node) *jsondoc.Node {
	switch {
	case later == nil:
		return earlier
	case earlier == nil || earlier.Kind != later.Kind || t.merge == whole:
		return later.Over(earlier)
	case t.free:
		return jsondoc.Overlay(earlier, later)
	case t.merge == appended:
		return later.Rebuilt(jsondoc.Array, slices.Concat(earlier.Members, later.Members))
	case t.merge == byOption:
		return mergeItems(earlier, later, optionName)
	case t.merge == byName:
		return mergeItems(earlier, later, func(item *jsondoc.Node) string { return item.Get("name").Str() })
	case later.Kind == jsondoc.Object:
		return jsondoc.Join(earlier, later, func(name string, a, b *jsondoc.Node) *jsondoc.Node {
			return t.member(name).Merge(a, b)
		})
	}
	return later.Over(earlier)
}

// MergeAll is Merge over each value in turn. Each step of that copies what came before, so many values are first
// grouped by key, which keeps the time in line with their size.
func (t *Type) MergeAll(values []*jsondoc.Node) (merged *jsondoc.Node) {
	const few = 8
	if len(values) > few {
		values = slices.DeleteFunc(values, func(n *jsondoc.Node) bool { return n == nil })
		// A value that replaces all before it starts the run that counts.
		start := len(values)
		for start > 0 && t.adds(values[start-1]) && values[start-1].Kind == values[len(values)-1].Kind {
			start--
		}
		if run := values[start:]; len(run) > few {
			return t.mergeRun(run)
		}
	}
	for _, value := range values {
		merged = t.Merge(merged, value)
	}
	return merged
}

// adds reports whether a value adds to an earlier one of its kind, and does not replace it.
func (t *Type) adds(n *jsondoc.Node) bool {
	if n.Kind == jsondoc.Array {
		return t.merge == appended || t.merge != byKind && n.Len() > 0
	}
	return n.Kind == jsondoc.Object && t.merge != whole
}

func (t *Type) mergeRun(run []*jsondoc.Node) *jsondoc.Node {
	last := run[len(run)-1]
	members := make([]jsondoc.Member, 0, len(run))
	if last.Kind == jsondoc.Array {
		for _, list := range run[1:] {
			members = append(members, list.Members...)
		}
		return t.Merge(run[0], last.Rebuilt(jsondoc.Array, members))
	}
	byKey := make(map[string][]*jsondoc.Node)
	for _, object := range run {
		for _, m := range object.Members {
			byKey[m.Key] = append(byKey[m.Key], m.Value)
		}
	}
	for key, values := range byKey {
		members = append(members, jsondoc.M(key, t.member(key).MergeAll(values)))
	}
	return last.Rebuilt(jsondoc.Object, jsondoc.NewObject(members...).Members)
}

// mergeItems replaces the items that have the same identity in place, and appends the others.
func mergeItems(earlier, later *jsondoc.Node, identity func(*jsondoc.Node) string) *jsondoc.Node {
	if later.Len() == 0 {
		return later.Over(earlier)
	}
	set := make(map[string]bool, later.Len())
	for _, m := range later.Members {
		set[identity(m.Value)] = true
	}
	members, index := make([]jsondoc.Member, 0, earlier.Len()+later.Len()), map[string]int{}
	for _, m := range earlier.Members {
		id := identity(m.Value)
		// A repeat must go too, or writing an item twice would outlive an override.
		if _, repeated := index[id]; !repeated || !set[id] {
			index[id], members = len(members), append(members, m)
		}
	}
	for _, m := range later.Members {
		if i, found := index[identity(m.Value)]; found {
			members[i].Value = m.Value.Over(members[i].Value)
		} else {
			index[identity(m.Value)], members = len(members), append(members, m)
		}
	}
	return later.Rebuilt(jsondoc.Array, members)
}

func optionName(option *jsondoc.Node) string {
	name, _, _ := strings.Cut(option.Text, "=")
	return name
}

// syncOptions gives both forms as a list of "Name=value". A null in the map form becomes
// a null item that holds the option's name, and so removes it.
func (c checker) syncOptions(n *jsondoc.Node) *jsondoc.Node {
	if n.Kind == jsondoc.Array {
		for _, option := range n.All() {
			if !strings.Contains(option.Text, "=") && !option.Braces {
				c.findings.Add(diag.Ignored, option.At,
					"Argo CD ignores the sync option %q, which has no value", option.Text).
					WithHint("write %q", option.Text+"=true")
			}
		}
		return n
	}
	if n.Len() == 0 {
		return nil
	}
	options := make([]jsondoc.Member, n.Len())
	for i, m := range n.Members {
		options[i].Value = m.Value.Derive(jsondoc.String, m.Key+"="+m.Value.Text)
		if m.Value.Kind == jsondoc.Null {
			options[i].Value = m.Value.Derive(jsondoc.Null, m.Key)
		}
	}
	return n.Rebuilt(jsondoc.Array, options)
}
