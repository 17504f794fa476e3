package prove

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// This file says when the target refines the source. Each function returns a condition under which it does.

// refinesLane holds if the source is poison, or the target is the same number or pointer.
func (e *encoding) refinesLane(source, target lane) term {
	same := e.And(e.Not(target.poison), e.Eq(source.bits, target.bits))
	if source.provenance != nil {
		same = e.And(same, e.Or(e.refinesProvenance(source.provenance, target.provenance), e.Not(e.IsNonZero(source.bits))))
	}
	if source == target {
		return e.True
	}
	return e.Or(source.poison, same)
}

// refinesProvenance holds if the target's pointer may be used wherever the source's may.
func (e *encoding) refinesProvenance(source, target term) term {
	return e.Or(e.Eq(source, target), e.Not(e.IsNonZero(e.blockOf(source))))
}

func (e *encoding) refinesValue(source, target value) term {
	all := e.True
	for i := range source {
		all = e.And(all, e.refinesLane(source[i], target[i]))
	}
	return all
}

// refinesByte is like refinesLane. A byte that was never written is refined by any but poison.
func (e *encoding) refinesByte(source, target chunk) term {
	if source == target {
		return e.True
	}
	provenance := e.Any(e.refinesProvenance(source.provenance, target.provenance), e.isInteger(source), e.isInteger(target))
	same := e.All(e.Not(target.uninit), e.Eq(source.bits, target.bits), provenance)
	if source.bits.HasUndef() && target.uninit != e.False {
		// The source may be undef in all but name.
		anything := e.runs[Target].undef(8)
		same = e.Or(same, e.And(target.uninit, e.Eq(source.bits, anything)))
	}
	return e.Or(source.poison, e.And(e.Not(target.poison), e.Or(source.uninit, same)))
}

func (e *encoding) refinesChunk(source, target chunk) term {
	all := e.True
	for i := range source.size() {
		all = e.And(all, e.refinesByte(e.slice(source, i, 1), e.slice(target, i, 1)))
	}
	return all
}

// refinesSet is refinesValue for values that may depend on undef. When the source chooses for
// itself, one member of each set is not enough: what it has frozen must serve for two.
func (e *encoding) refinesSet(source, target value) term {
	all := e.refinesValue(source, target)
	if e.ownChoices && target.hasUndef() {
		e.observed = append(e.observed, source...)
		all = e.And(all, e.refinesValue(e.runs[Source].use(source, "again"), e.runs[Target].use(target, "again")))
	}
	return all
}

// refinesMemory holds if the two versions' memories agree at a place, which stands for every place.
// An object that only one version has does not count: no pointer that both give out can lead to it.
func (e *encoding) refinesMemory(source, target *memory, at place) term {
	return e.Or(e.isOneOf(at.block, isOneSided), e.refinesAt(e.sharedPart(source), e.sharedPart(target), at))
}

func isOneSided(o *object) bool { return o.kind != Global && o.id != 0 && !o.isShared() }

// sharedPart leaves out the changes that are plainly to an object that only one version has. What is
// left is often one history for both versions, as after mem2reg, and then needs no solver.
func (e *encoding) sharedPart(m *memory) *memory {
	if e.shared[m] != nil {
		return e.shared[m]
	}
	result := m
	switch {
	case m.kind == initial, m.kind == atHeader:
	case m.kind == merged:
		result = e.mergedMemory(m.holds, e.sharedPart(m.previous), e.sharedPart(m.other))
	case m.kind != clobbered && e.isOneOf(m.at.block, isOneSided) == e.True:
		result = e.sharedPart(m.previous)
	case m.kind != copied: // which may copy from such an object
		c := m.change
		c.previous = e.sharedPart(m.previous)
		result = e.after(c)
	}
	e.shared[m] = result
	return result
}

// refinesAt holds if two memories agree at a place, in whatever object that is.
func (e *encoding) refinesAt(source, target *memory, at place) term {
	if source == target {
		return e.True
	}
	x, y := e.read(source, at, 1, 1), e.read(target, at, 1, 1)
	same := e.refinesByte(x, y)
	e.noteLostPointer(x, y, at)
	if e.ownChoices && y.bits.HasUndef() {
		again := func(r *run, c chunk) chunk {
			l := r.use(value{{bits: c.bits, poison: c.poison}}, "again")[0]
			return chunk{l.bits, l.poison, c.uninit, c.provenance}
		}
		e.observed = append(e.observed, lane{bits: x.bits, poison: x.poison})
		same = e.And(same, e.refinesByte(again(e.runs[Source], x), again(e.runs[Target], y)))
	}
	matters := e.And(e.isAlive(source, at.block), e.Not(e.isReadOnly(at.block)))
	return e.Implies(matters, e.And(e.isAlive(target, at.block), e.Implies(e.isInside(at, e.bytes(1)), same)))
}

