package prove

import (
	"fmt"
	"slices"

	"irlab/internal/ir"
)

// This file builds a state of which a cut's guesses are true.
//
// The state is built from the target's: its values and its memory are variables, and the source's are
// defined in terms of them. Both versions then compute with the same terms, and most of what is to be
// shown is plain without a solver.

// resume builds the most general state of which the start's guesses are true, and runs both versions from there.
func (s *stretch) resume() {
	c := s.start
	shared := s.after(change{kind: atHeader, header: s.headerMemory()})
	v := view{memories: [2]*memory{shared, shared}}
	for side, f := range s.frames {
		f.earlier = func(x ir.Value) value {
			known := s.recall(Side(side), x.(*ir.Instr), &v)
			f.values[x] = known
			return known
		}
		v.values[side] = f.value
	}
	v.memories[Source] = s.sourceMemory(v)
	for _, g := range c.standing(func(g *guess) bool { return g.kind == canStore || g.kind == alive }) {
		s.assume(s.evaluate(g, v))
	}
	for _, edge := range c.branches {
		branch := edge.From.Terminator()
		condition := v.values[Source](branch.Operand(0))[0]
		if !condition.hasUndef() {
			s.assume(s.And(s.Not(condition.poison), s.Eq(condition.bits, s.Bool(branch.Operand(1) == edge.To))))
		}
	}
	var phis [2][]value
	for side, l := range c.loops {
		phis[side] = phisOf(l.Header, v.values[side])
		// Each is settled now, so that it does not matter which of them the stretch needs first.
		for _, input := range c.inputs[side] {
			v.values[side](input)
		}
	}
	for side, f := range s.frames {
		f.walk(c.loops[side].Header, arrival{state{s.True, v.memories[side], s.Uint(countWidth, 0)}, phis[side]})
	}
}

func (s *stretch) headerMemory() *headerMemory {
	h := &headerMemory{unsetOutside: !s.start.says(initialised, nil), undef: s.Undef("at the header", blockWidth)}
	for _, r := range s.runs {
		r.stored[h.undef] = true
		for in := range r.f.Instrs() {
			h.freesItself = h.freesItself || frees(in) || in.Callee() != nil && !in.Callee().IsDeclaration()
			o := s.fixed[in]
			// Where both versions have an object, the state is built from the target's.
			if o != nil && (r.side == Target || !o.isShared()) && !s.start.says(initialised, in) {
				h.unset = append(h.unset, o)
			}
		}
	}
	return h
}

// sourceMemory returns the target's memory with the cells as the source has them.
func (s *stretch) sourceMemory(v view) *memory {
	m := v.memories[Target]
	var later []change
	for i, each := range s.start.cells {
		guesses := s.start.standing(func(g *guess) bool { return g.cell == each && g.kind != canStore })
		at, _ := s.placeIn(v, each)
		size := s.sizeOfCell(each)
		store := change{kind: stored, at: at, align: 1}
		store.data = s.unknownBytes(fmt.Sprint("cell ", i), true, place{s.Uint(blockWidth, 0), s.bytes(0)}, size)
		if len(guesses) == 0 {
			store.previous = m
			m = s.after(store)
			continue
		}
		store.align = s.alignOfCell(each)
		s.assume(s.isAligned(s.addressOf(at), store.align))
		options := make([]chunk, len(guesses))
		for j, g := range guesses {
			options[j] = s.read(v.memories[Target], at, size, store.align)
			if g.twin != nil {
				options[j] = s.bytesOf(each.typ, v.values[Target](g.twin))
			}
		}
		switch {
		case len(guesses) == 1 && guesses[0].kind == cellsAgree:
			continue
		case len(guesses) == 1 || slices.ContainsFunc(options, chunk.hasUndef) || slices.ContainsFunc(options, mayBeUnset):
			store.data = options[0]
		default:
			store.data.provenance = s.Var(fmt.Sprint("provenance of cell ", i), provenanceWidth)
			for _, option := range options {
				s.assume(s.refinesChunk(store.data, option))
			}
		}
		later = append(later, store)
	}
	// What is known goes on top, in case two cells overlap.
	for _, store := range later {
		store.previous = m
		m = s.after(store)
	}
	return m
}

func mayBeUnset(c chunk) bool { return !c.uninit.IsZero() }

