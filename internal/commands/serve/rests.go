package serve

import (
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

const (
	// usualRest is for a host that limits git's own requests, of which git does not pass on the headers.
	usualRest = time.Minute
	// longestRest bounds how long one answer can keep a change, such as a freeze, from every repo of a host.
	longestRest = 15 * time.Minute
)

// rests keeps calls away from git hosts that have asked for that.
type rests struct {
	mu    sync.Mutex
	until map[string]time.Time
}

// check refuses while a host rests. It names no time, so that the ApplicationSet's condition stays as it is.
func (r *rests) check(host string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Now().Before(r.until[host]) {
		return resting(host)
	}
	return nil
}

func resting(host string) error {
	return refuse(http.StatusServiceUnavailable, "%s limits its requests, and is not asked again until it allows", host)
}

// note starts a rest, and refuses, if the outcome of asking a host calls for one.
func (r *rests) note(host string, outcome error) error {
	wait := usualRest
	if busy, is := errors.AsType[*gitrepo.BusyError](outcome); is {
		wait = min(busy.Wait, longestRest)
	} else if failed, is := errors.AsType[*gitrepo.Error](outcome); !is ||
		!strings.Contains(failed.Stderr, "returned error: 429") {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if r.until == nil {
		r.until = map[string]time.Time{}
	}
	maps.DeleteFunc(r.until, func(_ string, until time.Time) bool { return until.Before(now) })
	r.until[host] = now.Add(wait)
	return resting(host)
}
