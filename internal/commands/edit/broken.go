package edit

import (
	words "github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// load expands the repo as it stands. An urgent edit goes on without the app files that have errors.
func (s *session) load() {
	s.before = s.expand(s.repo.FS)
	if !s.urgent || !s.before.Failed() || s.before.Fleet.Broken {
		return
	}
	s.warnOfErrors(s.before)
	s.broken, s.files = s.before.Findings, s.before.SoundFiles()
	s.before = s.expand(s.repo.FS)
}

func (s *session) warnOfErrors(result *expand.Result) {
	const mostNamed = 5
	s.note("WARNING: there are errors in %s; a root that also reads those will not apply this edit until they are mended "+
		"(`argocd-fanout validate` shows them)", words.Some(result.FaultyFiles(), mostNamed))
}

// brokenBefore refuses an edit that cannot be worked out from files with errors.
func (s *session) brokenBefore() *Refusal {
	findings := s.broken
	if findings == nil {
		findings = s.before.Findings
	}
	return &Refusal{Message: "the files have errors; mend those first", Findings: findings}
}
