package loopgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const arithmeticPrelude = `@g = global i8 5
@fuel = global i32 25
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare void @exit(i32)
declare i8 @llvm.smin.i8(i8, i8)
declare i8 @llvm.smax.i8(i8, i8)
declare i8 @llvm.umin.i8(i8, i8)

define void @touch(i8 %x) {
  store i8 %x, ptr @g
  %wide = sext i8 %x to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %wide)
  ret void
}

define void @guard(i8 %x) {
  %zero = icmp eq i8 %x, 0
  br i1 %zero, label %quit, label %fine
quit:
  call void @exit(i32 0)
  unreachable
fine:
  ret void
}

define i1 @again() {
  %fuel = load i32, ptr @fuel
  %less = sub i32 %fuel, 1
  store i32 %less, ptr @fuel
  %some = icmp sgt i32 %fuel, 0
  ret i1 %some
}
`

// Arithmetic returns a module whose @f computes on bytes, in a random graph that may be irreducible.
// Its variables are allocas, and its @main calls it a few times. Unlike a [Program], it may divide by
// zero, branch on poison, call exit, or loop for ever.
func Arithmetic(seed uint64) string {
	g := &arithmetic{Rand: rand.New(rand.NewPCG(seed, 3))}
	g.WriteString(arithmeticPrelude)
	g.blocks = 3 + g.IntN(10)
	// Two expressions of the arguments turn up again and again, so that some are redundant.
	g.division = g.pick("sdiv udiv srem urem") + " i8 %x, %y"
	g.favourite = g.pick("add sub mul")
	g.line("define i8 @f(i8 %%x, i8 %%y) {\nentry:")
	for _, variable := range []string{"%a", "%b", "%c"} {
		g.line("%s = alloca i8\nstore i8 %s, ptr %[1]s", variable, g.pick("%x 0 1 "+g.constant()))
	}
	g.line("br label %%b0")
	for b := range g.blocks {
		g.line("b%d:", b)
		for range g.IntN(4) {
			g.statement()
		}
		g.terminator(b)
	}
	g.line("b%d:", g.blocks)
	g.line("ret i8 %s\n}", g.let("xor i8 %s, %s", g.value(), g.expression()))

	g.line("define i32 @main() {")
	for range 6 {
		g.line("store i32 25, ptr @fuel")
		g.line("call void @touch(i8 %s)", g.let("call i8 @f(i8 %s, i8 %s)", g.constant(), g.constant()))
	}
	g.line("ret i32 0\n}")
	return g.String()
}

type arithmetic struct {
	strings.Builder
	*rand.Rand
	names, blocks int
	division      string // of %x by %y
	favourite     string // another opcode for those two
}

func (g *arithmetic) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

func (g *arithmetic) let(format string, args ...any) string {
	g.names++
	name := fmt.Sprintf("%%t%d", g.names)
	g.line("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (g *arithmetic) pick(words string) string {
	all := strings.Fields(words)
	return all[g.IntN(len(all))]
}

func (g *arithmetic) constant() string {
	if g.IntN(3) == 0 {
		return fmt.Sprint(g.IntN(256) - 128)
	}
	return g.pick("0 1 1 2 3 4 7 10 -1 -2 127 -128")
}

func (g *arithmetic) place() string { return g.pick("%a %a %b %b %c %c @g") }

func (g *arithmetic) value() string {
	switch g.IntN(8) {
	case 0, 1:
		return g.constant()
	case 2:
		return g.pick("%x %y")
	}
	return g.let("load i8, ptr %s", g.place())
}

func (g *arithmetic) condition() string {
	compared := g.let("icmp %s i8 %s, %s", g.pick("eq ne slt sle sgt sge ult ule ugt uge"), g.value(), g.pick(g.value()+" "+g.constant()))
	if g.IntN(5) == 0 {
		return g.let("%s i1 %s, %s", g.pick("and or xor"), compared, g.condition())
	}
	return compared
}

// withFlags sometimes gives an opcode a flag that it may have.
func (g *arithmetic) withFlags(opcode string) string {
	if strings.Contains("add sub mul shl", opcode) && g.IntN(3) == 0 {
		return opcode + " " + g.pick("nsw nsw nuw")
	}
	return opcode
}

func (g *arithmetic) expression() string {
	switch g.IntN(14) {
	case 0:
		return g.let("%s", g.division)
	case 1, 2, 3:
		computed := g.let("%s i8 %%x, %%y", g.withFlags(g.favourite))
		return g.pick(computed + " " + g.let("xor i8 %s, 1", computed))
	case 4:
		return g.let("select i1 %s, i8 %s, i8 %s", g.condition(), g.value(), g.value())
	case 5:
		wide := g.let("%s i8 %s to i32", g.pick("sext zext"), g.value())
		return g.let("trunc i32 %s to i8", g.let("%s i32 %s, %s", g.pick("add mul sub"), wide, g.constant()))
	case 6:
		return g.let("call i8 @llvm.%s.i8(i8 %s, i8 %s)", g.pick("smin smax umin"), g.value(), g.value())
	case 7:
		return g.let("%s i8 %s, %s", g.withFlags(g.pick("shl lshr ashr")), g.value(), g.let("and i8 %s, 7", g.value()))
	case 8:
		return g.let("%s i8 %s, %s", g.pick("sdiv udiv srem urem"), g.value(), g.let("or i8 %s, %s", g.value(), g.pick("1 2 4")))
	case 9:
		return g.let("freeze i8 %s", g.expression())
	}
	return g.let("%s i8 %s, %s", g.withFlags(g.pick("add add sub mul and or xor")), g.value(), g.value())
}

func (g *arithmetic) statement() {
	switch g.IntN(10) {
	case 0:
		g.line("call void @touch(i8 %s)", g.expression())
	case 1:
		g.line("call void @guard(i8 %%y)")
		g.let("%s", g.division)
	case 2, 3: // a counter
		variable := g.place()
		g.line("store i8 %s, ptr %s", g.let("%s i8 %s, %s", g.withFlags("add"), g.let("load i8, ptr %s", variable), g.pick("1 2 -1")), variable)
	default:
		g.line("store i8 %s, ptr %s", g.expression(), g.place())
	}
}

func (g *arithmetic) terminator(b int) {
	ahead := func() string { return fmt.Sprintf("label %%b%d", min(b+1+g.IntN(2)*g.IntN(4), g.blocks)) }
	behind := func() string { return fmt.Sprintf("label %%b%d", max(b-g.IntN(4), 0)) }
	switch g.IntN(12) {
	case 0:
		g.line("br %s", ahead())
	case 1:
		g.line("switch i8 %s, %s [ i8 0, %s i8 1, %s i8 -128, %s ]", g.value(), ahead(), ahead(), ahead(), ahead())
	case 2: // the division is safe, since the loop runs for ever if the divisor is zero
		g.line("br label %%wait%d\nwait%[1]d:", b)
		g.line("br i1 %s, label %%wait%d, label %%safe%[2]d\nsafe%[2]d:", g.let("icmp eq i8 %%y, 0"), b)
		g.let("%s", g.division)
		g.line("br %s", ahead())
	case 3, 4:
		g.line("br i1 %s, %s, %s", g.let("call i1 @again()"), behind(), ahead())
	case 5, 6:
		g.line("br i1 %s, %s, %s", g.let("and i1 %s, %s", g.let("call i1 @again()"), g.condition()), behind(), ahead())
	default:
		g.line("br i1 %s, %s, %s", g.condition(), ahead(), ahead())
	}
}
