package libc_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/enginetest"
)

// Each mistake stops a run, and is only a warning under --lenient. Right code that is much like it is clean.
func TestUndefinedCalls(t *testing.T) {
	enginetest.Slow(t)
	const overlap, uninitialised, gone = "also reads", "uninitialised", "after the end of the buffer"
	cases := []struct{ body, want string }{
		{`char b[32] = "ab"; sprintf(b, "x%s", b);`, overlap},
		{`char b[32] = "%d"; snprintf(b + 1, 9, b, 1);`, overlap},
		{`char b[32] = "ab"; sprintf(b + 3, "%s", b); snprintf(b + 2, 9, "%.2s", b); snprintf(b, 0, "%s", b);`, ""},
		{`char b[32] = "ab cd"; sscanf(b, "%*s %s", b);`, overlap},
		{`char b[32] = "%Y"; struct tm t = {0}; strftime(b, 32, b, &t);`, overlap},
		{`char b[32] = "ab"; strcat(b, b);`, "overlap"},
		{`char a[8]; if (memcmp(a, "abc", 3)) puts("differ");`, uninitialised},
		{`char a[8]; a[1] = 'x'; if (memcmp(a, "abc", 3) < 0) puts("less");`, uninitialised},
		{`char a[8]; a[1] = 'x'; if (memcmp(a, "abc", 3)) puts("differ");`, ""},
		{`char a[8]; a[0] = 'x'; if (memcmp(a, "abc", 3) < 0) puts("less");`, ""},
		{`char b[32]; struct tm t; t.tm_hour = 1; strftime(b, 32, "%H:%M", &t);`, uninitialised},
		{`char b[32]; struct tm t; t.tm_hour = 1; strftime(b, 32, "%H%%M", &t);`, ""},
		{`char *b = malloc(BUFSIZ); setbuf(stdout, b); free(b); puts("x");`, gone},
		{`char b[BUFSIZ]; setbuf(stdout, b); puts("x");`, gone},
		{`static char b[9]; setvbuf(stdout, b, _IOFBF, 10);`, "needs a buffer of 10 bytes"},
		{`char b[BUFSIZ]; setbuf(stdout, b); puts("x"); fclose(stdout);`, ""},
		{`fesetround(FE_UPWARD);`, "rounding mode"},
	}
	source := "#include <fenv.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <time.h>\n"
	for i, c := range cases {
		source += fmt.Sprintf("void f%d(void) { %s }\n", i, c.body)
	}
	path := filepath.Join(t.TempDir(), "calls.c")
	err := os.WriteFile(path, []byte(source), 0o666)
	if err != nil {
		t.Fatal(err)
	}
	m := enginetest.Parse(t, enginetest.Compile(t, "clang-19", path))
	for i, c := range cases {
		call := engine.Call{Func: m.Func(fmt.Sprint("f", i))}
		_, err := checked.Run(t.Context(), m, call, engine.Options{})
		got := fmt.Sprint(err)
		explained := strings.Contains(got, c.want) && strings.Contains(got, "--lenient")
		if c.want == "" && err != nil || c.want != "" && !explained {
			t.Errorf("%s\ngives %s, want %q", c.body, got, c.want)
		}
		result, err := checked.Run(t.Context(), m, call, engine.Options{Lenient: true})
		if err != nil || len(result.Warnings) > 0 != (c.want != "") {
			t.Errorf("%s\nunder --lenient gives %v and %d warnings", c.body, err, len(result.Warnings))
		}
	}
}
