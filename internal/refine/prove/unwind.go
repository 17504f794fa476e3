package prove

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file has exceptions, as invoke, landingpad and resume handle them. An exception is known by
// its address. Which catch clauses take it is for the world to say, and is the same in both versions.

// A catch is a clause that takes an exception under a condition.
type catch struct {
	when term
	info ir.Value
}

func destinations(invoke *ir.Instr) (normal, unwind *ir.Block) {
	operands := invoke.Operands()
	return operands[len(operands)-2].(*ir.Block), operands[len(operands)-1].(*ir.Block)
}

// padOf returns the landingpad that an invoke unwinds to, if it is of a kind that is modelled.
func (f *frame) padOf(invoke *ir.Instr) *ir.Instr {
	_, unwind := destinations(invoke)
	for pad := range unwind.Instrs() {
		if pad.Op != ir.OpLandingPad {
			continue
		}
		isFilter := func(clause ir.Value) bool { return !clause.Type().IsPtr() }
		if slices.ContainsFunc(pad.Operands(), isFilter) || !isException(pad.Type()) || f.shape.isHeader(unwind) {
			break
		}
		return pad
	}
	refuse("a handler of this kind is not modelled")
	return nil
}

// isException reports whether t is the address of an exception with its selector.
func isException(t *ir.Type) bool {
	return t.Kind == ir.StructKind && slices.Equal(t.Fields, []*ir.Type{ir.Ptr, ir.I32})
}

func (f *frame) invoke(in *ir.Instr) {
	f.padOf(in)
	f.invoking[in] = f
	result := f.call(in)
	if f.reach != f.False {
		normal, _ := destinations(in)
		f.define(in, result)
		f.jump(normal, f.True)
	}
}

func (f *frame) resume(in *ir.Instr) {
	if !isException(in.Operand(0).Type()) {
		refuse("a resume of this type is not modelled")
	}
	exception := f.decisive(f.value(in.Operand(0))[:1], "the exception")
	f.throw(f.True, exception.bits, true)
}

// enclosingCalls returns the calls that an exception from the instruction in hand would leave, the innermost first.
func (r *run) enclosingCalls() []*ir.Instr {
	calls := slices.Clone(r.callers)
	if r.at.IsCall() {
		calls = append(calls, r.at)
	}
	slices.Reverse(calls)
	return calls
}

// throw takes the paths on which a condition holds to their handlers, or out of the function.
// It returns the condition that they really leave, which is false where that is undefined behaviour.
func (r *run) throw(condition, exception term, isCertain bool) (leaves term) {
	reach := r.reach
	defer func() { r.reach = reach }()
	r.reach = r.And(reach, condition)
	leaves = r.False
	isForbidden := r.f.Attrs.Fn.Has("nounwind")
	for _, call := range r.enclosingCalls() {
		if analysis.CallHas(call, "nounwind") {
			isForbidden = true
			break
		}
		if call.Op == ir.OpInvoke {
			leaves = condition
			r.invoking[call].land(call, exception)
		}
	}
	if isForbidden {
		r.undefinedByCallee(r.True, "an exception is thrown, though nounwind promises that none is", isCertain)
		return leaves
	}
	if r.reach != r.False && !r.ahead {
		r.stops = append(r.stops, stop{r.state, exception})
	}
	return condition
}

// land takes the paths on which an invoke stops an exception to its landing pad, and leaves the others.
func (f *frame) land(invoke *ir.Instr, exception term) {
	pad := f.padOf(invoke)
	lands := f.Bool(pad.Flags.Has(ir.FlagCleanup))
	selector := f.Uint(32, 0)
	for _, clause := range slices.Backward(pad.Operands()) {
		info := f.constant(clause)[0]
		takes := f.True
		if !info.bits.IsZero() { // null stands for every type
			// The address may have been another exception's before, so the answer also depends on when it is asked.
			takes = f.function("is caught by "+asm.Operand(pad.Func().Personality), 1, f.typeID(info), exception, f.count)
			f.catches = append(f.catches, catch{f.And(f.reach, takes), clause})
		}
		lands = f.Or(lands, takes)
		selector = f.Ite(takes, f.typeID(info), selector)
	}
	caught := value{{exception, f.False, f.outsideProvenance("exception", true, exception)}, {bits: selector, poison: f.False}}
	if !f.ahead {
		f.jump(pad.Block(), lands, caught)
	}
	f.reach = f.And(f.reach, f.Not(lands))
}

// typeID returns the selector for a type, as llvm.eh.typeid.for does. All that matters is that each type has its own, and none has 0.
func (e *encoding) typeID(info lane) term {
	return e.Plus(e.ZExt(e.blockOf(info.provenance), 32), 1)
}