// noteLostPointer looks for a memcpy that has become a load and a store of an integer. Only memcpy
// is sure to keep the provenance of a pointer, so that change is neither proved nor refuted.
func (e *encoding) noteLostPointer(source, target chunk, at place) {
	if source.provenance == target.provenance || len(e.runs[Source].copies) <= len(e.runs[Target].copies) {
		return
	}
	isCopied := e.False
	for _, c := range e.runs[Source].copies {
		isCopied = e.Or(isCopied, e.And(e.Eq(at.block, c.at.block), e.Ult(e.Sub(at.offset, c.at.offset), c.size)))
	}
	holdsPointer := e.All(e.Not(source.poison), e.Not(e.isInteger(source)), e.IsNonZero(source.provenance))
	e.losesPointer = e.Or(e.losesPointer, e.All(isCopied, e.isSeenByCaller(at.block), holdsPointer, e.isInteger(target)))
}

func (e *encoding) isInteger(c chunk) term {
	return e.Eq(c.provenance, e.Uint(provenanceWidth, exposed))
}

// refinesWhatIsLeft compares the memory that the caller can see once the function has ended.
// It does not look at what a parameter points to, if that has an attribute such as dead_on_return.
func (e *encoding) refinesWhatIsLeft(source, target *memory, at place, dead string) term {
	if source == target {
		return e.True
	}
	isGone := e.isOneOf(at.block, func(o *object) bool { return o.kind == Stack || o.kind == Heap && !o.isPublic() })
	for i, p := range e.funcs[Source].Params() {
		if !p.Attrs().Has(dead) || !p.Type().IsPtr() {
			continue
		}
		pointer := e.arguments[i][0]
		isDead := e.And(e.Not(pointer.poison), e.Eq(at.block, e.blockOf(pointer.provenance)))
		if size := p.Attrs().Uint(dead); size > 0 {
			isDead = e.And(isDead, e.Ult(e.Sub(at.offset, e.placeOf(pointer).offset), e.bytes(size)))
		}
		isGone = e.Or(isGone, isDead)
	}
	return e.Implies(e.And(e.isSeenByCaller(at.block), e.Not(isGone)), e.refinesMemory(source, target, at))
}

// isSeenByCaller returns the condition that a block is known outside, or is that of a noalias parameter.
func (e *encoding) isSeenByCaller(block term) term {
	return e.Or(e.Ult(block, e.Uint(blockWidth, firstPrivate)), e.isOneOf(block, isExclusive))
}

func isExclusive(o *object) bool { return o.kind == Exclusive }

// seenAfterJump returns the condition that a call, if it leaves by longjmp, shows the caller other
// contents behind a noalias parameter. The callee cannot read those, so they are not compared for it.
func (e *encoding) seenAfterJump(source, target *event, at place) term {
	isHidden := e.isOneOf(at.block, isExclusive)
	if isHidden == e.False || source.willreturn || !source.at.IsCall() || source.effects.Other&analysis.Reads == 0 {
		return e.False
	}
	return e.All(source.halts, isHidden, e.Not(e.refinesAt(source.memory, target.memory, at)))
}

// sameCall holds if two calls are of one function, and the target's arguments refine the source's.
func (e *encoding) sameCall(source, target *event) term {
	if source.what != target.what || len(source.args) != len(target.args) || len(source.copies) != len(target.copies) || e.areApart(source.callee, target.callee) {
		return e.False
	}
	same := e.Eq(source.callee, target.callee)
	for i, arg := range source.args {
		if !slices.EqualFunc(arg, target.args[i], sameType) {
			return e.False
		}
		same = e.And(same, e.refinesSet(arg, target.args[i]))
	}
	for i, c := range source.copies {
		same = e.And(same, e.refinesByte(c, target.copies[i]))
	}
	return same
}

func sameType(x, y lane) bool {
	return x.bits.Width() == y.bits.Width() && (x.provenance == nil) == (y.provenance == nil)
}

