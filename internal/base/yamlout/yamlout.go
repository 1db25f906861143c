// Package yamlout writes JSON trees as YAML that Kubernetes, Helm and Argo CD read back unchanged.
package yamlout

import (
	"bytes"
	"errors"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Marshal writes one document, with keys in the tree's order.
func Marshal(n *jsondoc.Node) ([]byte, error) {
	const typicalBytes = 1024
	out := bytes.NewBuffer(make([]byte, 0, typicalBytes))
	nodes := arenas.Get().(*arena)
	defer arenas.Put(nodes)
	nodes.used = 0
	document := nodes.take(1)[0]
	nodes.convert(document, n)
	// The encoder never frees its queue of events, and a long one costs more than all else.
	// So a map is written in two parts: for an Application, up to its metadata, and its spec.
	if last := len(document.Content) - 2; n.Is(jsondoc.Object) && last > 0 {
		if err := encode(out, &yaml.Node{Kind: yaml.MappingNode, Content: document.Content[:last]}); err != nil {
			return nil, err
		}
		document.Content = document.Content[last:]
	}
	err := encode(out, document)
	return out.Bytes(), err
}

func encode(out *bytes.Buffer, document *yaml.Node) error {
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	return errors.Join(encoder.Encode(document), encoder.Close())
}

// FromJSON is Marshal for an object's JSON.
func FromJSON(data []byte) ([]byte, error) {
	n, err := jsondoc.FromJSON(data)
	if err != nil {
		return nil, err
	}
	return Marshal(n)
}

// arena holds the encoder's nodes from one document to the next: they are large, and there are many.
type arena struct {
	nodes []*yaml.Node
	used  int
}

var arenas = sync.Pool{New: func() any { return new(arena) }}

func (a *arena) take(count int) []*yaml.Node {
	for len(a.nodes) < a.used+count {
		a.nodes = append(a.nodes, new(yaml.Node))
	}
	taken := a.nodes[a.used : a.used+count]
	a.used += count
	return taken
}

func (a *arena) convert(to *yaml.Node, n *jsondoc.Node) {
	switch n.Kind {
	case jsondoc.Null:
		*to = yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case jsondoc.Bool, jsondoc.Number:
		*to = yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	case jsondoc.String:
		setString(to, n.Text)
	case jsondoc.Array:
		*to = yaml.Node{Kind: yaml.SequenceNode, Content: a.take(n.Len())}
		for i, m := range n.Members {
			a.convert(to.Content[i], m.Value)
		}
	case jsondoc.Object:
		*to = yaml.Node{Kind: yaml.MappingNode, Content: a.take(2 * n.Len())}
		for i, m := range n.Members {
			setString(to.Content[2*i], m.Key)
			a.convert(to.Content[2*i+1], m.Value)
		}
	}
}

func setString(to *yaml.Node, text string) {
	*to = yaml.Node{Kind: yaml.ScalarNode, Value: text}
	// The tag makes the encoder check whether the text would read as another type. No long word would.
	if len(text) <= len("false") || text[0] < 'A' {
		to.Tag = "!!str"
	}
	if needsQuotes(text) {
		to.Style = yaml.DoubleQuotedStyle
	}
}

// needsQuotes covers what the encoder, which follows YAML 1.2, would leave for a YAML 1.1 reader
// to misread, and the block scalars that it writes wrongly.
func needsQuotes(text string) bool {
	switch text {
	case "", "y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off",
		"Off", "OFF", "<<", "=":
		return true
	}
	sexagesimal := text[0] <= '9' && strings.Contains(text, ":") && strings.Trim(text, "+-0123456789_:.") == ""
	return sexagesimal || text[0] <= ' ' || strings.ContainsAny(text, "\u0085\u2028\u2029")
}
