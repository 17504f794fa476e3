package lower

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

func lowered(t *testing.T, text string, options Options) *Func {
	t.Helper()
	m, err := asm.ParseString("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	p, err := New(m, options)
	if err != nil {
		t.Fatal(err)
	}
	return p.Func(p.Symbol(m.Func("f")))
}

func TestVariablesBecomeRegisters(t *testing.T) {
	f := lowered(t, `define i32 @f(i32 %n) {
		%x = alloca i32
		%kept = alloca i32
		store i32 %n, ptr %x
		%old = load i32, ptr %x
		%sum = add i32 %old, 1
		store i32 %sum, ptr %x
		%new = load i32, ptr %x
		store volatile i32 %new, ptr %kept
		ret i32 %old
	}`, Options{Promote: true})
	want := "local r2: 4 bytes\nb0:\n  r1 = move r0\n  r3 = move r1\n  r1 = add r1 1\n  store r2 r1\n  return r3\n"
	if got := f.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestFailuresAreOperations(t *testing.T) {
	f := lowered(t, `define void @f(i1 %c) {
		br i1 %c, label %odd, label %fine
	odd:
		%v = add <vscale x 2 x i32> undef, undef
		br label %behind
	behind:
		ret void
	fine:
		ret void
	}`, Options{})
	if len(f.Blocks) != 3 || !strings.Contains(f.Blocks[1].Ops[0].Fail.Message, "vscale") || f.Blocks[2].Ops[0].Code != Return {
		t.Errorf("got\n%s", f)
	}
}

func TestLoweringStaysInProportion(t *testing.T) {
	for _, line := range []string{"add <60000 x i8> undef, undef", "add i8000000 1, 2", "insertvalue [60000 x i8] undef, i8 1, 7"} {
		ops := lowered(t, "define void @f() {\n"+strings.Repeat(line+"\n", 100)+"ret void\n}", Options{}).Blocks[0].Ops
		if last := ops[len(ops)-1]; last.Code != Fail || !strings.Contains(last.Fail.Message, "too large") {
			t.Errorf("%s: %d operations, ending in %s", line, len(ops), last.Code)
		}
	}
}

func TestMovesInSequenceActAtOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		const n = 7
		l := &lowerer{Program: &Program{}, fn: &Func{Regs: make([]Register, n)}}
		have, want := make([]int, 2*n), make([]int, n)
		var moves []Op
		for i := range n {
			have[i], want[i] = i, r.IntN(n)
			if want[i] != i {
				moves = append(moves, Op{Dst: Reg(i), Type: ir.I32, Args: []Value{{Reg: Reg(want[i])}}})
			}
		}
		for _, move := range l.inSequence(moves) {
			have[move.Dst] = have[move.Args[0].Reg]
		}
		if !slices.Equal(have[:n], want) {
			t.Fatalf("got %v, want %v", have[:n], want)
		}
	}
}

func TestEvalAgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	word := func() uint64 {
		return []uint64{0, 1, ^uint64(0), 1 << r.IntN(64), r.Uint64N(130), r.Uint64()}[r.IntN(6)]
	}
	for range 200_000 {
		typ := ir.Int([]int{1, 3, 8, 16, 32, 48, 64, 100, 128}[r.IntN(9)])
		op := Op{Code: Add + Code(r.IntN(int(ICmp-Add)+3)), Type: typ, Pred: ir.IntEQ + ir.Predicate(r.IntN(10))}
		switch {
		case op.Code > ICmp:
			op.Code, op.Type = []Code{Trunc, ZExt, SExt}[r.IntN(3)], ir.Int(typ.Bits+1+r.IntN(64))
			if op.Code == Trunc {
				op.Type, typ = typ, op.Type
			}
		case op.Code >= SAddOverflows:
			op.Type = ir.I1
		case op.Code == BSwap && typ.Bits%16 != 0:
			continue
		}
		op.Flags = ir.Flags(r.Uint32()&(r.Uint32()>>1)) & ir.PoisonFlags * ir.Flags(r.IntN(2))
		var args [][]uint64
		for range 2 + bit(op.Code == FShl || op.Code == FShr) {
			v := Const(typ, word(), (word()>>1)&word(), word())
			op.Args, args = append(op.Args, v), append(args, []uint64{v.Word(0), v.Word(1), v.Word(2)}[:Words(typ)])
		}
		got, want := make([]uint64, Words(op.Type)), make([]uint64, Words(op.Type))
		n, wantOutcome := evalBig(&op, args)
		setBig(want, op.Type, n)
		if outcome := Eval(&op, got, args...); outcome != wantOutcome || outcome == Defined && !slices.Equal(got, want) {
			t.Fatalf("%s %s with flags %b: got %x (%d), want %x (%d)", typ, &op, op.Flags, got, outcome, want, wantOutcome)
		}
	}
}
