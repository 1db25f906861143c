package jsondoc

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// AppendJSON appends the node as compact JSON with sorted keys.
func (n *Node) AppendJSON(dst []byte) []byte {
	switch n.Kind {
	case Null:
		return append(dst, "null"...)
	case String:
		return appendString(dst, n.Text)
	case Bool, Number:
		return append(dst, n.Text...)
	}
	opening, closing := byte('['), byte(']')
	if n.Kind == Object {
		opening, closing = '{', '}'
	}
	dst = append(dst, opening)
	for i, m := range n.Members {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.Kind == Object {
			dst = append(appendString(dst, m.Key), ':')
		}
		dst = m.Value.AppendJSON(dst)
	}
	return append(dst, closing)
}

// JSON is the node as compact JSON with sorted keys.
func (n *Node) JSON() string { return string(n.AppendJSON(nil)) }

// MarshalJSON lets a node stand in a report.
func (n *Node) MarshalJSON() ([]byte, error) { return n.AppendJSON(nil), nil }

func appendString(dst []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := jsontext.AppendQuote(nil, s) // its one error is bad UTF-8, which Parse reports
			return text.AppendSafeJSON(dst, quoted)
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}
