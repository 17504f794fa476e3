package checked

import (
	"context"
	"testing"

	"irlab/internal/exec"
	"irlab/internal/exec/exectest"
	"irlab/internal/ir"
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

func TestSTB(t *testing.T) { exectest.STB(t, Run, "-O1") }

func TestCsmith(t *testing.T) { exectest.Csmith(t, Run) }
