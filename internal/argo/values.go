package argo

import (
	"errors"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// ParseValues reads a values file as its Helm does. The result is a map, also for an empty file.
// An error may quote the file.
func (v Version) ParseValues(file []byte) (*jsondoc.Node, error) {
	documents, err := v.ValuesDocuments(file)
	merged := jsondoc.NewObject()
	for _, document := range documents {
		values, err := ParseValuesDocument(document)
		if err != nil {
			return nil, err
		}
		merged = jsondoc.Overlay(merged, values)
	}
	return merged, err
}

// ParseValuesDocument reads YAML with the library that Helm uses. It gives a map, or nil for an empty document.
func ParseValuesDocument(document []byte) (*jsondoc.Node, error) {
	asJSON, err := yaml.YAMLToJSON(document)
	if err != nil {
		return nil, err
	}
	values, err := jsondoc.FromJSON(asJSON)
	if values.Get() != nil && !values.Is(jsondoc.Object) {
		return nil, errors.New("the top level is not a map")
	}
	return values.Get(), err
}
