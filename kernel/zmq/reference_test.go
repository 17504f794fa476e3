package zmq

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"irlab/internal/base/testenv"
	"irlab/kernel/jupytertest"
)

// A speaker is a kernel, and cells in its language.
type speaker struct {
	name          string
	command       func(testing.TB) *exec.Cmd
	define        string // defines answer and hello
	answer, hello string // give 42, and print "hello"
	wrong         string
	prefix, word  string // the one completes to the other
}

// gophernotes is the reference: what our client takes for the protocol must hold for it too.
var speakers = []speaker{{
	name:    "irlab",
	command: func(t testing.TB) *exec.Cmd { return exec.Command(jupytertest.Binary(t), "kernel", "run") },
	define:  answerIR + helloIR,
	answer:  "run @answer()", hello: "run @hello()", wrong: "run @nowhere()", prefix: "run @answ", word: "@answer",
}, {
	name: "gophernotes",
	command: func(t testing.TB) *exec.Cmd {
		if testing.Short() {
			t.Skip("it builds gophernotes")
		}
		cmd := exec.Command(strings.TrimSpace(testenv.Output(t, "", "go", "tool", "-n", "gophernotes")))
		cmd.Env = append(os.Environ(), "GOROOT="+t.TempDir()) // it cannot read the packages of a newer Go
		return cmd
	},
	define: "import \"fmt\"\nfunc answer() int { return 42 }\nfunc hello() { fmt.Println(\"hello\") }",
	answer: "answer()", hello: "hello()", wrong: "nowhere()", prefix: "answ", word: "answer",
}}

func TestSameConversationAsGophernotes(t *testing.T) {
	for _, s := range speakers {
		t.Run(s.name, func(t *testing.T) {
			c := startProcess(t, s.command(t))
			if info := c.ask("kernel_info_request", object{}); info["implementation"] != s.name {
				t.Errorf("kernel_info: %v", info)
			}
			c.run("", s.define)
			x := c.run("", s.answer)
			if kinds := strings.Join(x.kinds, " "); kinds != "busy execute_input execute_result idle" || x.reply["execution_count"] != 2.0 {
				t.Errorf("%s, and %v", kinds, x.reply)
			}
			has(t, x.text, "42")
			x = c.run("", s.hello)
			has(t, strings.Join(x.kinds, " ")+x.text, "execute_input stream", "hello\n")
			has(t, strings.Join(c.refused("", s.wrong).kinds, " "), "error idle")

			matches := c.ask("complete_request", object{"code": s.prefix, "cursor_pos": len(s.prefix)})["matches"].([]any)
			if len(matches) != 1 || !strings.HasPrefix(matches[0].(string), s.word) {
				t.Errorf("%s completes to %v", s.prefix, matches)
			}
			heart := c.dial(zmq4.NewReq, c.conn.Heartbeat)
			check(t, heart.Send(zmq4.NewMsgString("ping")))
			has(t, string(must[zmq4.Msg](t)(heart.Recv()).Bytes()), "ping")

			c.await(c.shell, c.send(c.shell, "shutdown_request", object{"restart": false}, nil)) // gophernotes answers only there
			c.awaitExit()
		})
	}
}

// compare lets the two kernels take turns, so that they meet the same load, and reports the median
// time of each and their ratio. A turn returns what is to be done, untimed, after it.
func compare(b *testing.B, prepare func(speaker) (turn func() (after func()))) {
	turns := [2]func() func(){prepare(speakers[0]), prepare(speakers[1])}
	var times [2][]float64
	for b.Loop() {
		for i, turn := range turns {
			start := time.Now()
			after := turn()
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
			after()
		}
	}
	var medians [2]float64
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][len(times[i])/2]
		b.ReportMetric(medians[i], speakers[i].name+"-ms")
	}
	b.ReportMetric(medians[0]/medians[1], "ratio")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStart times a new process until it has answered on both shell and iopub.
func BenchmarkStart(b *testing.B) {
	compare(b, func(s speaker) func() func() {
		model := s.command(b)
		return func() func() {
			cmd := exec.Command(model.Path, model.Args[1:]...)
			cmd.Env = model.Env
			c := startProcess(b, cmd)
			return func() {
				check(b, cmd.Process.Kill())
				<-c.exited
			}
		}
	})
}

// BenchmarkCell times a cell that calls a function, from the request to both the reply and idle.
func BenchmarkCell(b *testing.B) {
	compare(b, func(s speaker) func() func() {
		c := startProcess(b, s.command(b))
		c.run("", s.define)
		return func() func() {
			c.run("", s.answer)
			return func() {}
		}
	})
}

// BenchmarkInterrupt times an interrupt of an endless loop, until the cell is answered and idle.
func BenchmarkInterrupt(b *testing.B) {
	c := startProcess(b, speakers[0].command(b))
	c.run("", helloIR)
	for b.Loop() {
		b.StopTimer()
		id := c.submit("", "run @spin()")
		c.awaitKind(id, "stream")
		b.StartTimer()
		c.interrupt()
		c.collect(c.shell, id)
	}
}
