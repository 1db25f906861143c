package helm

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template/parse"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
)

var tplWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{(.*[ (])?tpl `) })

// checkRecursion refuses a value or file that reaches itself through tpl. Helm bounds the depth of include
// but not of tpl, and would use up the memory that all releases share. So a release in which such a text
// calls tpl gets a trial first, with each of those texts moved behind an include.
func checkRecursion(own *chart.Chart, scope chartutil.Values) error {
	t := trial{chart: clone(own), places: map[string]string{}}
	t.chart.Templates = slices.Clip(t.chart.Templates)
	t.guardFiles(t.chart)
	scope = maps.Clone(scope)
	scope["Values"] = chartutil.Values(t.guardTable("the value ", scope["Values"].(chartutil.Values)))
	if len(t.places) == 0 {
		return nil
	}
	_, err := engine.Render(t.chart, scope)
	for template, place := range t.places {
		if err != nil && strings.Contains(err.Error(), "nested reference name: "+template+":") {
			return errors.New(place + " reaches itself through tpl, without end")
		}
	}
	return nil // any other fault shows in the real run, in its own words
}

type trial struct {
	chart *chart.Chart
	// places says where each text came from, by the template that now holds it.
	places map[string]string
}

// callsTpl leaves out text that is no template, such as a README's, which would spoil the trial.
func callsTpl(text []byte) bool {
	if _, action, _ := bytes.Cut(text, []byte("{{")); !bytes.Contains(action, []byte("tpl")) {
		return false
	}
	tree := &parse.Tree{Mode: parse.SkipFuncCheck}
	_, err := tree.Parse(string(text), "", "", map[string]*parse.Tree{})
	return err == nil && tplWord().MatchString(tree.Root.String())
}

func (t *trial) guard(place string, text []byte) []byte {
	name := fmt.Sprint("templates/_argocd-fanout-", len(t.places))
	t.chart.Templates = append(t.chart.Templates, &chart.File{Name: name, Data: text})
	name = path.Join(t.chart.ChartFullPath(), name)
	t.places[name] = place
	return fmt.Appendf(nil, "{{ include `%s` . }}", name)
}

func (t *trial) guardFiles(parent *chart.Chart) {
	parent.Files = slices.Clone(parent.Files)
	for i, file := range parent.Files {
		if callsTpl(file.Data) {
			parent.Files[i] = &chart.File{Name: file.Name, Data: t.guard("the file "+path.Join(parent.ChartFullPath(), file.Name), file.Data)}
		}
	}
	for _, subchart := range parent.Dependencies() {
		t.guardFiles(subchart)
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
		if callsTpl([]byte(value)) {
			return string(t.guard(place, []byte(value)))
		}
	}
	return value
}
