package native

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

const faults = `@text = constant [3 x i8] c"hi\00"
declare i32 @puts(ptr)
declare i64 @strlen(ptr)
declare void @missing()
declare void @abort()
declare ptr @malloc(i64)
define internal i32 @inner(ptr %p, i32 %n) {
  %v = load i32, ptr %p
  %sum = add i32 %v, %n
  ret i32 %sum
}
define i32 @null(i32 %n) {
  call i32 @puts(ptr @text)
  %p = inttoptr i32 %n to ptr
  %r = call i32 @inner(ptr %p, i32 %n)
  ret i32 %r
}
define i64 @library(i32 %n) {
  %p = inttoptr i32 %n to ptr
  %r = call i64 @strlen(ptr %p)
  ret i64 %r
}
define void @unknown(i32 %n) {
  call void @missing()
  ret void
}
define i32 @divide(i32 %n) {
  %r = sdiv i32 -2147483648, %n
  ret i32 %r
}
define i32 @deep(i32 %n) {
  %r = call i32 @deep(i32 %n)
  call i32 @puts(ptr @text)
  ret i32 %r
}
define void @stop(i32 %n) {
  switch i32 %n, label %never [ i32 1, label %abort  i32 2, label %asm  i32 3, label %spin  i32 4, label %hoard ]
never:
  unreachable
abort:
  call void @abort()
  ret void
asm:
  call void asm "nop", ""()
  ret void
spin:
  call i32 @puts(ptr @text)
  br label %spin
hoard:
  %p = call ptr @malloc(i64 1048576)
  store volatile i8 1, ptr %p
  br label %hoard
}
`

func callOf(m *ir.Module, name string, n int64) engine.Call {
	return engine.Call{Func: m.Func(name), Args: []ir.Value{ir.NewInt(ir.I32, n)}}
}

func TestFaultsHaveTheirPlace(t *testing.T) {
	needLibrary(t)
	m := enginetest.Parse(t, faults)
	limited := engine.Options{MaxMemory: 16 << 20}
	quiet := limited
	quiet.MaxOutput = 100
	for _, c := range []struct {
		function string
		n        int64
		options  engine.Options
		kind     engine.FaultKind
		want     string
	}{
		{"null", 0, limited, engine.Crashed, "#0 @inner at test.ll:8\n    #1 @null at test.ll:15"},
		{"null", 1 << 20, limited, engine.Crashed, "no memory at 0x100000"},
		{"library", 0, limited, engine.Crashed, "in @library at test.ll:20\n  it happened in the C library"},
		{"unknown", 0, limited, engine.UnknownSymbol, "@missing is only declared"},
		{"divide", 0, limited, engine.ZeroDivisor, "test.ll:28"},
		{"divide", -1, limited, engine.DivideOverflow, "test.ll:28"},
		{"deep", 0, limited, engine.StackOverflow, "@deep at test.ll:32"},
		{"stop", 0, limited, engine.Unreachable, "test.ll:39"},
		{"stop", 1, limited, engine.Aborted, "test.ll:41"},
		{"stop", 2, limited, engine.Unsupported, "inline assembly"},
		{"stop", 3, quiet, engine.OutputLimit, "100 bytes"},
		{"stop", 3, engine.Options{MaxSteps: 50}, engine.StepLimit, "test.ll:47"},
		{"stop", 4, limited, engine.MemoryLimit, "16 MiB"},
	} {
		var out strings.Builder
		c.options.Stdout = &out
		_, err := Run(t.Context(), m, callOf(m, c.function, c.n), c.options)
		if fault, ok := errors.AsType[*engine.Fault](err); !ok || fault.Kind != c.kind || !strings.Contains(fault.Error(), c.want) {
			t.Errorf("@%s(%d): want %s with %q, got %v", c.function, c.n, c.kind, c.want, err)
		}
		if c.function == "null" && out.String() != "hi\n" {
			t.Errorf("the output before the crash is %q", &out)
		}
	}
}

// cancelOnWrite is a user who presses Ctrl-C on seeing output.
type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(data []byte) (int, error) {
	cancel()
	return len(data), nil
}

func TestInterrupt(t *testing.T) {
	needLibrary(t)
	m := enginetest.Parse(t, faults)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var options engine.Options
	options.Stdout = cancelOnWrite(cancel)
	for _, when := range []string{"while running", "before compiling"} {
		_, err := Run(ctx, m, callOf(m, "stop", 3), options)
		if fault, ok := errors.AsType[*engine.Fault](err); !ok || fault.Kind != engine.Interrupted {
			t.Errorf("%s: %v", when, err)
		}
		options.MaxSteps = 12345
	}
}

