package builder

import (
	"slices"

	"irlab/internal/ir"
)

func controlCalls() map[string]function {
	return map[string]function{
		"SetInsertPoint":      {"block_or_instruction, before?", (*call).setInsertPoint},
		"ClearInsertionPoint": {"", (*call).clearInsertPoint},

		"CreateRet":         {"value?", (*call).ret},
		"CreateRetVoid":     {"", (*call).ret},
		"CreateBr":          {"block, then?, else?", (*call).br},
		"CreateCondBr":      {"condition, then, else, weights?", (*call).condBr},
		"CreateSwitch":      {"value, default, cases?", (*call).switchOn},
		"CreateIndirectBr":  {"address, destinations?", func(c *call) term { return c.terminate(ir.OpIndirectBr, c.pointer(c.args[0])) }},
		"CreateResume":      {"exception", func(c *call) term { return c.terminate(ir.OpResume, c.operand(0)) }},
		"CreateUnreachable": {"", func(c *call) term { return c.terminate(ir.OpUnreachable) }},
		"CreatePHI":         {"type, count?, name?", func(c *call) term { return c.emit(ir.NewInstr(ir.OpPhi, c.typ(c.args[0]))) }},

		"CreateCall":            {"callee, argument..., name?", func(c *call) term { return c.callTo(ir.OpCall) }},
		"CreateInvoke":          {"callee, normal, unwind, argument..., name?", func(c *call) term { return c.callTo(ir.OpInvoke) }},
		"CreateCallBr":          {"callee, default, {indirect}, argument..., name?", func(c *call) term { return c.callTo(ir.OpCallBr) }},
		"CreateUnaryIntrinsic":  {"intrinsic, value, flags?, name?", func(c *call) term { return c.intrinsicByID(1) }},
		"CreateIntrinsic":       {"intrinsic, {types}?, {arguments}, flags?, name?", (*call).createIntrinsic},
		"CreateBinaryIntrinsic": {"intrinsic, left, right, flags?, name?", func(c *call) term { return c.intrinsicByID(2) }},

		"CreateLandingPad":  {"type, clauses?, name?", func(c *call) term { return c.emit(ir.NewInstr(ir.OpLandingPad, c.typ(c.args[0]))) }},
		"CreateCatchSwitch": {"parent, unwind, handlers?, name?", (*call).catchSwitch},
		"CreateCatchPad":    {"catchswitch, value..., name?", func(c *call) term { return c.pad(ir.OpCatchPad) }},
		"CreateCleanupPad":  {"parent, value..., name?", func(c *call) term { return c.pad(ir.OpCleanupPad) }},
		"CreateCatchRet":    {"pad, block", func(c *call) term { return c.terminate(ir.OpCatchRet, c.padOperand(), c.block(c.args[1])) }},
		"CreateCleanupRet":  {"pad, unwind?", (*call).cleanupRet},

		"AddIncoming":    {"phi, value, block", (*call).addIncoming},
		"AddCase":        {"switch?, constant, block", (*call).addCase},
		"AddDestination": {"indirectbr?, block", (*call).addDestination},
		"AddClause":      {"landingpad, constant", (*call).addClause},
		"AddHandler":     {"catchswitch, block", (*call).addHandler},
		"SetCleanup":     {"landingpad, on?", (*call).setCleanup},
		"SetPersonality": {"function, personality", (*call).setPersonality},
	}
}

func (c *call) setInsertPoint() term {
	t := c.args[len(c.args)-1]
	v := t.value
	switch {
	case t.kind == termNothing || isAbsent(t) && len(c.args) > 1: // the end() of a block
		t = c.args[0]
		v = t.value
	case isAbsent(t) && t.kind == termValue:
		refuse(t.errorf("%s is null, since the block has no terminator yet", t.text()).WithHint("SetInsertPoint(BLOCK) goes to its end"))
	case t.kind == termName:
		v = c.place(t)
	}
	switch v := c.requireAtHand(t.expr, v).(type) {
	case *ir.Instr:
		c.moveTo(v.Block(), v)
	case *ir.Func:
		if v.IsDeclaration() {
			c.newBlock(v, v.FreshName("entry"), nil, t.expr)
		}
		c.moveTo(v.LastBlock(), nil)
	default:
		c.enter(c.block(t))
	}
	return term{}
}

