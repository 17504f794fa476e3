package quick

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

const prelude = `
@zero = global i32 0
@table = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@absent = external global i32
@maybe = extern_weak global i32
@format = constant [4 x i8] c"%s\0A\00"
declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare i64 @strlen(ptr)
declare void @qsort(ptr, i64, i64, ptr)
declare void @exit(i32)
declare void @abort()
declare void @nowhere()
declare i32 @setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)
declare void @llvm.trap()
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define i32 @deref(ptr %p) {
  %inner = load i32, ptr %p
  ret i32 %inner
}
define i32 @divide(ptr %a, ptr %b) {
  %z = load i32, ptr @zero
  %inner = udiv i32 1, %z
  ret i32 %inner
}
define void @forever() {
  call void @forever()
  ret void
}
define void @leave(ptr %b) {
  call void @longjmp(ptr %b, i32 5)
  unreachable
}
define i32 @second(i32 %n, ...) {
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start(ptr %list)
  %a = va_arg ptr %list, double
  %b = va_arg ptr %list, i32
  ret i32 %b
}
declare void @llvm.va_start(ptr)
`

// runMain runs lines, which are separated by bars, as the body of main.
func runMain(ctx context.Context, t *testing.T, lines string, options engine.Options) (*engine.Result, error) {
	text := prelude + "define i32 @main() {\n" + strings.ReplaceAll(lines, "|", "\n") + "\nret i32 0\n}\n"
	return Run(ctx, enginetest.Parse(t, text), engine.Call{}, options)
}

func wantFault(t *testing.T, err error, kind engine.FaultKind) []engine.Frame {
	t.Helper()
	f, ok := errors.AsType[*engine.Fault](err)
	if !ok || f.Kind != kind {
		t.Fatalf("got %v, want a fault %q", err, kind)
	}
	return f.Stack
}

func TestFaultsAreLocated(t *testing.T) {
	for _, c := range []struct {
		lines string
		kind  engine.FaultKind
		stack string // part of each instruction in the call stack, innermost first
	}{
		{"%a = load i32, ptr @zero | %b = load i32, ptr null | %c = load i32, ptr @zero", engine.Crashed, "%b ="},
		{"%p = getelementptr i8, ptr null, i64 8000 | store i32 1, ptr %p", engine.Crashed, "store"},
		{"%a = call i32 @deref(ptr @zero) | %b = call i32 @deref(ptr null) | %c = call i32 @deref(ptr @zero)", engine.Crashed, "%inner, %b ="},
		{"%a = load i32, ptr @maybe", engine.Crashed, "%a ="},
		{"call void @llvm.memset.p0.i64(ptr @table, i8 0, i64 4294967300, i1 false)", engine.Crashed, "memset"},
		{"%a = call i64 @strlen(ptr null)", engine.Crashed, "strlen"},
		{"%a = call i32 (ptr, ...) @printf(ptr null)", engine.NullPointer, "printf"},
		{"%z = load i32, ptr @zero | %a = sdiv i32 %z, 3 | %b = srem i32 %a, %z", engine.ZeroDivisor, "%b ="},
		{"%a = sdiv i64 -9223372036854775808, -1", engine.DivideOverflow, "%a ="},
		{"%a = udiv i128 1, 0", engine.ZeroDivisor, "%a ="},
		{"call void @qsort(ptr @table, i64 4, i64 4, ptr @divide)", engine.ZeroDivisor, "%inner, qsort"},
		{"%p = call ptr @malloc(i64 8) | call void @free(ptr %p) | tail call void @free(ptr %p)", engine.InvalidFree, "tail call"},
		{"call void @free(ptr @table)", engine.InvalidFree, "free"},
		{"%p = call ptr @malloc(i64 1000000000)", engine.MemoryLimit, "malloc"},
		{"%a = call i32 (ptr, ...) @printf(ptr @format)", engine.MissingArgument, "printf"},
		{"%f = inttoptr i64 0 to ptr | call void %f()", engine.NullPointer, "call void %f"},
		{"%f = getelementptr i8, ptr @forever, i64 4 | call void %f()", engine.BadCall, "call void %f"},
		{"%a = call i32 @deref(double 1.0)", engine.BadCall, "%a ="},
		{"call void @nowhere()", engine.UnknownSymbol, "nowhere"},
		{"store i32 1, ptr @absent", engine.UnknownSymbol, "store"},
		{`call void asm "nop", ""()`, engine.Unsupported, "nop"},
		{"call void @abort()", engine.Aborted, "abort"},
		{"call void @llvm.trap()", engine.Trapped, "trap"},
		{"unreachable | next:", engine.Unreachable, "unreachable"},
		{"%n = load i32, ptr @table | %a = alloca [100000000 x i8], i32 %n", engine.StackOverflow, "alloca"},
		{"%a = alloca [3000000000 x i8]", engine.StackOverflow, "ret"},
		{"call void @forever()", engine.StackOverflow, strings.Repeat("@forever, ", 27) + "@forever"},
	} {
		t.Run(c.lines, func(t *testing.T) {
			_, err := runMain(t.Context(), t, c.lines, engine.Options{})
			stack, want := wantFault(t, err, c.kind), strings.Split(c.stack, ", ")
			if stack = stack[:min(len(stack), 28)]; len(stack) != len(want) {
				t.Fatalf("want %d calls in %v", len(want), err)
			}
			for i, frame := range stack {
				if !strings.Contains(asm.Brief(frame.Instr), want[i]) {
					t.Errorf("want %q at #%d of %v", want[i], i, err)
				}
			}
		})
	}
}

