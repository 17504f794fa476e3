package prove

import (
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
	"irlab/internal/sem/library"
)

// This file has what the world outside can see and do: calls of unknown functions, and volatile and
// atomic accesses. Those that may have an effect are events. Both versions must have the same events
// in the same order, so what the world does at one can depend on its number alone.

// An event is one such call or access. A call that writes nothing is recorded in the same way, but has no number.
type event struct {
	state       // just before it
	side        Side
	at          *ir.Instr
	what        string // all about it that is not a value, and that must be the same in both versions
	callee      term
	calleeBlock term // of an indirect call
	args        []value
	copies      []chunk // the bytes that are passed byval, or that a volatile or atomic access finds
	contract
	outcome
	after *memory
}

// isOutside reports whether no code of the module's gives the answer, as far as is known.
func (v *event) isOutside() bool { return !v.at.IsCall() || isPlainlyUnknown(v.at) }

// An outcome is what the world does.
type outcome struct {
	result                 value
	halts, unwinds, faults term // it exits or runs for ever; it throws; it has undefined behaviour
	exception              term // the address of what it throws
}

// A clobber is what one event may do to memory.
type clobber struct {
	number  term
	public  bool   // it may write every block that other code can know of
	blocks  []term // and these
	seesAll bool   // it may read all those too, so they have been compared, and their old contents can be forgotten
	own     []term // the function's own blocks, whose old contents may be undef, and are never forgotten
	mayFree bool
	// allocates says that it may change the allocator's state, and so free even a block that it cannot write.
	allocates bool
	isOutside bool // the callee is only declared
}

// written returns what it puts at a place, if it writes there.
func (c *clobber) written(e *encoding, at place, size int) chunk {
	bytes := e.unknownBytes("written", true, at, size, c.number)
	if c.isOutside {
		return e.fromOutside(bytes)
	}
	return bytes
}

func (c *clobber) reaches(e *encoding, block term) term {
	some := e.And(e.Bool(c.public), e.Ult(block, e.Uint(blockWidth, firstPrivate)))
	for _, other := range c.blocks {
		some = e.Or(some, e.Eq(block, other))
	}
	return some
}

func (c *clobber) read(e *encoding, at place, size int, before func() chunk) chunk {
	fresh := func() chunk { return c.written(e, at, size) }
	forgets := e.Bool(c.seesAll)
	for _, block := range c.own {
		forgets = e.And(forgets, e.Ne(at.block, block))
	}
	someBytes := func() chunk {
		return e.joined(size, 1, func(i int) chunk {
			one := e.plus(at, i)
			isWritten := e.And(e.Not(e.isReadOnly(at.block)), e.function("is written", 1, one.block, one.offset, c.number))
			return e.chunkIf(isWritten, given(c.written(e, one, 1)), given(e.slice(before(), i, 1)))
		})
	}
	return e.chunkIf(c.reaches(e, at.block), func() chunk { return e.chunkIf(forgets, fresh, someBytes) }, before)
}

func (c *clobber) frees(e *encoding, block term) term {
	isKnown := e.And(e.Bool(c.allocates), e.Ult(block, e.Uint(blockWidth, firstPrivate)))
	may := e.And(e.Bool(c.mayFree), e.Or(c.reaches(e, block), isKnown))
	if may == e.False {
		return may
	}
	return e.All(may, e.mayBeFreed(block), e.function("frees", 1, block, c.number))
}

// blocksWith returns the blocks of the pointer arguments through which an event may access memory in some way.
func (e *encoding) blocksWith(v *event, mode analysis.Mode) (blocks []term) {
	for i, arg := range v.args {
		for _, l := range arg {
			if l.provenance != nil && v.modes[i]&mode != 0 {
				blocks = append(blocks, e.blockOf(l.provenance))
			}
		}
	}
	return blocks
}

// sees returns the condition that an event may read a block.
func (e *encoding) sees(v *event, block term) term {
	reader := clobber{public: v.effects.Other&analysis.Reads != 0, blocks: e.blocksWith(v, analysis.Reads)}
	return reader.reaches(e, block)
}

// isPlainlyUnknown reports whether nothing but its attributes is known of what a call does.
func isPlainlyUnknown(call *ir.Instr) bool {
	callee := call.Callee()
	if callee == nil {
		return !ir.IsConstant(call.Operand(0))
	}
	return callee.IsDeclaration() && !callee.IsIntrinsic() && library.Named(callee.Name()) == nil
}

