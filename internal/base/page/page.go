// Package page writes a report as one HTML page that needs no other file and no network.
package page

import (
	"bufio"
	_ "embed" // the page's frame, style and script
	"errors"
	"html/template"
	"io"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

var (
	//go:embed page.html
	frame string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Style is the style sheet, for a page that has a frame of its own.
func Style() string { return style }

// Write fills the frame from templates that define "title" and "body". They may pass a Grid to the template "grid".
// An element with data-app follows the grid's filter.
func Write(w io.Writer, templates string, funcs template.FuncMap, data any) error {
	parsed, err := template.New("page").Funcs(funcs).Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"plural": diag.Plural,
	}).Parse(frame + templates)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	return errors.Join(parsed.Execute(printable{buffered}, data), buffered.Flush())
}

// printable keeps control characters out of the page, which may be shown in a terminal or a CI log.
// A template writes whole characters.
type printable struct{ io.Writer }

func (p printable) Write(data []byte) (int, error) {
	lines := strings.Split(string(data), "\n")
	for i, line := range lines {
		lines[i] = text.Printable(line)
	}
	_, err := io.WriteString(p.Writer, strings.Join(lines, "\n"))
	return len(data), err
}
