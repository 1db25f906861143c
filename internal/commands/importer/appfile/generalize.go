package appfile

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// generalizer makes the copies' strings alike. It uses a placeholder only where that removes a difference.
type generalizer struct {
	// swaps and vars are by copy. A copy's first swap is its cluster's name.
	swaps [][]text.Swap
	vars  []*jsondoc.Node
	// reserved are the names of the vars that a cluster or an item may set.
	reserved map[string]bool
}

func generalize(copies []Copy, layers []*jsondoc.Node) []*jsondoc.Node {
	g := &generalizer{vars: make([]*jsondoc.Node, len(copies))}
	g.reserved = map[string]bool{itemVar: true, "path": true, "basename": true}
	for _, c := range copies {
		for name := range c.Vars.All() {
			g.reserved[name] = true
		}
		g.swaps = append(g.swaps, swapsFor(c, copies[0], copies[len(copies)-1], copies[len(copies)/2]))
	}
	layers = g.values("", layers, false)
	for i := range layers {
		layers[i] = (*view.Layer)(layers[i]).WithVars(g.vars[i]).Node()
	}
	return layers
}

// swapsFor leaves out a label that is the same on a sample of the copies: it would explain no difference.
func swapsFor(c Copy, sample ...Copy) []text.Swap {
	swaps := []text.Swap{{Word: c.Cluster, With: "{{cluster}}"}}
	for _, key := range slices.Sorted(maps.Keys(c.Labels)) {
		value := c.Labels[key]
		varies := slices.ContainsFunc(sample, func(other Copy) bool { return other.Labels[key] != value })
		if varies && key != "name" && len(value) > 1 && value != "true" && value != "false" {
			swaps = append(swaps, text.Swap{Word: value, With: "{{labels." + key + "}}"})
		}
	}
	return swaps
}

// values takes what each copy has in one place, or nil. Inside a list that a cluster could only
// replace whole, any difference is worth a var.
func (g *generalizer) values(key string, values []*jsondoc.Node, wantVars bool) []*jsondoc.Node {
	first, count := commonest(values)
	if count == len(values) || key == "syncOptions" || key == "onRemove" ||
		slices.ContainsFunc(values, func(v *jsondoc.Node) bool { return v != nil && v.Kind != first.Kind }) {
		return values
	}
	values = slices.Clone(values)
	switch first.Kind {
	case jsondoc.String:
		g.texts(key, values, wantVars)
	case jsondoc.Object:
		for _, name := range keysOf(values) {
			for i, member := range g.values(name, members(values, name), wantVars) {
				values[i] = values[i].With(name, member)
			}
		}
	case jsondoc.Array:
		g.lists(key, values, first.Len(), wantVars || key == "sources" && sameShape(values))
	}
	return values
}

func (g *generalizer) lists(key string, lists []*jsondoc.Node, length int, wantVars bool) {
	rebuilt := make([][]*jsondoc.Node, len(lists))
	for at := range length {
		items := make([]*jsondoc.Node, len(lists))
		for i, list := range lists {
			if list.Len() == length {
				items[i] = list.Members[at].Value
			}
		}
		for i, item := range g.values(key+"[]", items, wantVars) {
			rebuilt[i] = append(rebuilt[i], item)
		}
	}
	for i, list := range lists {
		if length > 0 && list.Len() == length {
			lists[i] = jsondoc.NewArray(rebuilt[i]...)
		}
	}
}

func sameShape(values []*jsondoc.Node) bool {
	first := shape(values[0])
	return !slices.ContainsFunc(values, func(v *jsondoc.Node) bool { return !same(shape(v), first) })
}

func shape(n *jsondoc.Node) *jsondoc.Node {
	if n.Is(jsondoc.String) {
		return jsondoc.NewString("")
	}
	return n.Map(func(_ string, member *jsondoc.Node) *jsondoc.Node { return shape(member) })
}

