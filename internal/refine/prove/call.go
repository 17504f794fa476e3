package prove

import (
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/library"
)

// This file has the calls whose effect is known: intrinsics, the allocator, and the module's own functions.

func (f *frame) call(in *ir.Instr) value {
	if isAnnotation(in) {
		return nil
	}
	op, operands := sem.Of(in)
	if op != nil && op.Name == "llvm.assume" {
		return f.compute(op, each(operands, f.value))
	}
	if analysis.ReturnsTwice(in) {
		refuse("calls that return twice are not modelled")
	}
	if len(in.More().Bundles) > 0 || op != nil && len(operands) != len(in.Args()) {
		refuse("operand bundles and metadata arguments are not modelled")
	}
	args := each(in.Args(), f.value)
	for i, arg := range in.Args() {
		args[i] = f.hold(sem.ArgumentPromise(in, i), arg.Type(), args[i])
	}
	f.checkTail(in, args)
	var result value
	switch callee := in.Callee(); {
	case op != nil:
		result = f.compute(op, args)
	case callee != nil && callee.Attrs.Conv != in.CallAttrs().Conv:
		f.undefinedIf(f.True, "the call has another calling convention than the function")
		f.reach = f.False
		return nil
	case callee != nil && callee.Sig.String() != in.Elem.String():
		refuse("a call whose type differs from the function's is not modelled")
	case f.callKnown(in, args, &result):
		f.claimLessMemory(in)
	case callee != nil && f.looksInto(callee, args):
		result = f.inline(in, args)
	default:
		result = f.callOutside(in, args)
	}
	if analysis.CallHas(in, "noreturn") {
		f.undefinedIf(f.True, "the call returns, though it is marked noreturn")
	}
	if f.reach == f.False {
		return nil
	}
	return f.hold(sem.ResultPromise(in), in.Type(), result)
}

func isAnnotation(in *ir.Instr) bool {
	return in.CallsIntrinsic("llvm.donothing") || in.CallsIntrinsic("llvm.experimental.noalias.scope.decl")
}

// allocatorOf returns "malloc" or "calloc" if that is what an instruction calls, and otherwise "".
func allocatorOf(in *ir.Instr) string {
	if known := library.Called(in); known != nil && in.Op == ir.OpCall && (known.Name == "malloc" || known.Name == "calloc") {
		return known.Name
	}
	return ""
}

func frees(in *ir.Instr) bool {
	known := library.Called(in)
	return known != nil && known.Name == "free"
}

// callKnown does a call that reads or writes memory in a known way, and reports whether it is one.
func (f *frame) callKnown(in *ir.Instr, args []value, result *value) bool {
	switch {
	case analysis.IsVolatile(in):
		return false
	case in.CallsIntrinsic("llvm.lifetime.start"), in.CallsIntrinsic("llvm.lifetime.end"):
		f.markLifetime(in, args[len(args)-1][0])
	case (in.CallsIntrinsic("llvm.memcpy") || in.CallsIntrinsic("llvm.memmove")) && len(args) == 4 && in.Args()[3].Type() == ir.I1:
		f.copyBytes(in, args)
	case in.CallsIntrinsic("llvm.memset") && len(args) == 4 && in.Args()[1].Type() == ir.I8 && in.Args()[3].Type() == ir.I1:
		f.fillBytes(in, args)
	case in.CallsIntrinsic("llvm.eh.typeid.for"):
		*result = value{{bits: f.typeID(args[0][0]), poison: args[0][0].poison}}
	case frees(in):
		f.free(args[0])
	case allocatorOf(in) != "" && (!f.inductive || f.cut && f.fixed[in] != nil):
		*result = f.malloc(in, args)
	default:
		return f.callLibrary(in, args, result)
	}
	return true
}

func (f *frame) markLifetime(in *ir.Instr, pointer lane) {
	if pointer.poison == f.True {
		return
	}
	alloca, _ := in.Args()[len(in.Args())-1].(*ir.Instr)
	named := f.namedIn(f.blockOf(pointer.provenance))
	if alloca == nil || alloca.Op != ir.OpAlloca || len(named) != 1 {
		refuse("a lifetime marker on anything but an alloca is not modelled")
	}
	if in.CallsIntrinsic("llvm.lifetime.start") {
		f.begin(named[0], f.uninitialised(1), f.True)
	} else {
		f.setAlive(f.blockNumber(named[0]), f.False)
	}
}

