package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

const declarations = `
%pair = type { i32, double }
%list = type { i32, i32, ptr, ptr }
%unknown = type opaque
declare i32 @printf(ptr, ...)
declare i32 @twice(i32)
declare void @llvm.va_start(ptr)
declare void @llvm.va_end(ptr)
`

// body makes a module of lines with " / " between them, as the entry block of a function and on.
func body(lines string) string {
	return "define i32 @f(i32 %n, ptr %p, i1 %c, double %d, ...) personality ptr @twice {\nentry:\n" + strings.ReplaceAll(lines, " / ", "\n") + "\n}"
}

func code(lines string) string { return body(lines + " / ret i32 0") }

const debugInfo = `
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "g", unit: !0, spFlags: DISPFlagDefinition)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocation(line: 2, scope: !4)
!7 = !DILocation(line: 2, scope: !4, inlinedAt: !5)
!8 = !DILocalVariable(name: "x", scope: !4)
`

func debugged(line string) string {
	return "define void @f() !dbg !3 {\n" + line + "\nret void\n}" + debugInfo
}

// Each case gives the codes of all its findings, and parts of their text with " … " between.
var cases = []struct{ text, codes, want string }{
	{body("%x = add i32 1, 2 / next: / ret i32 0"), "terminator", "3:1: block %entry of @f has no terminator … br label %next"},
	{body("br label %a / a: / b: / ret i32 0"), "empty-block", "named but never filled … terminator"},
	{body("br label %entry"), "entry-branch", "3:10: "},
	{body("br i1 %c, label %a, label %b / a: / %x = add i32 1, 2 / br label %j / b: / br label %j / j: / ret i32 %x"),
		"dominance", "10:9: … does not dominate … %entry -> %b -> %j"},
	{code("%x = add i32 %y, 1 / %y = add i32 %y, 1"), "dominance dominance", "%y is used before … uses its own value"},
	{body("ret i32 0 / dead: / %x = add i32 %x, 1 / ret i32 %x"), "", ""},
	{code("%x = invoke i32 @twice(i32 1) to label %a unwind label %b / b: / %l = landingpad i32 cleanup / ret i32 %x / a:"),
		"dominance", "only if it returns"},
	{code("br i1 %c, label %a, label %j / a: / br label %j / j: / %x = phi i32 [ 1, %a ], [ 2, %j ]"),
		"phi phi", "%j, which is not a predecessor … %entry and %a … no entry for %entry"},
	{code("br i1 %c, label %j, label %j / j: / %x = phi i32 [ 1, %entry ]"), "phi", "2 edges"},
	{code("br i1 %c, label %j, label %j / j: / %x = phi i32 [ 1, %entry ], [ 2, %entry ]"), "phi", "two different values"},
	{code("br label %j / j: / %y = add i32 1, 2 / %x = phi i32 [ 1, %entry ]"), "phi", "not at the top"},
	{"define i32 @f(i32 %0) {\n%1 = add i32 %0, 1\n%2 = add i32 %1, 1\nret i32 %2\n}", "numbering", "2:1: %1 is misnumbered … no label … write %2"},
	{code("call i32 @twice(i32 1) / %0 = add i32 1, 2"), "numbering", "the call at line 3 is %0"},
	{code("%x = add double %d, %d / %y = fmul i32 1, 2 / %z = icmp slt double %d, %d"), "operands operands operands",
		"fadd (CreateFAdd) … mul (CreateMul) … fcmp olt (CreateFCmpOLT)"},
	{code("br i32 %n, label %a, label %a / a:"), "operands", "must be i1 … icmp ne i32 %n, 0"},
	{body("ret double %d"), "operands", "return type i32 … fptosi"},
	{body("ret void"), "operands", "returns nothing"},
	{code("store ptr %p, i32 %n"), "operands", "must be a ptr … the value comes first"},
	{code("%x = zext i32 %n to i8"), "operands", "must be wider … trunc"},
	{code("%x = bitcast ptr %p to i64"), "operands", "ptrtoint"},
	{code("%x = alloca %unknown"), "operands", "give it fields"},
	{code("%x = getelementptr %pair, ptr %p, i32 0, i64 1"), "operands", "write i32 1"},
	{code("%x = getelementptr %pair, ptr %p, i32 0, i32 2"), "operands", "no field 2"},
	{code("%x = getelementptr i32, ptr %p, i32 0, i32 2"), "operands", "one index too many"},
	{code("%x = call i32 (ptr, ...) @printf(i32 1)"), "operands", "argument 1 of @printf must be ptr"},
	{code("switch i32 %n, label %a [ i32 1, label %a i32 1, label %a ] / a:"), "operands", "two cases for 1"},
	{code("%x = load atomic i32, ptr %p release, align 4"), "operands", "cannot be release"},
	{code("%x = call i32 asm \"\", \"r\"(i32 1)"), "operands", "0 outputs"},
	{code("%x = call i32 @llvm.ctlz.i32(i32 1, i1 %c)"), "intrinsic", "literal constant"},
	{code("%x = call i32 @llvm.sqrt.i32(i32 1)"), "intrinsic", "floating-point"},
	{"define void @f(ptr %p) {\ncall void @llvm.va_start(ptr %p)\nret void\n}", "intrinsic", "no variable arguments"},
	{code("invoke i32 @twice(i32 1) to label %a unwind label %a / a:"), "exceptions", "does not start with a landingpad"},
	{"define void @f() {\nresume i32 0\n}", "exceptions", "personality"},
	{code("%x = musttail call i32 (i32, ...) @twice(i32 1, ...)"), "musttail", "that call's result"},
	{code("%x = load i32, ptr %p, !range !{i8 0, i8 1}"), "metadata", "!range"},
	{"declare void @g(i32 nonnull) optnone", "attribute attribute", "needs noinline … nonnull does not suit"},
	{"declare void @g() brandnew", "attribute", ""},
	{"declare internal void @g()", "linkage", "only declared"},
	{"@g = common global i32 1", "initializer", "start as zero"},
	{"@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "initializer", "stands for itself"},
	{"@a = global i8 trunc (i8 1 to i8)", "operands", "narrower"},

	{code("br i1 %c, label %a, label %j / a: / ret i32 1 / br label %j / j: / %x = phi i32 [ 1, %a ], [ 2, %entry ]"),
		"phi", "6:1: this br comes after the ret that ends block %a … remove it or the ret"},
	{code("br i1 %c, label %a, label %j / a: / ret i32 1 / br label %j / j: / %x = phi i32 [ 2, %entry ]"), "phi", "6:1: this br comes after the ret"},
	{code("br label %j / %x = add i32 1, 2 / j:"), "terminator", "4:1: this add comes after the br"},
	{code("br label %j / %x = add i32 1, 2 / br label %j / j: / %y = add i32 %x, 1"), "dominance", "4:1: this add comes after the br … %x has no value"},
	{code("ret i32 1 / %0 = add i32 1, 2"), "numbering", "4:1: this add comes after the ret … takes the number %0"},
	{code("ret i32 1 / br label %j / j:"), "after-terminator", "warning … this br comes after the ret … never runs"},
	{code("ret i32 1 / 0: / br label %j / j:"), "", ""},
	{code("br label %l / l: / %a = alloca i8 / br i1 %c, label %l, label %e / e: / %b = alloca i8"), "alloca-in-loop", "warning … 5:1: … entry block"},
	{code("br i1 %c, label %k, label %l / k: / br label %l / l: / %a = alloca i8, i32 %n / br i1 %c, label %k, label %e / e:"), "alloca-in-loop", "llvm.stacksave"},
	{code("br label %l / l: / %s = call ptr @llvm.stacksave() / %a = alloca i8, i32 %n / br label %m / m: / call void @llvm.stackrestore(ptr %s) / br i1 %c, label %l, label %e / e:"), "", ""},
	{code("br label %l / l: / br i1 %c, label %l, label %e / e: / %a = alloca i8"), "", ""},
	{code("%a = alloca [4 x i32] / %x = getelementptr [4 x i32], ptr %a, i32 %n"), "gep-zero", "warning … leading zero … i32 0, i32 %n"},
	{code("%x = getelementptr %pair, ptr %p, i32 1 / %y = load double, ptr %x"), "gep-zero", "leading zero"},
	{code("%a = alloca %pair / %end = getelementptr %pair, ptr %a, i64 1 / %x = getelementptr [4 x i32], ptr %p, i32 %n"), "", ""},
	{code("%a = alloca %pair, i32 8 / %x = getelementptr %pair, ptr %a, i32 %n"), "", ""},
	{code("call i32 (ptr, ...) @printf(ptr %p, float 1.0)"), "vararg-float", "fpext"},
	{code("call i32 @printf(ptr %p, i32 1)"), "call-mismatch", "call i32 (ptr, ...) @printf"},
	{code("call i32 @twice(i64 1)"), "call-mismatch", "undefined behaviour"},
	{code("%l = alloca %list / call void @llvm.va_start(ptr %l)"), "va-end", "no va_end"},
	{code("%l = alloca %list / call void @llvm.va_start(ptr %l) / br i1 %c, label %a, label %b / a: / call void @llvm.va_end(ptr %l) / br label %b / b:"),
		"va-end", "%entry -> %b"},
	{code("%l = alloca ptr / call void @llvm.va_start(ptr %l) / call void @llvm.va_end(ptr %l)"), "va-list-size", "8 bytes … needs 24"},
	{"target triple = \"arm64-apple-macosx\"\n" + code("%l = alloca ptr / call void @llvm.va_start(ptr %l) / call void @llvm.va_end(ptr %l)"), "", ""},
	{"target triple = \"aarch64-linux-gnu\"\n" + code("%l = alloca %list / call void @llvm.va_start(ptr %l) / call void @llvm.va_end(ptr %l)"), "va-list-size", "needs 32"},

	{debugged("fence acquire, !dbg !7\n#dbg_value(i32 1, !8, !DIExpression(), !7)"), "", ""},
	{debugged("fence acquire, !dbg !6"), "debug-info", "!6 is not in !3"},
	{debugged("#dbg_value(i32 1, !8, !DIExpression(), !5)"), "debug-info", "different functions"},
	{debugged("") + `!9 = !DIFile(filename: "a.c")`, "metadata", "!9 lacks the field directory"},
	{debugged("") + `!9 = !DILocation(lien: 1, scope: !3)`, "metadata", "no field lien … did you mean line?"},
	{debugged("") + `!9 = !DILocation(line: 1, scope: !3, brandnew: 1)`, "metadata", "can still run"},
	{debugged("") + `!9 = !DILocaton(line: 1, scope: !3)`, "metadata", "did you mean DILocation?"},
	{debugged("") + `!9 = !DILocation(line: 1, line: 2, scope: !3)`, "metadata", "twice"},
	{debugged("") + `!9 = !DILocation(line: "1", scope: !3)`, "metadata", "line of !9 must be a number"},
	{debugged("") + `!9 = !DILocation(scope: null)`, "metadata", "cannot be null"},
	{debugged("") + `!9 = !{!DIBasicType(name: int)}`, "metadata", "must be a string"},
	{debugged("") + `!9 = !DIBasicType(name: "int", encoding: signed)`, "metadata", "DW_ATE_"},
	{debugged("") + `!9 = !DISubprogram(name: "h", unit: !0, spFlags: DISPFlagDefinition)`, "metadata", "must be distinct"},
	{debugged("fence acquire, !dbg !DILocation(line: -1, scope: !3)"), "metadata", "must be a number"},
	{debugged("#dbg_value(i32 1, !9, !DIExpression(), !5)") + `!9 = !DILocalVariable(name: "y", scope: !3, type: !2)`, "debug-info", "type of !9 must be a type, and !2 is a DIFile"},
	{strings.Replace(debugged(""), "Debug Info Version", "Dwarf Version", 1), "debug-info", "drops all of it"},
	{code("%x = load i32, ptr %p, !tbaa !{!{!\"int\"}, i64 0, i64 0}"), "metadata", "ACCESS TYPE"},
	{"declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)\n" +
		code(`%x = call ptr %p() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]`), "", ""},
	{"define void @g(i64 \"key\", i64) {\nret void\n}", "", ""},
	{debugged("call void @f()"), "debug-info", "no !dbg location"},
	{debugged("") + "define void @g() !dbg !3 {\nret void\n}", "debug-info", "share"},
}

func findingsOf(t *testing.T, m *ir.Module) (codes, text string) {
	t.Helper()
	var list []string
	for _, f := range verify.Module(m) {
		list, text = append(list, string(f.Code)), text+f.String()+"\n"
	}
	return strings.Join(list, " "), text
}

func parse(t *testing.T, text string) *ir.Module {
	t.Helper()
	m, err := asm.ParseString("test.ll", text+declarations)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestFindings(t *testing.T) {
	for _, test := range cases {
		codes, text := findingsOf(t, parse(t, test.text))
		if codes != test.codes {
			t.Errorf("%s\ngot %q, want %q\n%s", test.text, codes, test.codes, text)
		}
		for part := range strings.SplitSeq(test.want, " … ") {
			if !strings.Contains(text, part) {
				t.Errorf("%s\nthe findings lack %q:\n%s", test.text, part, text)
			}
		}
	}
}

func TestCasesAgreeWithOpt(t *testing.T) {
	for _, test := range cases {

		// opt wants the target first, and types before their uses.
		target, rest := "", test.text
		if strings.HasPrefix(rest, "target") {
			target, rest, _ = strings.Cut(rest, "\n")
		}
		ours, theirs := verify.Strict(parse(t, test.text)), optVerdict(t, target+declarations+rest)
		if (ours == nil) != (theirs == "") {
			t.Errorf("%s\nwe say: %v\nopt says: %s", test.text, ours, theirs)
		}
	}
}

// These states cannot be read from text, but commands and faulty passes can bring them about.
func TestEditedModules(t *testing.T) {
	for want, edit := range map[string]func(j *ir.Journal, f *ir.Func, x *ir.Instr){
		"%x is used, but is no longer in @f": func(j *ir.Journal, _ *ir.Func, x *ir.Instr) { j.Erase(x) },
		"@twice is used, but is no longer in the module": func(j *ir.Journal, _ *ir.Func, _ *ir.Instr) {
			j.EraseSymbol(j.Module().Func("twice"))
		},
		"did you mean %total?": func(j *ir.Journal, f *ir.Func, x *ir.Instr) {
			j.Rename(f.Params()[0], "total")
			j.SetOperand(x, 1, ir.NewPlaceholder(f, ir.I32, "totl", -1, x.Origin))
		},
		"in block %entry of @f: br label %entry": func(j *ir.Journal, f *ir.Func, x *ir.Instr) {
			j.InsertBefore(ir.NewBr(f.Entry()), x)
		},
		"belongs to @twice": func(j *ir.Journal, _ *ir.Func, x *ir.Instr) {
			j.SetOperand(x, 1, j.Module().Func("twice").Params()[0])
		},
	} {
		m := parse(t, body("%x = call i32 @twice(i32 %n) / ret i32 %x"))
		f := m.Func("f")
		edit(ir.NewJournal(m), f, f.Entry().First())
		if _, text := findingsOf(t, m); !strings.Contains(text, want) {
			t.Errorf("the findings lack %q:\n%s", want, text)
		}
	}
}

func TestInstrNamesTheOperand(t *testing.T) {
	f := parse(t, code("")).Func("f")
	n, d := f.Params()[0], f.Params()[3]
	if operand, err := verify.Instr(ir.NewInstr(ir.OpAdd, ir.I32, n, d), f); operand != 1 || err == nil || !strings.Contains(err.Hint, "CreateFPToSI") {
		t.Errorf("got operand %d and %v", operand, err)
	}
	if operand, err := verify.Instr(ir.NewInstr(ir.OpAdd, ir.I32, n, n), f); operand != -1 || err != nil {
		t.Errorf("got operand %d and %v", operand, err)
	}
}

func TestManyErrorsMakeAShortMessage(t *testing.T) {
	var lines strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&lines, "br label %%b%d / b%[1]d: / %%x%[1]d = add i32 %%last, 1 / ", i)
	}
	err := verify.Check(parse(t, code(lines.String()+"br label %end / end: / %last = add i32 1, 2")))
	if err == nil || !strings.HasSuffix(err.Error(), "and 4980 more") {
		t.Errorf("got %.300v", err)
	}
}
