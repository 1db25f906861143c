package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// Refs maps full ref names, and "HEAD", to commits. An annotated tag maps to its commit.
type Refs map[string]string

func parseRefs(listing string) Refs {
	refs := Refs{}
	for line := range strings.Lines(listing) {
		// A tag's peeled line follows its own, and so replaces it.
		if fields := strings.Fields(line); len(fields) == 2 && versions.IsCommitID(fields[0]) {
			refs[strings.TrimSuffix(fields[1], "^{}")] = fields[0]
		}
	}
	return refs
}

// Tags returns the tags' short names, sorted.
func (r Refs) Tags() []string {
	var tags []string
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			tags = append(tags, tag)
		}
	}
	return tags
}

// Resolve finds the commit for a targetRevision as Argo CD does: a commit, the highest tag in a version
// range, a branch, a tag or a full ref; "" is HEAD. An abbreviated commit is returned as it is.
func (r Refs) Resolve(revision string) (string, error) {
	if versions.IsCommitID(revision) {
		return strings.ToLower(revision), nil
	}
	name := cmp.Or(revision, "HEAD")
	if versions.IsRange(name) {
		if tag, ok := versions.Highest(name, r.Tags()); ok {
			return r["refs/tags/"+tag], nil
		}
	}
	for _, prefix := range []string{"", "refs/heads/", "refs/tags/", "refs/"} {
		if commit, ok := r[prefix+name]; ok {
			return commit, nil
		}
	}
	if versions.IsAbbreviatedID(revision) {
		return strings.ToLower(revision), nil
	}
	return "", fmt.Errorf("%q: %w", revision, ErrUnknownRevision)
}

// ResolveAmong is Resolve for a source with a tagPrefix: a version or a range considers only the tags that have it.
func (r Refs) ResolveAmong(revision, tagPrefix string) (string, error) {
	switch {
	case tagPrefix == "":
	case versions.Parses(revision):
		revision = tagPrefix + revision
	case versions.IsRange(revision):
		var tagged []string
		for _, tag := range r.Tags() {
			if version, ok := strings.CutPrefix(tag, tagPrefix); ok {
				tagged = append(tagged, version)
			}
		}
		version, ok := versions.Highest(revision, tagged)
		if !ok {
			return "", fmt.Errorf("%q among the tags %s*: %w", revision, tagPrefix, ErrUnknownRevision)
		}
		revision = "refs/tags/" + tagPrefix + version
	}
	return r.Resolve(revision)
}

// Moves reports whether a revision may name another commit later, as all do but tags and commits.
func (r Refs) Moves(revision string) bool {
	isTag := r["refs/tags/"+strings.TrimPrefix(revision, "refs/tags/")] != ""
	return r.HasBranch(revision) || !isTag && !versions.IsAbbreviatedID(revision)
}

// PushedRefs names a checkout's refs as its origin would. A branch is origin's as last fetched, else the checkout's.
func (r *Repo) PushedRefs(ctx context.Context) (Refs, error) {
	return r.refsAsRemote(ctx, func(_, _ string) bool { return true })
}

// LocalRefs is PushedRefs as it would be after a push: the checkout's branch wins, unless it has merely fallen behind.
func (r *Repo) LocalRefs(ctx context.Context) (Refs, error) {
	return r.refsAsRemote(ctx, func(own, origins string) bool { return r.Precedes(ctx, own, origins) })
}

func (r *Repo) refsAsRemote(ctx context.Context, originWins func(own, origins string) bool) (Refs, error) {
	refs, err := r.Refs(ctx)
	if err != nil {
		return nil, err
	}
	wasFetched := false
	for ref, commit := range maps.Clone(refs) {
		branch, isOrigins := strings.CutPrefix(ref, "refs/remotes/origin/")
		if !isOrigins {
			continue
		}
		name := "refs/heads/" + branch
		if wasFetched = true; branch == "HEAD" {
			name = branch
		}
		if own := refs[name]; own == "" || own != commit && originWins(own, commit) {
			refs[name] = commit
		}
	}
	if !wasFetched { // so its own HEAD is the best there is
		if head, err := r.Resolve(ctx, "HEAD"); err == nil {
			refs["HEAD"] = head
		}
	}
	return refs, nil
}
