package checked

import (
	"errors"
	"strings"
	"testing"

	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

const promises = `
@holes = constant { i32, i32, i32 } { i32 1, i32 undef, i32 poison }
@union = global { i8, [3 x i8] } { i8 1, [3 x i8] undef }
@other = global [4 x i32] zeroinitializer
declare ptr @__errno_location()
define fastcc i32 @quick() { ret i32 7 }
define i32 @read(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @defined(i32 noundef %x) { ret i32 0 }
define noundef i32 @gives(i32 %x) { ret i32 %x }
define ptr @present(ptr nonnull %p) { ret ptr %p }
define void @whole(ptr dereferenceable(16) %p) { ret void }
define range(i32 0, 10) i32 @digit(i32 %x) { ret i32 %x }
define float @same(float %x) { ret float %x }
define void @stays() noreturn { ret void }
!0 = !{i32 0, i32 2, i32 5, i32 6}
!1 = !{}
`

// inFunction wraps instructions, the last of which gives %r, in a function @f.
func inFunction(t *testing.T, result, body string) *ir.Module {
	return enginetest.Parse(t, prelude+promises+"define "+result+" @f() {\n"+strings.ReplaceAll(body, " | ", "\n")+"\nret "+result+" %r\n}")
}

const nan = "0x7FF8000000000000"

func TestValuesAndPoison(t *testing.T) {
	for body, want := range map[string]string{
		"%r = getelementptr inbounds i32, ptr @table, i64 4":                                                 "ptr @table+16",
		"%r = getelementptr inbounds i32, ptr @table, i64 5":                                                 "ptr poison",
		"%r = getelementptr inbounds i32, ptr @table, i64 -1":                                                "ptr poison",
		"%r = getelementptr inbounds [4 x i32], ptr @table, i64 2, i64 -8":                                   "ptr poison",
		"%r = getelementptr [4 x i32], ptr @table, i64 2, i64 -8":                                            "ptr @table",
		"%r = getelementptr inbounds i8, ptr null, i64 1":                                                    "ptr poison",
		"%r = getelementptr inbounds i8, ptr null, i64 0":                                                    "ptr null",
		"%r = getelementptr inbounds i32, ptr @table, i64 4611686018427387904":                               "ptr poison",
		"%r = getelementptr nusw i32, ptr @table, i64 -9":                                                    "ptr @table-36",
		"%r = getelementptr nusw i8, ptr null, i64 -1":                                                       "ptr poison",
		"%p = getelementptr i8, ptr @table, i64 8 | %r = getelementptr nuw i8, ptr %p, i64 -1":               "ptr poison",
		"%r = getelementptr nusw i8, ptr @table, i128 18446744073709551616":                                  "ptr poison",
		"%r = bitcast ptr getelementptr inbounds (i32, ptr @table, i64 -1) to ptr":                           "ptr poison",
		freed + "%r = getelementptr inbounds i8, ptr %p, i64 8":                                              "ptr heap#1+8 (dangling)",
		"%r = select nnan i1 true, float " + nan + ", float 1.0":                                             "float poison",
		"%r = select nnan i1 false, float " + nan + ", float 1.0":                                            "float 1.0",
		"br label %a | a: | %r = phi ninf float [0x7FF0000000000000, %0]":                                    "float poison",
		"%r = call nnan float @same(float " + nan + ")":                                                      "float poison",
		"%r = call nofpclass(zero) float @same(float -0.0)":                                                  "float poison",
		"%r = call nnan double @llvm.sqrt.f64(double -1.0)":                                                  "double poison",
		"%r = call nnan double @llvm.log.f64(double -1.0)":                                                   "double poison",
		"%r = call double @llvm.minimumnum.f64(double 0.0, double -0.0)":                                     "double -0.0",
		"%r = call ptr @present(ptr null)":                                                                   "ptr poison",
		"%r = call ptr @present(ptr align 8 getelementptr (i8, ptr @table, i64 4))":                          "ptr poison",
		"%r = call i32 @digit(i32 10)":                                                                       "i32 poison",
		"%r = call i32 @digit(i32 5), !range !0":                                                             "i32 5",
		"%r = call i32 @digit(i32 3), !range !0":                                                             "i32 poison",
		"%r = load i32, ptr @constant, !range !0":                                                            "i32 poison",
		"%r = load ptr, ptr @table, !nonnull !1":                                                             "ptr poison",
		"%r = load i32, ptr getelementptr (i8, ptr @holes, i64 4)":                                           "i32 undef",
		"%r = load i32, ptr getelementptr (i8, ptr @holes, i64 8)":                                           "i32 poison",
		"%v = load i32, ptr @union | call void @zero(i32 %v) | %r = add i32 0, 0":                            "i32 0",
		"store i8 poison, ptr @table | %r = load i32, ptr @table":                                            "i32 poison",
		scoped + "%r = load i32, ptr %x":                                                                     "i32 poison",
		"%r = insertelement <2 x i8> <i8 1, i8 2>, i8 9, i32 2":                                              "<2 x i8> <i8 poison, i8 poison>",
		"%i = add i32 1, 1 | %r = insertelement <2 x i8> <i8 1, i8 2>, i8 9, i32 %i":                         "<2 x i8> <i8 poison, i8 poison>",
		"%i = add i32 0, 1 | %r = insertelement <2 x i8> <i8 undef, i8 poison>, i8 9, i32 %i":                "<2 x i8> <i8 undef, i8 9>",
		"%r = shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> poison, <2 x i32> <i32 0, i32 undef>":            "<2 x i8> <i8 1, i8 poison>",
		"%r = call i32 @llvm.experimental.cttz.elts.i32.v2i1(<2 x i1> zeroinitializer, i1 true)":             "i32 poison",
		"%v = urem i8 undef, 4 | %r = icmp ult i8 %v, 4":                                                     "i1 true",
		"call double @llvm.log.f64(double -1.0) | %e = call ptr @__errno_location() | %r = load i32, ptr %e": "i32 0",
	} {
		result := want[:strings.IndexAny(want[1:], "> ")+1]
		if want[0] == '<' {
			result = "<2 x i8>"
		}
		m := inFunction(t, result, body)
		for _, run := range []engine.Engine{Run, runGeneral} {
			got, err := run(t.Context(), m, engine.Call{Func: m.Func("f")}, engine.Options{})
			if err != nil || got.String() != want {
				t.Errorf("%s\ngot %v, %v\nwant %s", body, got, err, want)
			}
		}
	}
}

// Each of these faults says that --lenient makes it a warning, and it does.
func TestFaultsThatARunCanGoOnFrom(t *testing.T) {
	const scalar = "%x = alloca i32 | call void @llvm.lifetime.start.p0(i64 4, ptr %x) | call void @llvm.lifetime.end.p0(i64 4, ptr %x) | "
	for _, c := range []struct {
		kind       engine.FaultKind
		body, says string
	}{
		{engine.Misaligned, "load i32, ptr getelementptr (i8, ptr @table, i64 2)", "alignment of 4, at offset 2 of @table"},
		{engine.Misaligned, "store <2 x i32> zeroinitializer, ptr getelementptr (i8, ptr @table, i64 4), align 8", "multiple of 4"},
		{engine.PoisonUsed, "call void @llvm.memcpy.p0.p0.i64(ptr align 4 getelementptr (i8, ptr @table, i64 1), ptr @other, i64 8, i1 0)", "not aligned"},
		{engine.PoisonUsed, "%p = getelementptr inbounds i32, ptr @table, i64 -1 | %q = getelementptr inbounds i32, ptr %p, i64 1 | load i32, ptr %q", "below the start of @table"},
		{engine.PoisonUsed, "%p = getelementptr inbounds i32, ptr @table, i64 5 | %c = icmp ult ptr %p, @table | call void @test(i1 %c)", "past the end of @table"},
		{engine.PoisonUsed, "%a = ptrtoint ptr @table to i64 | %b = ptrtoint ptr @other to i64 | %d = sub i64 %b, %a | " +
			"%p = getelementptr inbounds i8, ptr @table, i64 %d | load i32, ptr %p", "inbounds"},
		{engine.Uninitialised, unset + "call i32 @defined(i32 %v)", "argument 1 of @defined, which is noundef"},
		{engine.Uninitialised, unset + "call i32 @digit(i32 noundef %v)", "argument 1 of @digit, which is noundef"},
		{engine.PoisonUsed, overflow + "call i32 @gives(i32 %v)", "the result of @gives, which is noundef"},
		{engine.PoisonUsed, "call ptr @present(ptr noundef nonnull null)", "nonnull rules out"},
		{engine.Uninitialised, "%x = alloca i32 | load i32, ptr %x, !noundef !1", "the result of this load"},
		{engine.OutOfBounds, block + "call void @whole(ptr %p)", "%p of @whole is dereferenceable"},
		{engine.Uninitialised, unset + "%c = icmp sgt i32 %v, 0 | call void @llvm.assume(i1 %c)", "llvm.assume is given"},
		{engine.FalseAssumption, `call void @llvm.assume(i1 true) ["nonnull"(ptr null)]`, `"nonnull" bundle`},
		{engine.FalseAssumption, `call void @llvm.assume(i1 true) ["nonnull"(ptr @table), "align"(ptr @table, i64 8, i64 4)]`, `"align" bundle`},
		{engine.FalseAssumption, `call void @llvm.assume(i1 true) ["dereferenceable"(ptr @table, i64 17)]`, `"dereferenceable" bundle`},
		{engine.DanglingStack, scalar + "store i32 1, ptr %x", "lifetime has ended"},
		{engine.DanglingStack, "%x = alloca i32 | store i32 1, ptr %x | call void @llvm.lifetime.start.p0(i64 4, ptr %x)", "not yet begun"},
		{engine.DanglingStack, "%x = alloca i32 | store i32 7, ptr %x | tail call i32 @read(ptr %x)", "tail call"},
		{engine.BadCall, "call i32 @quick()", "fastcc"},
		{engine.BadCall, "call void @stays()", "noreturn"},
		{engine.PoisonUsed, "sdiv i8 poison, -1", "division by -1"},
		{engine.Uninitialised, unset + "sdiv i32 %v, -1", "division by -1"},
		{engine.Uninitialised, "%v = or i8 undef, 1 | switch i8 %v, label %e [i8 0, label %e] | e:", "a switch on"},
		{engine.Uninitialised, "%v = load i32, ptr getelementptr (i8, ptr @holes, i64 4) | call void @zero(i32 %v)", "initialiser has undef"},
		{engine.FixedOverflow, "call i8 @llvm.smul.fix.i8(i8 100, i8 100, i32 1)", "does not fit in i8"},
	} {
		m := inFunction(t, "i8", c.body+" | %r = add i8 0, 0")
		for _, run := range []engine.Engine{Run, runGeneral} {
			_, err := run(t.Context(), m, engine.Call{Func: m.Func("f")}, engine.Options{})
			fault, ok := errors.AsType[*engine.Fault](err)
			if !ok || fault.Kind != c.kind || !strings.Contains(err.Error(), c.says) || !strings.Contains(fault.Hint, "--lenient") {
				t.Errorf("%s\ngot %v\nwant %s, with %q", c.body, err, c.kind, c.says)
			}
			result, err := run(t.Context(), m, engine.Call{Func: m.Func("f")}, engine.Options{Lenient: true})
			if err != nil || len(result.Warnings) != 1 {
				t.Errorf("%s\nwhen lenient: %v, and %d warnings", c.body, err, len(result.Warnings))
			}
		}
	}
}

func TestChoicesAreFollowed(t *testing.T) {
	for _, c := range []struct {
		body  string
		kind  sem.Choice
		pick  uint64
		usual string
		want  string
	}{
		{"%r = freeze i64 poison", sem.AnyValue, 5, "0", "5"},
		{"%v = and i64 undef, 6 | %r = freeze i64 %v", sem.Undef, 7, "0", "6"},
		{"%v = fadd nsz double 1.0, -1.0 | %r = bitcast double %v to i64", sem.ZeroSign, 1, "0", "-9223372036854775808"},
		{"%v = fdiv double 0.0, 0.0 | %r = bitcast double %v to i64", sem.NaNBits, 0, "-2251799813685248", "9221120237041090560"},
		{"%v = call double @llvm.fmuladd.f64(double 0.1, double 10.0, double -1.0) | %r = bitcast double %v to i64", sem.Fusion, 1, "0", "4363988038922010624"},
		{"%r = call i64 @llvm.objectsize.i64.p0(ptr @table, i1 false, i1 true, i1 false)", sem.ObjectSize, 16, "-1", "16"},
		{"%r = call i64 @llvm.objectsize.i64.p0(ptr @table, i1 false, i1 true, i1 false)", sem.ObjectSize, 15, "-1", "-1"},
		{"%x = add i32 1, 2 | %v = call i1 @llvm.is.constant.i32(i32 %x) | %r = zext i1 %v to i64", sem.Hint, 1, "0", "1"},
	} {
		m := inFunction(t, "i64", c.body)
		for _, agree := range []bool{false, true} {
			choose := func(_ *ir.Instr, kind sem.Choice, width int) (sem.BitVec, bool) {
				return sem.Uint(width, c.pick), agree && kind == c.kind
			}
			want := c.usual
			if agree {
				want = c.want
			}
			got, err := Run(t.Context(), m, engine.Call{Func: m.Func("f")}, engine.Options{Choose: choose})
			if err != nil || got.Value.Text() != want {
				t.Errorf("%s\ngot %v, %v\nwant %s", c.body, got, err, want)
			}
		}
	}
}
