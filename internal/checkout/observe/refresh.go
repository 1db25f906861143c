package observe

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

const (
	// A comparison under way can swallow a request, so it is repeated, ever more slowly.
	firstRepeat, lastRepeat = 3 * time.Second, time.Minute
	// refreshPatience bounds the wait for one round of refreshes.
	refreshPatience = 20 * time.Second
	shortestPause   = time.Second
)

// refreshes remembers what has been asked of whom.
type refreshes struct {
	asked map[target]*backoff
	// since is when the wanted files last changed, as far as this process knows.
	since time.Time
	// refusals has the error of each *argoCD and kind for which asking is of no use.
	refusals sync.Map
}

type target struct {
	argo *argoCD
	kind live.Kind
	name string
}

type backoff struct {
	next  time.Time
	pause time.Duration
}

// FilesChanged makes the next Settle ask for its refreshes at once.
func (m *Monitor) FilesChanged() { m.asked, m.since = map[target]*backoff{}, time.Now() }

// Settle is Look for a caller who acts on the answer. It asks Argo CD to look at git again where that would help:
// the parent while the spec is old, and only then the child. Bad news counts only if it outlasts a refresh.
func (m *Monitor) Settle(ctx context.Context, result *expand.Result, pick Pick) (*Report, error) {
	if m.asked == nil {
		m.FilesChanged()
	}
	report, err := m.Look(ctx, result, pick)
	if err != nil {
		return nil, err
	}
	wanted := map[target]live.Metadata{}
	for _, c := range report.Cells {
		for _, p := range c.parents {
			if t := (target{c.argo, p.kind, p.metadata.Name}); m.isDue(t) {
				wanted[t] = p.metadata
			}
		}
		if t := c.target(); c.State.IsBad() || c.State == live.Pending && !c.assessment.AwaitsParent && m.isDue(t) {
			wanted[t] = c.live.Metadata
		}
	}
	if m.refresh(ctx, wanted) {
		if report, err = m.Look(ctx, result, pick); err != nil {
			return nil, err
		}
	}
	for _, c := range report.Cells {
		m.doubtOldFailure(c)
	}
	return report, nil
}

// Compare asks Argo CD to look at these Applications again, unless it was asked just now. It reports whether it did.
func (m *Monitor) Compare(ctx context.Context, cells []*Cell) bool {
	wanted := map[target]live.Metadata{}
	for _, c := range cells {
		if c.live != nil && m.isDue(c.target()) {
			wanted[c.target()] = c.live.Metadata
		}
	}
	return m.refresh(ctx, wanted)
}

func (c *Cell) target() target { return target{c.argo, live.Applications, c.Name} }

func (m *Monitor) isDue(t target) bool {
	b := m.asked[t]
	if b == nil {
		b = &backoff{pause: firstRepeat}
		m.asked[t] = b
	}
	if time.Now().Before(b.next) {
		return false
	}
	b.next, b.pause = time.Now().Add(b.pause), min(2*b.pause, lastRepeat)
	return true
}

func (m *Monitor) refusal(t target) error {
	t.name = ""
	refusal, _ := m.refusals.Load(t)
	err, _ := refusal.(error)
	return err
}

// refresh reports whether Argo CD took any request. One that fails is no fault: Argo CD polls by itself.
func (m *Monitor) refresh(ctx context.Context, wanted map[target]live.Metadata) (taken bool) {
	ctx, cancel := context.WithTimeout(ctx, refreshPatience)
	defer cancel()
	targets := slices.Collect(maps.Keys(wanted))
	ask := func(ctx context.Context, i int) bool {
		t := targets[i]
		if m.refusal(t) != nil {
			return false
		}
		err := t.argo.Refresh(ctx, t.kind, wanted[t])
		fault, is := errors.AsType[*live.OutOfReach](err)
		if is && fault.Lasting || errors.Is(err, live.ErrCannotRefresh) {
			m.refusals.Store(target{argo: t.argo, kind: t.kind}, err)
		}
		return err == nil
	}
	for _, succeeded := range parallel.Ordered(ctx, len(targets), requestsAtOnce, ask) {
		taken = taken || succeeded
	}
	return taken
}

// doubtOldFailure waits for Argo CD's own poll where a refresh is forbidden, since the files may mend the failure.
func (m *Monitor) doubtOldFailure(c *Cell) {
	fault, refused := errors.AsType[*live.OutOfReach](m.refusal(c.target()))
	if c.assessment.MayBeOld && refused && fault.Forbidden &&
		c.live.Status.ReconciledAt.Before(m.since.Truncate(time.Second)) {
		c.set(live.Assessment{State: live.Pending,
			Reason: "Argo CD has yet to look again after this failure: " + c.Reason})
	}
}

// Pause waits until the next look is due, and at least as long as least. Large lists are thus asked for seldom.
func (m *Monitor) Pause(ctx context.Context, least time.Duration) error {
	const idleShare = 3
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(max(least, shortestPause, min(idleShare*m.lastLook, lastRepeat))):
		return nil
	}
}
