package builder

import "irlab/internal/ir"

func aggregateCalls() map[string]function {
	return map[string]function{
		"CreateExtractValue":   {"aggregate, index..., name?", (*call).extractValue},
		"CreateInsertValue":    {"aggregate, value, index..., name?", (*call).insertValue},
		"CreateExtractElement": {"vector, index, name?", (*call).extractElement},
		"CreateInsertElement":  {"vector, value, index, name?", (*call).insertElement},
		"CreateShuffleVector":  {"left, right?, mask, name?", (*call).shuffle},
		"CreateVectorSplat":    {"lanes, value, name?", (*call).vectorSplat},
	}
}

// member reads the indices into an aggregate, and returns them with the type that they lead to.
func (c *call) member(t *ir.Type, terms []term) (*ir.Extra, *ir.Type) {
	extra := &ir.Extra{}
	terms = flatten(terms)
	if len(terms) == 0 {
		refuse(c.whole.errorf("%s needs at least one index", c.callee))
	}
	for _, at := range terms {
		i := c.number(at)
		switch {
		case t.IsVector():
			refuse(at.errorf("%s is a vector", t).WithHint("its lanes are reached with CreateExtractElement and CreateInsertElement"))
		case !t.IsAggregate():
			refuse(at.errorf("%s has no members to index", t).WithHint("a member in memory is reached with CreateGEP"))
		case i >= t.Count():
			refuse(at.errorf("%s has %d members, numbered from 0, so none is %d", t, t.Count(), i))
		}
		extra.Indices, t = append(extra.Indices, i), t.Member(i)
	}
	return extra, t
}

func (c *call) extractValue() term {
	aggregate := c.operand(0)
	extra, t := c.member(aggregate.Type(), c.args[1:])
	in := ir.NewInstr(ir.OpExtractValue, t, aggregate)
	in.Extra = extra
	return c.emit(in, c.args[0])
}

func (c *call) insertValue() term {
	aggregate := c.operand(0)
	extra, t := c.member(aggregate.Type(), c.args[2:])
	in := ir.NewInstr(ir.OpInsertValue, aggregate.Type(), aggregate, c.value(c.args[1], t, "the member"))
	in.Extra = extra
	return c.emit(in, c.args[:2]...)
}

// vector reads the first argument. As in IRBuilder, a type there stands for poison.
func (c *call) vector() ir.Value {
	if c.args[0].kind == termType {
		c.args[0].kind, c.args[0].value = termValue, ir.Poison(c.args[0].typ)
	}
	v := c.operand(0)
	if !v.Type().IsVector() {
		err := c.args[0].errorf("%s needs a vector, but this is %s", c.callee, v.Type())
		if v.Type().IsAggregate() {
			err.Hint = "members of structs and arrays are reached with CreateExtractValue and CreateInsertValue"
		}
		refuse(err)
	}
	return v
}

func (c *call) extractElement() term {
	v := c.vector()
	return c.emit(ir.NewInstr(ir.OpExtractElement, v.Type().Elem, v, c.valueOr(c.args[1], ir.I64)), c.args...)
}

func (c *call) insertElement() term {
	v := c.vector()
	return c.emit(ir.NewInstr(ir.OpInsertElement, v.Type(), v, c.value(c.args[1], v.Type().Elem, "the element"), c.valueOr(c.args[2], ir.I64)), c.args...)
}

func (c *call) shuffle() term {
	left := c.vector()
	var right ir.Value = ir.Poison(left.Type())
	if len(c.args) == 3 {
		right = c.value(c.args[1], left.Type(), "like the other operand, this")
	}
	last := c.args[len(c.args)-1]
	mask := c.mask(last)
	if !mask.Type().IsVector() {
		refuse(last.errorf("the mask is a list of lanes, such as {0, 2}"))
	}
	return c.emit(ir.NewInstr(ir.OpShuffleVector, mask.Type().WithScalar(left.Type().Elem), left, right, mask), c.args[0], term{}, last)
}

// mask reads a constant vector, or a list of lanes in which -1 is any.
func (c *call) mask(t term) ir.Value {
	if t.kind != termList {
		return c.value(t, nil, "")
	}
	mask := &ir.Const{Kind: ir.ConstAggregate, Typ: ir.VectorOf(uint64(len(t.items)), ir.I32, false)}
	for _, item := range t.items {
		lane := c.value(item, ir.I32, "a lane")
		if n, ok := ir.IntValue(lane); ok && n == -1 {
			lane = ir.Poison(ir.I32)
		} else if !ir.IsConstant(lane) {
			refuse(item.errorf("the lanes of a mask are constants"))
		}
		mask.Elems = append(mask.Elems, lane)
	}
	return mask
}

func (c *call) vectorSplat() term {
	v := c.operand(1)
	t := c.vectorType(c.args[0], v.Type())
	first := ir.NewInstr(ir.OpInsertElement, t, ir.Poison(t), v, ir.NewInt(ir.I64, 0))
	c.insert(first.WithName(c.name+".splatinsert"), c.whole, []term{{}, c.args[1]})
	c.name += ".splat"
	return c.emit(ir.NewInstr(ir.OpShuffleVector, t, first, ir.Poison(t), ir.Zero(t.WithScalar(ir.I32))))
}

// vectorType takes its lanes from a number, or from another vector type, which is how an ElementCount is kept.
func (c *call) vectorType(lanes term, elem *ir.Type) *ir.Type {
	if lanes.kind == termType && lanes.typ.IsVector() {
		return c.vectorOf(lanes.typ.Len, elem, lanes.typ.Scalable)
	}
	return c.vectorOf(c.number(lanes), elem, false)
}

func (c *call) vectorOf(n uint64, elem *ir.Type, scalable bool) *ir.Type {
	if n == 0 || n >= 1<<32 || !elem.IsInt() && !elem.IsFloat() && !elem.IsPtr() {
		refuse(c.whole.errorf("a vector has at least one lane, and holds integers, floating-point numbers or pointers"))
	}
	return ir.VectorOf(n, elem, scalable)
}
