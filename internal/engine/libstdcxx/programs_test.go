package libstdcxx_test

import (
	"strings"
	"testing"

	"irlab/internal/engine/checked"
	"irlab/internal/engine/enginetest"
	"irlab/internal/engine/quick"
)

// The judge is the real libstdc++. At -O0 a program calls every member of the strings and streams in
// the library. At -O2 most are inline, and rely on the layouts.
func TestProgramsMatchLibstdcxx(t *testing.T) {
	const input = "12 apples\n  the rest\nx"
	for _, name := range []string{"exceptions", "containers", "streams", "utilities"} {
		t.Run(name, func(t *testing.T) {
			path := "testdata/" + name + ".cpp"
			want := enginetest.Natively(t, "clang++-19", path, input)
			for _, flags := range []string{"-O0", "-O2", "-O1 -fno-inline -std=c++20"} {
				t.Run(flags, func(t *testing.T) {
					text := enginetest.Compile(t, "clang++-19", path, strings.Fields(flags)...)
					enginetest.ExpectWithInput(t, checked.Run, text, input, want)
					if name == "containers" {
						enginetest.ExpectWithInput(t, quick.Run, text, input, want)
					}
				})
			}
		})
	}
}
