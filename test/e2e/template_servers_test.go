//go:build e2e

package e2e

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// chartServers are a chart repository and an OCI registry behind HTTPS, and a user's home that trusts them.
type chartServers struct {
	t          *testing.T
	repository *httptest.Server
	registry   *httptest.Server
	// host is the registry's address.
	host string
	// trust is the environment entry by which a Go program accepts both.
	trust string
	home  string
}

// startChartServers serves the charts from the repository. With a password, both servers demand it.
func startChartServers(t *testing.T, password string, charts ...fixture.Files) *chartServers {
	t.Helper()
	serve := func(handler http.Handler) *httptest.Server {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, given, _ := r.BasicAuth(); given != password {
				w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
				http.Error(w, "log in", http.StatusUnauthorized)
				return
			}
			handler.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server
	}
	plain, err := url.Parse(fixture.ServeCharts(t, charts...))
	fixture.Must(t, err)
	s := &chartServers{
		t: t, home: t.TempDir(),
		repository: serve(httputil.NewSingleHostReverseProxy(plain)),
		registry:   serve(registry.New(registry.Logger(log.New(io.Discard, "", 0)))),
	}
	s.host = s.registry.Listener.Addr().String()
	authority := filepath.Join(s.home, "ca.pem")
	fixture.Must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.registry.Certificate().Raw}), 0o644))
	s.trust = "SSL_CERT_FILE=" + authority
	return s
}

// asUser gives a command the home, and none of the settings of whoever runs the test.
func (s *chartServers) asUser(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, s.trust}
	return cmd
}

func (s *chartServers) helm(stdin string, args ...string) {
	s.t.Helper()
	cmd := s.asUser(exec.Command("helm", args...))
	cmd.Stdin = strings.NewReader(stdin)
	fixture.Output(s.t, cmd)
}

// push puts a chart in the registry, under "charts".
func (s *chartServers) push(chart fixture.Files) {
	s.t.Helper()
	archive := filepath.Join(s.t.TempDir(), "chart.tgz")
	fixture.Must(s.t, os.WriteFile(archive, fixture.PackChart(s.t, chart), 0o644))
	s.helm("", "push", archive, "oci://"+s.host+"/charts")
}

func serveParityFiles(t *testing.T, files fixture.Files) (url string) {
	t.Helper()
	dir := t.TempDir()
	files.Write(t, dir)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	return server.URL
}
