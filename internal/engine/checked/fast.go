package checked

import (
	"slices"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// fast returns the instr that does the easy case of op, or one that leaves it all to the general interpreter.
func (c *compiler) fast(op *lower.Op) instr {
	if len(op.Args) == 0 || len(op.Args) > 3 {
		return instr{}
	}
	in := instr{up: uint8(64 - lower.Bits(op.Args[0].Type)), strict: op.Flags&^ir.FlagVolatile != 0}
	words := 1
	if op.Type != nil {
		in.d = c.offset(op.Dst)
		in.mask = lower.WordMask(op.Type, 0)
		words = lower.Words(op.Type)
	}
	for _, v := range op.Args {
		words = max(words, lower.Words(v.Type))
	}
	args := op.Args
	switch code := op.Code; {
	case words > 1:
		if words == 2 && hasWideShortCut(op) {
			in.op = opWide
		}
	case code == lower.Apply:
		args = c.apply(&in, op)
	case !code.IsPure():
		in.memory(op)
	case code == lower.ICmp:
		args = in.compare(op)
	case code == lower.Index:
		args = in.index(op)
	case code == lower.FCmp || code >= lower.FAdd && code <= lower.FMA || code >= lower.FConvert:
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

func hasWideShortCut(op *lower.Op) bool {
	switch op.Code {
	case lower.Trunc, lower.ZExt, lower.SExt, lower.FCmp, lower.FAdd, lower.FSub, lower.FMul, lower.FDiv:
		return op.Flags == 0
	}
	return wideOpcodes[op.Code] != ir.OpInvalid
}

func (in *instr) memory(op *lower.Op) {
	switch op.Code {
	case lower.Load:
		in.op = accessOpcode(opLoad8, op.Type)
		in.c = uint32(max(op.N, 1) - 1)
	case lower.Store:
		in.op = accessOpcode(opStore8, op.Args[1].Type)
		in.c = uint32(max(op.N, 1) - 1)
	case lower.Copy:
		in.op = opCopy
		in.pred = uint8(op.N)
	case lower.Narrow:
		in.op = opStored
	case lower.Widen:
		in.op = opLoaded
	case lower.Fill:
		in.op = opFill
	case lower.LifeStart, lower.LifeEnd:
		in.op = opLifetime
		in.pred = uint8(bit(op.Code == lower.LifeStart))
	}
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

// The methods that return values give the arguments that the opcode wants, in its order.

func (in *instr) index(op *lower.Op) []lower.Value {
	base, index := op.Args[0], op.Args[1]
	in.up = uint8(64 - lower.Bits(index.Type))
	in.mask = op.N
	switch {
	case op.Instr != nil && (op.Instr.Op == ir.OpLoad || op.Instr.Op == ir.OpStore) && op.N == 1:
		// The later parts of a vector or a struct are in bounds like the first, and so can share the work of their access.
		in.op = opIndexInBounds
	case op.Flags == 0 && index.Kind == lower.Constant:
		in.op = opAdd
		in.mask = ^uint64(0)
		return []lower.Value{base, lower.Const(ir.I64, uint64(signed(index.Bits, in.up))*op.N)}
	case op.Flags == 0:
		in.op = opIndex
	case op.N >= maxEasyIndex:
	default:
		// To stay in bounds is to keep nusw too, and nuw if the index is not negative.
		in.op = opIndexInBounds
		if !op.Flags.Has(ir.FlagNUW) {
			in.c = maxEasyIndex / 2
		}
	}
	return op.Args
}

func (in *instr) compare(op *lower.Op) []lower.Value {
	pred, args := op.Pred, op.Args
	if pred == ir.IntUGT || pred == ir.IntUGE || pred == ir.IntSGT || pred == ir.IntSGE {
		pred = pred.Swapped()
		args = []lower.Value{args[1], args[0]}
	}
	in.mask = 0
	if pred.IsSigned() || in.strict {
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
		in.op = opLessEq
		in.pred = 1
	}
	if in.strict && in.op >= opLess {
		in.op = opLessSameSign
	} else if in.strict {
		in.op = opGeneral
	}
	return args
}

func (c *compiler) apply(in *instr, op *lower.Op) []lower.Value {
	meaning := op.Meaning()
	t := meaning.Result
	if meaning.Name == "llvm.assume" && len(op.Args) == 1 {
		in.op = opAssume
	}
	if len(meaning.Results) != 1 {
		return op.Args
	}
	in.d = c.offset(meaning.Results[0])
	in.strict = meaning.Flags&(ir.FlagNNaN|ir.FlagNInf|ir.FlagNSZ) != 0
	switch {
	case meaning.Promise() != nil:
		return in.promise(meaning.Promise(), op.Args[0])
	case meaning.Name != "llvm.fmuladd" || meaning.Constrained:
	case t == ir.Double:
		in.op = opMulAdd64
	case t == ir.Float:
		in.op = opMulAdd32
	}
	return op.Args
}

func (in *instr) promise(p *sem.Promise, v lower.Value) []lower.Value {
	const nanOrInfinite = 1 | 2 | 4 | 512
	switch t := v.Type; {
	case p.OnlyNoUndef():
		in.op = opKeep
	case t == ir.Ptr && p.Align < 1<<32 && p.Dereferenceable|p.DereferenceableOrNull < lower.MaxObject:
		in.op = opPointsTo
		in.c = uint32(max(p.Align, 1) - 1)
		in.mask = max(p.Dereferenceable, p.DereferenceableOrNull)
	case t.IsInt() && len(p.Ranges) > 0 && len(p.Ranges[0]) > 0:
		r := p.Ranges[0][0]
		differs := func(union []sem.Range) bool { return len(union) == 0 || union[0] != r }
		if !slices.ContainsFunc(p.Ranges, differs) {
			in.op = opInRange
			in.mask = lower.WordMask(t, 0)
			return []lower.Value{v, lower.Const(t, r.Low.Word(0)), lower.Const(t, r.High.Sub(r.Low).Word(0))}
		}
	case (t == ir.Float || t == ir.Double) && p.NoFPClass&^nanOrInfinite == 0:
		in.op = opFlip
		in.strict = true
	}
	return []lower.Value{v}
}

var integerOpcodes = [lower.NumCodes]opcode{
	lower.Add: opAdd, lower.Sub: opSub, lower.Mul: opMul, lower.UDiv: opUDiv, lower.SDiv: opSDiv, lower.URem: opURem, lower.SRem: opSRem,
	lower.Shl: opShl, lower.LShr: opLShr, lower.AShr: opAShr, lower.And: opAnd, lower.Or: opOr, lower.Xor: opXor,
	lower.SMin: opMin, lower.UMin: opMin, lower.SMax: opMax, lower.UMax: opMax, lower.Abs: opAbs, lower.FShl: opFunnel, lower.FShr: opFunnel,
	lower.CtPop: opCountBits, lower.Ctlz: opCountBits, lower.Cttz: opCountBits, lower.BSwap: opCountBits,
	lower.SAddOverflows: opOverflows, lower.UAddOverflows: opOverflows, lower.SSubOverflows: opOverflows,
	lower.USubOverflows: opOverflows, lower.SMulOverflows: opOverflows, lower.UMulOverflows: opOverflows,
	lower.Select: opSelect, lower.Freeze: opKeep, lower.Bitcast: opKeep, lower.ZExt: opKeep, lower.Trunc: opTrunc, lower.SExt: opSExt,
}

func (in *instr) integer(op *lower.Op) {
	in.op = integerOpcodes[op.Code]
	if in.op == opCountBits || in.op == opOverflows {
		in.pred = uint8(op.Code)
	}
	nsw, nuw := op.Flags.Has(ir.FlagNSW), op.Flags.Has(ir.FlagNUW)
	switch op.Code {
	case lower.Add, lower.Sub, lower.Mul:
		if nuw {
			in.op += opAddNoWrap - opAdd
		} else if nsw && op.Type == ir.I32 && op.Code != lower.Mul {
			in.op = opAddNSW32 + opcode(op.Code-lower.Add)
		} else if nsw {
			in.op += opAddNSW - opAdd
		}
	case lower.Shl:
		in.strict = nsw
		in.pred = uint8(bit(nuw))
	case lower.SMin, lower.SMax:
		in.mask = in.signBit()
	case lower.UMin, lower.UMax, lower.Freeze, lower.Bitcast:
		in.mask = 0
	case lower.FShr:
		in.pred = 1
	case lower.ZExt:
		in.mask = in.signBit() * bit(in.strict)
	case lower.Trunc:
		if nuw {
			in.op = opKeep
			in.mask = ^(in.mask >> bit(nsw))
		} else if nsw {
			in.op = opTruncNSW
			in.b = uint32(64 - lower.Bits(op.Type))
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
	switch op.Code {
	case lower.FAdd, lower.FSub, lower.FMul, lower.FDiv, lower.FCmp, lower.Sqrt:
		in.op = doubleOpcodes[op.Code] + (opFAdd32-opFAdd64)*opcode(bit(single))
		in.pred = uint8(op.Pred)
	case lower.FNeg, lower.FAbs:
		in.op = opFlip
		in.mask = in.signBit()
		in.pred = uint8(bit(op.Code == lower.FAbs))
	case lower.MinNum, lower.MaxNum:
		in.op = opExtreme
		in.pred = uint8(op.Code - lower.MinNum)
	case lower.Floor, lower.Ceil, lower.FTrunc, lower.Round, lower.RoundEven:
		in.op = opRound
		in.pred = uint8(op.Code)
	case lower.SIToFP, lower.UIToFP:
		in.op = opFromInt
		in.pred = uint8(bit(single))
		in.mask = 0
		// An unsigned value is easy when its top bit is clear, or when it has room for a sign.
		if op.Code == lower.UIToFP && (in.strict || in.up == 0) {
			in.mask = in.signBit()
		} else if op.Code == lower.UIToFP {
			in.up = 0
		}
	case lower.FPToSI, lower.FPToUI:
		in.op = opToInt
		in.pred = uint8(bit(single))
		in.up = uint8(64 - lower.Bits(op.Type))
		in.strict = op.Code == lower.FPToSI
	case lower.FConvert:
		if op.Type == ir.Double && single {
			in.op = opWiden
		} else if op.Type == ir.Float && !single {
			in.op = opNarrow
		}
	}
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
