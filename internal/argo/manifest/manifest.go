// Package manifest reads and writes Kubernetes objects as Argo CD's repo-server does.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/yamlout"
)

// Resource is one Kubernetes object as decoded JSON. Numbers are int64 or float64.
type Resource map[string]any

// Unsupported is the error for input that Argo CD may well render, but we cannot.
type Unsupported struct{ What string }

func (u *Unsupported) Error() string { return u.What }

// Kind returns the object's kind.
func (r Resource) Kind() string { return r.text("kind") }

// APIVersion returns the object's group and version.
func (r Resource) APIVersion() string { return r.text("apiVersion") }

// Group returns the object's API group, which is empty for the core group.
func (r Resource) Group() string {
	group, _, found := strings.Cut(r.APIVersion(), "/")
	if !found {
		return ""
	}
	return group
}

// Name returns the object's name, which is empty if it has only a generateName.
func (r Resource) Name() string { return r.child("metadata").text("name") }

// GenerateName returns the start of the name, for a hook that leaves the rest to Kubernetes.
func (r Resource) GenerateName() string { return r.child("metadata").text("generateName") }

// Namespace returns the namespace that the object itself states.
func (r Resource) Namespace() string { return r.child("metadata").text("namespace") }

// Annotation returns the value of one annotation, and whether it is set.
func (r Resource) Annotation(key string) (string, bool) {
	value, ok := r.child("metadata").child("annotations")[key].(string)
	return value, ok
}

// CheckTrackable fails where Argo CD cannot add its tracking annotation, or its label, to those of the object.
func (r Resource) CheckTrackable(byLabel bool) error {
	if r.Kind() == "CustomResourceDefinition" { // Argo CD does not mark these
		return nil
	}
	fields := []string{"annotations"}
	if byLabel {
		fields = append(fields, "labels")
	}
	for _, field := range fields {
		value := r.child("metadata")[field]
		pairs, isMap := value.(map[string]any)
		if !isMap && value != nil {
			return fmt.Errorf("metadata.%s must be a map", field)
		}
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			if _, isText := pairs[key].(string); !isText {
				return fmt.Errorf("%s in metadata.%s must be a string; put its value in quotes", key, field)
			}
		}
	}
	return nil
}

func (r Resource) text(key string) string {
	text, _ := r[key].(string)
	return text
}

func (r Resource) child(key string) Resource {
	child, _ := r[key].(map[string]any)
	return child
}

// YAML encodes the object with sorted keys, so that equal objects give equal bytes.
func (r Resource) YAML() ([]byte, error) { return yamlout.Marshal(r.Node()) }

// Node gives the object as a tree, for a view.
func (r Resource) Node() *jsondoc.Node { return toNode(map[string]any(r)) }

func toNode(value any) *jsondoc.Node {
	switch value := value.(type) {
	case nil:
		return &jsondoc.Node{Kind: jsondoc.Null}
	case string:
		return jsondoc.NewString(value)
	case bool:
		return jsondoc.NewBool(value)
	case []any:
		items := make([]*jsondoc.Node, len(value))
		for i, item := range value {
			items[i] = toNode(item)
		}
		return jsondoc.NewArray(items...)
	case map[string]any:
		members := make([]jsondoc.Member, 0, len(value))
		for key, item := range value {
			members = append(members, jsondoc.M(key, toNode(item)))
		}
		slices.SortFunc(members, func(a, b jsondoc.Member) int { return strings.Compare(a.Key, b.Key) })
		return jsondoc.NewObject(members...)
	}
	return &jsondoc.Node{Kind: jsondoc.Number, Text: fmt.Sprint(value)}
}

// Stream yields the JSON of each YAML document or JSON value in data that is not empty. It ends at an error.
func Stream(data []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for decoder := kyaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096); ; {
			var document json.RawMessage
			err := decoder.Decode(&document)
			if err == nil && (len(document) == 0 || string(document) == "null") {
				continue
			}
			if errors.Is(err, io.EOF) || !yield(document, err) || err != nil {
				return
			}
		}
	}
}

// Parse reads the objects of a Stream. With an error it also returns those before it.
func Parse(data []byte) ([]Resource, error) {
	var resources []Resource
	for document, err := range Stream(data) {
		var resource Resource
		if err == nil {
			resource, err = FromJSON(document)
		}
		if err != nil {
			return resources, err
		}
		resources = append(resources, resource)
	}
	return resources, nil
}

// FromJSON reads one object.
func FromJSON(data []byte) (Resource, error) {
	var object map[string]any
	if err := kjson.Unmarshal(data, &object); err != nil {
		return nil, fmt.Errorf("not a Kubernetes object: %w", err)
	}
	if Resource(object).Kind() == "" {
		return nil, errors.New("not a Kubernetes object: it has no kind")
	}
	return object, nil
}

// Flatten replaces each list of objects by its items.
func Flatten(resources []Resource) ([]Resource, error) {
	flat := make([]Resource, 0, len(resources))
	for _, resource := range resources {
		items, isList := resource["items"].([]any)
		if !isList && !resource.isNullList() {
			flat = append(flat, resource)
		}
		for _, item := range items {
			object, ok := item.(map[string]any)
			if !ok {
				return nil, fmt.Errorf("an item of a %s is not an object", resource.Kind())
			}
			flat = append(flat, object)
		}
	}
	return flat, nil
}

func (r Resource) isNullList() bool {
	items, hasItems := r["items"]
	_, hasSpec := r["spec"]
	_, hasStatus := r["status"]
	return hasItems && items == nil && !hasSpec && !hasStatus
}
