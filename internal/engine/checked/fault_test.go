package checked

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
)

const prelude = `
@constant = constant i32 7
@table = global [4 x i32] zeroinitializer
@format = constant [3 x i8] c"%d\00"
@missing = external global i32
@optional = extern_weak global i32
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare i64 @strlen(ptr)
declare i32 @printf(ptr, ...)
declare void @mallok()
declare i32 @setjmp(ptr)
declare void @longjmp(ptr, i32)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @llvm.va_start.p0(ptr)
declare void @llvm.assume(i1)
declare i32 @llvm.ctpop.of.something.i32(i32)
declare double @llvm.sin.f64(double)
define ptr @escape() {
  %local = alloca i32
  store i32 1, ptr %local
  ret ptr %local
}
define void @test(i1 %c) {
  br i1 %c, label %yes, label %no
yes:
  ret void
no:
  ret void
}
define void @zero(i32 %x) {
  %c = icmp eq i32 %x, 0
  call void @test(i1 %c)
  ret void
}
define void @forever() {
  call void @forever()
  ret void
}
define double @first(...) {
  %ap = alloca { i32, i32, ptr, ptr }
  call void @llvm.va_start.p0(ptr %ap)
  %x = va_arg ptr %ap, double
  ret double %x
}
define void @cramped(...) {
  %ap = alloca ptr
  call void @llvm.va_start.p0(ptr %ap)
  ret void
}
define void @mark(ptr %buffer) {
  call i32 @setjmp(ptr %buffer)
  ret void
}
`

// program wraps instructions, which " | " separates, in a main.
func program(body string) string {
	return prelude + "define i32 @main() {\n" + strings.ReplaceAll(body, " | ", "\n") + "\nret i32 0\n}"
}

