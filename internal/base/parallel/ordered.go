package parallel

import (
	"context"
	"iter"
)

// lead is how many results for each job may wait for the caller, so that one slow item holds up little.
const lead = 16

// Ordered is for work that also waits, as on the network. It calls work for 0 to n-1, jobs at a time, and yields
// the results in order. It runs only a bounded way ahead of the caller, so they need not fit in memory together.
// The context that work gets ends when the caller stops.
func Ordered[T any](ctx context.Context, n, jobs int, work func(ctx context.Context, i int) T) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		jobs := max(1, min(jobs, n))
		running, pending, stopped := make(chan struct{}, jobs), make(chan chan T, lead*jobs), make(chan struct{})
		defer close(stopped)
		go func() {
			for i := range n {
				result := make(chan T, 1)
				select {
				case pending <- result:
				case <-stopped:
					return
				}
				running <- struct{}{}
				go func() {
					result <- work(ctx, i)
					<-running
				}()
			}
		}()
		for i := range n {
			if !yield(i, <-<-pending) {
				return
			}
		}
	}
}
