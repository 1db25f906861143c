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
		asJSON, err := yaml.YAMLToJSON(document)
		if err != nil {
			return nil, err
		}
		values, err := jsondoc.FromJSON(asJSON)
		if err != nil {
			return nil, err
		} else if values.Get() != nil && !values.Is(jsondoc.Object) {
			return nil, errors.New("the top level is not a map")
		}
		merged = jsondoc.Overlay(merged, values.Get())
	}
	return merged, err
}
