package lower

import (
	"runtime"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// A lowerer holds the state of lowering one function. Its methods panic with a *Failure.
type lowerer struct {
	*Program
	fn        *Func
	cfg       *analysis.CFG
	locals    map[ir.Value][]Value
	variables map[ir.Value]Reg // the promoted allocas
	caught    []Value          // see caughtValues
	blocks    []*Block         // by the index of the IR block
	incoming  map[*ir.Instr]map[*ir.Block]ir.Value

	inData       bool  // it lowers an initialiser, and so can emit no code
	frameAddress Value // what llvm.frameaddress gives, once it has been asked

	block   *Block
	ops     []Op      // of the block in hand
	at      *ir.Instr // the instruction in hand
	folding int       // how deep inside constant expressions
	spare   []Value   // from which small slices are cut
}

// Func lowers a defined function, once.
func (p *Program) Func(s *Symbol) *Func {
	if s.fn == nil {
		s.fn = &Func{Symbol: s, IR: s.IR.(*ir.Func)}
		l := &lowerer{Program: p, fn: s.fn, locals: map[ir.Value][]Value{}}
		l.function()
	}
	return s.fn
}

// attempt runs a piece of lowering and returns why it failed, or nil. A module need not have been
// verified, so a missing operand or the like is a failure too.
func attempt(lower func()) (err *Failure) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Failure:
			err = r
		case runtime.Error:
			err = invalid("this is ill-formed (%v)", r)
		default:
			panic(r)
		}
	}()
	lower()
	return nil
}

func (l *lowerer) function() {
	f := l.fn.IR
	if err := attempt(l.parameters); err != nil {
		l.fn.Sig = &Signature{Result: ir.Void}
		l.fn.Params = nil
		l.at = f.Entry().First()
		l.fn.Blocks = []*Block{l.failBlock(err)}
		return
	}
	l.blocks = make([]*Block, len(f.Blocks()))
	for i, b := range f.Blocks() {
		l.blocks[i] = &Block{IR: b}
	}
	// In this order a definition comes before every use that it dominates, other than in a phi.
	l.cfg = analysis.NewCFG(f)
	for _, b := range l.cfg.ReversePostOrder() {
		l.lowerBlock(l.blocks[b.Index()])
	}
	l.keepReachable()
	if l.options.Marks {
		l.fn.Values = l.locals
	} else if len(l.variables) > 0 || l.isInterpreted() {
		forwardVariables(l.fn, l.isInterpreted())
	}
}

// isInterpreted reports whether each operation will take time of its own, and no one will look at the registers.
func (l *lowerer) isInterpreted() bool {
	return l.options.Checks && l.options.Promote && !l.options.Marks
}

func (l *lowerer) parameters() {
	f := l.fn.IR
	l.fn.Sig = l.signature(f.Sig, f.Sig.Fields, &f.Attrs, &f.Attrs)
	for _, param := range f.Params() {
		for _, v := range l.fresh(param) {
			l.fn.Params = append(l.fn.Params, v.Reg)
		}
	}
}

func (l *lowerer) lowerBlock(b *Block) {
	l.block = b
	l.ops = l.ops[:0]
	l.at = b.IR.First()
	start := 0 // where the operations of the instruction in hand begin
	err := attempt(func() {
		if b.IR == l.fn.IR.Entry() && l.options.Checks && l.at != nil {
			l.promiseParameters()
		}
		for in := range b.IR.Instrs() {
			l.at = in
			if l.options.Marks {
				l.effect(Mark)
			}
			start = len(l.ops)
			if in.Op == ir.OpDebug {
				continue
			}
			b.Steps++
			l.spent -= allowanceEach
			l.define(in, l.instruction(in))
			if n := len(l.ops); n > 0 && l.ops[n-1].Code.IsTerminator() {
				return
			}
		}
		start = len(l.ops)
		panic(&Failure{
			Invalid: true, Message: "the run fell off the end of block " + ir.Ref(b.IR) + ", which has no terminator",
			Hint: "end the block with a branch or a return",
		})
	})
	if err != nil {
		l.folding = 0
		b.Edges = nil
		l.ops = append(l.ops[:start], Op{Code: Fail, Dst: NoReg, Fail: err, Instr: l.at})
	}
	b.Ops = slices.Clone(l.ops)
}

// failBlock returns a new block that holds only a Fail.
func (l *lowerer) failBlock(err *Failure) *Block {
	b := &Block{Ops: []Op{{Code: Fail, Dst: NoReg, Fail: err, Instr: l.at}}}
	l.blocks = append(l.blocks, b)
	return b
}

// keepReachable fills Func.Blocks. It drops also what only an unwind edge or a Fail led to.
func (l *lowerer) keepReachable() {
	const reached = -1
	l.blocks[0].Index = reached
	for work := []*Block{l.blocks[0]}; len(work) > 0; {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		for _, e := range b.Edges {
			if e.To.Index != reached {
				e.To.Index = reached
				work = append(work, e.To)
			}
		}
	}
	l.fn.Blocks = slices.DeleteFunc(l.blocks, func(b *Block) bool { return b.Index != reached })
	for i, b := range l.fn.Blocks {
		b.Index = i
	}
}

