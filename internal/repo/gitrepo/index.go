package gitrepo

import (
	"context"
	"slices"
)

// Add stages files, by their paths from the checkout's top.
func (r *Repo) Add(ctx context.Context, paths []string) error {
	const atOnce = 200 // which keeps a command line short
	for some := range slices.Chunk(paths, atOnce) {
		if _, err := r.run(ctx, append([]string{"update-index", "--add", "--"}, some...)...); err != nil {
			return err
		}
	}
	return nil
}
