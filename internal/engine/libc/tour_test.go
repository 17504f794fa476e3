package libc_test

import (
	osexec "os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/enginetest"
	"irlab/internal/engine/quick"
)

// expect runs a program on both engines that use the library.
func expect(t *testing.T, text, input, want string) {
	t.Helper()
	for name, run := range map[string]engine.Engine{"checked": checked.Run, "quick": quick.Run} {
		var out strings.Builder
		var options engine.Options
		options.Stdin, options.Stdout, options.Dir = strings.NewReader(input), &out, t.TempDir()
		if _, err := run(t.Context(), enginetest.Parse(t, text), engine.Call{}, options); err != nil || out.String() != want {
			t.Errorf("%v\n%s", err, udiff.Unified("wanted", name, want, out.String()))
		}
	}
}

func natively(t *testing.T, compiler, path, input string) string {
	enginetest.Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("the judge is glibc")
	}
	dir := t.TempDir()
	testenv.Output(t, "", compiler, "-w", path, "-lm", "-o", filepath.Join(dir, "native"))
	cmd := osexec.CommandContext(t.Context(), filepath.Join(dir, "native"))
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestTourMatchesGlibc(t *testing.T) {
	const path, input = "testdata/tour.c", "12 apples\nsecond line\n3.5e1"
	want := natively(t, "clang-19", path, input)
	for _, flags := range [][]string{{"-O0"}, {"-O2"}, {"-O2", "-D_FORTIFY_SOURCE=2"}} {
		t.Run(strings.Join(flags, " "), func(t *testing.T) { expect(t, enginetest.Compile(t, "clang-19", path, flags...), input, want) })
	}
}

func TestOtherSystems(t *testing.T) {
	enginetest.Slow(t)
	for target, last := range map[string]string{
		"arm64-apple-macos":      "5000000000 0 1804289383",
		"x86_64-apple-macos":     "5000000000 0 1804289383",
		"x86_64-pc-windows-msvc": "2147483647 34 41",
	} {
		t.Run(target, func(t *testing.T) {
			text := enginetest.Compile(t, "clang-19", "testdata/systems.c", "-O1", "--target="+target)
			expect(t, text, "", "10 [-12 0.5] 2 -12 0.5 01 3\n"+last+"\n")
		})
	}
}

func TestStreamsMatchLibstdcxx(t *testing.T) {
	const path, input = "testdata/streams.cpp", "3 -4 x 2.5 ff 7 8 nine"
	want := natively(t, "clang++-19", path, input)
	for _, level := range []string{"-O0", "-O2"} {
		t.Run(level, func(t *testing.T) { expect(t, enginetest.Compile(t, "clang++-19", path, level), input, want) })
	}
}
