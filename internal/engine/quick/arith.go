package quick

import (
	"slices"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// pure translates a pure operation. What WebAssembly lacks and is rare goes to a lower.Evaluator.
func (t *translator) pure(op *lower.Op) {
	switch code := op.Code; {
	case code == lower.Index:
		t.index(op)
		return
	case code == lower.Move || code == lower.Freeze:
		t.pushOnce(op.Args[0])
	case code == lower.Select:
		for i := range lower.Words(op.Type) {
			t.choice(op.Args[1], op.Args[2], i, func() { t.push(op.Args[0]) })
		}
	case isWide(op.Type) || isWide(op.Args[0].Type):
		if !t.wide(op) {
			t.eval(op)
		}
	case code == lower.Bitcast:
		t.pushOnce(op.Args[0])
		t.reinterpret(wasmType(op.Args[0].Type), wasmType(op.Type))
	case op.Type.IsFloat() || op.Args[0].Type.IsFloat():
		if !t.float(op) {
			t.eval(op)
		}
	case !t.integer(op):
		t.eval(op)
	}
	t.pop(op.Dst)
}

// choice pushes word i of a if the condition holds, and otherwise of b. Floats are chosen as integers,
// because wazero 1.12 gets a select of floats wrong on x86-64 when it has run out of registers.
func (t *translator) choice(a, b lower.Value, i int, condition func()) {
	vt := wasmType(a.Type)
	bits := vt
	switch vt {
	case f32:
		bits = i32
	case f64:
		bits = i64
	}
	for _, v := range []lower.Value{a, b} {
		t.pushWord(v, i)
		t.reinterpret(vt, bits)
	}
	condition()
	t.code.op(opSelect)
	t.reinterpret(bits, vt)
}

// integerOps gives the operations that are one instruction. Some need their operands
// sign-extended, and some may set bits above a narrow type.
var integerOps = [lower.NumCodes]struct {
	op            opcode
	signed, dirty bool
}{
	lower.Add: {opAdd, false, true}, lower.Sub: {opSub, false, true}, lower.Mul: {opMul, false, true},
	lower.UDiv: {op: opDivU}, lower.URem: {op: opRemU}, lower.SDiv: {opDivS, true, true}, lower.SRem: {opRemS, true, true},
	lower.Shl: {opShl, false, true}, lower.LShr: {op: opShrU}, lower.AShr: {opShrS, true, true},
	lower.And: {op: opAnd}, lower.Or: {op: opOr}, lower.Xor: {op: opXor}, lower.CtPop: {op: opPopcnt},
}

var integerTests = map[ir.Predicate]opcode{
	ir.IntEQ: opEq, ir.IntNE: opNe, ir.IntUGT: opGtU, ir.IntUGE: opGeU, ir.IntULT: opLtU, ir.IntULE: opLeU,
	ir.IntSGT: opGtS, ir.IntSGE: opGeS, ir.IntSLT: opLtS, ir.IntSLE: opLeS,
}

func isSignedTest(op opcode) bool { return op >= opLtS && (op-opLtS)%2 == 0 }

// operands pushes the operands of an operation that reads each once.
func (t *translator) operands(args []lower.Value, signed bool) {
	for _, v := range args {
		t.pushOnce(v)
		if signed {
			t.signExtend(v.Type)
		}
	}
}

// integer pushes the result of an operation on integers of up to 64 bits, if it has code for it.
func (t *translator) integer(op *lower.Op) bool {
	a := op.Args[0]
	vt, width := wasmType(a.Type), lower.Bits(a.Type)
	if simple := integerOps[op.Code]; simple.op != 0 {
		if opDivS <= simple.op && simple.op <= opRemU {
			t.mark(op)
		}
		t.operands(op.Args, simple.signed)
		t.code.op(sized(simple.op, vt))
		if simple.dirty {
			t.clean(op.Type, 0)
		}
		return true
	}
	switch op.Code {
	case lower.ICmp:
		test := integerTests[op.Pred]
		t.operands(op.Args, isSignedTest(test))
		t.code.op(sized(test, vt))
	case lower.Trunc, lower.ZExt, lower.SExt:
		if a.Type == ir.I32 && op.Type == ir.I64 {
			t.setTwin(op.Dst, func() { t.push(a) })
		}
		t.pushOnce(a)
		t.extend(a.Type, op.Code == lower.SExt, wasmType(op.Type))
		if op.Code != lower.ZExt {
			t.clean(op.Type, 0)
		}
	case lower.SMin, lower.SMax, lower.UMin, lower.UMax:
		test := [...]opcode{opLtS, opGtS, opLtU, opGtU}[op.Code-lower.SMin]
		t.pushAll(op.Args)
		t.operands(op.Args, isSignedTest(test))
		t.code.op(sized(test, vt), opSelect)
	case lower.Abs:
		t.code.constant(vt, 0)
		t.push(a)
		t.code.op(sized(opSub, vt))
		t.clean(op.Type, 0)
		t.push(a)
		t.pushInt(a, true, vt)
		t.apply(opLtS, vt, 0)
		t.code.op(opSelect)
	case lower.Ctlz:
		t.push(a)
		t.code.op(sized(opClz, vt))
		t.apply(opSub, vt, uint64(-width&31))
	case lower.Cttz:
		t.push(a)
		t.apply(opOr, vt, ^lower.WordMask(a.Type, 0))
		t.code.op(sized(opCtz, vt))
	case lower.BSwap:
		t.code.constant(vt, 0)
		for from := 0; from < width; from += 8 {
			t.push(a)
			t.apply(opShrU, vt, uint64(from))
			t.apply(opAnd, vt, 0xff)
			t.apply(opShl, vt, uint64(width-8-from))
			t.code.op(sized(opOr, vt))
		}
	case lower.FShl, lower.FShr:
		t.funnel(op)
	case lower.BitReverse:
		return false
	default:
		return t.overflows(op)
	}
	return true
}

// funnel shifts the two operands opposite ways. One goes in two steps, since it may go the whole width.
func (t *translator) funnel(op *lower.Op) {
	near := op.Args[0]
	far := op.Args[1]
	amount := op.Args[2]
	vt, width := wasmType(op.Type), uint64(lower.Bits(op.Type))
	toward := opShl
	away := opShrU
	rotate := opRotl
	if op.Code == lower.FShr {
		near, far = far, near
		toward, away = away, toward
		rotate = opRotr
	}
	if near == far && width%32 == 0 {
		t.pushAll(op.Args[1:])
		t.code.op(sized(rotate, vt))
		return
	}
	pushAmount := func() {
		t.push(amount)
		if width&(width-1) == 0 {
			t.apply(opAnd, vt, width-1)
		} else {
			t.apply(opRemU, vt, width)
		}
	}
	t.push(near)
	pushAmount()
	t.code.op(sized(toward, vt))
	t.push(far)
	t.apply(away, vt, 1)
	t.code.constant(vt, width-1)
	pushAmount()
	t.code.op(sized(opSub, vt), sized(away, vt), sized(opOr, vt))
	t.clean(op.Type, 0)
}

// overflows pushes whether an addition, subtraction or multiplication overflows.
func (t *translator) overflows(op *lower.Op) bool {
	a, b := op.Args[0], op.Args[1]
	which, width := op.Code-lower.SAddOverflows, uint64(lower.Bits(a.Type))
	arithmetic := [...]opcode{opAdd, opSub, opMul}[which/2]
	signed := which%2 == 0
	result := func() {
		t.pushInt(a, signed, i64)
		t.pushInt(b, signed, i64)
		t.code.op(sized(arithmetic, i64))
	}
	switch {
	case width <= 32: // the true result fits in 64 bits
		result()
		if signed {
			t.apply(opAdd, i64, 1<<(width-1))
		}
		t.apply(opGeU, i64, 1<<width)
	case width < 64:
		return false
	case arithmetic == opMul:
		t.pushAll(op.Args)
		t.code.op(sized(opOr, i64))
		t.apply(opLtU, i64, 1<<31)
		covered := t.covered
		t.code.op(opIf, i32, opI32Const, 0, opElse)
		t.eval(op)
		t.code.op(opEnd)
		t.covered = covered
	case signed: // the result lies on the wrong side of a, given the sign of b
		result()
		t.push(a)
		t.code.op(sized([...]opcode{opLtS, opGtS}[which/2], i64))
		t.push(b)
		t.apply(opLtS, i64, 0)
		t.code.op(opXor)
	default:
		result()
		t.push(a)
		t.code.op(sized([...]opcode{opLtU, opGtU}[which/2], i64))
	}
	return true
}

var floatOps = [lower.NumCodes]opcode{
	lower.FAdd: opFAdd, lower.FSub: opFSub, lower.FMul: opFMul, lower.FDiv: opFDiv, lower.FNeg: opFNeg, lower.FAbs: opFAbs,
	lower.Sqrt: opSqrt, lower.Floor: opFloor, lower.Ceil: opCeil, lower.FTrunc: opTrunc, lower.RoundEven: opNearest,
	lower.CopySign: opCopysign,
}

// float pushes the result of an operation that involves a float or a double, if it has code for it.
func (t *translator) float(op *lower.Op) bool {
	a := op.Args[0]
	if slices.ContainsFunc([]*ir.Type{op.Type, a.Type}, func(t *ir.Type) bool { return t.IsFloat() && !isNativeFloat(t) }) {
		return false
	}
	from, to := wasmType(a.Type), wasmType(op.Type)
	if simple := floatOps[op.Code]; simple != 0 {
		t.operands(op.Args, false)
		t.code.op(sized(simple, to))
		return true
	}
	switch op.Code {
	case lower.FCmp:
		t.compareFloats(op.Pred, a, op.Args[1])
	case lower.MinNum, lower.MaxNum: // a if it wins or b is a NaN
		t.choice(a, op.Args[1], 0, func() {
			t.pushAll(op.Args)
			t.code.op(sized([...]opcode{opFLt, opFGt}[op.Code-lower.MinNum], to))
			t.compareFloats(ir.FloatUNE, op.Args[1], op.Args[1])
			t.code.op(opOr)
		})
	case lower.FConvert:
		t.pushOnce(a)
		if from != to {
			t.code.op(map[valType]opcode{f32: opDemote, f64: opPromote}[to])
		}
	case lower.FPToSI, lower.FPToUI:
		t.pushOnce(a)
		t.code.op(opMisc, miscI64FromF32+2*(f32-from)+bit(op.Code == lower.FPToUI && lower.Bits(op.Type) == 64))
		t.resize(i64, to)
		t.clean(op.Type, 0)
	case lower.SIToFP, lower.UIToFP:
		t.pushOnce(a)
		t.extend(a.Type, op.Code == lower.SIToFP, i64)
		first := map[valType]opcode{f32: opF32FromInt, f64: opF64FromInt}[to]
		t.code.op(first + 2 + bit(op.Code == lower.UIToFP && lower.Bits(a.Type) == 64))
	default:
		return false
	}
	return true
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// compareFloats pushes the result of an fcmp. Each predicate that holds for NaNs is the opposite of one that does not.
func (t *translator) compareFloats(pred ir.Predicate, a, b lower.Value) {
	test := func(op opcode, x, y lower.Value) {
		t.push(x)
		t.push(y)
		t.code.op(sized(op, wasmType(a.Type)))
	}
	switch pred {
	case ir.FloatFalse:
		t.code.constant(i32, 0)
	case ir.FloatOEQ, ir.FloatOGT, ir.FloatOGE, ir.FloatOLT, ir.FloatOLE:
		test([...]opcode{opFEq, opFGt, opFGe, opFLt, opFLe}[pred-ir.FloatOEQ], a, b)
	case ir.FloatUNE:
		test(opFNe, a, b)
	case ir.FloatONE:
		test(opFLt, a, b)
		test(opFGt, a, b)
		t.code.op(opOr)
	case ir.FloatORD:
		test(opFEq, a, a)
		test(opFEq, b, b)
		t.code.op(opAnd)
	default:
		t.compareFloats(ir.FloatFalse+ir.FloatTrue-pred, a, b)
		t.code.op(opEqz)
	}
}
