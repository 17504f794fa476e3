//go:build linux && amd64

package cabi_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine/cabi"
	"irlab/internal/engine/emit/cpp"
	"irlab/internal/engine/enginetest"
	"irlab/internal/engine/native"
	"irlab/internal/host"
	"irlab/internal/ir"
)

func write[T string | []byte](t *testing.T, name string, data T, err error) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err == nil {
		err = os.WriteFile(path, []byte(data), 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func build(t *testing.T, m *ir.Module, kind native.Output, name string) string {
	t.Helper()
	enginetest.Slow(t)
	if native.Available() != nil {
		testenv.Missing(t, "libgccjit")
	}
	testenv.Tool(t, "as") // libgccjit runs it
	data, err := native.Build(t.Context(), host.Host{}, m, kind)
	return write(t, name, data, err)
}

func source(t *testing.T, m *ir.Module) string {
	t.Helper()
	text, err := cpp.Source(m)
	return write(t, "module.cpp", text, err)
}

// outputOf builds a program and runs it.
func outputOf(t *testing.T, compiler string, args ...string) string {
	t.Helper()
	enginetest.Slow(t)
	program := filepath.Join(t.TempDir(), "program")
	testenv.Output(t, "", compiler, append(args, "-pthread", "-o", program)...)
	return run(t, program)
}

// run returns what a program prints. One that was compiled wrongly may never end by itself.
func run(t *testing.T, program string) string {
	t.Helper()
	return testenv.Output(t, "", "timeout", "60", program)
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s prints:\n%s\nwant:\n%s", what, got, want)
	}
}

func TestCCallsWhatIsEmitted(t *testing.T) {
	want := outputOf(t, "gcc", "testdata/caller.c", "testdata/library.c")
	for _, level := range []string{"-O0", "-O2"} {
		t.Run(level, func(t *testing.T) {
			m := enginetest.Parse(t, enginetest.Compile(t, "clang-19", "testdata/library.c", level, "-fPIC", "-g"))
			expect(t, "the C++", outputOf(t, "gcc", level, "testdata/caller.c", source(t, m)), want)
			expect(t, "the shared object", outputOf(t, "gcc", "testdata/caller.c", build(t, m, native.SharedObject, "lib.so")), want)
			expect(t, "the object file", outputOf(t, "clang-19", "-O2", "testdata/caller.c", build(t, m, native.Object, "lib.o")), want)
		})
	}
}

func TestHeaderServesCAndCXX(t *testing.T) {
	m := enginetest.Parse(t, enginetest.Compile(t, "clang-19", "testdata/library.c", "-O1"))
	text, err := cabi.Header(m)
	include, library := "-I"+filepath.Dir(write(t, "generated.h", text, err)), build(t, m, native.SharedObject, "lib.so")
	for _, compiler := range []string{"gcc", "g++"} {
		expect(t, compiler, outputOf(t, compiler, "-Wall", "-Werror", include, "testdata/header_user.c", library), "hello 7 3 4\n5 4 3 4\n7 -8\n")
	}
}

func TestCornersOfHandWrittenIR(t *testing.T) {
	text, err := os.ReadFile("testdata/corners.ll")
	if err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile("testdata/corners.out")
	if err != nil {
		t.Fatal(err)
	}
	m := enginetest.Parse(t, string(text))
	expect(t, "the C++", outputOf(t, "g++", "-Werror", source(t, m)), string(want))
	expect(t, "the C++ at -O2", outputOf(t, "g++", "-O2", source(t, m)), string(want))
	expect(t, "the program", run(t, build(t, m, native.Executable, "program")), string(want))
	header, err := cabi.Header(m)
	testenv.Output(t, "", "g++", "-fsyntax-only", "-xc++", write(t, "corners.h", header, err))
	t.Setenv("IRLAB_CACHE", t.TempDir())
	enginetest.Expect(t, native.Run, string(text), string(want))
}

func TestWhatCannotBeEmittedIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"define void @f() {\n call void asm \"nop\", \"\"()\n ret void\n}":                     "test.ll:2:2: in @f: inline assembly",
		"define void @\"a\\0Ab\"() {\n ret void\n}":                                            "cannot spell this name",
		"define i70000 @f(i70000 %x) {\n %y = add i70000 %x, 1\n ret i70000 %y\n}":             "more than 65536 bits",
		"define float @f(i200 %x) {\n %y = uitofp i200 %x to float\n ret float %y\n}":          "more than 128 bits",
		"declare void @__cxa_throw()\ndefine void @f() {\ncall void @__cxa_throw()\nret void}": "exception",
	} {
		if _, err := cpp.Source(enginetest.Parse(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %q", text, err, want)
		}
	}
}

func TestNamesNeverClash(t *testing.T) {
	outer := cabi.NewNames(cabi.Keywords)
	outer.New("x")
	inner := outer.Inner()
	var got []string
	for _, want := range []string{"x", "x_2", "x.2", "x", "int", "0", ".str", "", "é"} {
		got = append(got, inner.New(want))
	}
	expect(t, "the list", strings.Join(got, " "), "x_2 x_2_2 x_2_3 x_3 int_2 v0 str v _")
}

func TestProgramThatLeansOnTheSystem(t *testing.T) {
	want := outputOf(t, "clang-19", "testdata/system.c", "-lm")
	text := enginetest.Compile(t, "clang-19", "testdata/system.c", "-O1", "-fno-discard-value-names")
	m := enginetest.Parse(t, text)
	expect(t, "the C++", outputOf(t, "g++", "-O2", "-Werror", source(t, m)), want)
	expect(t, "the program", run(t, build(t, m, native.Executable, "program")), want)
	t.Setenv("IRLAB_CACHE", t.TempDir())
	enginetest.Expect(t, native.Run, text, want)
}
