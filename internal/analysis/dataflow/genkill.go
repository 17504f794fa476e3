package dataflow

import (
	"slices"

	"irlab/internal/ir"
)

// An Effect is what an instruction or a block does to a set: it removes Kill, and then adds Gen.
type Effect struct{ Gen, Kill Set }

// GenKill describes an analysis whose facts are sets.
type GenKill struct {
	Direction Direction
	// Must says that a member has to hold on every path, so sets meet by intersection. Otherwise
	// one path is enough, and they meet by union.
	Must bool
	// Names has the name of each member. It is called only for facts that are shown.
	Names func() []string
	Size  int // how many members there can be
	// Member returns the number that stands for a value or an instruction.
	Member   func(v ir.Value) (i int, ok bool)
	Effect   func(in *ir.Instr) Effect
	Boundary Set
	Edge     func(from, to *ir.Block, fact Set) Set // may be nil
	Wording  Wording
}

// Analysis fills in the lattice and the transfer function.
func (p GenKill) Analysis() Analysis[Set] {
	effects := map[*ir.Block]Effect{}
	genKill := func(b *ir.Block) (gen, kill Set) {
		if _, known := effects[b]; !known {
			effects[b] = p.ofBlock(b)
		}
		return effects[b].Gen, effects[b].Kill
	}
	a := Analysis[Set]{
		Direction: p.Direction,
		Boundary:  p.Boundary,
		Meet:      Set.Union,
		Equal:     Set.Equal,
		Transfer: func(b *ir.Block, fact Set) Set {
			gen, kill := genKill(b)
			return fact.Minus(kill).Union(gen)
		},
		Words:   p.words,
		Edge:    p.Edge,
		GenKill: genKill,
		Explain: p.explain,
	}
	if p.Must {
		a.Initial = Universe(p.Size)
		a.Meet = Set.Intersect
	}
	return a
}

// instrs returns a block's instructions in the order that facts pass them.
func (p GenKill) instrs(b *ir.Block) []*ir.Instr {
	instrs := slices.DeleteFunc(slices.Collect(b.Instrs()), func(in *ir.Instr) bool { return in.Op == ir.OpDebug })
	if p.Direction == Backward {
		slices.Reverse(instrs)
	}
	return instrs
}

// ofBlock composes the effects of a block's instructions.
func (p GenKill) ofBlock(b *ir.Block) Effect {
	gen, kill := setBuilder{}, setBuilder{}
	for _, in := range p.instrs(b) {
		e := p.Effect(in)
		kill.add(e.Kill)
		gen.remove(e.Kill)
		gen.add(e.Gen)
	}
	return Effect{gen.set(), kill.set()}
}

func (p GenKill) words(fact Set) (words []string) {
	names := p.Names()
	for i := range fact.Members() {
		words = append(words, names[i])
	}
	return words
}

func (p GenKill) explain(s *Solver[Set], v ir.Value, at Point) Explanation {
	i, ok := p.Member(v)
	if !ok {
		return Explanation{Fact: Name(v) + " is not " + p.Wording.Member}
	}
	// Of a block's instructions that generate or kill it, the last that facts pass has the last word.
	decider := func(b *ir.Block) (in *ir.Instr, ok bool) {
		for _, in := range slices.Backward(p.instrs(b)) {
			if e := p.Effect(in); e.Gen.Has(i) || e.Kill.Has(i) {
				return in, true
			}
		}
		return nil, false
	}
	holds := func(fact Set) bool { return fact.Has(i) }
	return question[Set]{s, p.Names()[i], holds, decider, p.Wording}.answer(at)
}
