package history

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// addOtherBranches splits each release that follows another branch than the root's where that branch changed it.
// Git does not record when a commit reached a branch, so the two logs are joined by their dates.
func (r *Repo) addOtherBranches(log *Log) error {
	logs := map[string][]gitrepo.Commit{}
	for _, side := range Sides {
		var split []*Entry
		next := map[application]*Entry{}
		for _, entry := range log.Releases {
			key := application{entry.Cluster, entry.Item}
			parts, err := r.splitByBranch(entry, next[key], side, logs)
			if err != nil {
				return err
			}
			split, next[key] = append(split, parts...), entry
		}
		log.Releases = split
	}
	return nil
}

// splitByBranch gives the entry's parts, newest first. next is the release after it, or nil.
func (r *Repo) splitByBranch(entry, next *Entry, side Side, logs map[string][]gitrepo.Commit) ([]*Entry, error) {
	p, name := entry.Placement, side.Of(entry.Release)
	if entry.Followed[side].Sum != "" || !r.isConfigRepo(side.repoURL(p)) || !r.IsBranch(name) {
		return []*Entry{entry}, nil
	}
	tip := r.Resolve(p, side, name)
	if tip.Files == nil {
		return []*Entry{entry}, nil
	}
	var sides []Side
	var paths []string
	for _, other := range Sides {
		if other.Of(entry.Release) == name && r.isConfigRepo(other.repoURL(p)) {
			sides, paths = append(sides, other), append(paths, contentsOf(tip.Files, entry.App).paths(p, other)...)
		}
	}
	key := strings.Join(append(paths, name), "\x00")
	if _, known := logs[key]; !known && len(paths) > 0 {
		var err error
		if logs[key], err = r.git.Log(r.ctx, tip.Commit, paths...); err != nil {
			return nil, err
		}
	}
	var parts []*Entry
	until := tip.Commit
	for i, commit := range logs[key] {
		if next != nil && r.isAfter(commit, next) && i+1 < len(logs[key]) {
			until = commit.Parent
			continue
		}
		part, contents := *entry, contentsOf(r.objects.Files(commit.Tree), entry.App)
		for _, side := range sides {
			part.Followed[side] = Followed{until, contents.Sum(p, side)}
		}
		if last := len(parts) - 1; last >= 0 && parts[last].readsTheSame(&part) {
			part.Followed, parts = parts[last].Followed, parts[:last]
		}
		parts, until = append(parts, &part), commit.Parent
		if !r.isAfter(commit, entry) || i+1 == len(logs[key]) {
			break // it was there when the entry began
		}
		part.startAt(commit)
	}
	if len(parts) == 0 {
		return []*Entry{entry}, nil
	}
	return slices.Clip(parts), nil
}

// isAfter reports whether a commit came after the one that brought an entry. Within one second, only descent tells.
func (r *Repo) isAfter(commit gitrepo.Commit, entry *Entry) bool {
	if !commit.Date.Equal(entry.Date) {
		return commit.Date.After(entry.Date)
	}
	return commit.ID != entry.Commit && r.git.Precedes(r.ctx, entry.Commit, commit.ID)
}
