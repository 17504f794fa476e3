package builder

import (
	"slices"

	"irlab/internal/ir"
)

// This file has the calls that choose among instructions, or make several.

func compoundCalls() map[string]function {
	signTest := func(p ir.Predicate, bound int64) function {
		return function{"value, name?", func(c *call) term {
			x := c.operand(0)
			c.requireClass(ir.OpAnd, c.args[0], x.Type(), "")
			return c.emitCompare(p, x, splat(x.Type(), ir.NewInt(x.Type().Scalar(), bound)))
		}}
	}
	return map[string]function{
		"CreateIsNeg":         signTest(ir.IntSLT, 0),
		"CreateIsNotNeg":      signTest(ir.IntSGT, -1),
		"CreateLogicalOp":     {"opcode, left, right, name?", (*call).logicalBy},
		"CreateUnOp":          {"opcode, value, name?", (*call).operatorBy},
		"CreateNAryOp":        {"opcode, {operands}, name?", (*call).operatorBy},
		"CreateAggregateRet":  {"{members}, count?", (*call).aggregateRet},
		"CreatePtrDiff":       {"type, left, right, name?", (*call).pointerDifference},
		"CreateStepVector":    {"type, name?", (*call).stepVector},
		"CreateVectorReverse": {"vector, name?", (*call).reverse},
		"CreateVectorSplice":  {"left, right, offset, name?", (*call).splice},
	}
}

// step inserts an instruction on the way to the call's result.
func (c *call) step(in *ir.Instr) ir.Value {
	c.insert(in, c.whole, []term{})
	return in
}

func (c *call) logicalBy() term {
	op := ir.OpcodeByName(c.args[0].enum())
	if op != ir.OpAnd && op != ir.OpOr {
		refuse(c.args[0].errorf("expected Instruction::And or Instruction::Or"))
	}
	c.args = c.args[1:]
	return c.logical(op == ir.OpOr)
}

func (c *call) operatorBy() term {
	op := ir.OpcodeByName(c.args[0].enum())
	c.args = flatten(c.args[1:])
	switch {
	case op == ir.OpFNeg && len(c.args) == 1:
		return c.unary(op)
	case op.Info().Form != ir.FormBinary || len(c.args) != 2:
		refuse(c.whole.errorf("%s takes Instruction::FNeg and one operand, or a binary operator and two", c.callee))
	}
	return c.binary(op, 0)
}

func (c *call) aggregateRet() term {
	block, _ := c.insertPoint(c.whole)
	t, members := block.Func().Result(), flatten(c.args[:1])
	if len(c.args) > 1 {
		members = members[:min(c.number(c.args[1]), uint64(len(members)))]
	}
	if !t.IsAggregate() || t.Count() < uint64(len(members)) {
		refuse(c.whole.errorf("%s returns %s, which does not have %d members", ir.Ref(block.Func()), t, len(members)))
	}
	var whole ir.Value = ir.Poison(t)
	for i, member := range members {
		in := ir.NewInstr(ir.OpInsertValue, t, whole, c.value(member, t.Member(uint64(i)), "the member"))
		in.Extra = &ir.Extra{Indices: []uint64{uint64(i)}}
		whole = c.step(in.WithName("mrv"))
	}
	return c.emit(ir.NewInstr(ir.OpRet, ir.Void, whole))
}

func (c *call) pointerDifference() term {
	size := sizeOf(c.sizedType(c.args[0]))
	left := c.step(ir.NewInstr(ir.OpPtrToInt, ir.I64, c.pointer(c.args[1])))
	right := c.step(ir.NewInstr(ir.OpPtrToInt, ir.I64, c.pointer(c.args[2])))
	bytes := c.step(ir.NewInstr(ir.OpSub, ir.I64, left, right))
	in := ir.NewInstr(ir.OpSDiv, ir.I64, bytes, size)
	in.Flags = ir.FlagExact
	return c.emit(in)
}

// laneNumbers returns a constant vector of t that counts up from first.
func (c *call) laneNumbers(t *ir.Type, first int64) *ir.Const {
	if t.Len > maxCopies {
		refuse(c.whole.errorf("%s takes vectors of %d lanes at most", c.callee, maxCopies))
	}
	lanes := &ir.Const{Kind: ir.ConstAggregate, Typ: t}
	for i := range int64(t.Len) {
		lanes.Elems = append(lanes.Elems, ir.NewInt(t.Elem, first+i))
	}
	return lanes
}

func (c *call) stepVector() term {
	t := c.typ(c.args[0])
	if !t.IsVector() || !t.Elem.IsInt() {
		refuse(c.args[0].errorf("%s is not a vector of integers", t))
	}
	if t.Scalable {
		return c.callIntrinsic(c.suffixed("llvm.stepvector", 0), nil)
	}
	return valueTerm(c.laneNumbers(t, 0))
}

func (c *call) reverse() term {
	v := c.vector()
	t := v.Type()
	if t.Scalable {
		return c.callIntrinsic("llvm.vector.reverse", c.args)
	}
	mask := c.laneNumbers(t.WithScalar(ir.I32), 0)
	slices.Reverse(mask.Elems)
	return c.emit(ir.NewInstr(ir.OpShuffleVector, t, v, ir.Poison(t), mask), c.args[0])
}

// splice takes a vector's worth of lanes from two that are joined. A negative offset counts back from the end of the first.
func (c *call) splice() term {
	left := c.vector()
	t := left.Type()
	right := c.value(c.args[1], t, "like the other operand, this")
	offset, ok := ir.IntValue(c.value(c.args[2], ir.I64, "the offset"))
	lanes := int64(t.Len)
	if !ok || t.Scalable || offset < -lanes || offset >= lanes {
		refuse(c.args[2].errorf("irlab splices vectors of a fixed length, at a constant offset that lies within them"))
	}
	mask := c.laneNumbers(t.WithScalar(ir.I32), (lanes+offset)%lanes)
	return c.emit(ir.NewInstr(ir.OpShuffleVector, t, left, right, mask), c.args[:2]...)
}
