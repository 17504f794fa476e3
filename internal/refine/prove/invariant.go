package prove

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/sem"
)

// This file makes the guesses for a cut, tests them on a state, and builds a state of which they are true.
//
// The state is built from the target's: its values and its memory are variables, and the source's are
// defined in terms of them. Both versions then compute with the same terms, and most of what is to be
// shown is plain without a solver.

// A cell is a scalar in memory that the two versions may hold differently while a loop runs,
// because one of them keeps it in a value. Everywhere else their memories must agree.
type cell struct {
	side    Side // whose address it is
	address ir.Value
	typ     *ir.Type
	store   *ir.Instr // the target's, after the loop; nil if the cell is an alloca that only the source has
}

// A guess is something that may be true whenever the versions are at a cut.
type guess struct {
	kind    guessKind
	side    Side
	input   *ir.Instr
	cell    *cell
	twin    ir.Value   // of the target's
	roots   []ir.Value // of the target's
	dropped bool
}

type guessKind uint8

const (
	refinedBy   guessKind = iota // the source's input or cell is refined by twin
	cellsAgree                   // the source's cell is refined by the target's
	canStore                     // the target may store to the cell
	repeatable                   // input, a load or a pure call, would give the same again
	notUndef                     // the target's input does not depend on undef
	notPoison                    // nor is it poison
	basedOn                      // it has the provenance of one of the roots
	isPublic                     // it has one that other code could have given it
	initialised                  // no byte of input, an allocation, depends on undef; with no input, no byte from outside
	alive                        // input, an allocation, is alive
)

// makeGuesses fills in a cut. With byName it guesses only what names and addresses make likely, and otherwise all that types allow.
func (in *induction) makeGuesses(c *cut, byName bool) {
	in.findLive(c, Target)
	in.findCells(c, byName)
	in.findLive(c, Source)
	twinned := in.guessTwins(c, byName)
	in.guessCells(c, byName, twinned)
	for _, input := range c.inputs[Target] {
		if in.isMadeOnce(input) || isRecomputed(Target, input) {
			continue
		}
		c.guess(guess{kind: notUndef, input: input})
		if canRepeat(input) && (twinned[input] == nil || in.depth(twinned[input]) != in.depth(input)) {
			c.guess(guess{kind: repeatable, side: Target, input: input})
		}
		if !byName || sem.ResultPromise(input).NoUndef {
			c.guess(guess{kind: notPoison, input: input})
		}
		if input.Type().IsPtr() {
			c.guess(guess{kind: isPublic, input: input})
			if roots := in.rootsOf(c, input); roots != nil {
				c.guess(guess{kind: basedOn, input: input, roots: roots})
			}
		}
	}
	in.guessObjects(c)
}

func (c *cut) guess(g guess) { c.guesses = append(c.guesses, &g) }

// depth returns how many loops are around an instruction.
func (in *induction) depth(instr *ir.Instr) (n int) {
	for l := in.shapeOf(instr.Func()).loops.Of(instr.Block()); l != nil; l = l.Parent {
		n++
	}
	return n
}

// candidates returns the values of one type that the target has at a cut.
func (c *cut) candidates(t *ir.Type) []ir.Value {
	all := slices.Clone(c.live[Target])
	for _, input := range c.inputs[Target] {
		if !slices.Contains(all, ir.Value(input)) {
			all = append(all, input)
		}
	}
	return filtered(all, func(v ir.Value) bool { return v.Type().String() == t.String() })
}

// guessTwins guesses what each of the source's inputs is in the target. It returns the target's
// inputs that are plainly one of the source's, each with that one.
func (in *induction) guessTwins(c *cut, byName bool) map[ir.Value]*ir.Instr {
	twinned := map[ir.Value]*ir.Instr{}
	for _, input := range c.inputs[Source] {
		twins := c.candidates(input.Type())
		twin := twinAmong(c.inputs[Target], input)
		switch {
		case byName && twin != nil:
			twins = []ir.Value{twin}
			twinned[twin] = input
		case canRepeat(input):
			c.guess(guess{kind: repeatable, side: Source, input: input})
			if byName && input.Op == ir.OpLoad {
				twins = in.heldAt(c, input.Address(), twins)
			}
		}
		for _, twin := range twins {
			c.guess(guess{kind: refinedBy, input: input, twin: twin})
		}
	}
	return twinned
}

