// Package kernel is irlab's Jupyter kernel. It carries the text of cells to a lab and results
// back, and knows no command. Nor does it know how messages travel: package zmq below it has the
// sockets of an installed Jupyter, and web/tab the Worker of a browser.
package kernel

import (
	"context"
	"encoding/json"
	"log"
	"sync"

	"github.com/google/uuid"

	"irlab/commands"
)

// A Kernel serves one lab. Requests on the shell channel are handled one at a time, by the only
// goroutine that touches the lab.
type Kernel struct {
	lab      *commands.Lab
	cells    *commands.Cells
	version  string
	session  string
	transmit func(Message)
	log      *log.Logger

	shell, stdin *queue
	count        int // the number of the last prompt
	history      []historyItem
	aborted      map[*request]bool // the cells that were waiting when one failed
	failedBatch  string            // the rest of which is skipped too, whenever it comes
	follower     *request          // the cell that was sent together with the last one, if any

	stopped context.Context
	stop    context.CancelFunc

	mu         sync.Mutex
	cancelCell context.CancelFunc // of the cell that is running, or that ran last
}

// New returns a kernel that gives what it has to say to transmit, which is called from several
// goroutines and must not wait for a client. Messages that make no sense are reported to the logger.
func New(lab *commands.Lab, version string, transmit func(Message), logger *log.Logger) *Kernel {
	k := &Kernel{
		lab:        lab,
		cells:      commands.NewCells(lab),
		version:    version,
		session:    uuid.NewString(),
		transmit:   transmit,
		log:        logger,
		shell:      newQueue(),
		stdin:      newQueue(),
		aborted:    map[*request]bool{},
		cancelCell: func() {},
	}
	k.stopped, k.stop = context.WithCancel(context.Background())
	return k
}

// Receive takes a client's message, from any goroutine, and does not wait for a running cell.
func (k *Kernel) Receive(m Message) {
	var h header
	if err := json.Unmarshal(m.Header, &h); err != nil {
		k.log.Printf("dropped a message: its header cannot be read: %v", err)
		return
	}
	r := &request{Message: m, kind: h.Type, arrived: k.lab.Host.Now()}
	switch m.Channel {
	case Shell:
		k.shell.put(r)
	case Stdin:
		k.stdin.put(r)
	case Control:
		k.handle(r, func() { k.answerEither(r) })
	default:
		k.log.Printf("dropped a message on the channel %q", m.Channel)
	}
}

// Run answers the shell channel, until the kernel is told to shut down or ctx ends.
func (k *Kernel) Run(ctx context.Context) {
	defer context.AfterFunc(ctx, k.stop)()
	for first := true; ; first = false {
		r := k.shell.take(k.stopped)
		if r == nil {
			return
		}
		if first {
			publish(k, nil, "status", status{"starting"}) // before a request, nobody was there to hear it
		}
		k.handle(r, func() { k.answerShell(k.stopped, r) })
	}
}

// handle brackets the answer to a request with the two status messages.
func (k *Kernel) handle(r *request, answer func()) {
	publish(k, r, "status", status{"busy"})
	answer()
	publish(k, r, "status", status{"idle"})
	if r.kind == "shutdown_request" {
		k.stop()
	}
}

// Interrupt stops the running cell, if there is one.
func (k *Kernel) Interrupt() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.cancelCell()
}

// interruptible returns the context for a cell.
func (k *Kernel) interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	k.mu.Lock()
	defer k.mu.Unlock()
	ctx, k.cancelCell = context.WithCancel(ctx)
	return ctx, k.cancelCell
}