// seesTheSame compares the memory that the callee may read.
func (e *encoding) seesTheSame(source, target *event, at place) term {
	sees := e.sees(source, at.block)
	if sees == e.False {
		return e.True
	}
	if source.side == target.side {
		return e.Implies(sees, e.refinesAt(source.memory, target.memory, at))
	}
	return e.Implies(sees, e.refinesMemory(source.memory, target.memory, at))
}

// A failure is a way in which the target may not refine the source.
type failure struct {
	violation
	kind FailureKind
}

// A FailureKind says in what the target departs from the source.
type FailureKind uint8

// The kinds of failure.
const (
	NewUndefinedBehaviour FailureKind = iota
	OtherEvents
	OtherEnding
	OtherResult
	OtherMemory
	notModelled
)

// failures lists the ways in which the target's run may depart from the source's, other than in where it goes on to.
func (e *encoding) failures() []failure {
	at := e.anyPlace("differing")
	departures := slices.Concat(e.newUndefinedBehaviour(), e.otherEvents(at), e.otherStops(at), e.otherReturns(at))
	lost := violation{when: e.losesPointer, why: "it copies as integers what the original copies with memcpy, which may lose the provenance of a pointer"}
	unmodelled := slices.Concat(e.runs[Source].unmodelled, e.runs[Target].unmodelled, e.unbackedClaims(), []violation{lost})
	all := append(each(unmodelled, func(v violation) failure { return failure{v, notModelled} }), departures...)
	return slices.DeleteFunc(all, func(f failure) bool { return f.when == e.False })
}

// newUndefinedBehaviour lists the target's undefined behaviour, and the promises that it alone breaks.
func (e *encoding) newUndefinedBehaviour() (all []failure) {
	source, target := e.runs[Source], e.runs[Target]
	excused := map[term]bool{}
	for _, v := range source.undefined {
		excused[v.when] = true
	}
	for _, v := range target.undefined {
		if !excused[v.when] {
			all = append(all, failure{v, NewUndefinedBehaviour})
		}
	}
	alsoBroken := map[string][]violation{}
	for _, b := range source.broken {
		alsoBroken[b.key] = append(alsoBroken[b.key], b.violation)
	}
	for _, b := range target.broken {
		if !slices.ContainsFunc(alsoBroken[b.key], func(v violation) bool { return v.when == b.when }) {
			b.when = e.And(b.when, e.Not(e.anyOf(alsoBroken[b.key])))
			all = append(all, failure{b.violation, NewUndefinedBehaviour})
		}
	}
	return all
}

// otherEvents says of each of the target's events when the source's of that number is another.
func (e *encoding) otherEvents(at place) (all []failure) {
	for _, y := range e.runs[Target].events {
		matched := e.False
		for _, x := range e.runs[Source].events {
			together := e.And(x.reach, e.Eq(x.count, y.count))
			if together != e.False {
				together = e.And(together, e.sameCall(x, y))
			}
			if together == e.False {
				continue
			}
			matched = e.Or(matched, e.And(together, e.seesTheSame(x, y, at)))
			const jumps = "it leaves other contents behind a noalias parameter at a call that may longjmp, which is not modelled"
			all = append(all, failure{violation{when: e.All(y.reach, together, e.seenAfterJump(x, y, at)), at: y.at, why: jumps}, notModelled})
			if promise := y.promisesMore(x.contract); promise != "" {
				why := fmt.Sprintf("the call promises %s, which the callee need not keep to", promise)
				all = append(all, failure{violation{e.And(y.reach, together), y.at, why, !e.addsAtCall(x, y)}, NewUndefinedBehaviour})
			}
		}
		all = append(all, failure{violation{when: e.And(y.reach, e.Not(matched)), at: y.at}, OtherEvents})
	}
	return all
}

// otherStops says of each place where the source throws or halts when the target does not do the same.
func (e *encoding) otherStops(at place) (all []failure) {
	for _, x := range e.runs[Source].stops {
		matched := e.False
		for _, y := range e.runs[Target].stops {
			if (x.exception == nil) != (y.exception == nil) {
				continue
			}
			together := e.And(y.reach, e.Eq(x.count, y.count))
			if together != e.False && x.exception != nil {
				together = e.All(together, e.Eq(x.exception, y.exception), e.refinesWhatIsLeft(x.memory, y.memory, at, "dead_on_unwind"))
			}
			matched = e.Or(matched, together)
		}
		all = append(all, failure{violation{when: e.And(x.reach, e.Not(matched))}, OtherEnding})
	}
	return all
}

