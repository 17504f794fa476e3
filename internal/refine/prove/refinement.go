package prove

import (
	"fmt"
	"slices"
	"strings"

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
	return e.Or(e.Eq(source, target), e.Not(e.IsNonZero(source)))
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
	isInteger := func(c chunk) term { return e.Eq(c.provenance, e.Uint(provenanceWidth, exposed)) }
	provenance := e.Any(e.refinesProvenance(source.provenance, target.provenance), isInteger(source), isInteger(target))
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

// refinesMemory holds if two memories agree at a place, which stands for every place.
func (e *encoding) refinesMemory(source, target *memory, at place) term {
	if source == target {
		return e.True
	}
	x, y := e.read(source, at, 1, 1), e.read(target, at, 1, 1)
	same := e.refinesByte(x, y)
	if e.ownChoices && y.bits.HasUndef() {
		again := func(r *run, c chunk) chunk {
			l := r.use(value{{bits: c.bits, poison: c.poison}}, "again")[0]
			return chunk{l.bits, l.poison, c.uninit, c.provenance}
		}
		e.observed = append(e.observed, lane{bits: x.bits, poison: x.poison})
		same = e.And(same, e.refinesByte(again(e.runs[Source], x), again(e.runs[Target], y)))
	}
	isOneSided := e.isOneOf(at.block, func(o *object) bool { return o.kind != Global && o.id != 0 && !o.isShared() })
	matters := e.All(e.Not(isOneSided), e.isAlive(source, at.block), e.Not(e.isReadOnly(at.block)))
	return e.Implies(matters, e.And(e.isAlive(target, at.block), e.Implies(e.isInside(at, e.bytes(1)), same)))
}

// refinesWhatIsLeft compares the memory that the caller can see once the function has ended.
func (e *encoding) refinesWhatIsLeft(source, target *memory, at place) term {
	if source == target {
		return e.True
	}
	isGone := e.isOneOf(at.block, func(o *object) bool { return o.kind == Stack || o.kind == Heap && !o.isPublic() })
	isThere := e.Or(e.Ult(at.block, e.Uint(blockWidth, firstPrivate)), e.isOneOf(at.block, func(o *object) bool { return o.kind == Exclusive }))
	return e.Implies(e.And(isThere, e.Not(isGone)), e.refinesMemory(source, target, at))
}

// sameCall holds if two calls are of one function, and the target's arguments refine the source's.
func (e *encoding) sameCall(source, target *event) term {
	if source.what != target.what || len(source.args) != len(target.args) || e.areApart(source.callee, target.callee) {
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
	source, target := e.runs[Source], e.runs[Target]
	var all []failure
	add := func(kind FailureKind, v violation) {
		if v.when != e.False {
			all = append(all, failure{v, kind})
		}
	}
	for _, v := range slices.Concat(source.unmodelled, target.unmodelled, e.unbackedClaims()) {
		add(notModelled, v)
	}
	excused := map[term]bool{}
	for _, v := range source.undefined {
		excused[v.when] = true
	}
	for _, v := range target.undefined {
		if !excused[v.when] {
			add(NewUndefinedBehaviour, v)
		}
	}
	alsoBroken := map[string][]violation{}
	for _, b := range source.broken {
		alsoBroken[b.key] = append(alsoBroken[b.key], b.violation)
	}
	for _, b := range target.broken {
		if !slices.ContainsFunc(alsoBroken[b.key], func(v violation) bool { return v.when == b.when }) {
			b.when = e.And(b.when, e.Not(e.anyOf(alsoBroken[b.key])))
			add(NewUndefinedBehaviour, b.violation)
		}
	}
	at := e.anyPlace("differing")
	for _, y := range target.events {
		matched := e.False
		for _, x := range source.events {
			together := e.And(x.reach, e.Eq(x.count, y.count))
			if together == e.False {
				continue
			}
			together = e.And(together, e.sameCall(x, y))
			if together == e.False {
				continue
			}
			matched = e.Or(matched, e.And(together, e.seesTheSame(x, y, at)))
			if promise := y.promisesMore(x.contract); promise != "" {
				why := fmt.Sprintf("the call promises %s, which the callee need not keep to", promise)
				add(NewUndefinedBehaviour, violation{e.And(y.reach, together), y.at, why, !e.addsAtCall(x, y)})
			}
		}
		add(OtherEvents, violation{when: e.And(y.reach, e.Not(matched)), at: y.at})
	}
	for _, x := range source.stops {
		matched := e.False
		for _, y := range target.stops {
			together := e.All(y.reach, e.Eq(x.count, y.count), e.Eq(x.unwinds, y.unwinds))
			if together != e.False && x.unwinds != e.False {
				together = e.And(together, e.Implies(x.unwinds, e.refinesWhatIsLeft(x.memory, y.memory, at)))
			}
			matched = e.Or(matched, together)
		}
		add(OtherEnding, violation{when: e.And(x.reach, e.Not(matched))})
	}
	if len(source.returns) == 0 {
		return all
	}
	x := e.returned(source.returns)
	if len(target.returns) == 0 {
		add(OtherEnding, violation{when: x.reach})
		return all
	}
	y := e.returned(target.returns)
	both := e.And(x.reach, y.reach)
	add(OtherEnding, violation{when: e.And(x.reach, e.Not(y.reach))})
	add(OtherEvents, violation{when: e.And(both, e.Ne(x.count, y.count))})
	add(OtherResult, violation{when: e.And(both, e.Not(e.refinesSet(x.result, y.result)))})
	add(OtherMemory, violation{when: e.And(both, e.Not(e.refinesWhatIsLeft(x.memory, y.memory, at)))})
	return all
}

// addsAtCall reports whether a new promise is surely made up: the callee is unknown, and is declared as it was.
func (e *encoding) addsAtCall(source, target *event) bool {
	declared := func(v *event) string {
		callee := v.at.Callee()
		if callee == nil {
			return ""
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
		if slices.ContainsFunc(made[c.why], func(other claim) bool { return slices.Equal(other.about, c.about) }) {
			continue
		}
		backed := e.False
		for _, other := range made[c.why] {
			same := e.True
			for i := range c.about {
				same = e.And(same, e.Eq(other.about[i], c.about[i]))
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