// length returns a number of bytes, at the width of a pointer.
func (r *run) length(v value) term {
	n := r.decisive(v, "the length").bits
	if n.Width() > r.pointerWidth {
		refuse("a length that is wider than a pointer is not modelled")
	}
	return r.ZExt(n, r.pointerWidth)
}

// bulk checks the bytes that memcpy or memset touches through a pointer, which does not matter if there are none.
func (r *run) bulk(v value, size term, mode analysis.Mode) (at place, isDead term) {
	member, varies := r.varies(v)
	r.undefinedIf(r.And(r.IsNonZero(size), r.Or(varies, member[0].poison)), "the address is poison or undef")
	if r.at.Meta.Get("tbaa") != nil || r.at.Meta.Get("alias.scope") != nil || r.at.Meta.Get("noalias") != nil {
		r.noteMetadata(r.at, member[0], 1)
	}
	return r.placeOf(member[0]), r.access(member[0], size, 1, mode)
}

func (r *run) copyBytes(in *ir.Instr, args []value) {
	size := r.length(args[2])
	to, _ := r.bulk(args[0], size, analysis.Writes)
	from, isDead := r.bulk(args[1], size, analysis.Reads)
	r.giveUpIf(isDead, "a copy from a dead stack slot is not modelled")
	if !in.CallsIntrinsic("llvm.memmove") {
		overlap := r.Or(r.Ult(r.Sub(to.offset, from.offset), size), r.Ult(r.Sub(from.offset, to.offset), size))
		r.undefinedIf(r.All(r.Eq(to.block, from.block), r.Ne(to.offset, from.offset), overlap), "the two places of a memcpy overlap")
	}
	r.memory = r.after(change{kind: copied, previous: r.memory, at: to, from: from, size: size})
	r.copies = append(r.copies, r.memory)
}

func (r *run) fillBytes(_ *ir.Instr, args []value) {
	size := r.length(args[2])
	to, _ := r.bulk(args[0], size, analysis.Writes)
	data := r.encode(ir.I8, r.use(args[1], "memset"))
	if data.hasUndef() {
		refuse("a memset with a byte that is partly undef is not modelled")
	}
	r.memory = r.after(change{kind: filled, previous: r.memory, at: to, data: data, size: size})
}

// mallocAlignment is what the C library gives on the targets that irlab runs.
const mallocAlignment = 16

func (f *frame) malloc(in *ir.Instr, args []value) value {
	size := f.length(args[0])
	overflows := f.Not(f.isPossibleSize(size))
	contents := f.uninitialised(1)
	if allocatorOf(in) == "calloc" {
		size, overflows = f.product(size, f.length(args[1]))
		contents = f.plain(f.Uint(8, 0))
	}
	if overflows == f.True {
		return f.constant(ir.Zero(ir.Ptr))
	}
	o := f.objectOf(in, Heap, size, mallocAlignment)
	f.touchHidden(analysis.Reads|analysis.Writes, true)
	fails := f.Or(overflows, f.runsOut(o))
	f.begin(o, contents, f.Not(fails))
	return f.either(fails, f.constant(ir.Zero(ir.Ptr)), value{f.pointerTo(o)})
}

// runsOut returns the condition that malloc has no memory for an object.
func (e *encoding) runsOut(o *object) term { return e.Var(fmt.Sprint("no memory for block ", o.id), 1) }

func (r *run) free(v value) {
	pointer := r.decisive(v, "the pointer")
	at := r.placeOf(pointer)
	isBlock := r.IsNonZero(pointer.bits)
	isValid := r.All(r.isOnHeap(at.block), r.isAlive(r.memory, at.block), r.Not(r.IsNonZero(at.offset)))
	r.undefinedIf(r.And(isBlock, r.Not(isValid)), "the pointer is not one that may be freed")
	r.touch(pointer, isBlock, analysis.Writes, true)
	r.touchHidden(analysis.Reads|analysis.Writes, true)
	isOwn := r.isOneOf(at.block, func(o *object) bool { return o.kind == Heap })
	r.mayFree(r.And(isBlock, r.Not(isOwn)), []lane{pointer}, true)
	r.setAlive(at.block, r.And(r.isAlive(r.memory, at.block), r.Not(isBlock)))
}

