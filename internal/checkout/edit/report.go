package edit

import (
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	words "github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
)

// Report is the JSON of an edit, made or refused.
type Report struct {
	Changed  bool            `json:"changed"`
	DryRun   bool            `json:"dryRun"`
	Refused  string          `json:"refused,omitempty"`
	Cause    Cause           `json:"cause,omitempty"`
	Hint     string          `json:"hint,omitempty"`
	UsedBy   []Use           `json:"usedBy,omitempty"`
	Files    []File          `json:"files"`
	Effect   *compare.Report `json:"effect,omitempty"`
	Steps    []Step          `json:"steps,omitempty"`
	Notes    []string        `json:"notes,omitempty"`
	Findings []diag.Record   `json:"findings"`
}

// Report is the outcome for JSON.
func (o *Outcome) Report(dryRun bool) Report {
	return Report{Changed: len(o.Files) > 0, DryRun: dryRun,
		Files: o.Files, Effect: o.Effect, Steps: o.Steps, Notes: o.Notes, Findings: o.Findings.Records()}
}

// Report is the refusal for JSON.
func (r *Refusal) Report(dryRun bool) Report {
	return Report{DryRun: dryRun, Refused: repourl.Redact(r.Message), Hint: repourl.Redact(r.Hint),
		Cause: r.Cause, UsedBy: r.UsedBy, Files: []File{}, Findings: r.Findings.Records()}
}

// Text is the outcome for a terminal, without its findings.
func (o *Outcome) Text(dryRun, colour bool) string {
	edited, created, removed, renewed := "Edited", "Created", "Removed", "Renewed"
	if dryRun {
		edited, created, removed, renewed = "Would edit", "Would create", "Would remove", "Would renew"
	}
	var b strings.Builder
	own := Only(o.Files, func(f File) bool { return !f.Rendered })
	for _, file := range own {
		verb := edited
		if file.Created {
			verb = created
		} else if file.Removed {
			verb = removed
		}
		fmt.Fprintln(&b, verb, words.Printable(file.Path))
	}
	if count := len(o.Files) - len(own); count > 0 {
		fmt.Fprintln(&b, renewed, diag.Plural(count, "rendered file"))
	}
	switch {
	case len(o.Files) == 0:
		b.WriteString("Nothing to change\n")
	case len(own) == 0:
	case len(o.Effect.Changes()) == 0 && len(o.Effect.Notices) == 0:
		b.WriteString("No Application changes\n")
	default:
		b.WriteString(o.Effect.Text(colour))
	}
	for _, note := range o.Notes {
		fmt.Fprintln(&b, "note:", words.Printable(note))
	}
	if dryRun || o.ForReview {
		for _, step := range o.Steps { // last, so that a commit with this text ends in their trailers
			fmt.Fprintf(&b, "\n%s\n", step.Message)
		}
	}
	return b.String()
}

// Text is the refusal for a terminal, with its findings.
func (r *Refusal) Text(colour bool) string {
	lines := r.Findings.Text(colour) + "refused: " + words.Printable(repourl.Redact(r.Message)) + "\n"
	if r.Hint != "" {
		lines += "  hint: " + words.Printable(repourl.Redact(r.Hint)) + "\n"
	}
	return lines + "Nothing was written.\n"
}
