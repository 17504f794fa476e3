package loopgen

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
)

//go:embed hazards.ll
var hazardRuntime string

// A Hazard is a program whose behaviour rests on something that a pass can easily overlook: a call
// that jumps away, a flag that only one of two twins has, a definition that the linker replaces, a
// loop that never ends.
type Hazard struct {
	// Text is the module. It defines @hook, which the linker may replace.
	Text string
	// Hook is a module with the definition of @hook that the program really runs with.
	Hook string
	// Endless says that the program prints, and then runs for ever.
	Endless bool
}

// Hazards returns the Hazard for a seed.
func Hazards(seed uint64) Hazard {
	g := &generator{rand: rand.New(rand.NewPCG(seed, 1))}
	g.text.WriteString(hazardRuntime)
	fmt.Fprintf(&g.text, "define %s i32 @hook(ptr %%p) {\n  ret i32 1\n}\n", g.pick("weak", "linkonce", ""))
	shapes := []func(name string){g.jumpOut, g.jumpOut, g.jumpIn, g.twins, g.hooked}
	for i, shape := range shapes {
		shape(fmt.Sprint("@shape", i))
	}
	g.endless("@endless")

	h := Hazard{Endless: g.chance(50), Hook: "define i32 @hook(ptr %p) {\n  store i32 40, ptr %p\n  ret i32 2\n}\n"}
	g.text.WriteString("define i32 @main() {\n")
	for i := range shapes {
		g.line("call void @show(i32 %s)", g.def("call i32 @shape%d()", i))
	}
	if h.Endless {
		g.line("call void @endless(i32 9)")
		g.line("call void @show(i32 -1)")
	} else {
		g.line("call i32 @exitInLoop(ptr @cell)")
	}
	g.line("ret i32 0\n}")
	h.Text = g.text.String()
	return h
}

// object writes a pointer to an i32 that keeps its value through a longjmp.
func (g *generator) object() string {
	if g.chance(25) {
		return "@cell"
	}
	return g.def("call ptr @malloc(i64 4)")
}

// jumpOut writes a loop that counts in memory until a call jumps back to a setjmp, which reads the count.
func (g *generator) jumpOut(name string) {
	fmt.Fprintf(&g.text, "define dso_local i32 %s() {\nentry:\n", name)
	p := g.object()
	g.line("store i32 0, ptr %s", p)
	g.line("br i1 %s, label %%start, label %%back", g.def("icmp eq i32 %s, 0", g.def("call i32 @_setjmp(ptr @env)")))
	g.label("%back")
	g.line("ret i32 %s", g.def("load i32, ptr %s", p))
	g.label("%start")
	if g.chance(30) {
		g.line("call void @countThrough(ptr %s)", p)
		g.line("ret i32 -1\n}")
		return
	}
	g.line("br label %%loop")
	g.label("%loop")
	g.line("%%i = phi i32 [ 0, %%start ], [ %%next, %%loop ]")
	g.line("store i32 %s, ptr %s", g.def("add i32 %s, 1", g.def("load i32, ptr %s", p)), p)
	g.line("call void @jumpAt(i32 %%i, i32 %d)", g.rand.IntN(8))
	g.line("%%next = add i32 %%i, 1")
	g.line("br i1 %s, label %%loop, label %%done", g.def("icmp slt i32 %%next, 10"))
	g.label("%done")
	g.line("store i32 99, ptr %s", p)
	g.line("ret i32 -1\n}")
}

// jumpIn writes a loop with a setjmp in it, to which later code jumps back after it has changed what the loop reads.
func (g *generator) jumpIn(name string) {
	fmt.Fprintf(&g.text, "define dso_local i32 %s() {\nentry:\n", name)
	p := g.object()
	g.line("store i32 1, ptr %s", p)
	g.line("br label %%loop")
	g.label("%loop")
	g.line("%%again = call i32 @_setjmp(ptr @env)")
	g.line("%%seen = load i32, ptr %s", p)
	g.line("call void @show(i32 %%seen)")
	g.line("br i1 %s, label %%loop, label %%after", g.def("icmp eq i32 %%again, 7"))
	g.label("%after")
	g.line("store i32 %d, ptr %s", 2+g.rand.IntN(9), p)
	g.line("call void @jumpAt(i32 %%again, i32 0)")
	g.line("ret i32 %%seen\n}")
}

