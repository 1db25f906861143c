package text

import "strings"

// EscapeMarkdown makes text safe inside a line or a table cell: no markup, HTML, link, mention or emoji code.
func EscapeMarkdown(text string) string {
	var b strings.Builder
	for _, r := range Printable(text) {
		switch {
		case strings.ContainsRune("\\`*_[]<>|~&#!$:", r):
			b.WriteString(`\` + string(r))
		case r == '@':
			b.WriteString("@&#8203;") // a backslash does not stop a mention
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
