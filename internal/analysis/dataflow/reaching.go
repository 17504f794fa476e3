package dataflow

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// Reaching finds the definitions that some path brings to a point.
//
// A definition is an SSA value, or an instruction that may write memory. Only a store can be killed,
// by another that is sure to write the same bytes.
func Reaching(g *analysis.CFG) Analysis[Set] {
	memory := newMemory(g.Func)
	definitions := newNumbering()
	for _, p := range g.Func.Params() {
		if !memory.isTemporary(p) {
			definitions.add(p)
		}
	}
	arguments := Universe(len(definitions.values))

	storesTo := map[cell][]ir.Value{}
	for in := range g.Func.Instrs() {
		writes := analysis.MemoryMode(in)&analysis.Writes != 0 && !analysis.IsLifetimeMarker(in)
		if writes || in.Type() != ir.Void && !memory.isTemporary(in) {
			definitions.add(in)
		}
		if in.Op != ir.OpStore {
			continue
		}
		if c, ok := memory.cellOf(in); ok {
			storesTo[c] = append(storesTo[c], in)
		}
	}
	kills := map[ir.Value]Set{}
	for _, stores := range storesTo {
		rivals := definitions.setOf(stores...)
		for _, store := range stores {
			kills[store] = rivals
		}
	}
	return GenKill{
		Direction: Forward,
		Size:      len(definitions.values),
		Names:     definitions.names(),
		Member:    definitions.member,
		Boundary:  arguments,
		Effect:    func(in *ir.Instr) Effect { return Effect{Gen: definitions.setOf(in), Kill: kills[in]} },
		Wording: Wording{
			Member: "among the definitions that are followed", Holds: "a reaching definition", Gens: "makes it", Kills: "overwrites it",
			Boundary: "it has not been made since the entry", BoundaryGens: "it comes in as an argument",
		},
	}.Analysis()
}

// isTemporary reports whether a value is mere plumbing, in code that keeps its variables in allocas:
// an address of one, or a value that never leaves its block. They would bury the stores.
func (m memory) isTemporary(v ir.Local) bool {
	if len(m.variables) == 0 {
		return false
	}
	home := v.Func().Entry()
	if in, ok := v.(*ir.Instr); ok {
		if in.Op == ir.OpAlloca {
			return true
		}
		home = in.Block()
	}
	return !slices.ContainsFunc(v.Uses(), func(u ir.Use) bool { return u.User.Block() != home || u.User.Op == ir.OpPhi })
}
