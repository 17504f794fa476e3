package irbuilder

import (
	"fmt"
	"slices"
	"strconv"

	"irlab/internal/engine/emit/recipe"
	"irlab/internal/ir"
)

// control makes a pad, or a terminator that is not a call.
func (e *emitter) control(in *ir.Instr) (c *creation) {
	operands := in.Operands()
	method := in.Op.Info().Builder
	name := quote(in.Name())
	each := func(adder string, items []ir.Value, n int) {
		for item := range slices.Chunk(items, n) {
			c.then("%s(%s)", adder, recipe.List(item, e.value))
		}
	}
	switch {
	case in.Op == ir.OpRet && len(operands) == 0:
		c = create("RetVoid")
	case in.IsCondBr():
		c = create("CondBr", recipe.List(operands, e.value))
	case in.Op == ir.OpSwitch:
		c = create(method, recipe.List(operands[:2], e.value), strconv.Itoa(len(operands)/2-1))
		each("addCase", operands[2:], 2)
	case in.Op == ir.OpIndirectBr:
		c = create(method, e.value(operands[0]), strconv.Itoa(len(operands)-1))
		each("addDestination", operands[1:], 1)
	case in.Op == ir.OpLandingPad:
		c = create(method, e.typ(in.Type()), strconv.Itoa(len(operands)), name)
		if in.Flags.Has(ir.FlagCleanup) {
			c.then("setCleanup(true)")
		}
		each("addClause", operands, 1)
	case in.Op == ir.OpCatchSwitch:
		handlers, unwind := operands[1:], "nullptr"
		if last := len(handlers) - 1; in.Flags.Has(ir.FlagUnwindDest) {
			handlers, unwind = handlers[:last], e.value(handlers[last])
		}
		c = create(method, e.value(operands[0]), unwind, strconv.Itoa(len(handlers)), name)
		each("addHandler", handlers, 1)
	case in.IsPad():
		c = create(method, e.value(operands[0]), e.values(operands[1:]), name)
	default:
		c = create(method, recipe.List(operands, e.value))
	}
	return c
}

func (e *emitter) call(in *ir.Instr) (c *creation) {
	args, name := e.values(in.Args()), quote(in.Name())
	rest, bundles := in.Operands()[1+len(in.Args()):], ""
	if list := in.More().Bundles; list != nil {
		bundles = "{" + recipe.List(list, func(b ir.Bundle) string {
			inputs := e.values(rest[:b.Count])
			rest = rest[b.Count:]
			return fmt.Sprintf("OperandBundleDef(%s, std::vector<Value *>%s)", quote(b.Tag), inputs)
		}) + "}"
	}
	switch callee := e.callee(in); in.Op {
	case ir.OpCall:
		c = create("Call", callee, args, bundles, name)
	case ir.OpInvoke:
		c = create("Invoke", callee, recipe.List(rest, e.value), args, bundles, name)
	default:
		c = create("CallBr", callee, e.value(rest[0]), e.values(rest[1:]), args, bundles, name)
	}
	for _, call := range e.callAttrs(in.CallAttrs()) {
		c.then("%s", call)
	}
	for i, flag := range []ir.Flags{ir.FlagTail, ir.FlagMustTail, ir.FlagNoTail} {
		if in.Flags.Has(flag) {
			c.then("setTailCallKind(CallInst::TCK_%s)", [...]string{"Tail", "MustTail", "NoTail"}[i])
		}
	}
	return c
}

// callee returns the arguments that say what is called.
func (e *emitter) callee(in *ir.Instr) string {
	if f := in.Callee(); f != nil && f.Sig == in.Elem {
		return e.ids[f]
	}
	c, ok := in.Operand(0).(*ir.Const)
	if !ok || c.Kind != ir.ConstAsm {
		return e.typ(in.Elem) + ", " + e.value(in.Operand(0))
	}
	has := func(word string) bool { return slices.Contains(c.Asm.Keywords, word) }
	syntax := "ATT"
	if has("inteldialect") {
		syntax = "Intel"
	}
	return fmt.Sprintf("InlineAsm::get(%s, %s, %s, /*hasSideEffects=*/%t, /*isAlignStack=*/%t, InlineAsm::AD_%s, /*canThrow=*/%t)",
		e.typ(in.Elem), quote(c.Asm.Code), quote(c.Asm.Constraints), has("sideeffect"), has("alignstack"), syntax, has("unwind"))
}
