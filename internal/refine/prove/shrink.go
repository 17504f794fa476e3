package prove

import (
	"maps"
	"math/big"
	"slices"
)

// This file has what is wished of a counterexample: first that the engine can be given it, and then that it is small.

// mostObject is the size of the largest object that a counterexample has.
const mostObject = 1 << 16

// blocks returns the terms for all the blocks that the encoding mentions.
func (e *encoding) blocks() []term {
	return slices.Concat(each(e.all[1:], e.blockNumber), e.unknown)
}

// realism returns what is true of the engine's memory: the objects are far apart, are of a modest
// size, and are alive at the start, and malloc does not fail.
func (s *search) realism(isPlaced bool) (conditions []term) {
	low := s.likelyGap()
	for _, block := range s.blocks() {
		base := s.baseOf(block)
		isApart := s.Eq(s.Extract(base, low, s.pointerWidth-low), s.Extract(s.likelyBase(block), low, s.pointerWidth-low))
		isLow := s.Ult(s.Extract(base, 0, low), s.Uint(low, 4096))
		isKnown := s.isOneOf(block, func(o *object) bool { return o.isSized || o.dynamic != nil })
		isModest := s.Or(isKnown, s.Ule(s.sizeOf(block), s.bytes(mostObject)))
		// Other code knows of no block but those that were there, and those that the function has made.
		isReal := s.Or(s.Ult(block, s.Uint(blockWidth, firstPublic)), s.isOneOf(block, func(*object) bool { return true }))
		conditions = append(conditions, s.All(s.Or(s.Bool(isPlaced), s.And(isApart, isLow)), isModest, isReal, s.isAlive(s.initialMemory(), block)))
	}
	for _, v := range s.calls() {
		if v.calleeBlock != nil {
			isFunction := s.All(s.Eq(v.callee, s.baseOf(v.calleeBlock)), s.Not(s.IsNonZero(s.sizeOf(v.calleeBlock))), s.IsNonZero(v.calleeBlock))
			conditions = append(conditions, s.Implies(v.reach, isFunction))
		}
	}
	// LLVM's own passes take it that a call frees only what it may write.
	for _, key := range slices.Sorted(maps.Keys(s.clobbers)) {
		for _, block := range s.blocks() {
			if c := s.clobbers[key]; c.allocates {
				conditions = append(conditions, s.Implies(c.frees(s.encoding, block), c.reaches(s.encoding, block)))
			}
		}
	}
	for _, o := range s.all {
		if o.kind == Heap {
			conditions = append(conditions, s.Not(s.runsOut(o)))
		}
	}
	return conditions
}

// wishes returns what makes an input easy to understand, the most important first.
func (s *search) wishes() [][]term {
	undef, poison := s.definedInput()
	return [][]term{undef, poison, s.calmWorld(), s.usualObjects(), s.separateArguments(), s.plainPointers()}
}

// shrink grants what wishes it can, and then makes the numbers small.
func (s *search) shrink(wishes [][]term) {
	for _, group := range wishes {
		s.wish(group...)
	}
	for _, l := range slices.Concat(s.arguments...) {
		if l.provenance == nil {
			s.makeSmall(l.bits)
		}
	}
}

// calls returns the events and the pure calls of both versions.
func (e *encoding) calls() []*event {
	source, target := e.runs[Source], e.runs[Target]
	return slices.Concat(source.events, source.pureCalls, target.events, target.pureCalls)
}

// definedInput returns the conditions that no part of the input is undef, and that none is poison.
func (s *search) definedInput() (undef, poison []term) {
	for i, p := range s.funcs[Source].Params() {
		for j, l := range s.arguments[i] {
			undef = append(undef, s.Not(s.isUndef(p, j)))
			poison = append(poison, s.Not(l.poison))
		}
	}
	for _, v := range s.calls() {
		for _, l := range v.result {
			poison = append(poison, s.Not(l.poison))
		}
	}
	for _, read := range s.sortedReads() {
		switch read.memory.kind {
		case initial:
			poison = append(poison, s.Not(s.IsNonZero(s.reads[read].poison)))
		case clobbered:
			poison = append(poison, s.Not(s.IsNonZero(read.memory.call.written(s.encoding, read.place, read.size).poison)))
		}
	}
	return undef, poison
}

// calmWorld returns the conditions that each call returns, and frees nothing.
func (s *search) calmWorld() (wishes []term) {
	for _, v := range s.calls() {
		wishes = append(wishes, s.Not(v.unwinds), s.Not(v.halts), s.Not(v.faults))
	}
	for _, key := range slices.Sorted(maps.Keys(s.clobbers)) {
		for _, block := range s.unknown {
			wishes = append(wishes, s.Not(s.clobbers[key].frees(s.encoding, block)))
		}
	}
	return wishes
}

// usualObjects returns the conditions that each object is well aligned, small and writable.
func (s *search) usualObjects() (wishes []term) {
	for _, block := range s.blocks() {
		isKnown := s.isOneOf(block, func(o *object) bool { return o.isSized || o.dynamic != nil })
		isKnown = s.Or(isKnown, s.Not(s.IsNonZero(block)))
		isSmall := s.Ule(s.sizeOf(block), s.bytes(likelySize))
		wishes = append(wishes, s.isAligned(s.baseOf(block), 4096), s.Or(isKnown, s.Not(s.isReadOnly(block))), s.Or(isKnown, isSmall))
	}
	return wishes
}

func isPointer(l lane) bool { return l.provenance != nil }

// separateArguments returns the conditions that no two arguments point into one object.
func (s *search) separateArguments() (wishes []term) {
	const most = 6
	pointers := filtered(slices.Concat(s.arguments...), isPointer)
	for i, p := range pointers[:min(len(pointers), most)] {
		for _, q := range pointers[:i] {
			wishes = append(wishes, s.Ne(s.blockOf(p.provenance), s.blockOf(q.provenance)))
		}
	}
	return wishes
}

// plainPointers returns the conditions that each argument points to the start of a buffer, and each result into its object.
func (s *search) plainPointers() (wishes []term) {
	for _, l := range filtered(slices.Concat(s.arguments...), isPointer) {
		at := s.placeOf(l)
		isBuffer := s.And(s.IsNonZero(at.block), s.Not(s.isOneOf(at.block, func(o *object) bool { return o.kind == Global })))
		wishes = append(wishes, s.Ule(at.offset, s.sizeOf(at.block)), isBuffer, s.Ult(at.offset, s.bytes(16)), s.Not(s.IsNonZero(at.offset)))
	}
	for _, v := range s.calls() {
		for _, l := range filtered(v.result, isPointer) {
			at := s.placeOf(l)
			wishes = append(wishes, s.Ule(at.offset, s.sizeOf(at.block)))
		}
	}
	return wishes
}

// makeSmall wishes a number to be near zero, on either side, and doubles the bits that it may have until that is granted.
func (s *search) makeSmall(n term) {
	fitsIn := func(n term, bits int) term {
		return s.Ult(n, s.Const(n.Width(), new(big.Int).Lsh(big.NewInt(1), uint(bits))))
	}
	for bits := 0; bits < n.Width() && s.budget.Steps > 0; bits = max(2*bits, 1) {
		if s.wish(fitsIn(n, bits)) || bits > 0 && s.wish(fitsIn(s.Not(n), bits-1)) {
			return
		}
	}
}
