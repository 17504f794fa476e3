package asm

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
)

// This file rewrites what LLVM 19 and later no longer read, and do not upgrade by themselves.

// upgradeInRange turns the marker on an index into the range of bytes that it stood for.
func (p *parser) upgradeInRange(elem *ir.Type, operands []ir.Value, marked int) string {
	selected := ir.IndexedType(elem, operands[1:marked+1])
	if selected == nil || ir.IndexedType(elem, operands[1:]) == nil || !elem.IsSized() {
		return ""
	}
	offset := func(operands []ir.Value) int64 {
		gep := ir.NewInstr(ir.OpGEP, ir.Ptr, operands...)
		gep.Elem = elem
		n, _ := p.layout.GEPOffset(gep)
		return n
	}
	start := offset(operands[:marked+1]) - offset(operands)
	return fmt.Sprintf("%d, %d", start, start+int64(p.layout.Size(selected)))
}

// upgradeAsmCall gives indirect operands of inline assembly their elementtype, and turns the
// block addresses that callbr took before LLVM 15 into label constraints.
func upgradeAsmCall(operands []ir.Value, sig *ir.Type, extra *ir.Extra, pointees []*ir.Type) ([]ir.Value, *ir.Type) {
	code := operands[0].(*ir.Const).Asm
	constraints := strings.Split(code.Constraints, ",")
	attrs := make([]ir.Attrs, max(len(pointees), len(extra.Attrs.Params)))
	copy(attrs, extra.Attrs.Params)
	var takers []int // for each argument, its constraint
	for i, c := range constraints {
		if c != "" && c[0] != '~' && c[0] != '!' && (c[0] != '=' || strings.Contains(c, "*")) {
			takers = append(takers, i)
		}
	}
	if len(takers) != len(pointees) || len(sig.Fields) != len(pointees) {
		return operands, sig
	}
	params, labels := slices.Clone(sig.Fields), extra.NumIndirect
	if strings.Contains(code.Constraints, "!") {
		labels = 0
	}
	for arg, i := range slices.Backward(takers) {
		if c, ok := operands[arg+1].(*ir.Const); ok && c.Kind == ir.ConstBlockAddress && labels > 0 {
			constraints[i], labels = "!i", labels-1
			operands = slices.Delete(operands, arg+1, arg+2)
			params = slices.Delete(params, arg, arg+1)
			attrs = slices.Delete(attrs, arg, arg+1)
			extra.Attrs.Params = attrs
		} else if strings.Contains(constraints[i], "*") && pointees[arg] != nil && !attrs[arg].Has("elementtype") {
			attrs[arg] = attrs[arg].With(ir.Attr{Name: "elementtype", Form: ir.AttrParens, Type: pointees[arg]})
			extra.Attrs.Params = attrs
		}
	}
	code.Constraints = strings.Join(constraints, ",")
	return operands, ir.FuncOf(sig.Elem, params, sig.Variadic)
}

// isObsolete reports whether LLVM 19 has no constant expression with an opcode. mul went in
// LLVM 21, and so counts only in a text that is old enough to need upgrading anyway.
func (p *parser) isObsolete(op ir.Opcode) bool {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpXor, ir.OpTrunc, ir.OpPtrToInt, ir.OpPtrToAddr, ir.OpIntToPtr, ir.OpBitCast,
		ir.OpAddrSpaceCast, ir.OpGEP, ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffleVector:
		return false
	}
	return op != ir.OpMul || p.typedPtr
}

// expandObsolete turns the obsolete constant expressions in a function into instructions.
func (p *parser) expandObsolete(f *ir.Func) {
	j := ir.NewJournal(ir.NewModule()) // no module holds f yet, so the edits need not be kept
	for in := range f.Instrs() {
		onEdge := map[*ir.Block]ir.Value{} // a phi must have one value for each predecessor
		for i, v := range in.Operands() {
			switch {
			case in.Op == ir.OpDebug:
				if p.expand(v, func(*ir.Instr) {}) != v {
					j.SetOperand(in, i, ir.Poison(v.Type()))
				}
			case in.Op != ir.OpPhi:
				j.SetOperand(in, i, p.expand(v, func(made *ir.Instr) { made.Loc = in.Loc; j.InsertBefore(made, in) }))
			case i%2 == 0:
				from := in.IncomingBlock(i / 2)
				if onEdge[from] == nil {
					onEdge[from] = p.expand(v, func(made *ir.Instr) { j.Insert(made, from, from.Terminator()) })
				}
				if ir.IsConstant(v) && !ir.IsConstant(onEdge[from]) {
					j.SetOperand(in, i, onEdge[from])
				}
			}
		}
	}
}

// expand returns v, or if it has an obsolete part, the last of the instructions that compute it.
func (p *parser) expand(v ir.Value, emit func(*ir.Instr)) ir.Value {
	c, ok := v.(*ir.Const)
	if !ok || c.Kind != ir.ConstExpr && c.Kind != ir.ConstAggregate {
		return v
	}
	parts := slices.Clone(c.Parts())
	for i, part := range parts {
		parts[i] = p.expand(part, emit)
	}
	if slices.Equal(parts, c.Parts()) && (c.Expr == nil || !p.isObsolete(c.Expr.Op)) {
		return v
	}
	if c.Expr != nil {
		in := c.Expr.Clone(parts...).WithName("const")
		if in.Op == ir.OpGEP {
			in.Extra = nil
		}
		emit(in)
		return in
	}
	v = ir.Poison(c.Typ)
	for i, part := range parts {
		in := ir.NewInstr(ir.OpInsertElement, c.Typ, v, part, ir.NewInt(ir.I32, int64(i)))
		if !c.Typ.IsVector() {
			in = ir.NewInstr(ir.OpInsertValue, c.Typ, v, part)
			in.Extra = &ir.Extra{Indices: []uint64{uint64(i)}}
		}
		emit(in.WithName("const"))
		v = in
	}
	return v
}
