package cli

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
)

// capped runs irlab under a limit of 2 GB on its address space.
func capped(t *testing.T, dir string, args ...string) result {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux enforces a limit on address space")
	}
	line := append([]string{"-c", `ulimit -v 2000000 && exec "$0" "$@"`, selfPath(t)}, args...)
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "sh"), line...)
	var stdout, stderr strings.Builder
	cmd.Dir = dir
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = []string{"IRLAB_TEST_AS_MAIN=1", "HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

const counting = `define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
`

// doublings is a module that inlining makes twice as large with each function.
func doublings(n int) string {
	return "define i32 @f0(i32 %x) alwaysinline {\n%y = add i32 %x, 1\nret i32 %y\n}\n" +
		repeated(n, "define i32 @fM(i32 %x) alwaysinline {\n%a = call i32 @fN(i32 %x)\n%b = call i32 @fN(i32 %a)\nret i32 %b\n}\n")
}

func TestStartingUnderALimitOnAddressSpaceIsSilent(t *testing.T) {
	got := capped(t, folderWith(t, map[string]string{"count.ll": counting}), "count.ll", "-e", "run @f(7)")
	if want := (result{stdout: "i32 7\n"}); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestLimitOnAddressSpace(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills memory")
	}
	chain := func(n int) string {
		return "define i32 @main() {\n%v0 = add i32 0, 0\n" + repeated(n, "  %vM = add i32 %vN, 1\n") + "ret i32 0\n}\n"
	}
	dir := folderWith(t, map[string]string{
		"count.ll": counting, "doublings.ll": doublings(300), "large.ll": chain(200_000), "huge.ll": chain(1_100_000),
		// No estimate from lines and commas foresees this one.
		"line.ll": "define void @main() { " + strings.Repeat("fence seq_cst ", 6_000_000) + "ret void }",
	})
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"count.ll", "-e", "trace @f(100000000) %i --limit 100000000"}, "the most that a trace has"},
		{[]string{"large.ll", "-e", "verify", "-e", "run @main()"}, "i32 0"},
		{[]string{"huge.ll"}, "huge.ll is too large"},
		{[]string{"doublings.ll", "-e", "pass inline"}, "error: "},
		{[]string{"opt", "-p", "inline", "doublings.ll"}, "error: "},
		{[]string{"line.ll"}, "out of memory"},
	} {
		got := capped(t, dir, c.args...)
		if !strings.Contains(got.stdout+got.stderr, c.want) || strings.Contains(got.stderr, "goroutine") {
			t.Errorf("%v: want %q, got status %d and %.500s", c.args, c.want, got.status, got.stderr)
		}
	}
}
