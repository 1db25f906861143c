package importer

import (
	"bytes"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// differences says, field by field, how two Applications' authored fields differ.
func differences(wanted, got *argo.Application) []string {
	if wanted.Metadata().Namespace() == nil {
		got = got.WithMetadata(got.Metadata().WithNamespace(nil))
	}
	spec := got.Spec()
	if spec.Source() != nil {
		spec = spec.WithSource(withValuesAsIn(wanted.Spec().Source(), spec.Source()))
	}
	sources := wanted.Spec().Sources().Items()
	spec = spec.WithSources(spec.Sources().Map(func(source *argo.Source) *argo.Source {
		if len(sources) > 0 {
			source, sources = withValuesAsIn(sources[0], source), sources[1:]
		}
		return source
	}))
	return compareAt("", canonical(wanted), canonical(got.WithSpec(spec)))
}

// withValuesAsIn takes helm.values for the valuesObject that is wanted, if Helm reads the same from both.
// A root writes a valuesObject that holds a null as text, since the null would not reach the cluster otherwise.
func withValuesAsIn(wanted, got *argo.Source) *argo.Source {
	object, text := wanted.Helm().ValuesObject(), got.Helm().Values()
	if object == nil || text == nil || got.Helm().ValuesObject() != nil {
		return got
	}
	fromObject, objectErr := yaml.YAMLToJSON(object.AppendJSON(nil))
	fromText, textErr := yaml.YAMLToJSON([]byte(text.Text))
	if objectErr != nil || textErr != nil || !bytes.Equal(fromObject, fromText) {
		return got
	}
	return got.WithHelm(got.Helm().WithValuesObject(object).WithValues(wanted.Helm().Values()))
}

// differencesFrom compares the Application with one that was rendered.
func (a *application) differencesFrom(object expand.Object) []string {
	got, err := argo.Parse(object.JSON)
	if err != nil {
		return []string{"no Application of this name would be made"}
	}
	return differences(a.authored, authoredFields(got))
}

func compareAt(path string, wanted, got *jsondoc.Node) (found []string) {
	switch {
	case wanted == nil && got == nil, wanted != nil && got != nil && wanted.JSON() == got.JSON():
		return nil
	case wanted.Is(jsondoc.Object) && got.Is(jsondoc.Object):
		for _, m := range jsondoc.Overlay(wanted, got).Members {
			below := strings.TrimPrefix(path+"."+m.Key, ".")
			found = append(found, compareAt(below, wanted.Raw(m.Key), got.Raw(m.Key))...)
		}
		return found
	case strings.HasSuffix(path, ".sources") && wanted.Len() == got.Len():
		for i := range wanted.Len() {
			below := fmt.Sprintf("%s[%d]", path, i)
			found = append(found, compareAt(below, wanted.Members[i].Value, got.Members[i].Value)...)
		}
		return found
	}
	return []string{describe(path, wanted, got)}
}

func describe(path string, wanted, got *jsondoc.Node) string {
	switch quoted := isQuotable(path); {
	case wanted == nil && quoted:
		return fmt.Sprintf("%s would be added, as %s", path, got.JSON())
	case wanted == nil:
		return path + " would be added"
	case got == nil && quoted:
		return fmt.Sprintf("%s would be lost; it is %s", path, wanted.JSON())
	case got == nil:
		return path + " would be lost"
	case quoted:
		return fmt.Sprintf("%s is %s and would become %s", path, wanted.JSON(), got.JSON())
	}
	return path + " would change"
}

// isQuotable lists the fields that hold no secret. Helm values, plugin variables and annotations may.
func isQuotable(path string) bool {
	for _, prefix := range []string{
		"metadata.name", "metadata.finalizers", "metadata.labels", "spec.project",
		"spec.destination", "spec.syncPolicy",
	} {
		if strings.HasPrefix(path, prefix) {
			return true
		}
	}
	return strings.HasSuffix(path, ".targetRevision") || strings.HasSuffix(path, ".directory.exclude")
}
