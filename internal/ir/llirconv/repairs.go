//go:build !js

package llirconv

import (
	"math/big"
	"reflect"
	"slices"

	llir "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/sem/softfloat"
)

// repairs are the temporary changes that keep llir's printer from panicking, or from printing a
// constant other than the one that was meant.
type repairs struct{ reversals []func() }

func set[T any](r *repairs, place *T, value T) {
	old := *place
	r.reversals = append(r.reversals, func() { *place = old })
	*place = value
}

func (r *repairs) undo() {
	for _, reverse := range slices.Backward(r.reversals) {
		reverse()
	}
}

// noTerminator ends a block that has no terminator, and is taken out of the text again.
type noTerminator struct{ *llir.TermUnreachable }

func (noTerminator) LLString() string { return "; no terminator" }

// module repairs all that can be reached from m. llir has no way to visit operands and the members
// of constants, so this goes by reflection.
func (r *repairs) module(m *llir.Module) {
	seen := map[any]bool{}
	for work := []reflect.Value{reflect.ValueOf(m)}; len(work) > 0; {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		switch v.Kind() {
		case reflect.Pointer:
			if object := v.Interface(); !v.IsNil() && !seen[object] {
				seen[object] = true
				r.repair(object)
				work = append(work, v.Elem())
			}
		case reflect.Interface:
			work = append(work, v.Elem())
		case reflect.Slice:
			for i := 0; v.Type().Elem().Kind() > reflect.Complex128 && i < v.Len(); i++ {
				work = append(work, v.Index(i))
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if field := v.Field(i); field.CanInterface() {
					work = append(work, field)
				}
			}
		}
	}
}

func (r *repairs) repair(object any) {
	// Numbers from an earlier printing are refused once values have been moved or added.
	if v, ok := object.(interface {
		IsUnnamed() bool
		SetID(int64)
	}); ok && v.IsUnnamed() {
		v.SetID(0)
	}
	switch v := object.(type) {
	case llir.Instruction:
		r.exchange(v)
	case *llir.Block:
		if v.Term == nil {
			set(r, &v.Term, llir.Terminator(noTerminator{}))
		}
	case *constant.Int:
		if v.Typ.BitSize == 1 && (v.X.Sign() < 0 || v.X.BitLen() > 1) {
			set(r, &v.X, big.NewInt(int64(v.X.Bit(0))))
		}
	case *constant.Float:
		if !v.NaN {
			r.float(v)
		}
	}
}

// exchange corrects the type of a cmpxchg's flag, which llir's parser makes an i8.
func (r *repairs) exchange(in llir.Instruction) {
	switch in := in.(type) {
	case *llir.InstCmpXchg:
		set(r, &in.Typ, types.NewStruct(in.New.Type(), types.I1))
	case *llir.InstExtractValue:
		if _, ok := in.X.(*llir.InstCmpXchg); ok && in.Indices[0] == 1 {
			set(r, &in.Typ, types.Type(types.I1))
		}
	}
}

// float rounds a constant to its type, where llir would truncate it. llir also prints the halves
// of an fp128 in the wrong order, which is right only for one that it has read in the same way:
// those have the type's full precision.
func (r *repairs) float(c *constant.Float) {
	switch c.Typ.Kind {
	case types.FloatKindHalf:
		set(r, &c.X, softfloat.Half.Big(softfloat.Half.FromBig(c.X)))
	case types.FloatKindFloat:
		set(r, &c.X, softfloat.Single.Big(softfloat.Single.FromBig(c.X)))
	case types.FloatKindFP128:
		if int(c.X.Prec()) != softfloat.Quad.Precision() {
			bits := softfloat.Quad.FromBig(c.X)
			set(r, &c.X, softfloat.Quad.Big(softfloat.Bits{Lo: bits.Hi, Hi: bits.Lo}))
		}
	}
}

// KeepsFloat reports whether llir prints a constant back as it read it, and with the same meaning.
// It has only one NaN, and reads an fp128 as another number.
func KeepsFloat(c *ir.Const) bool {
	t := map[*ir.Type]*types.FloatType{ir.Half: types.Half, ir.Float: types.Float, ir.Double: types.Double, ir.X86FP80: types.X86_FP80}[c.Typ]
	if t == nil {
		return false
	}
	read, err := constant.NewFloatFromString(t, asm.Operand(c))
	if err != nil {
		return false
	}
	back, err := asm.FloatConst(c.Typ, read.Ident())
	return err == nil && ir.SameValue(back, c)
}
