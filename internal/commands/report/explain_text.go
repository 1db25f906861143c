package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// Text is the explanation for a terminal.
func (e *Explanation) Text() string {
	if len(e.Applications) == 0 {
		lines := text.Printable(fmt.Sprintf("%s gets nothing from %s:", e.Cluster, e.App)) + "\n"
		for _, reason := range e.Reasons {
			lines += "  " + text.Printable(reason) + "\n"
		}
		return lines
	}
	var sections []string
	for _, app := range e.Applications {
		heading := "Application " + app.Name + "\n"
		if app.Frozen != "" {
			heading += "Frozen: " + text.Printable(app.Frozen) + "\n"
		}
		sections = append(sections, heading+app.standing(), text.Align(app.rows()))
	}
	return strings.Join(sections, "\n")
}

func (app Explained) standing() string {
	var lines string
	if release := app.object.Placement.Locked; release != nil {
		how := "Locked at"
		if app.RolledBack {
			how = "Rolled back to"
		}
		lines = text.Printable(fmt.Sprintf("%s the release %s, %s; --unlocked shows today's files", how, release.ID,
			release)) + "\n"
	}
	if app.Hotfix {
		lines += "Hotfix: its pins win over that release, and promotion passes it over\n"
	}
	if app.Held != "" {
		lines += "Held: " + text.Printable(app.Held) + "\n"
	}
	return lines
}

func (app Explained) rows() [][]string {
	const byDefault = "default or parameter"
	switch {
	case len(app.Values) > 0:
		return rowsOfFields("KEY", app.Values, "Helm or Argo CD")
	case app.Values != nil:
		return [][]string{{"It has no Helm values."}}
	}
	isConstant := func(f Field) bool { return f.Path == "apiVersion" || f.Path == "kind" }
	rows := rowsOfFields("FIELD", slices.DeleteFunc(slices.Clone(app.Fields), isConstant), byDefault)
	return append(append(rows, nil), rowsOfFields("SETTING", app.Settings, byDefault)...)
}

// rowsOfFields makes a table. noFile stands for the origin of a value that no file sets.
func rowsOfFields(heading string, fields []Field, noFile string) [][]string {
	rows := [][]string{{heading, "VALUE", "FROM"}}
	for _, field := range fields {
		label := field.Path
		if field.Chart != "" {
			label = field.Chart + ": " + label
		}
		rows = append(rows, field.row(label, noFile))
		for _, earlier := range field.Overrode {
			rows = append(rows, earlier.row("  overrode", noFile))
		}
	}
	return rows
}

func (o Origin) row(label, noFile string) []string {
	const longest = 56 // JSON has the whole value
	from := noFile
	if o.File != "" {
		from = fmt.Sprintf("%s:%d", o.File, o.Line)
	}
	return []string{text.Printable(label),
		text.Printable(text.CutMiddle(o.Value.JSON(), longest)), text.Printable(from)}
}
