//go:build e2e

package stack

import (
	"path/filepath"
	"testing"
)

// StartRepoServer runs a repo-server apart from the shared stack, with extra environment, and returns
// its address. It lasts until the package's tests end, so only one test may call it.
func StartRepoServer(t testing.TB, env ...string) (address string) {
	t.Helper()
	shared.Lock() // guards the list of programs
	defer shared.Unlock()
	start(t, "own-redis", nil, "redis-server", "--bind", "127.0.0.1", "--port", "6380", "--save", "").await(t, listening("127.0.0.1:6380"))
	dir := runDir(t, "own-repo-server")
	env = append(env, "ARGOCD_BINARY_NAME=argocd-repo-server", "ARGOCD_GPG_ENABLED=false", "TMPDIR="+dir,
		"ARGOCD_PLUGINSOCKFILEPATH="+runDir(t, "no-plugins"), "ARGOCD_ASK_PASS_SOCK="+filepath.Join(dir, "askpass.sock"))
	address = "127.0.0.1:8181"
	start(t, "own-repo-server", env, "argocd", "--address", "127.0.0.1", "--port", "8181", "--metrics-port", "8184",
		"--redis", "127.0.0.1:6380", "--disable-tls").await(t, listening(address))
	return address
}
