package builder

import (
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

func castCalls() map[string]function {
	const params = "value, type, name?"
	resize := func(signed bool) function {
		return function{params, func(c *call) term { return c.convert(ir.ClassInt, signed) }}
	}
	calls := map[string]function{
		"CreateZExtOrTrunc": resize(false),
		"CreateSExtOrTrunc": resize(true),
		"CreateIntCast":     {"value, type, signed, name?", func(c *call) term { return c.convert(ir.ClassInt, c.args[2].boolean()) }},
		"CreateCast":        {"opcode, value, type, name?", (*call).castBy},
		"CreateFPCast":      {params, func(c *call) term { return c.convert(ir.ClassFloat, true) }},
		"CreatePointerCast": {params, func(c *call) term { return c.convert(ir.ClassPtr, true) }},
	}
	for op := ir.OpInvalid + 1; op < ir.NumOpcodes; op++ {
		if op.Info().Form == ir.FormCast {
			options := ""
			switch op {
			case ir.OpTrunc:
				options = ", nuw?, nsw?"
			case ir.OpZExt, ir.OpUIToFP:
				options = ", nneg?"
			}
			calls["Create"+op.Info().Builder] = function{params + options, func(c *call) term { return c.cast(op, c.castOperand(op.Info().In)) }}
		}
	}
	for _, op := range []ir.Opcode{ir.OpZExt, ir.OpSExt, ir.OpTrunc} {
		calls["Create"+op.Info().Builder+"OrBitCast"] = function{params, func(c *call) term { return c.castOrBitCast(op) }}
	}
	calls["CreateBitOrPointerCast"] = function{params, (*call).bitOrPointerCast}
	calls["CreatePointerBitCastOrAddrSpaceCast"] = function{params, func(c *call) term { return c.cast(ir.OpAddrSpaceCast, c.pointer(c.args[0])) }}
	calls["CreatePtrToAddr"] = function{"value, type?, name?", (*call).ptrToAddr}
	return calls
}

// castOrBitCast makes a bitcast if the lanes keep their width, and otherwise op.
func (c *call) castOrBitCast(op ir.Opcode) term {
	x := c.castOperand(ir.ClassInt)
	if x.Type().Scalar().Bits == c.typ(c.args[1]).Scalar().Bits {
		op = ir.OpBitCast
	}
	return c.cast(op, x)
}

func (c *call) bitOrPointerCast() term {
	x := c.castOperand(ir.ClassAny)
	op := castBetween(x.Type().Scalar(), c.typ(c.args[1]).Scalar())
	if op != ir.OpPtrToInt && op != ir.OpIntToPtr {
		op = ir.OpBitCast
	}
	return c.cast(op, x)
}

func (c *call) ptrToAddr() term {
	x := c.castOperand(ir.ClassPtr)
	if len(c.args) == 1 {
		c.args = append(c.args, typeTerm(x.Type().WithScalar(ir.Int(c.module().Layout().IndexBits(x.Type())))))
	}
	return c.cast(ir.OpPtrToAddr, x)
}

func (c *call) castBy() term {
	op := ir.OpcodeByName(c.args[0].enum())
	if op.Info().Form != ir.FormCast {
		refuse(c.args[0].errorf("expected a cast, such as Instruction::SExt"))
	}
	c.args = c.args[1:]
	return c.cast(op, c.castOperand(op.Info().In))
}

// castOperand reads the value to convert; a literal takes its type from the class.
func (c *call) castOperand(class ir.Class) ir.Value {
	if c.isType(c.args[0]) && !c.isType(c.args[1]) {
		refuse(c.args[0].errorf("the value comes first, and then the type").
			WithHint("write %s(%s, %s)", c.callee, c.args[1].text(), c.args[0].text()))
	}
	if class == ir.ClassFloat && c.args[0].kind == termLiteral && !c.defaultType(c.args[0]).IsFloat() {
		return c.value(c.args[0], ir.Double, "the operand")
	}
	return c.operand(0)
}

// convert makes whichever cast leads from a value of the class to the type.
func (c *call) convert(class ir.Class, signed bool) term {
	x, to := c.castOperand(class), c.typ(c.args[1])
	op := castBetween(x.Type().Scalar(), to.Scalar())
	if !class.Has(x.Type()) || !class.Has(to) && op != ir.OpPtrToInt {
		c.refuseCast(x, to)
	}
	if op == ir.OpSExt && !signed {
		op = ir.OpZExt
	}
	if class == ir.ClassFloat && x.Type().Scalar().Bits == to.Scalar().Bits {
		op = ir.OpBitCast
	}
	return c.cast(op, x)
}

func (c *call) cast(op ir.Opcode, x ir.Value) term {
	to := c.typ(c.args[1])
	if x.Type() == to && op.Info().In == op.Info().Out {
		return valueTerm(x) // as IRBuilder does
	}
	direct := castBetween(x.Type().Scalar(), to.Scalar())
	signed := map[ir.Opcode]ir.Opcode{ir.OpZExt: ir.OpSExt, ir.OpUIToFP: ir.OpSIToFP, ir.OpFPToUI: ir.OpFPToSI, ir.OpPtrToAddr: ir.OpPtrToInt}
	if op != ir.OpBitCast && (op != direct && signed[op] != direct || direct == ir.OpInvalid) {
		c.refuseCast(x, to)
	}
	in := ir.NewInstr(op, to, x)
	in.Flags = c.optionFlags(ir.FlagNNeg)
	if op == ir.OpTrunc {
		in.Flags = c.optionFlags(ir.FlagNUW, ir.FlagNSW)
	}
	return c.emit(in, c.args[0])
}

func (c *call) refuseCast(x ir.Value, to *ir.Type) {
	err := c.head.errorf("%s cannot turn %s, which is %s, into %s", c.callee, asm.Operand(x), x.Type(), to)
	if x.Type() != to {
		err.Hint = conversion(x, to)
	}
	refuse(err)
}
