package builder

import (
	"math/big"

	"irlab/internal/ir"
)

// This file has ConstantExpr's functions, and the rarer ways to make a constant.

func constantFunctions() map[string]function {
	cast := func(op ir.Opcode) function {
		return function{"constant, type", func(c *call) term { return c.constantCast(op) }}
	}
	binary := func(op ir.Opcode, compute func(z, x, y *big.Int) *big.Int) function {
		return function{"left, right", func(c *call) term { return c.constantOperator(op, compute) }}
	}
	gep := func(flags ir.Flags) function {
		return function{"type, address, index...", func(c *call) term { return c.constantGEP(flags) }}
	}
	float := func(digits string) function {
		return function{"type, negative?", func(c *call) term {
			if len(c.args) > 1 && c.args[1].boolean() {
				return c.floatConstant(c.typ(c.args[0]), "-"+digits)
			}
			return c.floatConstant(c.typ(c.args[0]), digits)
		}}
	}
	return map[string]function{
		"ConstantExpr::getSizeOf":                {"type", func(c *call) term { return valueTerm(sizeOf(c.sizedType(c.args[0]))) }},
		"ConstantExpr::getAdd":                   binary(ir.OpAdd, (*big.Int).Add),
		"ConstantExpr::getSub":                   binary(ir.OpSub, (*big.Int).Sub),
		"ConstantExpr::getXor":                   binary(ir.OpXor, (*big.Int).Xor),
		"ConstantExpr::getTrunc":                 cast(ir.OpTrunc),
		"ConstantExpr::getPtrToInt":              cast(ir.OpPtrToInt),
		"ConstantExpr::getIntToPtr":              cast(ir.OpIntToPtr),
		"ConstantExpr::getBitCast":               cast(ir.OpBitCast),
		"ConstantExpr::getGetElementPtr":         gep(0),
		"ConstantExpr::getInBoundsGetElementPtr": gep(ir.FlagInBounds),

		"ConstantFP::getZero":         float("0.0"),
		"ConstantFP::getNegativeZero": float("-0.0").withParams("type"),
		"ConstantFP::getInfinity":     float("inf"),
		"ConstantFP::getNaN":          float("nan").withParams("type"),
		"ConstantVector::getSplat":    {"lanes, constant", (*call).constantSplat},
		"ConstantStruct::getAnon":     {"member...", (*call).anonymousStruct},
	}
}

func expression(in *ir.Instr) *ir.Const {
	return &ir.Const{Kind: ir.ConstExpr, Typ: in.Type(), Expr: in}
}

// sizeOf spells the size of a type for any target: the address of the element after one at null.
func sizeOf(t *ir.Type) *ir.Const {
	next := ir.NewInstr(ir.OpGEP, ir.Ptr, ir.Zero(ir.Ptr), ir.NewInt(ir.I32, 1))
	next.Elem = t
	return expression(ir.NewInstr(ir.OpPtrToInt, ir.I64, expression(next)))
}

// checkedExpression holds an operation on constants to the rules for the instruction.
func (c *call) checkedExpression(in *ir.Instr) term {
	in.Origin = c.whole.pos()
	c.requireValid(in, ir.NewFunc("", ir.FuncOf(ir.Void, nil, false)), c.whole, []term{})
	return valueTerm(expression(in))
}

// wholeNumber returns the value of an integer constant, or nil.
func wholeNumber(v ir.Value) *big.Int {
	k, ok := v.(*ir.Const)
	if !ok || k.Kind != ir.ConstInt {
		return nil
	}
	return k.Unsigned()
}

func (c *call) constantCast(op ir.Opcode) term {
	x, to := c.constant(c.args[0], nil, "the operand"), c.typ(c.args[1])
	if x.Type() == to {
		return valueTerm(x)
	}
	result := c.checkedExpression(ir.NewInstr(op, to, x))
	if op == ir.OpTrunc && wholeNumber(x) != nil {
		return valueTerm(ir.NewBigInt(to, wholeNumber(x)))
	}
	return result
}

func (c *call) constantOperator(op ir.Opcode, compute func(z, x, y *big.Int) *big.Int) term {
	x := c.constant(c.args[0], nil, "the operand")
	y := c.constant(c.args[1], x.Type(), "like the other operand, this")
	if wholeNumber(x) != nil && wholeNumber(y) != nil {
		return valueTerm(ir.NewBigInt(x.Type(), compute(new(big.Int), wholeNumber(x), wholeNumber(y))))
	}
	return c.checkedExpression(ir.NewInstr(op, x.Type(), x, y))
}

func (c *call) constantGEP(flags ir.Flags) term {
	operands := []ir.Value{c.constant(c.args[1], nil, "the address")}
	for _, index := range flatten(c.args[2:]) {
		operands = append(operands, c.constant(index, nil, "an index"))
	}
	in := ir.NewInstr(ir.OpGEP, ir.GEPType(operands), operands...)
	in.Elem = c.sizedType(c.args[0])
	in.Flags = flags
	return c.checkedExpression(in)
}

func (c *call) constantSplat() term {
	lane := c.constant(c.args[1], nil, "the lane")
	return valueTerm(&ir.Const{Kind: ir.ConstSplat, Typ: c.vectorType(c.args[0], lane.Type()), Elems: []ir.Value{lane}})
}

func (c *call) anonymousStruct() term {
	members := flatten(c.args)
	if len(members) > 0 && c.isContext(members[0]) && (members[0].kind != termName || c.lookup(members[0]) == nil) {
		members = members[1:]
	}
	packed := false
	last := len(members) - 1
	if last >= 0 && members[last].isBool() {
		packed = members[last].boolean()
		members = members[:last]
	}
	var fields []*ir.Type
	for _, member := range members {
		fields = append(fields, c.constant(member, nil, "a member").Type())
	}
	return c.constantOf(ir.StructOf(packed, fields...), members)
}
