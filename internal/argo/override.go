package argo

import (
	"fmt"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// OverrideFiles names the files in a source's folder that change its options, in the order of their use.
func OverrideFiles(application string) []string {
	return []string{".argocd-source.yaml", ".argocd-source-" + application + ".yaml"}
}

// Overridden returns the source with the options of one override file.
func (s *Source) Overridden(text []byte) (*Source, error) {
	data, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	patch, err := jsondoc.FromJSON(data)
	if err != nil {
		return nil, err
	}
	m := s.Of(decodeOver(s.Node(), patch))
	s = s.WithHelm(m.Helm()).WithKustomize(m.Kustomize()).WithDirectory(m.Directory()).WithPlugin(m.Plugin())
	return s, m.CheckTypes()
}

// decodeOver does what Argo CD's decoding of a patch into a filled struct does: a null removes nothing, and an
// item of a list keeps the other fields of the item that was in its place.
func decodeOver(old, patch *jsondoc.Node) *jsondoc.Node {
	switch {
	case patch.Is(jsondoc.Null) && old != nil:
		return old
	case old.Is(jsondoc.Array) && patch.Is(jsondoc.Array):
		items := slices.Clone(patch.Members)
		for i := range min(len(items), old.Len()) {
			items[i].Value = decodeOver(old.Members[i].Value, items[i].Value)
		}
		return patch.Rebuilt(jsondoc.Array, items)
	case old.Is(jsondoc.Object) && patch.Is(jsondoc.Object):
		return jsondoc.Join(old, patch, func(key string, old, patch *jsondoc.Node) *jsondoc.Node {
			if key == "valuesObject" && patch.Is(jsondoc.Object) { // Argo CD keeps it as raw JSON
				return jsondoc.MergePatch(old, patch)
			}
			return decodeOver(old, patch)
		})
	}
	return patch
}

// CheckTypes reports the first value that Argo CD could not decode. Like Argo CD, it ignores unknown keys.
func (s *Source) CheckTypes() error { return checkTypes("", s.Node()) }

func checkTypes(place string, value *jsondoc.Node) error {
	wanted, known := sourceKinds[place]
	if !known {
		return nil
	}
	if !value.Is(wanted) {
		return fmt.Errorf("source%s must be %s", place, wanted)
	}
	_, isCollection := sourceKinds[place+".*"]
	for key, member := range value.All() {
		if isCollection {
			key = "*"
		}
		if err := checkTypes(place+"."+key, member); err != nil {
			return err
		}
	}
	return nil
}
