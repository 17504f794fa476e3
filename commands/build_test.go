package commands

import (
	"os"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/view"
)

func TestBuiltModulesPassLLVM(t *testing.T) {
	for _, name := range []string{"build/every_call", "build/cpp", "lessons/varargs"} {
		lab := New(Options{})
		play(t, lab, name, "source testdata/"+name+".irl")
		for _, opt := range []string{"opt-19", "opt-22"} {
			testenv.Output(t, asm.Module(lab.session.Module()), opt, "-passes=verify", "-disable-output")
		}
	}
}

func TestEveryInstructionHasACall(t *testing.T) {
	for op := ir.OpInvalid + 1; op < ir.OpDebug; op++ {
		if builder.Usage("Create"+op.Info().Builder) == "" {
			t.Errorf("%s has no builder call", op)
		}
	}
	for _, name := range builder.Names() {
		if builder.Summary(name) == "" {
			t.Errorf("%s has no help", name)
		}
	}
}

// The seed is an article, with two listings and the C++ that builds the second.
func TestVarargsArticle(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "seeds/va-list.txt"))
	if err != nil {
		t.Fatal(err)
	}
	article := string(data)
	between := func(from, to string) string {
		start := strings.Index(article, from)
		return article[start:start+strings.Index(article[start:], to)] + "\n"
	}
	first := between("; Function Attrs: nounwind", "This code is")
	play(t, New(Options{}), "first", first+";! struct.__va_list_tag\n%struct.__va_list_tag = type { i32, i32, i8*, i8* }\n"+
		first+"run @_Z4sum2iz(8, 1, 2, 3, 4, 5, 6, 7, 8)\n;= i32 36")
	const sums = "verify\nrun @originalFunction(3, 1.0, 2.0, 3.5)\n;= double 6.5"
	play(t, New(Options{}), "second", between("; ModuleID", "Summary")+sums)

	cpp := "define double @originalFunction(i64, ...)\n"
	for line := range strings.Lines(between("std::vector<Type*>", "double summation_va") + between("BasicBlock *loop_block", "Finally, the following")) {
		if strings.HasSuffix(strings.TrimSpace(line), ";") {
			cpp += line
		}
	}
	play(t, New(Options{}), "C++", cpp+sums)
}

func TestComplete(t *testing.T) {
	lab := newTestLab(t, "testdata")
	play(t, lab, "start", "open example.ll\n%pair = type { i8 }\ncheckpoint early\nSetInsertPoint(%k)")
	for text, want := range map[string]string{
		"chec":                     "check checkpoint",
		"%x = CreateFSubF":         "CreateFSubFMF",
		"builder.CreateRetV":       "CreateRetVoid",
		"Builder->CreateRetV":      "CreateRetVoid",
		"B.CreateRetV":             "CreateRetVoid",
		"CreateAdd(%k":             "%k %ki",
		"CreateLoad(i32, @tot":     "@total",
		"CreateCall(@printf":       "@printf",
		"CreateBr(do":              "done double",
		"CreateAlloca(%pa":         "%pair",
		"show\ncfg @w":             "@work",
		"cfg --j":                  "--json",
		"open exa":                 "example.ll",
		"source tw":                "twice.irl",
		"restore ":                 "early",
		"show ; a comment about @": "",
	} {
		_, words := lab.Complete(text)
		for word := range strings.FieldsSeq(want) {
			if !slices.Contains(words, word) {
				t.Errorf("%q: got %v, which lacks %s", text, words, word)
			}
		}
		if len(words) > len(strings.Fields(want)) {
			t.Errorf("%q: got %v, want %s", text, words, want)
		}
	}
}

func TestInspect(t *testing.T) {
	lab := newTestLab(t, "testdata")
	play(t, lab, "start", "open example.ll")
	for text, want := range map[string]string{
		"sh|ow %k":           "show [THING]",
		"show %a|b":          "%k = add i32 %ab, %s",
		"x = CreateAdd(1, |": "CreateAdd(left, right",
	} {
		if got := view.String(lab.Inspect(strings.Replace(text, "|", "", 1), strings.Index(text, "|"))); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, which lacks %q", text, got, want)
		}
	}
}

func TestInternalErrorLeavesTheSessionUsable(t *testing.T) {
	byName()["crash"] = &command{name: "crash", run: func(c *call) error {
		c.journal().EraseSymbol(c.module().Lookup("last"))
		panic("on purpose")
	}}
	defer delete(byName(), "crash")
	lab := newTestLab(t, "testdata")
	play(t, lab, "crash", "open example.ll\ncrash\n;! internal error: on purpose (in commands.Test\n;! please report\nrun @work(2, 5, 4)\n;= i32 83")
}

func TestRestrictedSession(t *testing.T) {
	lab := newTestLab(t, "testdata")
	lab.Host = lab.Host.Confined(lab.Dir)
	elsewhere := newTestLab(t, "testdata").Dir + "/example.ll"
	if err := os.Symlink(elsewhere, lab.Dir+"/link.ll"); err != nil {
		t.Skip(err)
	}
	if err := os.WriteFile(lab.Dir+"/a.c", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	play(t, lab, "start", "open example.ll")
	for _, text := range []string{
		"open " + elsewhere, "open link.ll", "source ../x.irl", "open a.c", "save a.ll", "save a.session", "pass llvm:licm", "pass exec:cat", "emit c++ -o a.cpp",
	} {
		if err := lab.PlayAll(t.Context(), &diag.Source{Text: text}, Console{}); err == nil || !strings.Contains(err.Error(), "restricted") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestGrowingStatementsMeetALimit(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"t = i8\n" + strings.Repeat("t = ArrayType::get(t, 1);\n", 2001), "nested 2000 deep"},
		{"t = i8\n" + strings.Repeat("t = StructType::get(ctx, t, t);\n", 20), "262144 parts"},
		{"c = getInt8(1);\n" + strings.Repeat("c = ConstantArray::get(ArrayType::get(c->getType(), 2), {c, c});\n", 20), "262144 parts"},
		{"std::vector<Type*> v;\nv.push_back(v);", "not other vectors"},
		{"std::vector<Type*> v(2, i8);\n" + strings.Repeat("std::vector<Type*> v{v, v};\n", 17), "65536 members"},
		{strings.Repeat("CreateNeg(", 30000) + "1" + strings.Repeat(")", 30000), "256 KiB"},
	} {
		err := New(Options{}).PlayAll(t.Context(), &diag.Source{Text: test.text}, Console{})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60s: got %v, want %q", test.text, err, test.want)
		}
	}
}
