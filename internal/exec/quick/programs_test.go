package quick

import (
	"testing"

	"irlab/internal/exec/exectest"
)

func TestReports(t *testing.T) { exectest.Reports(t, Run) }

func TestOperationsAgreeWithLLI(t *testing.T) { exectest.Operations(t, Run) }

func TestLanguageOnEveryTarget(t *testing.T) {
	exectest.Language(t, Run, "x86_64-pc-linux-gnu", "arm64-apple-macos", "aarch64-linux-gnu", "x86_64-pc-windows-msvc")
}

func TestSTB(t *testing.T) { exectest.STB(t, Run, "-O2") }

func TestCsmith(t *testing.T) { exectest.Csmith(t, Run) }