const (
	block      = "%p = call ptr @malloc(i64 8) | "
	freed      = block + "call void @free(ptr %p) | "
	unset      = "%x = alloca i32 | %v = load i32, ptr %x | "
	third      = "getelementptr (i32, ptr @table, i64 2)"
	useThird   = " | %w = load i32, ptr " + third + " | call void @zero(i32 %w)"
	useAddress = " | %c = icmp ne ptr %p, null | call void @test(i1 %c)"
	overflow   = "%v = add nsw i32 2147483647, 1 | "
	scoped     = "%x = alloca [2 x i32] | call void @llvm.lifetime.start.p0(i64 8, ptr %x) | store i32 1, ptr %x | call void @llvm.lifetime.end.p0(i64 8, ptr %x) | "
)

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		kind       engine.FaultKind
		body, says string
	}{
		{engine.OutOfBounds, "store i32 0, ptr getelementptr (i32, ptr @table, i64 4)", "offset 16 of @table, which has 16 bytes"},
		{engine.OutOfBounds, block + "%q = getelementptr i8, ptr %p, i32 -1 | load i8, ptr %q", "offset -1 of a heap block"},
		{engine.OutOfBounds, block + "%q = getelementptr i8, ptr %p, i32 5 | store i32 0, ptr %q", "allocated here"},
		{engine.OutOfBounds, "%x = alloca i32 | store i64 0, ptr %x", "%x in @main"},
		{engine.OutOfBounds, "%x = alloca i8 | store i8 65, ptr %x | call i64 @strlen(ptr %x)", "by strlen"},
		{engine.OutOfBounds, "call void (...) @cramped()", "va_list of 24 bytes"},
		{engine.NullPointer, "load i32, ptr null", "through a null pointer"},
		{engine.NullPointer, "load i32, ptr @optional", "through a null pointer"},
		{engine.NullPointer, "store i8 0, ptr getelementptr (i8, ptr null, i64 24)", "offset 24"},
		{engine.NullPointer, "call void null()", "a call"},
		{engine.InvalidPointer, "load i8, ptr inttoptr (i64 -99999999 to ptr)", "no object"},
		{engine.UseAfterFree, freed + "call ptr @malloc(i64 8) | store i8 0, ptr %p", "freed here:\n    call void @free(ptr %p)"},
		{engine.UseAfterFree, freed + "br label %l | l: | %i = phi i32 [0, %0], [%n, %l] | %q = call ptr @malloc(i64 8) | call void @free(ptr %q) | " +
			"%n = add i32 %i, 1 | %c = icmp ult i32 %n, 100000 | br i1 %c, label %l, label %e | e: | load i8, ptr %p", "long ago"},
		{engine.DoubleFree, freed + "call void @free(ptr %p)", "freed here"},
		{engine.InvalidFree, "call void @free(ptr @table)", "@table, which is not a heap block"},
		{engine.InvalidFree, block + "%q = getelementptr i8, ptr %p, i32 4 | call void @free(ptr %q)", "offset 4"},
		{engine.DanglingStack, "%p = call ptr @escape() | load i32, ptr %p", "%local in @escape"},
		{engine.DanglingStack, "%p = call ptr @escape() | call ptr @escape() | load i32, ptr %p", "%local in @escape"},
		{engine.DanglingStack, scoped + "store i32 2, ptr %x", "lifetime has ended"},
		{engine.DanglingStack, scoped + "%v = load i32, ptr %x | call void @zero(i32 %v)", "after its lifetime ended"},
		{engine.DanglingStack, "%b = alloca [200 x i8] | call void @mark(ptr %b) | call void @longjmp(ptr %b, i32 1)", "jmp_buf"},
		{engine.StoreToConstant, "store i32 0, ptr @constant", "@constant"},
		{engine.OverlappingCopy, "call void @llvm.memcpy.p0.p0.i64(ptr @table, ptr getelementptr (i8, ptr @table, i64 2), i64 8, i1 0)", "memmove"},
		{engine.ZeroDivisor, "urem i8 1, 0", "urem"},
		{engine.ZeroDivisor, "sdiv <2 x i128> <i128 1, i128 1>, <i128 1, i128 0>", "sdiv"},
		{engine.DivideOverflow, "srem i32 -2147483648, -1", "least i32"},
		{engine.PoisonUsed, overflow + "call void @zero(i32 %v)", "overflowed, which nsw rules out:\n    %v = add nsw"},
		{engine.PoisonUsed, overflow + "%w = and i32 %v, 0 | call void @zero(i32 %w)", "%v = add nsw"},
		{engine.PoisonUsed, overflow + "store i32 %v, ptr @table | %w = load i32, ptr @table | call void @zero(i32 %w)", "%v = add nsw"},
		{engine.PoisonUsed, "%v = shl i32 1, 32 | udiv i32 1, %v", "a division by poison"},
		{engine.PoisonUsed, "%v = fptosi double 1.0e10 to i32 | switch i32 %v, label %e [] | e:", "does not fit in i32"},
		{engine.PoisonUsed, "%v = fdiv nnan double 0.0, 0.0 | %c = fcmp uno double %v, 0.0 | call void @test(i1 %c)", "nnan"},
		{engine.PoisonUsed, "call void @test(i1 poison)", "call void @test(i1 poison)"},
		{engine.Uninitialised, unset + "call void @zero(i32 %v)", "%x = alloca i32"},
		{engine.Uninitialised, unset + "call i32 (ptr, ...) @printf(ptr @format, i32 %v)", "argument 2 of @printf"},
		{engine.Uninitialised, unset + "%p = getelementptr i8, ptr @table, i32 %v | load i8, ptr %p", "a load through"},
		{engine.Uninitialised, block + "call void @llvm.memcpy.p0.p0.i64(ptr @table, ptr %p, i64 8, i1 0) | %v = load i32, ptr @table | call void @zero(i32 %v)", "@malloc"},
		{engine.Uninitialised, block + "call i64 @strlen(ptr %p)", "strlen reads byte 0"},
		// An object that was all defined comes to have undefined bytes, away from its start.
		{engine.Uninitialised, unset + "store i32 %v, ptr " + third + useThird, "%x = alloca i32"},
		{engine.Uninitialised, "store i24 undef, ptr " + third + useThird, "constant undef"},
		{engine.Uninitialised, "call void @llvm.memset.p0.i64(ptr " + third + ", i8 undef, i64 4, i1 0)" + useThird, "constant undef"},
		{engine.Uninitialised, block + "call void @llvm.memcpy.p0.p0.i64(ptr " + third + ", ptr %p, i64 8, i1 0)" + useThird, "@malloc"},
		{engine.Uninitialised, block + "%big = call ptr @calloc(i64 1, i64 5000) | %q = getelementptr i8, ptr %big, i64 64 | " +
			"call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 8, i1 0) | %v = load i32, ptr %q | call void @zero(i32 %v)", "a branch on"},
		{engine.Uninitialised, block + "call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 0) | %q = getelementptr i8, ptr %p, i64 4 | " +
			"%v = load i32, ptr %q | call void @zero(i32 %v)", "@malloc"},
		{engine.PoisonUsed, "%i = add i32 2, 3 | %p = getelementptr inbounds i32, ptr @table, i32 %i" + useAddress, "past the end of @table"},
		{engine.PoisonUsed, "%x = alloca [300 x i8] | %i = sub i8 0, 1 | %p = getelementptr inbounds i8, ptr %x, i8 %i" + useAddress, "below the start of %x"},
		{engine.OutOfBounds, "%x = alloca [3 x i32] | store <4 x i32> zeroinitializer, ptr %x, align 4", "offset 12"},
		{engine.MistypedArgument, "call i32 (ptr, ...) @printf(ptr @format, i64 1)", "with --lenient"},
		{engine.MissingArgument, "call double (...) @first()", "passed none"},
		{engine.MistypedArgument, "call double (...) @first(i32 1)", "passed as i32"},
		{engine.BadCall, "call void @zero(double 1.0)", "passes double"},
		{engine.BadCall, "call void @table()", "@table"},
		{engine.Unreachable, "unreachable | e:", "unreachable"},
		{engine.FalseAssumption, "call void @llvm.assume(i1 false)", "assume"},
		{engine.StackOverflow, "call void @forever()", "499999 times"},
		{engine.StackOverflow, "%n = add i64 -1, 0 | alloca i64, i64 %n", "stack needs"},
		{engine.MemoryLimit, "call ptr @malloc(i64 1000000000)", "--max-memory"},
		{engine.UnknownSymbol, "call void @mallok()", "did you mean @malloc?"},
		{engine.UnknownSymbol, "load i32, ptr @missing", "@missing"},
		{engine.Unsupported, "call i32 @llvm.ctpop.of.something.i32(i32 1)", "is not supported"},
		{engine.Unsupported, `call void asm "nop", ""()`, "assembly"},
		{engine.InvalidIR, "br i1 true, label %a, label %b | b: | %x = add i32 1, 2 | br label %a | a: | add i32 %x, 1", "may not have run"},
		{engine.InvalidIR, "br label %a | b: | br label %a | a: | phi i32 [1, %b]", "no value for the edge"},
	} {
		if testing.Short() && (c.says == "long ago" || c.says == "499999 times") {
			continue
		}
		for _, run := range []engine.Engine{Run, runGeneral} {
			_, err := run(t.Context(), enginetest.Parse(t, program(c.body)), engine.Call{}, engine.Options{})
			fault, ok := errors.AsType[*engine.Fault](err)
			if !ok || fault.Kind != c.kind || !strings.Contains(err.Error(), c.says) || !strings.Contains(err.Error(), "@main at test.ll:") {
				t.Errorf("%s\ngot %v\nwant %s, with %q", c.body, err, c.kind, c.says)
			}
		}
	}
}

