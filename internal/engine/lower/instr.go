package lower

import "irlab/internal/ir"

// instruction lowers in, and returns the scalars of its result.
func (l *lowerer) instruction(in *ir.Instr) []Value {
	switch in.Op {
	case ir.OpPhi:
		if prev := in.Prev(); prev != nil && prev.Op != ir.OpPhi || in.Block() == l.fn.IR.Entry() {
			panic(invalid("a phi must be at the top of a block other than the entry"))
		}
		return l.phi(in)
	case ir.OpAlloca:
		return l.alloca(in)
	case ir.OpLoad:
		return l.result(in, l.load(in.Type(), in.Operand(0)))
	case ir.OpStore:
		l.store(in.Operand(0).Type(), l.values(in.Operand(0)), in.Operand(1))
	case ir.OpFence:
	case ir.OpCmpXchg:
		return l.cmpXchg(in)
	case ir.OpAtomicRMW:
		return l.atomicRMW(in)
	case ir.OpVAArg:
		if in.Type().IsAggregate() {
			panic(unsupported("va_arg of a struct or array is not supported, nor is it by LLVM"))
		}
		return l.loadFrom(in.Type(), l.op(VAArg, l.pointer(in.Operand(0))), 1)
	case ir.OpCall:
		return l.result(in, l.call(in))
	case ir.OpInvoke:
		return l.invoke(in)
	case ir.OpLandingPad:
		return l.landingPad(in)
	case ir.OpResume:
		l.resume(in)
	case ir.OpRet, ir.OpBr, ir.OpSwitch, ir.OpIndirectBr, ir.OpUnreachable:
		l.terminator(in)
	default:
		return l.operation(in)
	}
	return nil
}
