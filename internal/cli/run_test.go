package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine/enginetest"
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

func runProgram(stdin string, args ...string) result {
	var stdout, stderr strings.Builder
	status := execute(append([]string{"run"}, args...), repl.Streams{In: strings.NewReader(stdin), Out: &stdout, Err: &stderr})
	return result{stdout.String(), stderr.String(), status}
}

func TestTheFirstRunListsAllThatIsLacking(t *testing.T) {
	const program = `
@table = global ptr @in_data
declare void @first()
declare void @in_data()
declare void @unused()
@variable = external global i32
define i32 @other() {
  %v = load i32, ptr @variable
  call void asm "cpuid", ""()
  ret i32 %v
}
define i32 @main() {
  call void @first()
  ret i32 0
}`
	for _, name := range []string{"checked", "quick"} {
		got := runProgram(program, "--engine", name, "-").stderr
		for _, want := range []string{"@first is only declared", "@in_data", "@variable", "inline assembly", "--extra-module"} {
			if !strings.Contains(got, want) || strings.Contains(got, "@unused") {
				t.Errorf("%s: want %q, and not @unused, in\n%s", name, want, got)
			}
		}
	}
}

func TestRust(t *testing.T) {
	enginetest.Slow(t)
	const program = `fn main() { let squares: Vec<u32> = (1..4).map(|n| n * n).collect(); println!("{:?}", squares); }`
	dir := folderWith(t, map[string]string{"squares.rs": program})
	t.Chdir(dir)
	want := result{stdout: "[1, 4, 9]\n"}
	testenv.Output(t, "", "rustc", "--emit=llvm-ir", "squares.rs")
	if got := runProgram("", "squares.rs"); got != want {
		t.Errorf("from source: %+v", got)
	}
	// rustc's plain IR lacks the standard library, and the error has a command that mends that.
	_, recipe, found := strings.Cut(runProgram("", "squares.ll").stderr, "`rustc ")
	if !found {
		t.Fatal("the error has no recipe")
	}
	recipe, _, _ = strings.Cut(recipe, "FILE.rs`")
	testenv.Output(t, "", "rustc", append(strings.Fields(recipe), "squares.rs")...)
	if got := runProgram("", "squares.ll"); got != want {
		t.Errorf("by the recipe: %+v", got)
	}
}
