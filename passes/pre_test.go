package passes_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"irlab/internal/analysis"
	"irlab/internal/analysis/dataflow"
	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/loopgen"
	"irlab/passes"
)

// The programs guard their divisions by calls that exit and by loops that never end, and their twin
// computations differ in flags.
func TestPREAddsNoFault(t *testing.T) {
	sound, moves := 0, 0
	for seed := range uint64(testenv.Count("IRLAB_PRE", 300)) {
		j := mustParse(t, loopgen.Arithmetic(seed))
		walkThrough(t, j, "mem2reg", passes.ToEnd)
		want := behaviour(t, j.Module(), 20000)
		made := walkThrough(t, j, "pre", passes.OneMove)["pre"]
		if strings.Trim(strings.TrimSuffix(want, "(runs on)"), "-0123456789\n") != "" {
			continue // the program itself has undefined behaviour
		}
		sound++
		moves += made
		if got := behaviour(t, j.Module(), 20000); got != want {
			t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, got, want)
		}
	}
	if sound < 50 || moves < 200 {
		t.Errorf("only %d programs and %d moves were tried", sound, moves)
	}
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
