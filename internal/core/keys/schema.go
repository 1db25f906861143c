package keys

import (
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Schema is a JSON Schema, draft 7: the newest that editors widely support.
type Schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	// These two tell editors that the file may be JSON with comments.
	AllowComments       bool `json:"allowComments,omitempty"`
	AllowTrailingCommas bool `json:"allowTrailingCommas,omitempty"`

	Ref        string             `json:"$ref,omitempty"`
	AnyOf      []*Schema          `json:"anyOf,omitempty"`
	Type       []string           `json:"type,omitempty"`
	Enum       []string           `json:"enum,omitempty"`
	Required   []string           `json:"required,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	// AdditionalProperties is false or a schema.
	AdditionalProperties any                `json:"additionalProperties,omitempty"`
	Items                *Schema            `json:"items,omitempty"`
	Definitions          map[string]*Schema `json:"definitions,omitempty"`
}

// AppSchema is the schema of the app file.
func AppSchema() *Schema {
	return fileSchema(App, names.AppFile,
		"Says which clusters run the app in this folder, at which chart and values revision.")
}

// FleetSchema is the schema of the fleet file.
func FleetSchema() *Schema {
	return fileSchema(Fleet, names.FleetFile,
		"The platform team's inventory of clusters, with defaults, projects, teams and environments.")
}

func fileSchema(t *Type, title, description string) *Schema {
	defined := definitions{}
	s := defined.inline(t)
	s.Dialect, s.Title, s.Description = "http://json-schema.org/draft-07/schema#", title, description
	s.AllowComments, s.AllowTrailingCommas, s.Definitions = true, true, defined
	return s
}

type definitions map[string]*Schema

func (d definitions) inline(t *Type) *Schema {
	jsonType := [...]string{jsondoc.Bool: "boolean", jsondoc.Number: "integer", jsondoc.String: "string",
		jsondoc.Array: "array", jsondoc.Object: "object"}[t.Kind]
	if t.free && t.Kind == jsondoc.Number {
		jsonType = "number"
	}
	s := &Schema{Type: []string{jsonType}, Enum: t.Enum}
	switch {
	case t.Kind == jsondoc.Array:
		s.Items = d.schemaOf(t.Elem, false)
	case t.Elem != nil:
		s.AdditionalProperties = d.schemaOf(t.Elem, true)
	case t.Keys != nil:
		s.Properties, s.AdditionalProperties = map[string]*Schema{}, false
		for _, k := range t.Keys {
			s.Properties[k.Name] = d.schemaOf(k.Type, !k.Required)
			if s.Properties[k.Name].Description = k.Doc; k.Required {
				s.Required = append(s.Required, k.Name)
			}
		}
	}
	return s
}

// schemaOf is the schema of a value of a type or its alternatives. Null is allowed where it removes something.
func (d definitions) schemaOf(t *Type, nullable bool) *Schema {
	var choices []*Schema
	for ; t != nil; t = t.Or {
		if t.Name == "" {
			choices = append(choices, d.inline(t))
			continue
		}
		if d[t.Name] == nil {
			d[t.Name] = d.inline(t)
		}
		choices = append(choices, &Schema{Ref: "#/definitions/" + t.Name})
	}
	if only := choices[0]; len(choices) == 1 && only.Ref == "" && only.Enum == nil {
		if nullable {
			only.Type = append(only.Type, "null")
		}
		return only
	}
	if nullable {
		choices = append(choices, &Schema{Type: []string{"null"}})
	}
	return &Schema{AnyOf: choices}
}
