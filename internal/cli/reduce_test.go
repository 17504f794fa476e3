package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/host/llvm"
	"irlab/internal/ir/asm"
	"irlab/passes/bridge"
	"irlab/repl"
)

// inProcess runs irlab with the programs of this machine in reach, and returns all that it prints.
func inProcess(args ...string) (output string, status int) {
	var both strings.Builder
	status = execute(args, repl.Streams{In: strings.NewReader(""), Out: &both, Err: &both})
	return both.String(), status
}

func TestReduce(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts many programs")
	}
	testenv.Tool(t, "sed")
	testenv.Tool(t, "clang-14")
	t.Setenv(llvm.Opt.Setting, testenv.Tool(t, "opt-14")) // which miscompiles levels.c
	dir := folderWith(t, map[string]string{
		"work.ll":    contents(t, "commands/testdata/bridge/work.ll"),
		"levels.c":   contents(t, "docs/examples/levels.c"),
		"wrong.sh":   "#!/bin/sh\nexec sed 's/icmp slt/icmp sle/'\n",
		"invalid.sh": "#!/bin/sh\nexec sed 's/mul i32/mul i64/'\n",
		"crash.sh":   "#!/bin/sh\ntext=$(cat)\ncase $text in *phi*) echo 'no phis, please' >&2; exit 3;; esac\necho \"$text\"\n",
		"main.ll":    "@g = global i32 5\ndefine i32 @main() {\n%x = load i32, ptr @g\n%y = mul i32 %x, 3\n%less = icmp slt i32 %y, 15\n%r = zext i1 %less to i32\nret i32 %r\n}\n",
		"test.sh":    "#!/bin/sh\ngrep -q \"$1\" \"$2\"\n",
	})
	t.Chdir(dir)
	for _, script := range []string{"wrong.sh", "invalid.sh", "crash.sh", "test.sh"} {
		if err := os.Chmod(filepath.Join(dir, script), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args  []string
		says  string
		most  int    // instructions
		again string // what the output gives with the same passes
	}{
		{[]string{"work.ll", "-p", "licm,exec:./wrong.sh,dce"}, "exec:./wrong.sh miscompiles", 2, "differs"},
		{[]string{"main.ll", "-p", "exec:./wrong.sh"}, "exec:./wrong.sh miscompiles @f", 2, "differs"},
		{[]string{"work.ll", "-p", "exec:./invalid.sh"}, "leaves invalid IR", 2, "not valid IR"},
		{[]string{"work.ll", "-p", "dce,exec:./crash.sh"}, "exec:./crash.sh fails", 4, "no phis, please"},
		{[]string{"work.ll", "-p", "llvm:function(sroa,loop(licm))"}, "licm, in llvm:function(sroa,loop(licm)), fails", 2, "MemorySSA"},
		{[]string{"levels.c", "-p", "llvm:default<O2>"}, "instcombine, in llvm:default<O2>, miscompiles", 6, "differs"},
		{[]string{"work.ll", "--test", "test.sh", "--test-arg", "= icmp"}, "./test.sh '= icmp' small.ll", 2, ""},
	} {
		output, status := inProcess(append([]string{"reduce", "-o", "small.ll"}, c.args...)...)
		if status != 0 || !strings.Contains(output, c.says) {
			t.Errorf("%v: status %d\n%s", c.args, status, output)
			continue
		}
		small := contents(t, "small.ll")
		if m, err := asm.ParseString("small.ll", small); err != nil || bridge.Size(m) > c.most {
			t.Errorf("%v: %v\n%s", c.args, err, small)
		}
		if c.again == "" {
			continue
		}
		if output, status = inProcess("small.ll", "-e", "pass "+c.args[2], "-e", "check"); status == 0 || !strings.Contains(output, c.again) {
			t.Errorf("%v: the result gives\n%s", c.args, output)
		}
	}
	if output, status := inProcess("reduce", "work.ll", "-p", "licm"); status != 1 || !strings.Contains(output, "nothing to keep") {
		t.Errorf("with a pass that is right: status %d\n%s", status, output)
	}
}

// The test program presses Ctrl-C: on its first run, or once it has accepted a smaller module.
func TestReduceKeepsItsBestWhenInterrupted(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts many programs")
	}
	const press = "kill -INT $PPID; while :; do :; done"
	for _, c := range []struct {
		script, says string
		writes       bool
	}{
		{press, "nothing is written", false},
		{"read n < runs; echo $((n + 1)) > runs; [ $n -lt 2 ] || { " + press + "; }", "small.ll has the smallest module so far", true},
	} {
		original := contents(t, "commands/testdata/bridge/work.ll")
		dir := folderWith(t, map[string]string{"work.ll": original, "test.sh": c.script, "runs": "0\n"})
		got := spawn(t, dir, "", "reduce", "work.ll", "--test", testenv.Tool(t, "sh"), "--test-arg", "./test.sh", "-o", "small.ll")
		small, err := os.ReadFile(filepath.Join(dir, "small.ll"))
		if got.status != statusInterrupted || !strings.Contains(got.stderr, c.says) || (err == nil) != c.writes {
			t.Errorf("%s: %+v, and the output: %v", c.script, got, err)
		}
		size := func(text string) int {
			m, err := asm.ParseString("module", text)
			if err != nil {
				t.Fatal(err)
			}
			return bridge.Size(m)
		}
		if size(string(small)) >= size(original) {
			t.Errorf("this is no smaller:\n%s", small)
		}
	}
}
