package edit

import (
	words "github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// load expands the repo as it stands. An urgent edit goes on without the app files that have errors.
func (s *Session) load() {
	s.Before = s.Expand(s.Repo.FS)
	if !s.Urgent || !s.Before.Failed() || s.Before.Fleet.Broken {
		return
	}
	s.warnOfErrors(s.Before)
	s.Broken, s.files = s.Before.Findings, s.Before.SoundFiles()
	s.Before = s.Expand(s.Repo.FS)
}

func (s *Session) warnOfErrors(result *expand.Result) {
	const mostNamed = 5
	s.Note("WARNING: there are errors in %s; a root that also reads those will not apply this edit until they are mended "+
		"(`argocd-fanout validate` shows them)", words.Some(result.FaultyFiles(), mostNamed))
}

// BrokenBefore refuses an edit that cannot be worked out from files with errors.
func (s *Session) BrokenBefore() *Refusal {
	findings := s.Broken
	if findings == nil {
		findings = s.Before.Findings
	}
	return &Refusal{Message: "the files have errors; mend those first", Findings: findings}
}
