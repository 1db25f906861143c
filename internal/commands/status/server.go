package status

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
)

// PasswordVariable holds the password that visitors must give, with any user name.
const PasswordVariable = "ARGOCD_FANOUT_PASSWORD"

// Serving says where and how to serve.
type Serving struct {
	Address  string
	Password string
	// BehindProxy says that a proxy decides who may look.
	BehindProxy bool
	// Every is the pause between two readings.
	Every time.Duration
	// Log gets the address, and a line when a source fails or recovers.
	Log io.Writer
}

func (o Serving) isGuarded() bool { return o.Password != "" || o.BehindProxy }

// listen takes loopback for an address without a host, unless the page is guarded.
func (o Serving) listen() (net.Listener, error) {
	host, port, err := net.SplitHostPort(o.Address)
	switch {
	case err != nil:
		return nil, diag.Usagef("--serve: write it as HOST:PORT or :PORT, not %q", o.Address)
	case o.Every < time.Second:
		return nil, diag.Usagef("--every must be at least 1s")
	case o.isGuarded():
	case host == "" || host == "localhost":
		host = "127.0.0.1"
	case !isLoopback(host):
		return nil, diag.Usagef("--serve %s would show the fleet to all who can reach it; "+
			"set %s, or pass --behind-proxy if a proxy guards it", o.Address, PasswordVariable)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

type server struct {
	Serving
	*follower
	lifetime context.Context
	page     []byte
	// pastReading lets one history be read at a time, however many visitors ask.
	pastReading sync.Mutex
}

// Serve follows the root's branch in a clone of its own, and answers until ctx ends.
func (r *Reader) Serve(ctx context.Context, o Serving) error {
	listener, err := o.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	clone, err := r.checkout().CloneRoot(ctx)
	if err != nil {
		return fmt.Errorf("--serve follows the root's branch in a clone, which cannot be made: %w", err)
	}
	defer clone.Remove()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var page bytes.Buffer
	if err := writePage(&page, nil); err != nil {
		return err
	}
	s := &server{Serving: o, follower: &follower{reader: r, clone: clone, every: o.Every, log: o.Log}, lifetime: ctx, page: page.Bytes()}
	took, err := s.readOnce(ctx)
	if err != nil {
		return err
	}
	web := &http.Server{Handler: s.routes(), ReadTimeout: 10 * time.Second, WriteTimeout: 2 * time.Minute,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10}
	fmt.Fprintf(o.Log, "serving http://%s\n", listener.Addr())
	var following sync.WaitGroup
	following.Go(func() {
		s.run(ctx, took)
		_ = web.Close() // Serve reports how it ended
	})
	err = web.Serve(listener)
	stop()
	following.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.Handle("GET /{$}", s.guard("text/html; charset=utf-8", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(s.page) // only a visitor who has left can fail it
	}))
	mux.Handle("GET /status.json", s.guard("application/json", func(w http.ResponseWriter, r *http.Request) {
		now := s.last.Load().at(time.Now())
		send(w, r, now.tag, now.json)
	}))
	mux.Handle("GET /metrics", s.guard("text/plain; version=0.0.4; charset=utf-8", func(w http.ResponseWriter, r *http.Request) {
		now := s.last.Load().at(time.Now())
		send(w, r, now.tag, now.metrics)
	}))
	mux.Handle("GET /history.json", s.guard("application/json", s.sendPast))
	return mux
}

func (s *server) guard(contentType string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = strings.Trim(r.Host, "[]")
		}
		_, password, _ := r.BasicAuth()
		got, want := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(s.Password))
		switch header := w.Header(); {
		case !s.isGuarded() && !isLoopback(host): // another site's name may have been pointed at loopback
			http.Error(w, "without a password or --behind-proxy, this answers only to localhost", http.StatusForbidden)
		case s.Password != "" && subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			header.Set("WWW-Authenticate", `Basic realm="argocd-fanout", charset="UTF-8"`)
			http.Error(w, "give the password, with any user name", http.StatusUnauthorized)
		default:
			header.Set("Content-Type", contentType)
			header.Set("Cache-Control", "private, no-cache")
			header.Set("X-Content-Type-Options", "nosniff")
			next(w, r)
		}
	}
}

func send(w http.ResponseWriter, r *http.Request, tag string, compressed func() []byte) {
	w.Header().Set("ETag", tag)
	w.Header().Set("Vary", "Accept-Encoding")
	if r.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	var body io.Reader = bytes.NewReader(compressed())
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
	} else {
		body, _ = gzip.NewReader(body) // encode wrote it
	}
	_, _ = io.Copy(w, body) // only a visitor who has left can fail it
}

// sendPast answers only for a file that the view names, and reads it once for each view.
func (s *server) sendPast(w http.ResponseWriter, r *http.Request) {
	v, file := s.last.Load(), r.URL.Query().Get("file")
	if file == "" || !slices.ContainsFunc(v.Applications, func(a Application) bool { return a.File == file }) {
		http.Error(w, "no app has this file", http.StatusNotFound)
		return
	}
	answer, _ := v.histories.LoadOrStore(file, sync.OnceValues(func() ([]*pastRelease, error) { return s.past(file) }))
	past, err := answer.(func() ([]*pastRelease, error))()
	if err != nil {
		http.Error(w, oneLine(err.Error()), http.StatusServiceUnavailable)
		return
	}
	_ = json.NewEncoder(text.SafeJSON{To: w}).Encode(map[string][]*pastRelease{"releases": past}) // as in send
}

func (s *server) past(file string) (past []*pastRelease, err error) {
	clone, path := s.clone, file
	if strings.Contains(file, "//") {
		if clone, path = s.reader.cloneWith(file); clone == nil {
			return nil, errors.New("a listed repo is cloned only with --repos, and only if it has apps in a stage")
		}
	}
	s.pastReading.Lock()
	defer s.pastReading.Unlock()
	err = within(s.lifetime, gitPatience, func(ctx context.Context) error {
		return clone.Use(ctx, func(c *checkout.Checkout) (err error) {
			past, err = readPast(ctx, c, path)
			return err
		})
	})
	return past, err
}
