package passes_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
	"irlab/passes"
)

// behaviour runs a program on the checked engine, and returns what it printed and how it ended.
func behaviour(t testing.TB, m *ir.Module, maxSteps uint64) string {
	t.Helper()
	var out strings.Builder
	options := engine.Options{MaxSteps: maxSteps}
	options.Stdout = &out
	_, err := checked.Run(t.Context(), m, engine.Call{}, options)
	var fault *engine.Fault
	switch {
	case errors.As(err, &fault) && fault.Kind == engine.StepLimit:
		return out.String() + "(runs on)"
	case err != nil:
		return out.String() + err.Error()
	}
	return out.String()
}

// randomPipeline draws from every pass that there is, so a new one is tried without being named here.
func randomPipeline(seed uint64, length int) string {
	random := rand.New(rand.NewPCG(seed, 2))
	all := passes.List()
	names := []string{"mem2reg"}
	for len(names) < length {
		if name := all[random.IntN(len(all))].Name; name != "regalloc" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

func TestHazardsKeepTheirBehaviour(t *testing.T) {
	for seed := range uint64(testenv.Count("IRLAB_HAZARDS", 60)) {
		h := loopgen.Hazards(seed)
		// linked runs a copy of the module with the linker's choice of @hook.
		linked := func(m *ir.Module) string {
			j := mustParse(t, asm.Module(m))
			j.Apply(ir.SwapDefinition{Func: j.Module().Func("hook"), Other: mustParse(t, h.Hook).Module().Func("hook")})
			return behaviour(t, j.Module(), 5000)
		}
		want := linked(mustParse(t, h.Text).Module())
		if strings.HasSuffix(want, "(runs on)") != h.Endless || strings.Count(want, "\n") < 7 {
			t.Fatalf("seed %d: the program itself gives\n%s", seed, want)
		}
		for _, pipeline := range []string{
			"mem2reg,loop-rotate,licm",
			"cse,function-attrs,cse,dce",
			"mem2reg,simplifycfg,function-attrs,dce",
			"mem2reg,dce,sccp,simplifycfg,loop-simplify,function-attrs,dce",
			"mem2reg,simplifycfg,function-attrs,loop-rotate,licm,loop-unswitch,indvars,loop-deletion,loop-unroll,tailcallelim,reg2mem",
			"mem2reg,loop-unroll<factor=3>,simplifycfg,function-attrs,adce,dce",
			wholePipeline,
			randomPipeline(seed, 12),
		} {
			j := mustParse(t, h.Text)
			walkThrough(t, j, pipeline, passes.ToEnd)
			if got := linked(j.Module()); got != want {
				t.Fatalf("seed %d, %s: got\n%s\nwant\n%s", seed, pipeline, got, want)
			}
		}
	}
}

func TestHazardsFromC(t *testing.T) {
	for _, c := range []struct{ file, pipeline, want string }{
		{"setjmp_heap.c", "mem2reg,loop-rotate,licm", "done 6\n"},
		{"endless_loop.c", "mem2reg,simplifycfg,function-attrs,dce", "(runs on)"},
	} {
		text := testenv.Output(t, "", "clang-19", "-O1", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-", "testdata/"+c.file)
		j := mustParse(t, text)
		walkThrough(t, j, c.pipeline, passes.ToEnd)
		if got := behaviour(t, j.Module(), 20000); got != c.want {
			t.Errorf("%s: got %q, want %q", c.file, got, c.want)
		}
	}
}

func TestWhatMayBeInlinedAcrossSharedObjects(t *testing.T) {
	text, err := os.ReadFile("testdata/semantic_interposition.ll")
	if err != nil {
		t.Fatal(err)
	}
	for keyword, want := range map[string]int{"": 0, "dso_local": 1, "hidden": 1, "weak dso_local": 0} {
		j := mustParse(t, strings.Replace(string(text), "define", fmt.Sprint("define ", keyword), 1))
		if got := walkThrough(t, j, "inline", passes.ToEnd)["inline"]; got != want {
			t.Errorf("%q: %d calls were inlined, want %d", keyword, got, want)
		}
	}
}