// define records the scalars of a value, and names after it those registers that have no name yet.
func (l *lowerer) define(v ir.Local, values []Value) {
	if v.Type() == ir.Void {
		return
	}
	l.locals[v] = values
	for i, part := range values {
		if part.Kind == InReg && l.fn.Regs[part.Reg].Value == nil {
			l.fn.Regs[part.Reg].Value, l.fn.Regs[part.Reg].Part = v, i
		}
	}
}

// fresh gives a parameter or a phi registers of its own, unless it has them.
func (l *lowerer) fresh(v ir.Local) []Value {
	values, ok := l.locals[v]
	if !ok {
		values = l.regsFor(l.split(v.Type()))
		l.define(v, values)
	}
	return values
}

func (l *lowerer) regsFor(parts []Part) []Value {
	values := l.slice(len(parts))
	for i, part := range parts {
		values[i] = l.reg(part.Type)
	}
	return values
}

func (l *lowerer) reg(t *ir.Type) Value {
	l.spend(4 * Words(t))
	l.fn.Regs = append(l.fn.Regs, Register{Type: t})
	return Value{Kind: InReg, Type: t, Reg: Reg(len(l.fn.Regs) - 1)}
}

// local returns the address of new memory that lasts as long as the call.
func (l *lowerer) local(size, align uint64) Value {
	address := l.reg(ir.Ptr)
	l.fn.Locals = append(l.fn.Locals, Local{address.Reg, size, align, l.at})
	return address
}

// A short text can stand for very many scalars, as operations on <60000 x i8> do. So that the lowered
// form stays in proportion to the module, each instruction earns an allowance, which scalars use up.
const (
	firstAllowance = 2 << 20
	allowanceEach  = 512
)

func (l *lowerer) spend(scalars int) {
	if l.spent+scalars > firstAllowance {
		panic(unsupported("the module's vectors, aggregate values or integers are too large to run; keep large values in memory"))
	}
	l.spent += scalars
}

// slice returns n empty values, cut from a larger allocation.
func (l *lowerer) slice(n int) []Value {
	l.spend(n)
	if n > len(l.spare) {
		l.spare = make([]Value, max(n, min(8+len(l.fn.Regs), 512)))
	}
	values := l.spare[:n:n]
	l.spare = l.spare[n:]
	return values
}

func (l *lowerer) list(values ...Value) []Value {
	list := l.slice(len(values))
	copy(list, values)
	return list
}

// effect adds an operation with no result. The pointer is good until the next is added.
func (l *lowerer) effect(code Code, args ...Value) *Op {
	l.ops = append(l.ops, Op{Code: code, Dst: NoReg, Args: l.list(args...), Instr: l.at})
	return &l.ops[len(l.ops)-1]
}

// emit adds an operation with a result of type t, taking its other fields from op.
func (l *lowerer) emit(op Op, t *ir.Type, args ...Value) Value {
	if l.folding > 0 {
		op.Type = t
		op.Args = l.list(args...)
		if v, ok := fold(op); ok {
			return v
		}
	}
	return l.emitNow(op, t, args...)
}

// emitNow is like emit, but does not fold even in a constant expression.
func (l *lowerer) emitNow(op Op, t *ir.Type, args ...Value) Value {
	result := l.reg(t)
	op.Type = t
	op.Args = l.list(args...)
	op.Instr = l.at
	op.Dst = result.Reg
	l.ops = append(l.ops, op)
	return result
}

// op adds an operation whose result has the type of its first argument.
func (l *lowerer) op(code Code, args ...Value) Value {
	return l.emit(Op{Code: code}, args[0].Type, args...)
}

func (l *lowerer) convert(code Code, to *ir.Type, v Value) Value {
	if v.Type == to {
		return v
	}
	if v.Kind == Address && code == Bitcast && !to.IsFloat() {
		v.Type = to
		return v
	}
	expect(code != Bitcast || Bits(to) == Bits(v.Type))
	return l.emit(Op{Code: code}, to, v)
}

// resize truncates an integer, or extends it by code.
func (l *lowerer) resize(code Code, to *ir.Type, v Value) Value {
	if Bits(to) < Bits(v.Type) {
		code = Trunc
	}
	if v.Kind == Constant && code != SExt && Words(v.Type) == 1 {
		return Const(to, v.Bits)
	}
	return l.convert(code, to, v)
}

func (l *lowerer) compare(pred ir.Predicate, a, b Value) Value {
	expect(a.Type == b.Type)
	code := ICmp
	if pred.Opcode() == ir.OpFCmp {
		code = FCmp
	}
	return l.emit(Op{Code: code, Pred: pred}, ir.I1, a, b)
}

func (l *lowerer) choose(cond, a, b Value) Value {
	expect(cond.Type == ir.I1 && a.Type == b.Type)
	if cond.Kind == Constant {
		return [2]Value{b, a}[cond.Bits&1]
	}
	return l.emit(Op{Code: Select}, a.Type, cond, a, b)
}
