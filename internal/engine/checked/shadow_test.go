package checked

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// forEachOperation calls test with a module whose @f does one operation on %a and %b.
func forEachOperation(t *testing.T, test func(name string, m *ir.Module)) {
	each := func(types, result, pattern, variants string) {
		for typ := range strings.FieldsSeq(types) {
			for variant := range strings.SplitSeq(variants, ",") {
				text := strings.ReplaceAll(fmt.Sprintf("define %s @f(T %%a, T %%b) {\n%%r = %s\nret %[1]s %%r\n}", result, fmt.Sprintf(pattern, variant)), "T", typ)
				if strings.HasPrefix(pattern, "call") {
					_, call, _ := strings.Cut(text, "call")
					call, _, _ = strings.Cut(call, "\n")
					text += "\ndeclare" + strings.NewReplacer(" %a", "", " %b", "", " true", "", " 3)", ")").Replace(call)
				}
				test(typ+" "+fmt.Sprintf(pattern, variant), enginetest.Parse(t, text))
			}
		}
	}
	const ints, floats = "i7 i8 i32 i64 i128", "float double"
	each(ints, "T", "%s T %%a, %%b", "add,add nsw,add nuw,add nuw nsw,sub,sub nsw,sub nuw,sub nuw nsw,mul,mul nsw,mul nuw,mul nuw nsw,"+
		"udiv,udiv exact,sdiv,sdiv exact,urem,srem,shl,shl nsw,shl nuw,shl nuw nsw,lshr,lshr exact,ashr,ashr exact,and,or,or disjoint,xor")
	each(ints, "i1", "icmp %s T %%a, %%b", "eq,ne,ult,ule,ugt,uge,slt,sle,sgt,sge,samesign eq,samesign ult,samesign uge,samesign sle")
	each(ints, "i5", "%s T %%a to i5", "trunc,trunc nsw,trunc nuw,trunc nuw nsw")
	each("i1 i7 i32", "i64", "%s T %%a to i64", "zext,zext nneg,sext")
	each(ints, "T", "call T @llvm.%s.T(T %%a, T %%b)", "smin,smax,umin,umax,sadd.sat,usub.sat")
	each(ints, "T", "call T @llvm.%s.T(T %%a, i1 true)", "abs,ctlz")
	each(ints, "T", "call T @llvm.%s.T(T %%a, T %%a, T %%b)", "fshl,fshr")
	each(ints, "T", "call T @llvm.%s.T(T %%a, T %%b, T 3)", "fshl,fshr")
	each(floats, "T", "%s T %%a, %%b", "fadd,fsub,fmul,fdiv,fadd nnan,fmul ninf,fdiv fast")
	each(floats, "i1", "fcmp %s T %%a, %%b", "oeq,ult,oge,uno,nnan olt,ninf une")
	each(floats, "T", "%s T %%a", "fneg,fneg nnan")
	for _, to := range []string{"i8", "i32", "i64"} {
		each(floats, to, "%s T %%a to "+to, "fptosi,fptoui")
	}
	for _, to := range strings.Fields(floats) {
		each(ints, to, "%s T %%a to "+to, "sitofp,uitofp,uitofp nneg")
	}
}

func randomValue(r *rand.Rand, t *ir.Type) engine.Value {
	width := lower.Bits(t)
	near := func(n uint64) uint64 { return n + r.Uint64N(5) - 2 }
	switch r.IntN(5) {
	case 0:
		n := near(0)
		return engine.ScalarValue(t, n, uint64(int64(n)>>63))
	case 1:
		return engine.ScalarValue(t, near(1<<((width-1)%64)), near(1<<63))
	case 2:
		return engine.ScalarValue(t, r.Uint64N(uint64(width)+2))
	case 3:
		if t.IsFloat() {
			x := sem.Format(t).FromFloat64(float64(int64(near(1<<r.IntN(63)))) * []float64{1, -1, 2, 0.5, 1e300}[r.IntN(5)])
			return engine.ScalarValue(t, x.Lo)
		}
		return engine.ScalarValue(t, r.Uint64()>>r.IntN(64))
	}
	return engine.ScalarValue(t, r.Uint64(), r.Uint64())
}

// apply returns the result of @f, or the kind of its fault.
func apply(t *testing.T, p *Program, args ...engine.Value) (engine.Scalar, engine.FaultKind) {
	result, err := p.NewMachine(engine.Options{}).Call(t.Context(), p.Lowered.Module.Func("f"), args...)
	if err != nil {
		if !kindOf(err).IsUndefined() {
			t.Fatal(err)
		}
		return engine.Scalar{}, kindOf(err)
	}
	return result.Value.Parts[0], ""
}

func TestEasyCasesAgreeWithTheGeneralInterpreter(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	forEachOperation(t, func(name string, m *ir.Module) {
		fast, _ := New(m, Options{})
		general, _ := New(m, Options{generalOnly: true})
		typ := m.Func("f").Sig.Fields[0]
		for range 300 {
			a, b := randomValue(r, typ), randomValue(r, typ)
			if r.IntN(4) == 0 {
				a.Parts[0].Undefined = randomValue(r, typ).Parts[0].Bits
			}
			got, gotFault := apply(t, fast, a, b)
			want, wantFault := apply(t, general, a, b)
			if r := m.Func("f").Result(); r.IsFloat() && got.Poison == want.Poison && sem.Format(r).IsNaN(softfloat.Bits{Lo: want.Bits[0]}) &&
				sem.Format(r).IsNaN(softfloat.Bits{Lo: got.Bits[0]}) {
				continue // which NaN is not settled
			}
			if !reflect.DeepEqual(got, want) || gotFault != wantFault {
				t.Fatalf("%s on %v, %v: got %v %s, want %v %s", name, a, b, got, gotFault, want, wantFault)
			}
		}
	})
}

// A bit that is called defined must be the same whatever the undefined bits of the operands are.
func TestDefinedBitsDoNotDependOnUndefinedOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	forEachOperation(t, func(name string, m *ir.Module) {
		p, _ := New(m, Options{})
		typ := m.Func("f").Sig.Fields[0]
		for range 100 {
			var vague, concrete [2]engine.Value
			for i := range vague {
				vague[i], concrete[i] = randomValue(r, typ), randomValue(r, typ)
				unknown := engine.ScalarValue(typ, r.Uint64N(4)<<r.IntN(min(typ.Bits, 64)), r.Uint64N(2)<<r.IntN(64)).Parts[0].Bits
				vague[i].Parts[0].Undefined = unknown
				for w, mask := range unknown {
					concrete[i].Parts[0].Bits[w] = vague[i].Parts[0].Bits[w] ^ r.Uint64()&mask
				}
			}
			claim, claimFault := apply(t, p, vague[:]...)
			fact, factFault := apply(t, p, concrete[:]...)
			if claimFault != "" || factFault != "" || fact.Poison {
				continue
			}
			for w := range claim.Bits {
				differ := claim.Bits[w] ^ fact.Bits[w]
				if claim.Undefined != nil {
					differ &^= claim.Undefined[w]
				}
				if differ != 0 {
					t.Fatalf("%s: %v gives %v, but %v gives %v", name, vague, claim, concrete, fact)
				}
			}
		}
	})
}