// twins writes one index twice, with nsw on a path that does not run and without it on the one that
// does. There it wraps, and so lands on a byte that it would otherwise be 256 bytes away from.
func (g *generator) twins(name string) {
	step := 1 + g.rand.IntN(5)
	op := g.pick("add", "sub")
	by := map[string]int{"add": step, "sub": -step}[op]
	fmt.Fprintf(&g.text, "define dso_local i32 %s.body(ptr %%base, i8 %%i, i1 %%rare) noinline {\n", name)
	p := g.def("getelementptr i8, ptr %%base, i8 %s", g.def("%s nsw i8 %%i, %d", op, by))
	q := g.def("getelementptr i8, ptr %s, i64 %d", g.def("getelementptr i8, ptr %%base, i8 %%i"), step-256)
	g.line("br i1 %%rare, label %%seldom, label %%usual")
	g.label("%seldom")
	first := g.def("load i8, ptr %s", q)
	g.line("store i8 %s, ptr %s", first, p)
	g.line("ret i32 %s", g.def("zext i8 %s to i32", g.def("load i8, ptr %s", q)))
	g.label("%usual")
	g.line("store i8 7, ptr %s", q)
	g.line("store i8 9, ptr %s", g.def("getelementptr i8, ptr %%base, i8 %s", g.def("%s i8 %%i, %d", op, by)))
	g.line("ret i32 %s\n}", g.def("zext i8 %s to i32", g.def("load i8, ptr %s", q)))
	fmt.Fprintf(&g.text, "define dso_local i32 %s() {\n", name)
	g.line("ret i32 %s\n}", g.def("call i32 %s.body(ptr getelementptr (i8, ptr @bytes, i64 256), i8 127, i1 false)", name))
}

// hooked writes a call of @hook, whose visible body writes nothing and returns 1.
func (g *generator) hooked(name string) {
	fmt.Fprintf(&g.text, "define dso_local i32 %s() {\n", name)
	g.line("%%slot = alloca i32")
	g.line("store i32 5, ptr %%slot")
	result := g.pick("0", g.def("call i32 @hook(ptr %%slot)"))
	g.line("ret i32 %s\n}", g.def("add i32 %s, %s", result, g.def("load i32, ptr %%slot")))
}

// endless writes a loop that must make progress, and does end, inside one that never ends. Between
// them are blocks that a pass may merge or bypass, so that the two come to share a header or a latch.
func (g *generator) endless(name string) {
	fmt.Fprintf(&g.text, "define dso_local void %s(i32 %%n) {\nentry:\n", name)
	g.line("%%slot = alloca i32")
	g.line("br label %%again")
	g.label("%again")
	g.line("store i32 %%n, ptr %%slot")
	if g.chance(30) {
		g.line("store i32 %s, ptr %%slot", g.def("or i32 %%n, 64"))
	}
	g.line("br label %%inner")
	g.label("%inner")
	half := g.def("lshr i32 %s, 1", g.def("load i32, ptr %%slot"))
	g.line("store i32 %s, ptr %%slot", half)
	test := g.pick(g.def("icmp ugt i32 %s, 1", half), g.def("icmp eq i32 %%n, 0"), "false")
	if g.chance(50) {
		g.line("br i1 %s, label %%inner, label %%next, !llvm.loop !1", test)
	} else {
		g.line("br i1 %s, label %%latch, label %%next", test)
		g.label("%latch")
		g.line("br label %%inner, !llvm.loop !1")
	}
	g.label("%next")
	if g.chance(50) {
		g.line("br label %s", g.pick("%again", "%again", "%inner"))
	} else {
		g.line("br i1 %s, label %%out, label %%again", g.def("icmp eq i32 %%n, 1"))
		g.label("%out")
		g.line("ret void")
	}
	g.line("}")
}
