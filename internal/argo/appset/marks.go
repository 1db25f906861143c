package appset

import (
	"strings"
)

// A set is expanded a second time with a mark round each parameter that comes from a cluster or a folder.
// Where a mark reaches a string whole, the template put that parameter there.

// The parameters that get a mark. A label's or an annotation's key, or a segment's number, follows the last three.
const (
	MarkName       = "name"
	MarkServer     = "server"
	MarkPath       = "path"
	MarkBasename   = "basename"
	MarkLabel      = "label "
	MarkAnnotation = "annotation "
	MarkSegment    = "segment "
)

// The marks are printable, so that quoting leaves them alone.
const markStart, markMiddle, markEnd = "⟦", "¦", "⟧"

func (e *expander) mark(parameter, value string) string {
	if !e.marking {
		return value
	}
	return markStart + parameter + markMiddle + value + markEnd
}

// ReplaceMarks puts with(parameter, value) in the place of each mark.
func ReplaceMarks(marked string, with func(parameter, value string) string) string {
	if !strings.Contains(marked, markStart) {
		return marked
	}
	var replaced strings.Builder
	for {
		before, rest, _ := strings.Cut(marked, markStart)
		inside, after, closed := strings.Cut(rest, markEnd)
		if !closed {
			return replaced.String() + marked
		}
		parameter, value, _ := strings.Cut(inside, markMiddle)
		replaced.WriteString(before + with(parameter, value))
		marked = after
	}
}

// Unmarked is the text with the parameters' values alone.
func Unmarked(marked string) string {
	return ReplaceMarks(marked, func(_, value string) string { return value })
}

// plain is what a selector, a merge key or a generator's field must see of a parameter.
func (e *expander) plain(text string) string {
	if e.marking {
		return Unmarked(text)
	}
	return text
}
