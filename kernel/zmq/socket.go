package zmq

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
	"github.com/google/uuid"
)

// A socket is the listening end of a ZeroMQ ROUTER or PUB socket.
//
// Package zmq4 speaks the wire protocol. Its own sockets are not used, since they write to one
// client after another, and so a client that has been suspended would silence the rest. Here, as
// in libzmq, each client has its own queue, and loses what does not fit in it.
type socket struct {
	kind     zmq4.SocketType
	listener net.Listener

	mu    sync.Mutex
	peers map[string]*peer // by identity
}

// What may wait for one client.
const (
	backlogMessages = 10_000
	backlogBytes    = 64 << 20
)

// A peer is one client of a socket.
type peer struct {
	conn    *zmq4.Conn
	buffer  *bufio.Writer
	backlog chan [][]byte
	unsent  atomic.Int64 // bytes, in the backlog or being written
}

// A bufferedStream is given a buffer once the handshake is over, so that a message takes one
// system call, and not two for each frame.
type bufferedStream struct {
	net.Conn
	writer io.Writer
}

func (b *bufferedStream) Write(p []byte) (int, error) { return b.writer.Write(p) }

func listen(kind zmq4.SocketType, conn connection, port int) (*socket, error) {
	listener, err := net.Listen(conn.address(port))
	if err != nil {
		return nil, fmt.Errorf("the kernel could not listen: %w", err)
	}
	return &socket{kind: kind, listener: listener, peers: map[string]*peer{}}, nil
}

// accept takes clients until the socket is closed. It gives receive each of their messages, with
// the client's identity as its first frame.
func (s *socket) accept(receive func(frames [][]byte)) {
	for {
		stream, err := s.listener.Accept()
		if err != nil {
			return
		}
		go s.serve(stream, receive)
	}
}

func (s *socket) serve(stream net.Conn, receive func(frames [][]byte)) {
	defer func() { _ = stream.Close() }()
	defer func() { _ = recover() }() // zmq4 panics on some bytes that are not ZeroMQ
	buffered := &bufferedStream{stream, stream}
	conn, err := zmq4.Open(buffered, null.Security(), s.kind, nil, true, func(*zmq4.Conn) {})
	if err != nil {
		return // it does not speak ZeroMQ
	}
	buffer := bufio.NewWriter(stream)
	buffered.writer = buffer
	identity := conn.Peer.Meta["Identity"]
	if identity == "" || s.kind == zmq4.Pub {
		identity = uuid.NewString()
	}
	p := &peer{conn: conn, buffer: buffer, backlog: make(chan [][]byte, backlogMessages)}
	s.add(identity, p)
	defer s.remove(identity, p)
	go p.write()
	for {
		m, err := conn.RecvMsg()
		if err != nil {
			return
		}
		if m.Type == zmq4.UsrMsg {
			receive(append([][]byte{[]byte(identity)}, m.Frames...))
		}
	}
}

// add registers a client. One that has connected again takes the place of its old self.
func (s *socket) add(identity string, p *peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers[identity] = p
}

func (s *socket) remove(identity string, p *peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.peers[identity] == p {
		delete(s.peers, identity)
	}
	close(p.backlog)
}

// awaitPeer waits a while for a client to connect.
func (s *socket) awaitPeer(identity []byte, patience time.Duration) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		s.mu.Lock()
		_, connected := s.peers[string(identity)]
		s.mu.Unlock()
		if connected {
			return
		}
	}
}

// route sends a message to the client that its first frame names, if that is still there.
func (s *socket) route(frames [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.peers[string(frames[0])]; p != nil {
		p.enqueue(frames[1:])
	}
}

// broadcast sends a message to every client. A subscriber drops the topics that it does not want.
func (s *socket) broadcast(frames [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		p.enqueue(frames)
	}
}

// close gives the clients until a deadline to take what waits for them, and hangs up.
func (s *socket) close(deadline time.Time) {
	_ = s.listener.Close() // there is nobody left to tell
	s.mu.Lock()
	peers := slices.Collect(maps.Values(s.peers))
	s.mu.Unlock()
	for _, p := range peers {
		for p.unsent.Load() > 0 && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
		_ = p.conn.Close()
	}
}

// enqueue is called with the socket's lock held.
func (p *peer) enqueue(frames [][]byte) {
	if len(p.backlog) < backlogMessages && p.unsent.Load() < backlogBytes {
		p.unsent.Add(size(frames))
		p.backlog <- frames
	}
}

func (p *peer) write() {
	for frames := range p.backlog {
		if p.send(frames) != nil {
			_ = p.conn.Close() // which its reader notices
		}
		p.unsent.Add(-size(frames))
	}
}

func (p *peer) send(frames [][]byte) error {
	if err := p.conn.SendMsg(zmq4.NewMsgFrom(frames...)); err != nil {
		return err
	}
	return p.buffer.Flush()
}

func size(frames [][]byte) int64 {
	total := 0
	for _, frame := range frames {
		total += len(frame)
	}
	return int64(total)
}
