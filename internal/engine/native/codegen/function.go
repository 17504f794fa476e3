package codegen

import (
	"irlab/internal/engine"
	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

// A function holds the state of making one function's code.
type function struct {
	*generator
	ref    jit.Ref
	source *lower.Func // empty for a function that stands for none of the module's
	names  *cabi.Names
	regs   []jit.Ref
	blocks []jit.Ref
	saved  *savedArguments // of a variadic function
	update *update         // the atomic update in hand

	at       jit.Ref // the block being filled
	instr    *ir.Instr
	loc      jit.Ref
	place    Place
	inSource bool
}

func (g *generator) newFunction(ref jit.Ref) *function {
	f := &function{generator: g, ref: ref, source: &lower.Func{}, names: cabi.NewNames()}
	f.at = f.newBlock()
	return f
}

func (g *generator) function(s *lower.Symbol) {
	f := g.newFunction(g.symbols[s].body)
	f.source = g.Func(s)
	if f.source.IR != nil {
		f.place, f.inSource = g.places.functionPlace(f.source.IR)
		f.loc = g.location(f.place)
	}
	f.regs = make([]jit.Ref, len(f.source.Regs))
	f.receive(g.symbols[s].params)
	for _, local := range f.source.Locals {
		object := f.local(f.objectType(local), cabi.LocalName(local.Instr))
		g.t.Call("lvalue_set_alignment", object, jit.Int(max(local.Align, 1)))
		f.regs[local.Reg] = f.local(g.ctype(ir.Ptr), "_address")
		f.assign(local.Reg, g.addressOf(object))
	}
	f.blocks = make([]jit.Ref, len(f.source.Blocks))
	for i := range f.blocks {
		f.blocks[i] = f.newBlock()
	}
	f.jump(f.blocks[0])
	for i, b := range f.source.Blocks {
		f.at = f.blocks[i]
		f.fill(b)
		g.size += len(b.Ops)
		g.mostSelects = max(g.mostSelects, countSelects(b))
	}
}

func countSelects(b *lower.Block) (n int) {
	for i := range b.Ops {
		if b.Ops[i].Code == lower.Select {
			n++
		}
	}
	return n
}

// objectType returns the type of a local's memory, which a debugger can print if it is a scalar or an array of them.
func (f *function) objectType(local lower.Local) jit.Ref {
	if local.Instr != nil && local.Instr.Op == ir.OpAlloca {
		t := local.Instr.Elem
		for t.Kind == ir.ArrayKind {
			t = t.Elem
		}
		if t == ir.Ptr || t == ir.Float || t == ir.Double || t.IsInt() && cabi.IsMachineWidth(t.Bits) {
			if n := local.Size / lower.Bytes(t); n == 1 {
				return f.variableType(t)
			} else if n > 1 && n < 1<<31 {
				return f.arrayOf(f.variableType(t), n)
			}
		}
	}
	return f.bytes(local.Size)
}

func (f *function) fill(b *lower.Block) {
	for i := range b.Ops {
		op := &b.Ops[i]
		f.moveTo(op.Instr)
		if i == 0 {
			f.countSteps(b)
		}
		if cabi.FenceBefore(b, i) {
			f.asm("mfence")
		}
		if failure := cabi.Obstacle(op); failure != nil {
			f.stop(engine.FaultOf(failure))
			return
		}
		switch {
		case op.Code.IsTerminator():
			f.terminate(b, op)
		case op.Code.IsPure() && f.neverWraps(b, i):
			f.assign(op.Dst, f.signedOp(operators[op.Code], f.operand(op.Args[0]), f.operand(op.Args[1])))
		case op.Code.IsPure():
			f.assign(op.Dst, f.compute(op, f.operands(op)))
		case op.Code == lower.Call:
			f.callOp(op)
		default:
			f.effect(op)
		}
	}
}

func (f *function) register(r lower.Reg) jit.Ref {
	if f.regs[r] == 0 {
		f.regs[r] = f.local(f.variableType(f.source.Regs[r].Type), cabi.RegisterName(f.source.Regs[r]))
	}
	return f.regs[r]
}

func (f *function) assign(r lower.Reg, v value) {
	if t := f.variableType(v.t); t != f.ctype(v.t) {
		v.x = f.cast(v.x, t)
	}
	f.set(f.register(r), v.x)
}

func (f *function) operand(v lower.Value) value {
	switch v.Kind {
	case lower.InReg:
		x := f.register(v.Reg)
		if t := f.ctype(v.Type); t != f.variableType(v.Type) {
			x = f.cast(x, t)
		}
		return value{v.Type, x}
	case lower.Address:
		address := f.address(v.Symbol)
		if v.Symbol.Weak {
			address = f.hide(address) // GCC takes every symbol's address to be other than null
		}
		return f.reinterpret(f.offset(address, v.Bits), v.Type)
	case lower.Constant:
		return f.constant(v)
	}
	return f.constant(lower.Const(v.Type))
}

func (f *function) operands(op *lower.Op) []value {
	args := make([]value, len(op.Args))
	for i, arg := range op.Args {
		if f.source.IR == nil && op.Code == lower.Call && arg.Kind == lower.Constant {
			args[i] = f.argument(arg)
		} else {
			args[i] = f.operand(arg)
		}
	}
	return args
}

// compute returns the result of a pure operation.
func (f *function) compute(op *lower.Op, a []value) value {
	switch code := op.Code; {
	case code == lower.Move || code == lower.Freeze:
		return a[0]
	case code == lower.Select:
		return f.choose(f.isSet(a[0]), a[1], a[2])
	case code == lower.ICmp:
		return f.flag(f.compare(op.Pred, a[0], a[1]))
	case code == lower.Index:
		return f.index(a[0], f.scaled(f.signExtend(a[1], ir.I64), op.N))
	case code == lower.Trunc || code == lower.ZExt:
		return f.resize(a[0], op.Type)
	case code == lower.SExt:
		return f.signExtend(a[0], op.Type)
	case code == lower.Bitcast:
		return f.reinterpret(a[0], op.Type)
	case code == lower.FCmp || code >= lower.FAdd:
		return f.float(op, a)
	case code >= lower.UDiv && code <= lower.SRem && (op.Args[1].Kind != lower.Constant || op.Args[1].Bits == 0):
		f.stopIf(f.compare(ir.IntEQ, a[1], f.small(op.Type, 0)), engine.Faultf(engine.ZeroDivisor, "the divisor of this %s is zero", code))
	}
	return f.integer(op.Code, a)
}

func (f *function) scaled(index value, by uint64) value {
	if by == 1 {
		return index
	}
	return f.op(jit.Times, index, f.word(by))
}

func (f *function) terminate(b *lower.Block, op *lower.Op) {
	switch op.Code {
	case lower.Jump:
		f.follow(b.Edges[0])
	case lower.Branch:
		f.branch(f.isSet(f.operand(op.Args[0])), f.target(b.Edges[0]), f.target(b.Edges[1]))
	case lower.Switch:
		f.switchOn(op, b.Edges)
	case lower.Return:
		f.giveBack(f.operands(op))
	case lower.Trap:
		f.stop(engine.Faultf(engine.Trapped, "the program called %s", ir.Ref(op.Instr.Callee())))
	default:
		f.stop(engine.Faultf(engine.Unreachable, "the run reached an unreachable instruction"))
	}
}

// follow ends the block in hand by taking an edge. The moves count as part of the branch.
func (f *function) follow(e lower.Edge) {
	for _, move := range e.Moves {
		f.assign(move.Dst, f.operand(move.Args[0]))
	}
	f.jump(f.blocks[e.To.Index])
}

// target returns the block to go to for an edge.
func (f *function) target(e lower.Edge) jit.Ref {
	if len(e.Moves) == 0 {
		return f.blocks[e.To.Index]
	}
	from, between := f.at, f.newBlock()
	f.at = between
	f.follow(e)
	f.at = from
	return between
}

func (f *function) switchOn(op *lower.Op, edges []lower.Edge) {
	v := f.operand(op.Args[0])
	var cases jit.List
	seen := map[lower.Value]bool{}
	for i := 1; i < len(op.Args); i++ {
		if seen[op.Args[i]] {
			continue
		}
		seen[op.Args[i]] = true
		if label := f.operand(op.Args[i]); lower.Bits(v.t) <= 64 && v.t.IsInt() && op.Args[i].Kind == lower.Constant {
			cases = append(cases, f.t.Context("new_case", label.x, label.x, f.target(edges[i])))
		} else {
			next := f.newBlock()
			f.branch(f.compare(ir.IntEQ, v, label), f.target(edges[i]), next)
			f.at = next
		}
	}
	if len(cases) == 0 {
		f.follow(edges[0])
		return
	}
	f.t.Call("block_end_with_switch", f.at, f.loc, v.x, f.target(edges[0]), jit.Int(len(cases)), cases)
}
