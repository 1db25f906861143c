package params

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Value is a parameter as a root Application holds it. One of the three forms is set.
type Value struct {
	Name   string            `json:"name"`
	String *string           `json:"string,omitzero"`
	Array  []string          `json:"array,omitzero"`
	Map    map[string]string `json:"map,omitzero"`
}

// Apply sets options from parameters. Each one given replaces what was there, except that vars merge.
func Apply(values []Value, opts *expand.Options, findings *diag.List) {
	seen := map[string]bool{}
	for _, value := range values {
		refuse := func(format string, args ...any) *diag.Finding {
			return findings.Add(diag.BadParameter, diag.Pos{}, format, args...)
		}
		i := slices.IndexFunc(All, func(p Parameter) bool { return p.Name == value.Name })
		switch {
		case i < 0:
			refuse("unknown parameter %q", value.Name).WithHint("%s", diag.Suggest(value.Name, allNames()))
		case seen[value.Name]:
			refuse("the parameter %q is given twice", value.Name).WithHint("keep one; a list goes under array")
		case !All[i].set(value, opts):
			refuse("the parameter %q has a value that it cannot take", value.Name).
				WithHint("give it %s", All[i].expected())
		}
		seen[value.Name] = true
	}
}

func allNames() []string {
	all := make([]string, len(All))
	for i, p := range All {
		all[i] = p.Name
	}
	return all
}

func (p *Parameter) expected() string {
	switch {
	case p.toggle != nil:
		return `the string "true" or "false"`
	case p.list != nil:
		return "an array, or a string with commas"
	}
	return "a " + p.Shape()
}

func (p *Parameter) set(v Value, opts *expand.Options) bool {
	text := ""
	if v.String != nil {
		text = *v.String
	}
	switch {
	case len(v.Map) > 0 && p.pairs == nil, len(v.Array) > 0 && p.list == nil, text != "" && p.pairs != nil:
		return false
	case p.pairs != nil:
		merged := map[string]string{}
		maps.Copy(merged, *p.pairs(opts))
		maps.Copy(merged, v.Map)
		*p.pairs(opts) = merged
	case p.list != nil:
		// Never nil: an allow list that is given and empty allows nothing.
		*p.list(opts) = append(append([]string{}, v.Array...), SplitList(text)...)
	case p.toggle != nil:
		on, err := strconv.ParseBool(text)
		*p.toggle(opts) = on
		return err == nil || text == ""
	case text != "": // Argo CD's UI sends an empty string for a field that was left alone
		*p.text(opts) = text
	}
	return true
}

// SplitList splits at the commas that are not inside a glob's braces.
func SplitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, c := range text + "," {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && (depth == 0 || i == len(text)):
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}

// Of lists the parameters that give these options.
func Of(opts expand.Options) []Value {
	var values []Value
	for _, p := range All {
		switch {
		case p.text != nil && *p.text(&opts) != "":
			values = append(values, Value{Name: p.Name, String: p.text(&opts)})
		case p.list != nil && *p.list(&opts) != nil:
			values = append(values, Value{Name: p.Name, Array: *p.list(&opts)})
		case p.pairs != nil && len(*p.pairs(&opts)) > 0:
			values = append(values, Value{Name: p.Name, Map: *p.pairs(&opts)})
		case p.toggle != nil && *p.toggle(&opts):
			values = append(values, Value{Name: p.Name, String: new("true")})
		}
	}
	return values
}
