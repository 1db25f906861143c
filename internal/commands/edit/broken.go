package edit

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	words "github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// load expands the repo as it stands. An urgent edit goes on without the app files that have errors.
func (s *session) load() {
	s.before = s.expand(s.repo.FS)
	if !s.urgent || !s.before.Failed() || s.before.Fleet.Broken {
		return
	}
	faulty := s.warnOfErrors(s.before.Findings)
	sound := []string{}
	for _, app := range s.before.Apps {
		if !slices.Contains(s.before.Broken, app.File) && !slices.Contains(faulty, app.File) {
			sound = append(sound, app.File)
		}
	}
	s.broken, s.files = s.before.Findings, sound
	s.before = s.expand(s.repo.FS)
}

// warnOfErrors returns the files that have them.
func (s *session) warnOfErrors(findings diag.List) (faulty []string) {
	const mostNamed = 5
	for _, f := range findings {
		if f.Code.Severity == diag.Error && f.At.Path() != "" {
			faulty = append(faulty, f.At.Path())
		}
	}
	s.note("WARNING: there are errors in %s; a root that also reads those will not apply this edit until they are mended "+
		"(`argocd-fanout validate` shows them)", words.Some(slices.Compact(slices.Clone(faulty)), mostNamed))
	return faulty
}

// brokenBefore refuses an edit that cannot be worked out from files with errors.
func (s *session) brokenBefore() *Refusal {
	findings := s.broken
	if findings == nil {
		findings = s.before.Findings
	}
	return &Refusal{Message: "the files have errors; mend those first", Findings: findings}
}
