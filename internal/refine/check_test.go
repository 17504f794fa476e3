package refine

import (
	"strings"
	"testing"
)

const prelude = `
@g = global i32 0
@slot = global ptr null
@format = constant [4 x i8] c"%d\0A\00"
@outside = external global i32
declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
declare void @abort()
declare void @look()
declare i32 @llvm.abs.i32(i32, i1)
declare i32 @setjmp(ptr)
declare i32 @pure(i32) memory(none) nounwind willreturn
!0 = !{!"root"}
!1 = !{!3, !3, i64 0}
!2 = !{!4, !4, i64 0}
!3 = !{!"int", !0, i64 0}
!4 = !{!"float", !0, i64 0}
`

// In the bodies, ";" separates lines.
var cases = []struct{ name, signature, before, after, want string }{
	{"threshold", "i32 @f(i32 %x)", "%c = icmp sgt i32 %x, 1000; %r = zext i1 %c to i32; ret i32 %r", "ret i32 0", "@f(1001): the result differs"},
	{"threshold unseen", "i32 @f(i32 %x)", "%r = ashr i32 %x, 10; %s = and i32 %r, 1; ret i32 %s", "%r = ashr i32 %x, 31; %s = and i32 %r, 1; ret i32 %s", "@f(1024)"},
	{"less poison", "i8 @f(i8 %x)", "%r = add nsw i8 %x, 1; ret i8 %r", "%r = add i8 %x, 1; ret i8 %r", "same"},
	{"more poison", "i8 @f(i8 %x)", "%r = add i8 %x, 1; ret i8 %r", "%r = add nsw i8 %x, 1; ret i8 %r", "@f(127): the result differs"},
	{"excused", "i32 @f(i32 %x)", "%r = udiv i32 %x, %x; ret i32 %r", "ret i32 1", "same"},
	{"not excused", "i32 @f(i32 %x)", "ret i32 1", "%r = udiv i32 %x, %x; ret i32 %r", "@f(0): there is new undefined behaviour"},
	{"negative zero", "double @f(double %x)", "%r = fadd double %x, 0.0; ret double %r", "ret double %x", "@f(-0.0)"},
	{"any NaN", "double @f()", "%r = fdiv double 0.0, 0.0; ret double %r", "ret double 0xFFF8000000000000", "same"},
	{"a NaN's payload", "double @f()", "ret double 0x7FF8000000000000", "ret double 0xFFF8000000000001", "the result differs"},
	{"vector", "<2 x i8> @f(<2 x i8> %v)", "ret <2 x i8> %v", "%r = insertelement <2 x i8> %v, i8 0, i32 1; ret <2 x i8> %r", "@f(<i8 0, i8 1>)"},
	{"aliasing", "void @f(ptr %p, ptr %q)", "store i32 1, ptr %p; store i32 2, ptr %q; ret void", "store i32 2, ptr %q; store i32 1, ptr %p; ret void", "memory differs"},
	{"noalias", "void @f(ptr noalias %p, ptr %q)", "store i32 1, ptr %p; store i32 2, ptr %q; ret void", "store i32 2, ptr %q; store i32 1, ptr %p; ret void", "same"},
	{"same type", "void @f(ptr %p, ptr %q)", "store i32 1, ptr %p, !tbaa !1; store i32 2, ptr %q, !tbaa !1; ret void", "store i32 2, ptr %q; store i32 1, ptr %p; ret void", "memory differs"},
	{"other type", "void @f(ptr %p, ptr %q)", "store i32 1, ptr %p, !tbaa !1; store i32 2, ptr %q, !tbaa !2; ret void", "store i32 2, ptr %q; store i32 1, ptr %p; ret void", "same"},
	{"early load", "void @f(ptr %p)", "ret void", "%v = load i32, ptr %p; ret void", "@f(null)"},
	{"dereferenceable", "void @f(ptr align 4 dereferenceable(4000) %p)", "ret void", "%at = getelementptr i8, ptr %p, i32 3996; %v = load i32, ptr %at; ret void", "same"},
	{"invented store", "void @f(ptr %p)", "%v = load i32, ptr %p; ret void", "%v = load i32, ptr %p; store i32 %v, ptr %p; ret void", "@f(@read.only.memory)"},
	{"pointer in memory", "i32 @f(ptr %p)", "%q = load ptr, ptr %p; %v = load i32, ptr %q; ret i32 %v", "ret i32 1", "the result differs"},
	{"declared variable", "i32 @f()", "%v = load i32, ptr @outside; ret i32 %v", "ret i32 0", "the result differs"},
	{"output", "void @f(i32 %x)", "call i32 (ptr, ...) @printf(ptr @format, i32 %x); ret void", "call i32 (ptr, ...) @printf(ptr @format, i32 0); ret void", "@f(1): the output differs at line 1"},
	{"abort", "void @f()", "call void @abort(); unreachable", "ret void", "it ends differently"},
	{"hang", "void @f()", "ret void", "br label %l; l:; br label %l", "it no longer ends"},
	{"store after a call", "void @f()", "store i32 5, ptr @g; call void @look(); ret void", "call void @look(); store i32 5, ptr @g; ret void", "call 1 out of the module differs"},
	{"pure call dropped", "i32 @f(i32 %x)", "%a = call i32 @pure(i32 %x); %b = call i32 @pure(i32 %x); ret i32 %b", "%a = call i32 @pure(i32 %x); ret i32 %a", "same"},
	{"callback", "void @f(ptr %fn)", "call void %fn(i32 1); ret void", "call void %fn(i32 2); ret void", "@f(@some.function): call 1 out of the module differs"},
	{"promise on a call", "i32 @f()", "call void @look() memory(none); %v = load i32, ptr @g; ret i32 %v", "%v = load i32, ptr @g; call void @look() memory(none); ret i32 %v", "same"},
	{"heap moved", "void @f()", "%s = alloca [9 x i8]; call ptr @malloc(i64 1); %p = call ptr @malloc(i64 4); store i32 1, ptr %p; store ptr %p, ptr @slot; ret void",
		"%p = call ptr @malloc(i64 4); store i32 1, ptr %p; store ptr %p, ptr @slot; ret void", "same"},
	{"heap changed", "ptr @f()", "%p = call ptr @malloc(i64 4); store i32 1, ptr %p; ret ptr %p", "%p = call ptr @malloc(i64 4); ret ptr %p", "memory differs"},
	{"address as a number", "i64 @f()", "call ptr @malloc(i64 1); %p = call ptr @malloc(i64 1); %n = ptrtoint ptr %p to i64; ret i64 %n",
		"%p = call ptr @malloc(i64 1); %n = ptrtoint ptr %p to i64; ret i64 %n", "same"},
	{"noundef", "void @f()", "%s = alloca i8; %v = load i8, ptr %s; ret void", "%s = alloca i8; %v = load i8, ptr %s, !noundef !{}; ret void", "@f(): there is new undefined behaviour"},
	{"nonnull", "ptr @f()", "%v = load ptr, ptr @slot; ret ptr %v", "%v = load ptr, ptr @slot, !nonnull !{}; ret ptr %v", "the result differs"},
	{"unused nonnull", "void @f()", "ret void", "%v = load ptr, ptr @slot, !nonnull !{}; ret void", "same"},
	{"align", "ptr @f()", "%s = alloca ptr; store ptr getelementptr (i8, ptr @g, i64 1), ptr %s; %v = load ptr, ptr %s; ret ptr %v",
		"%s = alloca ptr; store ptr getelementptr (i8, ptr @g, i64 1), ptr %s; %v = load ptr, ptr %s, !align !{i64 4}; ret ptr %v", "the result differs"},
	{"range", "i32 @f()", "%v = load i32, ptr @g; ret i32 %v", "%v = load i32, ptr @g, !range !{i32 -2, i32 3}; ret i32 %v", "the result differs"},
	{"range relied on", "i1 @f()", "%v = load i32, ptr @g, !range !{i32 1, i32 5}; %c = icmp eq i32 %v, 0; ret i1 %c", "ret i1 false", "same"},
	{"range of an argument", "i32 @f(i32 %x)", "call i32 @pure(i32 noundef range(i32 0, 9) %x); ret i32 %x", "%r = and i32 %x, 15; ret i32 %r", "same"},
	{"range of a result", "i32 @f(i32 %x)", "%r = call i32 @llvm.abs.i32(i32 %x, i1 false); ret i32 %r", "%r = call range(i32 0, 9) i32 @llvm.abs.i32(i32 %x, i1 false); ret i32 %r", "@f(9): the result differs"},
	{"jmp_buf", "void @f(ptr %p)", "call i32 @pure(i32 1); call i32 @setjmp(ptr %p); ret void", "call i32 @setjmp(ptr %p); ret void", "undecided"},
	{"endless original", "void @f(i32 %x)", "br label %l; l:; br label %l", "%q = udiv i32 1, %x; br label %l; l:; br label %l", "doubt @f(0)"},
}