// unmodelledIntrinsics have effects that a call of an unknown function could not have.
var unmodelledIntrinsics = []string{
	"llvm.stackrestore", "llvm.va_start", "llvm.coro", "llvm.eh", "llvm.experimental", "llvm.invariant", "llvm.launder", "llvm.strip",
	"llvm.returnaddress", "llvm.frameaddress", "llvm.addressofreturnaddress", "llvm.localescape", "llvm.localrecover", "llvm.call",
	"llvm.set.rounding", "llvm.set.fpenv", "llvm.set.fpmode", "llvm.threadlocal", "llvm.masked", "llvm.vp", "llvm.lifetime",
}

// unseenBytes are the attributes of an argument that make some of what it points to of no account.
var unseenBytes = []string{"initializes", "dead_on_return"}

func (f *frame) callOutside(in *ir.Instr, args []value) value {
	if slices.ContainsFunc(unmodelledIntrinsics, in.CallsIntrinsic) || in.Flags.Has(ir.FlagMustTail) && f.f.Sig.Variadic {
		refuse("%s is not modelled", asm.Operand(in.Operand(0)))
	}
	v := &event{at: in, what: in.Elem.String(), contract: f.contractOf(in, f.declarationOf(in)), callee: f.bytes(0)}
	c, isConstant := in.Operand(0).(*ir.Const)
	switch {
	case isConstant && c.Kind == ir.ConstAsm:
		v.what += asm.Value(c)
		if slices.Contains(c.Asm.Keywords, "sideeffect") {
			v.effects.Hidden = analysis.Reads | analysis.Writes
		}
	case in.Callee().IsIntrinsic():
		v.what += in.Callee().Name()
		if in.Callee().Attrs.Fn.Has("noreturn") || analysis.IsVolatile(in) {
			v.effects.Hidden = analysis.Reads | analysis.Writes
		}
	default:
		pointer := f.decisive(f.value(in.Operand(0)), "the function")
		v.callee = pointer.bits
		if in.Callee() == nil {
			v.calleeBlock = f.blockOf(pointer.provenance)
			f.undefinedIf(f.Not(f.IsNonZero(v.callee)), "the function is null")
			f.noteMetadata(in, lane{bits: v.callee}, 0)
			f.holdToCallees(in, v.callee)
		}
	}
	for i, arg := range args {
		v.what += abiOf(in, i)
		if byval, ok := in.ArgAttr(i, "byval"); ok {
			v.copies = append(v.copies, f.passedBytes(arg, byval.Type)...)
			arg = nil
		}
		v.args = append(v.args, f.use(arg, "argument"))
	}
	v.what += in.CallAttrs().Conv + abiOf(in, -1)
	f.holdToFunction(v)
	f.perform(v, in.Type())
	f.doubtAllocator(v)
	for i := range args {
		if isPlainlyUnknown(in) && slices.ContainsFunc(unseenBytes, func(a string) bool { return analysis.ArgHas(in, i, a) }) {
			f.doubtIf(f.True, "what an attribute such as initializes says of a callee is not modelled")
		}
	}
	for i, arg := range v.args {
		if analysis.ArgHas(in, i, "returned") && in.Args()[i].Type() == in.Type() {
			return arg
		}
	}
	return v.result
}

// holdToCallees holds an indirect call to the list of functions in its !callees.
func (r *run) holdToCallees(call *ir.Instr, address term) {
	list := call.Meta.Get("callees")
	if list == nil {
		return
	}
	isListed := r.False
	for _, field := range list.Fields {
		if callee, ok := field.Value.(ir.MDValue); ok && callee.Value.Type() == ir.Ptr {
			isListed = r.Or(isListed, r.Eq(address, r.constant(callee.Value)[0].bits))
		}
	}
	r.undefinedIf(r.Not(isListed), "the function is not one that !callees lists")
}

