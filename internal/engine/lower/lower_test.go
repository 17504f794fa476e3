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
	if testing.Short() {
		t.Skip("too slow for -short")
	}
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
