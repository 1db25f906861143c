package observe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// NotHealthy is the error of a wait or a gate that did not pass: degraded, failed, not yet or out of time.
type NotHealthy struct{ Reason string }

func (e *NotHealthy) Error() string { return e.Reason }

// NotHealthyf makes one.
func NotHealthyf(format string, args ...any) error { return &NotHealthy{fmt.Sprintf(format, args...)} }

// Show is told of each look, with the one before it or nil.
type Show func(now, before *Report)

// Wait looks until the picked Applications are all healthy, or one is degraded or failed, or the time is up.
// A timeout of zero allows one look. It returns the last, which is nil if there was none.
func (m *Monitor) Wait(
	ctx context.Context, result *expand.Result, pick Pick, timeout time.Duration, show Show,
) (*Report, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	m.Thorough = true
	var last *Report
	for started := time.Now(); ; {
		report, err := m.Settle(ctx, result, pick)
		if err == nil {
			show(report, last)
			switch last = report; {
			case report.AllHealthy():
				return report, nil
			case report.AnyBad(), timeout == 0:
				return report, NotHealthyf("%s", report.Summary())
			case report.Hopeless() != nil:
				return report, report.Hopeless()
			}
			err = m.Pause(ctx, Patience(started))
		}
		switch {
		case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && last != nil:
			return last, NotHealthyf("out of time after %s: %s", timeout, last.Summary())
		case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
			return nil, NotHealthyf("out of time after %s, with no answer from Argo CD", timeout)
		case err != nil:
			return last, err
		}
	}
}

// Patience is the pause between two looks, which grows with the time that a wait has lasted.
func Patience(started time.Time) time.Duration { return min(time.Since(started)/10, 10*time.Second) }
