package appset

import (
	"errors"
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
	patched := app.Of(jsondoc.MergePatch(app.Node(), patch.Node()))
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
