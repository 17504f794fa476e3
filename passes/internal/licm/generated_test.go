package licm_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
	"irlab/internal/ir/verify"
	"irlab/passes"
	"irlab/passes/internal/licm"
)

func read(t testing.TB, text string) *ir.Journal {
	t.Helper()
	m, err := asm.ParseString("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return ir.NewJournal(m)
}

// apply runs a pipeline, and returns the run of its last pass.
func apply(t testing.TB, j *ir.Journal, pipeline string) (r *passes.Run) {
	t.Helper()
	specs, err := passes.Parse(pipeline)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range specs {
		r, err = passes.Apply(t.Context(), j, spec)
		if err != nil {
			t.Fatal(err)
		}
	}
	return r
}

// seeds is how many generated programs a test tries. IRLAB_LOOPGEN asks for more.
func seeds(usual uint64) uint64 {
	if n, err := strconv.ParseUint(os.Getenv("IRLAB_LOOPGEN"), 10, 64); err == nil {
		return n
	}
	return usual
}

func TestLLVMSeesNoDifference(t *testing.T) {
	for seed := range seeds(4) {
		text := loopgen.Program(seed)
		want := testenv.Output(t, text, "lli-19", "-O0")
		for _, pipeline := range []string{"licm", "mem2reg,licm", "mem2reg,loop-rotate,licm"} {
			j := read(t, text)
			apply(t, j, pipeline)
			// lli verifies what it is given.
			if got := testenv.Output(t, asm.Module(j.Module()), "lli-19", "-O0"); got != want {
				t.Errorf("seed %d, %s: the output changed", seed, pipeline)
			}
		}
	}
}

func TestEveryMoveVerifies(t *testing.T) {
	for seed := range seeds(6) {
		for _, spec := range []passes.Spec{
			{Pass: "licm"}, {Pass: "mem2reg"},
			{Pass: "licm", Options: []string{"unsound-invariant-operands", "unsound-named-memory", "unsound-store-to-exit"}},
			{Pass: "licm", Options: []string{"unsound-dominates-exits", "unsound-same-pointer", "unsound-stale-load"}},
		} {
			r, err := passes.Start(read(t, loopgen.Program(seed)), spec)
			for err == nil && !r.Done() {
				r, err = r.Advance(t.Context(), passes.OneMove)
				if err == nil && r.Func() != nil {
					err = verify.CheckFunc(r.Func())
				}
			}
			if err != nil {
				t.Fatalf("seed %d, %v: %v", seed, spec, err)
			}
		}
	}
}

func TestEachOptionKeepsTheModuleValid(t *testing.T) {
	for _, option := range licm.Pass.Options {
		for seed := range seeds(12) {
			j := read(t, loopgen.Program(seed))
			apply(t, j, "mem2reg,licm<"+option.Name+">")
			if err := verify.Check(j.Module()); err != nil {
				t.Fatalf("seed %d, %s: %v", seed, option.Name, err)
			}
		}
	}
}

func TestDebugInfoChangesNoCounter(t *testing.T) {
	programs, err := filepath.Glob(filepath.Join(testenv.Root(t), "bench", "*.c"))
	if err != nil || len(programs) == 0 {
		t.Fatalf("no programs: %v", err)
	}
	for i, program := range programs {
		clang := []string{"clang-19", "clang-14"}[i%2] // records, and the older intrinsics
		var counters [2][]passes.Counter
		for k, level := range []string{"-g0", "-g"} {
			j := read(t, testenv.Output(t, "", clang, level, "-S", "-emit-llvm", "-Xclang", "-disable-O0-optnone", "-o", "-", program))
			counters[k] = apply(t, j, "licm,mem2reg,loop-rotate,licm").Counters()
			if err := verify.Strict(j.Module()); err != nil {
				t.Errorf("%s %s: %v", program, level, err)
			}
		}
		if !slices.Equal(counters[0], counters[1]) {
			t.Errorf("%s: %v without -g, %v with it", program, counters[0], counters[1])
		}
	}
}

func TestASecondRunFindsNothing(t *testing.T) {
	for seed := range seeds(50) {
		j := read(t, loopgen.Program(seed))
		apply(t, j, "licm")
		if n := apply(t, j, "licm").Moves(); n > 0 {
			t.Errorf("seed %d: %d moves were left", seed, n)
		}
	}
}

// TestWhyAgreesWithThePass asks about every instruction once the pass is done: none may be said to
// be able to leave, and each answer must be worded properly.
func TestWhyAgreesWithThePass(t *testing.T) {
	for seed := range seeds(4) {
		j := read(t, loopgen.Program(seed))
		r := apply(t, j, "licm")
		for f := range j.Module().Definitions() {
			for in := range f.Instrs() {
				reasons, err := passes.Explain(j, r.Spec(), in)
				if err != nil {
					t.Fatal(err)
				}
				for _, reason := range reasons {
					text := reason.Why + strings.Join(reason.Details, "\n") + "\n" + reason.Cure
					for _, bad := range []string{"can leave", "will be", "%!", "%?", "at all: \n", "path  "} {
						if strings.Contains(text, bad) {
							t.Fatalf("seed %d, %s: %s", seed, asm.Brief(in), text)
						}
					}
				}
			}
		}
	}
}

// TestNoIdleCure asks about instructions that nothing on offer would free.
func TestNoIdleCure(t *testing.T) {
	for name, body := range map[string]string{
		"rotated already":     "br label %loop; loop:; br i1 %c, label %done, label %latch; latch:; %x = udiv i32 1, %n; store i32 %x, ptr %p; br i1 %c, label %loop, label %done",
		"switch at the top":   "br label %loop; loop:; switch i32 %n, label %done [i32 1, label %latch]; latch:; %x = udiv i32 1, %n; store i32 %x, ptr %p; br label %loop",
		"one argument":        "%q = getelementptr i8, ptr %p, i32 %n; br label %loop; loop:; %x = load i32, ptr %q; store i32 %x, ptr %p; br i1 %c, label %loop, label %done",
		"argument given away": "br label %loop; loop:; %x = load i32, ptr %p; call void @use(ptr %p, i32 %x); br i1 %c, label %loop, label %done",
		"variable given away": "%s = alloca ptr; call void @use(ptr %s, i32 0); %q = load ptr, ptr %s; br label %loop; loop:; %x = load i32, ptr %q; store i32 %x, ptr @g; br i1 %c, label %loop, label %done",
		"indirect entry":      "indirectbr ptr %p, [label %loop, label %done]; loop:; %x = mul i32 %n, %n; store i32 %x, ptr @g; br i1 %c, label %loop, label %done",
		"indirect exit":       "br i1 %c, label %pre, label %done; pre:; br label %loop; loop:; %x = load i32, ptr @g; store i32 %x, ptr @g; indirectbr ptr %p, [label %loop, label %done]",
	} {
		j := read(t, "@g = global i32 0\ndeclare void @use(ptr, i32)\ndefine void @f(ptr %p, i32 %n, i1 %c) {\n"+strings.ReplaceAll(body, ";", "\n")+"\ndone:\nret void\n}")
		reasons, err := passes.Explain(j, passes.Spec{Pass: "licm"}, j.Module().Func("f").Lookup("x").(*ir.Instr))
		if err != nil || len(reasons) != 1 || reasons[0].Cure != "" || strings.Contains(reasons[0].Why, "can leave") {
			t.Errorf("%s: %+v, %v", name, reasons, err)
		}
	}
}