func TestCorrectCodeRuns(t *testing.T) {
	for _, body := range []string{
		overflow + unset[:18] + "store i32 %v, ptr %x",
		overflow + "%w = freeze i32 %v | call void @zero(i32 %w)",
		overflow + "%w = select i1 false, i32 %v, i32 1 | call void @zero(i32 %w)",
		unset + "%a = and i32 %v, -8 | %b = or i32 %a, 5 | %c = shl i32 %b, 29 | %d = ashr i32 %c, 29 | call void @zero(i32 %d)",
		unset + "%a = or i32 %v, 1 | call void @zero(i32 %a) | udiv i32 1, %a",
		unset + "%a = and i32 %v, 255 | %c = icmp slt i32 %a, 256 | call void @test(i1 %c)",
		unset + "%a = shl i32 %v, 8 | %b = add i32 %a, 3 | %c = mul i32 %b, 5 | %d = and i32 %c, 255 | call void @zero(i32 %d)",
		unset + "%a = sdiv i32 %v, -2 | call double @llvm.sin.f64(double undef)",
		scoped + "load i32, ptr %x | call void @llvm.lifetime.start.p0(i64 8, ptr %x) | store i32 2, ptr %x",
		"%a = getelementptr i8, ptr @table, i64 -5000000000000 | %b = getelementptr i8, ptr %a, i64 5000000000004 | load i32, ptr %b",
		"%v = insertelement <2 x i32> poison, i32 1, i32 0 | %w = add <2 x i32> %v, %v | %x = extractelement <2 x i32> %w, i32 0 | call void @zero(i32 %x)",
		"br i1 true, label %e, label %never | never: | call void @mallok() | fadd ppc_fp128 undef, undef | br label %e | e:",
		"%p = call ptr @malloc(i64 -1) | %c = icmp eq ptr %p, null | call void @llvm.assume(i1 %c)",
		"switch i128 18446744073709551616, label %bad [i128 0, label %bad i128 18446744073709551616, label %e] | bad: | unreachable | e:",
		"%b = alloca [200 x i8] | %r = call i32 @setjmp(ptr %b) | %c = icmp eq i32 %r, 5 | br i1 %c, label %e, label %j | j: | call void @longjmp(ptr %b, i32 5) | unreachable | e:",
		"%i = add i32 2, 2 | %p = getelementptr inbounds i32, ptr @table, i32 %i" + useAddress,
		"%b = call ptr @malloc(i64 200) | %x = alloca [2 x i32] | %r = call i32 @setjmp(ptr %b) | %c = icmp eq i32 %r, 5 | br i1 %c, label %e, label %j | " +
			"j: | tail call void @longjmp(ptr %b, i32 5) | unreachable | e: | store i32 1, ptr %x",
		"br label %l | l: | %i = phi i32 [0, %0], [%n, %l] | call ptr @escape() | %n = add i32 %i, 1 | %c = icmp ult i32 %n, 300000 | br i1 %c, label %l, label %e | e:",
	} {
		t.Run("", func(t *testing.T) {
			enginetest.Expect(t, Run, program(body), "")
			if strings.Contains(body, "300000") {
				enginetest.Slow(t)
			}
			enginetest.Expect(t, runGeneral, program(body), "")
		})
	}
}

