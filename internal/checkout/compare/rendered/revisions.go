package rendered

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// noteOtherRevisions explains an edit that shows no effect because its readers follow another branch or a tag.
func (c *Comparison) noteOtherRevisions() {
	followers := map[string][]*subject{}
	for _, s := range c.subjects {
		for _, revision := range s.revisionsOf(c.head.URL) {
			followers[revision] = append(followers[revision], s)
		}
	}
	maps.DeleteFunc(followers, func(revision string, _ []*subject) bool { return c.head.IsAt(revision) })
	for _, revision := range slices.Sorted(maps.Keys(followers)) {
		if files, readers := c.editsReadAt(revision, followers[revision]); len(files) > 0 {
			const named = 3
			until := fmt.Sprintf("%s has it; --revision %[1]s shows that", revision)
			if versions.IsCommitID(revision) {
				revision, until = versions.Short(revision), "`promote` or `set` moves that pin"
			}
			c.report.Notices = append(c.report.Notices, fmt.Sprintf(
				"an edit to %s is read at %s by %s, and has no effect there until %s",
				text.Some(files, named), revision, text.Some(readers, named), until))
		}
	}
}

// revisionsOf lists those at which the Application reads a repo.
func (s *subject) revisionsOf(repo string) (revisions []string) {
	if s.before == nil || s.after == nil || s.After.Placement.Locked != nil { // a forecast covers the latter
		return nil
	}
	for _, source := range s.after.app.Spec().AllSources() {
		if !source.IsGit() || !repourl.Same(source.RepoURL().Str(), repo) {
			continue
		}
		revisions = append(revisions, cmp.Or(source.TargetRevision().Str(), "HEAD"))
		if source.Plugin() != nil { // ours reads a second revision
			revisions = append(revisions, s.After.Placement.ChartRevision, s.After.Placement.ValuesRevision)
		}
	}
	slices.Sort(revisions)
	return slices.DeleteFunc(slices.Compact(revisions), func(revision string) bool { return revision == "" })
}

func (c *Comparison) editsReadAt(revision string, followers []*subject) (files, readers []string) {
	isThat := func(other string) bool { return cmp.Or(other, "HEAD") == revision }
	for _, s := range followers {
		before, after := &side{files: c.base.files}, &side{files: c.head.files, app: s.after.app}
		// What cannot be read needs no explanation.
		before.inputs, _ = c.inputsOf(after.app, before.files, isThat)
		after.inputs, _ = c.inputsOf(after.app, after.files, isThat)
		for _, file := range c.changedFiles(before, after) {
			files, readers = append(files, file.Path), append(readers, s.Name)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), slices.Compact(readers)
}
