package serve

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

const maxLoggedBytes = 4 << 10

// call is one POST, with what has been learnt of it so far.
type call struct {
	*server
	secrets             secrets
	request             request
	commit, fleetCommit string
	cached              bool
}

func (s *server) handleCall(w http.ResponseWriter, r *http.Request) {
	started := time.Now()
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	c := &call{server: s}
	made, err := c.answer(r)
	if err != nil {
		made = &reply{refusal: asRefusal(err)}
	}
	status, body := http.StatusOK, made.body
	if made.refusal != nil {
		var text bytes.Buffer
		_ = diag.WriteIndented(&text, made.refusal.without(c.secrets)) // plain data into memory
		status, body = made.refusal.status, text.Bytes()
	}
	c.record(status, made, time.Since(started))
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	// Argo CD takes a 200 with no body for an empty list. With a length, a cut reply is an error.
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // only a caller that has left can fail it
}

func (c *call) answer(r *http.Request) (made *reply, err error) {
	if c.secrets, err = c.settings.secrets(); err != nil {
		c.log.Error("cannot read a token", "error", err)
		return nil, refuse(http.StatusInternalServerError, "the generator cannot read its tokens; see its log")
	}
	if !c.secrets.admits(r) {
		return nil, refuse(http.StatusUnauthorized, "the bearer token is missing, or is not the generator's AUTH_TOKEN")
	}
	if err := c.request.read(r.Body); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), c.timeout)
	defer cancel()
	if c.request.opts.FleetRepo != "" {
		if err := c.joinFleet(ctx); err != nil {
			return nil, err
		}
	}
	remote, err := c.admit(c.request.opts.RepoURL)
	if err != nil {
		return nil, err
	}
	if c.commit, c.request.opts.Revision, err = c.resolve(ctx, remote, c.request.opts.Revision); err != nil {
		return nil, err
	}
	made, c.cached, err = c.reply(ctx, version{remote, c.commit})
	c.metrics.lookedUp(c.cached)
	return made, err
}

func (c *call) admit(url string) (*remote, error) { return c.settings.remote(url, c.secrets) }

func (c *call) record(status int, made *reply, took time.Duration) {
	c.metrics.answered(status, took)
	clean := func(value string) string { return text.CutBytes(c.secrets.hide(repourl.Redact(value)), maxLoggedBytes) }
	if repo := c.request.opts.RepoURL; repo != "" { // only a caller with the token gets as far as naming one
		c.metrics.failing.note(caller{clean(repo), clean(c.request.applicationSet)}, status, time.Now())
	}
	text := func(key, value string) slog.Attr { return slog.String(key, clean(value)) }
	level, outcome := slog.LevelInfo, slog.Int("elements", made.elements)
	if made.refusal != nil {
		level, outcome = slog.LevelWarn, text("error", cmp.Or(made.refusal.logged, made.refusal.Message))
	}
	c.log.LogAttrs(context.Background(), level, "call", slog.Int("status", status),
		text("applicationSet", c.request.applicationSet), text("repo", c.request.opts.RepoURL),
		text("revision", c.request.opts.Revision), slog.String("commit", c.commit),
		slog.String("fleetCommit", c.fleetCommit), slog.Bool("cached", c.cached),
		slog.Float64("seconds", took.Round(100*time.Microsecond).Seconds()), outcome)
}
