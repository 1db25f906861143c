package appset

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// patched applies the templatePatch. On an Application, a strategic merge patch without
// directives is a JSON merge patch in which finalizers add up.
func (e *expander) patched(app *argo.Application, row params) (*argo.Application, error) {
	text, err := e.text(e.set.Spec.TemplatePatch, row)
	if err != nil || text == "" {
		return app, err
	}
	var written tree
	switch err := yaml.Unmarshal([]byte(text), &written); {
	case err != nil || written.Node == nil:
		return app, err
	case !written.Is(jsondoc.Object):
		return nil, errors.New("it is not an object")
	case hasDirective(written.Node):
		return nil, errors.New("directives such as $patch are not evaluated")
	}
	patch := (*argo.Application)(written.Node)
	if added := patch.Metadata().Finalizers(); added != nil {
		all := slices.Concat(added.Strings(), app.Metadata().Finalizers().Strings())
		slices.Sort(all)
		patch = patch.WithMetadata(patch.Metadata().WithFinalizers(jsondoc.NewStrings(slices.Compact(all)...)))
	}
	own, added := app.Spec().Source().Helm(), patch.Spec().Source().Helm()
	if key := sharedCollection(own.ValuesObject(), added.ValuesObject()); key != "" {
		return nil, fmt.Errorf("the controller fails to merge valuesObject.%s, which the template has too", key)
	}
	patched := app.Of(jsondoc.MergePatch(app.Node(), withoutNullsInNewLists(patch.Node(), app.Node())))
	// The controller does not let a patch change the project.
	return patched.WithSpec(patched.Spec().WithProject(app.Spec().Project())), nil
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

// sharedCollection names a key at which both have an object, or both a list. A strategic merge needs a schema for that.
func sharedCollection(own, patch *jsondoc.Node) string {
	for key, value := range patch.All() {
		if (value.Is(jsondoc.Object) || value.Is(jsondoc.Array)) && own.Get(key).Is(value.Kind) {
			return key
		}
	}
	return ""
}

// withoutNullsInNewLists does what a strategic merge does to a list that its target lacks.
func withoutNullsInNewLists(patch, target *jsondoc.Node) *jsondoc.Node {
	switch {
	case !patch.Is(jsondoc.Array):
		return patch.Map(func(key string, value *jsondoc.Node) *jsondoc.Node {
			return withoutNullsInNewLists(value, target.Get(key))
		})
	case target.Len() == 0:
		keep := func(text string) (string, error) { return text, nil }
		patch, _ = fillStrings(patch, nil, keep, func([]string) bool { return false }) // nothing in it can fail
	}
	return patch
}
