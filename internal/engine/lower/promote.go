package lower

import (
	"slices"

	"irlab/internal/ir"
)

func isPromotable(alloca *ir.Instr) bool {
	t := alloca.Elem
	if !t.IsInt() && t != ir.Ptr && (!t.IsFloat() || t == ir.PPCFP128) {
		return false
	}
	for _, u := range alloca.Uses() {
		switch in := u.User; {
		case in.IsSimpleAccess() && in.AccessType() == t && u.Index == len(in.Operands())-1:
		case in.CallsIntrinsic("llvm.lifetime.start") || in.CallsIntrinsic("llvm.lifetime.end"):
		default:
			return false
		}
	}
	return true
}

func (l *lowerer) promote(alloca *ir.Instr) {
	r := l.reg(alloca.Elem).Reg
	l.fn.Regs[r].Value, l.fn.Regs[r].Variable = alloca, true
	if l.variables == nil {
		l.variables = map[ir.Value]Reg{}
	}
	l.variables[alloca] = r
	l.unset(r)
}

func (l *lowerer) variable(r Reg) Value { return Value{Kind: InReg, Reg: r, Type: l.fn.Regs[r].Type} }

func (l *lowerer) unset(r Reg) {
	op := l.effect(Unset)
	op.Dst, op.Type = r, l.fn.Regs[r].Type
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

func forwardVariables(f *Func) {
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
	s.written, s.copyOf, s.unset = w.clock, NoReg, nil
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
		if op.Code == dropped || w.readsVariable(&op) && w.state[op.Dst].uses == 0 {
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