// checkTail holds a call to its tail marker, which promises that the callee does not use the caller's stack.
func (f *frame) checkTail(in *ir.Instr, args []value) {
	if in.Flags&(ir.FlagTail|ir.FlagMustTail) == 0 {
		return
	}
	isOwn := func(o *object) bool {
		made, ok := o.made[f.side].(ir.Local)
		return ok && o.kind == Stack && made.Func() == in.Func()
	}
	effects := analysis.CallEffects(in)
	uses := f.False
	for i, arg := range args {
		for _, l := range arg {
			if l.provenance != nil && effects.Args != 0 && !analysis.ArgHas(in, i, "byval") {
				uses = f.Or(uses, f.isOneOf(f.blockOf(l.provenance), isOwn))
			}
		}
	}
	name := fmt.Sprint("tail ", f.count.ID())
	f.breakIf(name, uses, "a tail call is given the address of the caller's own stack", in.Callee().IsIntrinsic() || isPlainlyUnknown(in))
	if effects.Other != 0 && slices.ContainsFunc(f.all, func(o *object) bool { return isOwn(o) && o.isPublic() && f.escapes(o.made[f.side]) }) {
		f.breakIf(name, f.True, "a tail call may use an alloca whose address has escaped", false)
	}
}

// mostDepth is how deeply calls are run in place.
const mostDepth = 12

// looksInto reports whether a call of a function is to be run in place. Otherwise the function is
// treated as unknown, which is right only if its new version refines its old one.
func (f *frame) looksInto(callee *ir.Func, args []value) bool {
	other, _ := f.symbol(1-f.side, callee).(*ir.Func)
	if callee.IsDeclaration() && (other == nil || other.IsDeclaration()) {
		return false
	}
	isActive := callee == f.f || slices.ContainsFunc(f.callers, func(call *ir.Instr) bool { return call.Callee() == callee })
	canInline := !callee.IsDeclaration() && !callee.IsInterposable() && !callee.Sig.Variadic && !isActive && len(f.callers) < mostDepth
	// What has been proved of a callee that has changed does not cover undef arguments, unless they were asked for.
	isCovered := other != nil && (f.Inputs == UndefInputs || !slices.ContainsFunc(args, value.hasUndef) || SameCode(callee, other))
	switch {
	case canInline && f.inlineAll:
		return true
	case isCovered && f.isSettled(callee):
		f.opaque = true
		return false
	case !canInline:
		refuse("it calls %s, which has changed and is not proved, and cannot be run in place", ir.Ref(callee))
	}
	return true
}

// inline runs the body of a callee in place of a call.
func (f *frame) inline(call *ir.Instr, args []value) value {
	callee := call.Callee()
	needUsualRules(callee)
	f.claimAttributes(call, args)
	inner := f.newFrame(callee)
	f.callers = append(f.callers, call)
	defer func() {
		f.callers = f.callers[:len(f.callers)-1]
		f.at = call
	}()
	for i, p := range callee.Params() {
		if byval, ok := p.Attrs().Find("byval"); ok {
			args[i] = inner.copyArgument(p, byval.Type, args[i])
		}
		inner.values[p] = args[i]
	}
	inner.walk(callee.Entry(), arrival{state: f.state})
	if len(inner.exits) == 0 {
		f.reach = f.False
		return nil
	}
	all := f.returned(inner.exits)
	f.state = all.state
	f.at = call
	for _, o := range inner.stack {
		f.setAlive(f.blockNumber(o), f.False)
	}
	return all.result
}

// copyArgument makes the copy that a byval parameter points to.
func (f *frame) copyArgument(p *ir.Param, t *ir.Type, original value) value {
	size := f.bytes(f.layout.Size(t))
	from, isDead := f.bulk(original, size, analysis.Reads)
	f.giveUpIf(isDead, "a copy from a dead stack slot is not modelled")
	o := f.allocate(p, Stack, size, f.byvalAlignment(p, t))
	o.marked = true
	f.stack = append(f.stack, o)
	f.memory = f.after(change{kind: copied, previous: f.memory, at: f.placeOf(f.pointerTo(o)), from: from, size: size})
	return value{f.pointerTo(o)}
}

func (e *encoding) byvalAlignment(p *ir.Param, t *ir.Type) uint64 {
	if align := p.Attrs().Uint("align"); align != 0 {
		return align
	}
	return e.layout.Align(t)
}
