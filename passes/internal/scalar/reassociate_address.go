package scalar

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// An address is a sum too. In a loop over k, a[row + k] is (a + row)[k], and licm can hoist a + row.

// splitIndex rewrites the getelementptrs that use a sum as their last index, if that is all that
// uses it, and if one of its two terms is invariant in its loop and so are their other operands.
func splitIndex(c *pass.Context, l *analysis.Loop, sum *ir.Instr) {
	if l == nil || sum.Op != ir.OpAdd || len(sum.Uses()) == 0 {
		return
	}
	fixed, varying := sum.Operand(0), sum.Operand(1)
	if l.Defines(fixed) {
		fixed, varying = varying, fixed
	}
	// A narrower index is extended first, and the extension of a sum is not the sum of the extensions.
	canSplit := func(u ir.Use) bool {
		gep := u.User
		return gep.Op == ir.OpGEP && gep.Type().IsPtr() && l.Defines(gep) && u.Index == len(gep.Operands())-1 &&
			!slices.ContainsFunc(gep.Operands()[:u.Index], l.Defines) && sum.Type().Bits == c.Module.Layout().IndexBits(gep.Type())
	}
	if l.Defines(fixed) || !l.Defines(varying) || slices.ContainsFunc(sum.Uses(), func(u ir.Use) bool { return !canSplit(u) }) {
		return
	}
	j := c.Journal
	from := sum.Block()
	concerned := []*ir.Instr{sum}
	c.Step(sum.Func(), words.Say("reassociate the addresses that use %s", sum))
	for _, u := range ir.SortedUses(sum) {
		// The pointer in between is a new one, and may be out of bounds, so neither part is inbounds.
		gep := u.User
		first := surgery.Copies{sum: fixed}.Clone(gep, "fixed")
		first.Flags = 0
		j.InsertBefore(first, gep)
		element := ir.IndexedType(gep.Elem, gep.Operands()[1:])
		j.Apply(ir.SetOperands{Instr: gep, Values: []ir.Value{first, varying}})
		j.SetProps(gep, func(p *ir.Props) {
			p.Flags = 0
			p.Elem = element
		})
		concerned = append(concerned, gep, first)
	}
	j.Erase(sum)
	c.Count(countAddresses, 1)
	c.Moved(pass.Move{
		Kind: "reassociate", What: words.Whole(sum), From: from, Instrs: concerned,
		Why: words.Say("%s does not change in loop %s, so the address now adds it first, and %s after it", fixed, l.Header, varying),
	})
	c.EndStep()
}
