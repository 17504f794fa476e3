package quick

import (
	"testing"

	"irlab/internal/engine/enginetest"
)

func TestReports(t *testing.T) { enginetest.Reports(t, Run) }

func TestOperationsAgreeWithSem(t *testing.T) { enginetest.Operations(t, Run, enginetest.TooWide) }

func TestLanguageOnEveryTarget(t *testing.T) {
	enginetest.Language(t, Run, "x86_64-pc-linux-gnu", "arm64-apple-macos", "aarch64-linux-gnu", "x86_64-pc-windows-msvc")
}

func TestSTB(t *testing.T) { enginetest.STB(t, Run, "-O2") }

func TestCsmith(t *testing.T) { enginetest.Csmith(t, Run) }

func TestArrays(t *testing.T) { enginetest.Arrays(t, Run) }

func TestSelectOfFloatsWithNoRegisterToSpare(t *testing.T) { enginetest.CopyByLanes(t, Run, 33) }
