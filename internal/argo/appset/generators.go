package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// params is one row of a generator's output: nested for Go templates, flat with dotted keys otherwise.
type params = map[string]any

// generate runs one entry of a list of generators, and applies the selector that stands beside it.
func (e *expander) generate(entry *jsondoc.Node) (kind string, rows []params, err error) {
	var kinds []string
	for key := range entry.With("selector", nil).All() {
		kinds = append(kinds, key)
	}
	if len(kinds) != 1 {
		return "", nil, fmt.Errorf("an entry of generators must hold one generator, and this one holds %q", kinds)
	}
	kind = kinds[0]
	switch generator := entry.Get(kind); kind {
	case "list":
		rows, err = e.list(generator)
	case "clusters":
		rows, err = e.matchingClusters(generator)
	case "matrix":
		rows, err = e.matrix(generator.Get("generators").Items())
	case "merge":
		rows, err = e.merge(generator.Get("generators").Items(), generator.Get("mergeKeys").Strings())
	default:
		err = &UnsupportedError{kind}
	}
	if err != nil {
		return "", nil, err
	}
	selector, err := parseSelector(entry.Get("selector"))
	if len(selector) > 0 {
		rows = slices.DeleteFunc(rows, func(row params) bool { return !selector.matches(flatten(row)) })
	}
	return kind, rows, err
}

func (e *expander) list(generator *jsondoc.Node) ([]params, error) {
	var rows, fromYAML []params
	for _, element := range generator.Get("elements").All() {
		row, err := e.element(element)
		if err != nil {
			return nil, fmt.Errorf("list element %d: %w", len(rows)+1, err)
		}
		rows = append(rows, row)
	}
	if err := yaml.Unmarshal([]byte(generator.Get("elementsYaml").Str()), &fromYAML); err != nil {
		return nil, fmt.Errorf("elementsYaml: %w", err)
	}
	return append(rows, fromYAML...), nil
}

func (e *expander) element(element *jsondoc.Node) (params, error) {
	if !element.Is(jsondoc.Object) {
		return nil, errors.New("it is not an object")
	}
	row := params{}
	if e.goTemplate {
		return row, decode(element, &row)
	}
	if values := element.Get("values"); values.Is(jsondoc.Object) {
		element = element.With("values", nil)
		for key, value := range values.All() {
			element = element.With("values."+key, value)
		}
	}
	for _, m := range element.Members {
		if !m.Value.Is(jsondoc.String) {
			return nil, fmt.Errorf("without goTemplate, %q must be a string", m.Key)
		}
		row[m.Key] = m.Value.Text
	}
	return row, nil
}

func (e *expander) matrix(generators []*jsondoc.Node) ([]params, error) {
	if len(generators) != 2 {
		return nil, fmt.Errorf("a matrix takes two generators, not %d", len(generators))
	}
	_, firsts, err := e.generate(generators[0])
	if err != nil {
		return nil, err
	}
	var rows []params
	for _, first := range firsts {
		// The selector is the one part of the second entry that the first's parameters do not reach.
		filled, err := e.generator(generators[1].With("selector", nil), first)
		if err != nil {
			return nil, err
		}
		_, seconds, err := e.generate(filled.With("selector", generators[1].Get("selector")))
		if err != nil {
			return nil, err
		}
		for _, second := range seconds {
			row, err := e.combine(first, second)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
		if len(rows) > maxApplications {
			return nil, fmt.Errorf("a matrix gives more than %d Applications", maxApplications)
		}
	}
	return rows, nil
}

func (e *expander) combine(first, second params) (params, error) {
	row := params{}
	if e.goTemplate {
		return row, errors.Join(mergo.Merge(&row, second, mergo.WithOverride), mergo.Merge(&row, first, mergo.WithOverride))
	}
	for key, value := range first {
		row[key] = fmt.Sprint(value)
	}
	for _, key := range slices.Sorted(maps.Keys(second)) {
		value := fmt.Sprint(second[key])
		if earlier, found := row[key]; found && earlier != value {
			return nil, fmt.Errorf("the two generators of a matrix give %q different values", key)
		}
		row[key] = value
	}
	return row, nil
}

func (e *expander) merge(generators []*jsondoc.Node, mergeKeys []string) ([]params, error) {
	if len(generators) < 2 || len(mergeKeys) == 0 {
		return nil, errors.New("a merge takes mergeKeys and at least two generators")
	}
	base, err := e.byMergeKeys(generators[0], mergeKeys)
	if err != nil {
		return nil, err
	}
	for _, generator := range generators[1:] {
		overrides, err := e.byMergeKeys(generator, mergeKeys)
		if err != nil {
			return nil, err
		}
		for key, row := range base {
			if !e.goTemplate {
				maps.Copy(row, overrides[key])
			} else if err := mergo.Merge(&row, overrides[key], mergo.WithOverride); err != nil {
				return nil, err
			}
		}
	}
	var rows []params
	for _, key := range slices.Sorted(maps.Keys(base)) {
		rows = append(rows, base[key])
	}
	return rows, nil
}

func (e *expander) byMergeKeys(generator *jsondoc.Node, mergeKeys []string) (map[string]params, error) {
	_, rows, err := e.generate(generator)
	if err != nil {
		return nil, err
	}
	indexed := make(map[string]params, len(rows))
	for _, row := range rows {
		values := make([]any, len(mergeKeys))
		for i, key := range mergeKeys {
			values[i] = row[key]
		}
		key, err := json.Marshal(values)
		if err != nil {
			return nil, err
		}
		if _, found := indexed[string(key)]; found {
			return nil, fmt.Errorf("two rows of one generator in a merge have the same %q", mergeKeys)
		}
		indexed[string(key)] = row
	}
	return indexed, nil
}
