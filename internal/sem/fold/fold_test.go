package fold_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/sem/fold"
)

const globals = `
@table = constant { i8, [3 x i32] } { i8 1, [3 x i32] [i32 10, i32 20, i32 30] }
@text = constant [3 x i8] c"ab\00"
@a = global i32 1
@b = global i32 2
@maybe = extern_weak global i32
@loose = weak constant i32 7
declare i8 @llvm.abs.i8(i8, i1)
declare i8 @llvm.ctlz.i8(i8, i1)
declare i16 @llvm.bswap.i16(i16)
declare i8 @llvm.smax.i8(i8, i8)
`

func TestSimplify(t *testing.T) {
	const stays = "(stays)"
	for code, want := range map[string]string{
		"sdiv i8 -128, -1":                            stays,
		"srem i8 poison, -1":                          stays,
		"udiv i8 1, 0":                                stays,
		"udiv i8 1, poison":                           stays,
		"udiv <2 x i8> <i8 4, i8 4>, <i8 2, i8 0>":    stays,
		"udiv i8 poison, 2":                           "poison",
		"add i8 undef, 1":                             stays,
		"shl i8 1, 8":                                 "poison",
		"trunc nuw i16 256 to i8":                     "poison",
		"trunc nsw i16 -128 to i8":                    "-128",
		"zext nneg i8 -1 to i16":                      "poison",
		"icmp samesign ult i8 1, -1":                  "poison",
		"fptoui double -1.0 to i8":                    "poison",
		"fptoui double -0.5 to i8":                    "0",
		"fptosi double 128.0 to i8":                   "poison",
		"fdiv double 0.0, 0.0":                        stays,
		"fdiv nnan double 0.0, 0.0":                   "poison",
		"fdiv ninf double 1.0, 0.0":                   "poison",
		"freeze i8 poison":                            stays,
		"freeze i8 3":                                 "3",
		"select i1 poison, i8 1, i8 2":                "poison",
		"select i1 true, i8 1, i8 poison":             "1",
		"select i1 false, i8 1, i8 %x":                "%x",
		"extractelement <2 x i8> <i8 1, i8 2>, i32 2": "poison",
		"shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>, <1 x i32> <i32 2>": "<i8 3>",
		"insertvalue { i8, [1 x i8] } zeroinitializer, i8 5, 1, 0":                      "{ i8 0, [1 x i8] [i8 5] }",
		"load i32, ptr getelementptr (i8, ptr @table, i64 8)":                           "20",
		"load i32, ptr getelementptr (i8, ptr @table, i64 9)":                           stays,
		"load i8, ptr getelementptr (i8, ptr @table, i64 1)":                            stays,
		"load i32, ptr getelementptr (i8, ptr @table, i64 16)":                          stays,
		"icmp eq ptr getelementptr (i32, ptr @a, i64 1), @b":                            stays,
		"load volatile i8, ptr @text":                                                   stays,
		"load i8, ptr @text":                                                            "97",
		"load i32, ptr @a":                                                              stays,
		"load i32, ptr @loose":                                                          stays,
		"icmp eq ptr @a, @b":                                                            "false",
		"icmp ult ptr @a, @b":                                                           stays,
		"icmp ne ptr @a, null":                                                          "true",
		"icmp ne ptr @maybe, null":                                                      stays,
		"call i8 @llvm.abs.i8(i8 -128, i1 true)":                                        "poison",
		"call i8 @llvm.ctlz.i8(i8 5, i1 true)":                                          "5",
		"call i16 @llvm.bswap.i16(i16 258)":                                             "513",
		"call i8 @llvm.smax.i8(i8 -3, i8 2)":                                            "2",
		"sub i8 0, %x":                                                                  stays,
		"sub i8 %x, 0":                                                                  "%x",
		"mul i8 0, %x":                                                                  "0",
		"udiv i8 %x, 0":                                                                 stays,
		"xor i8 %x, %x":                                                                 "0",
		"icmp slt i8 %x, %x":                                                            "false",
	} {
		m := parse(t, globals+"define void @f(i8 %x) {\n%r = "+code+"\nret void\n}")
		got := stays
		if v, _ := fold.Simplify(m.Layout(), m.Func("f").Entry().First()); v != nil {
			got = asm.Operand(v)
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", code, got, want)
		}
	}
}

