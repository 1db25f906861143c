package versions

import (
	"cmp"
	"strings"
)

// UsualBranch is what HEAD is taken to mean where no git can be asked.
const UsualBranch = "main"

// Branch is the short name that a targetRevision stands for: "refs/heads/a" is "a", and "HEAD" or "" is the repo's
// default branch, which is "" if unknown. A tag or a commit stays as it is.
func Branch(revision, defaultBranch string) string {
	if revision == "" || revision == "HEAD" {
		return cmp.Or(defaultBranch, UsualBranch)
	}
	return strings.TrimPrefix(revision, "refs/heads/")
}

// Same reports whether two targetRevisions of one repo are spellings of one name, and so always have one commit.
func Same(a, b, defaultBranch string) bool {
	return a == b || Branch(a, defaultBranch) == Branch(b, defaultBranch)
}

// LooksFixed reports whether a git revision is spelt like a tag or a commit. It is for one that cannot be looked up.
func LooksFixed(revision string) bool {
	return Parses(revision) || IsAbbreviatedID(revision) || strings.HasPrefix(revision, "refs/tags/")
}