// declarationOf returns the function that a call names, or the declared one that its pointer plainly points to, or nil.
func (f *frame) declarationOf(call *ir.Instr) *ir.Func {
	if _, isLocal := call.Operand(0).(ir.Local); !isLocal {
		return call.Callee()
	}
	pointer := f.value(call.Operand(0))[0]
	for _, o := range f.namedIn(f.blockOf(pointer.provenance)) {
		callee, ok := o.made[f.side].(*ir.Func)
		if ok && callee.IsDeclaration() && callee.Sig == call.Elem && f.pointerTo(o) == pointer {
			return callee
		}
	}
	return nil
}

// doubtAllocator rules out the counterexamples in which a function that allocates returns memory that is not new.
func (r *run) doubtAllocator(v *event) {
	if analysis.CallHas(v.at, "allocsize") || analysis.CallHas(v.at, "allockind") {
		r.doubtIf(r.True, "what allocsize and allockind say of a function is not modelled")
	}
	if !analysis.ReturnsFresh(v.at) || !v.at.Type().IsPtr() {
		return
	}
	block := r.blockOf(v.result[0].provenance)
	isOld := r.isOneOf(block, func(o *object) bool { return o.id != 0 })
	others := slices.Concat(r.arguments...)
	for _, earlier := range r.events {
		if earlier != v {
			others = append(others, earlier.result...)
		}
	}
	for _, l := range others {
		if l.provenance != nil {
			isOld = r.Or(isOld, r.And(r.IsNonZero(block), r.Eq(block, r.blockOf(l.provenance))))
		}
	}
	r.doubtIf(isOld, "that a function's result is noalias is not modelled")
}

// mostPassed is the largest argument that is passed byval, in bytes.
const mostPassed = 256

func (r *run) passedBytes(pointer value, t *ir.Type) []chunk {
	size := r.layout.Size(t)
	if size > mostPassed {
		refuse("a byval argument of %d bytes is too large", size)
	}
	from, isDead := r.bulk(pointer, r.bytes(size), analysis.Reads)
	r.giveUpIf(isDead, "a copy from a dead stack slot is not modelled")
	return r.eachByte(from, size)
}

func (r *run) eachByte(from place, size uint64) (bytes []chunk) {
	for i := range int(size) {
		bytes = append(bytes, r.fetch(r.memory, r.plus(from, i), 1, 1))
	}
	return bytes
}

// special does a volatile or atomic access, or a fence.
func (r *run) special(in *ir.Instr, operands []value) value {
	both := analysis.Reads | analysis.Writes
	more := in.More()
	v := &event{at: in, callee: r.bytes(0)}
	v.what = fmt.Sprint(in.Op, in.Flags, in.Ordering, more.FailureOrdering, more.RMW, more.SyncScope, in.Type(), each(in.Operands(), ir.Value.Type))
	v.effects.Hidden = both
	v.nounwind = true
	v.willreturn = in.Op != ir.OpStore || !in.Flags.Has(ir.FlagVolatile) // a volatile store may be meant to crash
	v.nofree = in.Ordering == ir.NotAtomic
	if in.Ordering > ir.Unordered { // other threads may see any memory, and change it
		v.effects.Other = both
	}
	var pointer lane
	for i, operand := range operands {
		if in.Op != ir.OpFence && i == addressIndex(in) {
			pointer = r.decisive(operand, "the address")
			operand = value{pointer}
		} else {
			for _, l := range operand {
				r.capture(l, r.True, "stores")
			}
		}
		v.args = append(v.args, r.use(operand, "argument"))
		v.modes = append(v.modes, 0)
	}
	r.synchronise(true)
	r.holdSpecialAccess(in)
	if in.Op == ir.OpFence {
		r.perform(v, in.Type())
		return nil
	}
	t, at := in.AccessType(), r.placeOf(pointer)
	r.scalars(t)
	r.accessSpecially(in, pointer)
	if in.Op != ir.OpStore {
		// The world may give it any value, and the one in memory is the likeliest.
		v.copies = r.eachByte(at, r.layout.StoreSize(t))
	}
	r.perform(v, in.Type())
	switch in.Op {
	case ir.OpStore:
		r.put(at, t, v.args[0], r.alignOf(in))
	case ir.OpAtomicRMW, ir.OpCmpXchg:
		left := r.unknownBytes("left by an atomic", true, at, int(r.layout.StoreSize(t)), v.count)
		r.memory = r.after(change{kind: stored, previous: r.memory, at: at, data: left, align: r.alignOf(in)})
	}
	r.inexact = r.inexact || in.Op != ir.OpStore // the engine's memory does not change by itself
	if r.reach == r.False {
		return nil
	}
	return r.hold(sem.ResultPromise(in), in.Type(), v.result)
}

