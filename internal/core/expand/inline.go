package expand

import (
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/yamlout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// withValuesInlined merges the values files, then the source's own values, into helm.values as Helm would.
// valuesObject goes, since Argo CD would let it replace that string.
func (b *build) withValuesInlined(chart *argo.Source) *argo.Source {
	helm := chart.Helm()
	ignoreMissing := helm.IgnoreMissingValueFiles().IsTrue()
	var merged *jsondoc.Node
	own := nonEmpty(helm.ValueFiles().Map(func(_ string, file *jsondoc.Node) *jsondoc.Node {
		fromRoot, isRef := strings.CutPrefix(file.Text, valuesRefPrefix)
		if !isRef {
			return file
		}
		merged = jsondoc.Overlay(merged, b.readValues(fromRoot, file, ignoreMissing))
		return nil
	}))
	if object := helm.ValuesObject(); object != nil {
		merged = jsondoc.Overlay(merged, object)
	} else if text := helm.Values(); text != nil {
		merged = jsondoc.Overlay(merged, b.parseValues([]byte(text.Text), func(int) diag.Pos { return text.At }))
	}
	// The flag was for the files that are now inlined; it stays only if the source itself set it.
	if helm.IgnoreMissingValueFiles() == yes {
		helm = helm.WithIgnoreMissingValueFiles(b.layer.Source().Helm().IgnoreMissingValueFiles())
	}
	var values *jsondoc.Node
	if merged.Len() > 0 {
		text, err := yamlout.Marshal(merged)
		if err != nil {
			b.findings.Add(diag.BadValues, b.target.At(), "cannot write the merged values: %v", err).WithHint("check the values files")
		}
		values = jsondoc.NewString(string(text))
	}
	return cleanSource(chart.WithHelm(helm.WithValueFiles(own).WithValuesObject(nil).WithValues(values)))
}

func (b *build) readValues(name string, asked *jsondoc.Node, ignoreMissing bool) *jsondoc.Node {
	at := asked.At.Or(b.app.At)
	name, inside := repotree.Locate(".", name)
	presence := repotree.Absent
	if inside {
		presence = b.look(name, b.findings)
	}
	switch {
	case presence == repotree.Unseen:
		b.findings.Add(diag.BadValues, at, "the values file %q must be inlined, and is outside the part of the repo that Argo CD sent", name).
			WithHint("add it to the root's annotation argocd.argoproj.io/manifest-generate-paths")
	case presence != repotree.Absent:
		if file := config.ReadText(b.tree, name, b.findings); file != nil {
			return b.parseValues(file.Text, func(line int) diag.Pos { return file.At(line, 1) })
		}
	case !ignoreMissing && !b.layer.Values().Required().IsTrue():
		b.findings.Add(diag.BadValues, at, "the values file %q does not exist", name).WithHint("add it, or remove it from valueFiles")
	}
	return nil
}

// parseValues reads YAML with the library that Helm uses. It returns nil for an empty document.
func (b *build) parseValues(text []byte, at func(line int) diag.Pos) *jsondoc.Node {
	var values *jsondoc.Node
	asJSON, err := yaml.YAMLToJSON(text)
	if err == nil {
		values, err = jsondoc.FromJSON(asJSON)
	}
	if err == nil && values.Get() != nil && !values.Is(jsondoc.Object) {
		err = errors.New("the top level is not a map")
	}
	if err != nil {
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line) // the parser has no typed error
		b.findings.Add(diag.BadValues, at(line), "these values cannot be read: %v", err).WithHint("fix the YAML; Helm would refuse it too")
		return nil
	}
	return values.Get()
}
