package helm

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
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
		if failure, failed := errors.AsType[*jsonschema.ValidationError](schema.Validate(values)); failed {
			problems = append(problems,
				fmt.Errorf("the values break the schema of %s:%s", parent.Name(), describe(failure, "\n")))
		}
	}
	for _, subchart := range parent.Dependencies() {
		if own, ok := values[subchart.Name()].(map[string]any); ok {
			problems = append(problems, c.validate(subchart, own))
		}
	}
	return errors.Join(problems...)
}

// describe lists the failures without the values, which may be secret.
// It keeps the library's words where they quote none.
func describe(failure *jsonschema.ValidationError, indent string) string {
	var text string
	switch failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference:
	case *kind.Type, *kind.Required, *kind.AdditionalProperties, *kind.Enum, *kind.Const,
		*kind.Not, *kind.FalseSchema, *kind.RefCycle, *kind.InvalidJsonValue:
		text = (&jsonschema.ValidationError{InstanceLocation: failure.InstanceLocation,
			ErrorKind: failure.ErrorKind}).Error()
	default:
		text = fmt.Sprintf("at '/%s': '%s' failed",
			strings.Join(failure.InstanceLocation, "/"), strings.Join(failure.ErrorKind.KeywordPath(), "/"))
	}
	if text != "" {
		text, indent = indent+"- "+text, indent+"  "
	}
	for _, cause := range failure.Causes {
		text += describe(cause, indent)
	}
	return text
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

type referenceLoader struct{ store fetch.Fetcher }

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