func parse(t *testing.T, text string) *ir.Module {
	t.Helper()
	m, err := asm.ParseString("test", text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// TestFlags tries every pair of 4-bit numbers against the Language Reference's wording.
func TestFlags(t *testing.T) {
	signed := func(n int) int { return n - n&8*2 }
	overflows := func(n int) bool { return n < -8 || n > 7 }
	for _, c := range []struct {
		op     ir.Opcode
		flag   ir.Flags
		poison func(a, b int) bool
	}{
		{ir.OpAdd, ir.FlagNUW, func(a, b int) bool { return a+b > 15 }},
		{ir.OpAdd, ir.FlagNSW, func(a, b int) bool { return overflows(signed(a) + signed(b)) }},
		{ir.OpSub, ir.FlagNUW, func(a, b int) bool { return a < b }},
		{ir.OpSub, ir.FlagNSW, func(a, b int) bool { return overflows(signed(a) - signed(b)) }},
		{ir.OpMul, ir.FlagNUW, func(a, b int) bool { return a*b > 15 }},
		{ir.OpMul, ir.FlagNSW, func(a, b int) bool { return overflows(signed(a) * signed(b)) }},
		{ir.OpShl, ir.FlagNUW, func(a, b int) bool { return b > 3 || a<<b&15>>b != a }},
		{ir.OpShl, ir.FlagNSW, func(a, b int) bool { return b > 3 || signed(a<<b&15)>>b != signed(a) }},
		{ir.OpLShr, ir.FlagExact, func(a, b int) bool { return b > 3 || a>>b<<b != a }},
		{ir.OpAShr, ir.FlagExact, func(a, b int) bool { return b > 3 || a>>b<<b != a }},
		{ir.OpUDiv, ir.FlagExact, func(a, b int) bool { return b != 0 && a%b != 0 }},
		{ir.OpSDiv, ir.FlagExact, func(a, b int) bool { return b != 0 && signed(a)%signed(b) != 0 }},
		{ir.OpOr, ir.FlagDisjoint, func(a, b int) bool { return a&b != 0 }},
	} {
		for pair := range 256 {
			a, b := pair/16, pair%16
			in := ir.NewInstr(c.op, ir.Int(4), ir.NewInt(ir.Int(4), int64(a)), ir.NewInt(ir.Int(4), int64(b)))
			in.Flags = c.flag
			if got := fold.IsPoison(fold.Instr(nil, in, in.Operands())); got != c.poison(a, b) {
				t.Errorf("%s: poison is %v", asm.Instr(in), got)
			}
		}
	}
}

// TestAgainstLLVM compares the values of random operations with those that opt folds them to.
func TestAgainstLLVM(t *testing.T) {
	opt := testenv.Tool(t, "opt-19")
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(words string) string { all := strings.Fields(words); return all[r.IntN(len(all))] }
	const ints, floats = "i1 i7 i8 i32 i64 i65 i128", "half bfloat float double x86_fp80 fp128"
	operand := func(typ string) string {
		t := ir.TypeByKeyword(typ)
		if t.IsInt() {
			return asm.Operand(ir.NewInt(t, []int64{0, 1, -1, 2, 5, -128, 127, -1 << 31, -1 << 63, r.Int64()}[r.IntN(10)]))
		}
		c, err := asm.FloatConst(t, pick("0.0 -0.0 1.0 -1.5 0.1 3.0 255.9 1e4 1e30 -7e-3 inf nan"))
		if err != nil {
			panic(err)
		}
		return asm.Operand(c)
	}
	var text strings.Builder
	for n := range 4000 {
		op, from, to := "", pick(ints), ""
		switch r.IntN(7) {
		case 0, 1:
			op, to = pick("add sub mul udiv sdiv urem srem shl lshr ashr and or xor"), from
		case 2:
			op, to = "icmp "+pick("eq ne ugt uge ult ule sgt sge slt sle"), "i1"
		case 3:
			from = pick(floats)
			op, to = pick("fadd fsub fmul fdiv frem"), from
		case 4:
			op, from, to = "fcmp "+ir.Predicate(r.IntN(16)).String(), pick(floats), "i1"
		case 5:
			op, to = pick("uitofp sitofp"), pick(floats)
		case 6:
			op, from, to = pick("fptoui fptosi"), pick(floats), from
		}
		rest := ", " + operand(from)
		if strings.Contains(op, "to") {
			rest = " to " + to
		}
		fmt.Fprintf(&text, "define %s @f%d() {\n%%r = %s %s %s%s\nret %[1]s %%r\n}\n", to, n, op, from, operand(from), rest)
	}
	ours, theirs := parse(t, text.String()), parse(t, testenv.Output(t, text.String(), opt, "-S", "-passes=instsimplify"))
	folded := 0
	for f := range ours.Definitions() {
		in := f.Entry().First()
		if got := fold.Instr(ours.Layout(), in, in.Operands()); got != nil {
			folded++
			if want := theirs.Func(f.Name()).Entry().Last().Operand(0); !ir.SameValue(got, want) {
				t.Errorf("%s gives %s, but LLVM gives %s", asm.Instr(in), asm.Operand(got), asm.Operand(want))
			}
		}
	}
	if folded < 3400 {
		t.Errorf("only %d of 4000 operations were folded", folded)
	}
}
