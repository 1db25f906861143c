package helm

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/argocd-fanout/argocd-fanout/internal/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/workload/repofs"
)

const schemaURL = "file:///values.schema.json"

type validator = *jsonschema.Schema

// validate checks values against the schemas of a chart and its subcharts. Helm's own check would
// compile them for every release, and let a "$ref" read any file on this machine.
func (c *Charts) validate(parent *chart.Chart, values map[string]any) error {
	var problems []error
	if len(parent.Schema) > 0 {
		// Clones of a chart share the schema's bytes, so their address identifies it.
		schema, err := c.schemas.Do(&parent.Schema[0], func() (validator, error) { return c.compile(parent.Schema) })
		if err != nil {
			return fmt.Errorf("values.schema.json of %s: %w", parent.Name(), err)
		}
		if err := schema.Validate(values); err != nil {
			details := strings.TrimPrefix(err.Error(), "jsonschema validation failed with '"+schemaURL+"#'\n")
			problems = append(problems, fmt.Errorf("the values break the schema of %s:\n%s", parent.Name(), details))
		}
	}
	for _, subchart := range parent.Dependencies() {
		if own, ok := values[subchart.Name()].(map[string]any); ok {
			problems = append(problems, c.validate(subchart, own))
		}
	}
	return errors.Join(problems...)
}

func (c *Charts) compile(text []byte) (validator, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(referenceLoader{c.store})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

type referenceLoader struct{ store *fetch.Store }

func (l referenceLoader) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil // Helm lets these accept anything
	}
	if !fetch.IsHTTP(url) {
		return nil, repofs.ErrOutside
	}
	data, err := l.store.File(url)
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}
