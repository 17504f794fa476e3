package analysis

import (
	"cmp"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/sem"
)

// Speculatable reports whether an instruction can be run where it was not, because it touches no
// memory and cannot trap or be undefined whatever its operands are; and if not, why not.
// Giving poison is no obstacle. For a load, see [Pointers.CanLoad].
func Speculatable(in *ir.Instr) (ok bool, whyNot words.Text) {
	for _, v := range in.Operands() {
		if c, isConst := v.(*ir.Const); isConst && mayTrap(c) {
			return false, words.Say("its constant operand has a division in it")
		}
	}
	switch {
	case in.Op >= ir.OpUDiv && in.Op <= ir.OpSRem:
		return cannotTrap(in)
	case in.Op == ir.OpCall:
		if !IsPureIntrinsic(in) {
			return false, words.Say("it is a call, and not of an intrinsic that is marked speculatable")
		}
		return cannotTrap(in)
	case in.IsTerminator(), in.IsPad(), in.Op == ir.OpPhi, in.Op == ir.OpAlloca, in.Op == ir.OpDebug:
		return false, words.Say("it belongs to its block")
	case MemoryMode(in) != 0:
		return false, words.Say("it accesses memory")
	}
	return true, words.Text{}
}

// IsPureIntrinsic reports whether in calls a speculatable intrinsic whose result depends on its arguments alone.
func IsPureIntrinsic(in *ir.Instr) bool {
	f := in.Callee()
	if in.Op != ir.OpCall || !f.IsIntrinsic() {
		return false
	}
	if in.CallsIntrinsic("llvm.threadlocal.address") && in.Func().Attrs.Fn.Has("presplitcoroutine") {
		return false // a coroutine may resume on another thread
	}
	return CallHas(in, "speculatable") && !CallHas(in, "convergent") && len(in.More().Bundles) == 0 && MemoryMode(in) == 0
}

// mayTrap finds the constant divisions that LLVM had up to version 14.
func mayTrap(c *ir.Const) bool {
	if e := c.Expr; e != nil && e.Op >= ir.OpUDiv && e.Op <= ir.OpSRem {
		if ok, _ := cannotTrap(e); !ok {
			return true
		}
	}
	return slices.ContainsFunc(c.Parts(), func(v ir.Value) bool {
		part, ok := v.(*ir.Const)
		return ok && mayTrap(part)
	})
}

// cannotTrap asks package sem whether an operation is defined whatever its variable operands are.
func cannotTrap(in *ir.Instr) (ok bool, whyNot words.Text) {
	op, operands := sem.Of(in)
	if op == nil {
		return !in.Type().Scalable || in.Op < ir.OpUDiv || in.Op > ir.OpSRem, words.Say("it may be undefined for some lane")
	}
	cause, possible := op.Trap(operands)
	switch {
	case !possible:
		return true, words.Text{}
	case cause == sem.ZeroDivisor, cause == sem.PoisonDivisor:
		return false, words.Say("it is undefined if its divisor %s is zero", operands[1])
	case cause == sem.DivideOverflow, cause == sem.PoisonDividend:
		return false, words.Say("dividing by -1 overflows if %s is the least %s", operands[0], in.Type().Scalar())
	}
	return false, words.Say("it is undefined if %s", cause.Explain(op))
}

// AlignOf returns the alignment that a load or store promises.
func (p *Pointers) AlignOf(in *ir.Instr) uint64 {
	return cmp.Or(in.Align, p.layout.Align(in.AccessType()))
}

// CanLoad reports whether a load with the given alignment is safe at the end of a block whether or
// not the program would have made it, and why or why not.
func (p *Pointers) CanLoad(l Location, align uint64, at *ir.Block) (ok bool, why words.Text) {
	// Only constant steps are followed, since a select may be poison and a phi undef.
	place := p.PlaceOf(l.Ptr)
	t := Target{Base: place.root.value}
	if place.root.parent != nil || p.Links(t.Base) != nil {
		return false, words.Say("%s is not a constant offset into one object, so it may be out of bounds", l.Ptr)
	}
	t.Kind = p.kindOf(t.Base)
	size, baseAlign, whyNot := p.extent(t, at)
	switch {
	case !whyNot.IsZero():
		return false, whyNot
	case l.Size < 0 || !p.staysInside(l.Ptr, size) || place.Offset+l.Size > size:
		return false, words.Say("it may reach outside the %s of %s", words.Count(int(size), "byte"), t.Describe())
	case baseAlign < align || uint64(place.Offset)%align != 0:
		return false, words.Say("%s is not known to be aligned to %d bytes", l.Ptr, align)
	}
	return true, words.Say("it is inside %s", t.Describe())
}

// staysInside reports whether no constant step from the base to ptr leaves the object, which could
// make ptr poison. It gives up on a very long chain.
func (p *Pointers) staysInside(ptr ir.Value, size int64) bool {
	for range 64 {
		if offset := p.PlaceOf(ptr).Offset; offset < 0 || offset > size {
			return false
		}
		links := p.Links(ptr)
		if links == nil {
			return true
		}
		if in := ir.AsOperation(ptr); in != nil && links[0].Offset < 0 && in.Flags.Has(ir.FlagNUW) {
			return false
		}
		ptr = links[0].From
	}
	return false
}

// extent returns how much of a base is sure to be there at the end of a block, or why nothing is.
func (p *Pointers) extent(t Target, at *ir.Block) (size int64, align uint64, whyNot words.Text) {
	switch base := t.Base.(type) {
	case *ir.Global:
		if base.Keywords.Has("extern_weak") {
			return 0, 0, words.Say("%s is extern_weak, so its address may be null", base)
		}
		if size, ok := p.arraySize(base.ValueType, 1); ok && t.Kind == Global {
			return size, cmp.Or(base.Align, p.layout.Align(base.ValueType)), whyNot
		}
	case *ir.Instr:
		if size, ok := p.ObjectSize(base); ok {
			return size, cmp.Or(base.Align, p.layout.Align(base.Elem)), p.whyDead(base, at)
		}
	case *ir.Param:
		attrs := base.Attrs()
		align = max(attrs.Uint("align"), 1)
		if copied, ok := attrs.Find("byval"); ok && copied.Type != nil {
			return p.sizeOf(copied.Type), align, whyNot
		}
		if size := attrs.Uint("dereferenceable"); size > 0 {
			if by := p.freedBefore(at); by != nil {
				whyNot = words.Say("%s may have been freed by %s", t.Describe(), by)
			}
			return int64(min(size, hugeSize)), align, whyNot
		}
	}
	return 0, 0, words.Say("%s may be null, dangling or too short", t.Describe())
}
