package passes_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"irlab/internal/analysis"
	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/libc"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
	"irlab/internal/ir/verify"
	"irlab/passes"
)

var supportingPasses = []string{
	"pre",
	"loop-simplify", "loop-rotate", "lcssa", "sccp", "cse", "dce", "simplifycfg", "inline<threshold=90>", "function-attrs",
	"inferattrs", "sroa", "instcombine", "reassociate", "gvn", "dse", "adce", "jump-threading", "sink", "loop-idiom",
	"simplifycfg<make-switches>", "indvars", "loop-unroll", "loop-unroll<factor=2>", "loop-unswitch", "loop-deletion", "tailcallelim", "reg2mem",
}

const wholePipeline = "mem2reg,inline<ignore-noinline>,function-attrs,sccp,simplifycfg,loop-rotate,lcssa,licm,cse,dce,simplifycfg"

func mustParse(t testing.TB, text string) *ir.Journal {
	t.Helper()
	m, err := asm.ParseString("test", text)
	if err != nil {
		t.Fatal(err)
	}
	return ir.NewJournal(m)
}

// walkThrough runs a pipeline by strides, verifies after each, and returns how many moves each pass made.
func walkThrough(t testing.TB, j *ir.Journal, pipeline string, stride passes.Stride) map[string]int {
	t.Helper()
	specs, err := passes.Parse(pipeline)
	if err != nil {
		t.Fatal(err)
	}
	moves := map[string]int{}
	for _, spec := range specs {
		run, err := passes.Start(j, spec)
		for err == nil && !run.Done() {
			if run, err = run.Advance(t.Context(), stride); err == nil {
				err = verify.Strict(j.Module())
			}
		}
		if err != nil {
			t.Fatalf("%s in %s: %v", spec.Pass, pipeline, err)
		}
		moves[spec.Pass] += run.Moves()
	}
	return moves
}

// tangles is how many random programs to try; IRLAB_TANGLES asks for more.
func tangles(usual int) int {
	if n, err := strconv.Atoi(os.Getenv("IRLAB_TANGLES")); err == nil {
		return n
	}
	return usual
}

func shuffledPipeline(seed uint64) string {
	order := slices.Clone(supportingPasses)
	rand.New(rand.NewPCG(seed, 1)).Shuffle(len(order), func(i, k int) { order[i], order[k] = order[k], order[i] })
	return "mem2reg," + strings.Join(order, ",")
}

func TestTanglesVerifyAfterEveryMove(t *testing.T) {
	total := map[string]int{}
	for seed := range uint64(tangles(20)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			j := mustParse(t, tangledProgram(seed, 3))
			before := asm.Module(j.Module())
			for name, n := range walkThrough(t, j, shuffledPipeline(seed), passes.OneMove) {
				total[name] += n
			}
			stepped := asm.Module(j.Module())
			if j.Rollback(0); asm.Module(j.Module()) != before {
				t.Error("undoing the passes does not bring the module back")
			}
			if walkThrough(t, j, shuffledPipeline(seed), passes.ToEnd); asm.Module(j.Module()) != stepped {
				t.Error("a second run, after an undo, gives another result")
			}
		})
	}
	for name, n := range total {
		// Those need arrays, libc, counters, invariant conditions or recursion.
		if n == 0 && !slices.Contains([]string{"sroa", "loop-idiom", "inferattrs", "indvars", "loop-unswitch", "loop-deletion", "tailcallelim"}, name) {
			t.Errorf("%s never moved", name)
		}
	}
}

func TestTanglesKeepTheirOutput(t *testing.T) {
	lli := testenv.Tool(t, "lli-19")
	for seed := range uint64(tangles(2)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			text := tangledProgram(seed, 25)
			j := mustParse(t, text)
			walkThrough(t, j, shuffledPipeline(seed)+",licm", passes.ToEnd)
			if testenv.Output(t, asm.Module(j.Module()), lli, "-O0") != testenv.Output(t, text, lli, "-O0") {
				t.Errorf("%s changes the output", shuffledPipeline(seed))
			}
		})
	}
}

// TestGeneratedLoopsKeepTheirOutput also lets LLVM optimise the result, which acts on the attributes that were inferred.
// The checked engine judges, since LLVM's code generator may put a division before a call that exits.
func TestGeneratedLoopsKeepTheirOutput(t *testing.T) {
	opt := testenv.Tool(t, "opt-19")
	output := func(text string) string {
		var out strings.Builder
		if _, err := checked.Run(t.Context(), mustParse(t, text).Module(), engine.Call{}, engine.Options{Options: libc.Options{Stdout: &out}}); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	for seed := range uint64(tangles(3)) {
		text := loopgen.Program(seed)
		j := mustParse(t, text)
		walkThrough(t, j, []string{wholePipeline, "mem2reg,function-attrs,loop-rotate,licm,cse,dce"}[seed%2], passes.ToEnd)
		exploited := testenv.Output(t, asm.Module(j.Module()), opt, "-S", "-passes=function(gvn,dse,loop-mssa(licm),adce)")
		if output(exploited) != output(text) {
			t.Errorf("seed %d: the output has changed", seed)
		}
	}
}

func TestLoopForms(t *testing.T) {
	for seed := range uint64(tangles(60)) {
		j := mustParse(t, tangledProgram(seed, 4))
		walkThrough(t, j, "mem2reg,"+[]string{"", "loop-rotate,"}[seed%2]+"loop-simplify,lcssa", passes.ToEnd)
		for f := range j.Module().Definitions() {
			for _, l := range analysis.NewCFG(f).Loops().All {
				if flaw := loopFlaw(l); flaw != "" {
					t.Errorf("seed %d: loop %s of %s %s", seed, ir.Ref(l.Header), ir.Ref(f), flaw)
				}
			}
		}
	}
}

func loopFlaw(l *analysis.Loop) string {
	switch {
	case l.Preheader() == nil:
		return "has no preheader"
	case len(l.Latches) != 1:
		return "has several latches"
	case slices.ContainsFunc(l.Exits(), func(exit *ir.Block) bool { return l.SharedWith(exit) != nil }):
		return "shares an exit"
	}
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			if slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return !l.Contains(u.Block()) && l.CFG().Reachable(u.Block()) }) {
				return "leaks " + ir.Ref(in)
			}
		}
	}
	return ""
}

