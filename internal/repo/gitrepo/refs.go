package gitrepo

import (
	"cmp"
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
