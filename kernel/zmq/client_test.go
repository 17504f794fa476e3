package zmq

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/google/uuid"

	"irlab/kernel"
	"irlab/kernel/jupytertest"
)

// patience is how long a test waits for what should come at once, even on a busy machine.
const patience = 30 * time.Second

// object is JSON as a client sees it. The tests do not share the kernel's types, or they could not
// notice a wrong field name.
type object = map[string]any

// A client is a Jupyter front end. It can talk to any kernel.
type client struct {
	t    testing.TB
	conn connection

	shell, control, stdin, iopub channel
	exited                       chan error // has the kernel's result once it has ended
}

// A message is one that a client has received.
type message struct {
	kernel.Message
	Type string `json:"msg_type"`
}

func (m *message) ParentID() string {
	var parent struct {
		ID string `json:"msg_id"`
	}
	_ = json.Unmarshal(m.Parent, &parent)
	return parent.ID
}

type channel struct {
	socket zmq4.Socket
	in     chan *message
}

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newConnection writes a connection file.
func newConnection(t testing.TB) (connection, string) {
	p := jupytertest.FreePorts(t, 5)
	conn := connection{Transport: "tcp", IP: "127.0.0.1", Scheme: "hmac-sha256", Key: "the tests' key",
		Shell: p[0], Control: p[1], Stdin: p[2], IOPub: p[3], Heartbeat: p[4]}
	file := filepath.Join(t.TempDir(), "connection.json")
	check(t, os.WriteFile(file, must[[]byte](t)(json.Marshal(conn)), 0o600))
	return conn, file
}

// startProcess starts a kernel whose last argument is its connection file, and connects to it.
func startProcess(t testing.TB, cmd *exec.Cmd) *client {
	conn, file := newConnection(t)
	cmd.Args = append(cmd.Args, file)
	check(t, cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	return connect(t, conn, exited)
}

// connect returns once the kernel has answered on both shell and iopub.
func connect(t testing.TB, conn connection, exited chan error) *client {
	c := &client{t: t, conn: conn, exited: exited}
	c.iopub = c.open(zmq4.NewSub, conn.IOPub)
	check(t, c.iopub.socket.SetOption(zmq4.OptionSubscribe, ""))
	c.shell, c.control, c.stdin = c.open(zmq4.NewDealer, conn.Shell), c.open(zmq4.NewDealer, conn.Control), c.open(zmq4.NewDealer, conn.Stdin)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		c.await(c.shell, c.send(c.shell, "kernel_info_request", object{}, nil))
		select {
		case <-c.iopub.in:
			return c
		case <-time.After(5 * time.Millisecond):
		}
	}
	t.Fatal("nothing comes on iopub")
	return nil
}

func (c *client) dial(kind func(context.Context, ...zmq4.Option) zmq4.Socket, port int) zmq4.Socket {
	const retry = 200 * time.Microsecond
	socket := kind(context.Background(), zmq4.WithID(zmq4.SocketIdentity("client")), zmq4.WithLogger(log.New(io.Discard, "", 0)),
		zmq4.WithDialerRetry(retry), zmq4.WithDialerMaxRetries(int(patience/retry)))
	c.t.Cleanup(func() { _ = socket.Close() })
	network, address := c.conn.address(port)
	check(c.t, socket.Dial(network+"://"+address))
	return socket
}

func (c *client) open(kind func(context.Context, ...zmq4.Option) zmq4.Socket, port int) channel {
	ch := channel{c.dial(kind, port), make(chan *message, 1000)}
	go func() {
		defer close(ch.in)
		for {
			frames, err := ch.socket.Recv()
			if err != nil {
				return
			}
			m := &message{}
			m.Message, err = key(c.conn.Key).decode(frames.Frames)
			if err != nil || json.Unmarshal(m.Header, m) != nil {
				return
			}
			ch.in <- m
		}
	}()
	return ch
}

func (c *client) send(ch channel, kind string, content, metadata object) string {
	return c.sendSigned(key(c.conn.Key), ch, kind, nil, content, metadata)
}

