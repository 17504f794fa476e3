package passes_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A tangle writes programs whose graphs are random: irreducible cycles, shared exits and landing
// pads, empty blocks, repeated edges and dead blocks. Each backward edge needs @next to say so, and
// @next runs out, so they all end. Their variables are allocas, which mem2reg turns into phis.
type tangle struct {
	strings.Builder
	*rand.Rand
	names, function, blocks int
}

const tanglePrelude = `
@hash = global i32 1
@fuel = global i32 0
@g0 = global i32 3
@g1 = global i32 4
@format = constant [4 x i8] c"%d\0A\00"
@_ZTIi = external constant ptr
declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
define void @note(i32 %x) {
  %old = load i32, ptr @hash
  %wide = mul i32 %old, 1000003
  %new = add i32 %wide, %x
  store i32 %new, ptr @hash
  ret void
}
define i32 @next() noinline {
  call void @note(i32 12345)
  %fuel = load i32, ptr @fuel
  %less = sub i32 %fuel, 1
  store i32 %less, ptr @fuel
  %hash = load i32, ptr @hash
  %high = lshr i32 %hash, 9
  %choice = urem i32 %high, 3
  %some = icmp sgt i32 %fuel, 0
  %result = select i1 %some, i32 %choice, i32 0
  ret i32 %result
}
define i32 @risky(i32 %x, ptr %p) {
  %choice = call i32 @next()
  %throws = icmp eq i32 %choice, 2
  br i1 %throws, label %throw, label %fine
throw:
  %e = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %e, ptr @_ZTIi, ptr null)
  unreachable
fine:
  ret i32 %x
}
define i32 @peek(i32 %x, ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @poke(i32 %x, ptr %p) {
  store i32 %x, ptr %p
  ret i32 7
}
define i32 @copied(i32 %x, ptr byval(i32) %p) {
  %v = load i32, ptr %p
  store i32 %x, ptr %p
  ret i32 %v
}
`

