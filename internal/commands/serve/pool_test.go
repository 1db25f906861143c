package serve

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestARepoThatHangsLeavesRoomAndFreesItsSlotsAtTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(8, time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var callers sync.WaitGroup
		for _, spelling := range []string{"https://h/slow", "https://h/slow.git", "https://H/Slow/", "git@h:slow.git"} {
			for range 5 {
				callers.Go(func() {
					if err := p.run(ctx, spelling, func() error { <-ctx.Done(); return ctx.Err() }); !errors.Is(err, context.DeadlineExceeded) {
						t.Error(err)
					}
				})
			}
		}
		synctest.Wait()
		if held := len(p.slots); held != 2 {
			t.Errorf("one repo holds %d of 8 slots", held)
		}
		must(t, p.run(t.Context(), "https://h/healthy", func() error { return nil }))
		callers.Wait()
		if len(p.slots) > 0 || len(p.quotas) > 0 {
			t.Errorf("%d slots and %d quotas are left", len(p.slots), len(p.quotas))
		}
	})
}

func TestAQueueThatMovesIsNotRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(1, time.Second)
		var callers sync.WaitGroup
		for repo := range 'z' - 'a' {
			callers.Go(func() {
				if err := p.run(t.Context(), string('a'+repo), func() error { time.Sleep(time.Second / 2); return nil }); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
	})
}

func TestHangingFetchesOfOneRepoHoldUpNoOther(t *testing.T) {
	t.Parallel()
	slow, healthy := newHost(t, httptest.NewServer, webApp("")), newHost(t, httptest.NewServer, webApp(""))
	s := startService(t, env{"MAX_FETCHES": "2"})
	var commits []string
	for range 3 {
		commits = append(commits, slow.Commit(nil))
	}
	var hanging atomic.Int64
	released := make(chan struct{})
	slow.intercept(func(http.ResponseWriter, *http.Request) bool {
		hanging.Add(1)
		<-released
		return false
	})
	var held []chan answer
	for _, commit := range commits {
		held = append(held, s.callLater(inputs{"repo": slow.url, "revision": commit}))
	}
	await(func() bool { return hanging.Load() > 0 })
	got, reached := s.call(inputs{"repo": healthy.url}), hanging.Load()
	close(released)
	if got.want(t, http.StatusOK); reached != 1 {
		t.Errorf("the slow repo had %d of 2 fetches", reached)
	}
	for _, later := range held {
		(<-later).want(t, http.StatusOK)
	}
}
