package report

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Field is a value, with those that it replaced, the latest first.
type Field struct {
	// Chart is set for a Helm value of an Application that has several charts.
	Chart string `json:"chart,omitempty"`
	Path  string `json:"path"`
	Origin
	Overrode []Origin `json:"overrode,omitempty"`
}

// Origin is a value and where it was written. A default, or a parameter, has no file.
type Origin struct {
	Value  *jsondoc.Node `json:"value"`
	File   string        `json:"file,omitempty"`
	Line   int           `json:"line,omitempty"`
	Column int           `json:"column,omitempty"`
}

// fieldsOf lists the leaves of a value. One that replaced another whole is a leaf too.
func fieldsOf(path string, n *jsondoc.Node) []Field {
	if n.Len() == 0 || n.Overrode.Get() != nil {
		return []Field{fieldOf(path, n)}
	}
	var fields []Field
	for i, m := range n.Members {
		fields = append(fields, fieldsOf(childPath(path, n, i), m.Value)...)
	}
	return fields
}

func childPath(path string, parent *jsondoc.Node, i int) string {
	switch key := parent.Members[i].Key; {
	case parent.Is(jsondoc.Array):
		return fmt.Sprintf("%s[%d]", path, i)
	case key == "" || strings.ContainsAny(key, `. "[]`):
		return path + "[" + strconv.Quote(key) + "]"
	default:
		return strings.TrimPrefix(path+"."+key, ".")
	}
}

func fieldOf(path string, n *jsondoc.Node) Field {
	field := Field{Path: path, Origin: originOf(n)}
	for earlier := n.Overrode; earlier != nil; earlier = earlier.Overrode {
		if earlier.Kind != jsondoc.Null || isWrittenNull(earlier) {
			field.Overrode = append(field.Overrode, originOf(earlier))
		}
	}
	return field
}

func originOf(n *jsondoc.Node) Origin {
	line, column := n.At.LineColumn()
	return Origin{n, n.At.Path(), line, column}
}

// isWrittenNull tells a user's null from one that stands for a rule, such as "source" removing "sources".
func isWrittenNull(n *jsondoc.Node) bool {
	return n.Kind == jsondoc.Null && n.At.File != nil && bytes.HasPrefix(n.At.File.Text[n.At.Offset:], []byte("null"))
}

// removals lists the nulls that removed something.
func removals(path string, n *jsondoc.Node) []Field {
	if isWrittenNull(n) && n.Overrode.Get() != nil {
		return []Field{fieldOf(path, n)}
	}
	var fields []Field
	for i, m := range n.Members {
		if m.Key != "valuesObject" && m.Key != "patch" {
			fields = append(fields, removals(childPath(path, n, i), m.Value)...)
		}
	}
	return fields
}
