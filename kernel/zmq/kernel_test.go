package zmq

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"

	"irlab/commands"
)

const (
	answerIR = "define i32 @answer() {\n  ret i32 42\n}\n"
	helloIR  = `@text = constant [6 x i8] c"hello\00"
declare i32 @puts(ptr)
define void @hello() {
  call i32 @puts(ptr @text)
  ret void
}
define void @spin() {
  call void @hello()
  br label %loop
loop:
  br label %loop
}
`
)

// start runs a kernel in the test's own process, where the race detector can see it.
func start(t *testing.T) *client {
	conn, _ := newConnection(t)
	exited := make(chan error, 1)
	go func() {
		exited <- serve(t.Context(), conn, commands.New(commands.Options{}), "1.2.3", log.New(io.Discard, "", 0))
	}()
	return connect(t, conn, exited)
}

// awaitKind waits for a message of one type that a request has caused.
func (c *client) awaitKind(id, kind string) {
	c.t.Helper()
	for m := c.await(c.iopub, id); m.Type != kind; m = c.await(c.iopub, id) {
		if m.Type == "error" {
			c.t.Fatalf("%s", m.Content)
		}
	}
}

func (c *client) interrupt() {
	c.t.Helper()
	if reply := c.content(c.await(c.control, c.send(c.control, "interrupt_request", object{}, nil))); reply["status"] != "ok" {
		c.t.Fatal(reply)
	}
}

func TestBadMessagesAreDropped(t *testing.T) {
	c := start(t)
	for _, wrong := range []key{key("another key"), nil} {
		c.sendSigned(wrong, c.shell, "execute_request", nil, object{"code": answerIR}, nil)
		c.sendSigned(wrong, c.control, "shutdown_request", nil, nil, nil)
	}
	c.send(c.shell, "unheard_of_request", object{}, nil)
	c.interrupt()
	if x := c.refused("", "run @answer()"); x.reply["execution_count"] != 1.0 {
		t.Errorf("a message with a bad signature was run: %v", x.reply)
	}
	has(t, fmt.Sprint(c.ask("complete_request", object{"code": 7})), "status:error", "cannot be read")
}

func TestInterruptKeepsTheModuleAndAbortsTheQueue(t *testing.T) {
	c := start(t)
	c.run("", answerIR+helloIR)
	spin, queued := c.submit("", "run @spin()"), c.submit("", "erase @answer")
	info := c.send(c.shell, "comm_info_request", object{}, nil)
	c.awaitKind(spin, "stream") // output comes while the cell still runs
	c.interrupt()
	if x := c.collect(c.shell, spin); x.reply["status"] != "error" || x.reply["ename"] != "Interrupted" {
		t.Errorf("the interrupted cell gave %v", x.reply)
	}
	if x := c.collect(c.shell, queued); x.reply["status"] != "aborted" || x.reply["execution_count"] != nil || !slices.Equal(x.kinds, []string{"busy", "idle"}) {
		t.Errorf("the queued cell gave %v", x)
	}
	has(t, fmt.Sprint(c.collect(c.shell, info).reply), "comms:map[]", "status:ok")
	c.interrupt() // with nothing running, it must not touch the next cell
	has(t, c.run("", "run @answer()").text, "i32 42")
}

func TestTheQueueGoesOnWithoutStopOnError(t *testing.T) {
	c := start(t)
	c.send(c.shell, "execute_request", object{"code": "nonsense", "stop_on_error": false}, nil)
	c.run("", answerIR)
}

func TestShutdownStopsARunningCell(t *testing.T) {
	c := start(t)
	c.awaitKind(c.submit("", helloIR+"run @spin()"), "stream")
	if reply := c.content(c.await(c.control, c.send(c.control, "shutdown_request", object{"restart": true}, nil))); reply["restart"] != true {
		t.Error(reply)
	}
	c.awaitExit()
}

func TestStdin(t *testing.T) {
	c := start(t)
	c.run("", "declare i32 @getchar()")
	typeIn := func(question *message, text string) {
		c.sendSigned(key(c.conn.Key), c.stdin, "input_reply", question, object{"value": text}, nil)
	}
	id := c.submit("", "run @getchar()")
	unanswered := c.await(c.stdin, id)
	c.interrupt()
	has(t, fmt.Sprint(c.collect(c.shell, id).reply), "Interrupted")
	typeIn(unanswered, "too late")
	for text, want := range map[string]string{"A": "i32 65", "": "i32 10", "\x04": "i32 -1"} {
		id := c.submit("", "run @getchar()")
		typeIn(c.await(c.stdin, id), text)
		has(t, c.collect(c.shell, id).text, want)
	}
	id = c.send(c.shell, "execute_request", object{"code": "run @getchar()", "allow_stdin": false}, nil)
	has(t, c.collect(c.shell, id).text, "i32 -1")
}

func TestAFloodArrivesWholeInFewMessages(t *testing.T) {
	x := start(t).run("", helloIR+`define void @flood() {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  call void @hello()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 50000
  br i1 %more, label %loop, label %done
done:
  ret void
}
run @flood()`)
	if n := strings.Count(x.text, "hello\n"); n != 50000 || len(x.kinds) > 1000 {
		t.Errorf("%d lines in %d messages", n, len(x.kinds))
	}
}