// otherReturns lists what may differ when the source returns.
func (e *encoding) otherReturns(at place) []failure {
	source, target := e.runs[Source], e.runs[Target]
	if len(source.returns) == 0 {
		return nil
	}
	x := e.returned(source.returns)
	if len(target.returns) == 0 {
		return []failure{{violation{when: x.reach}, OtherEnding}}
	}
	y := e.returned(target.returns)
	both := e.And(x.reach, y.reach)
	return []failure{
		{violation{when: e.And(x.reach, e.Not(y.reach))}, OtherEnding},
		{violation{when: e.And(both, e.Ne(x.count, y.count))}, OtherEvents},
		{violation{when: e.And(both, e.Not(e.refinesSet(x.result, y.result)))}, OtherResult},
		{violation{when: e.And(both, e.Not(e.refinesWhatIsLeft(x.memory, y.memory, at, "dead_on_return")))}, OtherMemory},
	}
}

// addsAtCall reports whether a new promise is surely made up: the callee is unknown, and is declared as it was.
func (e *encoding) addsAtCall(source, target *event) bool {
	declared := func(v *event) string {
		callee := v.at.Callee()
		if callee == nil {
			return fmt.Sprint(promisesIn(nil))
		}
		return fmt.Sprint(promisesIn(append([]ir.Attrs{callee.Attrs.Fn, callee.Attrs.Result}, callee.Attrs.Params...)))
	}
	return isPlainlyUnknown(target.at) && declared(source) == declared(target)
}

// unbackedClaims returns the ways in which the target may claim something that the source does not.
func (e *encoding) unbackedClaims() (unbacked []violation) {
	made := map[string][]claim{}
	for _, c := range e.runs[Source].claims {
		made[c.why] = append(made[c.why], c)
	}
	for _, c := range e.runs[Target].claims {
		isSame := func(other claim) bool {
			return slices.Equal(other.about, c.about) && (other.onAnyPath || other.when == c.when)
		}
		if slices.ContainsFunc(made[c.why], isSame) {
			continue
		}
		backed := e.False
		for _, other := range made[c.why] {
			same := e.Bool(slices.EqualFunc(other.about, c.about, func(x, y term) bool { return x.Width() == y.Width() }))
			for i := 0; i < len(c.about) && same != e.False; i++ {
				same = e.And(same, e.Eq(other.about[i], c.about[i]))
			}
			if !other.onAnyPath {
				same = e.And(same, other.when)
			}
			backed = e.Or(backed, same)
		}
		name, _, _ := strings.Cut(c.why, " {")
		unbacked = append(unbacked, violation{when: e.And(c.when, e.Not(backed)), at: c.at, why: "the new version has " + name + " where the original does not, which is not modelled"})
	}
	return unbacked
}

func (e *encoding) anyFailure(failures []failure) term {
	return e.anyOf(each(failures, func(f failure) violation { return f.violation }))
}

// premise returns the condition that an input is one that counts: it is real, the source is
// defined on it, and neither version goes beyond the bound. It is called last, since it closes the axioms.
func (e *encoding) premise() term {
	source, target := e.runs[Source], e.runs[Target]
	e.relatePureCalls()
	e.link()
	return e.All(e.axioms, e.Not(e.anyOf(source.undefined)), e.Not(source.exceeded), e.Not(target.exceeded))
}

// withWitness settles the choices that only the source makes. Any that it makes will do for a
// proof, so it copies the target's last choice of that kind, or else makes the usual one.
func (e *encoding) withWitness(formula term) term {
	last := map[string]choice{}
	for _, c := range e.runs[Target].chosen {
		last[c.key] = c
	}
	replacements := map[term]term{}
	for _, c := range e.runs[Source].chosen {
		theirs, ok := last[c.key]
		switch {
		case !ok:
			replacements[c.variable] = c.usual
		case theirs.number < c.number:
			replacements[c.variable] = theirs.variable
		}
	}
	for _, o := range e.all {
		if o.kind == Heap && o.made[Target] == nil {
			replacements[e.runsOut(o)] = e.False
		}
	}
	if len(replacements) == 0 {
		return formula
	}
	return e.Substitute(formula, replacements)
}
