package helm

import (
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
)

// File is a values file, or the content for a file parameter.
type File struct {
	Name string
	Data []byte
}

// Values are a release's own values, from the weakest to the strongest.
type Values struct {
	Files          []File
	Parameters     []*argo.HelmParameter
	FileParameters []File // named by the key that they set
}

func (v Values) merge(version argo.Version) (map[string]any, error) {
	merged := map[string]any{}
	for _, file := range v.Files {
		values, err := parseValues(file.Data, version)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		overlay(merged, values)
	}
	for _, parameter := range v.inHelmsOrder() {
		if err := set(merged, parameter); err != nil {
			return nil, fmt.Errorf("the Helm parameter %s: %w", parameter.Name().Str(), err)
		}
	}
	for _, file := range v.FileParameters {
		content := func([]rune) (any, error) { return string(file.Data), nil }
		if err := strvals.ParseIntoFile(file.Name+"=file", merged, content); err != nil {
			return nil, fmt.Errorf("the Helm file parameter %s: %w", file.Name, err)
		}
	}
	return merged, nil
}

// inHelmsOrder has every --set before any --set-string.
func (v Values) inHelmsOrder() []*argo.HelmParameter {
	var typed, texts []*argo.HelmParameter
	for _, parameter := range v.Parameters {
		if parameter.ForceString().IsTrue() {
			texts = append(texts, parameter)
		} else {
			typed = append(typed, parameter)
		}
	}
	return append(typed, texts...)
}

func parseValues(file []byte, version argo.Version) (map[string]any, error) {
	documents, err := version.ValuesDocuments(file)
	merged := map[string]any{}
	for _, document := range documents {
		var values map[string]any
		if err := yaml.Unmarshal(document, &values); err != nil {
			return nil, err
		}
		overlay(merged, values)
	}
	return merged, err
}

// overlay merges values into base. A null is kept, to remove the chart's default later.
func overlay(base, values map[string]any) {
	for key, value := range values {
		below, wasTable := base[key].(map[string]any)
		if above, isTable := value.(map[string]any); isTable && wasTable {
			overlay(below, above)
		} else {
			base[key] = value
		}
	}
}

func set(values map[string]any, parameter *argo.HelmParameter) error {
	line := parameter.Name().Str() + "=" + escapeCommas(parameter.Value().Str())
	if parameter.ForceString().IsTrue() {
		return strvals.ParseIntoString(line, values)
	}
	return strvals.ParseInto(line, values)
}

// escapeCommas does as Argo CD does, so that a comma ends nothing except in a {list}.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	escaped := []byte(value)
	for i := len(value) - 1; i >= 0; i-- {
		if value[i] == ',' && (i == 0 || value[i-1] != '\\') {
			escaped = slices.Insert(escaped, i, '\\')
		}
	}
	return string(escaped)
}
