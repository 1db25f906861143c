package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

const maxListedFindings = 100

// refusal is any reply but the elements. Argo CD copies Message into the ApplicationSet's conditions.
type refusal struct {
	status int
	// logged, if set, is the fuller text for the log.
	logged   string
	Message  string        `json:"message"`
	Findings []diag.Record `json:"findings,omitempty"`
}

func (r *refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) *refusal {
	message := repourl.Redact(strings.TrimSpace(fmt.Sprintf(format, args...)))
	return &refusal{status: status, Message: text.CutBytes(message, argo.MaxMessageBytes)}
}

func refuseFindings(status int, findings diag.List) *refusal {
	message := findings.TextWithin(argo.MaxMessageBytes) + "failed: " + findings.Summary()
	return &refusal{status: status, Message: message,
		Findings: findings[:min(len(findings), maxListedFindings)].Records()}
}

// asRefusal gives every error a status. None of them is 2xx, which Argo CD would take for an empty list.
func asRefusal(err error) *refusal {
	switch known, is := errors.AsType[*refusal](err); {
	case is && err.Error() == known.Message:
		return known
	case is:
		wrapped := refuse(known.status, "%v", err)
		wrapped.logged = known.logged
		return wrapped
	case errors.Is(err, gitrepo.ErrSubmodules):
		return refuse(http.StatusUnprocessableEntity, "%v", err)
	case errors.Is(err, gitrepo.ErrUnknownRevision):
		return refuse(http.StatusNotFound, "%v in the repo", err)
	case errors.Is(err, context.DeadlineExceeded):
		return refuse(http.StatusGatewayTimeout, "there was no result within TIMEOUT_SECONDS: %v", err)
	case errors.Is(err, context.Canceled):
		return refuse(http.StatusServiceUnavailable, "the call was cancelled")
	}
	return refuse(http.StatusInternalServerError, "%v", err)
}

// size estimates the memory that a refusal holds.
func (r *refusal) size() int {
	if r == nil {
		return 0
	}
	const perFinding = 256
	size := len(r.Message)
	for _, f := range r.Findings {
		size += perFinding*(1+len(f.Related)) + len(f.Message) + len(f.Hint)
	}
	return size
}

// without returns a copy in which the tokens are masked.
func (r *refusal) without(s secrets) *refusal {
	masked := &refusal{status: r.status, Message: s.hide(r.Message), Findings: slices.Clone(r.Findings)}
	for i := range masked.Findings {
		masked.Findings[i].Message = s.hide(masked.Findings[i].Message)
	}
	return masked
}
