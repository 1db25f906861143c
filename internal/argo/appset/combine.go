package appset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// child runs an entry of a matrix or a merge.
func (e *expander) child(written *jsondoc.Node, depth int) ([]row, error) {
	outputs, err := e.generate(written, depth)
	if err != nil {
		return nil, err
	}
	if len(outputs) > 1 {
		return nil, errors.New("an entry of a matrix or a merge holds more than one generator")
	}
	return outputs[0].rows, nil
}

func (e *expander) matrix(g *combination, depth int) ([]row, error) {
	if len(g.Generators) != 2 {
		return nil, fmt.Errorf("a matrix takes two generators, not %d", len(g.Generators))
	}
	firsts, err := e.child(g.Generators[0].Node, depth)
	if err != nil {
		return nil, err
	}
	defer func(outer params) { e.first = outer }(e.first)
	var rows []row
	for _, first := range firsts {
		written, readsBefore := g.Generators[1].Node, len(e.reads)
		filled, err := e.secondEntry(written, first.params)
		if err != nil {
			return nil, err
		}
		e.first = first.params
		seconds, err := e.child(filled, depth)
		if err != nil {
			return nil, err
		}
		if len(e.reads) > readsBefore && filled != written {
			first.origin.ByLabels = false // the cluster's own files decide too
		}
		for _, second := range seconds {
			both, err := e.combine(first.params, second.params)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row{both, first.origin.crossed(second.origin)})
		}
		if len(rows) > maxApplications {
			return nil, fmt.Errorf("a matrix gives more than %d Applications", maxApplications)
		}
	}
	return rows, nil
}

// secondEntry fills a matrix's second entry from a row of the first. Its own selector stays as written,
// and so do the values of cluster and git generators, which see only those generators' parameters.
func (e *expander) secondEntry(written *jsondoc.Node, first params) (*jsondoc.Node, error) {
	r := e.aside()
	fill := func(text string) (string, error) {
		filled, err := r.text(text, first)
		return e.plain(filled), err
	}
	if len(first) == 0 {
		return written, nil
	}
	return fillStrings(written, nil, fill, func(path []string) bool {
		last := len(path) - 1
		ofGenerator := last > 0 && (path[last-1] == "clusters" || path[last-1] == "git") &&
			!slices.Contains(path, "list")
		return last == 0 && path[0] == "selector" || ofGenerator && path[last] == "values"
	})
}

func (e *expander) combine(first, second params) (params, error) {
	both := params{}
	if e.goTemplate {
		return both, cmp.Or(overlay(both, second), overlay(both, first))
	}
	for key, value := range first {
		both[key] = fmt.Sprint(value)
	}
	for _, key := range slices.Sorted(maps.Keys(second)) {
		value := fmt.Sprint(second[key])
		if earlier, found := both[key].(string); found && e.plain(earlier) != e.plain(value) {
			return nil, fmt.Errorf("the two generators of a matrix give %q different values", key)
		}
		both[key] = value
	}
	return both, nil
}

// overlay merges with the controller's library, which panics where a list's or a file's map meets a generator's.
func overlay(under, over params) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New(`the controller fails to merge its generators' parameters, ` +
				`as when a list and a generator both give "values"`)
		}
	}()
	return mergo.Merge(&under, over, mergo.WithOverride)
}

func (e *expander) merge(g *combination, depth int) ([]row, error) {
	if len(g.Generators) < 2 || len(g.MergeKeys) == 0 {
		return nil, errors.New("a merge takes mergeKeys and at least two generators")
	}
	base, err := e.byMergeKeys(g.Generators[0], g.MergeKeys, depth)
	if err != nil {
		return nil, err
	}
	order := slices.Sorted(maps.Keys(base))
	for _, generator := range g.Generators[1:] {
		overrides, err := e.byMergeKeys(generator, g.MergeKeys, depth)
		if err != nil {
			return nil, err
		}
		for _, key := range order {
			if override := overrides[key]; override != nil {
				err = cmp.Or(err, e.override(base[key], override))
			}
		}
		if err != nil {
			return nil, err
		}
	}
	rows := make([]row, len(order))
	for i, key := range order {
		rows[i] = *base[key]
	}
	return rows, nil
}

func (e *expander) override(r, with *row) error {
	if with.origin.ByLabels && with.origin.Selector != "" {
		r.origin.Overrides = append(slices.Clip(r.origin.Overrides), with.origin.Selector)
	}
	if r.params == nil {
		r.params = params{}
	}
	if e.goTemplate {
		return overlay(r.params, with.params)
	}
	maps.Copy(r.params, with.params)
	return nil
}

func (e *expander) byMergeKeys(generator tree, mergeKeys []string, depth int) (map[string]*row, error) {
	rows, err := e.child(generator.Node, depth)
	if err != nil {
		return nil, err
	}
	indexed := make(map[string]*row, len(rows))
	for _, r := range rows {
		values := make([]any, len(mergeKeys))
		for i, key := range mergeKeys {
			values[i] = r.params[key]
		}
		encoded, err := json.Marshal(values)
		if err != nil {
			return nil, err
		}
		key := e.plain(string(encoded))
		if indexed[key] != nil {
			return nil, fmt.Errorf("two rows of one generator in a merge have the same %q", mergeKeys)
		}
		indexed[key] = &r
	}
	return indexed, nil
}
