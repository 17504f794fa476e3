package dialect

import "irlab/internal/ir"

// This file chooses the types of pointers.

// wishDepth bounds how far wish looks, and so how many stars a type gets.
const wishDepth = 6

// wished returns the type of a pointer that its uses ask for, or else i8*.
func (t *typer) wished(v ir.Value, depth int) *ir.Type {
	if pointee := t.wish(v, depth); pointee != nil {
		return pointerTo(pointee, v.Type())
	}
	return t.typ(v.Type())
}

// wish returns what the first use of a pointer that has an opinion takes it to point to, or nil.
func (t *typer) wish(v ir.Value, depth int) *ir.Type {
	local, ok := v.(ir.Local)
	if !ok || !v.Type().IsPtr() {
		return nil
	}
	if p, ok := v.(*ir.Param); ok && attrType(p.Attrs()) != nil {
		return t.typ(attrType(p.Attrs()))
	}
	if known, ok := t.wishes[v]; ok || depth > wishDepth {
		return known
	}
	t.wishes[v] = nil
	for _, u := range local.Uses() { // in the order of reading, since the copy is new
		if pointee := t.wishOf(u, depth+1); pointee != nil {
			t.wishes[v] = pointee
			break
		}
	}
	return t.wishes[v]
}

func (t *typer) wishOf(u ir.Use, depth int) *ir.Type {
	switch in := u.User; {
	case in.Op == ir.OpLoad && in.Type().IsPtr():
		if pointee := t.wish(in, depth); pointee != nil && stars(pointee) < wishDepth {
			return pointerTo(pointee, in.Type())
		}
		return t.typ(in.Type())
	case in.Op == ir.OpLoad, in.Op == ir.OpStore && u.Index == 1 && !in.AccessType().IsPtr():
		return t.typ(in.AccessType())
	case in.Op == ir.OpStore && u.Index == 0:
		if slot, ok := in.Operand(1).(*ir.Instr); ok && slot.Op == ir.OpAlloca && slot.Elem.IsPtr() {
			if held := t.wish(slot, depth); held != nil && held.IsPtr() {
				return held.Elem
			}
		}
	case in.Op == ir.OpGEP && u.Index == 0:
		return t.typ(in.Elem)
	case in.Op == ir.OpPhi || in.Op == ir.OpSelect:
		return t.wish(in, depth)
	case in.IsCall() && u.Index == 0:
		return t.typ(in.Elem)
	case in.Callee() != nil && in.Elem == in.Callee().Sig && u.Index <= len(in.Elem.Fields):
		return t.wish(in.Callee().Params()[u.Index-1], depth)
	}
	return nil
}

func stars(t *ir.Type) (n int) {
	for ; t.IsPtr(); t = t.Elem {
		n++
	}
	return n
}

// resultType chooses the type of an instruction's result.
func (b *bodyTyper) resultType(in *ir.Instr) *ir.Type {
	old := in.Type()
	switch {
	case in.Op == ir.OpGEP:
		return b.gepType(in)
	case !old.IsPtr():
	case in.Op == ir.OpAlloca:
		if held := b.wish(in, 0); in.Elem.IsPtr() && held != nil && held.IsPtr() && held.AddrSpace == in.Elem.AddrSpace {
			return pointerTo(held, old)
		}
		return pointerTo(b.typ(in.Elem), old)
	case in.Op == ir.OpLoad:
		if held := b.heldAt(in.Address(), old); held != nil {
			return held
		}
		return b.wished(in, 0)
	case in.Op == ir.OpPhi:
		for _, v := range in.Operands() {
			if from, ok := v.(*ir.Instr); ok && from.IsTerminator() {
				return b.typ(old) // there is no room for a cast between an invoke and its edge
			}
		}
		return b.wished(in, 0)
	case in.Op == ir.OpSelect || in.Op.Info().Form == ir.FormCast:
		return b.wished(in, 0)
	case in.IsCall():
		return b.callType(in).Elem
	}
	return b.typ(old)
}

// heldAt returns the type that an address is known to point to, if that is a pointer like access.
func (b *bodyTyper) heldAt(address ir.Value, access *ir.Type) *ir.Type {
	var typed ir.Value
	if ir.IsConstant(address) {
		typed = b.constant(address)
	} else {
		typed = b.locals[address]
	}
	if typed == nil {
		return nil
	}
	if held := typed.Type().Elem; held.IsPtr() && held.AddrSpace == access.AddrSpace {
		return held
	}
	return nil
}

// callType chooses the function type of a call.
func (b *bodyTyper) callType(in *ir.Instr) *ir.Type {
	sig := b.typ(in.Elem)
	if f := in.Callee(); f != nil && f.Sig == in.Elem {
		sig = b.globals[f]
	}
	params := append([]*ir.Type(nil), sig.Fields...)
	for i, param := range params {
		if pointee := attrType(in.CallAttrs().Param(i)); pointee != nil {
			params[i] = pointerTo(b.typ(pointee), param)
		}
	}
	return ir.FuncOf(sig.Elem, params, sig.Variadic)
}

// operandType returns the type that operand i of old must have in its rewriting in, or nil if any will do.
func (b *bodyTyper) operandType(old, in *ir.Instr, i int) *ir.Type {
	v := old.Operand(i)
	if !ir.ClassPtr.Has(v.Type()) {
		return b.typ(v.Type())
	}
	switch op := old.Op; {
	case op == ir.OpLoad:
		return pointerTo(in.Type(), v.Type())
	case op == ir.OpStore && i == 0 && v.Type().IsPtr():
		return b.heldAt(old.Address(), v.Type())
	case op == ir.OpStore && i == 1:
		return pointerTo(in.Operand(0).Type(), v.Type())
	case (op == ir.OpCmpXchg || op == ir.OpAtomicRMW) && i == 0:
		return pointerTo(b.typ(old.AccessType()), v.Type())
	case op == ir.OpGEP:
		return pointerTo(in.Elem, v.Type())
	case op == ir.OpPhi || op == ir.OpSelect:
		return in.Type()
	case op == ir.OpICmp && i == 1:
		return in.Operand(0).Type()
	case op == ir.OpICmp || op.Info().Form == ir.FormCast:
		return nil
	case old.IsCall() && i == 0:
		return pointerTo(in.Elem, v.Type())
	case old.IsCall() && i <= len(in.Elem.Fields):
		return in.Elem.Fields[i-1]
	case old.IsCall() && attrType(old.CallAttrs().Param(i-1)) != nil:
		return pointerTo(b.typ(attrType(old.CallAttrs().Param(i-1))), v.Type())
	case old.IsCall() || op == ir.OpDebug || op == ir.OpCatchPad:
		return nil
	}
	return b.typ(v.Type())
}
