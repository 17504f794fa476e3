package asm_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

func inFunction(body string) string {
	return "define i32 @f(i32 %n, ptr %p) {\nentry:\n" + body + "\nret i32 0\n}\n"
}

func TestErrors(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{inFunction("%total = add i32 %n, 1\n%y = add i32 %totl, 1"), "4:14: %totl is used but never defined … did you mean %total?"},
		{inFunction("br label %exit"), "3:10: the block %exit … exit:"},
		{inFunction("%x = ad i32 1, 2"), "3:6: there is no instruction 'ad' … did you mean add?"},
		{inFunction("%x = div i32 1, 2"), "sdiv, udiv or fdiv"},
		{inFunction("x = add i32 1, 2"), "starts with %"},
		{inFunction("%x = add i32 %n, i32 2"), "not repeated"},
		{inFunction("%x = add %n, 2"), "write its type first: i32 %n"},
		{inFunction("%x = add i64 %n, 2"), "%n has type i32, but i64 is wanted … sext"},
		{inFunction("%x = add i32 %p, 2"), "load i32, ptr %p"},
		{inFunction("%x = add i32 %y, 2\n%y = fadd double 1.0, 2.0"), "3:14: %y has type double … defined at test.ll:4:1"},
		{inFunction("%x = add i32 1, 2\n%x = add i32 1, 2"), "4:1: %x is defined twice … 3:1 … SSA"},
		{inFunction("%x = 5"), "no copy instruction"},
		{inFunction("%x = store i32 1, ptr %p"), "cannot have a name"},
		{inFunction("%x = load i32* %p"), "load i32, ptr %p"},
		{inFunction("%x = icmp lt i32 1, 2"), "slt"},
		{inFunction("%x = add exact i32 1, 2"), "add cannot be marked exact"},
		{inFunction("%x = add i32 1, mul i32 2, 3"), "line of its own"},
		{inFunction("%x = fadd float 0.1, 1.0"), "0x3FB99999A0000000"},
		{inFunction("%x = fadd double 1, 1.0"), "write 1.0"},
		{inFunction("%x = fadd double 1e5, 1.0"), "1.0e5"},
		{inFunction("%x = fadd float 1.0, 1.5f"), "no suffix"},
		{inFunction("%x = load i32, ptr* %p"), "no type ptr*"},
		{inFunction("%x = alloca void*"), "no type void* … write ptr"},
		{inFunction("%x = alloca i32[10]"), "[10 x i32]"},
		{inFunction("%x = alloca [%n x i32]"), "alloca TYPE, i32 %count"},
		{inFunction("%x = load i32, ptr %p align 4"), "put a comma"},
		{"%S = type {}\n" + inFunction("%x = alloca S"), "starts with %: %S"},
		{"g = global i32 0", "starts with @"},
		{inFunction("%x = add i32 0xFF, 1"), "write 255"},
		{inFunction("%x = load i32, ptr %p, align 3"), "power of two"},
		{inFunction("br label done\ndone:"), "%done"},
		{inFunction("%x = call i32 @puts(ptr %p)"), "declare i32 @puts(ptr)"},
		{inFunction("%x = alloca [1 x %struct.__va_list_tag]"), "%struct.__va_list_tag = type { i32, i32, ptr, ptr }"},
		{inFunction("%x = add\u00a0i32 1, 2"), "no-break space"},
		{inFunction("%x = add i32 \u20131, 2"), "dash"},
		{inFunction("\x1b[1mret\x1b[0m void"), "colour codes"},
		{inFunction("// a comment"), "starts with ;"},
		{inFunction("ret i32 0, !dbg !9"), "!9 is used but never defined … cut off"},
		{"define i32 @f() {\nret i32 0\n\ndefine i32 @g() {\nret i32 1\n}", "4:1: the body of @f is not closed"},
		{"define int @main() {\nret i32 0\n}", "that type is i32"},
		{"define i32 main() {\nret i32 0\n}", "@main"},
		{"define i32 @f(void) {\nret i32 0\n}", "written ()"},
		{"define void @f() nounwnd {\nret void\n}", "did you mean nounwind?"},
		{"declare void @f()\ndefine void @f() {\nret void\n}", "@f is defined twice … needs no declaration"},
		{"%x = add i32 1, 2", "outside any function"},
		{"@s = constant [3 x i8] c“hi”", "curly quote"},
		{`@s = constant [3 x i8] c"hi\n"`, `[4 x i8] … \0A`},
		{"@a = global [3 x i8] [i8 1]", "has 3 members, but this constant has 1"},
		{"@a = global i32\n@b = global i32 0", "@a has no initial value"},
		{"@a = global ptr @b\n@c = global [2 x i8] [i8 1, i8 2\n@b = global i8 0", "3:1: expected ',' or ']'"},
		{"%a = type { %b }\n%b = type { [2 x %a] }", "%a contains itself"},
		{"@a = global i8388609 0", "from 1 to 8388608 bits"},
		{"BC\xc0\xde5\x14\x00\x00", "is LLVM bitcode … .bc"},
		{"#include <stdio.h>\nint main() {}", "C or C++ source … .c"},
		{"int main(void) { return 0; }", "C or C++ source"},
		{"\x89PNG\r\n\x1a\n\x00\x00", "binary data"},
		{"Dear diary,", "1:1: expected a definition"},
	} {
		_, err := asm.ParseString("test.ll", test.text)
		if _, ok := errors.AsType[*diag.Error](err); !ok {
			t.Errorf("%s\ngot %v, want a *diag.Error", test.text, err)
			continue
		}
		for part := range strings.SplitSeq(test.want, " … ") {
			if !strings.Contains(err.Error(), part) {
				t.Errorf("%s\nthe error lacks %q:\n%v", test.text, part, err)
			}
		}
	}
}

