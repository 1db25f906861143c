package config

import (
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// PathOf undoes InRepo, for a file in the listed folder.
func (r *ListedRepo) PathOf(file string) (path string, isThere bool) {
	path, isThere = strings.CutPrefix(file, r.URL+"//")
	return path, isThere && repotree.Within(path, r.Dir)
}
