package dataflow

import (
	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// Live finds the SSA values that some path will still use.
//
// A phi reads its operand on the edge, so that is live out of its own predecessor only. The phi's
// result is defined in the block, and so is not live into it.
func Live(g *analysis.CFG) Analysis[Set] { return liveness(ssaValues(g.Func)) }

func liveness(values *numbering) Analysis[Set] {
	return GenKill{
		Direction: Backward,
		Size:      len(values.values),
		Names:     values.names(),
		Member:    values.member,
		Effect: func(in *ir.Instr) Effect {
			if in.Op == ir.OpPhi {
				return Effect{Kill: values.setOf(in)}
			}
			return Effect{Gen: values.setOf(in.Operands()...), Kill: values.setOf(in)}
		},
		Edge: func(from, to *ir.Block, live Set) Set {
			var read []ir.Value
			for phi := range to.Phis() {
				read = append(read, phi.IncomingFrom(from))
			}
			return live.Union(values.setOf(read...))
		},
		Wording: Wording{
			Member: "an SSA value", Holds: "live", Gens: "uses it", Kills: "defines it before any use",
			EdgeGens: "a phi uses it on the last edge", Boundary: "the function ends with no use of it",
		},
	}.Analysis()
}

// ssaValues numbers the parameters and the instructions that have a result, in the order of the text.
func ssaValues(f *ir.Func) *numbering {
	values := newNumbering()
	for _, p := range f.Params() {
		values.add(p)
	}
	for in := range f.Instrs() {
		if in.Type() != ir.Void {
			values.add(in)
		}
	}
	return values
}

// LiveVariables is liveness before mem2reg. It finds the allocas whose contents some path may read
// before it overwrites all of them.
func LiveVariables(g *analysis.CFG) Analysis[Set] {
	memory := newMemory(g.Func)
	allocas := newNumbering()
	var aliased []*ir.Instr
	for in := range g.Func.Instrs() {
		if in.Op != ir.OpAlloca {
			continue
		}
		allocas.add(in)
		if !memory.variables[in] {
			aliased = append(aliased, in)
		}
	}
	reads := func(in *ir.Instr) Set {
		if analysis.MemoryMode(in)&analysis.Reads == 0 {
			return Set{}
		}
		if variable := memory.variableOf(in); variable != nil {
			return allocas.setOf(variable)
		}
		var read []ir.Value
		for _, alloca := range aliased {
			if may, _ := memory.MayAccess(in, analysis.Reads, analysis.Location{Ptr: alloca, Size: analysis.Around}); may {
				read = append(read, alloca)
			}
		}
		return allocas.setOf(read...)
	}
	return GenKill{
		Direction: Backward,
		Size:      len(allocas.values),
		Names:     allocas.names(),
		Member:    allocas.member,
		Effect: func(in *ir.Instr) Effect {
			if alloca := memory.overwritten(in); alloca != nil {
				return Effect{Kill: allocas.setOf(alloca)}
			}
			return Effect{Gen: reads(in)}
		},
		Wording: Wording{
			Member: "an alloca", Holds: "live", Gens: "may read it", Kills: "leaves nothing of what it held",
			Boundary: "the function ends without reading it",
		},
	}.Analysis()
}

// LiveOut solves [Live], and returns a function that gives the values that are live at the end of a
// reachable block, in the order of the text.
func LiveOut(g *analysis.CFG) func(b *ir.Block) []ir.Value {
	numbered := ssaValues(g.Func)
	solver := solve(liveness(numbered), g)
	return func(b *ir.Block) []ir.Value {
		var live []ir.Value
		for i := range solver.Out(b).Members() {
			live = append(live, numbered.values[i])
		}
		return live
	}
}
