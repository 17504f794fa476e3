package libc_test

import (
	"strings"
	"testing"

	"irlab/internal/engine/checked"
	"irlab/internal/engine/enginetest"
	"irlab/internal/engine/quick"
)

// expect runs a program on both engines that use the library.
func expect(t *testing.T, text, input, want string) {
	t.Helper()
	enginetest.ExpectWithInput(t, checked.Run, text, input, want)
	enginetest.ExpectWithInput(t, quick.Run, text, input, want)
}

func TestTourMatchesGlibc(t *testing.T) {
	const path, input = "testdata/tour.c", "12 apples\nsecond line\n3.5e1"
	want := enginetest.Natively(t, "clang-19", path, input)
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
	want := enginetest.Natively(t, "clang++-19", path, input)
	for _, level := range []string{"-O0", "-O2"} {
		t.Run(level, func(t *testing.T) { expect(t, enginetest.Compile(t, "clang++-19", path, level), input, want) })
	}
}

func TestRarerFunctionsMatchGlibc(t *testing.T) {
	for _, path := range []string{"testdata/rarer.c", "testdata/process.c"} {
		want := enginetest.Natively(t, "clang-19", path, "")
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(path+level, func(t *testing.T) { expect(t, enginetest.Compile(t, "clang-19", path, level), "", want) })
		}
	}
}

func TestLargeAtomicObjects(t *testing.T) {
	enginetest.Slow(t)
	expect(t, enginetest.Compile(t, "clang-19", "testdata/atomics.c"), "", "1 0 4 1 9\n")
}

func TestRoundingModes(t *testing.T) {
	const path = "testdata/rounding.c"
	want := enginetest.Natively(t, "clang-19", path, "")
	enginetest.ExpectWithInput(t, checked.Run, enginetest.Compile(t, "clang-19", path), "", want)
}
