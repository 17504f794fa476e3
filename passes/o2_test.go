package passes_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
	"irlab/internal/refine"
	"irlab/passes"
)

// frontEndOnly makes clang write what it would hand to its own -O2.
var frontEndOnly = []string{"-O2", "-fno-strict-aliasing", "-Xclang", "-disable-llvm-passes"}

// withoutGrowth is clang's own -O2, less the passes that trade size for speed.
var withoutGrowth = []string{"-O2", "-fno-strict-aliasing", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops"}

// oldC lets clang accept what the classic benchmarks are written in.
var oldC = []string{"-Wno-implicit-int", "-Wno-implicit-function-declaration", "-Wno-incompatible-pointer-types"}

func applyO2(t testing.TB, text string, options ...string) *ir.Module {
	t.Helper()
	j := mustParse(t, text)
	if _, err := passes.Apply(t.Context(), j, passes.Spec{Pass: "O2", Options: options}); err != nil {
		t.Fatal(err)
	}
	if err := verify.Strict(j.Module()); err != nil {
		t.Fatal(err)
	}
	return j.Module()
}

// executed runs a program on the checked engine, so any undefined behaviour fails the test.
func executed(t testing.TB, m *ir.Module, input string) (output string, instructions uint64) {
	t.Helper()
	var out strings.Builder
	var options engine.Options
	options.Stdout = &out
	options.Stdin = strings.NewReader(input)
	result, err := checked.Run(t.Context(), m, engine.Call{}, options)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), result.Steps
}

func cPrograms(t testing.TB) []string {
	t.Helper()
	small, _ := filepath.Glob(filepath.Join(testenv.Root(t), "bench", "*.c"))
	larger, _ := filepath.Glob("testdata/programs/*.c")
	if len(small) == 0 || len(larger) == 0 {
		t.Fatal("the C programs are missing")
	}
	return append(small, larger...)
}

// againstLLVM returns the instructions that a C program executes after our O2 with some options, divided
// by those after clang's -O2 with no vectorising or unrolling. They must print the same.
func againstLLVM(t testing.TB, path string, debug string, variants ...[]string) (ratios []float64) {
	t.Helper()
	input, _ := os.ReadFile(strings.TrimSuffix(path, ".c") + ".in") // most have none
	optimised := enginetest.Compile(t, "clang-22", path, slices.Concat(oldC, withoutGrowth)...)
	want, theirs := executed(t, mustParse(t, optimised).Module(), string(input))
	text := enginetest.Compile(t, "clang-22", path, slices.Concat(oldC, frontEndOnly, []string{debug})...)
	for _, options := range variants {
		got, ours := executed(t, applyO2(t, text, options...), string(input))
		if got != want {
			t.Errorf("%s prints\n%s\nwant\n%s", path, got, want)
		}
		ratios = append(ratios, float64(ours)/float64(theirs))
	}
	return ratios
}

// BenchmarkO2AgainstLLVM has the goal of 1.05. IRLAB_PROGRAMS names a folder of other C programs to
// measure, each one file, with its standard input in NAME.in if it has any.
func BenchmarkO2AgainstLLVM(b *testing.B) {
	programs := benchmarkPrograms(b)
	for b.Loop() {
		var logs, logsRolled float64
		for _, path := range programs {
			ratios := againstLLVM(b, path, "-g0", nil, []string{"no-unroll"})
			b.ReportMetric(ratios[0], filepath.Base(path))
			logs += math.Log(ratios[0])
			logsRolled += math.Log(ratios[1])
		}
		b.ReportMetric(math.Exp(logs/float64(len(programs))), "geometric-mean")
		b.ReportMetric(math.Exp(logsRolled/float64(len(programs))), "geometric-mean-no-unroll")
	}
}

func benchmarkPrograms(b *testing.B) []string {
	if folder := os.Getenv("IRLAB_PROGRAMS"); folder != "" {
		programs, _ := filepath.Glob(filepath.Join(folder, "*.c"))
		if len(programs) == 0 {
			b.Fatalf("%s has no C programs", folder)
		}
		return programs
	}
	if _, err := os.Stat("/usr/include/stb/stb_image.h"); err != nil {
		testenv.Missing(b, "libstb-dev")
	}
	return append(cPrograms(b), enginetest.File(b, "stb.c"))
}

