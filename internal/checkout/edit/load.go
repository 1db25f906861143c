package edit

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// Load sets Before. The apps that the edit is about get details. Errors in the others' files do not stop it.
func (s *Session) Load(about expand.AppTest) {
	s.scope = expand.Scope{AllZones: true, OnlyEnabled: true, Reusable: true, DetailsOf: about,
		SetAside: selection.Others(about)}
	if s.Urgent {
		s.scope.SetAside = expand.AnyApp
	}
	if s.Before = expand.Run(s.Repo.FS, s.View, s.scope); len(s.Before.Broken) > 0 {
		s.warnOfErrors(s.Before)
	}
}

// wasBroken takes the files that had errors before the edit. An error in any other is the edit's.
func (s *Session) wasBroken(_, file string) bool { return s.Before.IsBroken(file) }

func (s *Session) warnOfErrors(result *expand.Result) {
	const mostNamed = 5
	s.Note("WARNING: there are errors in %s; a root that also reads those will not apply this edit "+
		"until they are mended (`argocd-fanout validate` shows them)", text.Some(result.FaultyFiles(), mostNamed))
}

// BrokenBefore refuses an edit that cannot be worked out from files with errors.
func (s *Session) BrokenBefore() *Refusal {
	return &Refusal{Message: "the files have errors; mend those first",
		Findings: slices.Concat(s.Before.Findings, s.Before.SetAside).Sorted()}
}
