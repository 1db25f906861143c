package serve

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

const (
	// transferTime is what a caller has to send its request, and again to take the reply.
	transferTime = 10 * time.Second
	cacheFolder  = "argocd-fanout-serve"
)

type server struct {
	settings *Settings
	*generator
}

// Serve answers calls until ctx ends. It then finishes those under way, and removes its files.
func Serve(ctx context.Context, listener net.Listener, settings *Settings, log *slog.Logger) error {
	defer listener.Close()
	if err := settings.git("https", nil).Check(ctx); err != nil {
		return err
	}
	dir, err := makeCacheDir(settings.cacheDir)
	if err != nil {
		return fmt.Errorf("cannot make a folder for fetched commits; set CACHE_DIR to a writable one: %w", err)
	}
	defer os.RemoveAll(dir)
	s, stopWork := newServer(settings, dir, log)
	defer stopWork()
	web := &http.Server{
		Handler: s.routes(), ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: 16 << 10,
		ReadTimeout: transferTime, WriteTimeout: settings.timeout + 2*transferTime, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	log.Info("listening", "address", listener.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("stopping")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), settings.timeout+transferTime)
	defer cancel()
	return web.Shutdown(grace)
}

// makeCacheDir starts afresh under a folder that the operator named, where a killed run leaves its files.
func makeCacheDir(parent string) (string, error) {
	if parent == "" {
		return os.MkdirTemp("", cacheFolder+"-")
	}
	dir, err := filepath.Abs(filepath.Join(parent, cacheFolder))
	if err == nil {
		err = os.RemoveAll(dir)
	}
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o700)
}

// newServer also returns the function that ends all git processes and waits for them.
func newServer(settings *Settings, dir string, log *slog.Logger) (_ *server, stopWork func()) {
	lifetime, cancel := context.WithCancel(context.Background())
	g := &generator{
		timeout: settings.timeout, log: log, lifetime: lifetime,
		lister:  gitrepo.NewLister(lifetime, settings.git("https", nil), settings.timeout/5),
		replies: newCache[reply](settings.memoryBytes), platforms: newCache[expand.Platform](keptPlatforms),
		commits:    &commitStore{dir: dir, limit: settings.diskBytes},
		listings:   newPool(listingsPerFetch*settings.maxFetches, settings.timeout/5),
		fetches:    newPool(settings.maxFetches, settings.timeout/5),
		expansions: newPool(maxExpansions, settings.timeout),
	}
	g.metrics = newMetrics(g.replies, g.commits)
	return &server{settings, g}, func() {
		cancel()
		g.working.Lock()
		defer g.working.Unlock()
	}
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/v1/getparams.execute", s.handleCall)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.Handle("GET /metrics", s.metrics.handler())
	return mux
}
