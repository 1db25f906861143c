package serve

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// pool bounds how much of one kind of work runs at once. One repo gets a quarter of it at most,
// so that a repo that hangs leaves room for the others.
type pool struct {
	slots chan struct{}
	// patience is how long a queue may stand still before those in it are refused.
	patience time.Duration
	freed    atomic.Int64

	mu     sync.Mutex
	quotas map[string]*quota // by repourl.Key, while anyone holds or awaits a slot
}

type quota struct {
	slots chan struct{}
	users int
}

func newPool(size int, patience time.Duration) *pool {
	return &pool{slots: make(chan struct{}, size), patience: patience, quotas: map[string]*quota{}}
}

// run does work for a repo once a slot is free.
func (p *pool) run(ctx context.Context, repoURL string, work func() error) error {
	own, leave := p.quotaOf(repourl.Key(repoURL))
	defer leave()
	select {
	case own <- struct{}{}:
		defer func() { <-own }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := p.take(ctx); err != nil {
		return err
	}
	defer func() {
		p.freed.Add(1)
		<-p.slots
	}()
	return work()
}

func (p *pool) take(ctx context.Context) error {
	for {
		before := p.freed.Load()
		select {
		case p.slots <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(p.patience):
		}
		if p.freed.Load() == before {
			return refuse(http.StatusServiceUnavailable,
				"too many repos are being read at once; raise MAX_FETCHES or add a replica")
		}
	}
}

func (p *pool) quotaOf(key string) (slots chan struct{}, leave func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	q := p.quotas[key]
	if q == nil {
		q = &quota{slots: make(chan struct{}, max(1, cap(p.slots)/4))}
		p.quotas[key] = q
	}
	q.users++
	return q.slots, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if q.users--; q.users == 0 {
			delete(p.quotas, key)
		}
	}
}
