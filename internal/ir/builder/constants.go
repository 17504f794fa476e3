package builder

import (
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file has the functions of LLVM's C++ API that make constants.

// constant is value for a place where an instruction's result will not do.
func (b *Builder) constant(t term, want *ir.Type, role string) ir.Value {
	v := b.value(t, want, role)
	if !ir.IsConstant(v) {
		refuse(t.errorf("%s must be a constant", role))
	}
	return v
}

func (c *call) constantInt() term {
	if c.isContext(c.args[0]) {
		return valueTerm(c.operand(1))
	}
	t := c.typ(c.args[0])
	if !ir.ClassInt.Has(t) {
		refuse(c.head.errorf("ConstantInt::get makes integers, and %s is not an integer type", t).WithHint("use ConstantFP::get for a floating-point type"))
	}
	return c.intConstant(t, c.args[1], c.callee == "ConstantInt::getSigned" || len(c.args) > 2 && c.args[2].boolean())
}

func (c *call) intConstant(t *ir.Type, value term, signed bool) term {
	return valueTerm(c.value(asWord(value, t, signed), t, "the value"))
}

func (c *call) floatConstant(t *ir.Type, digits string) term {
	k, err := asm.FloatConst(t.Scalar(), digits)
	check(diag.Locate(err, c.whole.pos(), len(c.whole.text())))
	return valueTerm(splat(t, k))
}

func (c *call) constantFP() term {
	t := ir.Double
	if !c.isContext(c.args[0]) {
		t = c.typ(c.args[0])
	} else if c.defaultType(c.args[1]) == ir.Float {
		t = ir.Float
	}
	if !ir.ClassFloat.Has(t) {
		refuse(c.head.errorf("ConstantFP::get makes floating-point numbers, and %s is not such a type", t).WithHint("use ConstantInt::get for an integer type"))
	}
	// C++ makes a double of a number, or a float if it ends in f, before LLVM sees it. A string is read exactly.
	value := c.args[1]
	digits, single, isDecimal := parseDecimal(value.text())
	switch {
	case value.kind == termString:
		return c.floatConstant(t, value.str)
	case value.integer != nil:
		return c.floatConstant(t, rounded(value.integer.n.String(), 64))
	case value.kind == termLiteral && isDecimal && !single:
		return c.floatConstant(t, rounded(digits, 64))
	}
	return valueTerm(c.value(value, t, "the value"))
}

func (c *call) allOnes() term {
	t := c.typ(c.args[0])
	if !ir.ClassInt.Has(t) {
		refuse(c.args[0].errorf("%s is not an integer type", t))
	}
	return valueTerm(splat(t, ir.NewInt(t.Scalar(), -1)))
}

func (c *call) constantAggregate() term {
	t := c.sizedType(c.args[0])
	if !t.IsAggregate() {
		refuse(c.args[0].errorf("%s is neither an array nor a struct", t))
	}
	return c.constantOf(t, flatten(c.args[1:]))
}

func (c *call) constantVector() term {
	members := flatten(c.args)
	if len(members) == 0 {
		refuse(c.whole.errorf("a vector has at least one lane"))
	}
	lanes := valueTerm(ir.NewInt(ir.I64, int64(len(members))))
	return c.constantOf(c.vectorType(lanes, c.constant(members[0], nil, "a member").Type()), members)
}

func (c *call) constantOf(t *ir.Type, members []term) term {
	if t.Count() != uint64(len(members)) {
		refuse(c.whole.errorf("%s has %d members, and this gives it %d", t, t.Count(), len(members)))
	}
	k := &ir.Const{Kind: ir.ConstAggregate, Typ: t}
	for i, member := range members {
		k.Elems = append(k.Elems, c.constant(member, t.Member(uint64(i)), "a member"))
	}
	return valueTerm(k)
}

func (c *call) constantString() term {
	text := c.args[1].cString()
	if len(c.args) < 3 || c.args[2].boolean() {
		text += "\x00"
	}
	return valueTerm(ir.NewString(text))
}
