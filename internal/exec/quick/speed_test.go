//go:build unix

package quick

import (
	"math"
	"strings"
	"syscall"
	"testing"
	"time"

	"irlab/internal/exec"
	"irlab/internal/exec/exectest"
	"irlab/internal/ir"
	"irlab/internal/testenv"
)

// BenchmarkSmallFunction times all that `run` does on this engine, for a function with a loop.
func BenchmarkSmallFunction(b *testing.B) {
	m := exectest.Parse(b, `
define i32 @sum(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  %next = add i32 %i, 1
  %more = add i32 %total, %next
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}`)
	call := exec.Call{Func: m.Func("sum"), Args: []ir.Value{ir.NewInt(ir.I32, 100)}}
	used := cpuTime(b, func() {
		for b.Loop() {
			if result, err := Run(b.Context(), m, call, exec.Options{}); err != nil || result.Value.Text() != "5050" {
				b.Fatal(result.Value, err)
			}
		}
	})
	b.ReportMetric(used.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

// cpuTime returns the processor time that work takes, in this process and its children.
func cpuTime(b *testing.B, work func()) time.Duration {
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var r syscall.Rusage
			if err := syscall.Getrusage(who, &r); err != nil {
				b.Fatal(err)
			}
			total += time.Duration(r.Utime.Nano() + r.Stime.Nano())
		}
		return total
	}
	before := used()
	work()
	return used() - before
}

// againstLLI reports the processor time to read, compile and run a program, as a multiple of that
// of lli -O0. Each gets the best of three turns.
func againstLLI(b *testing.B, text string) {
	ours, theirs := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	for range 3 * b.N {
		var want string
		theirs = min(theirs, cpuTime(b, func() { want = testenv.Output(b, text, "lli-19", "-O0") }))
		ours = min(ours, cpuTime(b, func() { exectest.Expect(b, Run, text, want) }))
	}
	b.ReportMetric(float64(ours), "ns/op")
	b.ReportMetric(float64(ours)/float64(theirs), "of-lli")
}

func BenchmarkAgainstLLI(b *testing.B) {
	programs := [][]string{{"stb", exectest.File(b, "stb.c")}, {"language", exectest.File(b, "language.c")}}
	for name := range strings.FieldsSeq("calls matrix sort sieve heap bytecode bodies strings waves") {
		programs = append(programs, []string{name, "testdata/speed.c", "-DKERNEL=" + name})
	}
	for _, p := range programs {
		for _, level := range []string{"-O0", "-O2"} {
			b.Run(p[0]+level, func(b *testing.B) {
				againstLLI(b, exectest.Compile(b, "clang-19", p[1], append([]string{level}, p[2:]...)...))
			})
		}
	}
}
