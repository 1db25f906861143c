package diag

import (
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// Text shows the findings for people: place, code, source line, caret and hint.
func (l List) Text(colour bool) string {
	var b strings.Builder
	for _, f := range l {
		b.WriteString(f.text(colour))
	}
	return b.String()
}

// TextWithin is Text in at most limit bytes. Errors come first, so that warnings cannot crowd them out.
func (l List) TextWithin(limit int) string {
	const closingLine = 200
	var b strings.Builder
	var left List
	for _, severity := range []Severity{Error, Warning, Note} {
		for _, f := range l {
			if f.Code.Severity != severity {
				continue
			}
			if len(left) == 0 {
				if text := f.text(false); b.Len()+len(text) <= limit-closingLine {
					b.WriteString(text)
					continue
				}
			}
			left = append(left, f)
		}
	}
	if len(left) > 0 {
		fmt.Fprintf(&b, "not shown: %s; run `argocd-fanout validate` to see them all\n", left.Summary())
	}
	return b.String()
}

func (f *Finding) text(colour bool) string {
	paint := func(style, text string) string {
		if !colour {
			return text
		}
		return "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	tone := [...]string{"1;31", "1;33", "1;36"}[f.Code.Severity]
	var b strings.Builder
	show := func(at Pos) {
		if line, indent := at.excerpt(); line != "" {
			number, _ := at.LineColumn()
			gutter := fmt.Sprintf("%5d", number)
			fmt.Fprintf(&b, "%s | %s\n%s | %s%s\n", gutter, line, strings.Repeat(" ", len(gutter)),
				indent, paint(tone, "^"))
		}
	}
	place := "argocd-fanout"
	if f.At.File != nil {
		place = text.Printable(f.At.String())
	}
	fmt.Fprintf(&b, "%s: %s: %s [%s]\n", paint("1", place), paint(tone, f.Code.Severity.String()),
		text.Printable(f.Message), f.Code.ID)
	show(f.At)
	for _, related := range f.Related {
		fmt.Fprintf(&b, "  %s: %s\n", text.Printable(related.At.String()), text.Printable(related.Message))
		show(related.At)
	}
	if f.Hint != "" {
		fmt.Fprintf(&b, "  %s %s\n", paint("1", "hint:"), text.Printable(f.Hint))
	}
	return b.String()
}

// excerpt is the source line around p, and the blanks that put a caret under p.
func (p Pos) excerpt() (line, indent string) {
	const reach = 70
	if p.File == nil || p.File.Private {
		return "", ""
	}
	before, after := p.around()
	runes := []rune(text.Printable(repourl.Redact(before + after)))
	caret := min(len([]rune(before)), len(runes))
	before, after = string(runes[:caret]), string(runes[caret:])
	if caret > reach {
		before = "…" + string(runes[caret-reach:caret])
	}
	if len(runes)-caret > reach {
		after = string(runes[caret:caret+reach]) + "…"
	}
	return strings.TrimRight(before+after, " "), strings.Repeat(" ", text.Width(before))
}
