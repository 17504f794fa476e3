package native

import (
	"os"
	"strings"
	"testing"

	"irlab/internal/exec/exectest"
	"irlab/internal/testenv"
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
	if Available() != nil {
		testenv.Missing(t, "libgccjit")
	}
}

func TestReports(t *testing.T) {
	needLibrary(t)
	exectest.Reports(t, Run)
}

func TestOperationsAgreeWithLLI(t *testing.T) {
	needLibrary(t)
	exectest.Operations(t, Run)
}

func TestLanguage(t *testing.T) {
	needLibrary(t)
	exectest.Language(t, Run, "x86_64-pc-linux-gnu")
}

func TestSTB(t *testing.T) {
	cache := freshCache(t)
	exectest.STB(t, Run, "-O1")
	if compiler := entries(t, cache, 1)[0].Compiler; strings.HasSuffix(compiler, "-O0") {
		t.Errorf("the optimiser crashed: the object is from %s", compiler)
	}
}

func TestCsmith(t *testing.T) {
	needLibrary(t)
	exectest.Csmith(t, Run)
}
