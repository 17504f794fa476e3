package analysis

import (
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// bitsDepth is how far [BitsOf] looks into the operands of operands.
const bitsDepth = 6

// BitsOf returns the bits that an integer value is known to have, unless it is poison. Like LLVM's
// computeKnownBits it looks a few instructions back and remembers nothing, so no edit can outdate it.
// The instructions need not be in a block.
func BitsOf(layout *ir.Layout, v ir.Value) sem.Partial {
	return bitsOf(sem.NewEvaluator(sem.KnownBits{}, layout), v, bitsDepth)
}

func bitsOf(e *sem.Evaluator[sem.Partial], v ir.Value, depth int) sem.Partial {
	if c := intConst(v); c != nil {
		return sem.Exactly(sem.FromConst(c))
	}
	unknown := sem.Anything(v.Type().Bits)
	in, ok := v.(*ir.Instr)
	switch {
	case !ok || depth == 0 || in.Op == ir.OpFreeze: // freezing poison gives any bits
		return unknown
	case in.Op == ir.OpPhi:
		return bitsOfPhi(e, in, depth)
	}
	op, operands := sem.Of(in)
	if op == nil || in.IsCall() && !IsPureIntrinsic(in) && in.Block() != nil {
		return unknown
	}
	var args [][]sem.Value[sem.Partial]
	signsClear := true
	for _, operand := range operands {
		if !operand.Type().IsInt() {
			return unknown
		}
		bits := bitsOf(e, operand, depth-1)
		signsClear = signsClear && !bits.MayBeSet().IsNegative()
		args = append(args, []sem.Value[sem.Partial]{{Bits: bits, Poison: sem.Exactly(sem.Bool(false))}})
	}
	bits := e.Eval(op, args...)[0].Bits
	if signsClear && in.Flags.Has(ir.FlagNSW) && (in.Op == ir.OpAdd || in.Op == ir.OpMul || in.Op == ir.OpShl) {
		return withSignClear(bits)
	}
	return bits
}

func withSignClear(bits sem.Partial) sem.Partial {
	rest := sem.Int(bits.Bits.Width(), -1).LShr(1)
	return sem.Partial{Bits: bits.Bits.And(rest), Unknown: bits.Unknown.And(rest)}
}

// bitsOfPhi keeps the bits on which all the entries agree. It looks only a little way into them,
// since a phi may have many.
func bitsOfPhi(e *sem.Evaluator[sem.Partial], phi *ir.Instr, depth int) sem.Partial {
	const mostEntries = 4
	unknown := sem.Anything(phi.Type().Bits)
	if phi.NumIncoming() == 0 || phi.NumIncoming() > mostEntries {
		return unknown
	}
	var entries []sem.Partial
	countsUp := false
	for i := range phi.NumIncoming() {
		entry := phi.IncomingValue(i)
		if isStepUp(entry, phi) {
			countsUp = true
		} else {
			entries = append(entries, bitsOf(e, entry, min(depth-1, 2)))
		}
	}
	if len(entries) == 0 {
		return unknown
	}
	bits := entries[0]
	for _, other := range entries[1:] {
		bits = sem.KnownBits{}.If(sem.Anything(1), bits, other)
	}
	switch {
	case !countsUp:
		return bits
	case bits.MayBeSet().IsNegative():
		return unknown
	}
	return withSignClear(unknown) // it starts at 0 or above, and rises without overflow
}

func isStepUp(next ir.Value, phi *ir.Instr) bool {
	add := asOp(next, ir.OpAdd)
	if add == nil || !add.Flags.Has(ir.FlagNSW) || add.Operand(0) != ir.Value(phi) {
		return false
	}
	step, ok := ir.IntValue(add.Operand(1))
	return ok && step >= 0
}

// NeverUndef reports whether every use of v is known to see the same bits. It may still be poison.
func NeverUndef(v ir.Value) bool { return neverUndef(v, bitsDepth, map[*ir.Instr]bool{}) }

func neverUndef(v ir.Value, depth int, seen map[*ir.Instr]bool) bool {
	switch v := v.(type) {
	case *ir.Const:
		return v.Kind == ir.ConstInt || v.Kind == ir.ConstFloat || v.Kind == ir.ConstNull || v.Kind == ir.ConstPoison
	case *ir.Param:
		return v.Attrs().Has("noundef")
	case *ir.Instr:
		form := v.Op.Info().Form
		switch {
		case seen[v], v.Op == ir.OpFreeze, v.Meta.Get("noundef") != nil, v.CallAttrs().Result.Has("noundef"):
			return true
		case depth == 0:
			return false
		case form != ir.FormBinary && form != ir.FormCast && form != ir.FormCompare && v.Op != ir.OpSelect && v.Op != ir.OpPhi:
			return false
		}
		// These operations make no undef of their own, so a cycle of them has none either.
		seen[v] = true
		for _, operand := range v.Operands() {
			if !neverUndef(operand, depth-1, seen) {
				return false
			}
		}
	}
	return true
}
