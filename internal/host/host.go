// Package host is the world outside irlab: files, child programs, the environment, the clock, and
// the poll that lets an interrupt in. No other package imports os or os/exec, so what a restricted
// session may do (confined.go) and how a person's file is kept safe (save.go) are each decided once.
package host

import (
	"context"
	"fmt"
	"time"
)

// A Host is one view of the world. The zero Host is this machine, with nothing forbidden;
// [Host.Confined] and [Browser] make the others.
type Host struct {
	files    Files // nil for this machine's
	confined bool
	root     string
	browser  bool
	poll     func()
	memory   uint64 // see WithMemory
}

// Browser returns the host of a browser tab, which has the page's files and can start no program.
// Nothing is pre-empted there, so long work calls poll, which gives the page its turn now and then.
func Browser(files Files, poll func()) Host {
	return Host{files: files, browser: true, poll: poll}
}

// InBrowser reports whether the host is a browser tab.
func (h Host) InBrowser() bool { return h.browser }

// A Refusal is something that a host does not allow.
type Refusal struct {
	Action    string // what was wanted, as in "run clang"
	inBrowser bool
}

func (r Refusal) Error() string {
	if r.inBrowser {
		return fmt.Sprintf("irlab in a browser cannot %s; download the notebook, and open it where irlab is installed", r.Action)
	}
	return "a restricted session may not " + r.Action
}

// MayRun returns a [Refusal] of an action such as "run opt", unless the host can start programs.
func (h Host) MayRun(action string) error {
	if h.confined || h.browser {
		return Refusal{Action: action, inBrowser: !h.confined}
	}
	return nil
}

// MayWrite returns a [Refusal] unless the host can change files.
func (h Host) MayWrite() error {
	if h.confined {
		return errReadOnly
	}
	return nil
}

// Polling returns ctx, made so that its Err method also calls the host's poll, and gives
// [OutOfMemory] once the heap has passed the host's bound. Long work asks ctx.Err() every few
// milliseconds, and that is all that it needs to do to be stoppable anywhere.
// A context derived from the result must be given to Polling again.
func (h Host) Polling(ctx context.Context) context.Context {
	if h.poll == nil && h.Memory() == 0 {
		return ctx
	}
	return &pollingContext{Context: ctx, poll: h.poll, heap: heapWatch{bound: h.Memory()}}
}

type pollingContext struct {
	context.Context
	poll func()
	heap heapWatch
}

func (c *pollingContext) Err() error {
	if c.poll != nil {
		c.poll()
	}
	err := c.Context.Err()
	if err == nil && c.heap.bound != 0 {
		err = c.heap.err()
	}
	return err
}

// Now returns the time of day.
func (h Host) Now() time.Time { return time.Now() }

// Sleep waits for d, and reports whether it did so without being interrupted.
func (h Host) Sleep(d time.Duration, interrupt <-chan struct{}) bool {
	select {
	case <-time.After(d):
		return true
	case <-interrupt:
		return false
	}
}
