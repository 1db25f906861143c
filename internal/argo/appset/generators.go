package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// params is one row of a generator's output: nested for Go templates, flat with dotted keys otherwise.
type params = map[string]any

// generate runs one entry of a list of generators, and applies the selector that stands beside it.
func (e *expander) generate(written *jsondoc.Node) (rows []params, template tree, err error) {
	var kinds []string
	for key := range written.All() {
		if key != "selector" {
			kinds = append(kinds, key)
		}
	}
	if len(kinds) != 1 {
		return nil, template, fmt.Errorf("an entry of generators must hold one generator, and this one holds %q", kinds)
	}
	var g entry
	switch err = kjson.Unmarshal(written.AppendJSON(nil), &g); {
	case err != nil:
	case g.List != nil:
		template = g.List.Template
		rows, err = e.list(g.List)
	case g.Clusters != nil:
		template = g.Clusters.Template
		rows, err = e.matchingClusters(g.Clusters)
	case g.Matrix != nil:
		template = g.Matrix.Template
		rows, err = e.matrix(g.Matrix.Generators)
	case g.Merge != nil:
		template = g.Merge.Template
		rows, err = e.merge(g.Merge.Generators, g.Merge.MergeKeys)
	default:
		err = &UnsupportedError{kinds[0]}
	}
	if err != nil {
		return nil, template, err
	}
	selector, err := parseSelector(g.Selector)
	if len(selector) > 0 {
		rows = slices.DeleteFunc(rows, func(row params) bool { return !selector.matches(flatten(row)) })
	}
	return rows, template, err
}

func (e *expander) list(g *listGenerator) ([]params, error) {
	var rows, fromYAML []params
	for _, element := range g.Elements {
		row, err := e.element(element.Node)
		if err != nil {
			return nil, fmt.Errorf("list element %d: %w", len(rows)+1, err)
		}
		rows = append(rows, row)
	}
	if err := yaml.Unmarshal([]byte(g.ElementsYAML), &fromYAML); err != nil {
		return nil, fmt.Errorf("elementsYaml: %w", err)
	}
	return append(rows, fromYAML...), nil
}

func (e *expander) element(element *jsondoc.Node) (params, error) {
	if !element.Is(jsondoc.Object) {
		return nil, errors.New("it is not an object")
	}
	// The standard decoder gives templates their numbers as float64, as the controller does.
	row := params{}
	if err := json.Unmarshal(element.AppendJSON(nil), &row); err != nil || e.goTemplate {
		return row, err
	}
	if values, isMap := row["values"].(params); isMap {
		delete(row, "values")
		for key, value := range values {
			row["values."+key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(row)) {
		if _, isText := row[key].(string); !isText {
			return nil, fmt.Errorf("without goTemplate, %q must be a string", key)
		}
	}
	return row, nil
}

func (e *expander) matrix(generators []tree) ([]params, error) {
	if len(generators) != 2 {
		return nil, fmt.Errorf("a matrix takes two generators, not %d", len(generators))
	}
	firsts, _, err := e.generate(generators[0].Node)
	if err != nil {
		return nil, err
	}
	var rows []params
	for _, first := range firsts {
		filled, err := e.secondEntry(generators[1].Node, first)
		if err != nil {
			return nil, err
		}
		seconds, _, err := e.generate(filled)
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
		err := mergo.Merge(&row, second, mergo.WithOverride)
		return row, errors.Join(err, mergo.Merge(&row, first, mergo.WithOverride))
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

func (e *expander) merge(generators []tree, mergeKeys []string) ([]params, error) {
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

func (e *expander) byMergeKeys(generator tree, mergeKeys []string) (map[string]params, error) {
	rows, _, err := e.generate(generator.Node)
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