// heldAt picks the values that the target has loaded from an address of the source's, or keeps for a cell there.
func (in *induction) heldAt(c *cut, address ir.Value, values []ir.Value) []ir.Value {
	isThere := func(other ir.Value) bool { return in.spelling(other) == in.spelling(address) }
	kept := map[ir.Value]bool{}
	for _, each := range c.cells {
		if each.store != nil && isThere(each.address) {
			maps.Copy(kept, in.webOf(each))
		}
	}
	return filtered(values, func(v ir.Value) bool {
		load, ok := v.(*ir.Instr)
		return kept[v] || ok && load.Op == ir.OpLoad && isThere(load.Address())
	})
}

// guessCells guesses what the source has in each cell.
func (in *induction) guessCells(c *cut, byName bool, twinned map[ir.Value]*ir.Instr) {
	for _, each := range c.cells {
		twins := c.candidates(each.typ)
		switch {
		case each.store == nil:
			twins = filtered(twins, func(v ir.Value) bool { return twinned[v] == nil })
			if byName {
				twins = in.likelyContents(c, each, twins)
			}
		case byName:
			web := in.webOf(each)
			twins = filtered(twins, func(v ir.Value) bool { return web[v] })
		}
		if each.store != nil && ir.IsConstant(each.store.Operand(0)) {
			twins = append(twins, each.store.Operand(0))
		}
		for _, twin := range twins {
			c.guess(guess{kind: refinedBy, cell: each, twin: twin})
		}
		if each.store != nil {
			c.guess(guess{kind: cellsAgree, cell: each})
			c.guess(guess{kind: canStore, cell: each})
		}
	}
}

// likelyContents picks the value that has taken the place of a variable, as mem2reg leaves it: the
// header's phi that is named for the variable, or the parameter that is all that it is ever given.
func (in *induction) likelyContents(c *cut, variable *cell, values []ir.Value) []ir.Value {
	alloca := variable.address.(*ir.Instr)
	isItsPhi := func(v ir.Value) bool {
		phi, ok := v.(*ir.Instr)
		if !ok || phi.Op != ir.OpPhi || phi.Block() != c.loops[Target].Header {
			return false
		}
		number, isNamed := strings.CutPrefix(phi.Name(), alloca.Name()+".")
		return isNamed && strings.Trim(number, "0123456789") == ""
	}
	if slices.ContainsFunc(values, isItsPhi) {
		return filtered(values, isItsPhi)
	}
	writes := filtered(alloca.Uses(), func(u ir.Use) bool { return u.User.Op != ir.OpLoad && u.User.Op != ir.OpDebug })
	if len(writes) != 1 || writes[0].User.Op != ir.OpStore {
		return values
	}
	param, ok := writes[0].User.Operand(0).(*ir.Param)
	if !ok {
		return values
	}
	own := ir.Value(in.funcs[Target].Params()[param.Index()])
	return filtered(values, func(v ir.Value) bool { return v == own })
}

// guessObjects guesses that memory is alive and has been written.
func (in *induction) guessObjects(c *cut) {
	c.guess(guess{kind: initialised})
	for side, f := range in.funcs {
		for instr := range f.Instrs() {
			if !in.isMadeOnce(instr) || Side(side) == Source && !in.isOnlyInSource(instr) {
				continue
			}
			c.guess(guess{kind: initialised, side: Side(side), input: instr})
			if hasLifetime(instr) {
				c.guess(guess{kind: alive, side: Side(side), input: instr})
			}
		}
	}
}

// isMadeOnce reports whether an instruction is an alloca or a malloc that is in no loop.
func (in *induction) isMadeOnce(instr *ir.Instr) bool {
	s := in.shapeOf(instr.Func())
	return isAllocation(instr) && s.Reachable(instr.Block()) && s.loops.Of(instr.Block()) == nil
}

