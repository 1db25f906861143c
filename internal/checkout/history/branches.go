package history

import (
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// readOtherBranches adds the releases that other branches of the config repo made while a state lasted, and returns
// the state as it began. Git does not record when a commit reached a branch, so the logs are joined by their dates.
func (w *walk) readOtherBranches(began gitrepo.Commit, s *State) (*State, error) {
	followed := w.followedIn(s)
	for len(followed) > 0 {
		s = s.with(maps.Clone(w.branches))
		branch, last, err := w.lastChange(s, followed)
		if err != nil || last.Parent == "" || !w.isAfter(last, began) {
			return s, err
		}
		if w.newer.ID == "" || !w.isAfter(last, w.newer) {
			w.add(last, s)
		}
		w.branches[branch] = last.Parent
	}
	return s, nil
}

// followedIn lists the other branches that a state follows, and starts to read those that are new.
func (w *walk) followedIn(s *State) (followed []string) {
	git := w.reader.Revisions
	for _, p := range slices.Concat(s.running...) {
		for _, source := range p.Detail.Application.Spec().UnwrappedSources() {
			name := source.TargetRevision().Str()
			if !git.IsConfigRepo(source) || !w.reader.Moves(source) || !git.IsBranch(name) {
				continue
			}
			branch := git.Branch(name)
			if tip, err := git.Pushed(name); err == nil && w.branches[branch] == "" {
				w.branches[branch] = tip.Commit
			}
			if w.branches[branch] != "" && !slices.Contains(followed, branch) {
				followed = append(followed, branch)
			}
		}
	}
	return followed
}

// lastChange is the newest commit so far unread, on any of the branches, to a file that the state reads there.
func (w *walk) lastChange(s *State, followed []string) (branch string, last gitrepo.Commit, _ error) {
	git := w.reader.Revisions
	for _, name := range followed {
		var paths []string
		for _, reading := range s.readings {
			paths = append(paths, reading.Paths(git.Files(w.branches[name]))...)
		}
		if len(paths) == 0 {
			continue
		}
		for commit, err := range git.Log(w.branches[name], paths...) {
			if err != nil {
				return "", last, err
			} else if branch == "" || commit.Date.After(last.Date) {
				branch, last = name, commit
			}
			break
		}
	}
	return branch, last, nil
}

// isAfter reports whether one commit came after another. Within one second, only descent tells.
func (w *walk) isAfter(commit, other gitrepo.Commit) bool {
	if !commit.Date.Equal(other.Date) {
		return commit.Date.After(other.Date)
	}
	return commit.ID != other.ID && w.reader.Revisions.Precedes(other.ID, commit.ID)
}
