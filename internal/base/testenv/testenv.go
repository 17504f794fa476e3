// Package testenv finds what tests need from outside the repository.
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Missing skips the test for want of something outside Go, or fails it when CI=true.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed, and CI must have it (see .ci/run)", what)
	}
	t.Skipf("%s is not installed", what)
}

// Tool returns the path of an outside program such as "opt-19". A short run starts none but Go itself, and skips the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() && name != "go" {
		t.Skipf("a short run does not start %s", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Output runs an outside program on the given input and returns what it printed.
// The test fails if the program does, unless that is for want of a header or library, which counts as Missing.
func Output(t testing.TB, stdin, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Tool(t, name), args...)
	cmd.Stdin = strings.NewReader(stdin)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		skipIfAbsent(t, stderr.String())
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

// Root returns the repository's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("no go.mod above the test's folder")
		}
		dir = parent
	}
}

// Shared returns the path of a file in the optional "shared" folder beside the repository,
// which holds other people's documents. Without it the test is skipped, in CI too.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("../shared/%s is not here", name)
	}
	return path
}

// Count returns the number in an environment variable that asks for a longer sweep, or else quick.
// A short run gets a quarter of that.
func Count(variable string, quick int) int {
	if n, err := strconv.Atoi(os.Getenv(variable)); err == nil {
		return n
	}
	if testing.Short() {
		return (quick + 3) / 4
	}
	return quick
}