func TestO2OnCPrograms(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts clang")
	}
	for _, path := range append(cPrograms(t), enginetest.File(t, "language.c")) {
		againstLLVM(t, path, "-g", nil)
	}
}

// TestO2OnCsmith runs each program before and after. IRLAB_CSMITH says how many to try, and
// IRLAB_CSMITH_SEED where to start. IRLAB_CSMITH_FUNCTIONS bounds their size: csmith's own bound is 10,
// which takes several times as long. Those that run for long are passed over, and so are the few that
// are undefined from the start, by a misaligned pointer into a packed struct.
func TestO2OnCsmith(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts csmith and clang")
	}
	t.Chdir(t.TempDir()) // csmith leaves a file behind
	left := testenv.Count("IRLAB_CSMITH", 3)
	functions := strconv.Itoa(testenv.Count("IRLAB_CSMITH_FUNCTIONS", 3))
	passedOver := 0
	defer func() { t.Logf("%d programs were passed over", passedOver) }()
	for seed := testenv.Count("IRLAB_CSMITH_SEED", 1); left > 0; seed++ {
		testenv.Output(t, "", "csmith", "--seed", strconv.Itoa(seed), "--max-funcs", functions, "-o", "random.c")
		// Every other program has !tbaa on its accesses.
		aliasing := []string{"-fno-strict-aliasing", "-fstrict-aliasing"}[seed%2]
		text := enginetest.Compile(t, "clang-19", "random.c", "-O2", aliasing, "-Xclang", "-disable-llvm-passes", "-I/usr/include/csmith")
		var want strings.Builder
		options := engine.Options{MaxSteps: 5_000_000}
		options.Stdout = &want
		if _, err := checked.Run(t.Context(), mustParse(t, text).Module(), engine.Call{}, options); err != nil {
			passedOver++
			continue
		}
		left--
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			if got, _ := executed(t, applyO2(t, text), ""); got != want.String() {
				t.Errorf("it prints %q, want %q", got, &want)
			}
		})
	}
}

func TestO2LeavesOptnoneAlone(t *testing.T) {
	const text = "define i32 @f(i32 %x) noinline optnone {\n  %y = add i32 %x, 0\n  ret i32 %y\n}\n"
	if after := asm.Module(applyO2(t, text)); !strings.Contains(after, "add i32") {
		t.Errorf("it has become\n%s", after)
	}
}

// TestCheckRefutesNoStepOfO2 sets each step's function against what it was before that step.
// IRLAB_STEPPED says how many of the C programs to go through.
func TestCheckRefutesNoStepOfO2(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts clang")
	}
	programs := cPrograms(t)
	verdicts := map[refine.Verdict]int{}
	for _, path := range programs[:min(testenv.Count("IRLAB_STEPPED", 1), len(programs))] {
		j := mustParse(t, enginetest.Compile(t, "clang-19", path, frontEndOnly...))
		forEachStep(t, j, "O2", func(step *passes.Step, before, after string) {
			// A small budget keeps this quick. A step that is not proved within it is tested.
			options := refine.Options{Func: step.Func, Trials: 10, Steps: 200_000, MaxSteps: 100_000}
			reports, err := refine.Modules(t.Context(), before, after, options)
			if err != nil {
				t.Fatalf("%s, %s: %v", path, step.Title, err)
			}
			verdicts[reports[0].Verdict]++
			if d := reports[0].Difference; d != nil {
				t.Errorf("%s, %s: %+v", path, step.Title, d)
			}
		})
	}
	t.Log(verdicts)
	if verdicts[refine.Proved] == 0 {
		t.Error("no step was proved")
	}
}

// forEachStep runs a pass, and gives each step to visit with the module's text before and after it.
func forEachStep(t *testing.T, j *ir.Journal, name string, visit func(step *passes.Step, before, after string)) {
	t.Helper()
	run, err := passes.Start(j, passes.Spec{Pass: name})
	for err == nil && !run.Done() {
		before := asm.Module(j.Module())
		earlier := run
		run, err = run.Advance(t.Context(), passes.OneStep)
		if err != nil {
			break
		}
		// A step that deletes a function leaves nothing to compare.
		for _, step := range run.Since(earlier, 1) {
			if j.Module().Func(step.Func[1:]) != nil {
				visit(step, before, asm.Module(j.Module()))
			}
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}
