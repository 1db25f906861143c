package edit

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

const withoutRepos = "--local goes on without the listed repos"

// ListedRepos expands just the repos that the fleet lists, with details, as they stand before the edit. The result has
// no Repos if the command does not read them.
func (s *Session) ListedRepos() *expand.Result {
	if s.listed == nil {
		s.listed = s.expandListed(s.Repo.FS)
	}
	return s.listed
}

func (s *Session) expandListed(files fs.FS) *expand.Result {
	view := s.View
	view.Kinds = []string{expand.KindRepos} // which reads no app file here
	return expand.Run(files, view, expand.Scope{AllZones: true, Details: true, ReadRepos: s.Repo.ReadRepos})
}

// checkListedRepos is for an edit of the fleet file, which also governs apps that it cannot edit. It refuses what would
// break a listed repo. One that has errors already, or that the edit lists or takes off the list, does not count.
func (s *Session) checkListedRepos(files []File, effect *compare.Report) error {
	if len(s.Before.Fleet.Repos) == 0 || !slices.ContainsFunc(files, func(f File) bool { return f.isFleet }) {
		return nil
	}
	if s.Repo.ReadRepos == nil || s.Urgent {
		s.Note("this shows no app of the listed repos; `argocd-fanout diff --base HEAD` does")
		return nil
	}
	before, after := s.ListedRepos(), s.expandListed(s.With(files))
	if err := s.checkReposKnown(before, effect); err != nil {
		return err
	}
	if uses := UsesOfRemovedProjects(after, effect); len(uses) > 0 {
		return StillUsed("what this would remove", uses).
			WithHint("have each taken off it in its own repo first; " + withoutRepos)
	}
	worked := map[string]bool{}
	for _, repo := range before.Repos {
		worked[repo.String()] = !repo.Failed
	}
	if slices.ContainsFunc(after.Repos, func(r expand.RepoOutcome) bool { return r.Failed && worked[r.String()] }) {
		return &Refusal{Message: "a listed repo would not be valid with this edit", Findings: after.RepoFaults,
			Hint: "give it what it needs in the same edit, or have it mended first; " + withoutRepos}
	}
	s.noteListedChanges(before, after)
	return nil
}

// checkReposKnown refuses an edit whose effect cannot be told: on a repo out of reach, or on a broken one's projects.
func (s *Session) checkReposKnown(before *expand.Result, effect *compare.Report) error {
	if len(before.RepoFaults) == 0 {
		return nil
	}
	unread := func(f *diag.Finding) bool { return f.Code == diag.Unreadable && f.At.Path() == before.Fleet.File }
	if slices.ContainsFunc(before.RepoFaults, unread) || slices.ContainsFunc(effect.Changes(), removesProject) {
		return UnknownUse(before)
	}
	for _, repo := range before.Repos {
		if repo.Failed {
			s.Note("WARNING: %s has errors already, so the effect on it is not known", repo)
		}
	}
	return nil
}

// UnknownUse refuses an edit for the faults in a result of ListedRepos.
func UnknownUse(listed *expand.Result) *Refusal {
	return &Refusal{Message: "it cannot be told what the listed repos use", Hint: withoutRepos,
		Findings: listed.RepoFaults}
}

func (s *Session) noteListedChanges(before, after *expand.Result) {
	const mostNamed = 8
	byAction := map[compare.Action][]string{}
	for _, change := range compare.Compare(before, after, s.View.Revision).Changes() {
		if cmp.Or(change.After, change.Before).Repo() != nil {
			byAction[change.Action] = append(byAction[change.Action], change.Name)
		}
	}
	for _, action := range slices.Sorted(maps.Keys(byAction)) {
		s.Note("%s in the listed repos: %s", action, text.Some(byAction[action], mostNamed))
	}
}
