package config

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// ReportMistyped warns of a label or a value that no cluster has and that looks mistyped, as in
// "env in (dev, prdo)". Such a selector still matches, only not what was meant.
func (f *Fleet) ReportMistyped(selector labels.Selector, at diag.Pos, findings *diag.List) {
	report := func(noun, typed string, known []string) {
		if slices.Contains(known, typed) {
			return
		}
		if i := slices.IndexFunc(known, func(meant string) bool { return looksMistyped(typed, meant) }); i >= 0 {
			findings.Add(diag.Ignored, at, "no cluster has the %s %q", noun, typed).
				WithHint("did you mean %q?", known[i])
		}
	}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		report("label", r.Key(), f.labels().names)
		for _, value := range r.ValuesUnsorted() {
			report("label value", value, f.labels().values[r.Key()])
		}
	}
}

// looksMistyped takes swapped letters, another case, and one letter more or less. Names that differ otherwise,
// such as prod-1 and prod-3, are often those of clusters that come and go.
func looksMistyped(typed, meant string) bool {
	a, b := strings.ToLower(typed), strings.ToLower(meant)
	digits := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) }), "")
	}
	if digits(a) != digits(b) {
		return false
	}
	if distance := levenshtein.ComputeDistance(a, b); len(a) != len(b) || distance > 2 {
		return distance == 1
	}
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// knownLabels are those that some cluster of the inventory has.
type knownLabels struct {
	names  []string
	values map[string][]string
}

// forgetLabels is for the reader of the file, once it has given clusters more labels.
func (f *Fleet) forgetLabels() { f.labels = sync.OnceValue(f.gatherLabels) }

func (f *Fleet) gatherLabels() knownLabels {
	values := map[string][]string{}
	for _, cluster := range f.Clusters {
		for name, value := range cluster.Labels {
			values[name] = append(values[name], value)
		}
	}
	return knownLabels{slices.Sorted(maps.Keys(values)), values}
}
