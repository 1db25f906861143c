package gitrepo

import (
	"context"
	"strings"
)

// Parents lists a commit's parents as the commit names them, so also where a shallow clone lacks them.
func (r *Repo) Parents(ctx context.Context, commit string) (parents []string, _ error) {
	if err := CheckRevision(commit); err != nil {
		return nil, err
	}
	text, err := r.run(ctx, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(text, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if parent, found := strings.CutPrefix(line, "parent "); found {
			parents = append(parents, parent)
		}
	}
	return parents, err
}
