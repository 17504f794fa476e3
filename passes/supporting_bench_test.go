package passes_test

import (
	"fmt"
	"strings"
	"testing"

	"irlab/passes"
)

// manyLoops returns one function with n loops in a row, each with a call, a branch on a constant,
// repeated and dead work, a shared exit, and a result that is used at the very end.
func manyLoops(n int) string {
	var b strings.Builder
	b.WriteString("@g = global i32 0\ndefine i32 @abs(i32 %x) {\n%c = icmp slt i32 %x, 0\nbr i1 %c, label %neg, label %pos\n" +
		"neg:\n%y = sub i32 0, %x\nret i32 %y\npos:\nret i32 %x\n}\ndefine i32 @f(i32 %n, i1 %skip) {\nbr label %start0\n")
	const loop = `start#:
br i1 %skip, label %end#, label %test#
test#:
%i# = phi i32 [ 0, %start# ], [ %next#, %latch# ]
%go# = icmp slt i32 %i#, %n
br i1 %go#, label %body#, label %end#
body#:
%a# = load i32, ptr @g
%b# = load i32, ptr @g
%dead# = mul i32 %a#, %b#
%r# = call i32 @abs(i32 %b#)
%never# = icmp eq i32 1, 2
br i1 %never#, label %odd#, label %latch#
odd#:
store i32 %r#, ptr @g
br label %latch#
latch#:
%next# = add i32 %i#, 1
br label %test#
end#:
%out# = phi i32 [ 0, %start# ], [ %i#, %test# ]
`
	for i := range n {
		fmt.Fprintf(&b, "%sbr label %%start%d\n", strings.ReplaceAll(loop, "#", fmt.Sprint(i)), i+1)
	}
	fmt.Fprintf(&b, "start%d:\n", n)
	for i := range n {
		fmt.Fprintf(&b, "store i32 %%out%d, ptr @g\n", i)
	}
	return b.String() + "ret i32 0\n}\n"
}

// BenchmarkSupporting shows how each pass's time grows: ns/loop is level if it is linear.
func BenchmarkSupporting(b *testing.B) {
	for _, name := range supportingPasses {
		specs, err := passes.Parse(name)
		if err != nil {
			b.Fatal(err)
		}
		for _, n := range []int{500, 5000} {
			b.Run(fmt.Sprint(specs[0].Pass, "/", n), func(b *testing.B) {
				j := mustParse(b, manyLoops(n))
				for b.Loop() {
					if _, err := passes.Apply(b.Context(), j, specs[0]); err != nil {
						b.Fatal(err)
					}
					b.StopTimer()
					j.Rollback(0)
					b.StartTimer()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/loop")
			})
		}
	}
}
