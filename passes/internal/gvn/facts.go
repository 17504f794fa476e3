package gvn

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

// mostUses is how many uses of a value are looked at for each edge, and how many edges a switch may have.
const mostUses = 256

// useFacts puts constants in the place of values, wherever a branch has just tested them.
func useFacts(c *pass.Context, f *ir.Func) {
	cfg := c.CFG(f)
	for _, from := range cfg.ReversePostOrder() {
		if len(from.Terminator().Operands()) > 2*mostUses {
			continue
		}
		for to := range from.Succs() {
			e := edge{c, cfg, from, to}
			for _, fact := range analysis.EdgeFacts(from, to) {
				e.replace(fact.Value, fact.Is)
				e.decideComparisons(fact)
			}
		}
	}
}

type edge struct {
	*pass.Context
	cfg      *analysis.CFG
	from, to *ir.Block
}

// usesOf returns the uses of a value in text order, unless it has too many to look at.
func usesOf(v ir.Value) []ir.Use {
	if local, ok := v.(ir.Local); ok && len(local.Uses()) <= mostUses {
		return ir.SortedUses(local)
	}
	return nil
}

// replace changes the uses of a value that can be reached only over the edge.
func (e edge) replace(v ir.Value, with *ir.Const) {
	var users []*ir.Instr
	for _, u := range usesOf(v) {
		// A phi's entry for this very edge is changed only for a condition. A number is as cheap to pass on as it is.
		isOnEdge := u.User.Op == ir.OpPhi && u.Block() == e.from && u.User.Block() == e.to && v.Type() == ir.I1
		if isOnEdge && e.from.Terminator().IsCondBr() || e.cfg.Reachable(u.Block()) && e.cfg.EdgeDominates(e.from, e.to, u.Block()) {
			e.Journal.SetOperand(u.User, u.Index, with)
			users = append(users, u.User)
		}
	}
	if users == nil {
		return
	}
	users = slices.Compact(users)
	e.Count(countFacts, 1)
	e.Moved(pass.Move{
		Kind: "replace", What: words.Say("%s with %s in %s", v, with, users), From: users[0].Block(), Instrs: users,
		Why: words.Say("every path there takes the edge from %s to %s, and on that edge it is %[3]s", e.from, e.to, with),
	})
}

// decideComparisons finds the other tests of the same value that a fact settles, as x < 5 settles x < 9.
func (e edge) decideComparisons(fact analysis.Fact) {
	known, ok := fact.Value.(*ir.Instr)
	if !ok || known.Op != ir.OpICmp {
		return
	}
	for _, u := range usesOf(known.Operand(0)) {
		if other := u.User; other.Op == ir.OpICmp && other != known {
			if result := fact.Decides(other.Pred, other.Operand(0), other.Operand(1)); result != nil {
				e.replace(other, result)
			}
		}
	}
}
