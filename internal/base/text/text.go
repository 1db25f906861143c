// Package text fits users' text into messages and reports.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable keeps users' text from starting a line or steering a terminal. It keeps the number of characters.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Cut keeps the first characters of a text, and marks it if there were more.
func Cut(text string, longest int) string {
	for at := range text {
		if longest--; longest < 0 {
			return text[:at] + "…"
		}
	}
	return text
}

// CutMiddle keeps both ends of a text, within a number of characters.
func CutMiddle(text string, longest int) string {
	if utf8.RuneCountInString(text) <= longest {
		return text
	}
	runes := []rune(text)
	return string(runes[:longest/2-1]) + "…" + string(runes[len(runes)-longest/2:])
}

// CutBytes is Cut for a limit on size.
func CutBytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + " …"
}

// Some joins the first few items, and counts the rest.
func Some(items []string, limit int) string {
	if len(items)-1 <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}
