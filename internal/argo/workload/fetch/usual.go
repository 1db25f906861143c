package fetch

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// UsualBranch is the branch of a repo that is followed unless one is named. Whoever reads that reports a failure.
func (s *Store) UsualBranch(url string) string {
	var refs gitrepo.Refs
	if dir, isMapped := lookUp(s.options.RepoMap, url); isMapped {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			refs, _ = (&gitrepo.Repo{Dir: dir}).Refs(s.ctx)
		}
	} else if clone, isClone := lookUp(s.options.Checkouts, url); isClone {
		refs, _ = clone.Refs(s.ctx)
	} else if checkRemote(url) == nil {
		refs, _ = s.remoteRefs(url)
	}
	return cmp.Or(refs.UsualBranch(), versions.UsualBranch)
}
