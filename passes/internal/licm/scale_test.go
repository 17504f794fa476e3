package licm_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"
)

// repeated joins n copies of a pattern, with # as the copy's number and & as the next one's.
func repeated(n int, pattern string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "&", fmt.Sprint(i+1)).Replace(pattern) + "\n")
	}
	return b.String()
}

// oneLoop is a function whose loop has n copies of body, with n copies of top before the function.
func oneLoop(top, body string) func(int) string {
	return func(n int) string {
		return repeated(n+1, top) + "define void @f(ptr %p0, ptr noalias %q, i32 %n, i1 %c) {\nentry:\nbr label %loop\n" +
			"loop:\n%i = phi i32 [0, %entry], [%next, %latch]\n" + repeated(n, body) +
			"br label %latch\nlatch:\n%next = add i32 %i, 1\n%more = icmp slt i32 %next, %n\n" +
			"br i1 %more, label %loop, label %done\ndone:\nret void\n}\n"
	}
}

var shapes = []struct {
	name, pipeline string
	text           func(n int) string
}{
	{"loops", "licm", func(n int) string {
		return "@g = global i32 0\n@h = global i32 0\ndefine void @f(i32 %a, i32 %n) {\nentry:\nbr label %pre0\n" + repeated(n,
			"pre#:\nbr label %loop#\nloop#:\n%i# = phi i32 [0, %pre#], [%next#, %loop#]\n%k# = udiv i32 %a, %n\n%h# = load i32, ptr @h\n"+
				"%x# = add i32 %k#, %h#\n%g# = load i32, ptr @g\n%y# = add i32 %g#, %x#\nstore i32 %y#, ptr @g\n%next# = add i32 %i#, 1\n"+
				"%more# = icmp slt i32 %next#, %n\nbr i1 %more#, label %loop#, label %pre&") + fmt.Sprintf("pre%d:\nret void\n}\n", n)
	}},
	{"loops-O0", "mem2reg,licm", func(n int) string {
		return "define void @f(i32 %a, i32 %n) {\nentry:\n%sum = alloca i32\n" + repeated(n, "%i# = alloca i32") + "br label %pre0\n" + repeated(n,
			"pre#:\nstore i32 0, ptr %i#\nbr label %loop#\nloop#:\n%v# = load i32, ptr %i#\n%more# = icmp slt i32 %v#, %n\n"+
				"br i1 %more#, label %body#, label %pre&\nbody#:\n%k# = mul i32 %a, %n\n%s# = load i32, ptr %sum\n%t# = add i32 %s#, %k#\n"+
				"store i32 %t#, ptr %sum\n%next# = add i32 %v#, 1\nstore i32 %next#, ptr %i#\nbr label %loop#") + fmt.Sprintf("pre%d:\nret void\n}\n", n)
	}},
	{"nested", "licm", func(n int) string {
		return "define void @f(i1 %c) {\nentry:\nbr label %in0\n" + repeated(n, "in#:\nbr label %in&\nout&:\nbr i1 %c, label %in#, label %out#") +
			fmt.Sprintf("in%d:\nbr label %%out%[1]d\nout0:\nret void\n}\n", n)
	}},
	{"globals", "licm", oneLoop("@g# = global i32 0\n@h# = global i32 0", "%v# = load i32, ptr @h#\n%w# = add i32 %v#, %i\nstore i32 %w#, ptr @g#")},
	{"fields", "licm", oneLoop("", "%a# = getelementptr i32, ptr %p0, i64 #\n%v# = load i32, ptr %a#\n%w# = add i32 %v#, %i\nstore i32 %w#, ptr %a#")},
	{"blocked", "licm", oneLoop("@g# = global i32 0",
		"%a# = getelementptr i32, ptr %p0, i64 #\n%v# = load i32, ptr %a#\nstore i32 %v#, ptr @g#")},
	{"conditional", "licm", oneLoop("@g# = global i32 0", "br i1 %c, label %then#, label %join#\nthen#:\nstore i32 %i, ptr @g#\nbr label %join#\njoin#:")},
	{"chain", "licm", oneLoop("", "%a# = getelementptr i8, ptr %p#, i64 8\n%p& = load ptr, ptr %a#"+
		"\n%z# = getelementptr ptr, ptr %q, i32 %i\nstore ptr %p&, ptr %z#")},
}

// BenchmarkScaling reports how many times longer a function of ten times the size takes.
// The collector is held off, since it would run only for the larger one.
func BenchmarkScaling(b *testing.B) {
	const small = 1000
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			texts := [2]string{shape.text(small), shape.text(10 * small)}
			best := [2]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				for i, text := range texts {
					j := read(b, text)
					runtime.GC()
					start := time.Now()
					apply(b, j, shape.pipeline)
					best[i] = min(best[i], time.Since(start))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(best[1].Seconds()*1000, "ms/large")
			b.ReportMetric(float64(best[1])/float64(best[0]), "large/small")
		})
	}
}
