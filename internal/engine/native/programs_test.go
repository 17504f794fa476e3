package native

import (
	"os"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine/enginetest"
)

// TestMain keeps the tests out of the user's cache.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "irlab-test-")
	if err == nil {
		err = os.Setenv("IRLAB_CACHE", dir)
	}
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	m.Run()
}

func needLibrary(t testing.TB) {
	t.Helper()
	enginetest.Slow(t)
	if Available() != nil {
		testenv.Missing(t, "libgccjit")
	}
	testenv.Tool(t, "as") // libgccjit runs it
}

func TestReports(t *testing.T) {
	needLibrary(t)
	enginetest.Reports(t, Run)
}

func TestOperationsAgreeWithSem(t *testing.T) {
	needLibrary(t)
	enginetest.Operations(t, Run, enginetest.TooWide)
}

func TestLanguage(t *testing.T) {
	needLibrary(t)
	enginetest.Language(t, Run, "x86_64-pc-linux-gnu")
}

func TestSTB(t *testing.T) {
	cache := freshCache(t)
	enginetest.STB(t, Run, "-O1")
	if compiler := entries(t, cache, 1)[0].Compiler; strings.HasSuffix(compiler, "-O0") {
		t.Errorf("the optimiser crashed: the object is from %s", compiler)
	}
}

func TestCsmith(t *testing.T) {
	needLibrary(t)
	enginetest.Csmith(t, Run)
}

func TestArrays(t *testing.T) {
	needLibrary(t)
	enginetest.Arrays(t, Run)
}

// With optimisation, GCC takes minutes and gigabytes over this.
func TestManySelectsAreCompiled(t *testing.T) {
	cache := freshCache(t)
	enginetest.CopyByLanes(t, Run, 300)
	for _, entry := range entries(t, cache, 2) {
		if strings.HasSuffix(entry.Compiler, "-O0") {
			t.Errorf("the first attempt met a limit: the object is from %s", entry.Compiler)
		}
	}
}