// place returns the block, instruction or function that a name stands for, or nil for a new block of
// the current function. A name that it lacks may be that of an instruction in one other function or,
// with no current function, that of a block.
func (c *call) place(t term) ir.Value {
	current := c.cursor.Func(c.module())
	v := c.lookup(t)
	if _, global := v.(ir.GlobalValue); t.text()[0] == '@' || global && current == nil {
		return c.resolve(t)
	} else if v != nil && !global {
		return v
	}
	if current != nil && t.text()[0] != '%' {
		return nil
	}
	name, number := t.name()
	var found []ir.Local
	for f := range c.module().Definitions() {
		if v := Local(f, name, number); v != nil && (current == nil || v.Type() != ir.Label) {
			found = append(found, v)
		}
	}
	switch {
	case len(found) == 1:
		return found[0]
	case len(found) > 1 && current == nil:
		refuse(t.errorf("%d functions have a %s", len(found), t.text()).WithHint("say which: SetInsertPoint(%s:%s)", ir.Ref(found[0].Func()), t.text()))
	}
	return nil
}

func (c *call) clearInsertPoint() term {
	c.cursor.Block, c.cursor.Before = nil, nil
	return term{}
}

func (c *call) terminate(op ir.Opcode, operands ...ir.Value) term {
	return c.emit(ir.NewInstr(op, ir.Void, operands...), c.args...)
}

func (c *call) ret() term {
	block, _ := c.insertPoint(c.whole)
	f := block.Func()
	switch void := f.Result() == ir.Void; {
	case void && len(c.args) > 0:
		refuse(c.args[0].errorf("%s returns void, so it gives back no value", ir.Ref(f)).WithHint("use CreateRetVoid()"))
	case void:
		return c.terminate(ir.OpRet)
	case len(c.args) == 0:
		refuse(c.whole.errorf("%s returns %s, so it must give back a value", ir.Ref(f), f.Result()).WithHint("use CreateRet(VALUE)"))
	}
	return c.terminate(ir.OpRet, c.value(c.args[0], f.Result(), "the value that "+ir.Ref(f)+" returns"))
}

func (c *call) br() term {
	if len(c.args) > 1 {
		refuse(c.head.errorf("CreateBr has too many arguments: it goes to one block").WithHint("use CreateCondBr(condition, then, else)"))
	}
	return c.terminate(ir.OpBr, c.block(c.args[0]))
}

func (c *call) condBr() term {
	in := ir.NewInstr(ir.OpBr, ir.Void, c.value(c.args[0], ir.I1, "the condition"), c.block(c.args[1]), c.block(c.args[2]))
	if c.given(3) {
		weights, ok := c.args[3].value.(*ir.MetaValue)
		if !ok {
			refuse(c.args[3].errorf("expected the weights of the two sides").WithHint("write MDBuilder(context).createBranchWeights(9, 1)"))
		}
		in.Meta = ir.Attachments{{Kind: "prof", Node: weights.Metadata.(*ir.Node)}}
	}
	return c.emit(in, c.args...)
}

func (c *call) branchWeights() term {
	fields := []ir.Field{{Value: ir.MDString("branch_weights")}}
	for _, t := range c.args {
		fields = append(fields, ir.Field{Value: ir.MDValue{Value: c.constant(t, ir.I32, "a weight")}})
	}
	return valueTerm(&ir.MetaValue{Metadata: c.journal.NewNode("", false, fields...)})
}

func (c *call) switchOn() term { return c.terminate(ir.OpSwitch, c.operand(0), c.block(c.args[1])) }

