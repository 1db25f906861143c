package appset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
	// lenient takes a template that fails for one that gives nothing.
	lenient bool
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

// aside is a renderer whose unset parameters are not reported.
func (r *renderer) aside() *renderer {
	other := *r
	other.unset = map[string]bool{}
	return &other
}

func (r *renderer) text(text string, row params) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !r.goTemplate {
		return r.substitute(text, row)
	}
	filled, err := r.execute(text, row)
	const noValue = "<no value>"
	if strings.Contains(filled, noValue) {
		r.unset[noValue] = true
	}
	if err != nil && r.lenient {
		return "", nil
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

var tagOnOneLine = regexp.MustCompile(`{{.*}}`)

// substitute leaves a tag that names no parameter as it is: it may be meant for Helm or Grafana.
func (r *renderer) substitute(text string, row params) (string, error) {
	if !tagOnOneLine.MatchString(text) {
		return text, nil
	}
	var filled strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "{{")
		if !opened {
			return filled.String() + text, nil
		}
		tag, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return "", errors.New(`a string has a "{{" that nothing closes`)
		}
		name := strings.TrimSpace(tag)
		value, found := row[name].(string)
		if !found || name == "" {
			value = "{{" + tag + "}}"
			if strings.HasPrefix(name, "metadata.") || strings.HasPrefix(name, "values.") ||
				strings.HasPrefix(name, "path") {
				r.unset["{{"+name+"}}"] = true
			}
		}
		filled.WriteString(before + value)
		text = after
	}
}

// changesMaps finds the functions that write to their argument.
var changesMaps = regexp.MustCompile(`\b(set|unset|merge|mergeOverwrite|mustMerge|mustMergeOverwrite)\s`)

// tree fills a template.
func (r *renderer) tree(n *jsondoc.Node, row params) (*jsondoc.Node, error) {
	if len(row) == 0 {
		return n, nil
	}
	return fillStrings(n, nil, func(text string) (string, error) {
		if !r.goTemplate || !changesMaps.MatchString(text) {
			return r.text(text, row)
		}
		before := fmt.Sprint(row)
		filled, err := r.text(text, row)
		if fmt.Sprint(row) != before {
			err = errors.New("its template changes its own parameters, so the result depends on the order of its fields")
		}
		return filled, err
	}, func([]string) bool { return false })
}

type filler func(text string) (string, error)

// fillStrings fills every string and key but those at a path to skip, and returns n itself if nothing changes.
// Like the controller, it loses nulls, even in valuesObject, and takes numbers through a float64.
func fillStrings(n *jsondoc.Node, path []string, fill filler, skip func([]string) bool) (*jsondoc.Node, error) {
	switch {
	case n.Is(jsondoc.String):
		text, err := fill(n.Text)
		if text == n.Text {
			return n, err
		}
		return jsondoc.NewString(text), err
	case n.Is(jsondoc.Number):
		number, _ := strconv.ParseFloat(n.Text, 64) // one out of range fails below
		text, err := json.Marshal(number)
		if string(text) == n.Text {
			return n, nil
		}
		return &jsondoc.Node{Kind: jsondoc.Number, Text: string(text)}, err
	}
	var failure error
	var renamed []jsondoc.Member
	filled := n.Map(func(key string, value *jsondoc.Node) *jsondoc.Node {
		below := append(slices.Clip(path), key)
		if skip(below) {
			return value
		}
		value, err := fillStrings(value, below, fill, skip)
		newKey, keyErr := fill(key)
		switch failure = cmp.Or(failure, err, keyErr); {
		case value.Is(jsondoc.Null) && n.Is(jsondoc.Object):
			return nil
		case newKey != key:
			renamed = append(renamed, jsondoc.M(newKey, value))
			return nil
		}
		return value
	})
	for _, m := range renamed {
		filled = filled.With(m.Key, m.Value)
	}
	return filled, failure
}