func (g *generalizer) texts(key string, values []*jsondoc.Node, wantVars bool) {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.Str()
	}
	template, fits := g.pattern(texts)
	if len(fits) < len(texts) && !slices.Contains(values, nil) {
		if unified, ok := g.withVars(key, texts, wantVars); ok {
			for i := range values {
				values[i] = jsondoc.NewString(unified)
			}
			return
		}
	}
	if _, alike := commonest(values); len(fits) > alike {
		for _, i := range fits {
			values[i] = jsondoc.NewString(template)
		}
	}
}

// pattern finds the text with placeholders that gives the most of these, and says which it gives.
func (g *generalizer) pattern(texts []string) (best string, fits []int) {
	const sampleSize = 8
	tried := map[string]bool{}
	for i := 0; i < len(texts) && len(fits) < len(texts); i += 1 + len(texts)/sampleSize {
		longestFirst := slices.Clone(g.swaps[i])
		slices.SortStableFunc(longestFirst, func(a, b text.Swap) int { return cmp.Compare(len(b.Word), len(a.Word)) })
		for _, swaps := range [][]text.Swap{nil, g.swaps[i][:1], longestFirst, g.swaps[i][1:]} {
			candidate := text.ReplaceWords(texts[i], swaps...)
			if tried[candidate] || candidate == "" {
				continue
			}
			tried[candidate] = true
			if giving := g.fitting(candidate, texts); len(giving) > len(fits) {
				best, fits = candidate, giving
			}
		}
	}
	return best, fits
}

func (g *generalizer) fitting(template string, texts []string) (fits []int) {
	for i, text := range texts {
		filled := template
		for _, swap := range g.swaps[i] {
			filled = strings.ReplaceAll(filled, swap.With, swap.Word)
		}
		if filled == text || template == text {
			fits = append(fits, i)
		}
	}
	return fits
}

// withVars unifies texts line by line, giving a var to each line that still differs. Unless vars are
// wanted anyway, it does so only for a block, such as Helm values, of which most lines agree.
func (g *generalizer) withVars(key string, texts []string, wantVars bool) (unified string, ok bool) {
	lines := columns(texts)
	templates := make([]string, len(lines))
	var differing []int
	for at, line := range lines {
		var fits []int
		if templates[at], fits = g.pattern(line); len(fits) == len(line) || slices.Max(line) == "" {
			continue
		}
		// A var's value is never filled in, nor unescaped.
		if slices.ContainsFunc(line, func(text string) bool { return strings.Contains(text, "{{") }) {
			return "", false
		}
		differing = append(differing, at)
	}
	if !wantVars && 2*len(differing) >= len(lines) {
		return "", false
	}
	for _, at := range differing {
		templates[at] = g.addVar(key, lines[at])
	}
	return strings.Join(templates, "\n"), true
}

// columns gives line n of every text, for each n. Texts of unequal length count as one line each.
func columns(texts []string) [][]string {
	lines := make([][]string, strings.Count(texts[0], "\n")+1)
	for _, text := range texts {
		own := strings.Split(text, "\n")
		if len(own) != len(lines) {
			return [][]string{texts}
		}
		for at, line := range own {
			lines[at] = append(lines[at], line)
		}
	}
	return lines
}

// addVar moves the part in which texts differ into a var, named after the YAML key before it if there is one.
func (g *generalizer) addVar(key string, texts []string) string {
	prefix, suffix := text.CommonEnds(texts, func(c byte) bool { return !strings.ContainsRune(" '\"\n", rune(c)) })
	if yamlKey, _, found := strings.Cut(prefix[strings.LastIndexByte(prefix, '\n')+1:], ": "); found {
		key = yamlKey[strings.LastIndexAny(yamlKey, " /.")+1:]
	}
	key = cmp.Or(strings.Trim(key, `[]"'{}|`), "text")
	name := key
	for n := 2; g.vars[0].Get(name) != nil || g.reserved[name]; n++ {
		name = key + strconv.Itoa(n)
	}
	for i, text := range texts {
		g.vars[i] = g.vars[i].With(name, jsondoc.NewString(text[len(prefix):len(text)-len(suffix)]))
	}
	return prefix + "{{vars." + name + "}}" + suffix
}