func addressIndex(in *ir.Instr) int {
	if in.Op == ir.OpStore {
		return 1
	}
	return 0
}

// accessSpecially checks the address of a volatile or atomic access. A volatile one may be outside every object.
func (r *run) accessSpecially(in *ir.Instr, pointer lane) {
	size := r.layout.StoreSize(in.AccessType())
	mode := analysis.Reads
	switch in.Op {
	case ir.OpStore:
		mode = analysis.Writes
	case ir.OpAtomicRMW, ir.OpCmpXchg:
		mode |= analysis.Writes
	}
	r.noteMetadata(in, pointer, size)
	if !in.Flags.Has(ir.FlagVolatile) {
		r.access(pointer, r.bytes(size), r.alignOf(in), mode)
		return
	}
	r.undefinedIf(r.Not(r.isAligned(pointer.bits, r.alignOf(in))), "the address is not aligned as align promises")
	r.touch(pointer, r.True, mode, true)
	r.doubtIf(r.Not(r.isInside(r.placeOf(pointer), r.bytes(size))), "a volatile access is outside every object")
}

// perform records an event or a pure call, and lets the world answer.
func (r *run) perform(v *event, t *ir.Type) {
	v.state = r.state
	v.side = r.side
	if v.effects.Any()&analysis.Writes == 0 {
		v.outcome = r.pureOutcome(v, t)
		r.pureCalls = append(r.pureCalls, v)
	} else {
		v.outcome = r.outcomeOf("event", t, v.count)
		v.faults = r.False // the source would have had the same undefined behaviour
		r.memory = r.after(change{kind: clobbered, previous: r.memory, call: r.clobberOf(v)})
		r.count = r.Plus(r.count, 1)
		if !r.ahead {
			r.events = append(r.events, v)
		}
	}
	if r.Inputs == DefinedInputs && v.isOutside() {
		for i := range v.result {
			v.result[i].poison = r.False
		}
	}
	v.after = r.memory
	r.goOn(v)
}

func (r *run) clobberOf(v *event) *clobber {
	c := clobber{number: v.count, public: v.effects.Other&analysis.Writes != 0, blocks: r.blocksWith(v, analysis.Writes)}
	c.seesAll = c.public && v.effects.Other&analysis.Reads != 0
	c.mayFree = !v.nofree
	c.allocates = v.effects.Hidden&analysis.Writes != 0 && !v.at.Callee().IsIntrinsic() && !c.public
	c.isOutside = v.isOutside()
	for _, o := range r.all {
		isOwn := o.kind != Global && o.id != 0 && o.made[r.side] != nil
		if isOwn && (o.isPublic() || len(c.blocks) > 0) {
			c.own = append(c.own, r.blockNumber(o))
		}
	}
	key := fmt.Sprint(c.number.ID(), c.public, c.seesAll, c.mayFree, c.allocates, c.isOutside, each(c.blocks, (*smt.Term).ID), each(c.own, (*smt.Term).ID))
	if r.clobbers[key] == nil {
		r.clobbers[key] = &c
	}
	return r.clobbers[key]
}

// outcomeOf returns an outcome that depends on nothing but some terms.
func (e *encoding) outcomeOf(name string, t *ir.Type, args ...term) outcome {
	result := e.lanes(t, func(i int, scalar *ir.Type) lane {
		part := fmt.Sprint(name, " result ", i)
		l := lane{bits: e.function(part, e.width(scalar), args...), poison: e.function(part+" is poison", 1, args...)}
		if scalar.IsPtr() {
			l.provenance = e.outsideProvenance(part, true, args...)
			l = e.placed(l)
		}
		return l
	})
	return outcome{
		result:    result,
		halts:     e.function(name+" halts", 1, args...),
		unwinds:   e.function(name+" unwinds", 1, args...),
		faults:    e.function(name+" faults", 1, args...),
		exception: e.function(name+" throws", e.pointerWidth, args...),
	}
}