func (c *call) parentPad() ir.Value {
	if c.args[0].isNull() {
		return ir.Zero(ir.Token)
	}
	return c.value(c.args[0], ir.Token, "the parent pad")
}

func (c *call) catchSwitch() term {
	if c.args[1].isNull() {
		return c.emit(ir.NewInstr(ir.OpCatchSwitch, ir.Token, c.parentPad()), c.args...)
	}
	in := ir.NewInstr(ir.OpCatchSwitch, ir.Token, c.parentPad(), c.block(c.args[1]))
	in.Flags = ir.FlagUnwindDest
	return c.emit(in, c.args...)
}

func (c *call) pad(op ir.Opcode) term {
	operands := []ir.Value{c.parentPad()}
	for _, t := range flatten(c.args[1:]) {
		operands = append(operands, c.value(t, nil, ""))
	}
	return c.emit(ir.NewInstr(op, ir.Token, operands...), c.args[0])
}

func (c *call) padOperand() ir.Value { return c.value(c.args[0], ir.Token, "the pad") }

func (c *call) cleanupRet() term {
	if len(c.args) == 1 || c.args[1].isNull() {
		return c.terminate(ir.OpCleanupRet, c.padOperand())
	}
	return c.terminate(ir.OpCleanupRet, c.padOperand(), c.block(c.args[1]))
}

func (c *call) addIncoming() term {
	phi := c.instruction(ir.OpPhi)
	var v ir.Value
	if t := c.args[1]; t.kind == termName && t.text()[0] == '%' && c.lookup(t) == nil {
		name, number := t.name()
		v = c.await(phi.Func(), name, number, phi.Type(), t.pos())
	} else {
		v = c.value(t, phi.Type(), "each value of "+ir.Ref(phi))
	}
	return c.extend(phi, len(phi.Operands()), v, c.block(c.args[2]))
}

// terminatorOrCurrent is instruction for a terminator, which has no name: the first argument may be
// its block, or be left out for the block of the insert point.
func (c *call) terminatorOrCurrent(op ir.Opcode, all int) *ir.Instr {
	if len(c.args) < all {
		block, _ := c.insertPoint(c.whole)
		if last := block.Terminator(); last == nil || last.Op != op {
			refuse(c.head.errorf("block %s does not end in a %s", ir.Ref(block), op).WithHint("name the block that does as the first argument"))
		}
		c.args = slices.Insert(c.args, 0, term{expr: c.head, kind: termValue, value: block})
	}
	return c.instruction(op)
}

func (c *call) addCase() term {
	in := c.terminatorOrCurrent(ir.OpSwitch, 3)
	return c.extend(in, len(in.Operands()), c.value(c.args[1], in.Operand(0).Type(), "each case"), c.block(c.args[2]))
}

func (c *call) addDestination() term {
	in := c.terminatorOrCurrent(ir.OpIndirectBr, 2)
	return c.extend(in, len(in.Operands()), c.block(c.args[1]))
}

func (c *call) addClause() term {
	in := c.instruction(ir.OpLandingPad)
	return c.extend(in, len(in.Operands()), c.constant(c.args[1], nil, "a clause"))
}

func (c *call) addHandler() term {
	in := c.instruction(ir.OpCatchSwitch)
	at := len(in.Operands())
	if in.Flags.Has(ir.FlagUnwindDest) {
		at--
	}
	return c.extend(in, at, c.block(c.args[1]))
}

func (c *call) setCleanup() term {
	in := c.instruction(ir.OpLandingPad)
	on := len(c.args) == 1 || c.args[1].boolean()
	c.journal.SetProps(in, func(p *ir.Props) {
		p.Flags &^= ir.FlagCleanup
		if on {
			p.Flags |= ir.FlagCleanup
		}
	})
	c.Changed = append(c.Changed, in)
	return term{}
}

func (c *call) setPersonality() term {
	personality := c.pointer(c.args[1])
	c.journal.SetHeader(c.functionArg(0), func(h *ir.Header) { h.Personality = personality })
	return term{}
}