// webOf returns the values that the target stores to a cell, and those that phis join with them.
func (in *induction) webOf(c *cell) map[ir.Value]bool {
	web := map[ir.Value]bool{}
	var join func(v ir.Value)
	join = func(v ir.Value) {
		local, ok := v.(ir.Local)
		if !ok || web[v] || v.Type() != c.typ {
			return
		}
		web[v] = true
		if phi, ok := v.(*ir.Instr); ok && phi.Op == ir.OpPhi && in.isNew(phi) {
			for _, operand := range phi.Operands() {
				join(operand)
			}
		}
		for _, u := range local.Uses() {
			if u.User.Op == ir.OpPhi && in.isNew(u.User) {
				join(u.User)
			}
		}
	}
	for instr := range in.funcs[Target].Instrs() {
		if instr.Op == ir.OpStore && ir.SameValue(instr.Address(), c.address) {
			join(instr.Operand(0))
		}
		if instr.Op == ir.OpLoad && ir.SameValue(instr.Address(), c.address) && in.isNew(instr) {
			join(instr)
		}
	}
	return web
}

// isNew reports whether an instruction of the target's has no namesake in the source.
func (in *induction) isNew(instr *ir.Instr) bool {
	return instr.Name() == "" || in.funcs[Source].Lookup(instr.Name()) == nil
}

// twinAmong returns the target's input that has the name of one of the source's. One with no name
// is known by its place among those like it, unless it is a load, which is likely to have moved.
func twinAmong(inputs []*ir.Instr, input *ir.Instr) *ir.Instr {
	if input.Name() == "" && input.Op == ir.OpLoad {
		return nil
	}
	wanted := nameOf(input)
	for _, other := range inputs {
		if other.Op == input.Op && other.Type().String() == input.Type().String() && nameOf(other) == wanted {
			return other
		}
	}
	return nil
}

// nameOf returns an instruction's name, or else its place among those like it, which does not change when others are renumbered.
func nameOf(in *ir.Instr) string {
	if in.Name() != "" {
		return in.Name()
	}
	place, count := 0, 0
	for other := range in.Func().Instrs() {
		if other == in {
			place = count
		}
		if other.Name() == "" && other.Op == in.Op && other.Type() == in.Type() {
			count++
		}
	}
	return fmt.Sprint(place, " of ", count)
}

// mostRoots bounds the pointers that another may be guessed to be based on.
const mostRoots = 4

// rootsOf returns the pointers that a phi is derived from, if the target has them all at the cut.
func (in *induction) rootsOf(c *cut, phi *ir.Instr) (roots []ir.Value) {
	seen := map[ir.Value]bool{}
	var walk func(v ir.Value)
	walk = func(v ir.Value) {
		if seen[v] {
			return
		}
		seen[v] = true
		instr, _ := v.(*ir.Instr)
		switch {
		case instr == nil || instr.Op != ir.OpPhi && instr.Op != ir.OpGEP && instr.Op != ir.OpSelect:
			roots = append(roots, v)
		case instr.Op == ir.OpGEP:
			walk(instr.Operand(0))
		default:
			for _, operand := range instr.Operands() {
				if operand.Type().IsPtr() {
					walk(operand)
				}
			}
		}
	}
	walk(phi)
	isMissing := func(v ir.Value) bool {
		instr, ok := v.(*ir.Instr)
		if !ok {
			return false
		}
		isEarlier := instr.Block() != phi.Block() && in.shapeOf(in.funcs[Target]).Dominates(instr.Block(), phi.Block())
		return !isEarlier || isInput(instr) && !slices.Contains(c.inputs[Target], instr)
	}
	if len(roots) > mostRoots || slices.ContainsFunc(roots, isMissing) {
		return nil
	}
	return roots
}

// isAvailable reports whether a value has been computed on every way to a header.
func (in *induction) isAvailable(c *cut, side Side, v ir.Value) bool {
	instr, ok := v.(*ir.Instr)
	if !ok {
		return true
	}
	s, header := in.shapeOf(in.funcs[side]), c.loops[side].Header
	if instr.Op == ir.OpInvoke {
		normal, _ := destinations(instr)
		return len(s.Preds(normal)) == 1 && s.Dominates(normal, header)
	}
	return instr.Block() != header && s.Dominates(instr.Block(), header)
}

