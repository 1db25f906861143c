package appset

import (
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// patched applies a templatePatch. On an Application, a strategic merge patch without
// directives is a JSON merge patch in which finalizers add up.
func (e *expander) patched(application *jsondoc.Node, template string, row params) (*jsondoc.Node, error) {
	text, err := e.text(template, row)
	if err != nil {
		return nil, err
	}
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	patch, err := jsondoc.FromJSON(data)
	switch {
	case err != nil:
		return nil, err
	case patch.Is(jsondoc.Null):
		return application, nil
	case !patch.Is(jsondoc.Object):
		return nil, errors.New("it is not an object")
	case hasDirective(patch):
		return nil, errors.New("directives such as $patch are not evaluated")
	}
	if added := patch.Get("metadata", "finalizers"); added != nil {
		all := slices.Concat(added.Strings(), application.Get("metadata", "finalizers").Strings())
		slices.Sort(all)
		patch = patch.With("metadata", patch.Get("metadata").With("finalizers", jsondoc.NewStrings(slices.Compact(all)...)))
	}
	patched := jsondoc.MergePatch(application, patch)
	// The controller does not let a patch change the project.
	return patched.With("spec", patched.Get("spec").With("project", application.Get("spec", "project"))), nil
}

func hasDirective(patch *jsondoc.Node) bool {
	for key, value := range patch.All() {
		switch name, _, _ := strings.Cut(key, "/"); name {
		case "$patch", "$retainKeys", "$setElementOrder", "$deleteFromPrimitiveList":
			return true
		}
		if hasDirective(value) {
			return true
		}
	}
	return false
}
