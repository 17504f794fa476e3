package checked

import (
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"irlab/internal/exec"
	"irlab/internal/exec/exectest"
	"irlab/internal/ir"
	"irlab/internal/testenv"
)

// runGeneral is the engine with none of its short cuts.
func runGeneral(ctx context.Context, module *ir.Module, call exec.Call, options exec.Options) (*exec.Result, error) {
	p, err := New(module, Options{generalOnly: true})
	if err != nil {
		return &exec.Result{}, err
	}
	return p.NewMachine(options).Run(ctx, call)
}

func TestReports(t *testing.T) {
	exectest.Reports(t, Run)
	exectest.Reports(t, runGeneral)
}

func TestOperationsAgreeWithLLI(t *testing.T) { exectest.Operations(t, Run) }

func TestLanguageOnEveryTarget(t *testing.T) {
	exectest.Language(t, Run, "x86_64-pc-linux-gnu", "arm64-apple-macos", "aarch64-linux-gnu", "x86_64-pc-windows-msvc")
}

// The two listings of the article on va_list: clang's expansion, and the va_arg instruction.
func TestVAListArticle(t *testing.T) {
	text, err := os.ReadFile(testenv.Shared(t, "seeds/va-list.txt"))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(text), "using clang.")
	expanded, rest, _ := strings.Cut(rest, "This code is")
	_, rest, _ = strings.Cut(rest, "is reasonable.")
	short, _, _ := strings.Cut(rest, "Summary")
	ints, doubles := []exec.Value{exec.ScalarValue(ir.I32, 10)}, []exec.Value{exec.ScalarValue(ir.I64, 10)}
	for i := range 10 {
		ints, doubles = append(ints, exec.ScalarValue(ir.I32, uint64(i))), append(doubles, exec.ScalarValue(ir.Double, math.Float64bits(float64(i))))
	}
	check := func(listing, want string, args []exec.Value) {
		m := exectest.Parse(t, listing)
		p, _ := New(m, Options{})
		result, err := p.NewMachine(exec.Options{}).Call(t.Context(), slices.Collect(m.Definitions())[0], args...)
		if err != nil || result.String() != want {
			t.Errorf("got %v, %v; want %s", result, err, want)
		}
	}
	check("%struct.__va_list_tag = type { i32, i32, i8*, i8* }\n"+expanded, "i32 45", ints)
	check(short, "double 45.0", doubles)
}

func TestSTB(t *testing.T) { exectest.STB(t, Run, "-O1") }

func TestCsmith(t *testing.T) { exectest.Csmith(t, Run) }
