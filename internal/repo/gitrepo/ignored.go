package gitrepo

import (
	"context"
	"path"
	"slices"
	"strings"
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

// FirstIgnored is the first of some paths that git would ignore, or "". The files need not exist.
func (r *Repo) FirstIgnored(ctx context.Context, paths []string) string {
	const pathsAtOnce = 200
	for some := range slices.Chunk(paths, pathsAtOnce) {
		// It fails if none is ignored.
		if listing, err := r.run(ctx, append([]string{"check-ignore", "--"}, some...)...); err == nil {
			first, _, _ := strings.Cut(listing, "\n")
			return first
		}
	}
	return ""
}
