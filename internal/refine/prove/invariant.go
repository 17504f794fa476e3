package prove

import (
	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// This file tests a cut's guesses on the state in which a stretch arrives there.

// placeIn returns where a cell is, and the condition that its address is a definite one.
func (s *stretch) placeIn(v view, c *cell) (at place, isDefinite term) {
	pointer := v.values[c.side](c.address)[0]
	return s.placeOf(pointer), s.And(s.Not(pointer.poison), s.Bool(!pointer.hasUndef()))
}

func (s *stretch) sizeOfCell(c *cell) int { return int(s.layout.StoreSize(c.typ)) }

// isInCells returns the condition that a byte is in one of the cells where the memories may differ.
func (s *stretch) isInCells(c *cut, v view, at place) term {
	some := s.False
	for _, each := range c.cells {
		start, isDefinite := s.placeIn(v, each)
		// These are the terms with which a read is compared to a store, so the solver needs no arithmetic.
		for i := range s.sizeOfCell(each) {
			some = s.Or(some, s.And(isDefinite, s.isSamePlace(at, s.plus(start, i))))
		}
	}
	return some
}

// bytesOf returns what a store of one of the target's values would write.
func (s *stretch) bytesOf(t *ir.Type, v value) chunk {
	if !t.IsVector() {
		return s.runs[Target].encode(t, v)
	}
	size := t.Elem.Bits / 8
	return s.joined(size*len(v), size, func(start int) chunk { return s.runs[Target].encode(t.Elem, v[start/size:][:1]) })
}

// repeat does a load or a pure call again, and returns its value and the condition that all goes well.
func (s *stretch) repeat(side Side, input *ir.Instr, v view) (result value, isFine term) {
	r := s.runs[side]
	f := r.newFrame(r.f)
	f.cut = true
	f.earlier = v.values[side]
	returns := s.False
	undefined := r.probe(v.memories[side], func() {
		r.at = input
		if attempt(func() { result = f.execute(input) }) == "" {
			returns = r.reach
		}
	})
	if side == Target && input.Op == ir.OpLoad {
		// The target has its value. Whether the object is still there matters only to the source.
		return result, returns
	}
	return result, s.And(returns, s.Not(undefined))
}

// evaluate returns the condition that a guess is true of a state.
func (s *stretch) evaluate(g *guess, v view) term {
	target := s.runs[Target]
	switch g.kind {
	case refinedBy:
		if g.cell == nil {
			return s.refinesValue(v.values[Source](g.input), v.values[Target](g.twin))
		}
		fallthrough
	case cellsAgree:
		at, isDefinite := s.placeIn(v, g.cell)
		theirs := s.read(v.memories[Target], at, s.sizeOfCell(g.cell), 1)
		if g.twin != nil {
			s.runs[Source].assumeLeftWhole(at, g.cell.typ)
			theirs = s.bytesOf(g.cell.typ, v.values[Target](g.twin))
		}
		return s.And(isDefinite, s.refinesCell(g.cell, v.memories[Source], at, theirs))
	case canStore:
		pointer := v.values[Target](g.cell.address)
		return s.Not(target.probe(v.memories[Target], func() {
			target.at = g.cell.store
			target.access(target.decisive(pointer, "the address"), s.bytes(uint64(s.sizeOfCell(g.cell))), target.alignOf(g.cell.store), analysis.Writes)
		}))
	case repeatable:
		again, isFine := s.repeat(g.side, g.input, v)
		if isFine == s.False {
			return isFine
		}
		old := v.values[g.side](g.input)
		return s.All(isFine, s.isIdentical(old, again))
	case initialised:
		return s.isInitialised(g, v)
	case alive:
		return s.isAlive(v.memories[g.side], s.blockNumber(s.fixed[g.input]))
	}
	x := v.values[Target](g.input)
	switch g.kind {
	case notUndef:
		_, varies := target.varies(x)
		return s.Not(varies)
	case notPoison:
		return s.Not(s.Any(each(x, func(l lane) term { return l.poison })...))
	case isPublic:
		isTagged := s.Not(s.IsNonZero(s.parameterOf(x[0].provenance)))
		for _, tag := range s.captured {
			isTagged = s.Or(isTagged, s.Eq(s.parameterOf(x[0].provenance), s.Uint(provenanceWidth-blockWidth, tag)))
		}
		return s.Or(x[0].poison, s.And(isTagged, s.Ult(s.blockOf(x[0].provenance), s.Uint(blockWidth, firstPrivate))))
	}
	isBased := x[0].poison
	for _, root := range g.roots {
		isBased = s.Or(isBased, s.Eq(x[0].provenance, v.values[Target](root)[0].provenance))
	}
	return isBased
}

// refinesCell compares a cell of the source's with some bytes. It reads the cell as the code does if
// it is aligned, so that the terms are the same.
func (s *stretch) refinesCell(c *cell, m *memory, at place, theirs chunk) term {
	align := s.alignOfCell(c)
	ours := s.read(m, at, s.sizeOfCell(c), align)
	if ours == theirs {
		return s.isAligned(s.addressOf(at), align)
	}
	return s.And(s.isAligned(s.addressOf(at), align), s.refinesChunk(ours, theirs))
}

func (s *stretch) alignOfCell(c *cell) uint64 {
	if c.store == nil {
		return s.allocaAlignment(c.address.(*ir.Instr))
	}
	return s.runs[Target].alignOf(c.store)
}

func (e *encoding) isIdentical(x, y value) term {
	same := e.True
	for i := range x {
		equal := e.Eq(x[i].bits, y[i].bits)
		if x[i].provenance != nil {
			equal = e.And(equal, e.Eq(x[i].provenance, y[i].provenance))
		}
		same = e.All(same, e.Eq(x[i].poison, y[i].poison), e.Or(x[i].poison, equal))
	}
	return same
}

func isOwn(o *object) bool { return o.kind == Stack && !isParameter(o.made[Source]) || o.kind == Heap }

func (s *stretch) isInitialised(g *guess, v view) term {
	at := s.anyPlace("unset")
	side := Target
	matters := s.Not(s.isOneOf(at.block, isOwn))
	if g.input != nil {
		side = g.side
		at.block = s.blockNumber(s.fixed[g.input])
		matters = s.isAlive(v.memories[side], at.block)
	}
	c := s.read(v.memories[side], at, 1, 1)
	_, varies := s.runs[side].varies(value{{bits: c.bits, poison: c.poison, provenance: c.provenance}})
	isUnset := s.And(s.Not(c.poison), s.Or(c.uninit, varies))
	if isUnset == s.False {
		return s.True
	}
	return s.Not(s.All(matters, s.isInside(at, s.bytes(1)), isUnset))
}
