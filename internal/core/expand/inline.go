package expand

import (
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/yamlout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// withValuesInlined merges the values files, then the source's own values, into helm.values as Helm would.
// valuesObject goes, since Argo CD would let it replace that string.
func (b *build) withValuesInlined(chart *argo.Source, files []valuesFile) *argo.Source {
	helm := chart.Helm()
	var merged *jsondoc.Node
	// Format version 1 skips the source's own files too while no file of the app's list exists. validate reports them.
	list := b.layer.Values().Files()
	noneExists := len(b.placement.ValuesFiles) == 0 && (list == nil || list.Len() > 0)
	mayLack := helm.IgnoreMissingValueFiles().IsTrue() || noneExists
	notInlined := nonEmpty(helm.ValueFiles().Map(func(_ string, file *jsondoc.Node) *jsondoc.Node {
		fromRoot, isRef := strings.CutPrefix(file.Text, valuesRefPrefix)
		if !isRef {
			return file
		}
		merged = jsondoc.Overlay(merged, b.readValues(fromRoot, file, mayLack))
		return nil
	}))
	for _, file := range files {
		merged = jsondoc.Overlay(merged, b.readValues(file.path, file.written, true))
	}
	if object := helm.ValuesObject(); object != nil {
		merged = jsondoc.Overlay(merged, object)
	} else if text := helm.Values(); text != nil {
		merged = jsondoc.Overlay(merged,
			b.parseValues([]byte(text.Text), func(int) diag.Pos { return text.At }, diag.BadValues, b.findings))
	}
	var values *jsondoc.Node
	if merged.Len() > 0 {
		values = &jsondoc.Node{Kind: jsondoc.String, Text: b.valuesText(merged)}
	}
	if b.layer.Values().Required().IsTrue() {
		helm = helm.WithIgnoreMissingValueFiles(nil)
	}
	return cleanSource(chart.WithHelm(helm.WithValueFiles(notInlined).WithValuesObject(nil).WithValues(values)))
}

// valuesText writes a map as YAML. Clusters share most of their values, so the text of each key of the top level
// is kept for the next one.
func (a *appRun) valuesText(values *jsondoc.Node) string {
	if a.valuesTexts == nil {
		a.valuesTexts = map[jsondoc.Member]string{}
	}
	parts := make([]string, values.Len())
	for i, member := range values.Members {
		if parts[i] = a.valuesTexts[member]; parts[i] != "" {
			continue
		}
		text, err := yamlout.Marshal(jsondoc.NewObject(member))
		if err != nil {
			a.findings.Add(diag.BadValues, a.app.At, "cannot write the merged values: %v", err).
				WithHint("check the values files")
		}
		parts[i] = string(text)
		a.valuesTexts[member] = parts[i]
	}
	return strings.Join(parts, "")
}

func (b *build) readValues(name string, asked *jsondoc.Node, mayLack bool) *jsondoc.Node {
	at := asked.Pos().Or(b.app.At)
	name, inside := repotree.Locate(".", name)
	presence := repotree.Absent
	if inside {
		presence = b.look(name, b.findings)
	}
	switch {
	case presence == repotree.Unseen:
		b.findings.Add(diag.BadValues, at,
			"the values file %q must be inlined, and is outside the part of the repo that Argo CD sent", name).
			WithHint("add it to the root's annotation argocd.argoproj.io/manifest-generate-paths")
	case presence != repotree.Absent:
		values := b.parsedValues(name)
		if detail := b.placement.Detail; detail != nil && values != nil {
			detail.Inlined = append(detail.Inlined, values.At.File)
		}
		return values
	case !mayLack:
		b.findings.Add(diag.BadValues, at, "the values file %q does not exist", name).
			WithHint("add it, or remove it from valueFiles")
	}
	return nil
}

// parsedValues reads a file once for all the app's clusters.
func (a *appRun) parsedValues(name string) *jsondoc.Node {
	values, parsed := a.valuesParsed[name]
	if parsed {
		return values
	}
	if file := a.readValuesText(name, a.findings); file != nil {
		values = a.parseValues(file.Text, func(line int) diag.Pos {
			return file.At(line, 1)
		}, diag.BadValues, a.findings)
		if values != nil {
			values.At.File = file
		}
	}
	if a.valuesParsed == nil {
		a.valuesParsed = map[string]*jsondoc.Node{}
	}
	a.valuesParsed[name] = values
	return values
}

func (a *appRun) readValuesText(name string, findings *diag.List) *diag.File {
	file := config.ReadText(a.tree, name, findings)
	if file != nil {
		file.Private = true
		a.noteText(file)
	}
	return file
}

// parseValues reads the documents of a values file that this Argo CD's Helm would.
func (r *run) parseValues(text []byte, at func(line int) diag.Pos, code *diag.Code, findings *diag.List) *jsondoc.Node {
	documents, err := r.argoCD.Version.ValuesDocuments(text)
	if err != nil {
		findings.Add(code, at(1), "these values cannot be read: %v", err).
			WithHint("start a new line; Helm 4 needs that")
	}
	var merged *jsondoc.Node
	for _, document := range documents {
		merged = jsondoc.Overlay(merged, parseValuesDocument(document, at, code, findings))
	}
	return merged
}

// parseValuesDocument returns nil for a document that is empty or reported.
func parseValuesDocument(text []byte, at func(line int) diag.Pos, code *diag.Code, findings *diag.List) *jsondoc.Node {
	values, err := argo.ParseValuesDocument(text)
	if err != nil {
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line) // the parser has no typed error
		findings.Add(code, at(line), "these values cannot be read: %s", diag.HideQuoted(err)).
			WithHint("fix the YAML; Helm would refuse it too")
	}
	return values
}
