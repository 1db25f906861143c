package report

import (
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/grid"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Explanation says what an app gives a cluster, and why. It is also the JSON of the command explain.
type Explanation struct {
	App          string      `json:"app"`
	Cluster      string      `json:"cluster"`
	Applications []Explained `json:"applications"`
	// Reasons say why the cluster gets nothing.
	Reasons []string `json:"reasons,omitempty"`
}

// Explained is one Application. Settings are the keys that shaped it without being printed.
type Explained struct {
	Name string `json:"name"`
	// Frozen is the reason of the freeze that pauses it.
	Frozen string `json:"frozen,omitempty"`
	grid.Standing
	Fields   []Field `json:"fields"`
	Settings []Field `json:"settings"`
	// Values are Helm's. They are nil unless they are asked for.
	Values []Field `json:"values,omitzero"`

	object expand.Object
}

// explain takes a result with details.
func explain(result *expand.Result, app *config.App, cluster string) *Explanation {
	e := &Explanation{App: app.Name, Cluster: cluster, Applications: []Explained{}}
	for _, object := range result.Objects {
		if p := object.Placement; p != nil && p.File == app.File && p.Cluster == cluster && !p.IsEnvironment {
			e.Applications = append(e.Applications, Explained{
				Name: object.Name, Frozen: p.Frozen, Standing: grid.StandingOf(p), object: object,
				Fields: fieldsOfApplication(object), Settings: settingsOf(p.Detail),
			})
		}
	}
	if len(e.Applications) == 0 {
		e.Reasons = whyNothing(result.Fleet, app, cluster)
	}
	return e
}

func whyNothing(fleet *config.Fleet, app *config.App, cluster string) []string {
	stack := fleet.Stack(app, new(diag.List)).On(fleet.ClusterNamed(cluster, diag.Pos{}))
	switch enabled := stack.Enabled(); {
	case enabled.IsTrue():
		return []string{fmt.Sprintf(`%s: "each" has no items`, app.Each.Node().Pos())}
	case enabled != nil:
		return []string{fmt.Sprintf(`%s sets "enabled" to false`, enabled.At)}
	case stack.IsNamed():
		return []string{fmt.Sprintf(`%s covers it, but nothing sets "enabled", which is then false`, stack.At())}
	}
	reasons := []string{fmt.Sprintf(`%s does not list it under "clusters"`, app.File)}
	for _, selector := range app.Selectors {
		match := selector.Match.Text
		reasons = append(reasons,
			fmt.Sprintf("%s: %q does not match its labels, %s", match.At, match.Text, stack.Cluster.Labels))
	}
	return reasons
}

// fieldsOfApplication follows each text that the run wrote with the fields inside it.
func fieldsOfApplication(object expand.Object) (fields []Field) {
	s := sourcesOf(object)
	for _, field := range fieldsOf("", s.detail.Application.Node()) {
		fields = append(append(fields, field), s.fieldsInside(field)...)
	}
	return fields
}

func settingsOf(detail *expand.Detail) []Field {
	layer := detail.Layer
	settings := []Field{fieldOf("enabled", detail.Enabled)}
	for _, setting := range []jsondoc.Member{
		jsondoc.M("paused", layer.Paused()), jsondoc.M("onRemove", layer.OnRemove()),
		jsondoc.M("valuesRevision", layer.ValuesRevision()), jsondoc.M("values", layer.Values().Node()),
		jsondoc.M("images", layer.Images().Node()), jsondoc.M("vars", layer.Vars()),
	} {
		if setting.Value != nil {
			isNull := func(f Field) bool { return f.Value.Kind == jsondoc.Null }
			settings = append(settings, slices.DeleteFunc(fieldsOf(setting.Key, setting.Value), isNull)...)
		}
	}
	if off := layer.SyncPolicy().Automated().Enabled(); off.IsFalse() {
		settings = append(settings, fieldOf("syncPolicy.automated.enabled", off))
	}
	return append(settings, removals("", layer.Node())...)
}
