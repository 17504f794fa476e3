package fold

import (
	"cmp"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
)

// maxNesting bounds the depth of the constant expressions that folding makes.
const maxNesting = 4

// address folds a getelementptr on a global, with integer indices, to a constant expression.
func address(in *ir.Instr, operands []ir.Value) ir.Value {
	if slices.ContainsFunc(operands, IsPoison) {
		return ir.Poison(in.Type())
	}
	if slices.ContainsFunc(operands[1:], func(v ir.Value) bool { return !isKind(v, ir.ConstInt) }) || !in.Type().IsPtr() {
		return nil
	}
	if !slices.ContainsFunc(operands[1:], func(v ir.Value) bool { return !v.(*ir.Const).IsZero() }) {
		return operands[0]
	}
	nesting := 0
	for range pointer.Chain(operands[0]) {
		nesting++
	}
	if _, ok := pointer.Base(operands[0]).(*ir.Global); !ok || nesting >= maxNesting {
		return nil
	}
	expr := ir.NewInstr(ir.OpGEP, in.Type(), slices.Clone(operands)...)
	expr.Flags = in.Flags
	expr.Elem = in.Elem
	return &ir.Const{Kind: ir.ConstExpr, Typ: in.Type(), Expr: expr}
}

// isInside reports whether base+offset is the address of a byte of a variable, or of a function,
// that is sure to exist.
func isInside(layout *ir.Layout, base ir.Value, offset int64) bool {
	switch g := base.(type) {
	case *ir.Func:
		return offset == 0 && !g.IsInterposable()
	case *ir.Global:
		return g.Kind == ir.Variable && !g.IsInterposable() && offset >= 0 && uint64(offset) < layout.Size(g.ValueType)
	}
	return false
}

// mayBeMerged reports whether the linker may give g the address of another global.
func mayBeMerged(g ir.GlobalValue) bool {
	return g.Link().Keywords.Has("unnamed_addr") || g.IsDeclaration()
}

func comparePointers(layout *ir.Layout, in *ir.Instr, a, b ir.Value) ir.Value {
	if a.Type() != ir.Ptr || in.Pred.IsSigned() {
		return nil
	}
	x, xOffset := pointer.Split(layout, a)
	y, yOffset := pointer.Split(layout, b)
	xInside := isInside(layout, x, xOffset)
	yInside := isInside(layout, y, yOffset)
	xNull, yNull := isKind(a, ir.ConstNull), isKind(b, ir.ConstNull)
	switch {
	case xNull && yNull, xInside && yInside && x == y:
		return ir.NewBool(holds(in.Pred, cmp.Compare(xOffset, yOffset)))
	case xNull && yInside:
		return ir.NewBool(holds(in.Pred, -1))
	case xInside && yNull:
		return ir.NewBool(holds(in.Pred, 1))
	case xInside && yInside && (in.Pred == ir.IntEQ || in.Pred == ir.IntNE):
		if !mayBeMerged(x.(ir.GlobalValue)) && !mayBeMerged(y.(ir.GlobalValue)) {
			return ir.NewBool(in.Pred == ir.IntNE)
		}
	}
	return nil
}

// load returns the member of a constant global that lies at the address and has exactly the type t.
func load(layout *ir.Layout, at ir.Value, t *ir.Type) ir.Value {
	base, offset := pointer.Split(layout, at)
	g, ok := base.(*ir.Global)
	if !ok || !g.Constant || g.Init == nil || !isInside(layout, g, offset) || g.Keywords.Has("externally_initialized") {
		return nil
	}
	v, rest := g.Init, uint64(offset)
	for v != nil && (v.Type() != t || rest != 0) {
		switch outer := v.Type(); {
		case outer.Kind == ir.ArrayKind && layout.Size(outer.Elem) > 0:
			size := layout.Size(outer.Elem)
			v, rest = member(v, rest/size), rest%size
		case outer.Kind == ir.StructKind && len(outer.Fields) > 0:
			offsets := layout.Struct(outer).Offsets
			after, _ := slices.BinarySearch(offsets, rest+1)
			v, rest = member(v, uint64(after-1)), rest-offsets[after-1]
		default:
			return nil
		}
	}
	return v
}
