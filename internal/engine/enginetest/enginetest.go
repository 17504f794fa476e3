// Package enginetest has the programs on which every engine must agree with LLVM.
package enginetest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// Parse reads a module that must be readable.
func Parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	m, err := asm.ParseString("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// Expect runs a whole program, which must end with status 0 after printing want.
func Expect(t testing.TB, run engine.Engine, text, want string) {
	t.Helper()
	var out strings.Builder
	var options engine.Options
	options.Stdout = &out
	result, err := run(context.Background(), Parse(t, text), engine.Call{}, options)
	if err != nil || result.Status != 0 {
		t.Fatalf("status %d: %v", result.Status, err)
	}
	got := strings.Split(out.String(), "\n")
	wanted := strings.Split(want, "\n")
	for i := range min(len(got), len(wanted)) {
		if got[i] != wanted[i] {
			t.Fatalf("line %d of the output is %q, want %q", i+1, got[i], wanted[i])
		}
	}
	if len(got) != len(wanted) {
		t.Fatalf("the output has %d lines, want %d", len(got), len(wanted))
	}
}

// File returns the path of a file in internal/engine/testdata.
func File(t testing.TB, name string) string {
	return filepath.Join(testenv.Root(t), "internal", "engine", "testdata", name)
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Compile returns the IR that a clang makes of a C file.
func Compile(t testing.TB, clang, path string, flags ...string) string {
	t.Helper()
	return testenv.Output(t, "", clang, append(flags, "-w", "-S", "-emit-llvm", "-o", "-", path)...)
}

// Reports runs the hand-written programs, which need no outside tool.
func Reports(t *testing.T, run engine.Engine) {
	paths, _ := filepath.Glob(File(t, "reports/*.ll"))
	if len(paths) == 0 {
		t.Fatal("no programs found")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			Expect(t, run, read(t, path), read(t, strings.TrimSuffix(path, ".ll")+".out"))
		})
	}
}

// Language runs a tour of C from several clangs, at -O0 and -O2, for each of the target triples.
func Language(t *testing.T, run engine.Engine, targets ...string) {
	Slow(t)
	want := read(t, File(t, "language.out"))
	for _, target := range targets {
		for _, clang := range []string{"clang-14", "clang-19", "clang-22"} {
			for _, level := range []string{"-O0", "-O2"} {
				t.Run(target+"/"+clang+level, func(t *testing.T) {
					Expect(t, run, Compile(t, clang, File(t, "language.c"), level, "--target="+target, "-fforce-enable-int128"), want)
				})
			}
		}
	}
}

// STB runs image codecs and containers of Debian's libstb-dev, compiled at a level such as "-O2".
func STB(t *testing.T, run engine.Engine, level string) {
	Slow(t)
	if _, err := os.Stat("/usr/include/stb/stb_image.h"); err != nil {
		testenv.Missing(t, "libstb-dev")
	}
	native := filepath.Join(t.TempDir(), "stb")
	testenv.Output(t, "", "clang-19", "-w", File(t, "stb.c"), "-lm", "-o", native)
	Expect(t, run, Compile(t, "clang-19", File(t, "stb.c"), level), testenv.Output(t, "", native))
}

// Csmith runs generated programs at -O0 and -O2: three, or as many as IRLAB_CSMITH says.
// Those that lli does not finish in two seconds are passed over.
func Csmith(t *testing.T, run engine.Engine) {
	Slow(t)
	count, err := strconv.Atoi(os.Getenv("IRLAB_CSMITH"))
	if err != nil {
		count = 3
	}
	dir := t.TempDir()
	t.Chdir(dir) // csmith leaves a file behind
	for seed := 1; count > 0; seed++ {
		path := filepath.Join(dir, "random.c")
		testenv.Output(t, "", "csmith", "--seed", strconv.Itoa(seed), "-o", path)
		plain := Compile(t, "clang-19", path, "-I/usr/include/csmith")
		want, ok := lliWithin(t, plain)
		if !ok {
			continue
		}
		count--
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			Expect(t, run, plain, want)
			Expect(t, run, Compile(t, "clang-19", path, "-O2", "-I/usr/include/csmith"), want)
		})
	}
}
