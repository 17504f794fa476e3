package checked

import (
	"testing"
	"time"

	"irlab/internal/exec/exectest"
	"irlab/internal/testenv"
)

// BenchmarkAgainstLLI reports the time to read and run each kernel, as a fraction of that of LLVM's interpreter.
func BenchmarkAgainstLLI(b *testing.B) {
	for _, kernel := range []string{"calls", "matrix", "sort", "heap", "padding"} {
		b.Run(kernel, func(b *testing.B) {
			text := exectest.Compile(b, "clang-19", exectest.File(b, "speed.c"), "-DKERNEL="+kernel, "-ffp-contract=off")
			start := time.Now()
			want := testenv.Output(b, text, "lli-19", "-force-interpreter")
			peer := time.Since(start)
			for b.Loop() {
				exectest.Expect(b, Run, text, want)
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/peer.Seconds(), "of-lli")
		})
	}
}
