package keys

import (
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
)

// Resolver gives the value of the placeholder name, which stands in the string at.
type Resolver func(name string, at *jsondoc.Node) string

// Fill replaces the placeholders in a checked value.
func (t *Type) Fill(n *jsondoc.Node, resolve Resolver, findings *diag.List) *jsondoc.Node {
	return t.fill(n, strict, resolve, findings)
}

// FillEnvironment is Fill for an environment, in which only some keys take placeholders.
func (t *Type) FillEnvironment(n *jsondoc.Node, resolve Resolver, findings *diag.List) *jsondoc.Node {
	return n.Map(func(name string, value *jsondoc.Node) *jsondoc.Node {
		return t.member(name).fill(value, literal, resolve, findings)
	})
}

func (t *Type) fill(n *jsondoc.Node, braces braceRule, resolve Resolver, findings *diag.List) *jsondoc.Node {
	if n == nil || !n.Braces || n.Kind == jsondoc.Null {
		return n
	}
	if t = t.forKind(n.Kind); t.braces != inherited {
		braces = t.braces
	}
	if braces == literal {
		return n
	}
	if n.Kind != jsondoc.String {
		return n.Map(func(name string, value *jsondoc.Node) *jsondoc.Node {
			if !value.Braces {
				return value
			}
			return t.member(name).fill(value, braces, resolve, findings)
		})
	}
	value := func(name string) string { return resolve(name, n) }
	if t.query {
		query, unfit := placeholder.FillQuery(n.Text, value)
		if unfit != "" {
			findings.Add(diag.Placeholder, n.At, "%q would be read as a part of the query", unfit).
				WithHint(`put its placeholder between double quotes, as in {__name__="…"}`)
		}
		return n.Derive(jsondoc.String, query)
	}
	filled := n.Derive(jsondoc.String, placeholder.Fill(n.Text, braces == foreign, value))
	if t.exact && strings.TrimSpace(filled.Text) == "" {
		findings.Add(diag.Placeholder, n.At, "%q gives an empty value", n.Text).
			WithHint("set what it names; a default would deploy something else")
	}
	if t.argument {
		CheckRevision(filled, findings)
	}
	if t.url {
		CheckURL(filled, findings)
	}
	return filled
}
