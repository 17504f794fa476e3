package asm_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

func parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	m, err := asm.ParseString("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func sameText(t *testing.T, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("line %d:\n got %s\nwant %s", i+1, gotLines[i], wantLines[i])
		}
	}
	if len(gotLines) != len(wantLines) {
		t.Fatalf("got %d lines, want %d", len(gotLines), len(wantLines))
	}
}

// rewrite reads a compiler's output, in which the verifier must find nothing, and writes it again.
func rewrite(t *testing.T, text string) string {
	t.Helper()
	m := parse(t, text)
	isWarranted := func(f verify.Finding) bool { return f.Code == verify.AfterTerminator || f.Code == verify.AllocaInLoop }
	findings := slices.DeleteFunc(verify.Module(m), isWarranted)
	if len(findings) > 0 {
		t.Fatal(findings[0])
	}
	return asm.Module(m)
}

// roundTrip requires that opt sees no difference between a text and our writing of it.
func roundTrip(t *testing.T, opt, text string) {
	t.Helper()
	preds := regexp.MustCompile(` +; preds = .*`)
	normal := func(text string) string { return preds.ReplaceAllString(testenv.Output(t, text, opt, "-S"), "") }
	sameText(t, normal(rewrite(t, text)), normal(text))
}

func TestSyntaxIsKeptExactly(t *testing.T) {
	text := readFile(t, "testdata/syntax.ll")
	_, want, _ := strings.Cut(text, "\n")
	sameText(t, rewrite(t, text), want)
	sameText(t, rewrite(t, strings.ReplaceAll(text, "\n", " \r\n\t")), want)
}

func TestSyntaxIsLLVM(t *testing.T) {
	for _, opt := range []string{"opt-19", "opt-22"} {
		roundTrip(t, opt, readFile(t, "testdata/syntax.ll"))
	}
}

var compilations = []string{
	"sample.c -O0", "sample.c -O2 -fno-discard-value-names", "sample.cpp -O0", "sample.cpp -O2",
	"sample.c -O1 --target=arm64-apple-macosx13", "sample.cpp -O1 --target=x86_64-pc-windows-msvc",
}

func compile(t *testing.T, clang, how string) string {
	return testenv.Output(t, "", clang, strings.Fields("-w -g -S -emit-llvm -o - testdata/"+how)...)
}

func TestClangRoundTrip(t *testing.T) {
	for _, version := range []string{"19", "22"} {
		for _, how := range compilations {
			t.Run(version+" "+how, func(t *testing.T) { roundTrip(t, "opt-"+version, compile(t, "clang-"+version, how)) })
		}
	}
	t.Run("library", func(t *testing.T) { roundTrip(t, "opt-22", compile(t, "clang-22", "library.cpp -O1")) })
}

func TestRustRoundTrip(t *testing.T) {
	out := filepath.Join(t.TempDir(), "sample.ll")
	testenv.Output(t, "", "rustc", "-g", "--emit=llvm-ir", "-o", out, "testdata/sample.rs")
	roundTrip(t, "opt-22", readFile(t, out))
}

func TestFortranRoundTrip(t *testing.T) {
	roundTrip(t, "opt-19", testenv.Output(t, "", "flang-new-19", "-g", "-O1", "-S", "-emit-llvm", "-o", "-", "testdata/sample.f90"))
}

// What LLVM 14 wrote must come out as LLVM 19 itself upgrades it from bitcode.
func TestClang14IsUpgraded(t *testing.T) {
	for _, how := range compilations {
		t.Run(how, func(t *testing.T) {
			old := compile(t, "clang-14", how)
			ours := rewrite(t, old)
			testenv.Output(t, ours, "opt-22", "-disable-output")
			if strings.HasPrefix(how, "sample.cpp") { // the C has expressions that each expands in its own way
				theirs := testenv.Output(t, testenv.Output(t, old, "opt-14", "-f"), "opt-19", "-S", "-strip-debug")
				sameText(t, definitions(t, testenv.Output(t, ours, "opt-19", "-S", "-strip-debug")), definitions(t, theirs))
			}
		})
	}
}

// definitions returns the instructions of a module, without attribute groups and metadata.
func definitions(t *testing.T, text string) string {
	var b strings.Builder
	for f := range parse(t, text).Definitions() {
		for in := range f.Instrs() {
			b.WriteString(asm.Brief(in) + "\n")
		}
	}
	return regexp.MustCompile(` inrange\(.*?\)`).ReplaceAllString(b.String(), "") // LLVM drops what we convert
}