func summary(r Report) string {
	switch {
	case r.Difference != nil:
		return r.Difference.Call + ": " + r.Difference.What
	case r.Doubt != nil:
		return "doubt " + r.Doubt.Call
	case r.Verdict == Unknown:
		return "undecided: " + r.Obstacle
	}
	return "same"
}

func TestModules(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			module := func(body string) string {
				return prelude + "define " + c.signature + " {\n" + strings.ReplaceAll(body, ";", "\n") + "\n}\n"
			}
			reports, err := Modules(t.Context(), module(c.before), module(c.after), Options{MaxSteps: 100_000})
			if err != nil || len(reports) != 1 {
				t.Fatalf("got %v, %v", reports, err)
			}
			if got := summary(reports[0]); !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAttributes(t *testing.T) {
	const (
		copies = "%v = load i32, ptr %q; store i32 %v, ptr %p; ret i32 %v"
		counts = "store i32 77, ptr @g; ret i32 0"
		calls  = "call void @look(); ret i32 0"
	)
	for _, c := range []struct{ header, body, want string }{
		{"i32 @f(ptr %p, ptr readonly %q) memory(argmem: readwrite) nounwind willreturn", copies, ""},
		{"i32 @f(ptr readonly %p, ptr %q)", copies, "writes buffer(%p)"},
		{"i32 @f(ptr %p, ptr %q) memory(read)", copies, "writes buffer(%p)"},
		{"i32 @f(ptr readonly %p, ptr readnone %q) memory(write, argmem: none)", counts, ""},
		{"i32 @f(ptr %p, ptr %q) argmemonly", counts, "writes @g"},
		{"i32 @f(ptr %p, ptr %q) noreturn", counts, "marked noreturn"},
		{"i32 @f(ptr %p, ptr %q) nounwind willreturn", calls, "marked willreturn"},
		{"noundef range(i32 -1, 1) i32 @f(ptr %p, ptr %q)", counts, ""},
		{"noundef range(i32 1, 0) i32 @f(ptr %p, ptr %q)", counts, "noundef"},
		{"range(i32 1, 0) i32 @f(ptr %p, ptr %q)", counts, "returns i32 poison"},
		{"i32 @f(ptr noundef nonnull %p, ptr %q)", counts, "the parameter %p of @f, which is noundef"},
	} {
		body := " {\n" + strings.ReplaceAll(c.body, ";", "\n") + "\n}\n"
		reports, err := Modules(t.Context(), prelude+"define i32 @f(ptr %p, ptr %q)"+body, prelude+"define "+c.header+body, Options{})
		if err != nil || len(reports) != 1 {
			t.Fatalf("%s: got %v, %v", c.header, reports, err)
		}
		if d := reports[0].Difference; (d == nil) != (c.want == "") || d != nil && !strings.Contains(d.After, c.want) {
			t.Errorf("%s: got %+v, want %q", c.header, d, c.want)
		}
	}
}

func TestWholeProgramChecksCallers(t *testing.T) {
	const caller = "define i32 @f() {\n%r = call i32 @inner(i32 4)\nret i32 %r\n}\n"
	before := caller + "define internal i32 @inner(i32 %x) {\nret i32 %x\n}"
	for result, want := range map[string]string{"4": "same", "5": "@f(): the result differs"} {
		reports, err := Modules(t.Context(), before, strings.Replace(before, "ret i32 %x", "ret i32 "+result, 1), Options{WholeProgram: true})
		if err != nil || reports[0].Func != "@f" || summary(reports[0]) != want {
			t.Errorf("with %s: got %+v, %v", result, reports, err)
		}
	}
}