func TestMustTailCallsTakeNoStack(t *testing.T) {
	enginetest.Expect(t, Run, program("%r = call i32 @down(i32 600000) | call i32 (ptr, ...) @printf(ptr @format, i32 %r)")+`
	define i32 @down(i32 %n) {
		%last = icmp eq i32 %n, 0
		br i1 %last, label %done, label %again
	again:
		%m = sub i32 %n, 1
		%r = musttail call i32 @down(i32 %m)
		ret i32 %r
	done:
		ret i32 9
	}`, "9")
}

func TestReallocKeepsContentsAndRetiresThePointer(t *testing.T) {
	grown := block + "store i32 5, ptr %p | %q = call ptr @realloc(ptr %p, i64 40) | %r = call ptr @realloc(ptr %q, i64 44) | "
	run := func(rest string) error {
		_, err := Run(t.Context(), enginetest.Parse(t, program(grown+rest)+"declare ptr @realloc(ptr, i64)"), engine.Call{}, engine.Options{})
		return err
	}
	for rest, want := range map[string]engine.FaultKind{
		"%v = load i32, ptr %r | %c = icmp eq i32 %v, 5 | br i1 %c, label %e, label %bad | bad: | unreachable | e:": "",
		"load i8, ptr %q": engine.UseAfterFree,
		"%s = getelementptr i8, ptr %r, i64 40 | %v = load i32, ptr %s | call void @zero(i32 %v)": engine.Uninitialised,
		"%s = getelementptr i8, ptr %r, i64 44 | store i8 0, ptr %s":                              engine.OutOfBounds,
	} {
		if err := run(rest); kindOf(err) != want {
			t.Errorf("%s: got %v, want %q", rest, err, want)
		}
	}
}

