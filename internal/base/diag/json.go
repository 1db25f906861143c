package diag

import (
	"encoding/json"
	"io"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// Record is a finding as JSON shows it. A finding about a parameter has no path, line or column.
type Record struct {
	Place
	Severity string  `json:"severity"`
	Code     string  `json:"code"`
	Hint     string  `json:"hint,omitempty"`
	Related  []Place `json:"related,omitempty"`
}

// Place is a message about a place in a file.
type Place struct {
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
}

func place(at Pos, message string) Place {
	line, column := at.LineColumn()
	return Place{at.Path(), line, column, message}
}

// Records returns the findings for JSON; the slice is never nil.
func (l List) Records() []Record {
	records := make([]Record, len(l))
	for i, f := range l {
		records[i] = Record{Place: place(f.At, f.Message), Severity: f.Code.Severity.String(),
			Code: f.Code.ID, Hint: f.Hint}
		for _, related := range f.Related {
			records[i].Related = append(records[i].Related, place(related.At, related.Message))
		}
	}
	return records
}

// WriteJSON writes {"findings": […]}.
func (l List) WriteJSON(w io.Writer) error {
	return WriteIndented(w, struct {
		Findings []Record `json:"findings"`
	}{l.Records()})
}

// WriteIndented writes a value as the indented JSON that every report uses.
func WriteIndented(w io.Writer, value any) error {
	encoder := json.NewEncoder(text.SafeJSON{To: w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
