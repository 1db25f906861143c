// Package diag holds findings, their stable codes, and the writers that show them.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// Finding is one thing to tell the user about their input.
type Finding struct {
	Code    *Code
	At      Pos
	Message string
	Hint    string
	Related []Related
}

// Related is a second place that explains a finding, such as the rule that a value breaks.
type Related struct {
	At      Pos
	Message string
}

// WithHint says what to do about the finding.
func (f *Finding) WithHint(format string, args ...any) *Finding {
	f.Hint = repourl.Redact(fmt.Sprintf(format, args...))
	return f
}

// Citing adds a related place, unless at is no place.
func (f *Finding) Citing(at Pos, message string) *Finding {
	if at.File != nil {
		f.Related = append(f.Related, Related{at, message})
	}
	return f
}

// List collects findings. It is not safe for parallel use: give each worker its own.
type List []*Finding

// Add records a finding and returns it, so that a hint can follow.
func (l *List) Add(code *Code, at Pos, format string, args ...any) *Finding {
	const longest = 2000
	f := &Finding{Code: code, At: at, Message: text.CutMiddle(repourl.Redact(fmt.Sprintf(format, args...)), longest)}
	*l = append(*l, f)
	return f
}

// Count is the number of findings of one severity.
func (l List) Count(severity Severity) int {
	n := 0
	for _, f := range l {
		if f.Code.Severity == severity {
			n++
		}
	}
	return n
}

// HasErrors reports whether any finding is an error.
func (l List) HasErrors() bool { return l.Count(Error) > 0 }

// Fails reports whether the findings stop a run; under strict, warnings do too.
func (l List) Fails(strict bool) bool { return l.HasErrors() || strict && l.Count(Warning) > 0 }

// MaxPerFile bounds the time that a hostile file can cost in locating findings.
const MaxPerFile = 500

// Sorted orders the findings by place and drops repeats, which arise when many clusters share a fault.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, compare)
	sorted = slices.CompactFunc(sorted, func(a, b *Finding) bool { return compare(a, b) == 0 })
	var kept List
	for len(sorted) > 0 {
		end := slices.IndexFunc(sorted, func(f *Finding) bool { return f.At.Path() != sorted[0].At.Path() })
		if end < 0 {
			end = len(sorted)
		}
		kept = append(kept, gravest(sorted[:end])...)
		sorted = sorted[end:]
	}
	return kept
}

// gravest cuts one file's findings to MaxPerFile, errors first, so that cutting never turns a failure into a pass.
func gravest(findings List) List {
	if len(findings) <= MaxPerFile+1 {
		return findings
	}
	last := findings[len(findings)-1].At
	slices.SortStableFunc(findings, func(a, b *Finding) int { return cmp.Compare(a.Code.Severity, b.Code.Severity) })
	kept := slices.Clone(findings[:MaxPerFile])
	slices.SortStableFunc(kept, compare)
	kept.Add(MoreFindings, last, "%d more findings in this file are not shown", len(findings)-MaxPerFile).
		WithHint("fix those above and run again")
	return kept
}

func compare(a, b *Finding) int {
	return cmp.Or(
		cmp.Compare(a.At.Path(), b.At.Path()),
		cmp.Compare(a.At.Offset, b.At.Offset),
		cmp.Compare(a.Code.ID, b.Code.ID),
		cmp.Compare(a.Message, b.Message),
	)
}

// Summary counts the findings in words: "2 errors, 1 warning".
func (l List) Summary() string {
	var parts []string
	for _, severity := range []Severity{Error, Warning, Note} {
		if n := l.Count(severity); n > 0 {
			parts = append(parts, Plural(n, severity.String()))
		}
	}
	return strings.Join(parts, ", ")
}

// FailureLine closes the report of findings that stop a run.
func (l List) FailureLine() string {
	if l.HasErrors() {
		return "failed: " + l.Summary()
	}
	return "failed under strict: " + l.Summary()
}

// Plural writes a count with its noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// OneLine is an error's text without its line breaks.
func OneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
