package grid

import "github.com/argocd-fanout/argocd-fanout/internal/core/expand"

// Standing says why an Application does not get today's files. It is empty for one that follows them.
type Standing struct {
	// Release is the id of the one at which it is locked, and Commit is that release's.
	Release string `json:"release,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// Hotfix says that it has pins over that release, and RolledBack that a rollback gave it the release.
	Hotfix     bool `json:"hotfix,omitempty"`
	RolledBack bool `json:"rolledBack,omitempty"`
	// Held is why it gets nothing new.
	Held string `json:"held,omitempty"`
}

// StandingOf takes it from a placement.
func StandingOf(p *expand.Placement) Standing {
	s := Standing{Hotfix: p.Hotfix, RolledBack: p.Restored, Held: p.Held}
	if p.Locked != nil {
		s.Release, s.Commit = p.Locked.ID, p.Locked.Commit
	}
	return s
}

// Word is the most telling word for it, or "".
func (s Standing) Word() string {
	switch {
	case s.Held != "":
		return "held"
	case s.Hotfix:
		return "hotfix"
	case s.RolledBack:
		return "rolled back"
	case s.Release != "":
		return "locked"
	}
	return ""
}