func (c *client) sendSigned(signer key, ch channel, kind string, parent *message, content, metadata object) string {
	marshal := func(part object) []byte {
		if part == nil {
			part = object{}
		}
		return must[[]byte](c.t)(json.Marshal(part))
	}
	id := uuid.NewString()
	header := object{"msg_id": id, "msg_type": kind, "session": "the tests' session", "version": "5.3"}
	m := kernel.Message{Header: marshal(header), Parent: marshal(nil), Metadata: marshal(metadata), Content: marshal(content)}
	if parent != nil {
		m.Parent = parent.Header
	}
	check(c.t, ch.socket.SendMulti(zmq4.NewMsgFrom(signer.encode(m)...)))
	return id
}

func (c *client) next(ch channel) *message {
	c.t.Helper()
	select {
	case m, open := <-ch.in:
		if !open {
			c.t.Fatal("the kernel hung up, or sent a message that cannot be read")
		}
		return m
	case <-time.After(patience):
		c.t.Fatal("the kernel does not answer")
		return nil
	}
}

// await returns the next message that answers the request id.
func (c *client) await(ch channel, id string) *message {
	c.t.Helper()
	for {
		if m := c.next(ch); m.ParentID() == id {
			return m
		}
	}
}

func (c *client) content(m *message) object {
	var content object
	check(c.t, json.Unmarshal(m.Content, &content))
	return content
}

// An exchange is all that came in answer to a request.
type exchange struct {
	reply object
	kinds []string // of the messages on iopub; a status is given by its state
	text  string   // streams, results and tracebacks, in order
}

// collect waits for a request's reply and for the kernel to be idle.
func (c *client) collect(ch channel, id string) exchange {
	c.t.Helper()
	x := exchange{reply: c.content(c.await(ch, id))}
	var text strings.Builder
	for state := ""; state != "idle"; {
		m := c.await(c.iopub, id)
		var out struct {
			State string `json:"execution_state"`
			Text  string
			Data  struct {
				Plain string `json:"text/plain"`
			}
			Traceback []string
		}
		check(c.t, json.Unmarshal(m.Content, &out))
		state = out.State
		if state != "" {
			m.Type = state
		}
		x.kinds = append(x.kinds, m.Type)
		text.WriteString(out.Text)
		if shown := out.Data.Plain + strings.Join(out.Traceback, "\n"); shown != "" {
			text.WriteString(shown + "\n")
		}
	}
	x.text = text.String()
	return x
}

func (c *client) ask(kind string, content object) object {
	c.t.Helper()
	return c.collect(c.shell, c.send(c.shell, kind, content, nil)).reply
}

// submit sends a cell as JupyterLab does, or with no id as nbconvert does.
func (c *client) submit(id, code string, deleted ...string) string {
	var metadata object
	if id != "" {
		metadata = object{"cellId": id, "deletedCells": deleted}
	}
	return c.send(c.shell, "execute_request", object{"code": code, "silent": false, "store_history": true,
		"user_expressions": object{}, "allow_stdin": true, "stop_on_error": true}, metadata)
}

// run runs a cell that must succeed.
func (c *client) run(id, code string, deleted ...string) exchange {
	c.t.Helper()
	x := c.collect(c.shell, c.submit(id, code, deleted...))
	if x.reply["status"] != "ok" {
		c.t.Fatalf("%s\nfailed: %s", code, x.text)
	}
	return x
}

// refused runs a cell that must fail.
func (c *client) refused(id, code string) exchange {
	c.t.Helper()
	x := c.collect(c.shell, c.submit(id, code))
	if x.reply["status"] != "error" {
		c.t.Fatalf("%s\ndid not fail: %s", code, x.text)
	}
	return x
}

func (c *client) awaitExit() {
	c.t.Helper()
	select {
	case err := <-c.exited:
		check(c.t, err)
	case <-time.After(patience):
		c.t.Fatal("the kernel is still running")
	}
}

// has checks that text holds each of the parts, and none of those that start with "not ".
func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "not "); strings.Contains(text, part) == absent {
			t.Errorf("%q should be there: %v; got\n%.2000s", part, !absent, text)
		}
	}
}
