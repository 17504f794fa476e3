package simplifycfg

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// This file turns tests of one value against several constants into a switch: c == ' ' || c == '\t',
// or a chain of else ifs. The loop passes and jump threading know more of br than of switch, so it is
// an option, best left until last.

// MakeSwitches is the option that turns it on.
const MakeSwitches = "make-switches"

// mostCases keeps the time for a chain of tests from growing as its square.
const mostCases = 64

// A dispatch is a terminator, seen as a switch.
type dispatch struct {
	value     ir.Value
	otherwise *ir.Block
	cases     []ir.Value  // a constant, its block, and so on
	tests     []*ir.Instr // what it takes to compute the condition
}

func dispatchOf(end *ir.Instr) *dispatch {
	if surgery.LoopMeta(end) != nil || len(end.Operands()) > 2*mostCases {
		return nil
	}
	if end.Op == ir.OpSwitch {
		d := &dispatch{value: end.Operand(0), otherwise: end.Operand(1).(*ir.Block), cases: slices.Clone(end.Operands()[2:])}
		if frozen, ok := d.value.(*ir.Instr); ok && frozen.Op == ir.OpFreeze && len(frozen.Uses()) == 1 {
			d.value = frozen.Operand(0)
			d.tests = []*ir.Instr{frozen}
		}
		return d
	}
	if !end.IsCondBr() {
		return nil
	}
	for _, whenEqual := range []bool{true, false} {
		equal := end.Operand(1).(*ir.Block)
		unequal := end.Operand(2).(*ir.Block)
		if !whenEqual {
			equal, unequal = unequal, equal
		}
		d := &dispatch{otherwise: unequal}
		if d.gather(end.Operand(0), whenEqual, equal) {
			return d
		}
	}
	return nil
}

// gather reads a condition that is whenEqual just if one value is one of some constants.
func (d *dispatch) gather(condition ir.Value, whenEqual bool, to *ir.Block) bool {
	in, ok := condition.(*ir.Instr)
	if !ok || len(in.Uses()) > 1 || len(d.tests) > mostCases {
		return false
	}
	d.tests = append(d.tests, in)
	switch {
	case in.Op == ir.OpOr && whenEqual, in.Op == ir.OpAnd && !whenEqual:
		return d.gather(in.Operand(0), whenEqual, to) && d.gather(in.Operand(1), whenEqual, to)
	case in.Op == ir.OpSelect && whenEqual && ir.SameValue(in.Operand(1), ir.NewBool(true)): // a || b
		return d.gather(in.Operand(0), whenEqual, to) && d.gather(in.Operand(2), whenEqual, to)
	case in.Op == ir.OpSelect && !whenEqual && ir.SameValue(in.Operand(2), ir.NewBool(false)): // a && b
		return d.gather(in.Operand(0), whenEqual, to) && d.gather(in.Operand(1), whenEqual, to)
	case in.Op == ir.OpICmp && (in.Pred == ir.IntEQ && whenEqual || in.Pred == ir.IntNE && !whenEqual):
		_, isNumber := ir.IntValue(in.Operand(1))
		if !isNumber || d.value != nil && d.value != in.Operand(0) {
			return false
		}
		d.value = in.Operand(0)
		d.add(in.Operand(1), to)
		return true
	}
	return false
}

// add ignores a constant that an earlier case has taken.
func (d *dispatch) add(constant, to ir.Value) {
	if !slices.ContainsFunc(d.cases, func(v ir.Value) bool { return ir.SameValue(v, constant) }) {
		d.cases = append(d.cases, constant, to)
	}
}

// goesOn returns the dispatch of the block that d goes to otherwise, if that only tests the same value further.
func (s *simplifier) goesOn(b *ir.Block, d *dispatch) *dispatch {
	next := d.otherwise
	if _, edges := surgery.SoleEdge(next); edges > 1 || next == b || s.pinned[next] {
		return nil
	}
	further := dispatchOf(next.Terminator())
	if further == nil || further.value != d.value {
		return nil
	}
	for in := range next.Instrs() {
		if in.Op != ir.OpDebug && !in.IsTerminator() && !slices.Contains(further.tests, in) {
			return nil
		}
	}
	for to := range next.Succs() {
		if _, clash := arriving(b, next, to); clash != nil {
			return nil
		}
	}
	return further
}

func (s *simplifier) makeSwitch(b *ir.Block) bool {
	end := b.Terminator()
	if !s.c.Option(MakeSwitches) {
		return false
	}
	d := dispatchOf(end)
	if d == nil {
		return false
	}
	var absorbed []*ir.Block
	if further := s.goesOn(b, d); further != nil {
		absorbed = []*ir.Block{d.otherwise}
		d.otherwise = further.otherwise
		for pair := range slices.Chunk(further.cases, 2) {
			d.add(pair[0], pair[1])
		}
	} else if end.Op == ir.OpSwitch || len(d.cases) <= 2 {
		return false
	}

	// A comparison can be decided though some bits are undef, and a switch cannot.
	value := d.value
	if end.Op == ir.OpSwitch {
		value = end.Operand(0)
	} else if !analysis.NeverUndef(value) {
		frozen := surgery.Like(ir.NewInstr(ir.OpFreeze, value.Type(), value), end)
		s.InsertBefore(frozen, end)
		value = frozen
	}
	made := surgery.Like(ir.NewInstr(ir.OpSwitch, ir.Void, append([]ir.Value{value, d.otherwise}, d.cases...)...), end)
	oldEntries := surgery.Entries(b, nil)
	for to := range made.Succs() {
		for phi := range to.Phis() {
			v := incoming(phi, b)
			if v == nil {
				v = incoming(phi, absorbed[0])
			}
			s.AppendOperands(phi, v, b)
		}
	}
	for _, u := range oldEntries {
		s.RemoveEntry(u.User, u.Index)
	}
	s.Erase(end)
	s.Insert(made, b, nil)
	for _, next := range absorbed {
		s.revisit(slices.Collect(next.Succs())...)
		s.keepDeclares(next, made)
	}
	s.Delete(absorbed, nil)
	unused := surgery.EraseUnused(s.Journal, end.Operand(0))
	return s.moved(countBranches, pass.Move{
		Kind: "make switch", What: words.Whole(end), From: b, Instrs: append([]*ir.Instr{end, made}, unused...),
		Why: words.Say("it and the tests that follow compare one value with %d constants", len(d.cases)/2),
	})
}
