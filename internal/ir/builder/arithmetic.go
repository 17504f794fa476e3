package builder

import (
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// arithmeticCalls has the operators and comparisons, most of them straight from the opcode table.
func arithmeticCalls() map[string]function {
	calls := map[string]function{
		"CreateNeg":        {"value, name?, nsw?", func(c *call) term { return c.negate(c.option(0)) }},
		"CreateNSWNeg":     {"value, name?", func(c *call) term { return c.negate(true) }},
		"CreateNot":        {"value, name?", (*call).not},
		"CreateICmp":       {"predicate, left, right, name?", func(c *call) term { return c.compareBy(ir.OpICmp) }},
		"CreateFCmp":       {"predicate, left, right, name?", func(c *call) term { return c.compareBy(ir.OpFCmp) }},
		"CreateCmp":        {"predicate, left, right, name?", (*call).compareEither},
		"CreateIsNull":     {"value, name?", func(c *call) term { return c.compareWithZero(ir.IntEQ) }},
		"CreateIsNotNull":  {"value, name?", func(c *call) term { return c.compareWithZero(ir.IntNE) }},
		"CreateSelect":     {"condition, then, else, name?", (*call).selection},
		"CreateLogicalAnd": {"left, right, name?", func(c *call) term { return c.logical(false) }},
		"CreateLogicalOr":  {"left, right, name?", func(c *call) term { return c.logical(true) }},
		"CreateBinOp":      {"opcode, left, right, name?", (*call).binaryBy},
	}
	for op := ir.OpInvalid + 1; op < ir.NumOpcodes; op++ {
		switch info := op.Info(); info.Form {
		case ir.FormUnary:
			calls["Create"+info.Builder] = function{"value, name?", func(c *call) term { return c.unary(op) }}
		case ir.FormBinary:
			addBinary(calls, op)
		}
	}
	for p := ir.FloatOEQ; p < ir.NumPredicates; p++ {
		if p != ir.FloatTrue {
			calls[compareName(p)] = function{"left, right, name?", func(c *call) term { return c.compare(p) }}
		}
	}
	return calls
}

// addBinary adds an operator's call, and one for each flag that it may carry, such as CreateNSWAdd.
func addBinary(calls map[string]function, op ir.Opcode) {
	params := "left, right, name?"
	var options []ir.Flags
	for _, variant := range []struct {
		flag   ir.Flags
		prefix string
	}{{ir.FlagNUW, "NUW"}, {ir.FlagNSW, "NSW"}, {ir.FlagExact, "Exact"}, {ir.FlagDisjoint, "Disjoint"}} {
		if op.Info().Flags.Has(variant.flag) {
			params = params + ", " + strings.ToLower(variant.prefix) + "?"
			options = append(options, variant.flag)
			calls["Create"+variant.prefix+op.Info().Builder] = function{"left, right, name?", func(c *call) term { return c.binary(op, variant.flag) }}
		}
	}
	calls["Create"+op.Info().Builder] = function{params, func(c *call) term { return c.binary(op, c.optionFlags(options...)) }}
}

func compareName(p ir.Predicate) string {
	return "Create" + p.Opcode().Info().Builder + strings.ToUpper(p.String())
}

// requireClass refuses an operand that is not the kind of number that op works on. twin is the call
// for the other kind, or "".
func (c *call) requireClass(op ir.Opcode, at term, t *ir.Type, twin string) {
	class := op.Info().In
	if t == nil || class.Has(t) {
		return
	}
	kind, other := "integers", ir.ClassFloat
	if class == ir.ClassFloat {
		kind, other = "floating-point numbers", ir.ClassInt
	}
	err := c.head.errorf("%s works on %s, but %s is %s", c.callee, kind, at.text(), t)
	switch {
	case other.Has(t) && twin != "":
		err.Hint = "use " + twin
	case t.IsPtr() && at.kind != termLiteral && storedType(c.value(at, nil, "")) != nil:
		err.Hint = at.text() + " is an address: read it with CreateLoad, or step through memory with CreateGEP"
	case t.IsPtr():
		err.Hint = "addresses are computed with CreateGEP, and compared with CreateICmpEQ and its like"
	}
	refuse(err)
}

// numbers returns the two operands of op.
func (c *call) numbers(op ir.Opcode, twin string) (x, y ir.Value) {
	left, right := c.typeOf(c.args[0]), c.typeOf(c.args[1])
	if class := op.Info().In; (left == nil || !class.Has(left)) && (right == nil || !class.Has(right)) {
		c.requireClass(op, c.args[0], left, twin)
		c.requireClass(op, c.args[1], right, twin)
	}
	var fallback *ir.Type
	if op.Info().In == ir.ClassFloat {
		fallback = ir.Double
	}
	if left != nil && right != nil && left != right && !op.Info().In.Has(left) {
		c.value(c.args[0], right, "like the other operand, this")
	}
	x, y = c.pair(c.args[0], c.args[1], fallback)
	c.requireClass(op, c.args[0], x.Type(), twin)
	return x, y
}

func (c *call) binary(op ir.Opcode, flags ir.Flags) term {
	twin := ""
	if other := op.Info().Twin; other != ir.OpInvalid {
		twin = "Create" + other.Info().Builder
		if other == ir.OpSDiv || other == ir.OpSRem {
			twin += ", or CreateU" + other.Info().Builder[1:] + " for unsigned numbers"
		}
	}
	if (op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor) && c.args[1].integer != nil && c.typeOf(c.args[0]) != nil {
		c.args[1] = asWord(c.args[1], c.typeOf(c.args[0]), false)
	}
	x, y := c.numbers(op, twin)
	in := ir.NewInstr(op, x.Type(), x, y)
	in.Flags = flags
	return c.emit(in, c.args...)
}

func (c *call) binaryBy() term {
	op := ir.OpcodeByName(c.args[0].enum())
	if op.Info().Form != ir.FormBinary {
		refuse(c.args[0].errorf("expected an operator, such as Instruction::Add"))
	}
	c.args = c.args[1:]
	return c.binary(op, 0)
}

func (c *call) unary(op ir.Opcode) term {
	var want *ir.Type
	if op == ir.OpFNeg && c.typeOf(c.args[0]) == nil {
		want = ir.Double
	}
	x := c.value(c.args[0], want, "the operand")
	c.requireClass(op, c.args[0], x.Type(), "CreateNeg")
	return c.emit(ir.NewInstr(op, x.Type(), x), c.args...)
}

func (c *call) negate(nsw bool) term {
	x := c.operand(0)
	c.requireClass(ir.OpSub, c.args[0], x.Type(), "CreateFNeg")
	in := ir.NewInstr(ir.OpSub, x.Type(), ir.Zero(x.Type()), x)
	if nsw {
		in.Flags = ir.FlagNSW
	}
	return c.emit(in)
}

func (c *call) not() term {
	x := c.operand(0)
	c.requireClass(ir.OpXor, c.args[0], x.Type(), "")
	return c.emit(ir.NewInstr(ir.OpXor, x.Type(), x, splat(x.Type(), ir.NewInt(x.Type().Scalar(), -1))))
}

// twinPredicate returns the comparison of the other kind of number that asks the same question.
func twinPredicate(p ir.Predicate) string {
	test := strings.ToUpper(p.String()[len(p.String())-2:])
	switch {
	case p.Opcode() == ir.OpICmp:
		return "CreateFCmpO" + test
	case test == "EQ" || test == "NE":
		return "CreateICmp" + test
	case p == ir.FloatORD || p == ir.FloatUNO || p == ir.FloatTrue || p == ir.FloatFalse:
		return ""
	}
	return "CreateICmpS" + test + ", or CreateICmpU" + test + " for unsigned numbers"
}

func (c *call) compare(p ir.Predicate) term {
	x, y := c.numbers(p.Opcode(), twinPredicate(p))
	return c.emitCompare(p, x, y)
}

func (c *call) emitCompare(p ir.Predicate, x, y ir.Value) term {
	in := ir.NewInstr(p.Opcode(), x.Type().WithScalar(ir.I1), x, y)
	in.Pred = p
	return c.emit(in, c.args...)
}

func (c *call) compareBy(op ir.Opcode) term {
	p, ok := ir.PredicateByName(op, strings.TrimPrefix(c.args[0].enum(), op.String()+"_"))
	if !ok {
		example := map[ir.Opcode]string{ir.OpICmp: "slt or ICmpInst::ICMP_SLT", ir.OpFCmp: "olt or FCmpInst::FCMP_OLT"}[op]
		refuse(c.args[0].errorf("%s is not a predicate of %s", c.args[0].text(), op).WithHint("one is %s", example))
	}
	c.args = c.args[1:]
	return c.compare(p)
}

func (c *call) compareEither() term {
	if strings.HasPrefix(c.args[0].enum(), "fcmp") {
		return c.compareBy(ir.OpFCmp)
	}
	return c.compareBy(ir.OpICmp)
}

func (c *call) compareWithZero(p ir.Predicate) term {
	x := c.operand(0)
	c.requireClass(ir.OpICmp, c.args[0], x.Type(), twinPredicate(p)+"("+asm.Operand(x)+", 0.0)")
	return c.emitCompare(p, x, ir.Zero(x.Type()))
}

// condition reads an i1 or, for a select, a vector of them.
func (c *call) condition(t term) ir.Value {
	want := ir.I1
	if own := c.typeOf(t); own != nil {
		want = own.WithScalar(ir.I1)
	}
	return c.value(t, want, "the condition")
}

func (c *call) selection() term {
	condition := c.condition(c.args[0])
	x, y := c.pair(c.args[1], c.args[2], nil)
	return c.emit(ir.NewInstr(ir.OpSelect, x.Type(), condition, x, y), c.args...)
}

// logical makes || or && as a select, which does not let poison in from the right.
func (c *call) logical(or bool) term {
	x := c.condition(c.args[0])
	y := c.value(c.args[1], x.Type(), "the condition")
	settled := splat(x.Type(), ir.NewBool(or))
	if or {
		return c.emit(ir.NewInstr(ir.OpSelect, x.Type(), x, settled, y))
	}
	return c.emit(ir.NewInstr(ir.OpSelect, x.Type(), x, y, settled))
}
