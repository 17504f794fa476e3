package testenv

import (
	"regexp"
	"strings"
	"testing"
)

// A compiler is often installed without the packages that have the headers and libraries of other
// programs: llvm-22 without llvm-22-dev, csmith without libcsmith-dev, clang without libstdc++.
// These are the words in which clang, GCC and the linker say so.
var absentFile = regexp.MustCompile(`fatal error: '([^']+)' file not found|fatal error: (\S+): No such file|cannot find (-l[^\s:]+)`)

// skipIfAbsent is Missing, if a program has failed for want of a header or a library.
func skipIfAbsent(t testing.TB, stderr string) {
	t.Helper()
	match := absentFile.FindStringSubmatch(stderr)
	if match != nil {
		Missing(t, strings.Join(match[1:], ""))
	}
}

// LLVMFlags returns the flags with which g++ builds a program against a version of LLVM.
func LLVMFlags(t testing.TB, version string) []string {
	t.Helper()
	config := "llvm-config-" + version
	// Without the headers there are no libraries either, and llvm-config fails when asked for those.
	preprocess := append(strings.Fields(Output(t, "", config, "--cppflags")), "-E", "-xc++", "-")
	Output(t, "#include <llvm/Config/llvm-config.h>\n", "g++", preprocess...)
	return strings.Fields(Output(t, "", config, "--cppflags", "--ldflags", "--libs", "core", "--system-libs"))
}
