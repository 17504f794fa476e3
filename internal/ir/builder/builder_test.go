package builder

import (
	"strings"
	"testing"

	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

func TestCallsInsideBraces(t *testing.T) {
	for text, want := range map[string]string{
		"define i32 @f(i32 %x) {\n  %y = CreateAdd(%x, 1)\n  CreateRet(%y)\n}":                                                           "entry:\n  %y = add i32 %x, 1\n  ret i32 %y\n}",
		"define i32 @f(i32 %x) {\nstart:\n  auto y = B.CreateMul(x, x, \"y\"); // square\n  ret i32 %y\n}":                               "start:\n  %y = mul i32 %x, %x",
		"define void @f(i8 %x) {\n  B.CreateNeg(x); B.CreateRetVoid();\n}":                                                               "sub i8 0, %x\n  ret void",
		"define i32 @f(i32 %x) { CreateRet(%x) }":                                                                                        "ret i32 %x",
		"define i32 @f(i32 %0) {\n  %2 = add i32 %0, 1\n  CreateRet(%2)\n}":                                                              "ret i32 %2",
		"define { i32 } @f() {\n  CreateCall(@later)\n  CreateRet(zeroinitializer)\n}\ndefine void @later() {\n  ret void\n}":            "call void @later()",
		"define void @f() #0 {\n  if (!B.GetInsertBlock()->getTerminator()) {\n    B.CreateRetVoid();\n  }\n}\nattributes #0 = { cold }": "#0 = { cold }",
		`define i32 @f(i32 %n) {
		   CreateBr(loop)
		 loop:
		   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
		   %next = CreateAdd(%i, 1)
		   CreateCondBr(CreateICmpSLT(%next, %n), loop, done)
		 done:
		   ret i32 %i
		 }`: "[ %next, %loop ]",
	} {
		m, err := build(text)
		if err == nil {
			err = verify.Strict(m)
		}
		if err != nil {
			t.Errorf("%s\n%v", text, err)
		} else if got := asm.Module(m); !strings.Contains(got, want) {
			t.Errorf("%s\nbecame\n%s\nwhich lacks\n%s", text, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const start = "define void @f(i32 %x, ptr %p, i1 %c)\n"
	for text, want := range map[string]string{
		"define i32 @f(i32 %x) {\n  %y = add i32 %x, 1\n  CreateRet(%z)\n}": "test:3:13: %z is not defined",
		"define i32 @f(i32 %x) {\n  %y = CreateAd(%x, 1)\n}":                "did you mean CreateAdd",
		"define i32 @f(i32 %x) {\n  %y = cal i32 @CreateThing()\n}":         "did you mean call",

		start + "CreateAdd(%x, 1 << 40)":                                   "shifting an integer of 32 bits by 40",
		start + "CreateAdd(%x, INT_MAX + 1)":                               "overflows",
		start + "CreateAdd(%x, 1 / 0)":                                     "divides by zero",
		start + "CreateAdd(%x, 1LL << 40)":                                 "does not fit in i32",
		start + "CreateAdd(%x, 09)":                                        "octal",
		start + "CreateAdd(%x + 1, 1)":                                     "use CreateAdd",
		start + "CreateAdd(x * 2, 1)":                                      "use CreateMul",
		start + "verifyFunction(*F);":                                      "never filled",
		start + "if (verifyFunction(*F, &errs())) return nullptr;":         "never filled",
		start + "if (c) B.CreateRetVoid();":                                "only when the code runs",
		start + "assert(B.GetInsertBlock()->getTerminator());":             "does not hold",
		start + "F->addParamAttr(0, Attribute::NonNull);":                  "does not suit",
		start + "F->addParamAttr(3, Attribute::NoUndef);":                  "none is 3",
		start + "F->addFnAttr(Attribute::NoAlias);":                        "not an attribute of a function",
		start + "B.CreateLifetimeStart(p);":                                "alloca",
		start + "B.CreateFAddFMF(1.0, 2.0, x);":                            "expected FastMathFlags",
		start + "B.CreateStore(x, p)->setAtomic(AtomicOrdering::Acquire);": "cannot be acquire",
		start + strings.Repeat("if (true) ", 200) + "B.CreateRetVoid();":   "nested",
	} {
		_, err := build(text)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s\ngot %.400v, want %q", text, err, want)
		}
	}
}

func TestALeadingZeroIsOctalOnlyInCpp(t *testing.T) {
	m, err := build("define void @f(i32 %x)\nCreateAdd(%x, 010)\nCreateSub(%x, i32 010)\nmul i32 %x, 010")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"add i32 %x, 8", "sub i32 %x, 10", "mul i32 %x, 10"} {
		if got := asm.Module(m); !strings.Contains(got, want) {
			t.Errorf("%s\nlacks %s", got, want)
		}
	}
}
