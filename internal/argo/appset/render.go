package appset

import (
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// renderer fills strings in one of the two dialects: Go templates, or plain {{key}} substitution.
type renderer struct {
	goTemplate bool
	base       *template.Template
	parsed     map[string]*template.Template
	unset      map[string]bool
}

// templateOptions are all that Go has. Option panics on any other.
var templateOptions = []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}

func newRenderer(goTemplate bool, options []string) (*renderer, error) {
	r := &renderer{goTemplate: goTemplate, parsed: map[string]*template.Template{}, unset: map[string]bool{}}
	if !goTemplate {
		return r, nil
	}
	for _, option := range options {
		if !slices.Contains(templateOptions, option) {
			return nil, fmt.Errorf("%q is not one of Go's template options", option)
		}
	}
	r.base = template.New("template").Funcs(functions()).Option(options...)
	return r, nil
}

func (r *renderer) text(text string, row params) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !r.goTemplate {
		return r.substitute(text, row), nil
	}
	filled, err := r.execute(text, row)
	const noValue = "<no value>"
	if strings.Contains(filled, noValue) {
		r.unset[noValue] = true
	}
	return filled, err
}

func (r *renderer) execute(text string, row params) (string, error) {
	if r.parsed[text] == nil {
		fresh, err := r.base.Clone()
		if err != nil {
			return "", err
		}
		if r.parsed[text], err = fresh.Parse(text); err != nil {
			return "", err
		}
	}
	var filled strings.Builder
	err := r.parsed[text].Execute(&filled, row)
	return filled.String(), err
}

// substitute leaves a tag that names no parameter as it is: it may be meant for Helm or Grafana.
func (r *renderer) substitute(text string, row params) string {
	var filled strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "{{")
		tag, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return filled.String() + text
		}
		name := strings.TrimSpace(tag)
		value, found := row[name].(string)
		if !found {
			value = "{{" + tag + "}}"
			if strings.HasPrefix(name, "metadata.") || strings.HasPrefix(name, "values.") {
				r.unset["{{"+name+"}}"] = true
			}
		}
		filled.WriteString(before + value)
		text = after
	}
}

// tree fills every string and every key. Like the controller, it loses nulls, even in valuesObject.
func (r *renderer) tree(n *jsondoc.Node, row params) (*jsondoc.Node, error) {
	return r.walk(n, row, func(_ string, member *jsondoc.Node) (*jsondoc.Node, error) { return r.tree(member, row) })
}

// secondEntry fills a matrix's second entry from a row of the first, all but its selector.
func (r *renderer) secondEntry(written *jsondoc.Node, row params) (*jsondoc.Node, error) {
	early := *r
	early.unset = map[string]bool{}
	return early.walk(written, row, func(key string, member *jsondoc.Node) (*jsondoc.Node, error) {
		if key == "selector" {
			return member, nil
		}
		return early.generator(key, member, row)
	})
}

// generator leaves a cluster generator's values alone: they see only the cluster's own parameters.
func (r *renderer) generator(name string, n *jsondoc.Node, row params) (*jsondoc.Node, error) {
	return r.walk(n, row, func(key string, member *jsondoc.Node) (*jsondoc.Node, error) {
		if name == "clusters" && key == "values" {
			return member, nil
		}
		return r.generator(key, member, row)
	})
}

type visitor func(key string, member *jsondoc.Node) (*jsondoc.Node, error)

func (r *renderer) walk(n *jsondoc.Node, row params, visit visitor) (*jsondoc.Node, error) {
	if len(row) == 0 {
		return n, nil
	}
	if n.Is(jsondoc.String) {
		text, err := r.text(n.Text, row)
		return jsondoc.NewString(text), err
	}
	if n.Len() == 0 {
		return n, nil
	}
	object := jsondoc.NewObject()
	var items []*jsondoc.Node
	for _, m := range n.Members {
		value, err := visit(m.Key, m.Value)
		if err != nil {
			return nil, err
		}
		key, err := r.text(m.Key, row)
		switch {
		case err != nil:
			return nil, err
		case n.Is(jsondoc.Array):
			items = append(items, value)
		case !value.Is(jsondoc.Null):
			object = object.With(key, value)
		}
	}
	if n.Is(jsondoc.Array) {
		return jsondoc.NewArray(items...), nil
	}
	return object, nil
}
