//go:build e2e

package stack

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// StartPrometheus runs one with this configuration for the length of a test.
func StartPrometheus(t testing.TB, config string) (url string, server Server) {
	t.Helper()
	dir := t.TempDir()
	fixture.Must(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	fixture.Must(t, err)
	address := free.Addr().String()
	fixture.Must(t, free.Close())
	fixture.Binary(t)
	shared.Lock() // guards the list of programs
	p := func() *program {
		defer shared.Unlock()
		return start(t, "prometheus-"+filepath.Base(filepath.Dir(dir)), nil, "prometheus", "--web.listen-address", address,
			"--config.file", filepath.Join(dir, "config.yaml"), "--storage.tsdb.path", filepath.Join(dir, "data"))
	}()
	t.Cleanup(p.Kill)
	p.awaitLog(t, "ready to receive web requests")
	return "http://" + address, p
}
