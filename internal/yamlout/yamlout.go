// Package yamlout writes JSON trees as YAML that Kubernetes, Helm and Argo CD read back unchanged.
package yamlout

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/argocd-fanout/argocd-fanout/internal/jsondoc"
)

// Marshal writes one document, with keys in the tree's order.
func Marshal(n *jsondoc.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	var document yaml.Node
	convert(&document, n)
	if err := encoder.Encode(&document); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// FromJSON is Marshal for an object's JSON.
func FromJSON(data []byte) ([]byte, error) {
	n, err := jsondoc.FromJSON(data)
	if err != nil {
		return nil, err
	}
	return Marshal(n)
}

func convert(to *yaml.Node, n *jsondoc.Node) {
	switch n.Kind {
	case jsondoc.Null:
		to.Kind, to.Value = yaml.ScalarNode, "null"
	case jsondoc.Bool, jsondoc.Number:
		to.Kind, to.Value = yaml.ScalarNode, n.Text
	case jsondoc.String:
		setString(to, n.Text)
	case jsondoc.Array:
		to.Kind = yaml.SequenceNode
		for i, child := range addChildren(to, n.Len()) {
			convert(child, n.Members[i].Value)
		}
	case jsondoc.Object:
		to.Kind = yaml.MappingNode
		children := addChildren(to, 2*n.Len())
		for i, m := range n.Members {
			setString(children[2*i], m.Key)
			convert(children[2*i+1], m.Value)
		}
	}
}

func addChildren(to *yaml.Node, count int) []*yaml.Node {
	nodes := make([]yaml.Node, count)
	to.Content = make([]*yaml.Node, count)
	for i := range nodes {
		to.Content[i] = &nodes[i]
	}
	return to.Content
}

func setString(to *yaml.Node, text string) {
	to.Kind, to.Tag, to.Value = yaml.ScalarNode, "!!str", text
	if needsQuotes(text) {
		to.Style = yaml.DoubleQuotedStyle
	}
}

// needsQuotes covers what the encoder, which follows YAML 1.2, would leave for a YAML 1.1 reader
// to misread, and the block scalars that it writes wrongly.
func needsQuotes(text string) bool {
	switch text {
	case "", "y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF", "<<", "=":
		return true
	}
	sexagesimal := text[0] <= '9' && strings.Contains(text, ":") && strings.Trim(text, "+-0123456789_:.") == ""
	return sexagesimal || text[0] <= ' ' || strings.ContainsAny(text, "\u0085\u2028\u2029")
}
