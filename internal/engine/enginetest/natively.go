package enginetest

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
)

// Natively builds a program against the system's libraries, runs it in an empty folder, and returns what it prints.
func Natively(t *testing.T, compiler, path, input string) string {
	t.Helper()
	Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("the judge is glibc")
	}
	dir := t.TempDir()
	testenv.Output(t, "", compiler, "-w", path, "-lm", "-o", filepath.Join(dir, "native"))
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "native"))
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// ExpectWithInput runs a whole program in an empty folder. It must print want, and not fault.
func ExpectWithInput(t *testing.T, run engine.Engine, text, input, want string) {
	t.Helper()
	var out strings.Builder
	var options engine.Options
	options.Stdin = strings.NewReader(input)
	options.Stdout = &out
	options.Dir = t.TempDir()
	_, err := run(t.Context(), Parse(t, text), engine.Call{}, options)
	if err != nil || out.String() != want {
		t.Errorf("%v\n%.4000s", err, udiff.Unified("wanted", "got", want, out.String()))
	}
}
