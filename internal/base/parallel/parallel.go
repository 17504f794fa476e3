// Package parallel shares numbered jobs among goroutines.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers returns how many goroutines to use: all that can run at once if that is worth it, else one.
func Workers(worthIt bool) int {
	if worthIt {
		return runtime.GOMAXPROCS(0)
	}
	return 1
}

// Each calls job for every i below n, beginning them in order. Each goroutine has a state of its
// own, which starts as the zero S. Once a job returns false no more are begun. A panic in a job is
// passed on to the caller's goroutine, where it can be recovered.
func Each[S any](n, workers int, job func(state *S, i int) bool) {
	var next atomic.Int64
	work := func() {
		defer next.Store(int64(n))
		var state S
		for i := int(next.Add(1)) - 1; i < n && job(&state, i); {
			i = int(next.Add(1)) - 1
		}
	}
	var group sync.WaitGroup
	defer group.Wait()
	panics := make(chan any, workers)
	for range min(workers, n) - 1 {
		group.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panics <- cause
				}
			}()
			work()
		})
	}
	work()
	group.Wait()
	if len(panics) > 0 {
		panic(<-panics)
	}
}
