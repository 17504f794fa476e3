package refine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
	"irlab/internal/refine"
	"irlab/passes"
)

// This file turns check on irlab's own passes.

func parse(t testing.TB, text string) *ir.Journal {
	t.Helper()
	m, err := asm.ParseString("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return ir.NewJournal(m)
}

func apply(t testing.TB, j *ir.Journal, pipeline string) {
	t.Helper()
	specs, err := passes.Parse(pipeline)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range specs {
		if _, err := passes.Apply(t.Context(), j, spec); err != nil {
			t.Fatal(err)
		}
	}
}

// checkSteps runs a pass, and checks each step that changes a function against the state before it.
func checkSteps(t testing.TB, j *ir.Journal, pass string, o refine.Options, visit func(*passes.Step, refine.Report)) {
	t.Helper()
	run, err := passes.Start(j, passes.Spec{Pass: pass})
	for err == nil && !run.Done() {
		before := asm.Module(j.Module())
		earlier := run
		run, err = run.Advance(t.Context(), passes.OneStep)
		after := asm.Module(j.Module())
		if err != nil || after == before {
			continue
		}
		for _, step := range run.Since(earlier, 1) {
			o.Func = step.Func
			reports, err := refine.Modules(t.Context(), before, after, o)
			if err != nil {
				t.Fatalf("%s: %v", step.Title, err)
			}
			visit(step, reports[0])
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func loops(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/loops.ll")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryStepOfLICMIsProved(t *testing.T) {
	kinds := map[string]bool{}
	checkSteps(t, parse(t, loops(t)), "licm", refine.Options{}, func(step *passes.Step, r refine.Report) {
		if r.Verdict != refine.Proved || !r.Inductive {
			t.Errorf("%s, %s: %s: %s %+v", r.Func, step.Title, r.Verdict, r.Reason, r.Difference)
		}
		for _, move := range step.Moves {
			kinds[move.Kind] = true
		}
	})
	if !kinds["hoist"] || !kinds["sink"] || !kinds["regroup"] {
		t.Errorf("the only kinds of move were %v", kinds)
	}
}

// TestLICMOnTheBenchmarks proves each step on C, as it comes from clang and once it is in SSA form.
func TestLICMOnTheBenchmarks(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts clang")
	}
	steps := 0
	programs, _ := filepath.Glob(filepath.Join(testenv.Root(t), "bench", "*.c"))
	for _, path := range programs {
		text := testenv.Output(t, "", "clang-19", "-S", "-emit-llvm", "-Xclang", "-disable-O0-optnone", "-fno-discard-value-names", "-o", "-", path)
		for _, preparation := range []string{"loop-simplify", "mem2reg,loop-rotate"} {
			j := parse(t, text)
			apply(t, j, preparation)
			checkSteps(t, j, "licm", refine.Options{Trials: 5, MaxSteps: 20_000}, func(step *passes.Step, r refine.Report) {
				steps++
				if r.Verdict != refine.Proved {
					t.Errorf("%s after %s, %s: %s: %s", filepath.Base(path), preparation, step.Title, r.Verdict, r.Reason)
				}
			})
		}
	}
	t.Log(steps, "steps")
	if steps == 0 {
		t.Error("LICM made no move")
	}
}

func TestEveryUnsoundOptionIsRefuted(t *testing.T) {
	options := 0
	for _, pass := range passes.List() {
		for _, option := range pass.Options {
			if !strings.HasPrefix(option.Name, "unsound") {
				continue
			}
			options++
			j := parse(t, loops(t))
			apply(t, j, fmt.Sprintf("%s<%s>", pass.Name, option.Name))
			// Each option has a function named for it. With one test, it is the solver that must find the fault.
			function := "@" + strings.ReplaceAll(strings.TrimPrefix(option.Name, "unsound-"), "-", "_")
			for _, trials := range []int{0, 1} {
				reports, err := refine.Modules(t.Context(), loops(t), asm.Module(j.Module()), refine.Options{Func: function, Trials: trials})
				if err != nil || reports[0].Verdict != refine.Differs {
					t.Errorf("%s, with %d trials: got %+v, %v", option.Name, trials, reports, err)
				}
			}
		}
	}
	if options == 0 {
		t.Error("no pass has an unsound option")
	}
}

// TestOwnPassesOnGeneratedPrograms looks for a fault in a pass, or a false alarm. IRLAB_PROGRAMS
// says how many programs to try, from IRLAB_FIRST_SEED on.
func TestOwnPassesOnGeneratedPrograms(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes many proofs")
	}
	pipeline := strings.Fields("licm mem2reg sroa function-attrs sccp instcombine simplifycfg cse loop-rotate licm gvn dce")
	verdicts := map[refine.Verdict]int{}
	first := testenv.Count("IRLAB_FIRST_SEED", 0)
	for seed := first; seed < first+testenv.Count("IRLAB_PROGRAMS", 1); seed++ {
		j := parse(t, loopgen.Program(uint64(seed)))
		for _, pass := range pipeline {
			before := asm.Module(j.Module())
			apply(t, j, pass)
			reports, err := refine.Modules(t.Context(), before, asm.Module(j.Module()), refine.Options{Trials: 30, Steps: 300_000})
			if err != nil {
				t.Fatalf("seed %d, %s: %v", seed, pass, err)
			}
			for _, r := range reports {
				verdicts[r.Verdict]++
				if r.Difference != nil {
					t.Errorf("seed %d, %s: %+v", seed, pass, r.Difference)
				}
			}
		}
	}
	t.Log(verdicts)
	if verdicts[refine.Proved] == 0 {
		t.Error("nothing was proved")
	}
}

// BenchmarkLICMSteps counts the verdicts on each step of LICM, on programs that are made to trip it.
// IRLAB_PROGRAMS says how many, from IRLAB_FIRST_SEED on.
func BenchmarkLICMSteps(b *testing.B) {
	verdicts := map[refine.Verdict]int{}
	first := testenv.Count("IRLAB_FIRST_SEED", 0)
	for seed := first; seed < first+testenv.Count("IRLAB_PROGRAMS", 3); seed++ {
		j := parse(b, loopgen.Program(uint64(seed)))
		apply(b, j, "loop-simplify")
		checkSteps(b, j, "licm", refine.Options{Trials: 5}, func(step *passes.Step, r refine.Report) {
			verdicts[r.Verdict]++
			if r.Verdict != refine.Proved {
				b.Logf("seed %d, %s: %s: %s", seed, step.Title, r.Verdict, r.Reason)
			}
		})
	}
	for verdict, n := range verdicts {
		b.ReportMetric(float64(n), string(verdict))
	}
}
