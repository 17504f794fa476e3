// Package loopgen writes random programs that tempt a loop optimiser to go wrong: pointers that
// alias, guarded divisions and loads, early exits, loops that run zero times, calls with effects.
// Each is free of undefined behaviour, ends quickly, and prints all that it computes.
package loopgen

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
)

//go:embed runtime.ll
var runtime string

const functions = 5

// Program returns the module for a seed, as text. It has a main.
func Program(seed uint64) string {
	g := &generator{rand: rand.New(rand.NewPCG(seed, 0))}
	g.text.WriteString(runtime)
	for i := range functions {
		g.function(i, i == functions-1)
	}
	g.main()
	return g.text.String()
}

type generator struct {
	rand *rand.Rand
	text strings.Builder

	names   int
	block   string   // the one being written
	sum     string   // the value that everything computed so far is folded into
	values  []string // the i32 values that can be used here
	places  []string // the pointers that this function favours
	loops   []*loop
	budget  int  // how many more statements the function may have
	mayQuit bool // the function may end the program
}

func (g *generator) chance(percent int) bool { return g.rand.IntN(100) < percent }

func (g *generator) pick(choices ...string) string { return choices[g.rand.IntN(len(choices))] }

func (g *generator) name(stem string) string {
	g.names++
	return fmt.Sprint("%", stem, g.names)
}

func (g *generator) line(format string, args ...any) {
	fmt.Fprintf(&g.text, "  "+format+"\n", args...)
}

// def writes an instruction with a result, and returns its name.
func (g *generator) def(format string, args ...any) string {
	v := g.name("v")
	g.line("%s = %s", v, fmt.Sprintf(format, args...))
	return v
}

func (g *generator) label(block string) {
	g.block = block
	g.text.WriteString(block[1:] + ":\n")
}

// The parameters are: two pointers to 16 bytes that may overlap anything; one that may be null; one
// that is read-only unless %writable; one that nothing else points to; a trip count; a divisor.
const parameters = "ptr %p, ptr align 4 dereferenceable(16) %q, ptr %maybe, ptr %rom, i1 %writable, ptr noalias %own, i32 %n, i32 %d, i32 %x"

var allPlaces = []string{"%p", "%q", "%own", "%local", "%other", "%leaked", "%heap", "%either", "@a", "@b", "@c"}

func (g *generator) function(i int, last bool) {
	fmt.Fprintf(&g.text, "\ndefine i32 @f%d(%s) {\n", i, parameters)
	g.names = 0
	g.sum = "1"
	g.values = []string{"%n", "%d", "%x"}
	g.budget = 10 + g.rand.IntN(30)
	g.mayQuit = last
	g.places = nil
	for range 2 + g.rand.IntN(4) {
		g.places = append(g.places, g.pick(allPlaces...))
	}
	g.label("%entry")
	for _, local := range []string{"%local", "%other", "%leaked"} {
		g.line("%s = alloca [4 x i32], align 4", local)
		g.line("call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr @table, i64 16, i1 false)", local)
	}
	g.line("%%scalar = alloca i32")
	g.line("store i32 %%x, ptr %%scalar")
	g.line("%%heap = call ptr @calloc(i64 4, i64 4)")
	g.line("%%either = select i1 %%writable, ptr %s, ptr %s", g.pick("%other", "%p", "@a"), g.pick("%heap", "@b", "%other"))
	g.line("store ptr %s, ptr @slot", g.pick("%leaked", "%leaked", "%p", "@a"))
	for g.budget > 0 {
		g.loop()
		g.statement()
	}
	for _, local := range []string{"%local", "%other", "%leaked", "%heap"} {
		g.fold(g.def("call i32 @digest(ptr %s)", local))
	}
	g.fold(g.def("load i32, ptr %%scalar"))
	g.line("call void @free(ptr %%heap)")
	g.line("ret i32 %s", g.sum)
	g.text.WriteString("}\n")
}

func (g *generator) main() {
	g.text.WriteString("\ndefine i32 @main() {\n")
	g.label("%entry")
	shared := []string{"@a", "@b", "@pool", "getelementptr (i8, ptr @pool, i64 4)", "getelementptr (i8, ptr @pool, i64 16)"}
	for i := range functions {
		for _, divisor := range []string{"3", "-1", "7", "1", "0"} {
			result := g.def("call i32 @f%d(ptr %s, ptr %s, ptr %s, %s, ptr @mine, i32 %s, i32 %s, i32 %s)", i,
				g.pick(shared...), g.pick(shared...), g.pick("null", "@a", "@pool"), g.pick("ptr @table, i1 false", "ptr @c, i1 true"),
				g.pick("0", "1", "3", "4"), divisor, g.pick("-2147483648", "5", "1234567"))
			g.line("call void @report(i32 %s)", result)
		}
	}
	g.line("ret i32 0")
	g.text.WriteString("}\n")
}
