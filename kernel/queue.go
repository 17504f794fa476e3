package kernel

import (
	"context"
	"sync"
	"time"
)

// A queue holds the requests of one channel until their turn. Putting one in never waits.
type queue struct {
	mu       sync.Mutex
	requests []*request
	grown    chan struct{} // has a token if a request has come since the taker last looked
}

func newQueue() *queue { return &queue{grown: make(chan struct{}, 1)} }

func (q *queue) put(r *request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.requests = append(q.requests, r)
	select {
	case q.grown <- struct{}{}:
	default:
	}
}

// take waits for the oldest request. It returns nil once ctx has ended.
func (q *queue) take(ctx context.Context) *request {
	for ctx.Err() == nil {
		if r := q.pop(); r != nil {
			return r
		}
		select {
		case <-q.grown:
		case <-ctx.Done():
		}
	}
	return nil
}

func (q *queue) pop() *request {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.requests) == 0 {
		return nil
	}
	first := q.requests[0]
	q.requests[0] = nil
	q.requests = q.requests[1:]
	return first
}

// waiting returns the requests that are in the queue now, oldest first.
func (q *queue) waiting() []*request {
	q.mu.Lock()
	defer q.mu.Unlock()
	return append([]*request(nil), q.requests...)
}

// "Run all" sends its cells in a burst, and the first can be done before the last has been sent.
const (
	burstPause   = 20 * time.Millisecond // a burst is over when nothing has come for this long
	longestBurst = 2 * time.Second
)

// awaitMore reports whether another request comes within burstPause.
func (q *queue) awaitMore(ctx context.Context) bool {
	before := len(q.waiting())
	pause := time.After(burstPause)
	for len(q.waiting()) == before {
		select {
		case <-q.grown:
		case <-pause:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// awaitEndOfBurst returns when the channel has fallen quiet.
func (q *queue) awaitEndOfBurst(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, longestBurst)
	defer cancel()
	for q.awaitMore(ctx) {
	}
}
