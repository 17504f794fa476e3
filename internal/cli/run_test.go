package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/repl"
)

const echoProgram = `
declare i32 @getchar()
declare i32 @putchar(i32)
define i32 @main(i32 %argc) {
entry:
  %unset = alloca i1
  %c = call i32 @getchar()
  call i32 @putchar(i32 %c)
  %bad = icmp eq i32 %c, 33
  br i1 %bad, label %fault, label %done
fault:
  %v = load i1, ptr %unset
  br i1 %v, label %done, label %done
done:
  ret i32 %argc
}`

func TestRunSubcommand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "echo.ll")
	if err := os.WriteFile(path, []byte(echoProgram), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args           []string
		stdin          string
		status         int
		stdout, stderr string
	}{
		{[]string{path, "--lenient", "b"}, "x", 3, "x", ""},
		{[]string{"-"}, "define i32 @main() { ret i32 -1 }", 255, "", ""},
		{[]string{"-"}, "declare void @abort()\ndefine void @main() { call void @abort() ret void }", statusAborted, "", "abort"},
		{[]string{path}, "!", statusFault, "!", "%unset = alloca i1"},
		{[]string{"--lenient", path}, "!", 1, "!", "warning: "},
		{[]string{"--max-steps", "3", path}, "x", statusFault, "x", "step limit"},
		{[]string{"--engine", "slow", path}, "", statusUsage, "", "no engine named slow"},
		{[]string{"--restricted", "x.c"}, "", statusFailed, "", "restricted"},
		{[]string{"-"}, "", statusFailed, "", "no @main"},
	} {
		var stdout, stderr strings.Builder
		status := execute(append([]string{"run"}, c.args...), repl.Streams{In: strings.NewReader(c.stdin), Out: &stdout, Err: &stderr})
		if status != c.status || stdout.String() != c.stdout || !strings.Contains(stderr.String(), c.stderr) || c.stderr == "" && stderr.Len() > 0 {
			t.Errorf("%q: status %d, output %q, errors %q", c.args, status, stdout.String(), stderr.String())
		}
	}
}
