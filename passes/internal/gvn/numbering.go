package gvn

import (
	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/scalar"
)

// A numbering gives each instruction the first value that is known to equal it: its value number.
type numbering map[ir.Value]ir.Value

// mostSweeps is when numbering gives up. It needs about as many as loops are nested deep.
const mostSweeps = 16

// number is the RPO algorithm of Simpson, "Value-driven redundancy elimination" (1996), which finds
// the congruences of Alpern, Wegman and Zadeck, "Detecting equality of variables in programs" (1988).
//
// It is optimistic. On the first sweep a phi ignores its back edges, so two counters that start alike
// get one number. Each later sweep sees the numbers of the one before on those edges, and parts what
// has turned out to differ. When a sweep changes nothing, what is still together really is equal.
func number(cfg *analysis.CFG) numbering {
	n := numbering{}
	keys := scalar.NewKeys()
	for range mostSweeps {
		type expression struct {
			key   string
			flags ir.Flags
		}
		seen := map[expression]ir.Value{}
		changed := false
		for _, b := range cfg.ReversePostOrder() {
			for in := range b.Instrs() {
				if in.Type() == ir.Void {
					continue
				}
				var leader ir.Value = in
				if isPure(in) {
					// Flags count, or a phi could take on the poison of the one that it is merged with.
					e := expression{keys.Of(n.renamed(cfg, in)), in.Flags}
					if in.Op == ir.OpPhi {
						e.key += keys.OfValue(b)
					}
					if seen[e] == nil {
						seen[e] = in
					}
					leader = seen[e]
				}
				changed = changed || n[in] != leader
				n[in] = leader
			}
		}
		if !changed {
			return n
		}
	}
	return numbering{}
}

// isPure reports whether an instruction's value depends on its operands alone. That of freeze does not.
func isPure(in *ir.Instr) bool {
	switch in.Op.Info().Form {
	case ir.FormBinary, ir.FormCast, ir.FormCompare:
		return true
	}
	return in.Op == ir.OpPhi || in.Op == ir.OpGEP || in.Op == ir.OpSelect
}

// renamed returns a copy of in whose operands are value numbers. The entries of a phi are put in the
// order of its block's predecessors, and those that have no number yet are left out.
func (n numbering) renamed(cfg *analysis.CFG, in *ir.Instr) *ir.Instr {
	numberOf := func(v ir.Value) ir.Value {
		if _, ok := v.(*ir.Instr); ok {
			return n[v]
		}
		return v
	}
	operands := []ir.Value{}
	if in.Op != ir.OpPhi {
		for _, v := range in.Operands() {
			operands = append(operands, numberOf(v))
		}
		return in.Clone(operands...)
	}
	entries := map[*ir.Block]ir.Value{}
	for i := range in.NumIncoming() {
		entries[in.IncomingBlock(i)] = numberOf(in.IncomingValue(i))
	}
	for _, pred := range cfg.Preds(in.Block()) {
		if entries[pred] != nil && cfg.Reachable(pred) {
			operands = append(operands, entries[pred], pred)
		}
	}
	return in.Clone(operands...)
}

// mergePhis replaces each phi that has the number of an earlier one. What is computed from the two
// then looks alike, which the next round sees.
func mergePhis(c *pass.Context, f *ir.Func) {
	cfg := c.CFG(f)
	var n numbering
	for _, b := range cfg.ReversePostOrder() {
		if second := b.First().Next(); second == nil || second.Op != ir.OpPhi {
			continue
		}
		if n == nil {
			n = number(cfg)
		}
		for phi := range b.Phis() {
			leader, ok := n[phi].(*ir.Instr)
			if !ok || leader == phi {
				continue
			}
			c.Journal.ReplaceUses(phi, leader)
			c.Journal.Erase(phi)
			c.Count(countPhis, 1)
			c.Moved(pass.Move{
				Kind: "replace", What: words.Say("%s with %s", words.Whole(phi), leader), From: b, Instrs: []*ir.Instr{phi, leader},
				Why: words.Say("they have one value number: if they are equal so far, every edge brings them equal values"),
			})
		}
	}
}
