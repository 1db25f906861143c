package compare

import "slices"

// Pair is an item before and after. One side is nil for an item with no match.
type Pair[T any] struct{ Before, After *T }

// Pairs is a matching in progress.
type Pairs[T any] struct {
	matched       []Pair[T]
	before, after []*T
}

// NewPairs starts with nothing matched.
func NewPairs[T any](before, after []T) *Pairs[T] {
	return &Pairs[T]{before: pointers(before), after: pointers(after)}
}

func pointers[T any](items []T) []*T {
	list := make([]*T, len(items))
	for i := range items {
		list[i] = &items[i]
	}
	return list
}

// By matches what is left wherever a key occurs once on each side. The key "" matches nothing.
func (p *Pairs[T]) By(key func(*T) string) {
	if len(p.before) == 0 || len(p.after) == 0 {
		return
	}
	type candidates struct{ before, after []*T }
	byKey, keys := map[string]candidates{}, make([]string, len(p.before))
	for i, item := range p.before {
		keys[i] = key(item)
		byKey[keys[i]] = candidates{before: append(byKey[keys[i]].before, item)}
	}
	for _, item := range p.after {
		k := key(item)
		byKey[k] = candidates{byKey[k].before, append(byKey[k].after, item)}
	}
	taken := map[*T]bool{}
	for _, k := range keys {
		if c := byKey[k]; k != "" && len(c.before) == 1 && len(c.after) == 1 {
			p.matched = append(p.matched, Pair[T]{c.before[0], c.after[0]})
			taken[c.before[0]], taken[c.after[0]] = true, true
		}
	}
	isTaken := func(item *T) bool { return taken[item] }
	p.before, p.after = slices.DeleteFunc(p.before, isTaken), slices.DeleteFunc(p.after, isTaken)
}

// Where matches each item that is left with the first that fits it. It takes quadratic time.
func (p *Pairs[T]) Where(fit func(before, after *T) bool) {
	p.before = slices.DeleteFunc(p.before, func(before *T) bool {
		i := slices.IndexFunc(p.after, func(after *T) bool { return fit(before, after) })
		if i >= 0 {
			p.matched = append(p.matched, Pair[T]{before, p.after[i]})
			p.after = slices.Delete(p.after, i, i+1)
		}
		return i >= 0
	})
}

// All lists the matches, and then each item that is left.
func (p *Pairs[T]) All() []Pair[T] {
	all := slices.Clone(p.matched)
	for _, item := range p.before {
		all = append(all, Pair[T]{Before: item})
	}
	for _, item := range p.after {
		all = append(all, Pair[T]{After: item})
	}
	return all
}
