package gitrepo

import "context"

// Overwrite moves a clone's branch and files to any commit. It is for a clone that holds nobody's work.
func (r *Repo) Overwrite(ctx context.Context, commit string) error {
	_, err := r.run(ctx, "reset", "--quiet", "--hard", commit, "--")
	return err
}

// CheckOutSubmodules brings each submodule to the commit that the checkout records.
func (r *Repo) CheckOutSubmodules(ctx context.Context) error {
	_, err := r.run(ctx, "submodule", "--quiet", "update", "--init", "--recursive", "--force")
	return err
}
