package testenv

import "testing"

func TestAMissingHeaderOrLibrarySkips(t *testing.T) {
	for _, compiler := range []string{"g++", "clang-22"} {
		Tool(t, compiler)
	}
	t.Setenv("CI", "")
	for _, c := range []struct{ compiler, source, flag string }{
		{"g++", "#include <absent/absent.h>", "-E"},
		{"clang-22", "#include <absent/absent.h>", "-E"},
		{"g++", "int main() {}", "-labsent"},
	} {
		skipped := false
		t.Run(c.compiler+c.flag, func(t *testing.T) {
			defer func() { skipped = t.Skipped() }()
			Output(t, c.source, c.compiler, "-xc++", "-", c.flag, "-o", t.TempDir()+"/out")
		})
		if !skipped {
			t.Errorf("%v did not skip", c)
		}
	}
}
