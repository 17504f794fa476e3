// Package regalloc is register allocation by graph colouring, as a study: it gives each SSA value one of
// K registers, all alike, and emits no machine code. docs/regalloc.md is its manual.
//
// It is the allocator of Chaitin, "Register allocation and spilling via graph coloring" (1982), with the
// optimistic colouring and conservative coalescing of Briggs, Cooper and Torczon, "Improvements to graph
// coloring register allocation" (1994), in the order of Appel, "Modern compiler implementation", chapter 11.
//
//	graph.go    live ranges, and the interference graph
//	colour.go   simplify, coalesce, freeze and select
//	spill.go    the stores and loads for what gets no register
//	picture.go  the graph and the ranges, drawn
//	report.go   the result, for the command regalloc
//
// Only spilling edits the module. The colouring follows from the code alone, so it is found afresh
// whenever someone asks.
package regalloc

import (
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes/internal/pass"
)

const (
	countRounds    = "RegAlloc_Rounds"
	countRegisters = "RegAlloc_Registers"
	countCoalesced = "RegAlloc_Coalesced"
	countCopies    = "RegAlloc_Copies"
	countSpilled   = "RegAlloc_Spilled"
	countStores    = "RegAlloc_Stores"
	countLoads     = "RegAlloc_Loads"

	// OptionRegisters is the option that gives K.
	OptionRegisters = "registers"
	// DefaultRegisters is K if it is not given.
	DefaultRegisters = 4
	optionNoCoalesce = "no-coalesce"
)

// Pass makes one decision on one node in each step.
var Pass = &pass.Pass{
	Name:     "regalloc",
	Summary:  "colour the interference graph with K registers, and spill what does not fit",
	Counters: []string{countRounds, countRegisters, countCoalesced, countCopies, countSpilled, countStores, countLoads},
	Options: []pass.Option{
		{Name: OptionRegisters, Number: true, Help: "the machine has N registers (4)"},
		{Name: optionNoCoalesce, Help: "do not merge a phi with its operands"},
	},
	Idle: "no function has a value that needs a register",
	Run: func(c *pass.Context) {
		if c.Number(OptionRegisters, DefaultRegisters) == 0 {
			c.Fail(diag.Errorf(diag.Pos{}, "regalloc needs at least one register"))
		}
		mostRegisters := 0
		for f := range c.Funcs() {
			a := &allocator{c, f, &mostRegisters}
			for round := 1; a.round(round); {
				round++
			}
		}
	},
	Explain: explain,
}

type allocator struct {
	c             *pass.Context
	f             *ir.Func
	mostRegisters *int // that any function has used so far
}

// analyse builds the graph of a function as it stands, and colours it. Nothing is edited.
func analyse(c *pass.Context, f *ir.Func) (*colouring, *pass.Obstacle) {
	g, whyNot := build(c.CFG(f))
	if g == nil {
		return nil, &pass.Obstacle{Subject: f, Why: words.Say("%s gets no registers: %s", f, whyNot)}
	}
	return colour(g, max(c.Number(OptionRegisters, DefaultRegisters), 1), !c.Option(optionNoCoalesce)), nil
}

// round tells of one colouring, a decision at a time, and then spills. It reports whether it did,
// since the spill code has values of its own, and the graph must be built again.
func (a *allocator) round(number int) (again bool) {
	c := a.c
	k, obstacle := analyse(c, a.f)
	if obstacle != nil {
		c.Blocked(*obstacle)
		return false
	}
	if len(k.nodes) == 0 {
		return false
	}
	c.Step(a.f, words.Say("build the interference graph, round %d", number))
	c.Count(countRounds, 1)
	c.Moved(pass.Move{
		Kind: "build", What: words.Say("%s and %s", words.Count(len(k.nodes), "node"), words.Count(k.edges, "edge")),
		Why:     words.Say("two values interfere if one is live where the other is defined\n%s", k.describePressure()),
		Picture: func() view.View { return k.picture(0, k.adjacency()) },
	})

	for i, d := range k.decisions {
		c.Step(a.f, words.Say("%s %s", d.kind, d.node.value))
		c.Moved(pass.Move{
			Kind: string(d.kind), What: d.what, Why: d.why,
			Picture: func() view.View { return k.picture(i+1, nil) },
		})
	}

	spills := k.spills()
	if len(spills) == 0 {
		a.finish(k)
		return false
	}
	s := newSpiller(c, a.f)
	for _, n := range spills {
		s.spill(k, n)
	}
	return true
}

func (a *allocator) finish(k *colouring) {
	c := a.c
	used := k.registersUsed()
	copies := len(k.copiesLeft())
	c.Step(a.f, words.Say("finish"))
	c.Count(countRegisters, max(used-*a.mostRegisters, 0))
	*a.mostRegisters = max(used, *a.mostRegisters)
	c.Count(countCopies, copies)
	c.Count(countCoalesced, len(k.moves)-copies)
	c.Moved(pass.Move{
		Kind: "assign", What: words.Say("%s of the %d", words.Count(used, "register"), k.registers),
		Why:     words.Say("every node has a colour; %d of the %d phi entries need a copy from one register to another", copies, len(k.moves)),
		Picture: func() view.View { return k.picture(len(k.decisions), k.assignment()) },
	})
}

func explain(c *pass.Context, in *ir.Instr) []pass.Obstacle {
	if in.Type() == ir.Void || !c.CFG(in.Func()).Reachable(in.Block()) {
		return nil
	}
	k, obstacle := analyse(c, in.Func())
	if obstacle != nil {
		return []pass.Obstacle{*obstacle}
	}
	n := k.nodeOf[in]
	if n == nil {
		return []pass.Obstacle{{Subject: in, Why: words.Say("%s needs no register: %s", in, whyNoRegister(in))}}
	}
	o := pass.Obstacle{Subject: in}
	if register := k.register[k.find(n).index]; register == noRegister {
		o.Why = words.Say("with %s, %s is to be spilled", words.Count(k.registers, "register"), in)
		o.Cure = words.Say("%s, so try --%s=%d", k.describePressure(), OptionRegisters, max(k.pressure, k.registers+1))
	} else {
		o.Why = words.Say("with %s, %s gets %s", words.Count(k.registers, "register"), in, registerName(register))
	}
	if len(n.neighbours) == 0 {
		o.Details = append(o.Details, words.Say("it interferes with nothing"))
	} else {
		o.Details = append(o.Details, words.Say("it interferes with %s", valuesOf(n.neighbours)))
	}
	for _, d := range k.decisions {
		if k.find(d.node) == k.find(n) {
			o.Details = append(o.Details, words.Say("%s %s: %s", d.kind, d.what, d.why))
		}
	}
	return []pass.Obstacle{o}
}
