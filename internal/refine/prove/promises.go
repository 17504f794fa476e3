package prove

import (
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// A brokenPromise is something that a function's attributes rule out. The Reference is not always
// firm that it is undefined behaviour, so it excuses nothing in the source. In the target it is a
// fault unless the source breaks the same promise.
type brokenPromise struct {
	violation
	key string
}

func (r *run) breakIf(key string, condition term, why string, isCertain bool) {
	when := r.And(r.reach, condition)
	if when != r.False {
		r.broken = append(r.broken, brokenPromise{violation{when, r.at, why, !isCertain}, key})
	}
}

func (r *run) isBasedOn(pointer lane, p *ir.Param) term {
	return r.Eq(r.parameterOf(pointer.provenance), r.Int(provenanceWidth-blockWidth, int64(p.Index()+1)))
}

var verbs = map[analysis.Mode]string{analysis.Reads: "reads", analysis.Writes: "writes"}

// touch holds an access through a pointer to the attributes of the function. If it is not definite, a callee only may make it.
func (r *run) touch(pointer lane, when term, modes analysis.Mode, isDefinite bool) {
	block := r.blockOf(pointer.provenance)
	effects := analysis.DeclaredEffects(r.f.Attrs.Fn)
	for _, mode := range []analysis.Mode{analysis.Reads, analysis.Writes} {
		forbid := func(condition term, what, attribute string) {
			why := fmt.Sprintf("it %s %s, though %s promises that the function does not", verbs[mode], what, attribute)
			if mode == analysis.Writes && isDefinite {
				r.undefinedIf(r.And(when, condition), why)
			} else {
				r.breakIf(verbs[mode]+what, r.And(when, condition), why, isDefinite || r.isToBlame())
			}
		}
		if modes&mode == 0 {
			continue
		}
		if effects.Args&effects.Other&mode == 0 {
			isSeen := r.Not(r.isOneOf(block, isOwn))
			if mode == analysis.Reads || !isDefinite {
				isSeen = r.And(isSeen, r.Not(r.isOneOf(block, func(o *object) bool { return o.readOnly })))
			}
			isArgument := r.IsNonZero(r.parameterOf(pointer.provenance))
			forbid(r.All(isSeen, r.Bool(effects.Args&mode == 0), isArgument), "through an argument", "memory(...)")
			forbid(r.All(isSeen, r.Bool(effects.Other&mode == 0), r.Not(isArgument)), "memory that is no argument's", "memory(...)")
		}
		for _, p := range r.f.Params() {
			if allowedBy(p.Attrs().Has)&mode == 0 {
				forbid(r.isBasedOn(pointer, p), fmt.Sprint("through parameter ", p.Index()+1), "its attribute")
			}
		}
	}
}

func (r *run) touchHidden(modes analysis.Mode, isCertain bool) {
	if modes&^analysis.DeclaredEffects(r.f.Attrs.Fn).Hidden != 0 {
		r.breakIf("hidden", r.True, "the call uses hidden memory, though memory(...) promises that the function does not", isCertain)
	}
}

// capturesOf returns what a parameter's attributes say of the copies that are kept, or "" if they say nothing.
func capturesOf(p *ir.Param) string {
	if p.Attrs().Has("nocapture") {
		return "none"
	}
	captures, _ := p.Attrs().Find("captures")
	return captures.Arg
}

// capture holds a pointer that is stored, returned or passed on to the attributes of the parameters.
func (r *run) capture(pointer lane, when term, verb string) {
	for _, p := range r.f.Params() {
		if pointer.provenance != nil && capturesOf(p) == "none" {
			why := fmt.Sprintf("it %s a pointer that is based on %s, though that is marked captures(none)", verb, ir.Ref(p))
			isCertain := verb != "compares" && (verb != "passes on" || isPlainlyUnknown(r.at))
			// Poison tells nothing of a pointer, but the source is given the benefit of the doubt.
			tells := r.Or(r.Not(pointer.poison), r.Bool(r.side == Source && isCertain))
			r.breakIf(fmt.Sprint("captures ", p.Index(), verb == "compares"), r.All(when, tells, r.isBasedOn(pointer, p)), why, isCertain)
		}
	}
}

// captureByStore is capture for a pointer that is stored in a block. In one of the function's own
// that does not escape, it is safe unless a call is given that block, and so may copy it out.
func (r *run) captureByStore(pointer lane, block term) {
	r.capture(pointer, r.isSeenByCaller(block), "stores")
	isLent := func(o *object) bool {
		return !o.isPublic() && o.made[r.side] != nil && hasUse(o.made[r.side], lendsToCallee)
	}
	for i, p := range r.f.Params() {
		isGained := capturesOf(p) == "none" && capturesOf(r.funcs[Source].Params()[i]) != "none"
		if isGained && pointer.provenance != nil {
			why := fmt.Sprintf("a callee may copy %s out of memory, though that is marked captures(none)", ir.Ref(p))
			r.breakIf("lends", r.And(r.isBasedOn(pointer, p), r.isOneOf(block, isLent)), why, false)
		}
	}
}

// compared holds a comparison of two pointers to the same attributes. It tells something of an
// address, unless both are based on one parameter. LLVM has not always counted that as a capture.
func (r *run) compared(x, y lane) {
	areApart := r.Ne(r.parameterOf(x.provenance), r.parameterOf(y.provenance))
	r.capture(x, areApart, "compares")
	r.capture(y, areApart, "compares")
}

// isToBlame reports whether what the call in hand may do counts as what it does. The world may pick
// a callee that makes the target break a promise, or one that lets the source keep it.
func (r *run) isToBlame() bool { return r.side == Target && isPlainlyUnknown(r.at) }

func (r *run) mayFree(when term, pointers []lane, isCertain bool) {
	if r.f.Attrs.Fn.Has("nofree") {
		r.breakIf("nofree", when, "memory may be freed, though the function is marked nofree", isCertain)
	}
	for _, p := range r.f.Params() {
		for _, pointer := range pointers {
			if pointer.provenance != nil && p.Attrs().Has("nofree") {
				r.breakIf(fmt.Sprint("nofree ", p.Index()), r.And(when, r.isBasedOn(pointer, p)), ir.Ref(p)+" may be freed, though it is marked nofree", isCertain)
			}
		}
	}
}

func (r *run) synchronise(isCertain bool) {
	if r.f.Attrs.Fn.Has("nosync") {
		r.breakIf("nosync", r.True, "it may synchronise with another thread, though the function is marked nosync", isCertain)
	}
}

// holdToFunction holds what a callee may do to the attributes of the function that calls it.
func (r *run) holdToFunction(v *event) {
	isCertain := r.isToBlame()
	r.touchHidden(v.effects.Hidden, isCertain)
	if v.effects.Other&^analysis.DeclaredEffects(r.f.Attrs.Fn).Other != 0 {
		r.breakIf("other", r.True, "the callee may use memory in a way that the function's memory(...) rules out", isCertain)
	}
	for i, arg := range v.args {
		for _, l := range arg {
			if l.provenance != nil {
				r.touch(l, r.True, v.modes[i], false)
				r.capture(l, r.Bool(mayKeep(v.at, i)), "passes on")
			}
		}
	}
	if v.effects.Any()&analysis.Writes != 0 && !slices.Contains(v.others, "nofree") && !analysis.CallHas(v.at, "nofree") {
		r.mayFree(r.True, slices.Concat(v.args...), isCertain)
	}
	r.holdToKeptParameters(v)
	if v.effects.Any() != 0 && !slices.Contains(v.others, "nosync") && !analysis.CallHas(v.at, "nosync") {
		r.synchronise(false)
	}
	isLeaf := v.at.Callee().IsIntrinsic() || slices.Contains(v.others, "norecurse") || slices.Contains(v.others, "nocallback")
	if r.f.Attrs.Fn.Has("norecurse") && (!isLeaf || v.at.Callee() == r.f) {
		r.breakIf("norecurse", r.True, "the callee may call the function again, though that is marked norecurse", false)
	}
}

// holdToKeptParameters deals with a callee that may have come by a parameter earlier, or through memory.
func (r *run) holdToKeptParameters(v *event) {
	declared := analysis.DeclaredEffects(r.f.Attrs.Fn)
	for i, p := range r.f.Params() {
		forbidden := v.effects.Other &^ (declared.Args & allowedBy(p.Attrs().Has))
		mayFree := p.Attrs().Has("nofree") && v.effects.Other&analysis.Writes != 0 && !v.nofree
		if !p.Type().Scalar().IsPtr() || forbidden == 0 && !mayFree || !hasUse(p, keepsDuringCall) {
			continue
		}
		why := fmt.Sprintf("the callee may have a copy of %s, and use it in a way that the function's attributes rule out", ir.Ref(p))
		for _, mode := range []analysis.Mode{analysis.Reads, analysis.Writes} {
			r.breakIf(fmt.Sprint("kept ", i, verbs[mode]), r.Bool(forbidden&mode != 0), why, false)
		}
		r.breakIf(fmt.Sprint("kept ", i, "frees"), r.Bool(mayFree), why, false)
	}
}

// holdSpecialAccess holds a volatile or atomic access, or a fence, to the function's memory(...). As
// in LLVM, a volatile access uses hidden memory, an ordered one counts as a write, and a fence uses all memory.
func (r *run) holdSpecialAccess(in *ir.Instr) {
	const both = analysis.Reads | analysis.Writes
	declared := analysis.DeclaredEffects(r.f.Attrs.Fn)
	const why = "a volatile or atomic operation has effects that the function's memory(...) rules out"
	r.breakIf("volatile", r.Bool(in.Flags.Has(ir.FlagVolatile) && declared.Hidden != both), why, false)
	r.breakIf("fence", r.Bool(in.Op == ir.OpFence && declared.Args&declared.Other != both), why, false)
	r.breakIf("ordered", r.Bool(in.Ordering > ir.Unordered && (declared.Args|declared.Other)&analysis.Writes == 0), why, false)
}
