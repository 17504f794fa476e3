// Package kernel is irlab's Jupyter kernel. It carries the text of cells to a lab and results
// back, and knows no command.
package kernel

import (
	"context"
	"fmt"
	"log"
	"strconv"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"

	"irlab/commands"
	"irlab/internal/host"
	"irlab/kernel/internal/wire"
)

// machine is where the kernel is installed and started. The lab has a host of its own, which may be confined.
var machine host.Host

// A kernel serves one lab. Requests on the shell channel are handled one at a time, by the only
// goroutine that touches the lab; the control channel and the heartbeat have their own.
type kernel struct {
	lab     *commands.Lab
	cells   *commands.Cells
	version string
	session *wire.Session
	log     *log.Logger
	stop    context.CancelFunc

	shell, control, stdin, iopub, heartbeat zmq4.Socket

	requests chan *wire.Message // from the shell channel
	inputs   chan *wire.Message // from the stdin channel
	count    int                // the number of the last prompt
	history  []historyItem

	mu         sync.Mutex
	cancelCell context.CancelFunc // of the cell that is running, or that ran last
}

// Serve runs a kernel on the sockets that a connection file names, until it is told to shut down
// or ctx ends. It reports dropped messages on standard error, which is Jupyter's log.
func Serve(ctx context.Context, connectionFile string, lab *commands.Lab, version string) error {
	conn, err := wire.ReadConnection(machine, connectionFile)
	if err != nil {
		return err
	}
	_, _, stderr := host.Streams()
	return serve(ctx, conn, lab, version, log.New(stderr, "irlab kernel: ", 0))
}

func serve(ctx context.Context, conn wire.Connection, lab *commands.Lab, version string, logger *log.Logger) error {
	k := &kernel{
		lab: lab, cells: commands.NewCells(lab), version: version, session: wire.NewSession(conn.Key), log: logger, cancelCell: func() {},
		requests: make(chan *wire.Message), inputs: make(chan *wire.Message),
	}
	closeSockets, err := k.listen(conn)
	defer closeSockets()
	if err != nil {
		return err
	}
	ctx, k.stop = context.WithCancel(ctx)
	defer k.stop()
	controls := make(chan *wire.Message)
	go k.receive(ctx, k.shell, k.requests)
	go k.receive(ctx, k.stdin, k.inputs)
	go k.receive(ctx, k.control, controls)
	go k.echoHeartbeat()
	go k.serveControl(ctx, controls)
	k.serveShell(ctx)
	time.Sleep(10 * time.Millisecond) // zmq4 publishes from a queue, and cannot be asked to drain it
	return nil
}

// listen opens the five sockets. They outlive the kernel's context, so that a cell which a
// shutdown has stopped can still be answered.
func (k *kernel) listen(conn wire.Connection) (closeAll func(), err error) {
	ctx, options := context.Background(), []zmq4.Option{zmq4.WithLogger(k.log)}
	k.shell, k.control, k.stdin = zmq4.NewRouter(ctx, options...), zmq4.NewRouter(ctx, options...), zmq4.NewRouter(ctx, options...)
	k.iopub, k.heartbeat = zmq4.NewPub(ctx, options...), zmq4.NewRouter(ctx, options...)
	sockets := []zmq4.Socket{k.iopub, k.stdin, k.heartbeat, k.control, k.shell}
	closeAll = func() {
		for _, socket := range sockets {
			_ = socket.Close() // there is nobody left to tell
		}
	}
	for i, port := range []int{conn.IOPub, conn.Stdin, conn.Heartbeat, conn.Control, conn.Shell} {
		if err := sockets[i].Listen(conn.Endpoint(port)); err != nil {
			return closeAll, fmt.Errorf("starting the kernel: %w", err)
		}
	}
	return closeAll, nil
}

// receive passes on the messages of a socket that are whole and rightly signed.
func (k *kernel) receive(ctx context.Context, socket zmq4.Socket, to chan<- *wire.Message) {
	for {
		frames, err := socket.Recv()
		if err != nil {
			return // the socket is closed
		}
		m, err := k.session.Decode(frames.Frames)
		if err != nil {
			k.log.Printf("dropped a message: %v", err)
			continue
		}
		select {
		case to <- m:
		case <-ctx.Done():
			return
		}
	}
}

func (k *kernel) echoHeartbeat() {
	for {
		ping, err := k.heartbeat.Recv()
		if err != nil {
			return
		}
		_ = k.heartbeat.Send(ping) // a client that has gone needs no answer
	}
}

func (k *kernel) serveShell(ctx context.Context) {
	for first := true; ; first = false {
		select {
		case m := <-k.requests:
			if first {
				k.awaitSubscriber()
				publish(k, nil, "status", status{"starting"})
			}
			k.handleShell(ctx, m)
		case <-ctx.Done():
			return
		}
	}
}

// awaitSubscriber gives the first client time to connect to iopub. Its sockets connect one by one,
// and what is published before then is lost, which would make it wait and ask again.
func (k *kernel) awaitSubscriber() {
	deadline := time.Now().Add(500 * time.Millisecond)
	for len(k.iopub.(zmq4.Topics).Topics()) == 0 && time.Now().Before(deadline) {
		time.Sleep(200 * time.Microsecond)
	}
}

// serveControl also takes SIGINT as an interrupt, and ends the kernel on SIGTERM or when the
// Jupyter that started it has died.
func (k *kernel) serveControl(ctx context.Context, controls <-chan *wire.Message) {
	signals, stop := host.Signals(host.Interrupt, host.Terminate)
	defer stop()
	var checkParent <-chan time.Time
	parent := host.ParentPid()
	if machine.Getenv("JPY_PARENT_PID") == strconv.Itoa(parent) {
		checkParent = time.Tick(time.Second)
	}
	for {
		select {
		case m := <-controls:
			k.handleControl(m)
		case s := <-signals:
			k.interrupt()
			if s != host.Interrupt {
				k.stop()
			}
		case <-checkParent:
			if host.ParentPid() != parent {
				k.stop()
			}
		case <-ctx.Done():
			return
		}
	}
}

// interrupt stops the running cell, if there is one.
func (k *kernel) interrupt() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.cancelCell()
}

// interruptible returns the context for a cell.
func (k *kernel) interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	k.mu.Lock()
	defer k.mu.Unlock()
	ctx, k.cancelCell = context.WithCancel(ctx)
	return ctx, k.cancelCell
}

// publish sends a message to every client.
func publish[T any](k *kernel, parent *wire.Message, kind string, content T) {
	send(k, k.iopub, wire.Envelope{Type: kind, Route: [][]byte{[]byte(kind)}, Parent: parent}, content)
}

func send[T any](k *kernel, socket zmq4.Socket, e wire.Envelope, content T) string {
	id, err := wire.Send(k.session, socket, e, content)
	if err != nil {
		k.log.Printf("could not send %s: %v", e.Type, err)
	}
	return id
}
