package report

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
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
	Name     string  `json:"name"`
	Fields   []Field `json:"fields"`
	Settings []Field `json:"settings"`
}

// Field is a value, with those that it replaced, the latest first.
type Field struct {
	Path string `json:"path"`
	Origin
	Overrode []Origin `json:"overrode,omitempty"`
}

// Origin is a value and where it was written. A default, or a parameter, has no file.
type Origin struct {
	Value  *jsondoc.Node `json:"value"`
	File   string        `json:"file,omitempty"`
	Line   int           `json:"line,omitempty"`
	Column int           `json:"column,omitempty"`
}

// Explain takes a result with details, for one app name.
func Explain(result *expand.Result, app, cluster string) *Explanation {
	e := &Explanation{App: app, Cluster: cluster, Applications: []Explained{}}
	for _, file := range result.Apps {
		if file.Name != app {
			continue
		}
		placements := slices.DeleteFunc(slices.Clone(result.Placements), func(p *expand.Placement) bool { return p.File != file.File || p.Cluster != cluster })
		if len(placements) == 0 {
			e.Reasons = append(e.Reasons, whyUnplaced(file, result.Fleet, cluster)...)
		}
		for _, p := range placements {
			switch {
			case p.Enabled:
				e.Applications = append(e.Applications, Explained{p.ApplicationName, fieldsOf("", p.Detail.Application.Node()), settingsOf(p.Detail)})
			case p.Detail.Enabled == nil:
				e.Reasons = append(e.Reasons, fmt.Sprintf(`%s covers it, but nothing sets "enabled", which is then false`, p.At))
			default:
				e.Reasons = append(e.Reasons, fmt.Sprintf(`%s sets "enabled" to false`, p.Detail.Enabled.At))
			}
		}
	}
	if len(e.Applications) > 0 {
		e.Reasons = nil
	}
	return e
}

func whyUnplaced(app *config.App, fleet *config.Fleet, name string) []string {
	cluster := fleet.Cluster(name)
	matches := func(s config.Selector) bool { return s.Match.Has(cluster) }
	if app.Entry(name) != nil || cluster != nil && slices.ContainsFunc(app.Selectors, matches) {
		return []string{fmt.Sprintf(`%s: "each" has no items`, app.Each.Node().Pos())}
	}
	reasons := []string{fmt.Sprintf(`%s does not list it under "clusters"`, app.File)}
	for _, selector := range app.Selectors {
		reasons = append(reasons, fmt.Sprintf("%s: %q does not match its labels, %s", selector.Match.Text.At, selector.Match.Text.Text, cluster.Labels))
	}
	return reasons
}

// fieldsOf lists the leaves of a value. One that replaced another whole is a leaf too.
func fieldsOf(path string, n *jsondoc.Node) []Field {
	if n.Len() == 0 || n.Overrode.Get() != nil {
		return []Field{fieldOf(path, n)}
	}
	var fields []Field
	for i, m := range n.Members {
		fields = append(fields, fieldsOf(childPath(path, n, i), m.Value)...)
	}
	return fields
}

func childPath(path string, parent *jsondoc.Node, i int) string {
	switch key := parent.Members[i].Key; {
	case parent.Is(jsondoc.Array):
		return fmt.Sprintf("%s[%d]", path, i)
	case key == "" || strings.ContainsAny(key, `. "[]`):
		return path + "[" + strconv.Quote(key) + "]"
	default:
		return strings.TrimPrefix(path+"."+key, ".")
	}
}

func fieldOf(path string, n *jsondoc.Node) Field {
	field := Field{Path: path, Origin: originOf(n)}
	for earlier := n.Overrode; earlier != nil; earlier = earlier.Overrode {
		if earlier.Kind != jsondoc.Null || isWrittenNull(earlier) {
			field.Overrode = append(field.Overrode, originOf(earlier))
		}
	}
	return field
}

func originOf(n *jsondoc.Node) Origin {
	line, column := n.At.LineColumn()
	return Origin{n, n.At.Path(), line, column}
}

// isWrittenNull tells a user's null from one that stands for a rule, such as "source" removing "sources".
func isWrittenNull(n *jsondoc.Node) bool {
	return n.Kind == jsondoc.Null && n.At.File != nil && bytes.HasPrefix(n.At.File.Text[n.At.Offset:], []byte("null"))
}

func settingsOf(detail *expand.Detail) []Field {
	settings := []Field{fieldOf("enabled", detail.Enabled)}
	for _, key := range []string{"paused", "onRemove", "valuesRevision", "values", "vars"} {
		if value := detail.Layer.Node().Get(key); value != nil {
			settings = append(settings, slices.DeleteFunc(fieldsOf(key, value), func(f Field) bool { return f.Value.Kind == jsondoc.Null })...)
		}
	}
	if off := detail.Layer.Node().Get("syncPolicy", "automated", "enabled"); off.IsFalse() {
		settings = append(settings, fieldOf("syncPolicy.automated.enabled", off))
	}
	return append(settings, removals("", detail.Layer.Node())...)
}

// removals lists the nulls that removed something.
func removals(path string, n *jsondoc.Node) []Field {
	if isWrittenNull(n) && n.Overrode.Get() != nil {
		return []Field{fieldOf(path, n)}
	}
	var fields []Field
	for i, m := range n.Members {
		if m.Key != "valuesObject" && m.Key != "patch" {
			fields = append(fields, removals(childPath(path, n, i), m.Value)...)
		}
	}
	return fields
}

// Text is the explanation for a terminal.
func (e *Explanation) Text() string {
	if len(e.Applications) == 0 {
		text := diag.Printable(fmt.Sprintf("%s gets nothing from %s:", e.Cluster, e.App)) + "\n"
		for _, reason := range e.Reasons {
			text += "  " + diag.Printable(reason) + "\n"
		}
		return text
	}
	var tables []string
	for _, app := range e.Applications {
		rows := [][]string{{"FIELD", "VALUE", "FROM"}}
		rows = append(rowsFor(rows, app.Fields), nil, []string{"SETTING", "VALUE", "FROM"})
		tables = append(tables, "Application "+app.Name+"\n\n"+align(rowsFor(rows, app.Settings)))
	}
	return strings.Join(tables, "\n")
}

func rowsFor(rows [][]string, fields []Field) [][]string {
	for _, field := range fields {
		if field.Path == "apiVersion" || field.Path == "kind" {
			continue
		}
		rows = append(rows, field.row(field.Path))
		for _, earlier := range field.Overrode {
			rows = append(rows, earlier.row("  overrode"))
		}
	}
	return rows
}

func (o Origin) row(label string) []string {
	const longest = 56 // JSON has the whole value
	value, from := text.CutMiddle(o.Value.JSON(), longest), "default or parameter"
	if o.File != "" {
		from = fmt.Sprintf("%s:%d", o.File, o.Line)
	}
	return []string{diag.Printable(label), diag.Printable(value), diag.Printable(from)}
}