func TestOtherSpellings(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"%T = type {i8}\ndeclare void @f(%T* sret, %T addrspace(1)* align(4) byval, i32 (i8)**)",
			"declare void @f(ptr sret(%T), ptr addrspace(1) align 4 byval(%T), ptr)"},
		{"@v = global {[3 x i8*]} zeroinitializer\n@p = global i8* bitcast (i8** getelementptr ({[3 x i8*]}, {[3 x i8*]}* @v, i32 0, inrange i32 0, i32 2) to i8*)",
			"@p = global ptr getelementptr inrange(-16, 8) ({ [3 x ptr] }, ptr @v, i32 0, i32 0, i32 2)"},
		{"define void @f(i32* %p) {\ncall void asm \"\", \"=*m\"(i32* %p)\nret void }", `"=*m"(ptr elementtype(i32) %p)`},
		{"define void @f() {\ncallbr void asm \"\", \"X,~{flags}\"(i8* blockaddress(@f, %b)) to label %a [label %b]\na: ret void\nb: ret void }", `"!i,~{flags}"()`},
		{"@w = extern_weak global i8\ndefine i32 @f() { ret i32 zext (i1 icmp ne (i8* @w, i8* null) to i32) }",
			"  %const = icmp ne ptr @w, null\n  %const1 = zext i1 %const to i32\n  ret i32 %const1"},
		{"@w = global i8 0\ndefine i64 @f() {\na: br label %b\nb: %x = phi i64 [and (i64 ptrtoint (ptr @w to i64), i64 7), %a]\nret i64 %x }",
			"  %const = and i64 ptrtoint (ptr @w to i64), 7\n  br label %b"},
		{"$c = comdat noduplicates\n@c = global i8 0, comdat", "$c = comdat nodeduplicate"},
		{"%n = type i32\n@g = global %n u0xFF /* a comment */", "@g = global i32 255"},
		{"@g = global i8 300", "@g = global i8 44"},
		{"@g = global half 1.5", "@g = global half 0xH3E00"},
		{"@g = global double 0.1", "@g = global double 1.000000e-01"},
		{"@g = global double 1234567.0", "@g = global double 0x4132D68700000000"},
		{"define i32 @f(i32) { %5 = add i32 %0, 1\n ret i32 %5\n unreachable }", "  %2 = add i32 %0, 1\n  ret i32 %2\n\n3:"},
		{"define i32 @f(i32 %x) { %y = call i32 @llvm.smax(i32 %x, i32 0)\n ret i32 %y }", "declare i32 @llvm.smax.i32(i32, i32)"},
		{"define void @0() { ret void }\n@1 = global i8 0", "}\n\n@1 = global i8 0"},
		{"declare void @f() #7", "declare void @f() #7\n"},
		{"define void @f(i8 %x) {\n%a = add i8 %x, %x\nret void\nuselistorder i8 %x, { 1, 0 }\n}", "ret void\n}"},
	} {
		got := rewrite(t, test.text)
		if !strings.Contains(got, test.want) {
			t.Errorf("%s\nbecame\n%s\nwhich lacks\n%s", test.text, got, test.want)
		}
		t.Run("opt", func(t *testing.T) { testenv.Output(t, got, "opt-22", "-disable-output") })
	}
}

func TestNewerSyntaxPassesThrough(t *testing.T) {
	const text = `declare futurecc brandnew ptr @f(ptr quantum(3, x: y)) teleports #0

attributes #0 = { timetravel(back) }

!0 = !DIHologram(depth: 3, flags: DIFlagA | DIFlagB, of: !"x")
`
	sameText(t, asm.Module(parse(t, text)), text)
}

func TestLines(t *testing.T) {
	f := parse(t, readFile(t, "testdata/syntax.ll")).Func("control")
	var text strings.Builder
	switchLines := 0
	for _, line := range asm.Lines(f) {
		text.WriteString(line.Text + "\n")
		if line.Instr == f.Entry().Last() && line.Block == f.Entry() {
			switchLines++
		}
	}
	if sameText(t, text.String(), asm.Func(f)); switchLines != 3 {
		t.Errorf("the switch has %d lines, want 3", switchLines)
	}
	sameText(t, asm.Brief(f.Entry().Last()), "switch i32 %0, label %2 [ i32 -1, label %3 ]")
}

func TestFloatConst(t *testing.T) {
	for _, test := range []struct {
		typ           *ir.Type
		literal, want string
	}{
		{ir.Float, "0.1", "0x3FB99999A0000000"},
		{ir.Float, "1.00000005960464477539062500000001", "0x3FF0000020000000"}, // rounding twice would give 1
		{ir.Half, "1e9", "0xH7C00"},
		{ir.Double, "-0", "-0.000000e+00"},
		{ir.Double, "3", "3.000000e+00"},
		{ir.Float, "nan", "0x7FF8000000000000"},
		{ir.X86FP80, "1.1", "0xK3FFF8CCCCCCCCCCCCCCD"},
		{ir.FP128, "0.1", "0xL999999999999999A3FFB999999999999"},
		{ir.FP128, "1e99999999999", "0xL00000000000000007FFF000000000000"},
	} {
		if c, err := asm.FloatConst(test.typ, test.literal); err != nil || asm.Operand(c) != test.want {
			t.Errorf("%s %s: got %v, %v; want %s", test.typ, test.literal, c, err, test.want)
		}
	}
}
