// Package sidecar answers Argo CD's calls of the plugin, from the environment and the working directory.
package sidecar

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
)

// MaxOutputBytes is the most that Argo CD takes from a plugin.
const MaxOutputBytes = 100 << 20

// Call is one run of the plugin.
type Call struct {
	checkout.Root
	// Dir is the top of what arrived, on disk. Subtree is its path in the repo: "." if the whole repo arrived.
	Dir, Subtree string
}

// Read sets a call up from Argo CD's environment.
func Read(getenv func(string) string, workDir string) (*Call, error) {
	c := &Call{Root: checkout.Root{
		Name: getenv("ARGOCD_APP_NAME"), Namespace: getenv("ARGOCD_APP_NAMESPACE"),
		RepoURL:  getenv("ARGOCD_APP_SOURCE_REPO_URL"),
		Revision: getenv("ARGOCD_APP_SOURCE_TARGET_REVISION"), Path: path.Clean(getenv("ARGOCD_APP_SOURCE_PATH")),
	}}
	if c.RepoURL == "" {
		return nil, errors.New("ARGOCD_APP_SOURCE_REPO_URL is not set: generate is for Argo CD to run; on a checkout, use render")
	}
	if err := json.Unmarshal([]byte(cmp.Or(getenv("ARGOCD_APP_PARAMETERS"), "null")), &c.Parameters); err != nil {
		return nil, fmt.Errorf("ARGOCD_APP_PARAMETERS is not a list of parameters: %w", err)
	}
	// Argo CD may send only a subtree. The working directory then ends in just the part of the path that arrived.
	c.Dir, c.Subtree = workDir, c.Path
	for c.Subtree != "." && c.Subtree != "/" && path.Base(c.Subtree) == filepath.Base(c.Dir) {
		c.Dir, c.Subtree = filepath.Dir(c.Dir), path.Dir(c.Subtree)
	}
	return c, nil
}