// TestCompiledPrograms has LLVM judge the whole pipeline on clang's output, with debug info as
// intrinsics and as records. opt only warns of broken debug info, and strips it.
func TestCompiledPrograms(t *testing.T) {
	opt, lli := testenv.Tool(t, "opt-19"), testenv.Tool(t, "lli-19")
	for _, c := range []struct{ clang, file, flags string }{
		{"clang-19", "testdata/exceptions.cpp", "-g -O0 -Xclang -disable-O0-optnone"},
		{"clang-19", "testdata/exceptions.cpp", "-g -O1 -Xclang -disable-llvm-passes"},
		{"clang-19", "testdata/jumps.c", "-g -O1 -Xclang -disable-llvm-passes"},
		{"clang-14", "testdata/jumps.c", "-g -O0 -Xclang -disable-O0-optnone"},
	} {
		t.Run(c.clang+" "+filepath.Base(c.file)+" "+c.flags, func(t *testing.T) {
			text := testenv.Output(t, "", testenv.Tool(t, c.clang), append(strings.Fields(c.flags), "-S", "-emit-llvm", "-o", "-", c.file)...)
			j := mustParse(t, text)
			if moves := walkThrough(t, j, wholePipeline, passes.ToEnd); moves["inline"] == 0 || moves["loop-rotate"] == 0 {
				t.Errorf("too little was done: %v", moves)
			}
			judged := testenv.Output(t, asm.Module(j.Module()), opt, "-S", "-passes=verify")
			if !strings.Contains(judged, "inlinedAt") || !strings.Contains(judged, "#dbg_value") {
				t.Error("the debug info is lost or invalid")
			}
			if got, want := testenv.Output(t, judged, lli, "-O0"), testenv.Output(t, text, lli, "-O0"); got != want {
				t.Errorf("the output is\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestInliningKeepsNamesShort(t *testing.T) {
	name := func(n int) string { return fmt.Sprint("@", strings.Repeat("mangled", 200), n) }
	text := "define void " + name(0) + "() {\nentry:\nbr label %next\nnext:\nret void\n}\n"
	for n := range 3 {
		text += "define void " + name(n+1) + "() {\nentry:\ncall void " + name(n) + "()\nret void\n}\n"
	}
	j := mustParse(t, text)
	if moves := walkThrough(t, j, "inline", passes.ToEnd); moves["inline"] != 3 {
		t.Fatalf("moves: %v", moves)
	}
	for v := range j.Module().Func(name(3)[1:]).Locals() {
		if len(v.Name()) > 1024 {
			t.Errorf("a name has %d bytes, which LLVM refuses", len(v.Name()))
		}
	}
}

// Cases that fall through to each other are a chain of empty blocks, each with an edge from the switch.
func TestFallingThroughTakesLinearEdits(t *testing.T) {
	const n = 1000
	var cases, blocks strings.Builder
	for i := range n {
		fmt.Fprintf(&cases, "i32 %d, label %%c%[1]d\n", i)
		fmt.Fprintf(&blocks, "c%d:\nbr label %%c%d\n", i, i+1)
	}
	j := mustParse(t, fmt.Sprintf("define void @f(i32 %%x) {\nswitch i32 %%x, label %%c0 [\n%s]\n%sc%d:\nret void\n}", &cases, &blocks, n))
	if _, err := passes.Apply(t.Context(), j, passes.Spec{Pass: "simplifycfg"}); err != nil {
		t.Fatal(err)
	}
	if left, edits := len(j.Module().Func("f").Blocks()), len(j.Since(0)); left != 1 || edits > 30*n {
		t.Errorf("%d blocks are left, after %d edits", left, edits)
	}
}

func TestInliningThatWouldExplodeIsRefusedAtOnce(t *testing.T) {
	var text strings.Builder
	text.WriteString("define void @f0() alwaysinline {\nret void\n}\n")
	for i := range 300 {
		fmt.Fprintf(&text, "define void @f%d() alwaysinline {\ncall void @f%d()\ncall void @f%[2]d()\nret void\n}\n", i+1, i)
	}
	j := mustParse(t, text.String())
	_, err := passes.Apply(t.Context(), j, passes.Spec{Pass: "inline"})
	if err == nil || !strings.Contains(err.Error(), "inlining would add") || len(j.Since(0)) > 0 {
		t.Errorf("got %v, after %d edits", err, len(j.Since(0)))
	}
}
