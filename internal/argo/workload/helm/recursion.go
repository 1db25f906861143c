package helm

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
)

const (
	maxTplDepth = 200
	tooDeep     = "argocd-fanout: too deep in text %d."
	// counted wraps a text so that it counts its depth in the scope that tpl hands on.
	counted = `{{ $_ := set $ "tplDepth" (add1 $.tplDepth) }}{{ if gt $.tplDepth %d }}{{ fail "` + tooDeep +
		`" }}{{ end }}` +
		`%s{{ $_ := set $ "tplDepth" (sub $.tplDepth 1) }}`
)

// checkRecursion names a value or file that reaches itself through tpl. Helm bounds the depth of include but not of
// tpl, and would only run out of memory. So a release in which such a text calls tpl gets a trial first, with a
// counter in each of those texts.
func checkRecursion(version argo.Version, loaded *chart.Chart, values map[string]any, r Release) error {
	var t trial
	own := clone(loaded)
	t.guardChart("the value ", own)
	values = t.guardTable("the value ", values)
	if len(t.places) == 0 {
		return nil
	}
	release, err := prepare(version, own, values, r)
	if err == nil {
		_, err = release.render()
	}
	for i, place := range t.places {
		if err != nil && strings.HasSuffix(err.Error(), fmt.Sprintf(tooDeep, i)) {
			return fmt.Errorf("%s reaches itself through tpl, over %d times", place, maxTplDepth)
		}
	}
	return nil // any other fault shows in the real run, in its own words
}

// trial knows where each text with a counter came from.
type trial struct{ places []string }

func mayCallTpl(text []byte) bool {
	_, rest, _ := bytes.Cut(text, []byte("{{"))
	return bytes.Contains(rest, []byte("tpl"))
}

func (t *trial) guard(place string, text []byte) []byte {
	t.places = append(t.places, place)
	return fmt.Appendf(nil, counted, maxTplDepth, len(t.places)-1, text)
}

func (t *trial) guardChart(prefix string, parent *chart.Chart) {
	parent.Values = t.guardTable(prefix, parent.Values)
	parent.Files = slices.Clone(parent.Files)
	for i, file := range parent.Files {
		// Many a README speaks of tpl, and a trial doubles the work.
		if path.Ext(file.Name) != ".md" && mayCallTpl(file.Data) {
			place := "the file " + path.Join(parent.ChartFullPath(), file.Name)
			parent.Files[i] = &chart.File{Name: file.Name, Data: t.guard(place, file.Data)}
		}
	}
	for _, subchart := range parent.Dependencies() {
		t.guardChart(prefix+subchart.Name()+".", subchart)
	}
}

// guardTable returns a deep copy, since templates may change their values.
func (t *trial) guardTable(prefix string, table map[string]any) map[string]any {
	guarded := make(map[string]any, len(table))
	for key, value := range table {
		guarded[key] = t.guardValue(prefix+key, value)
	}
	return guarded
}

func (t *trial) guardValue(place string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		return t.guardTable(place+".", value)
	case []any:
		guarded := make([]any, len(value))
		for i, item := range value {
			guarded[i] = t.guardValue(fmt.Sprintf("%s[%d]", place, i), item)
		}
		return guarded
	case string:
		if text := []byte(value); mayCallTpl(text) {
			return string(t.guard(place, text))
		}
	}
	return value
}
