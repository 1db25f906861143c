//go:build e2e

package stack

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// HelmRuns counts the times that the repo-server has run "helm template" for releases whose names have a prefix.
func HelmRuns(t testing.TB, prefix string) int {
	t.Helper()
	log, err := os.ReadFile(filepath.Join(os.Getenv(workDirVariable), "log", "repo-server.log"))
	fixture.Must(t, err)
	return strings.Count(string(log), `"msg":"helm template . --name-template `+prefix)
}