// spelling describes how an address is computed, in a way that does not change when values are
// renumbered, or when a constant offset is written otherwise.
func (p *problem) spelling(address ir.Value) string {
	const mostDepth = 3
	var spell func(v ir.Value, depth int) string
	spell = func(v ir.Value, depth int) string {
		instr, ok := v.(*ir.Instr)
		switch {
		case !ok:
			return asm.Operand(v)
		case instr.Op == ir.OpAlloca:
			return "alloca " + nameOf(instr)
		case instr.Name() != "" || depth == mostDepth || instr.Op == ir.OpPhi:
			return instr.Op.String() + " " + instr.Name()
		}
		return fmt.Sprint(instr.Op, each(instr.Operands(), func(operand ir.Value) string { return spell(operand, depth+1) }))
	}
	total := int64(0)
	for {
		gep, _ := address.(*ir.Instr)
		if c, ok := address.(*ir.Const); ok {
			gep = c.Expr
		}
		if gep == nil || gep.Op != ir.OpGEP {
			break
		}
		offset, variable := p.layout.GEPOffset(gep)
		if variable != nil || gep.Block() != nil && !p.shapeOf(gep.Func()).Reachable(gep.Block()) { // there it may be its own operand
			break
		}
		total += offset
		address = gep.Operand(0)
	}
	return fmt.Sprint(spell(address, 0), "+", total)
}

// countStores counts a loop's stores of one type to an address that is spelled in one way, or with "" to any.
func (p *problem) countStores(l *analysis.Loop, t *ir.Type, address string) (n int) {
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			if in.Op == ir.OpStore && in.AccessType() == t && (address == "" || p.spelling(in.Address()) == address) {
				n++
			}
		}
	}
	return n
}

func (in *induction) findCells(c *cut, byName bool) {
	isScalar := func(t *ir.Type) bool {
		return isModelled(t) && !t.IsAggregate() && (!t.IsVector() || t.Elem.Bits%8 == 0 && !t.Elem.IsPtr())
	}
	// Stores may have sunk out of this loop, or out of one around it.
	hasSunk := func(store *ir.Instr) bool {
		address := ""
		if byName {
			address = in.spelling(store.Address())
		}
		for x, y := c.loops[Source], c.loops[Target]; x != nil && !y.Contains(store.Block()); x, y = x.Parent, y.Parent {
			if in.countStores(x, store.AccessType(), address) != in.countStores(y, store.AccessType(), address) {
				return true
			}
		}
		return false
	}
	for instr := range in.funcs[Target].Instrs() {
		if instr.Op != ir.OpStore || !instr.IsSimpleAccess() || in.isAvailable(c, Target, instr) || !hasSunk(instr) {
			continue
		}
		isKnown := func(other *cell) bool {
			return ir.SameValue(other.address, instr.Address()) && other.typ == instr.AccessType()
		}
		if isScalar(instr.AccessType()) && in.isAvailable(c, Target, instr.Address()) && !slices.ContainsFunc(c.cells, isKnown) {
			c.cells = append(c.cells, &cell{Target, instr.Address(), instr.AccessType(), instr})
		}
	}
	// A variable may have left memory for good. Which allocas have no twin is known once the objects are made.
	for instr := range in.funcs[Source].Entry().Instrs() {
		if instr.Op == ir.OpAlloca && isScalar(instr.Elem) && in.isOnlyInSource(instr) {
			c.cells = append(c.cells, &cell{Source, instr, instr.Elem, nil})
		}
	}
}

func (in *induction) isOnlyInSource(alloca *ir.Instr) bool {
	if in.objects == nil {
		s := &stretch{encoding: in.newEncoding(in.ctx, method{inductive: true})}
		s.fixObjects(s.runs[Source])
		s.fixObjects(s.runs[Target])
		in.objects = s.fixed
	}
	return in.objects[alloca] != nil && !in.objects[alloca].isShared()
}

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

// standing returns the guesses that have not been dropped, and pass a test.
func (c *cut) standing(test func(*guess) bool) (found []*guess) {
	for _, g := range c.guesses {
		if !g.dropped && test(g) {
			found = append(found, g)
		}
	}
	return found
}

func (c *cut) says(kind guessKind, input *ir.Instr) bool {
	return slices.ContainsFunc(c.guesses, func(g *guess) bool { return !g.dropped && g.kind == kind && g.input == input })
}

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
