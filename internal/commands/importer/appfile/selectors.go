package appfile

import (
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Selector is a label selector, as it falls on an app's copies.
type Selector struct {
	Match             string
	Optional, Enables bool
	// Copies are the indexes of those that it takes, in order.
	Copies []int

	layer *jsondoc.Node
}

// Selects reports whether a selector enables a copy.
func (a App) Selects(at int) bool {
	return slices.ContainsFunc(a.Enabling, func(s *Selector) bool { return slices.Contains(s.Copies, at) })
}

// difference is one leaf, and the copies whose entries have it.
type difference struct {
	leaf
	group []int
}

// selectors moves out of the entries each difference that a selector explains, and gives the file's list.
func (a App) selectors(entries []*jsondoc.Node) *jsondoc.Node {
	if a.Explanations == nil {
		return nil
	}
	differences, setters := differencesOf(entries)
	// A set's later override refines an earlier one, so the earlier one goes to the copies that have no other.
	slices.SortStableFunc(differences, func(x, y *difference) int {
		return a.Copies[x.group[0]].Overrides - a.Copies[y.group[0]].Overrides
	})
	all, explanations := slices.Clone(a.Enabling), map[string][]*Selector{}
	for _, d := range differences {
		groupKey := fmt.Sprint(d.group)
		if _, asked := explanations[groupKey]; !asked {
			exact := slices.DeleteFunc(slices.Clone(a.Enabling), func(s *Selector) bool {
				return !slices.Equal(s.Copies, d.group)
			})
			explanations[groupKey] = append(exact, a.Explanations(d.group)...)
		}
		for _, s := range explanations[groupKey] {
			known := slices.IndexFunc(all, func(other *Selector) bool { return other.Match == s.Match })
			if known >= 0 {
				s = all[known]
			}
			// It may take more copies than the group, if each of those sets a value of its own there.
			if !isSubset(d.group, s.Copies) || !isSubset(s.Copies, setters[d.place()]) ||
				s.layer.Get(d.path...) != nil {
				continue
			}
			if s.layer = withLeaf(s.layer, d.path, d.value); known < 0 {
				all = append(all, s)
			}
			for _, at := range d.group {
				entries[at] = withLeaf(entries[at], d.path, nil)
			}
			break
		}
	}
	return selectorList(all)
}

// differencesOf also gives, for each place, the copies that set it.
func differencesOf(entries []*jsondoc.Node) (differences []*difference, setters map[string][]int) {
	byKey, setters := map[string]*difference{}, map[string][]int{}
	for at, entry := range entries {
		for _, l := range leaves(entry) {
			if l.path[0] == "patch" {
				continue // it may hold the cluster's address
			}
			d := byKey[l.key()]
			if d == nil {
				d = &difference{leaf: l}
				byKey[l.key()], differences = d, append(differences, d)
			}
			d.group, setters[l.place()] = append(d.group, at), append(setters[l.place()], at)
		}
	}
	return differences, setters
}

func isSubset(some, sorted []int) bool {
	return !slices.ContainsFunc(some, func(at int) bool {
		_, found := slices.BinarySearch(sorted, at)
		return !found
	})
}

// selectorList puts the narrower selector later, where it wins.
func selectorList(selectors []*Selector) *jsondoc.Node {
	slices.SortStableFunc(selectors, func(a, b *Selector) int { return len(b.Copies) - len(a.Copies) })
	var items []*jsondoc.Node
	for _, s := range selectors {
		item := s.layer.With("match", jsondoc.NewString(s.Match))
		if s.Optional {
			item = item.With("optional", jsondoc.NewBool(true))
		}
		if s.Enables {
			item = item.With("enabled", jsondoc.NewBool(true))
		}
		items = append(items, item)
	}
	if items == nil {
		return nil
	}
	return jsondoc.NewArray(items...)
}

// withUsualBase takes the base's values from the copies that no override of their set reached,
// since a cluster that joins later and matches none must get those.
func (a App) withUsualBase(base *jsondoc.Node, layers []*jsondoc.Node) *jsondoc.Node {
	var usual []*jsondoc.Node
	for at, c := range a.Copies {
		if c.Overrides == 0 {
			usual = append(usual, layers[at])
		}
	}
	if len(usual) == 0 || len(usual) == len(layers) {
		return base
	}
	shared := share("", usual, !a.Plain)
	for _, l := range leaves(base) {
		if shared.Get(l.path...) == nil && !l.value.Is(jsondoc.Null) {
			base = withLeaf(base, l.path, nil)
		}
	}
	for _, l := range leaves(shared) {
		lacks := func(layer *jsondoc.Node) bool { return layer.Get(l.path...) == nil }
		// A later layer can add to a list of parameters, but take nothing from it.
		if l.path[len(l.path)-1] != "parameters" && !slices.ContainsFunc(layers, lacks) {
			base = withLeaf(base, l.path, l.value)
		}
	}
	return base
}