func TestArgumentsReadByClangsOwnCode(t *testing.T) {
	for call, want := range map[string]engine.FaultKind{"1.0, 2": "", "1, 2": engine.MistypedArgument, "1.0, 2.0": engine.MistypedArgument, "1.0": engine.MissingArgument} {
		path := filepath.Join(t.TempDir(), "read.c")
		source := "#include <stdarg.h>\nint f(int n, ...) { va_list l; va_start(l, n); n = va_arg(l, double); return n + va_arg(l, int); }\n" +
			"int main(void) { return f(0, " + call + "); }"
		if err := os.WriteFile(path, []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
		m := enginetest.Parse(t, enginetest.Compile(t, "clang-19", path, "--target=x86_64-linux-gnu"))
		if _, err := Run(t.Context(), m, engine.Call{}, engine.Options{}); kindOf(err) != want {
			t.Errorf("f(0, %s): got %v, want %q", call, err, want)
		}
	}
}

func TestLenientWarnsOnceForEachInstruction(t *testing.T) {
	m := enginetest.Parse(t, program(overflow+`call void @zero(i32 %v) | call void @zero(i32 %v) | call i32 (ptr, ...) @printf(ptr @format, i32 %v)`))
	var out strings.Builder
	options := engine.Options{Lenient: true}
	options.Stdout = &out
	result, err := Run(t.Context(), m, engine.Call{}, options)
	if err != nil || len(result.Warnings) != 2 || out.String() != "-2147483648" {
		t.Errorf("got %v, %d warnings and the output %q", err, len(result.Warnings), out.String())
	}
}

func kindOf(err error) engine.FaultKind {
	if fault, ok := errors.AsType[*engine.Fault](err); ok {
		return fault.Kind
	}
	return ""
}

func TestStepLimitIsExact(t *testing.T) {
	m := enginetest.Parse(t, program("call void @zero(i32 1)"))
	if result, err := Run(t.Context(), m, engine.Call{}, engine.Options{MaxSteps: 7}); err != nil || result.Steps != 7 {
		t.Errorf("with 7 steps allowed: %d steps, %v", result.Steps, err)
	}
	if _, err := Run(t.Context(), m, engine.Call{}, engine.Options{MaxSteps: 6}); kindOf(err) != engine.StepLimit {
		t.Errorf("with 6 steps allowed: %v", err)
	}
}

func TestInterrupt(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := Run(ctx, enginetest.Parse(t, program("br label %l | l: | br label %l | e:")), engine.Call{}, engine.Options{}); kindOf(err) != engine.Interrupted {
		t.Errorf("got %v", err)
	}
}

func TestOneRunListsAllThatIsLacking(t *testing.T) {
	m := enginetest.Parse(t, program("call void @mallok() | load i32, ptr @missing | load i32, ptr @optional | call void @other() | "+
		"br i1 true, label %a, label %b | a: | fadd ppc_fp128 undef, undef | br label %b | b: | call void asm \"nop\", \"\"()")+"declare void @other()\ndeclare void @unused()")
	_, err := Run(t.Context(), m, engine.Call{}, engine.Options{})
	for _, want := range []string{"@mallok is only declared", "nothing defines: @missing, @other\n", "type ppc_fp128", "inline assembly"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBuiltinSetjmp(t *testing.T) {
	enginetest.Expect(t, Run, program("%b = alloca [5 x ptr] | %r = call i32 @llvm.eh.sjlj.setjmp(ptr %b) | call i32 (ptr, ...) @printf(ptr @format, i32 %r) | "+
		"%c = icmp eq i32 %r, 0 | br i1 %c, label %j, label %e | j: | call void @llvm.eh.sjlj.longjmp(ptr %b) | unreachable | e:")+
		"declare i32 @llvm.eh.sjlj.setjmp(ptr)\ndeclare void @llvm.eh.sjlj.longjmp(ptr)", "01")
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"@huge = global [100000000000000 x i32] zeroinitializer": "@huge needs 364 TiB",
		`target triple = "mips-unknown-elf"`:                     "mips",
		`target datalayout = "E"`:                                "little-endian",
	} {
		_, err := Run(t.Context(), enginetest.Parse(t, text+"\n"+program("")), engine.Call{}, engine.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