func TestASuspendedClientBlocksNobody(t *testing.T) {
	c := start(t)
	dial := func() net.Conn {
		network, address := c.conn.address(c.conn.IOPub)
		stream := must[net.Conn](t)(net.Dial(network, address))
		t.Cleanup(func() { _ = stream.Close() })
		return stream
	}
	dial() // this one is suspended before its handshake
	suspended := must[*zmq4.Conn](t)(zmq4.Open(dial(), null.Security(), zmq4.Sub, nil, false, nil))
	check(t, suspended.SendMsg(zmq4.NewMsgString("\x01"))) // it subscribes to everything, and never reads

	long := "; " + strings.Repeat("x", 1<<20)
	for range 12 { // each is echoed to all, which is more than the system buffers
		c.run("", long)
	}
	has(t, c.run("", answerIR+"run @answer()").text, "i32 42")
}

func TestSilentRequests(t *testing.T) {
	c := start(t)
	x := c.collect(c.shell, c.send(c.shell, "execute_request", object{"code": helloIR + "run @hello()\nshow", "silent": true}, nil))
	if !slices.Equal(x.kinds, []string{"busy", "idle"}) || x.reply["execution_count"] != 0.0 {
		t.Error(x)
	}
	has(t, c.run("", "run @hello()").text, "hello")
}

func TestCursorsCountCodePoints(t *testing.T) {
	c := start(t)
	c.run("", answerIR)
	const before = "; 😀é\nshow "
	at := float64(len([]rune(before)))
	reply := c.ask("complete_request", object{"code": before + "@ans ; 😀", "cursor_pos": at + 4})
	if reply["cursor_start"] != at || reply["cursor_end"] != at+4 || fmt.Sprint(reply["matches"]) != "[@answer]" {
		t.Error(reply)
	}
	has(t, fmt.Sprint(c.ask("inspect_request", object{"code": before + "@answer\nundo", "cursor_pos": at + 3})), "found:true", "define i32 @answer")
	has(t, fmt.Sprint(c.ask("inspect_request", object{"code": "; nothing", "cursor_pos": 99})), "found:false", "data:map[]")
	has(t, fmt.Sprint(c.ask("complete_request", object{"code": "ret i32 %un\n%unrun = add", "cursor_pos": 11})), "matches:[%unrun]")
	has(t, fmt.Sprint(c.ask("complete_request", object{"code": "zzz", "cursor_pos": 99})), "matches:[]")
}

func TestHistory(t *testing.T) {
	c := start(t)
	for _, code := range []string{"; a", "; b/\nshow", "; a"} {
		c.run("", code)
	}
	for want, request := range map[string]object{
		"[[1 3 ; a]]":                  {"hist_access_type": "tail", "n": 1},
		"[[1 3 [; a ]]]":               {"hist_access_type": "search", "pattern": "? a", "unique": true, "output": true},
		"[[1 2 ; b/\nshow]]":           {"hist_access_type": "search", "pattern": "*show"},
		"[[1 1 ; a] [1 2 ; b/\nshow]]": {"hist_access_type": "range", "start": 1, "stop": 3},
		"[]":                           {"hist_access_type": "range", "session": -1},
	} {
		if got := fmt.Sprint(c.ask("history_request", request)["history"]); got != want {
			t.Errorf("%v: got %q, want %q", request, got, want)
		}
	}
}

func TestErrorsPointAtCellAndLine(t *testing.T) {
	c := start(t)
	c.run("", answerIR)
	has(t, c.refused("", "show\r\n\r\nrun @answr()").text, "define i32 @answer", "cell 2:3:", "did you mean @answer?")
	c.run("", "\ndefine i32 @half(i32 %x) {\n  %q = sdiv i32 2, %x\n  ret i32 %q\n}")
	has(t, c.refused("", "run @half(0)").text, "cell 3:3")
}

func TestCellsAreKeyedOnTheirIDs(t *testing.T) {
	c := start(t)
	c.run("a", "define i32 @f()\n%x = CreateAdd(1, 2)")
	c.run("b", "CreateRet(%x)")
	c.run("a", "define i32 @f()\n%x = CreateAdd(3, 4)")
	has(t, c.run("", "run @f()").text, "i32 7")
	has(t, c.run("c", "show", "b").text, "add i32 3, 4", "not ret i32")
}

func TestBadConnectionFiles(t *testing.T) {
	conn, file := newConnection(t)
	good := string(must[[]byte](t)(os.ReadFile(file)))
	for text, want := range map[string]string{
		"": "is not a connection file", "{}": "five ports",
		strings.Replace(good, "tcp", "udp", 1):    `transport "udp"`,
		strings.Replace(good, "sha256", "md5", 1): "hmac-md5",
	} {
		check(t, os.WriteFile(file, []byte(text), 0o600))
		_, err := readConnection(file)
		has(t, fmt.Sprint(err), want)
	}
	conn.Shell = conn.IOPub
	has(t, fmt.Sprint(serve(t.Context(), conn, commands.New(commands.Options{}), "", log.New(io.Discard, "", 0))), "could not listen")
}
