package prove

import (
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file finds the cells of a cut.

// A cell is a scalar in memory that the two versions may hold differently while a loop runs,
// because one of them keeps it in a value. Everywhere else their memories must agree.
type cell struct {
	side    Side // whose address it is
	address ir.Value
	typ     *ir.Type
	store   *ir.Instr // the target's, after the loop; nil if the cell is an alloca that only the source has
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
