package keys

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Reference is the Markdown of every key: a table for each file, then one for each named type.
func Reference() string {
	r := &reference{}
	r.section("App file", App)
	r.section("Fleet file", Fleet)
	for i := 0; i < len(r.named); i++ {
		r.section(r.named[i].Name, r.named[i])
	}
	return r.text.String()
}

type reference struct {
	text  strings.Builder
	named []*Type
}

func (r *reference) section(title string, t *Type) {
	fmt.Fprintf(&r.text, "\n## %s\n\n", title)
	if t.Kind == jsondoc.Array {
		r.text.WriteString("A list of objects with these keys.\n\n")
		t = t.Elem
	}
	r.text.WriteString("| Key | Type | Meaning |\n|---|---|---|\n")
	if own := t.OwnKeys(); len(own) < len(t.Keys) {
		r.rows("", object(own...))
		fmt.Fprintf(&r.text, "| any key of a %s | | |\n", r.describe(Layer))
		return
	}
	r.rows("", t)
}

// rows lists a type's keys, and those of the unnamed objects inside it.
func (r *reference) rows(prefix string, t *Type) {
	for ; t != nil && t.Name == "" || prefix == "" && t != nil; t = t.Or {
		if t.Kind == jsondoc.Array {
			r.rows(strings.TrimSuffix(prefix, ".")+"[].", t.Elem)
		}
		for _, k := range t.Keys {
			doc := k.Doc
			if k.Required {
				doc = "Required. " + doc
			}
			fmt.Fprintf(&r.text, "| `%s%s` | %s | %s |\n", prefix, k.Name, r.describe(k.Type), doc)
			r.rows(prefix+k.Name+".", k.Type)
		}
	}
}

func (r *reference) describe(t *Type) string {
	var text string
	switch {
	case t.Name != "":
		if !slices.ContainsFunc(r.named, func(other *Type) bool { return other.Name == t.Name }) {
			r.named = append(r.named, t)
		}
		text = fmt.Sprintf("[%s](#%s)", t.Name, strings.ToLower(t.Name))
	case t.Enum != nil:
		text = "`" + strings.Join(t.Enum, "`, `") + "`"
	case t.Kind == jsondoc.Array:
		text = "list of " + r.describe(t.Elem)
	case t.Elem != nil:
		text = "map of " + r.describe(t.Elem)
	default:
		text = [...]string{jsondoc.Bool: "boolean", jsondoc.Number: "number", jsondoc.String: "string",
			jsondoc.Object: "object"}[t.Kind]
	}
	if t.Or != nil {
		text += ", or " + r.describe(t.Or)
	}
	return text
}
