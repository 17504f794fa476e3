package asm_test

import (
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

// scope finds locals in the function @f, and declares nothing.
type scope struct{ journal *ir.Journal }

func (s scope) Journal() *ir.Journal { return s.journal }

func (s scope) Local(name string, _ int, _ *ir.Type, _ diag.Pos) (ir.Value, error) {
	if v := s.journal.Module().Func("f").Lookup(name); v != nil {
		return v, nil
	}
	return nil, diag.Errorf(diag.Pos{}, "no local %s", name)
}

func (s scope) Undeclared(name string, _ *ir.Type, _ diag.Pos) (ir.GlobalValue, error) {
	return nil, diag.Errorf(diag.Pos{}, "no global %s", name)
}

func typed(text string) *diag.Source { return &diag.Source{Name: "typed", Text: text} }

const before = `%T = type opaque

@g = global ptr @f, !note !0

define i32 @f(i32 %n) #0 {
  ret i32 %n
}

attributes #0 = { nounwind }

!0 = !{!"old"}
`

func TestMerge(t *testing.T) {
	for name, test := range map[string]struct{ texts, want []string }{
		"a function is replaced in place": {
			[]string{"define i8 @f() {\n%r = call i8 @f()\nret i8 %r\n}"}, []string{"@g = global ptr @f", "%r = call i8 @f()"}},
		"a declaration keeps the definition": {
			[]string{"declare i32 @f(i32)\n@g = external global ptr"}, []string{before}},
		"a type is completed": {
			[]string{"%T = type { i8, %Later* }", "%T = type opaque"}, []string{"%T = type { i8, ptr }"}},
		"clashing numbers are changed": {
			[]string{"declare !note !0 void @h() #0\nattributes #0 = { cold }\n!0 = !{!1}\n!1 = !{!\"new\"}"},
			[]string{"@f(i32 %n) #0", "declare !note !1 void @h() #1", "#0 = { nounwind }", "#1 = { cold }", `!0 = !{!"old"}`, "!1 = !{!2}"}},
		"a line by itself redefines": {
			[]string{"attributes #0 = { cold }", `!0 = !{!"new"}`}, []string{"#0 = { cold }", `!0 = !{!"new"}`, "!note !0"}},
		"numbers may be defined later": {
			[]string{"declare !note !5 !never !6 void @h() #3", "attributes #3 = { cold }", "!5 = !{i8 1}"},
			[]string{"declare !note !5 void @h() #3", "#3 = { cold }", "!5 = !{i8 1}"}},
		"module flags stay unique": {
			[]string{"@a = global i8 0\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"k\", i32 4}", "@b = global i8 0\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"k\", i32 4}"},
			[]string{"!llvm.module.flags = !{!1}"}},
		"a block address follows the new body": {
			[]string{"define ptr @f() {\nbr label %b\nb: ret ptr blockaddress(@f, %b)\n}"}, []string{"blockaddress(@f, %b)"}},
		"a comdat is supplied": {
			[]string{"@c = linkonce_odr global i8 0, comdat"}, []string{"$c = comdat any"}},
	} {
		t.Run(name, func(t *testing.T) {
			j := ir.NewJournal(parse(t, before))
			for _, text := range test.texts {
				if _, err := asm.Merge(typed(text), scope{j}); err != nil {
					t.Fatal(err)
				}
			}
			got := asm.Module(j.Module())
			for _, want := range test.want {
				if !strings.Contains(got, want) {
					t.Errorf("the module lacks %q:\n%s", want, got)
				}
			}
			if err := verify.Check(j.Module()); err != nil {
				t.Error(err)
			}
			parse(t, got)
			j.Revert(j.Commit())
			sameText(t, asm.Module(j.Module()), before)
		})
	}
}

func TestFailedMergeChangesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"%T = type { %T }": "contains itself",
		"%U = type {}\n!0 = !{}\n@h = global ptr @nothing": "typed:3:17: no global nothing",
		"@h = global i8 0\n@f = global i8 0":               "@f is already a function",
	} {
		j := ir.NewJournal(parse(t, before))
		if _, err := asm.Merge(typed(text), scope{j}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
		sameText(t, asm.Module(j.Module()), before)
	}
}

func TestMergeOfAWholeModule(t *testing.T) {
	text := readFile(t, "testdata/syntax.ll")
	j := ir.NewJournal(ir.NewModule())
	if _, err := asm.Merge(typed(text), scope{j}); err != nil {
		t.Fatal(err)
	}
	sameText(t, asm.Module(j.Module()), asm.Module(parse(t, text)))
}

func TestPieces(t *testing.T) {
	s := scope{ir.NewJournal(parse(t, before))}
	src := typed("Call([2 x %T]*, i32 %n, -3) %7 = add nsw i32 %n, 1 ; done")
	if typ, end, err := asm.ParseType(src, 5, s.journal.Module()); err != nil || typ != ir.Ptr || end != 14 {
		t.Errorf("ParseType: %v, %d, %v", typ, end, err)
	}
	if v, end, err := asm.ParseValue(src, 15, nil, s); err != nil || asm.Value(v) != "i32 %n" || end != 22 {
		t.Errorf("ParseValue: %v, %d, %v", v, end, err)
	}
	if v, end, err := asm.ParseValue(src, 23, ir.I8, s); err != nil || asm.Value(v) != "i8 -3" || end != 26 {
		t.Errorf("ParseValue: %v, %d, %v", v, end, err)
	}
	if in, number, end, err := asm.ParseInstr(src, 27, s); err != nil || asm.Instr(in) != "%? = add nsw i32 %n, 1" || number != 7 || end != 50 {
		t.Errorf("ParseInstr: %v, %d, %d, %v", in, number, end, err)
	}
	if f, _, err := asm.ParseHeader(typed("define internal i8 @h(i8 %a, ...)"), 0, s); err != nil || asm.Header(f) != "declare internal i8 @h(i8 %a, ...)" {
		t.Errorf("ParseHeader: %v, %v", f, err)
	}
}

// A merge either fails and changes nothing, or can be undone.
func FuzzMerge(f *testing.F) {
	f.Add("%T = type { i8 }\ndefine i8 @f() #0 !a !3 {\nret i8 1\n}\n!0 = !{ptr @g}\nattributes #0 = { cold }\n!n = !{!0}")
	f.Add("%x = call i32 @f(i32 %n) #2, !dbg !4")
	f.Fuzz(func(t *testing.T, text string) {
		j := ir.NewJournal(parse(t, before))
		if in, _, _, err := asm.ParseInstr(typed(text), 0, scope{j}); err == nil {
			_, _ = verify.Instr(in, j.Module().Func("f"))
		}
		_, _, _ = asm.ParseHeader(typed(text), 0, scope{j})
		if _, err := asm.Merge(typed(text), scope{j}); err == nil {
			verify.Module(j.Module())
		}
		j.Revert(j.Commit())
		sameText(t, asm.Module(j.Module()), before)
	})
}