func tangledProgram(seed uint64, functions int) string {
	g := &tangle{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.WriteString(tanglePrelude)
	for g.function = range functions {
		g.define()
	}
	g.line("define i32 @main() personality ptr @__gxx_personality_v0 {\nbr label %%c0")
	for i := range 4 * functions {
		g.line("c%d:\nstore i32 40, ptr @fuel", i)
		g.line("%%r%d = invoke i32 @f%d(i32 %[1]d, ptr @g1) noinline to label %%ok%[1]d unwind label %%pad%[1]d", i, i/4)
		g.line("pad%d:\n%%e%[1]d = landingpad { ptr, i32 } catch ptr null\nbr label %%ok%[1]d", i)
		g.line("ok%d:\n%%v%[1]d = phi i32 [ %%r%[1]d, %%c%[1]d ], [ -1, %%pad%[1]d ]\ncall void @note(i32 %%v%[1]d)", i)
		g.line("%%h%d = load i32, ptr @hash\ncall i32 (ptr, ...) @printf(ptr @format, i32 %%h%[1]d)\nbr label %%c%d", i, i+1)
	}
	g.line("c%d:\nret i32 0\n}", 4*functions)
	return g.String()
}

func (g *tangle) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

func (g *tangle) let(format string, args ...any) string {
	g.names++
	name := fmt.Sprintf("%%t%d", g.names)
	g.line("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (g *tangle) pick(words string) string {
	all := strings.Fields(words)
	return all[g.IntN(len(all))]
}

func (g *tangle) place() string { return g.pick("%a %a %b %b %c %c %kept %p @g0 @g1") }

func (g *tangle) value() string {
	if g.IntN(4) == 0 {
		return fmt.Sprint(g.IntN(3))
	}
	return g.let("load i32, ptr %s", g.place())
}

func (g *tangle) call() string {
	callee, attr := g.pick("@risky @peek @poke @copied"), ""
	if g.function > 0 && g.IntN(4) == 0 {
		callee = fmt.Sprint("@f", g.IntN(g.function))
	}
	if callee == "@copied" {
		attr = "byval(i32)"
	}
	return fmt.Sprintf("i32 %s(i32 %s, ptr %s %s)", callee, g.value(), attr, g.pick("%kept %p @g0"))
}

func (g *tangle) define() {
	g.blocks = 2 + g.IntN(12)
	g.line("define i32 @f%d(i32 %%x, ptr %%p) personality ptr @__gxx_personality_v0 {", g.function)
	for _, name := range []string{"%a", "%b", "%c", "%kept"} {
		g.line("%s = alloca i32\nstore i32 %s, ptr %[1]s", name, g.pick("%x 0 1"))
	}
	g.line("%%flag = alloca i1\nstore i1 true, ptr %%flag\nbr label %%b0")
	for b := range g.blocks {
		g.line("b%d:", b)
		for range g.IntN(3) {
			g.statement()
		}
		g.terminator(b)
	}
	g.line("b%d:", g.blocks)
	g.line("ret i32 %s", g.let("add i32 %s, %s", g.value(), g.value()))
	g.line("cleanup:\n%%thrown = landingpad { ptr, i32 } cleanup")
	g.line("call void @note(i32 %s)\nresume { ptr, i32 } %%thrown\n}", g.value())
}

func (g *tangle) statement() {
	switch g.IntN(8) {
	case 0, 1:
		g.line("call void @note(i32 %s)", g.value())
	case 2:
		g.line("store i32 %s, ptr %s", g.let("call %s", g.call()), g.place())
	case 3:
		g.line("store i1 %s, ptr %%flag", g.pick("true false"))
	default:
		g.line("store i32 %s, ptr %s", g.let("%s i32 %s, %s", g.pick("add add sub mul xor and or"), g.value(), g.value()), g.place())
	}
}

func (g *tangle) terminator(b int) {
	ahead := func() string { return fmt.Sprintf("label %%b%d", min(b+1+g.IntN(3)*g.IntN(3), g.blocks)) }
	anywhere := func() string { return fmt.Sprintf("label %%b%d", max(b+2-g.IntN(6), 0)%(g.blocks+1)) }
	switch g.IntN(12) {
	case 0, 1:
		g.line("br %s", ahead())
	case 2, 3:
		g.line("br i1 %s, %s, %s", g.let("icmp %s i32 %s, %s", g.pick("eq slt ugt"), g.value(), g.value()), ahead(), ahead())
	case 4:
		g.line("br i1 %s, %s, %s", g.let("load i1, ptr %%flag"), ahead(), ahead())
	case 5:
		g.line("switch i32 %s, %s [ i32 1, %s i32 2, %s ]", g.let("call i32 @next()"), ahead(), anywhere(), anywhere())
	case 6:
		pad := g.pick(fmt.Sprintf("%%cleanup %%catch%d", b))
		result := g.let("invoke %s to label %%after%d unwind label %s", g.call(), b, pad)
		g.line("after%d:\nstore i32 %s, ptr %%a\nbr %s", b, result, ahead())
		g.line("catch%d:", b)
		g.line("call ptr @__cxa_begin_catch(ptr %s)", g.let("extractvalue { ptr, i32 } %s, 0", g.let("landingpad { ptr, i32 } catch ptr null")))
		g.line("call void @__cxa_end_catch()\nbr %s", ahead())
	case 7, 8: // a loop that tests at the top
		g.line("br i1 %s, label %%body%d, %s\nbody%[2]d:", g.let("icmp ne i32 %s, 0", g.let("call i32 @next()")), b, ahead())
		g.statement()
		g.line("br %s", anywhere())
	default:
		g.line("br i1 %s, %s, %s", g.let("icmp ne i32 %s, 0", g.let("call i32 @next()")), anywhere(), ahead())
	}
}
