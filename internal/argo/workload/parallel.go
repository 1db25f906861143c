package workload

import (
	"context"
	"iter"
)

// lead is how many results for each job may wait for the caller, so that one slow download holds up little.
const lead = 16

// RenderAll renders in parallel and yields each Application's index and result, in order.
// It runs only a bounded way ahead of the caller, so the results need not fit in memory together.
func (r *Renderer) RenderAll(ctx context.Context, apps []App) iter.Seq2[int, Result] {
	return RenderAllAs(ctx, r, apps, func(result Result) Result { return result })
}

// RenderAllAs is RenderAll with a last step, such as encoding, that also runs in parallel.
func RenderAllAs[T any](ctx context.Context, r *Renderer, apps []App, finish func(Result) T) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		jobs := r.session.options.Jobs
		running, pending, stopped := make(chan struct{}, jobs), make(chan chan T, lead*jobs), make(chan struct{})
		defer close(stopped)
		go func() {
			for _, app := range apps {
				result := make(chan T, 1)
				select {
				case pending <- result:
				case <-stopped:
					return
				}
				running <- struct{}{}
				go func() {
					result <- finish(r.Render(ctx, app))
					<-running
				}()
			}
		}()
		for i := range apps {
			if !yield(i, <-<-pending) {
				return
			}
		}
	}
}
