// Package parallel runs the steps of a loop side by side.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each spreads work that needs only the processor over all cores. It calls work for 0 to n-1 and waits.
// The workers last for the whole call, so their stacks grow only once.
func Each(n int, work func(i int)) {
	var next atomic.Int64
	worker := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(worker)
	}
	worker()
	helpers.Wait()
}
