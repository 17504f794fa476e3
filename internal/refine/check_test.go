package refine

import (
	"fmt"
	"strings"
	"testing"
)

const prelude = `
@g = global i32 0
@slot = global ptr null
@format = constant [4 x i8] c"%d\0A\00"
@outside = external global i32
@_ZTIl = external constant ptr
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
	{"padding", "void @f(ptr %p)", "store { i8, i32 } zeroinitializer, ptr %p; ret void", "store i64 0, ptr %p, align 4; ret void", "same"},
	{"lane of a vector", "ptr @f(ptr %p)", "%q = getelementptr <2 x i24>, ptr %p, i64 0, i64 1; ret ptr %q", "%q = getelementptr i8, ptr %p, i64 3; ret ptr %q", "same"},
	{"provenance", "ptr @f(ptr %p, ptr %q)", "%i = ptrtoint ptr %p to i64; %j = ptrtoint ptr %q to i64; %d = sub i64 %j, %i; %r = getelementptr i8, ptr %p, i64 %d; ret ptr %r",
		"ret ptr %q", "a pointer has another provenance"},
	{"one address", "i1 @f(i64 %n)", "%p = getelementptr i8, ptr @g, i64 %n; %c = icmp eq ptr %p, null; ret i1 %c", "ret i1 false", "the result differs"},
	{"cleanup", "void @f() personality ptr @look", "invoke void @look() to label %fine unwind label %pad; fine:; ret void; pad:; %e = landingpad { ptr, i32 } cleanup; store i32 1, ptr @g; resume { ptr, i32 } %e",
		"call void @look(); ret void", "memory differs"},
	{"handler", "i32 @f(i32 %x) personality ptr @look", "invoke void @look() to label %fine unwind label %pad; fine:; ret i32 0; pad:; landingpad { ptr, i32 } catch ptr @_ZTIl; %y = xor i32 %x, 987654; %c = icmp eq i32 %y, 0; %r = zext i1 %c to i32; ret i32 %r",
		"invoke void @look() to label %fine unwind label %pad; fine:; ret i32 0; pad:; landingpad { ptr, i32 } catch ptr @_ZTIl; ret i32 0", "@f(987654): the result differs"},
	{"an exit breaks willreturn", "void @f() willreturn", "call void @look() noreturn nounwind; ret void", "unreachable", "same"},
	{"a throw does not", "void @f() willreturn", "call void @look() noreturn; ret void", "unreachable", "there is new undefined behaviour"},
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

// TestOtherTargets has a fault that testing finds, one that only the solver does, and a right change, each with pointers in memory.
func TestOtherTargets(t *testing.T) {
	const function = `
@a = global i32 0
@b = global i32 0
@slots = global [2 x ptr] zeroinitializer
declare ptr @malloc(i32)
define i32 @f(ptr %list) {
  %block = call ptr @malloc(i32 4)
  store ptr %block, ptr @slots
  %second = getelementptr ptr, ptr @slots, i32 1
  store ptr @a, ptr %second
  %link = getelementptr ptr, ptr %list, i32 1
  %next = load ptr, ptr %link
  %v = load i32, ptr %next
  %w = xor i32 %v, 123456789
  %rare = icmp eq i32 %w, 0
  %r = select i1 %rare, i32 7, i32 %v
  ret i32 %r
}`
	for triple, layout := range map[string]string{
		"i386-unknown-linux-gnu": "e-m:e-p:32:32-i128:128-f64:32:64-f80:32-n8:16:32-S128",
		"wasm32-unknown-unknown": "e-m:e-p:32:32-i64:64-n32:64-S128",
		"riscv32-unknown-elf":    "e-m:e-p:32:32-i64:64-n32-S128",
		"powerpc-unknown-linux":  "E-m:e-p:32:32-i64:64-n32",
	} {
		before := fmt.Sprintf("target triple = %q\ntarget datalayout = %q\n%s", triple, layout, function)
		for _, c := range []struct{ old, new, want string }{
			{"store ptr @a", "store ptr @b", "leaves ptr @b in @slots+4"},
			{"i32 7, i32 %v", "i32 8, i32 %v", "returns i32 8"},
			{"xor i32 %v, 123456789", "sub i32 %v, 123456789", "proved"},
		} {
			reports, err := Modules(t.Context(), before, strings.Replace(before, c.old, c.new, 1), Options{})
			if err != nil {
				t.Fatal(err)
			}
			got := string(reports[0].Verdict)
			if d := reports[0].Difference; d != nil {
				got = d.After
			}
			if got != c.want || got == "proved" && reports[0].Agreed == 0 {
				t.Errorf("%s, with %s: got %q, want %q: %+v", triple, c.new, got, c.want, reports[0])
			}
		}
	}
}

// TestALateTrip has a loop that goes wrong only once it has gone round 64 times.
func TestALateTrip(t *testing.T) {
	const before = `define i32 @f(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %index = and i32 %i, -1
  %at = getelementptr i32, ptr %a, i32 %index
  %v = load i32, ptr %at
  %more = add i32 %sum, %v
  %next = add i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret i32 %more
}`
	reports, err := Modules(t.Context(), before, strings.Replace(before, "%i, -1", "%i, 63", 1), Options{Steps: 500_000})
	if want := "@f(buffer(%a), 65): the result differs"; err != nil || summary(reports[0]) != want {
		t.Errorf("got %+v, %v; want %s", reports, err, want)
	}
}

// TestChangesAroundAFunction has a function whose text stays the same, while something that it uses does not.
func TestChangesAroundAFunction(t *testing.T) {
	const doubles = "define i8 @k(i8 %x) {\n%r = mul i8 %x, 2\nret i8 %r\n}\ndefine i8 @f() {\n%r = call i8 @k(i8 undef)\nret i8 %r\n}"
	for _, c := range []struct {
		module, old, new string
		want             Verdict
	}{
		{"%T = type { i32 }\ndefine %T @f(%T %x) {\nret %T %x\n}", "{ i32 }", "{ i32, i32 }", Unknown},
		{"%T = type { i32 }\ndefine void @f(ptr byval(%T) %x) {\nret void\n}", "{ i32 }", "{ i32, i32 }", Tested},
		{doubles, "mul i8 %x, 2", "add i8 %x, %x", Differs},
	} {
		reports, err := Modules(t.Context(), c.module, strings.Replace(c.module, c.old, c.new, 1), Options{Func: "@f"})
		if err != nil || reports[0].Verdict != c.want {
			t.Errorf("with %s: got %+v, %v; want %s", c.new, reports, err, c.want)
		}
	}
}
