package appset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// params are nested for Go templates, and flat with dotted keys otherwise.
type params = map[string]any

// row is what a generator gives for one Application.
type row struct {
	params params
	origin Origin
}

// output is what one generator gives.
type output struct {
	rows     []row
	template tree
}

// maxDepth is that of a generator in a matrix or merge that stands in another.
const maxDepth = 2

// generate runs each generator of an entry, and applies the selector that stands beside them.
func (e *expander) generate(written *jsondoc.Node, depth int) (outputs []output, err error) {
	for kind := range written.All() {
		if !slices.Contains([]string{"list", "clusters", "git", "matrix", "merge", "selector"}, kind) {
			return nil, unknownGenerator(kind)
		}
	}
	var g entry
	if written != nil {
		err = kjson.Unmarshal(written.AppendJSON(nil), &g)
	}
	if depth == maxDepth && (g.Matrix != nil || g.Merge != nil) {
		err = errors.New("a matrix or a merge may stand in another, but no deeper")
	}
	selector, selectorErr := parseSelector(g.Selector)
	if err = cmp.Or(err, selectorErr); err != nil {
		return nil, err
	}
	run := func(template tree, generator func() ([]row, error)) {
		rows, failure := generator()
		err, outputs = cmp.Or(err, failure), append(outputs, output{e.selected(rows, selector), template})
	}
	if g.List != nil {
		run(g.List.Template, func() ([]row, error) { return e.list(g.List) })
	}
	if g.Clusters != nil {
		run(g.Clusters.Template, func() ([]row, error) { return e.matchingClusters(g.Clusters) })
	}
	if g.Git != nil {
		run(g.Git.Template, func() ([]row, error) { return e.git(g.Git) })
	}
	if g.Matrix != nil {
		run(g.Matrix.Template, func() ([]row, error) { return e.matrix(g.Matrix, depth+1) })
	}
	if g.Merge != nil {
		run(g.Merge.Template, func() ([]row, error) { return e.merge(g.Merge, depth+1) })
	}
	if len(outputs) == 0 {
		err = errors.New("an entry of generators holds no generator")
	}
	return outputs, err
}

func unknownGenerator(kind string) error {
	if slices.Contains([]string{"plugin", "scmProvider", "pullRequest", "clusterDecisionResource"}, kind) {
		return &UnsupportedError{kind}
	}
	return fmt.Errorf("%q is no generator; check its spelling and its indentation", kind)
}

func (e *expander) selected(rows []row, s selector) []row {
	if len(s) == 0 {
		return rows
	}
	var kept []row
	for _, r := range rows {
		flat := flatten(r.params)
		for key, value := range flat {
			flat[key] = e.plain(value)
		}
		if s.matches(flat) {
			kept = append(kept, row{r.params, e.narrowed(r.origin, s)})
		}
	}
	return kept
}

func (e *expander) list(g *listGenerator) ([]row, error) {
	var rows []row
	for i, element := range g.Elements {
		p, err := e.element(element.Node)
		if err != nil {
			return nil, fmt.Errorf("list element %d: %w", i+1, err)
		}
		rows = append(rows, row{params: p})
	}
	var fromYAML []params
	if err := yaml.Unmarshal([]byte(g.ElementsYAML), &fromYAML); err != nil {
		return nil, fmt.Errorf("elementsYaml: %w", err)
	}
	for _, p := range fromYAML {
		rows = append(rows, row{params: p})
	}
	return rows, nil
}

func (e *expander) element(element *jsondoc.Node) (params, error) {
	if !element.Is(jsondoc.Object) {
		return nil, errors.New("it is not an object")
	}
	// The standard decoder gives templates their numbers as float64, as the controller does.
	p := params{}
	if err := json.Unmarshal(element.AppendJSON(nil), &p); err != nil || e.goTemplate {
		return p, err
	}
	if written, found := p["values"]; found {
		values, isMap := written.(params)
		if !isMap {
			return nil, errors.New(`without goTemplate, "values" must be a map`)
		}
		delete(p, "values")
		for key, value := range values {
			p["values."+key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p)) {
		if _, isText := p[key].(string); !isText {
			return nil, fmt.Errorf("without goTemplate, %q must be a string", key)
		}
	}
	return p, nil
}

// addValues fills each of a generator's values from its own parameters, never from another value.
func (e *expander) addValues(p params, values map[string]string) error {
	filled := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		text, err := e.text(values[key], p)
		if err != nil {
			return err
		}
		if filled[key] = text; e.first != nil && e.differsWithFirst(values[key], p, text) {
			e.doubt(fmt.Sprintf("before 3.4, the value %q also saw the parameters of its matrix's first generator",
				key))
		}
	}
	if !e.goTemplate {
		for key, text := range filled {
			p["values."+key] = text
		}
	} else if len(filled) > 0 {
		p["values"] = filled
	}
	return nil
}

func (e *expander) differsWithFirst(template string, own params, text string) bool {
	both := maps.Clone(own)
	maps.Copy(both, e.first)
	other, err := e.aside().text(template, both)
	return err == nil && other != text
}
