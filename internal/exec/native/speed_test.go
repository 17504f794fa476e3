//go:build linux

package native

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"irlab/internal/exec/exectest"
	"irlab/internal/testenv"
)

// cpuTime returns the least processor time that work takes in three turns, in this process and its children.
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
	best := time.Hour
	for range 3 {
		before := used()
		work()
		best = min(best, used()-before)
	}
	return best
}

// BenchmarkAgainstClang reports the processor time to read a program's IR and run it from the
// cache, as a multiple of that of the program which clang -O2 builds from the same C.
func BenchmarkAgainstClang(b *testing.B) {
	needLibrary(b)
	source := filepath.Join(testenv.Root(b), "internal", "exec", "quick", "testdata", "speed.c")
	for name := range strings.FieldsSeq("calls matrix sort sieve heap bytecode bodies strings waves") {
		b.Run(name, func(b *testing.B) {
			program, kernel := filepath.Join(b.TempDir(), name), "-DKERNEL="+name
			testenv.Output(b, "", "clang-19", "-O2", "-w", kernel, source, "-lm", "-o", program)
			var want string
			peer := cpuTime(b, func() { want = testenv.Output(b, "", program) })
			b.ReportMetric(peer.Seconds()*1000, "clang-ms")
			for _, level := range []string{"-O0", "-O2"} {
				text := exectest.Compile(b, "clang-19", source, level, kernel)
				ours := cpuTime(b, func() { exectest.Expect(b, Run, text, want) }) // the first turn fills the cache
				b.ReportMetric(float64(ours)/float64(peer), "ratio"+level)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
