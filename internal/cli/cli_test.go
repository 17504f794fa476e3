package cli

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"irlab/repl"
)

// TestMain lets the test binary stand in for irlab, as a process of its own.
func TestMain(m *testing.M) {
	if os.Getenv("IRLAB_TEST_AS_MAIN") != "" {
		Main()
	}
	// The tests name the manual and the examples from the repository's top folder.
	if err := os.Chdir("../.."); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type result struct {
	stdout, stderr string
	status         int
}

func selfPath(t testing.TB) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return self
}

// spawn runs irlab in a folder, with no other program on PATH.
func spawn(t *testing.T, dir, stdin string, args ...string) result {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), selfPath(t), args...)
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = []string{"IRLAB_TEST_AS_MAIN=1", "HOME=" + dir, "PATH="}
	if err := cmd.Run(); err != nil {
		if _, ok := errors.AsType[*exec.ExitError](err); !ok {
			t.Fatal(err)
		}
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func folderWith(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func contents(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const twice = "define i32 @twice(i32 %x) {\n  %y = mul i32 %x, 2\n  ret i32 %y\n}\n"

func TestShell(t *testing.T) {
	lesson := contents(t, "commands/testdata/lessons/varargs.irl")
	dir := folderWith(t, map[string]string{
		"f.ll": twice, "mes cours/é f.ll": twice, "a.c": "int main(){}",
		"varargs.irl": lesson, "altered.irl": strings.Replace(lesson, "double 6.5", "double 6", 1),
		"sub/open.irl": "open ../f.ll\nrun @twice(2)\n;= i32 4\n", "stray.irl": ";= 1\nshow\n",
	})
	for _, c := range []struct {
		args           []string
		stdin          string
		status         int
		stdout, stderr string // the whole of the first, and a part of the second
	}{
		{args: []string{"-e", "define i32 @f()", "-e", "CreateRet(7)", "-e", "run @f()"}, stdout: "i32 7\n"},
		{args: []string{"f.ll", "-e", "run @twice(4)"}, stdout: "i32 8\n"},
		{args: []string{"mes cours/é f.ll", "-e", "run @twice(4)"}, stdout: "i32 8\n"},
		{args: []string{"-e", "open mes cours/é f.ll", "-e", "run @twice(4)"}, stdout: "i32 8\n"},
		{stdin: twice + "run @twice(1)\nquit\nrun @twice(2)\n", stdout: "i32 2\n"},
		{stdin: twice + "shw\nrun @twice(1)\n", status: 1, stderr: "command:5:1: unknown command"},
		{args: []string{"missing.ll"}, status: 1, stderr: "cannot read missing.ll"},
		{args: []string{"a.c"}, status: 1, stderr: "install"},
		{args: []string{"--nonsense"}, status: 2, stderr: "--nonsense"},
		{args: []string{"repaly"}, status: 2, stderr: "irlab replay"},
		{args: []string{"replay"}, status: 2, stderr: "usage"},
		{args: []string{"replay", "--check", "--update", "varargs.irl"}, status: 2, stderr: "usage"},
		{args: []string{"--max-memory", "lots"}, status: 2, stderr: "max-memory"},
		{args: []string{"replay", "--check", "varargs.irl", "sub/open.irl"}},
		{args: []string{"replay", "--check", "altered.irl", "varargs.irl"}, status: 1, stderr: "altered.irl:34"},
		{args: []string{"replay", "--check", "stray.irl"}, status: 1, stderr: "no command above"},
		{args: []string{"replay", "--restricted", "--check", "sub/open.irl"}, status: 1, stderr: "restricted"},
		{args: []string{"replay", "sub/open.irl"}, stdout: "irlab> open ../f.ll\nirlab> run @twice(2)\ni32 4\n"},
		{args: []string{"replay", "--pause", "sub/open.irl"}, stdin: "\nq", stdout: "irlab> open ../f.ll\nirlab> run @twice(2)\n"},
		{args: []string{"lesson", "--check", "varargs"}},
		{args: []string{"lesson", "vararg"}, status: 1, stderr: "did you mean varargs?"},
		{args: []string{"--resume"}, status: 1, stderr: "no session to resume"},
		{args: []string{"--version"}, stdout: "irlab " + currentVersion() + "\n"},
	} {
		got := spawn(t, dir, c.stdin, c.args...)
		if got.status != c.status || got.stdout != c.stdout || !strings.Contains(got.stderr, c.stderr) || c.stderr == "" && got.stderr != "" {
			t.Errorf("irlab %q: got %+v, want status %d, output %q and an error with %q", c.args, got, c.status, c.stdout, c.stderr)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	asUTF16 := func(text string) string {
		var b strings.Builder
		for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))) {
			b.Write([]byte{byte(unit), byte(unit >> 8)})
		}
		return b.String()
	}
	for name, vary := range map[string]func(string) string{
		"CRLF":       func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":         func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":        func(s string) string { return "\ufeff" + s },
		"UTF-16":     asUTF16,
		"blanks":     func(s string) string { return "\n\t" + strings.ReplaceAll(s, "\n", " \t\n\n\t  ") },
		"tabs":       func(s string) string { return strings.ReplaceAll(s, " ", "\t") },
		"no newline": strings.TrimSpace,
		"fence":      func(s string) string { return "```llvm\n" + s + "```\n" },
		"prompts":    func(s string) string { return "irlab> " + strings.ReplaceAll(s, "\n", "\nirlab @sum:loop> ") },
	} {
		lesson := contents(t, "commands/testdata/lessons/varargs.irl")
		dir := folderWith(t, map[string]string{
			"good.irl": vary(lesson), "bad.irl": vary(strings.Replace(lesson, "6.5\n", "7.5\n", 1)), "f.ll": vary(twice),
		})
		if got := spawn(t, dir, "", "replay", "--check", "good.irl"); got != (result{}) {
			t.Errorf("%s: %+v", name, got)
		}
		if got := spawn(t, dir, "", "replay", "--check", "bad.irl"); got.status != 1 || !strings.Contains(got.stderr, "7.5") {
			t.Errorf("%s: an unmet expectation gave %+v", name, got)
		}
		if got := spawn(t, dir, vary(twice+"run @twice(3)\n")); got != (result{stdout: "i32 6\n"}) {
			t.Errorf("%s, piped: %+v", name, got)
		}
		if got := spawn(t, dir, "", "f.ll", "-e", "run @twice(3)"); got != (result{stdout: "i32 6\n"}) {
			t.Errorf("%s, opened: %+v", name, got)
		}
	}
}

func TestPipeAnswersBeforeItIsClosed(t *testing.T) {
	in, typing := io.Pipe()
	answers, out := io.Pipe()
	go execute(nil, repl.Streams{In: in, Out: out, Err: out})
	defer func() { _ = typing.Close() }()
	lines := bufio.NewScanner(answers)
	for _, c := range [][2]string{{twice + "run @twice(1)\n", "i32 2"}, {"run @twice(2)\n", "i32 4"}, {"shw\n", "error: command:7:1: unknown"}} {
		if _, err := io.WriteString(typing, c[0]); err != nil || !lines.Scan() || !strings.HasPrefix(lines.Text(), c[1]) {
			t.Fatalf("got %q and %v, want %q", lines.Text(), err, c[1])
		}
	}
}

func TestUpdate(t *testing.T) {
	const before = "run @twice(1)\n  ;= i32 3\n; kept\nrun @twice(2) ;= i32 0\nshow @twice\n;= %y = mul i32 %x, 3\nrun @twice(5)\n;=\nshw\n;! other\nrun @twice(0)\n"
	const after = "run @twice(1)\n  ;= i32 2\n; kept\nrun @twice(2)\n;= i32 4\nshow @twice\n;= %y = mul i32 %x, 2\nrun @twice(5)\n;= i32 10\nshw\n;! unknown command or instruction `shw`\nrun @twice(0)\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	dir := folderWith(t, map[string]string{"a.irl": twice + before, "dos.irl": crlf(twice + before), "broken.irl": twice + before + "oops\n"})
	if got := spawn(t, dir, "", "replay", "--update", "a.irl", "dos.irl", "broken.irl"); got.status != 1 || !strings.Contains(got.stderr, "broken.irl:16") {
		t.Errorf("got %+v", got)
	}
	for name, want := range map[string]string{"a.irl": twice + after, "dos.irl": crlf(twice + after), "broken.irl": twice + before + "oops\n"} {
		if got := contents(t, dir, name); got != want {
			t.Errorf("%s is\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestSavedTranscriptReplaysFromAnywhere(t *testing.T) {
	dir := folderWith(t, map[string]string{"in put/f.ll": twice, "out/keep": ""})
	spawn(t, dir, "open \"in put/f.ll\"\nrename @twice @g\noops\n;! unknown\nrun @g(2)\nsave out/a.irl\nsave out/a.ipynb\n")
	for _, file := range []string{"a.irl", "a.ipynb"} {
		if got := spawn(t, t.TempDir(), "", "replay", filepath.Join(dir, "out", file)); got.status != 0 || !strings.HasSuffix(got.stdout, "i32 4\n") {
			t.Errorf("%s: %+v", file, got)
		}
	}
}
