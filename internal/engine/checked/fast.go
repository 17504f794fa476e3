package checked

import (
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// fast returns the instr that does the easy case of op, or one that leaves it all to the general interpreter.
func (c *compiler) fast(op *lower.Op) instr {
	if len(op.Args) == 0 || op.Type != nil && lower.Words(op.Type) > 1 {
		return instr{}
	}
	for _, v := range op.Args {
		if lower.Words(v.Type) > 1 {
			return instr{}
		}
	}
	in := instr{up: uint8(64 - lower.Bits(op.Args[0].Type)), strict: op.Flags&ir.PoisonFlags != 0}
	if op.Type != nil {
		in.d, in.mask = c.offset(op.Dst), lower.WordMask(op.Type, 0)
	}
	args := op.Args
	switch code := op.Code; {
	case code == lower.Load:
		in.op = accessOpcode(opLoad8, op.Type)
	case code == lower.Store:
		in.op = accessOpcode(opStore8, args[1].Type)
	case code == lower.Copy:
		in.op, in.pred = opCopy, uint8(op.N)
	case code == lower.Fill:
		in.op = opFill
	case code == lower.LifeStart || code == lower.LifeEnd:
		in.op, in.pred = opLifetime, uint8(bit(code == lower.LifeStart))
	case code == lower.ICmp:
		args = in.compare(op)
	case code == lower.Index && args[1].Kind == lower.Constant && args[1].Type == ir.I64:
		in.op, args = opAdd, []lower.Value{args[0], lower.Const(ir.I64, args[1].Bits*op.N)}
	case code == lower.FCmp || code >= lower.FAdd && code <= lower.FMA || code >= lower.FConvert && code <= lower.SIToFP:
		in.float(op)
	default:
		in.integer(op)
	}
	if in.op == opGeneral {
		return instr{}
	}
	for i, field := range []*uint32{&in.a, &in.b, &in.c}[:len(args)] {
		*field = c.operand(op, args[i])
	}
	return in
}

func accessOpcode(first opcode, t *ir.Type) opcode {
	switch lower.Bits(t) {
	case 1, 8:
		return first
	case 16:
		return first + 1
	case 32:
		return first + 2
	case 64:
		return first + 3
	}
	return opGeneral
}

func (in *instr) signBit() uint64 { return 1 << 63 >> in.up }

// compare sets up an icmp, and returns its arguments in the order that the opcode wants.
func (in *instr) compare(op *lower.Op) []lower.Value {
	pred, args := op.Pred, op.Args
	if pred == ir.IntUGT || pred == ir.IntUGE || pred == ir.IntSGT || pred == ir.IntSGE {
		pred, args = pred.Swapped(), []lower.Value{args[1], args[0]}
	}
	if in.mask = 0; pred.IsSigned() || in.strict {
		in.mask = in.signBit()
	}
	switch pred {
	case ir.IntEQ:
		in.op = opEq
	case ir.IntNE:
		in.op = opNe
	case ir.IntULT, ir.IntSLT:
		in.op = opLess
	default:
		in.op, in.pred = opLessEq, 1
	}
	if in.strict && in.op >= opLess {
		in.op = opLessSameSign
	} else if in.strict {
		in.op = opGeneral
	}
	return args
}

var integerOpcodes = [lower.NumCodes]opcode{
	lower.Add: opAdd, lower.Sub: opSub, lower.Mul: opMul, lower.UDiv: opUDiv, lower.SDiv: opSDiv, lower.URem: opURem, lower.SRem: opSRem,
	lower.Shl: opShl, lower.LShr: opLShr, lower.AShr: opAShr, lower.And: opAnd, lower.Or: opOr, lower.Xor: opXor,
	lower.SMin: opMin, lower.UMin: opMin, lower.SMax: opMax, lower.UMax: opMax, lower.Abs: opAbs, lower.FShl: opFunnel, lower.FShr: opFunnel,
	lower.Select: opSelect, lower.Freeze: opKeep, lower.Bitcast: opKeep, lower.ZExt: opKeep, lower.Trunc: opTrunc, lower.SExt: opSExt,
	lower.Index: opIndex,
}

func (in *instr) integer(op *lower.Op) {
	in.op = integerOpcodes[op.Code]
	nsw, nuw := op.Flags.Has(ir.FlagNSW), op.Flags.Has(ir.FlagNUW)
	switch op.Code {
	case lower.Add, lower.Sub, lower.Mul:
		if nuw {
			in.op += opAddNoWrap - opAdd
		} else if nsw {
			in.op += opAddNSW - opAdd
		}
	case lower.Shl:
		in.strict, in.pred = nsw, uint8(bit(nuw))
	case lower.SMin, lower.SMax:
		in.mask = in.signBit()
	case lower.UMin, lower.UMax, lower.Freeze, lower.Bitcast:
		in.mask = 0
	case lower.FShr:
		in.pred = 1
	case lower.ZExt:
		in.mask = in.signBit() * bit(in.strict)
	case lower.Index:
		in.up, in.mask = uint8(64-lower.Bits(op.Args[1].Type)), op.N
	case lower.Trunc:
		if nuw {
			in.op, in.mask = opKeep, ^(in.mask >> bit(nsw))
		} else if nsw {
			in.op, in.b = opTruncNSW, uint32(64-lower.Bits(op.Type))
		}
	}
}

var doubleOpcodes = [lower.NumCodes]opcode{
	lower.FAdd: opFAdd64, lower.FSub: opFSub64, lower.FMul: opFMul64, lower.FDiv: opFDiv64, lower.FCmp: opFCmp64, lower.Sqrt: opSqrt64,
}

func (in *instr) float(op *lower.Op) {
	t := op.Args[0].Type
	if !t.IsFloat() {
		t = op.Type
	}
	single := t == ir.Float
	if !single && t != ir.Double {
		return
	}
	if in.op = doubleOpcodes[op.Code]; in.op != opGeneral {
		in.op += (opFAdd32 - opFAdd64) * opcode(bit(single))
		in.pred = uint8(op.Pred)
		return
	}
	in.pred = uint8(bit(single))
	switch op.Code {
	case lower.FNeg:
		in.op, in.mask = opFlip, in.signBit()
	case lower.FAbs:
		in.op, in.mask = opTrunc, in.mask>>1
	case lower.SIToFP, lower.UIToFP:
		// An unsigned value is easy when its top bit is clear, or when it has room for a sign.
		if in.op, in.mask = opFromInt, 0; op.Code == lower.UIToFP && (in.strict || in.up == 0) {
			in.mask = in.signBit()
		} else if op.Code == lower.UIToFP {
			in.up = 0
		}
	case lower.FPToSI, lower.FPToUI:
		in.op, in.up, in.strict = opToInt, uint8(64-lower.Bits(op.Type)), op.Code == lower.FPToSI
	case lower.FConvert:
		if op.Type == ir.Double && single {
			in.op = opWiden
		} else if op.Type == ir.Float && !single {
			in.op = opNarrow
		}
	}
	if op.Flags&(ir.FlagNNaN|ir.FlagNInf) != 0 {
		in.op = opGeneral
	}
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