func TestEveryCutIsNamed(t *testing.T) {
	text := "%T = type { i32, [2 x i8] }\n@s = constant [2 x i8] c\"a\\00\", align 1\n" +
		inFunction("%x = call i32 @f(i32 1, ptr @s), !note !0\nswitch i32 %x, label %b [ i32 1, label %b ]\nb:") +
		"attributes #0 = { nounwind \"a\"=\"b\" }\n!0 = distinct !{!0, !DIExpression()}\n"
	for end := len("%T = "); end < len(text); end++ {
		_, err := asm.ParseString("test.ll", text[:end])
		if err != nil && !strings.Contains(err.Error(), "cut off") {
			t.Errorf("cut after %q: %v", text[max(0, end-20):end], err)
		}
	}
	for _, text := range []string{"define void @f() {\nret void\n", "@g = global [2 x i8] [i8 1,\n", "declare i32 @f(i32"} {
		if _, err := asm.ParseString("test.ll", text); !errors.Is(err, asm.ErrIncomplete) {
			t.Errorf("%q is incomplete, but got %v", text, err)
		}
	}
	if _, err := asm.ParseString("test.ll", "define void @f() {\nbogus\n"); err == nil || errors.Is(err, asm.ErrIncomplete) {
		t.Errorf("no more text can cure a wrong word, but got %v", err)
	}
}

func TestLimits(t *testing.T) {
	const n = 200_000
	var chain, doubling strings.Builder
	for i := range 100 {
		fmt.Fprintf(&doubling, "%%t%d = type [1 x { %%t%d, %%t%[2]d }]\n", i+1, i)
	}
	for i := range n {
		fmt.Fprintf(&chain, "%%t%d = type { %%t%d }\n", i, i+1)
	}
	fmt.Fprintf(&chain, "%%t%d = type {}", n)
	for name, text := range map[string]string{
		"arrays":         "@g = external global " + strings.Repeat("[1 x ", n) + "i8" + strings.Repeat("]", n),
		"structs":        "@g = external global " + strings.Repeat("{", n),
		"abbreviations":  "%t0 = type i8\n" + doubling.String(),
		"named structs":  chain.String(),
		"function types": "@g = external global " + strings.Repeat("void (", n),
		"expressions":    "@g = global i8 " + strings.Repeat("add (i8 ", n),
		"metadata":       "!0 = " + strings.Repeat("!{", n),
		"debug nodes":    "!0 = " + strings.Repeat("!DIThing(a: ", n),
		"digits":         "@g = global i8000000 " + strings.Repeat("9", 10*n),
	} {
		if _, err := asm.ParseString("test.ll", text); err == nil || !strings.Contains(err.Error(), "limit") || len(err.Error()) > 600 {
			t.Errorf("%s: got %.1000v", name, err)
		}
	}
	const vast = "@g = global [100000000000000 x i32] zeroinitializer\n"
	sameText(t, rewrite(t, vast), vast)
}

// Whatever is read can be verified and written, and what is written reads back the same.
func FuzzParse(f *testing.F) {
	for _, path := range []string{"testdata/syntax.ll", "../verify/testdata/seed.ll"} {
		text := readFile(f, path)
		f.Add(text)
		for part := range strings.SplitSeq(text, "\n\n") {
			f.Add(part)
		}
	}
	f.Add(inFunction("#dbg_value(!DIArgList(i32 %n, i8 1), !0, !DIExpression(), !0)\ncall void @llvm.dbg.value(metadata i32* %p, metadata !0, metadata !0)") + "!0 = !{}")
	f.Add(inFunction("store i1 icmp eq (i8* getelementptr ({[1 x i8]}, {[1 x i8]}* null, i32 0, inrange i32 0), i8* null), i1* %p\ncall void asm \"\", \"*m\"(i8* %p)"))
	f.Fuzz(func(t *testing.T, text string) {
		m, err := asm.ParseString("fuzz.ll", text)
		if err != nil {
			_ = err.Error()
			return
		}
		written := asm.Module(m)
		if verify.Check(m) == nil {
			sameText(t, asm.Module(parse(t, written)), written)
		}
	})
}
