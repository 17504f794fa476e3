package sem_test

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
	"irlab/internal/sem"
	"irlab/internal/sem/fold"
	"irlab/internal/sem/softfloat"
)

func TestOneEntryIsEnough(t *testing.T) {
	m := enginetest.Parse(t, `
define i8 @whole() {
  %r = call i8 @llvm.uavg.i8(i8 250, i8 100)
  ret i8 %r
}
define i8 @odd() {
  %r = call i8 @llvm.uavg.i8(i8 1, i8 2)
  %q = udiv i8 1, %r
  ret i8 %q
}`)
	if problems := verify.Module(m); len(problems) > 0 {
		t.Errorf("verify finds %v", problems)
	}
	call := m.Func("whole").Entry().First()
	if got := fold.Instr(m.Layout(), call, call.Operands()); got == nil || asm.Operand(got) != "-81" {
		t.Errorf("it folds to %v", got)
	}
	result, err := checked.Run(t.Context(), m, engine.Call{Func: m.Func("whole")}, engine.Options{})
	if err != nil || result.String() != "i8 -81" {
		t.Errorf("it runs to %v, %v", result, err)
	}
	_, err = checked.Run(t.Context(), m, engine.Call{Func: m.Func("odd")}, engine.Options{})
	if err == nil || !strings.Contains(err.Error(), "because the sum is odd") {
		t.Errorf("its poison gives %v", err)
	}
	mistyped := enginetest.Parse(t, "declare i8 @llvm.uavg.i8(i8, i16)\ndefine i8 @f() {\n%r = call i8 @llvm.uavg.i8(i8 1, i16 2)\nret i8 %r\n}")
	if len(verify.Module(mistyped)) == 0 {
		t.Error("verify accepts operands of two types")
	}
}

func TestBitVecAgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	word := func() uint64 {
		return []uint64{0, 1, ^uint64(0), 1 << r.IntN(64), r.Uint64N(130), r.Uint64()}[r.IntN(6)]
	}
	for range 20_000 {
		width := []int{1, 3, 8, 32, 63, 64, 65, 100, 128, 129, 192}[r.IntN(11)]
		a := sem.FromWords(width, word(), word(), word())
		mask := word() // so that b is often the shorter
		b := sem.FromWords(width, word(), word()&mask, word()&mask)
		by := r.UintN(200)
		expect := func(name string, got sem.BitVec, want *big.Int) {
			want = new(big.Int).Mod(want, new(big.Int).Lsh(big.NewInt(1), uint(got.Width())))
			if got.Big().Cmp(want) != 0 {
				t.Fatalf("%s of i%d %v and %v, or by %d, is %v; want %v", name, width, a, b, by, got, want)
			}
		}
		z := new(big.Int)
		expect("add", a.Add(b), z.Add(a.Big(), b.Big()))
		expect("sub", a.Sub(b), z.Sub(a.Big(), b.Big()))
		expect("mul", a.Mul(b), z.Mul(a.Big(), b.Big()))
		expect("shl", a.Shl(by), z.Lsh(a.Big(), by))
		expect("lshr", a.LShr(by), z.Rsh(a.Big(), by))
		expect("ashr", a.AShr(by), z.Rsh(a.SignedBig(), by))
		expect("sext", a.SignExtend(width+int(by)), a.SignedBig())
		if b.IsZero() {
			continue
		}
		quotient, remainder := a.QuoRem(b)
		expect("udiv", quotient, z.Quo(a.Big(), b.Big()))
		expect("urem", remainder, z.Rem(a.Big(), b.Big()))
		quotient, remainder = a.SignedQuoRem(b)
		expect("sdiv", quotient, z.Quo(a.SignedBig(), b.SignedBig()))
		expect("srem", remainder, z.Rem(a.SignedBig(), b.SignedBig()))
	}
}

func TestRoundingModesAgreeWithBigFloats(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	modes := map[softfloat.Mode]big.RoundingMode{
		softfloat.NearestEven: big.ToNearestEven, softfloat.NearestAway: big.ToNearestAway,
		softfloat.TowardZero: big.ToZero, softfloat.Down: big.ToNegativeInf, softfloat.Up: big.ToPositiveInf,
	}
	operations := map[string]func(z, x, y *big.Float) *big.Float{"fadd": (*big.Float).Add, "fsub": (*big.Float).Sub, "fmul": (*big.Float).Mul, "fdiv": (*big.Float).Quo}
	e := sem.NewEvaluator(sem.Concrete{}, nil)
	f := softfloat.Single
	for range 500 {
		x, y := f.FromFloat64(float64(r.IntN(1<<24)-1<<23)/4), f.FromFloat64(float64(r.IntN(1<<r.IntN(25))+1)*3)
		operand := func(v softfloat.Bits) []sem.Value[sem.BitVec] {
			return []sem.Value[sem.BitVec]{{Bits: sem.Uint(32, v.Lo), Poison: sem.Bool(false)}}
		}
		for name, exact := range operations {
			for mode, bigMode := range modes {
				op := sem.New(name, ir.Float, ir.Float, ir.Float)
				op.Rounding = mode
				got := f.Big(e.Eval(op, operand(x), operand(y))[0].Bits.Float())
				if want := exact(new(big.Float).SetPrec(24).SetMode(bigMode), f.Big(x), f.Big(y)); got.Cmp(want) != 0 {
					t.Fatalf("%s of %v and %v, rounded %v, is %v; want %v", name, f.Big(x), f.Big(y), bigMode, got, want)
				}
			}
		}
	}
	greatest := softfloat.Bits{Lo: 0x7f7fffff}
	if f.In(softfloat.TowardZero).Add(greatest, greatest) != greatest || f.In(softfloat.Up).Add(greatest, greatest) != f.Inf(false) {
		t.Error("overflow does not follow the mode")
	}
	if !f.Signbit(f.In(softfloat.Down).Sub(greatest, greatest)) {
		t.Error("x - x, rounded down, is not -0")
	}
}

func TestTrap(t *testing.T) {
	for code, want := range map[string]bool{
		"udiv i8 %x, 3": false, "udiv i8 3, %x": true, "udiv i8 %x, -1": false, "udiv i8 1, poison": true, "urem i8 1, undef": true,
		"sdiv i8 %x, -1": true, "srem i8 5, -1": false, "srem i8 -128, -1": true, "sdiv i8 poison, -1": true, "add nsw i8 %x, %x": false,
		"udiv <2 x i8> undef, <i8 1, i8 0>": true, "udiv <2 x i8> undef, <i8 1, i8 2>": false,
		"call i8 @llvm.udiv.fix.sat.i8(i8 %x, i8 2, i32 1)": false, "call i8 @llvm.udiv.fix.sat.i8(i8 2, i8 %x, i32 1)": true,
	} {
		op, operands := sem.Of(enginetest.Parse(t, "define void @f(i8 %x) {\n"+code+"\nret void\n}").Func("f").Entry().First())
		if _, got := op.Trap(operands); got != want {
			t.Errorf("can %s trap? got %v", code, got)
		}
	}
}
