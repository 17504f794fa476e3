package lower

import (
	"slices"

	"irlab/internal/ir"
)

func (l *lowerer) isPromotable(alloca *ir.Instr) bool {
	t := alloca.Elem
	if !t.IsInt() && t != ir.Ptr && (!t.IsFloat() || t == ir.PPCFP128) {
		return false
	}
	hasMarkers := false
	for _, u := range alloca.Uses() {
		switch in := u.User; {
		case in.IsSimpleAccess() && in.AccessType() == t && u.Index == len(in.Operands())-1:
		case startsLifetime(in) || endsLifetime(in):
			hasMarkers = true
		default:
			return false
		}
	}
	// A register cannot tell that it is used outside its lifetime.
	return !hasMarkers || !l.options.Checks || l.isAliveAtEveryAccess(alloca)
}

func startsLifetime(in *ir.Instr) bool { return in.CallsIntrinsic("llvm.lifetime.start") }

func endsLifetime(in *ir.Instr) bool { return in.CallsIntrinsic("llvm.lifetime.end") }

// StartsDead reports whether an alloca is dead until llvm.lifetime.start is called on it.
func StartsDead(alloca *ir.Instr) bool {
	return alloca.Op == ir.OpAlloca && slices.ContainsFunc(alloca.Uses(), func(u ir.Use) bool { return startsLifetime(u.User) })
}

// isAliveAtEveryAccess walks back from each load and store. Every path must come to a
// llvm.lifetime.start before it comes to an end or to the entry.
func (l *lowerer) isAliveAtEveryAccess(alloca *ir.Instr) bool {
	aliveAtEnd := map[*ir.Block]bool{} // for the blocks that have a marker
	var work []*ir.Block               // the blocks at whose top it must be alive
	for _, u := range ir.SortedUses(alloca) {
		b := u.User.Block()
		alive, marked := aliveAtEnd[b]
		switch {
		case u.User.IsCall():
			aliveAtEnd[b] = startsLifetime(u.User)
		case !marked:
			work = append(work, b)
		case !alive:
			return false
		}
	}
	seen := map[*ir.Block]bool{}
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if seen[b] {
			continue
		}
		seen[b] = true
		if b == alloca.Block() {
			return false
		}
		for _, pred := range l.cfg.Preds(b) {
			alive, marked := aliveAtEnd[pred]
			if !marked {
				work = append(work, pred)
			} else if !alive {
				return false
			}
		}
	}
	return true
}

func (l *lowerer) promote(alloca *ir.Instr) {
	r := l.reg(alloca.Elem).Reg
	l.fn.Regs[r].Value = alloca
	l.fn.Regs[r].Variable = true
	if l.variables == nil {
		l.variables = map[ir.Value]Reg{}
	}
	l.variables[alloca] = r
	l.unset(r)
}

func (l *lowerer) variable(r Reg) Value { return Value{Kind: InReg, Reg: r, Type: l.fn.Regs[r].Type} }

func (l *lowerer) unset(r Reg) {
	op := l.effect(Unset)
	op.Dst = r
	op.Type = l.fn.Regs[r].Type
}

// A forwarder removes most of the moves that loads and stores of variables have become. It looks
// at one block at a time.
type forwarder struct {
	regs  []Register
	state []regState
	clock int // counts operations, through all blocks
	start int // the clock when this block began
}

type regState struct {
	uses    int
	written int // the clock at the last write
	copyOf  Reg // the variable that was then moved into it, or NoReg
	unset   *Op // the Unset that last wrote it, if it has not been read since
}

// dropped marks an operation for removal.
const dropped = NumCodes

func forwardVariables(f *Func, shortenEdges bool) {
	w := forwarder{regs: f.Regs, state: make([]regState, len(f.Regs))}
	for _, b := range f.Blocks {
		w.clock++
		w.start = w.clock
		for i := range b.Ops {
			w.read(&b.Ops[i])
			w.write(&b.Ops[i])
		}
		for _, e := range b.Edges {
			for i := range e.Moves {
				w.read(&e.Moves[i])
			}
		}
	}
	for _, b := range f.Blocks {
		b.Ops = w.sweep(b.Ops)
		if shortenEdges {
			w.shortenEdge(b)
		}
	}
}

// shortenEdge lets the last result before a jump go straight into the phi that takes it.
func (w *forwarder) shortenEdge(b *Block) {
	n := len(b.Ops)
	if n < 2 || b.Ops[n-1].Code != Jump || len(b.Edges[0].Moves) != 1 {
		return
	}
	last, move := &b.Ops[n-2], b.Edges[0].Moves[0]
	if from := move.Args[0]; from.Kind == InReg && from.Reg == last.Dst && !w.regs[from.Reg].Variable && w.state[from.Reg].uses == 1 {
		last.Dst = move.Dst
		b.Edges[0].Moves = nil
	}
}

// read makes op use a variable itself in place of a copy that is still current, and counts uses.
func (w *forwarder) read(op *Op) {
	forward := func(v *Value) {
		if v.Kind != InReg {
			return
		}
		if s := w.state[v.Reg]; s.written > w.start && s.copyOf != NoReg && w.state[s.copyOf].written < s.written {
			v.Reg = s.copyOf
		}
		w.state[v.Reg].uses++
		w.state[v.Reg].unset = nil
	}
	for i := range op.Args {
		forward(&op.Args[i])
	}
	if op.Call != nil {
		forward(&op.Call.Callee)
	}
}

func (w *forwarder) write(op *Op) {
	if op.Dst == NoReg {
		return
	}
	s := &w.state[op.Dst]
	if s.unset != nil && s.written > w.start {
		s.unset.Code = dropped
	}
	w.clock++
	*s = regState{uses: s.uses, written: w.clock, copyOf: NoReg}
	if op.Code == Unset {
		s.unset = op
	} else if w.readsVariable(op) {
		s.copyOf = op.Args[0].Reg
	}
}

func (w *forwarder) readsVariable(op *Op) bool {
	return op.Code == Move && !w.regs[op.Dst].Variable && op.Args[0].Kind == InReg && w.regs[op.Args[0].Reg].Variable
}

// sweep drops the copies that nothing uses now, and lets a result go straight into its variable.
func (w *forwarder) sweep(ops []Op) []Op {
	kept := ops[:0]
	for _, op := range ops {
		if op.Code == dropped || (w.readsVariable(&op) || op.Code == SExt && !w.regs[op.Dst].Variable) && w.state[op.Dst].uses == 0 {
			continue
		}
		if n := len(kept); n > 0 && op.Code == Move && op.Args[0].Kind == InReg {
			if from := op.Args[0].Reg; kept[n-1].Dst == from && !w.regs[from].Variable && w.state[from].uses == 1 {
				kept[n-1].Dst = op.Dst
				continue
			}
		}
		kept = append(kept, op)
	}
	return slices.Clip(kept)
}
