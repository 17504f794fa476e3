package passes_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir/asm"
	"irlab/internal/refine"
	"irlab/passes"
)

// A counted writes one function of loops that count, in every way that they can: up and down, by any
// step, to any kind of bound, with and without flags. Many of them wrap round, overflow or never end.
// Its numbers are small, so that a few inputs reach those cases.
type counted struct {
	tangle
	loops int
}

func countedProgram(seed uint64) string {
	g := &counted{tangle: tangle{Rand: rand.New(rand.NewPCG(seed, 3))}}
	g.line("declare void @note(i64)\ndeclare void @touch(ptr readnone)")
	g.line("define i32 @f(i8 %s %%a, i8 %s %%n, i1 %%c, ptr noundef %%p) {\nentry:", g.maybe("noundef"), g.maybe("noundef"))
	g.line("%%sum = alloca i32\n%%i0 = alloca i8\n%%i1 = alloca i8\n%%other = alloca i8")
	g.line("store i32 0, ptr %%sum\nstore i8 %s, ptr %%other", g.pick("%a 3"))
	g.loop(0)
	last := g.let("sext i8 %s to i32", g.let("load i8, ptr %s", g.pick("%i0 %other")))
	total := g.let("add i32 %s, %s", g.let("load i32, ptr %%sum"), last)
	g.line("ret i32 %s\nearly:\nret i32 %s\n}", g.pick(total+" "+total+" 0"), "-1")
	return g.String()
}

func (g *counted) maybe(word string) string { return []string{"", word}[g.IntN(2)] }

func (g *counted) flags() string { return strings.TrimPrefix(g.pick("- - -nsw -nsw -nuw"), "-") }

func (g *counted) loop(depth int) {
	g.loops++
	id := g.loops
	counter := fmt.Sprint("%i", depth)
	step := g.pick("1 1 1 1 2 3 -1 -1 -2 %a")
	pred := g.pick("slt slt slt ult ult sle ule ne sgt")
	start := g.pick("0 0 1 %a 120")
	bound := g.pick("%n %n %n 4 7 127")
	if step[0] == '-' {
		pred = g.pick("sgt sgt ugt sge uge ne slt")
		start, bound = bound, start
	}
	test := func() {
		g.line("br i1 %s, label %%body%d, label %%done%[2]d", g.let("icmp %s i8 %s, %s", pred, g.let("load i8, ptr %s", counter), bound), id)
	}
	testsFirst := g.IntN(2) == 0
	g.line("store i8 %s, ptr %s\nbr label %%head%d\nhead%[3]d:", start, counter, id)
	if testsFirst {
		test()
	} else {
		g.line("br label %%body%d", id)
	}
	g.line("body%d:", id)
	for range 1 + g.IntN(3) {
		g.statement(counter, depth)
	}
	g.line("store i8 %s, ptr %s", g.let("add %s i8 %s, %s", g.flags(), g.let("load i8, ptr %s", counter), step), counter)
	if testsFirst {
		g.line("br label %%head%d", id)
	} else {
		test()
	}
	g.line("done%d:", id)
}

// derived returns a value of a type, computed from a counter.
func (g *counted) derived(counter, to string) string {
	v := g.let("load i8, ptr %s", counter)
	if g.IntN(3) == 0 {
		v = g.let("%s %s i8 %s, %s", g.pick("add sub mul"), g.flags(), v, g.pick("1 3 %a"))
	}
	v = g.let("%s i8 %s to %s", g.pick("sext sext zext"), v, to)
	for range g.IntN(3) {
		v = g.let("%s %s %s %s, %s", g.pick("add sub mul mul shl"), g.flags(), to, v, g.pick("1 2 3 12"))
	}
	return v
}

func (g *counted) statement(counter string, depth int) {
	g.names++
	label := g.names
	switch g.IntN(11) {
	case 0, 1:
		g.line("call void @note(i64 %s)", g.derived(counter, "i64"))
	case 2:
		g.line("call void @touch(ptr %s)", g.let("getelementptr i32, ptr %%p, i64 %s", g.derived(counter, "i64")))
	case 3:
		g.line("store i8 %s, ptr %%other", g.let("add %s i8 %s, %s", g.flags(), g.let("load i8, ptr %%other"), g.pick("1 3 4 %n")))
	case 4:
		g.line("br i1 %%c, label %%then%d, label %%join%[1]d\nthen%[1]d:", label)
		g.statement(counter, depth)
		g.line("br label %%join%d\njoin%[1]d:", label)
	case 5:
		g.line("switch i8 %%a, label %%join%d [ i8 1, label %%then%[1]d i8 0, label %%early ]\nthen%[1]d:", label)
		g.statement(counter, depth)
		g.line("br label %%join%d\njoin%[1]d:", label)
	case 6:
		g.line("br i1 %s, label %%early, label %%join%d\njoin%[2]d:", g.let("icmp eq i8 %s, %s", g.let("load i8, ptr %s", counter), g.pick("%a 5")), label)
	case 7:
		if depth == 0 {
			g.loop(1)
		}
	default:
		g.line("store i32 %s, ptr %%sum", g.let("add %s i32 %s, %s", g.flags(), g.let("load i32, ptr %%sum"), g.derived(counter, "i32")))
	}
}