func TestResults(t *testing.T) {
	needLibrary(t)
	m := enginetest.Parse(t, `
@table = global [4 x i32] zeroinitializer
declare void @exit(i32)
define { ptr, i1, x86_fp80 } @f(i32 %n) {
  %p = getelementptr i32, ptr @table, i32 %n
  %x = sitofp i32 %n to x86_fp80
  %a = insertvalue { ptr, i1, x86_fp80 } { ptr null, i1 true, x86_fp80 undef }, ptr %p, 0
  %b = insertvalue { ptr, i1, x86_fp80 } %a, x86_fp80 %x, 2
  ret { ptr, i1, x86_fp80 } %b
}
define i32 @main(i32 %argc) {
  %status = add i32 %argc, 300
  call void @exit(i32 %status)
  unreachable
}`)
	result, err := Run(t.Context(), m, callOf(m, "f", 2), engine.Options{})
	if err != nil || result.Value.Text() != "{ ptr @table+8, i1 true, x86_fp80 2.0 }" {
		t.Errorf("got %+v, %v", result, err)
	}
	result, err = Run(t.Context(), m, engine.Call{}, engine.Options{Args: []string{"a", "b"}})
	if err != nil || !result.Exited || result.Status != 302 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestInputIsReadOnlyWhenWanted(t *testing.T) {
	needLibrary(t)
	m := enginetest.Parse(t, `
declare i32 @getchar()
define i32 @nth(i32 %n) {
entry:
  br label %test
test:
  %left = phi i32 [ %n, %entry ], [ %less, %read ]
  %last = phi i32 [ 0, %entry ], [ %c, %read ]
  %more = icmp ne i32 %left, 0
  br i1 %more, label %read, label %done
read:
  %c = call i32 @getchar()
  %less = sub i32 %left, 1
  br label %test
done:
  ret i32 %last
}`)
	for n, want := range []string{"0", "97", "98", "-1", "-1"} {
		second := strings.NewReader("b")
		var options engine.Options
		options.Stdin = io.MultiReader(strings.NewReader("a"), second)
		result, err := Run(t.Context(), m, callOf(m, "nth", int64(n)), options)
		if err != nil || result.Value.Text() != want || second.Len() == 0 != (n >= 2) {
			t.Errorf("character %d: got %+v, %v, with %d unread", n, result, err, second.Len())
		}
	}
}

func TestRefusals(t *testing.T) {
	needLibrary(t)
	refused := func(text string, options engine.Options, want string) {
		t.Helper()
		_, err := Run(t.Context(), enginetest.Parse(t, text+"\ndefine i32 @main() {\n ret i32 0\n}"), engine.Call{}, options)
		if _, isFault := errors.AsType[*engine.Fault](err); err == nil || isFault || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	var restricted engine.Options
	restricted.Host = host.Host{}.Confined(".")
	refused("", restricted, "restricted")
	refused(`target triple = "arm64-apple-macos"`, engine.Options{}, "arm64-apple-macos")
	path := filepath.Join(t.TempDir(), "libgccjit.so.0")
	t.Setenv("IRLAB_LIBGCCJIT", path)
	refused("", engine.Options{}, "apt install libgccjit")
	if err := os.WriteFile(path, []byte("not a library"), 0o666); err != nil {
		t.Fatal(err)
	}
	refused("", engine.Options{}, "cannot use libgccjit")
}

func TestDebuggerBreaksOnAFileOrACell(t *testing.T) {
	needLibrary(t)
	gdb, dir := testenv.Tool(t, "gdb"), t.TempDir()
	const text = "@g = global i32 0\ndefine i32 @f(i32 %n) {\n store volatile i32 1, ptr @g\n store volatile i32 %n, ptr @g\n ret i32 %n\n}\n"
	for _, name := range []string{"cell 3", "command", filepath.Join(dir, "work.ll")} {
		m, err := asm.ParseString(name, text)
		if err != nil {
			t.Fatal(err)
		}
		log := filepath.Join(t.TempDir(), "log")
		t.Setenv("IRLAB_NATIVE_WRAPPER", `sh -c '"$@" >`+log+` 2>&1 </dev/null' - `+gdb+` -nx -batch -ex 'set breakpoint pending on' `+
			`-ex "break '`+filepath.Base(name)+`':4" -ex run -ex 'print n' -ex continue --args`)
		result, err := Run(t.Context(), m, callOf(m, "f", -42), engine.Options{})
		out, _ := os.ReadFile(log)
		if err != nil || result.Value.Text() != "-42" || !strings.Contains(string(out), name+":4\n") || !strings.Contains(string(out), "= -42") {
			t.Errorf("%s: %v; gdb says:\n%s", name, err, out)
		}
	}
}
