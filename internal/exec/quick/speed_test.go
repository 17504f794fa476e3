package quick

import (
	"math"
	"strings"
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
	for b.Loop() {
		if result, err := Run(b.Context(), m, call, exec.Options{}); err != nil || result.Value.Text() != "5050" {
			b.Fatal(result.Value, err)
		}
	}
}

// againstLLI reports the time to read, compile and run a program as a multiple of that of lli -O0.
// It takes the best of three turns each, which shrugs off other work on the machine.
func againstLLI(b *testing.B, text string) {
	ours, theirs := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	for range 3 * b.N {
		start := time.Now()
		want := testenv.Output(b, text, "lli-19", "-O0")
		theirs, start = min(theirs, time.Since(start)), time.Now()
		exectest.Expect(b, Run, text, want)
		ours = min(ours, time.Since(start))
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
