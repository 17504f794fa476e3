package lower

import "irlab/internal/ir"

func (l *lowerer) terminator(in *ir.Instr) {
	operands := in.Operands()
	switch {
	case in.Op == ir.OpUnreachable:
		l.effect(Unreachable)
	case in.Op == ir.OpRet && len(operands) == 0:
		if l.fn.Sig.Result != ir.Void {
			panic(invalid("the function must return %s", l.fn.Sig.Result))
		}
		l.effect(Return)
	case in.Op == ir.OpRet:
		l.effect(Return, l.returned(operands[0])...)
	case in.IsCondBr():
		l.terminate(Branch, l.typed(operands[0], ir.I1), operands[1:]...)
	case in.Op == ir.OpBr:
		l.terminate(Jump, nil, operands[0])
	case in.Op == ir.OpSwitch:
		args := []Value{l.value(operands[0])}
		targets := []ir.Value{operands[1]}
		for i := 2; i < len(operands); i += 2 {
			args = append(args, l.typed(operands[i], operands[0].Type())[0])
			targets = append(targets, operands[i+1])
		}
		l.terminate(Switch, args, targets...)
	default:
		l.indirectBr(in)
	}
}

func (l *lowerer) indirectBr(in *ir.Instr) {
	args := []Value{l.convert(Bitcast, ir.I64, l.pointer(in.Operand(0)))}
	elsewhere := &Block{Ops: []Op{{Code: Unreachable, Dst: NoReg, Instr: in}}}
	l.blocks = append(l.blocks, elsewhere)
	l.block.Edges = []Edge{{To: elsewhere}}
	seen := map[*ir.Block]bool{}
	var targets []ir.Value
	for b := range in.Succs() {
		if !seen[b] && b.Func() == l.fn.IR {
			seen[b] = true
			args = append(args, Const(ir.I64, blockAddress(b).Bits))
			targets = append(targets, b)
		}
	}
	l.terminate(Switch, args, targets...)
}

// terminate ends the block with an edge to each target.
func (l *lowerer) terminate(code Code, args []Value, targets ...ir.Value) {
	from := l.at
	for _, target := range targets {
		l.spent -= allowanceEach
		var edge Edge
		err := attempt(func() { edge = l.edge(target.(*ir.Block)) })
		if err != nil {
			edge = Edge{To: l.failBlock(err)}
			l.folding = 0
		}
		l.at = from
		l.block.Edges = append(l.block.Edges, edge)
	}
	l.effect(code, args...)
}

func (l *lowerer) edge(to *ir.Block) Edge {
	if to.Func() != l.fn.IR {
		panic(&Failure{Invalid: true, Message: "the block " + ir.Ref(to) + " does not exist yet", Hint: "make it with SetInsertPoint, or by typing its label"})
	}
	if to == l.fn.IR.Entry() {
		panic(invalid("no branch may lead to the entry block"))
	}
	var moves []Op
	for phi := range to.Phis() {
		l.at = phi
		dsts := l.fresh(phi)
		for i, src := range l.typed(l.incomingValue(phi), phi.Type()) {
			if src != dsts[i] {
				moves = append(moves, Op{Code: Move, Dst: dsts[i].Reg, Type: src.Type, Args: l.list(src), Instr: phi})
			}
		}
	}
	return Edge{l.blocks[to.Index()], l.inSequence(moves)}
}

// incomingValue returns what a phi takes from the block in hand. A long phi gets an index.
func (l *lowerer) incomingValue(phi *ir.Instr) (v ir.Value) {
	if phi.NumIncoming() <= 16 {
		v = phi.IncomingFrom(l.block.IR)
	} else {
		if l.incoming == nil {
			l.incoming = map[*ir.Instr]map[*ir.Block]ir.Value{}
		}
		if l.incoming[phi] == nil {
			l.incoming[phi] = map[*ir.Block]ir.Value{}
			for i := range phi.NumIncoming() {
				l.incoming[phi][phi.IncomingBlock(i)] = phi.IncomingValue(i)
			}
		}
		v = l.incoming[phi][l.block.IR]
	}
	if v == nil {
		panic(&Failure{Invalid: true, Message: "this phi has no value for the edge from " + ir.Ref(l.block.IR), Hint: "give it one with AddIncoming"})
	}
	return v
}

// inSequence orders moves that are meant to happen at once, so that no register is written before
// all have read it. A cycle is broken with a temporary.
func (l *lowerer) inSequence(moves []Op) []Op {
	if len(moves) < 2 {
		return moves
	}
	writer := make(map[Reg]int, len(moves))
	for i, m := range moves {
		writer[m.Dst] = i
	}
	source := func(i int) (int, bool) {
		j, ok := writer[moves[i].Args[0].Reg]
		return j, ok && moves[i].Args[0].Kind == InReg
	}
	const done = -1
	readers := make([]int, len(moves)) // how many of the moves still to be made read each one's Dst
	for i := range moves {
		if j, ok := source(i); ok {
			readers[j]++
		}
	}
	ordered := make([]Op, 0, len(moves))
	// release makes move i if it may, then the move that it was the last to hold up, and so on.
	release := func(i int) {
		for readers[i] == 0 {
			ordered = append(ordered, moves[i])
			readers[i] = done
			next, ok := source(i)
			if !ok {
				return
			}
			i = next
			readers[i]--
		}
	}
	for i := range moves {
		release(i)
	}
	for i := range moves {
		if readers[i] == done {
			continue
		}
		j, _ := source(i)
		temp := l.reg(moves[i].Type)
		save := moves[i]
		save.Dst = temp.Reg
		moves[i].Args = l.list(temp)
		ordered = append(ordered, save)
		readers[j]--
		release(j)
	}
	return ordered
}
