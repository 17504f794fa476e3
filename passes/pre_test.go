package passes_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"irlab/internal/analysis"
	"irlab/internal/analysis/dataflow"
	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
	"irlab/internal/ir/loopgen"
	"irlab/passes"
)

// The programs guard their divisions by calls that exit and by loops that never end, and their twin
// computations differ in flags.
func TestPREAddsNoFault(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs 300 programs")
	}
	inputs := [][2]int64{{1, 0}, {-100, 0}, {100, 100}, {-100, 100}}
	compared := 0
	for seed := range uint64(testenv.Count("IRLAB_PRE", 300)) {
		j := mustParse(t, loopgen.Arithmetic(seed))
		walkThrough(t, j, "mem2reg", passes.ToEnd)
		var before []string
		for _, input := range inputs {
			before = append(before, outcome(t, j.Module(), input))
		}
		if walkThrough(t, j, "pre", passes.OneMove)["pre"] == 0 {
			continue
		}
		for i, want := range before {
			if want == undefined {
				continue
			}
			compared++
			if got := outcome(t, j.Module(), inputs[i]); got != want {
				t.Fatalf("seed %d, input %v: got %q, want %q", seed, inputs[i], got, want)
			}
		}
	}
	if compared < 300 {
		t.Errorf("only %d runs were compared", compared)
	}
}

const undefined = "undefined"

// outcome runs @f, and returns what it prints and gives. Poison as the result counts as undefined too.
func outcome(t *testing.T, m *ir.Module, input [2]int64) string {
	var out strings.Builder
	options := engine.Options{MaxSteps: 5000}
	options.Stdout = &out
	call := engine.Call{Func: m.Func("f"), Args: []ir.Value{ir.NewInt(ir.I8, input[0]), ir.NewInt(ir.I8, input[1])}}
	result, err := checked.Run(t.Context(), m, call, options)
	fault, _ := errors.AsType[*engine.Fault](err)
	switch {
	case fault != nil && fault.Kind == engine.StepLimit:
		return out.String() + "(runs on)"
	case err != nil, !result.Exited && result.Value.Text() == "poison":
		return undefined
	case result.Exited:
		return out.String() + "(exits)"
	}
	return out.String() + result.Value.Text()
}

func TestPRELengthensNoPathAndLeavesNothingAvailable(t *testing.T) {
	saved := 0
	for seed := range uint64(testenv.Count("IRLAB_PRE", 100)) {
		j := mustParse(t, loopgen.Arithmetic(seed))
		walkThrough(t, j, "mem2reg", passes.ToEnd)
		f := j.Module().Func("f")
		var before []int
		for path := range uint64(20) {
			before = append(before, computationsOnPath(f, path))
		}
		walkThrough(t, j, "pre", passes.ToEnd)
		for path, old := range before {
			now := computationsOnPath(f, uint64(path))
			if now > old {
				t.Fatalf("seed %d: path %d had %d computations, and has %d", seed, path, old, now)
			}
			saved += old - now
		}

		g := analysis.NewCFG(f)
		available := dataflow.NewSolver(dataflow.Available(g), g, dataflow.Natural)
		if err := dataflow.Finish(t.Context(), available); err != nil {
			t.Fatal(err)
		}
		for in, expression := range dataflow.Expressions(f) {
			if in.Op != ir.OpLoad && slices.Contains(available.Facts(dataflow.Point{Block: in.Block()}), expression) {
				t.Fatalf("seed %d: %s is computed where it is available", seed, expression)
			}
		}
	}
	if saved == 0 {
		t.Error("no path was made shorter")
	}
}

// computationsOnPath takes a random path from the entry to the return. A split edge does not change the choices.
func computationsOnPath(f *ir.Func, seed uint64) (count int) {
	random := rand.New(rand.NewPCG(seed, 4))
	for b := f.Entry(); ; {
		for in := range b.Instrs() {
			if in.Op != ir.OpPhi && !in.IsTerminator() {
				count++
			}
		}
		switch next := slices.Collect(b.Succs()); len(next) {
		case 0:
			return count
		case 1:
			b = next[0]
		default:
			b = next[random.IntN(len(next))]
		}
	}
}
