package gitrepo

import (
	"cmp"
	"context"
	"strings"
)

// CloneAlike clones a branch of another repo into an empty folder, with its history. Commits there are signed as here.
func (r *Repo) CloneAlike(ctx context.Context, url, branch, dir string) error {
	if err := cmp.Or(CheckURL(url), CheckRevision(branch)); err != nil {
		return err
	}
	args := []string{"clone", "--quiet", "--branch", strings.TrimPrefix(branch, "refs/heads/")}
	settings, _ := r.run(ctx, "config", "-z", "--get-regexp", `^(user\.|gpg\.|commit\.gpgsign$)`) // none may be set
	for _, setting := range records(settings) {
		args = append(args, "--config", strings.Replace(setting, "\n", "=", 1))
	}
	_, err := r.run(ctx, append(args, "--", url, dir)...)
	return err
}