// recursiveProgram writes a function that calls itself in two places, with something or nothing left to do.
func recursiveProgram(seed uint64) string {
	g := &counted{tangle: tangle{Rand: rand.New(rand.NewPCG(seed, 4))}}
	g.line("define i8 @f(i8 %%n, i8 %%x, ptr %%p) {\nentry:\n%%slot = alloca i8\nstore i8 %%x, ptr %%slot")
	g.line("%%low = and i8 %%n, 7\nswitch i8 %%low, label %%arm0 [ i8 0, label %%base i8 3, label %%arm1 ]")
	var entries []string
	for arm := range 2 {
		g.line("arm%d:", arm)
		v := g.let("call i8 @f(i8 %s, i8 %s, ptr %s)", g.let("sub i8 %%low, 1"), g.pick("%x %n 5"), g.pick("%p %p %p %p %p %slot"))
		if g.IntN(3) > 0 {
			v = g.let("%s i8 %s, %s", strings.ReplaceAll(g.pick("add add_nsw mul_nsw xor and sub"), "_", " "), v, g.pick("%n %x 3"))
		}
		if g.IntN(2) == 0 {
			g.line("ret i8 %s", v)
		} else {
			g.line("br label %%out")
			entries = append(entries, fmt.Sprintf("[ %s, %%arm%d ]", v, arm))
		}
	}
	g.line("base:\n%%v = load i8, ptr %s\nbr label %%out", g.pick("%p %slot"))
	g.line("out:\n%%r = phi i8 %s\nret i8 %%r\n}", strings.Join(append(entries, "[ %v, %base ]"), ", "))
	return g.String()
}

// refines runs a pipeline a move at a time, has check compare the result, and adds up the counters.
func refines(t *testing.T, text, pipeline string, counters map[string]int) {
	t.Helper()
	j := mustParse(t, text)
	walkThrough(t, j, "mem2reg", passes.ToEnd)
	before := asm.Module(j.Module())
	start := j.Mark()
	walkThrough(t, j, pipeline, passes.OneMove)
	after := asm.Module(j.Module())

	j.Rollback(start)
	specs, _ := passes.Parse(pipeline)
	for _, spec := range specs {
		run, err := passes.Apply(t.Context(), j, spec)
		if err != nil {
			t.Fatal(err)
		}
		for _, counter := range run.Counters() {
			counters[counter.Name] += counter.Value
		}
	}
	if asm.Module(j.Module()) != after {
		t.Errorf("%s gives another result after an undo", pipeline)
	}
	if after == before {
		return
	}
	reports, err := refine.Modules(t.Context(), before, after, refine.Options{Func: "@f", Trials: 30, Steps: 500, MaxSteps: 4000})
	if err != nil {
		t.Fatal(err)
	}
	if d := reports[0].Difference; d != nil {
		t.Fatalf("%s: %+v\n%s\n%s", pipeline, d, before, after)
	}
}

// IRLAB_COUNTED asks for more programs.
func TestCheckRefutesNoLoopPass(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes some seconds")
	}
	pipelines := []string{
		"indvars<all-exit-values;reduce-addresses>,dce,loop-deletion",
		"loop-rotate,simplifycfg,loop-simplify,indvars<no-widen>,dce,indvars,loop-deletion",
		"loop-unroll<factor=3>",
		"loop-unswitch,loop-unroll,reg2mem",
	}
	counters := map[string]int{}
	for seed := range uint64(testenv.Count("IRLAB_COUNTED", 30)) {
		for _, pipeline := range pipelines {
			refines(t, countedProgram(seed), pipeline, counters)
		}
		refines(t, recursiveProgram(seed), "tailcallelim", counters)
	}
	t.Log(counters)
	for _, name := range []string{"indvars", "loop-unroll", "loop-unswitch", "loop-deletion", "tailcallelim", "reg2mem"} {
		for _, counter := range passes.Counters(name) {
			if counters[counter.Name] == 0 {
				t.Errorf("no program made %s count", counter.Name)
			}
		}
	}
}

// LLVM judges the loop passes on clang's output: opt the debug info, and lli what is printed.
func TestLoopPassesOnCompiledPrograms(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts clang")
	}
	const pipeline = "sroa,instcombine,simplifycfg,tailcallelim,inline,loop-rotate,licm,loop-unswitch,loop-simplify," +
		"indvars<all-exit-values;reduce-addresses>,loop-deletion,loop-unroll,loop-unroll<factor=3>,reg2mem"
	for _, file := range []string{"exceptions.cpp", "jumps.c", "programs/boards.c", "programs/trees.c"} {
		text := testenv.Output(t, "", "clang-19", "-g", "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-", "testdata/"+file)
		j := mustParse(t, text)
		walkThrough(t, j, pipeline, passes.ToEnd)
		judged := testenv.Output(t, asm.Module(j.Module()), "opt-19", "-S", "-passes=verify")
		if !strings.Contains(judged, "#dbg_value") {
			t.Errorf("%s: the debug info is lost or invalid", file)
		}
		if got, want := testenv.Output(t, judged, "lli-19", "-O0"), testenv.Output(t, text, "lli-19", "-O0"); got != want {
			t.Errorf("%s prints\n%s\nwant\n%s", file, got, want)
		}
	}
}
