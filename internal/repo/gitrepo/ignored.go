package gitrepo

import (
	"context"
	"path"
)

// IgnoredTops lists the untracked files and folders that git ignores. It does not enter such a folder.
func (r *Repo) IgnoredTops(ctx context.Context) (map[string]bool, error) {
	listing, err := r.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored := map[string]bool{}
	for _, name := range records(listing) {
		ignored[path.Clean(name)] = true
	}
	return ignored, err
}