// pureOutcome makes the outcome a function of all that the call can see. Memory is named by its
// history, and relatePureCalls adds that different histories may have the same contents.
func (r *run) pureOutcome(v *event, t *ir.Type) outcome {
	args := []term{v.callee}
	for _, l := range slices.Concat(v.args...) {
		args = append(args, l.bits, l.poison)
		if l.provenance != nil {
			args = append(args, l.provenance)
		}
	}
	for _, c := range v.copies {
		args = append(args, c.bits, c.poison, c.uninit, c.provenance)
	}
	if v.effects.Hidden != 0 {
		args = append(args, v.count)
	}
	if v.effects.Other != 0 || len(r.blocksWith(v, analysis.Reads)) > 0 {
		args = append(args, r.Int(32, int64(v.memory.id)))
	}
	o := r.outcomeOf(fmt.Sprint("call ", v.what, v.effects, fmt.Sprintf("%d", v.modes), v.others), t, args...)
	if v.speculatable {
		o.faults = r.False
	}
	return o
}

// goOn ends the paths on which a call does not return.
func (r *run) goOn(v *event) {
	isCall := v.at.IsCall()
	isCertain := isCall && isPlainlyUnknown(v.at)
	if !isCall {
		v.unwinds = r.False
		v.halts = r.And(v.halts, r.Bool(!v.willreturn))
	}
	r.undefinedByCallee(v.faults, "the callee is not speculatable, and may have undefined behaviour on these arguments", isCertain)
	stops := r.False
	if v.nounwind {
		r.undefinedByCallee(v.unwinds, "the callee throws, though nounwind promises that it does not", isCertain)
	} else {
		stops = r.throw(v.unwinds, v.exception, isCertain)
	}
	halts := r.And(v.halts, r.Not(v.unwinds))
	mustReturn := func(call *ir.Instr) bool { return analysis.CallHas(call, "willreturn") }
	if v.willreturn || r.f.Attrs.Fn.Has("willreturn") || slices.ContainsFunc(r.callers, mustReturn) {
		r.undefinedByCallee(halts, "the callee does not return, though willreturn promises that it does", isCertain)
	} else {
		stops = r.Or(stops, halts)
		if isCall && r.f.Attrs.Fn.Has("mustprogress") && !r.funcs[Source].Attrs.Fn.Has("willreturn") {
			r.breakIf("mustprogress", halts, "the callee may run for ever with no effect, though the function is marked mustprogress", false)
		}
		if !r.ahead {
			r.stops = append(r.stops, stop{state{r.And(r.reach, halts), r.memory, r.count}, nil})
		}
	}
	r.reach = r.And(r.reach, r.Not(stops))
	if v.noreturn {
		r.undefinedByCallee(r.True, "the callee returns, though it is marked noreturn", isCertain)
		r.reach = r.False
	}
}

// mostRelated bounds the pairs of pure calls that are compared.
const mostRelated = 400

// relatePureCalls adds the axiom that a pure function is monotonic: if one call sees nothing but
// what another may see, its outcome is one that the other may have.
func (e *encoding) relatePureCalls() {
	related := 0
	for side, r := range e.runs {
		for _, x := range r.pureCalls {
			others := e.runs[Target].pureCalls
			if Side(side) == Source {
				others = slices.Concat(others, r.pureCalls)
			}
			for _, y := range others {
				isSame := x.halts == y.halts
				if isSame || related >= mostRelated || x.what != y.what || e.areApart(x.callee, y.callee) || y.promisesMore(x.contract) != "" {
					continue
				}
				related++
				premise := e.And(e.sameCall(x, y), e.seesTheSame(x, y, e.newPlace()))
				if x.effects.Hidden != 0 {
					premise = e.And(premise, e.Eq(x.count, y.count))
				}
				same := e.All(e.Not(y.faults), e.Eq(x.halts, y.halts), e.Eq(x.unwinds, y.unwinds), e.refinesValue(x.result, y.result))
				if !x.nounwind {
					same = e.And(same, e.Eq(x.exception, y.exception))
				}
				e.assume(e.Implies(premise, e.Or(x.faults, same)))
			}
		}
	}
}

// areApart reports whether two callees are plainly different functions.
func (e *encoding) areApart(x, y term) bool {
	isNamed := func(address term) bool {
		return slices.ContainsFunc(e.all, func(o *object) bool { return o.kind == Global && e.baseOf(e.blockNumber(o)) == address })
	}
	return x != y && isNamed(x) && isNamed(y)
}
