package licm_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
)

// execute runs a program on the checked engine, so any undefined behaviour fails the test.
func execute(t *testing.T, m *ir.Module) (output string, instructions uint64) {
	t.Helper()
	var out strings.Builder
	var options engine.Options
	options.Stdout = &out
	options.Stdin = strings.NewReader("")
	result, err := checked.Run(t.Context(), m, engine.Call{}, options)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), result.Steps
}

func TestNoNewUndefinedBehaviour(t *testing.T) {
	for seed := range seeds(40) {
		j := read(t, loopgen.Program(seed))
		want, _ := execute(t, j.Module())
		for _, pipeline := range []string{"licm", "mem2reg,loop-rotate,licm"} {
			apply(t, j, pipeline)
			if got, _ := execute(t, j.Module()); got != want {
				t.Fatalf("seed %d, %s: the output changed", seed, pipeline)
			}
		}
	}
}

func TestReportedMiscompiles(t *testing.T) {
	enginetest.Reports(t, func(ctx context.Context, m *ir.Module, call engine.Call, options engine.Options) (*engine.Result, error) {
		apply(t, ir.NewJournal(m), "licm,mem2reg,licm")
		return checked.Run(ctx, m, call, options)
	})
}

// A contest compares the instructions executed after our LICM and after LLVM's, from one rotated input.
type contest struct{ ratios []float64 }

func (c *contest) enter(t *testing.T, name, text string) {
	rotated := testenv.Output(t, strings.ReplaceAll(text, " optnone", ""), "opt-19", "-S", "-passes=mem2reg,loop(loop-rotate)")
	want, theirs := execute(t, read(t, testenv.Output(t, rotated, "opt-19", "-S", "-passes=loop-mssa(licm)")).Module())
	j := read(t, rotated)
	apply(t, j, "licm")
	got, ours := execute(t, j.Module())
	if got != want {
		t.Errorf("%s: the output differs", name)
	}
	ratio := float64(ours) / float64(theirs)
	c.ratios = append(c.ratios, ratio)
	if ratio > 1.02 {
		t.Logf("%s: %.3f", name, ratio)
	}
}

func (c *contest) judge(t *testing.T) {
	sum := 0.0
	for _, ratio := range c.ratios {
		sum += math.Log(ratio)
	}
	mean := math.Exp(sum / float64(len(c.ratios)))
	t.Logf("geometric mean of %d programs: %.4f", len(c.ratios), mean)
	if !(mean <= 1.02) {
		t.Error("that is more than 1.02")
	}
}

func TestAsStrongAsLLVM(t *testing.T) {
	t.Run("bench", func(t *testing.T) {
		var c contest
		programs, _ := filepath.Glob(filepath.Join(testenv.Root(t), "bench", "*.c"))
		for _, path := range programs {
			c.enter(t, filepath.Base(path), enginetest.Compile(t, "clang-19", path))
		}
		c.judge(t)
	})
	t.Run("generated", func(t *testing.T) {
		var c contest
		for seed := range seeds(8) {
			c.enter(t, fmt.Sprint("seed ", seed), loopgen.Program(seed))
		}
		c.judge(t)
	})
	t.Run("csmith", func(t *testing.T) {
		var c contest
		enginetest.Csmith(t, func(ctx context.Context, m *ir.Module, call engine.Call, options engine.Options) (*engine.Result, error) {
			if text := asm.Module(m); strings.Contains(text, " optnone") {
				c.enter(t, fmt.Sprint("program ", len(c.ratios)+1), text)
			}
			apply(t, ir.NewJournal(m), "licm<ignore-optnone>,mem2reg<ignore-optnone>,licm<ignore-optnone>")
			return checked.Run(ctx, m, call, options)
		})
		c.judge(t)
	})
}
