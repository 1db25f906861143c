package diag

import (
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// GitHub shows the findings as workflow commands, which GitHub Actions turns into annotations.
func (l List) GitHub() string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, f := range l {
		fmt.Fprintf(&b, "::%s ", [...]string{"error", "warning", "notice"}[f.Code.Severity])
		if f.At.File != nil {
			line, column := f.At.LineColumn()
			fmt.Fprintf(&b, "file=%s,line=%d,col=%d,", text.Printable(property.Replace(f.At.Path())), line, column)
		}
		lines := []string{text.Printable(f.Message)}
		for _, related := range f.Related {
			lines = append(lines, text.Printable(related.At.String()+": "+related.Message))
		}
		if f.Hint != "" {
			lines = append(lines, "hint: "+text.Printable(f.Hint))
		}
		fmt.Fprintf(&b, "title=%s::%s\n", f.Code.ID, data.Replace(strings.Join(lines, "\n")))
	}
	return b.String()
}
