package debug

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/engine"
	"irlab/internal/ir"
)

// basicType returns one of C's own types, as the 64-bit targets of the checked engine have it, or nil.
func basicType(name string) *ditype.Type {
	t := &ditype.Type{Kind: ditype.Basic, Name: name, Size: 4, Encoding: ditype.Signed}
	for word := range strings.FieldsSeq(name) {
		switch word {
		case "int", "signed":
		case "unsigned":
			t.Encoding = ditype.Unsigned
		case "char":
			t.Size = 1
		case "short":
			t.Size = 2
		case "long":
			t.Size = 8
		case "float":
			t.Encoding = ditype.Float
		case "double":
			t.Size, t.Encoding = 2*t.Size, ditype.Float
		case "void":
			t.Kind, t.Size = ditype.Void, 0
		default:
			return nil
		}
	}
	return t
}

// typeNamed returns the type that some words and stars name.
func (r *Run) typeNamed(text string) (*ditype.Type, error) {
	name := strings.TrimPrefix(strings.TrimRight(text, " *"), "const ")
	t := basicType(name)
	if types := r.typeAnalysis().Lookup(name); len(types) == 1 {
		t = types[0]
	} else if len(types) > 1 {
		return nil, fmt.Errorf("%d types are named %s", len(types), name)
	} else if t == nil {
		return nil, fmt.Errorf("the debug information has no type named %s", name)
	}
	for range strings.Count(text, "*") {
		t = r.typeAnalysis().PointerTo(t)
	}
	return t, nil
}

// pointerTo returns a pointer of a source type or, if that is nil, of none.
func (r *Run) pointerTo(address uint64, t *ditype.Type) Datum {
	d := r.datumOf(engine.ScalarValue(ir.Ptr, address))
	d.value, d.Source = nil, t
	return d
}

// cast converts a number or a pointer, as C does.
func (f Frame) cast(n *node) (Datum, error) {
	t, err := f.run.typeNamed(n.typeName)
	if err != nil {
		return Datum{}, err
	}
	x, err := f.number(n.left)
	if err != nil {
		return Datum{}, err
	}
	holder := Datum{Source: t, run: f.run, bytes: make([]byte, 8)}.scalarType()
	var bits uint64
	switch {
	case holder == ir.Double:
		bits = math.Float64bits(x.double())
	case holder == ir.Float:
		bits = uint64(math.Float32bits(float32(x.double())))
	case holder == nil || holder.IsFloat():
		return Datum{}, fmt.Errorf("nothing can be cast to %s here", t)
	case t.Underlying().Encoding == ditype.Bool:
		bits = truth(!x.isZero()).integer.Uint64()
	case x.integer == nil && (math.IsNaN(x.float) || math.IsInf(x.float, 0)):
		return Datum{}, errors.New("that number has no integer part")
	default:
		if x.integer == nil {
			x.integer, _ = big.NewFloat(x.float).Int(nil)
		}
		bits = ir.NewBigInt(ir.I64, x.integer).Unsigned().Uint64()
	}
	d := f.run.datumOf(engine.ScalarValue(ir.I64, bits))
	d.value, d.Source = nil, t
	return d, nil
}

// sizeOf is sizeof. A lone name in parentheses may be a variable or a type.
func (f Frame) sizeOf(n *node) (Datum, error) {
	var d Datum
	var err error
	if n.left != nil {
		d, err = f.evaluate(n.left)
	}
	// What a null or dangling pointer points to still has a type.
	if d.Source != nil && n.left.token == "*" && n.left.right == nil && errors.As(err, new(unreadable)) {
		err = nil
	}
	if n.typeName != "" && (n.left == nil || err != nil) {
		d = Datum{run: f.run}
		d.Source, err = f.run.typeNamed(n.typeName)
	}
	if err != nil {
		return d, err
	}
	if d.size() == 0 && (d.Source == nil || d.underlying().Incomplete || !d.underlying().IsRecord()) {
		return d, fmt.Errorf("the size of %s is not known", d.TypeName())
	}
	return f.datum(number{integer: new(big.Int).SetUint64(d.size())}), nil
}
