package appfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// share gives what belongs in the base, of the values that the copies have for one key. With
// nulls allowed, that includes a key that only a few copies lack.
func share(key string, values []*jsondoc.Node, nulls bool) *jsondoc.Node {
	switch {
	case key == "syncOptions" || key == "helm.parameters":
		return sharedItems(values)
	case isWhole(key) || slices.ContainsFunc(values, func(v *jsondoc.Node) bool { return !v.Is(jsondoc.Object) }):
		// A revision always goes to the base, where an update bot can find it.
		usual, count := commonest(values)
		unique := count == 1 && len(values) > 1 && key != "targetRevision"
		ownPatch := key == "patch" && (count < len(values) || (*argo.Spec)(usual).Destination() != nil)
		if unique || ownPatch || !isWhole(key) && usual.Is(jsondoc.Object) {
			return nil
		}
		return usual
	}
	base := jsondoc.NewObject()
	for _, name := range keysOf(values) {
		present := slices.DeleteFunc(members(values, name), func(v *jsondoc.Node) bool { return v == nil })
		// A cluster that is enabled later must not inherit another's address.
		if key == "destination" && name != "namespace" && slices.ContainsFunc(present, isLiteral) {
			continue
		}
		child := childKey(key, name)
		removable := nulls && child != "valuesObject" && child != "patch"
		if lacking := len(values) - len(present); lacking == 0 || removable && len(present) > 2*lacking {
			base = base.With(name, share(child, present, nulls))
		}
	}
	if base.Len() == 0 && key != "" && slices.ContainsFunc(values, func(v *jsondoc.Node) bool { return v.Len() > 0 }) {
		return nil
	}
	return base
}

func isLiteral(text *jsondoc.Node) bool { return !strings.Contains(text.Text, "{{") }

// childKey names a member for the merge rules. All below valuesObject is Helm's, whatever it is called.
func childKey(parent, name string) string {
	switch {
	case parent == "valuesObject":
		return parent
	case parent == "helm" && name == "parameters":
		return "helm.parameters"
	}
	return name
}

// isWhole reports the objects that are not worth splitting between layers, or cannot be.
func isWhole(key string) bool { return key == "automated" || key == "patch" }

// sharedItems serves the lists that layers merge by name. A later layer can add to them, so the base
// holds only the items of every copy.
func sharedItems(lists []*jsondoc.Node) *jsondoc.Node {
	shared := lists[0].Map(func(_ string, item *jsondoc.Node) *jsondoc.Node {
		if slices.ContainsFunc(lists, func(list *jsondoc.Node) bool { return !holds(list, item) }) {
			return nil
		}
		return item
	})
	if shared.Len() == 0 {
		return nil
	}
	return shared
}

func holds(list, item *jsondoc.Node) bool {
	return slices.ContainsFunc(list.Items(), func(other *jsondoc.Node) bool { return same(other, item) })
}

// commonest gives the most frequent of the values that are present, the first on a tie.
func commonest(values []*jsondoc.Node) (usual *jsondoc.Node, count int) {
	counts, texts := map[string]int{}, make([]string, len(values))
	for i, value := range values {
		if value != nil {
			texts[i] = value.JSON()
			counts[texts[i]]++
		}
	}
	for i, value := range values {
		if counts[texts[i]] > count {
			usual, count = value, counts[texts[i]]
		}
	}
	return usual, count
}

func same(a, b *jsondoc.Node) bool {
	return a == b || a != nil && b != nil && a.Kind == b.Kind && a.Text == b.Text &&
		slices.EqualFunc(a.Members, b.Members, sameMember)
}

func sameMember(a, b jsondoc.Member) bool { return a.Key == b.Key && same(a.Value, b.Value) }

// members gives each object's value for a key, or nil.
func members(objects []*jsondoc.Node, key string) []*jsondoc.Node {
	values := make([]*jsondoc.Node, len(objects))
	for i, object := range objects {
		values[i] = object.Raw(key)
	}
	return values
}

func keysOf(objects []*jsondoc.Node) []string {
	seen := map[string]bool{}
	for _, object := range objects {
		for i := range object.Len() {
			seen[object.Members[i].Key] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}