func TestStatus(t *testing.T) {
	for lines, want := range map[string]int{
		"call void @exit(i32 3)": 3,
		"br i1 true, label %next, label %never | never: | call void @nowhere() | store i32 1, ptr @absent | unreachable | next:": 0,
		"call void @llvm.memset.p0.i64(ptr null, i8 0, i64 0, i1 false)":                                                         0,
		"%a = call i64 @deref(ptr @table, i32 9) | %b = trunc i64 %a to i32 | ret i32 %b | next:":                                1,
		"%a = call i32 @second(i32 0, double 1.0, i32 7) | ret i32 %a | next:":                                                   7,
		"%f = freeze ptr @second | %a = call i32 (i32, ...) %f(i32 0, double 1.0, i32 8) | ret i32 %a | next:":                   8,
		"%f = freeze ptr @strlen | %a = call i32 %f(ptr @format) | ret i32 %a | next:":                                           3,
		"%b = alloca [200 x i8] | %r = call i32 @setjmp(ptr %b) | %c = icmp eq i32 %r, 0 | br i1 %c, label %j, label %e |" +
			"j: | call void @leave(ptr %b) | unreachable | e: | ret i32 %r | next:": 5,
	} {
		if result, err := runMain(t.Context(), t, lines, engine.Options{}); err != nil || result.Status != want {
			t.Errorf("%s: status %d, %v; want %d", lines, result.Status, err, want)
		}
	}
}

const (
	spin        = "br label %a | a: | br label %a | next:"
	irreducible = "%z = load i32, ptr @zero | %c = icmp eq i32 %z, 0 | br i1 %c, label %a, label %b | a: | br label %b | b: | br label %a | next:"
)

func TestInterruption(t *testing.T) {
	for _, lines := range []string{spin, irreducible} {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(20*time.Millisecond, func() {
			runtime.GC() // which needs the spinning code to stop for it
			cancel()
		})
		_, err := runMain(ctx, t, lines, engine.Options{})
		wantFault(t, err, engine.Interrupted)
	}
}

func TestStepLimit(t *testing.T) {
	for _, lines := range []string{spin, irreducible} {
		_, err := runMain(t.Context(), t, lines, engine.Options{MaxSteps: 1_000_000})
		wantFault(t, err, engine.StepLimit)
	}
	const four = "%a = call i32 @deref(ptr @zero)"
	if result, err := runMain(t.Context(), t, four, engine.Options{MaxSteps: 4}); err != nil || result.Steps != 4 {
		t.Errorf("%d steps, %v", result.Steps, err)
	}
	_, err := runMain(t.Context(), t, four, engine.Options{MaxSteps: 3})
	wantFault(t, err, engine.StepLimit)
}

func TestMemoryLimit(t *testing.T) {
	const loop = "br label %a | a: | %i = phi i64 [0, %0], [%j, %a] | %p = call ptr @malloc(i64 %i) | FREE |" +
		"%j = add i64 %i, 37 | %c = icmp ult i64 %j, 300000 | br i1 %c, label %a, label %next | next:"
	options := engine.Options{MaxMemory: 4 << 20}
	if _, err := runMain(t.Context(), t, strings.Replace(loop, "FREE", "call void @free(ptr %p)", 1), options); err != nil {
		t.Error(err)
	}
	_, err := runMain(t.Context(), t, strings.Replace(loop, "FREE", "", 1), options)
	wantFault(t, err, engine.MemoryLimit)
}

func TestWhatWouldCompileTooSlowlyIsRefused(t *testing.T) {
	enginetest.Slow(t)
	var blocks strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&blocks, "br label %%b%d | b%[1]d: |", i)
	}
	for _, lines := range []string{blocks.String(), "%a = add i8000000 1, 1"} {
		_, err := runMain(t.Context(), t, lines, engine.Options{})
		wantFault(t, err, engine.Unsupported)
	}
}

func TestCallGivesAValue(t *testing.T) {
	m := enginetest.Parse(t, `
@g = global [4 x i32] zeroinitializer
define { i8, double, i128, ptr } @f(i8 %a) {
  %r = insertvalue { i8, double, i128, ptr } { i8 0, double 2.5, i128 -2, ptr getelementptr (i8, ptr @g, i64 8) }, i8 %a, 0
  ret { i8, double, i128, ptr } %r
}`)
	result, err := Run(t.Context(), m, engine.Call{Func: m.Func("f"), Args: []ir.Value{ir.NewInt(ir.I8, -3)}}, engine.Options{})
	if want := "{ i8 -3, double 2.5, i128 -2, ptr @g+8 }"; err != nil || result.Value.Text() != want {
		t.Errorf("got %v, %v; want %s", result.Value, err, want)
	}
}
