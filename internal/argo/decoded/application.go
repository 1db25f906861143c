// Package decoded holds plain types for the parts of an Argo CD Application that decide what it renders.
// They are for reading: encoding one again drops every field that is not listed here.
package decoded

import (
	"encoding/json"
	"fmt"
)

// Application is an argoproj.io/v1alpha1 Application.
type Application struct {
	Metadata Metadata `json:"metadata"`
	Spec     Spec     `json:"spec"`
}

// Metadata is an object's metadata.
type Metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Finalizers  []string          `json:"finalizers,omitempty"`
}

// Spec is an Application's spec.
type Spec struct {
	Project     string      `json:"project,omitempty"`
	Destination Destination `json:"destination"`
	Source      *Source     `json:"source,omitempty"`
	Sources     []Source    `json:"sources,omitempty"`
}

// Destination is the cluster and namespace that an Application deploys to.
type Destination struct {
	Name      string `json:"name,omitempty"`
	Server    string `json:"server,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// Decode reads an Application's JSON and ignores the fields that it does not know.
func Decode(data []byte) (*Application, error) {
	var app Application
	if err := json.Unmarshal(data, &app); err != nil {
		return nil, fmt.Errorf("reading an Application: %w", err)
	}
	return &app, nil
}

// AllSources returns the sources that Argo CD uses: "sources" if there are any, else "source".
func (s Spec) AllSources() []Source {
	if len(s.Sources) > 0 || s.Source == nil {
		return s.Sources
	}
	return []Source{*s.Source}
}
