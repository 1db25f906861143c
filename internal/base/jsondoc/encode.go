package jsondoc

import (
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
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

func appendString(dst []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := jsontext.AppendQuote(nil, text) // its one error is bad UTF-8, which Parse reports
			return appendForYAML(dst, quoted)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

// Argo CD reads our JSON with a YAML parser, which refuses these characters or takes them for line ends.
func appendForYAML(dst, quoted []byte) []byte {
	for _, r := range string(quoted) {
		if 0x7f <= r && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}
