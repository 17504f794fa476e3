package verify

import "irlab/internal/ir"

func (c *checker) terminatorRules(in *ir.Instr) *problem {
	operands := in.Operands()
	firstLabel := 1
	switch in.Op {
	case ir.OpRet:
		return c.returnRules(in)
	case ir.OpSwitch:
		return switchRules(in)
	case ir.OpBr:
		if !in.IsCondBr() {
			firstLabel = 0
		} else if p := needs(in, 0, ir.I1, "the condition of a branch"); p != nil {
			return p
		}
	case ir.OpIndirectBr:
		if !operands[0].Type().IsPtr() {
			return needs(in, 0, ir.Ptr, "the address of an indirect branch")
		}
	}
	for i := firstLabel; i < len(operands); i++ {
		if operands[i].Type() != ir.Label {
			return wrong(i, "%s goes to blocks, but %s is a value of type %s", in.Op, operands[i], operands[i].Type())
		}
	}
	return nil
}

func (c *checker) returnRules(in *ir.Instr) *problem {
	switch want := c.fn.Result(); {
	case len(in.Operands()) == 0 && want != ir.Void:
		return wrong(-1, "%s has the return type %s, but this returns nothing", c.fn, want).
			hint("return a value: ret %s %s (CreateRet)", want, ir.Zero(want))
	case len(in.Operands()) == 0:
	case want == ir.Void:
		return wrong(0, "%s has the return type void, but this returns %s", c.fn, in.Operand(0).Type()).hint("use ret void (CreateRetVoid)")
	case in.Operand(0).Type() != want:
		v := in.Operand(0)
		return wrong(0, "%s has the return type %s, but %s is %s", c.fn, want, v, v.Type()).hint("%s", cure(v, want))
	}
	return nil
}

func switchRules(in *ir.Instr) *problem {
	on := in.Operand(0)
	if !on.Type().IsInt() {
		return wrong(0, "a switch tests an integer, but %s is %s", on, on.Type()).hint("%s", cure(on, ir.I32))
	}
	type value struct {
		small uint64
		big   string
	}
	seen := map[value]bool{}
	for i := 1; i < len(in.Operands()); i++ {
		v := in.Operand(i)
		k, ok := v.(*ir.Const)
		switch {
		case i%2 == 1 && v.Type() != ir.Label:
			return wrong(i, "a switch goes to blocks, but %s is a value of type %s", v, v.Type())
		case i%2 == 1:
			continue
		case !ok || k.Kind != ir.ConstInt || k.Typ != on.Type():
			return wrong(i, "each case of this switch must be a constant %s, and %s %s is not", on.Type(), v.Type(), v)
		}
		key := value{small: k.Lo}
		if k.Big != nil {
			key.big = string(k.Big.Bytes())
		}
		if seen[key] {
			return wrong(i, "this switch has two cases for %s", v)
		}
		seen[key] = true
	}
	return nil
}
