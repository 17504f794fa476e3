// Package zmq connects a kernel to an installed Jupyter: connection files, ZeroMQ sockets and signatures.
package zmq

import (
	"context"
	"log"
	"strconv"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"

	"irlab/commands"
	"irlab/internal/host"
	"irlab/kernel"
)

// machine is where the kernel runs. The lab has a host of its own, which may be confined.
var machine host.Host

// heartbeat is the fifth socket, which echoes what it is sent.
const heartbeat kernel.Channel = "heartbeat"

// Serve runs a kernel on the sockets that a connection file names, until it is told to shut down
// or ctx ends. It reports dropped messages on standard error, which is Jupyter's log.
func Serve(ctx context.Context, connectionFile string, lab *commands.Lab, version string) error {
	conn, err := readConnection(connectionFile)
	if err != nil {
		return err
	}
	_, _, stderr := host.Streams()
	return serve(ctx, conn, lab, version, log.New(stderr, "irlab kernel: ", 0))
}

func serve(ctx context.Context, conn connection, lab *commands.Lab, version string, logger *log.Logger) error {
	sockets, err := listenOnAll(conn)
	defer func() {
		deadline := time.Now().Add(200 * time.Millisecond)
		for _, s := range sockets {
			s.close(deadline)
		}
	}()
	if err != nil {
		return err
	}

	signer := key(conn.Key)
	k := kernel.New(lab, version, func(m kernel.Message) {
		if m.Channel == kernel.Stdin && len(m.Route) > 0 {
			// The client's stdin socket may still be connecting, and a question that is lost is never answered.
			sockets[m.Channel].awaitPeer(m.Route[0], 5*time.Second)
		}
		if m.Channel == kernel.IOPub {
			m.Route = [][]byte{[]byte("kernel")} // a topic
			sockets[m.Channel].broadcast(signer.encode(m))
		} else {
			sockets[m.Channel].route(signer.encode(m))
		}
	}, logger)

	subscribed := make(chan struct{})
	noteSubscriber := sync.OnceFunc(func() { close(subscribed) })
	go sockets[kernel.IOPub].accept(func([][]byte) { noteSubscriber() })
	go sockets[heartbeat].accept(sockets[heartbeat].route)

	// A client's sockets connect one by one, and what is published before it has subscribed is
	// lost, which would make it wait and ask again. So the first request waits a little.
	awaitSubscriber := sync.OnceFunc(func() {
		select {
		case <-subscribed:
		case <-time.After(500 * time.Millisecond):
		}
	})
	for _, channel := range []kernel.Channel{kernel.Shell, kernel.Control, kernel.Stdin} {
		go sockets[channel].accept(func(frames [][]byte) {
			m, err := signer.decode(frames)
			if err != nil {
				logger.Printf("dropped a message: %v", err)
				return
			}
			awaitSubscriber()
			m.Channel = channel
			k.Receive(m)
		})
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go watchProcess(ctx, k.Interrupt, stop)
	k.Run(ctx)
	return nil
}

// listenOnAll returns the sockets that it has opened, even if it could not open all five.
func listenOnAll(conn connection) (map[kernel.Channel]*socket, error) {
	ports := map[kernel.Channel]int{
		kernel.Shell:   conn.Shell,
		kernel.Control: conn.Control,
		kernel.Stdin:   conn.Stdin,
		kernel.IOPub:   conn.IOPub,
		heartbeat:      conn.Heartbeat,
	}
	sockets := map[kernel.Channel]*socket{}
	for channel, port := range ports {
		kind := zmq4.Router
		if channel == kernel.IOPub {
			kind = zmq4.Pub
		}
		s, err := listen(kind, conn, port)
		if err != nil {
			return sockets, err
		}
		sockets[channel] = s
	}
	return sockets, nil
}

// watchProcess takes SIGINT as an interrupt. It stops the kernel on SIGTERM, and when the Jupyter
// that started it has died.
func watchProcess(ctx context.Context, interrupt, stop func()) {
	signals, unsubscribe := host.Signals(host.Interrupt, host.Terminate)
	defer unsubscribe()
	var checkParent <-chan time.Time
	parent := host.ParentPid()
	if machine.Getenv("JPY_PARENT_PID") == strconv.Itoa(parent) {
		checkParent = time.Tick(time.Second)
	}
	for {
		select {
		case s := <-signals:
			if s == host.Interrupt {
				interrupt()
			} else {
				stop()
			}
		case <-checkParent:
			if host.ParentPid() != parent {
				stop()
			}
		case <-ctx.Done():
			return
		}
	}
}