// recall returns a value that was computed before the stretch began.
func (s *stretch) recall(side Side, in *ir.Instr, v *view) value {
	r := s.runs[side]
	c := s.start
	switch o := s.fixed[in]; {
	case o != nil && o.kind == Stack:
		return value{s.pointerTo(o)}
	case isRecomputed(side, in):
		// Its operands are still what they were, and it was not undefined behaviour.
		var result value
		first := len(r.chosen)
		undefined := r.probe(s.initialMemory(), func() {
			r.at = in
			result = s.frames[side].execute(in)
		})
		for i := first; i < len(r.chosen); i++ {
			r.chosen[i].recalled = true
		}
		if side == Source && !in.IsCall() {
			r.undefined = append(r.undefined, violation{when: undefined, at: in})
		}
		return result
	case o != nil && (side == Target || !o.isShared()):
		return s.either(s.Var(fmt.Sprint("block ", o.id, " is null"), 1), r.constant(ir.Zero(ir.Ptr)), value{s.pointerTo(o)})
	}
	var twins []value
	for _, g := range c.standing(func(g *guess) bool { return g.kind == refinedBy && g.input == in }) {
		twin := v.values[Target](g.twin)
		if !slices.ContainsFunc(twins, func(other value) bool { return slices.Equal(other, twin) }) {
			twins = append(twins, twin)
		}
	}
	if c.says(repeatable, in) && len(twins) == 0 {
		again, isFine := s.repeat(side, in, *v)
		if again != nil {
			s.assume(isFine)
			return again
		}
	}
	if len(twins) == 1 || slices.ContainsFunc(twins, value.hasUndef) {
		return twins[0]
	}
	result := s.anyValue(side, in, v)
	for _, twin := range twins {
		s.assume(s.refinesValue(result, twin))
	}
	return result
}

// anyValue returns a value for an input, of which only the guesses about it alone are known.
func (s *stretch) anyValue(side Side, in *ir.Instr, v *view) value {
	c := s.start
	name := fmt.Sprint([]string{"source", "target"}[side], " ", ir.Ref(in), " ")
	var args []term
	if side == Target && !c.says(notUndef, in) {
		args = []term{s.Undef(name, blockWidth)}
	}
	return s.lanes(in.Type(), func(i int, scalar *ir.Type) lane {
		part := fmt.Sprint(name, i)
		l := lane{bits: s.function(part, s.width(scalar), args...), poison: s.function(part+" is poison", 1, args...)}
		if c.says(notPoison, in) {
			l.poison = s.False
		}
		based := c.standing(func(g *guess) bool { return g.kind == basedOn && g.input == in })
		switch {
		case !scalar.IsPtr():
			return l
		case len(based) > 0:
			for j, root := range based[0].roots {
				theirs := v.values[Target](root)[0].provenance
				if j > 0 {
					theirs = s.Ite(s.function(fmt.Sprint(part, " root ", j), 1, args...), theirs, l.provenance)
				}
				l.provenance = theirs
			}
		case c.says(isPublic, in):
			l.provenance = s.outsideProvenance(part, true, args...)
		default:
			l.provenance = s.function(part+" provenance", provenanceWidth, args...)
		}
		return s.placed(l)
	})
}

// A headerMemory is the target's memory at a cut.
type headerMemory struct {
	unset        []*object // those whose bytes may depend on undef
	unsetOutside bool
	undef        term
	freesItself  bool
}

func (h *headerMemory) read(e *encoding, at place, size int) chunk {
	mayBeUnset := e.isOneOf(at.block, func(o *object) bool { return slices.Contains(h.unset, o) })
	if h.unsetOutside {
		mayBeUnset = e.Or(mayBeUnset, e.Not(e.isOneOf(at.block, isOwn)))
	}
	// A function of a variable that is marked undef can stand for any set of values.
	anySet := func() chunk {
		c := e.unknownBytes("at the header", true, at, size, h.undef)
		c.uninit = e.joined(size, 1, func(i int) chunk {
			one := e.uninitialised(1)
			one.uninit = e.function("unset at the header", 1, at.block, e.plus(at, i).offset)
			return one
		}).uninit
		return c
	}
	return e.chunkIf(mayBeUnset, anySet, func() chunk { return e.unknownBytes("at the header", true, at, size) })
}

// hasEnded returns the condition that a block which was alive on entry no longer is.
func (h *headerMemory) hasEnded(e *encoding, block term) term {
	isHeap := e.mayBeFreed(block)
	if h.freesItself {
		isHeap = e.isOnHeap(block)
	}
	return e.And(e.Or(isHeap, e.isOneOf(block, func(o *object) bool { return o.marked })), e.function("ended before the header", 1, block))
}
