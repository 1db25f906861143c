package edit

import (
	"fmt"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// Refusal is the reason why an edit is not made.
type Refusal struct {
	Message, Hint string
	Cause         Cause
	// UsedBy lists the apps that stand in the way of a removal.
	UsedBy   []Use
	Findings diag.List
}

// Cause tells apart the refusals that a caller may wait out. The others have none.
type Cause string

// The causes.
const (
	Frozen       Cause = "frozen"
	Rejected     Cause = "rejected"
	PausedSource Cause = "paused-source"
	// Unmerged is a branch that the target does not follow, and whose content it lacks.
	Unmerged Cause = "unmerged"
	// NoRoute is an app with nowhere to go, which an edit of many apps passes over.
	NoRoute Cause = "no-route"
)

func (r *Refusal) Error() string { return r.Message }

func Refuse(format string, args ...any) *Refusal {
	return &Refusal{Message: fmt.Sprintf(format, args...)}
}

func (r *Refusal) WithHint(format string, args ...any) *Refusal {
	r.Hint = fmt.Sprintf(format, args...)
	return r
}

func (r *Refusal) Because(cause Cause) *Refusal {
	r.Cause = cause
	return r
}
