package llirgo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/engine/emit/recipe"
	"irlab/internal/ir"
)

func (e *emitter) body(f *ir.Func) {
	out, fn := &e.bodies, e.ids[f]
	function := e.names.New("define_"+f.Name(), "", "")
	names := e.names.Inner()
	e.calls.Line("%s()", function)
	out.Line("\nfunc %s() {", function)
	for i, p := range f.Params() {
		if len(p.Uses()) > 0 {
			e.ids[p] = names.Local(p)
			out.Line("%s := %s.Params[%d]", e.ids[p], fn, i)
		}
	}
	for _, b := range f.Blocks() {
		if !e.early[f] {
			e.ids[b] = names.Local(b)
			out.Line("%s := %s.NewBlock(%q)", e.ids[b], fn, b.Name())
		}
	}
	for _, b := range recipe.BlockOrder(f) {
		out.Line("")
		for in := range b.Instrs() {
			e.instr(in, names)
		}
	}
	gap := "\n"
	for in := range f.Instrs() {
		if in.Op == ir.OpPhi {
			out.Line("%s%s.Incs = []*ir.Incoming{%s}", gap, e.ids[in], e.pairs("ir.NewIncoming", in.Operands()))
			gap = ""
		}
	}
	if e.early[f] {
		out.Line("_ = %s.LLString() // numbers the blocks before a blockaddress is printed", fn)
	}
	out.Line("}")
}

func (e *emitter) pairs(constructor string, values []ir.Value) string {
	return recipe.List(slices.Collect(slices.Chunk(values, 2)), func(pair []ir.Value) string { return call(constructor, e.values(pair)) })
}

func (e *emitter) instr(in *ir.Instr, names *recipe.Names) {
	out, block := &e.bodies, e.ids[in.Block()]
	var after []string
	set := setter(func(field string, value any) { after = append(after, fmt.Sprintf("%s = %v", field, value)) })
	if in.Name() != "" {
		after = append(after, fmt.Sprintf("SetName(%q)", in.Name()))
	}
	// NewPhi needs the entries, which may not exist yet, and a block has no NewFreeze.
	creation := "&ir.InstPhi{Typ: " + e.typ(in.Type()) + "}"
	detached := in.Op == ir.OpPhi || in.Op == ir.OpFreeze
	if in.Op == ir.OpFreeze {
		creation = call("ir.NewInstFreeze", e.value(in.Operand(0)))
	} else if !detached {
		creation = block + "." + e.creation(in, set)
	}
	e.properties(in, set)
	e.written[in] = true
	usedLater := slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return !e.written[u.User] || u.User.Op == ir.OpPhi })
	if !usedLater && len(after) == 0 && !detached {
		out.Line("%s", creation)
		return
	}
	e.ids[in] = names.Local(in)
	out.Line("%s := %s", e.ids[in], creation)
	if detached {
		out.Line("%s.Insts = append(%[1]s.Insts, %s)", block, e.ids[in])
	}
	for _, statement := range after {
		out.Line("%s.%s", e.ids[in], statement)
	}
}

var boolFields = map[ir.Flags]string{
	ir.FlagInBounds: "InBounds", ir.FlagExact: "Exact", ir.FlagWeak: "Weak", ir.FlagVolatile: "Volatile",
	ir.FlagInAlloca: "InAlloca", ir.FlagSwiftError: "SwiftError",
}

func (e *emitter) properties(in *ir.Instr, set setter) {
	lists, flags := map[string][]string{}, in.Flags
	for _, w := range ir.FlagWords {
		switch {
		case !flags.Has(w.Flag):
		case boolFields[w.Flag] != "":
			set(boolFields[w.Flag], true)
		case w.Flag&ir.FlagFast != 0:
			lists["FastMathFlag"] = append(lists["FastMathFlag"], e.enum("FastMathFlag", w.Word))
			flags = flags &^ w.Flag
		default:
			lists["OverflowFlag"] = append(lists["OverflowFlag"], e.enum("OverflowFlag", w.Word))
		}
	}
	for kind, list := range lists { // an instruction has at most one kind
		set(kind+"s", "[]enum."+kind+"{"+strings.Join(list, ", ")+"}")
	}
	if in.Align != 0 {
		set("Align", in.Align)
	}
	if in.Ordering != ir.NotAtomic && (in.Op == ir.OpLoad || in.Op == ir.OpStore) {
		set("Atomic", true)
		set("Ordering", e.ordering(in.Ordering))
	}
	if scope := in.More().SyncScope; scope != "" {
		set("SyncScope", strconv.Quote(scope))
	}
	e.attachments(in.Meta, set)
}

func (e *emitter) ordering(o ir.Ordering) string { return e.enum("AtomicOrdering", o.String()) }

// operation returns the constructor and arguments of what can be an instruction or a constant.
func (e *emitter) operation(in *ir.Instr) string {
	constructor := "New" + in.Op.Info().Builder
	operands := e.values(in.Operands())
	switch pred := in.Pred.String(); {
	case in.Op.Info().Form == ir.FormCast || in.Op == ir.OpVAArg:
		return call(constructor, operands, e.typ(in.Type()))
	case in.Op == ir.OpICmp:
		return call(constructor, "enum.IPred"+strings.ToUpper(pred), operands)
	case in.Op == ir.OpFCmp && len(pred) > 3:
		return call(constructor, "enum.FPred"+strings.ToUpper(pred[:1])+pred[1:], operands)
	case in.Op == ir.OpFCmp:
		return call(constructor, "enum.FPred"+strings.ToUpper(pred), operands)
	case in.Op == ir.OpGEP:
		return call("NewGetElementPtr", e.typ(in.Elem), operands)
	}
	return call(constructor, operands, recipe.List(in.More().Indices, func(i uint64) string { return strconv.FormatUint(i, 10) }))
}

// creation returns the call, on the block, that makes an instruction.
func (e *emitter) creation(in *ir.Instr, set setter) string {
	switch extra := in.More(); {
	case in.IsCall():
		return e.callOf(in, set)
	case in.IsTerminator() || in.IsPad():
		return e.control(in, set)
	case in.Op == ir.OpAlloca:
		if len(in.Operands()) > 0 {
			set("NElems", e.value(in.Operand(0)))
		}
		if space := in.Type().AddrSpace; space != 0 {
			set("AddrSpace", space)
			set("Typ.AddrSpace", space)
		}
		return call("NewAlloca", e.typ(in.Elem))
	case in.Op == ir.OpLoad:
		return call("NewLoad", e.typ(in.Type()), e.values(in.Operands()))
	case in.Op == ir.OpFence:
		return call("NewFence", e.ordering(in.Ordering))
	case in.Op == ir.OpCmpXchg:
		return call("NewCmpXchg", e.values(in.Operands()), e.ordering(in.Ordering), e.ordering(extra.FailureOrdering))
	case in.Op == ir.OpAtomicRMW:
		return call("NewAtomicRMW", e.enum("AtomicOp", extra.RMW), e.values(in.Operands()), e.ordering(in.Ordering))
	}
	return e.operation(in)
}

func (e *emitter) control(in *ir.Instr, set setter) string {
	operands, constructor := in.Operands(), "New"+in.Op.Info().Builder
	switch {
	case in.Op == ir.OpRet && len(operands) == 0:
		return "NewRet(nil)"
	case in.IsCondBr():
		constructor = "NewCondBr"
	case in.Op == ir.OpSwitch:
		return call(constructor, e.values(operands[:2]), e.pairs("ir.NewCase", operands[2:]))
	case in.Op == ir.OpCleanupRet && len(operands) == 1:
		return call(constructor, e.values(operands), "nil")
	case in.Op == ir.OpCatchSwitch:
		handlers, unwind := operands[1:], "nil"
		if last := len(handlers) - 1; in.Flags.Has(ir.FlagUnwindDest) {
			handlers, unwind = handlers[:last], e.value(handlers[last])
		}
		return call(constructor, e.value(operands[0]), "[]*ir.Block{"+e.values(handlers)+"}", unwind)
	case in.Op == ir.OpLandingPad:
		if in.Flags.Has(ir.FlagCleanup) {
			set("Cleanup", true)
		}
		return call(constructor, e.typ(in.Type()), recipe.List(operands, func(v ir.Value) string {
			if v.Type().Kind == ir.ArrayKind {
				return call("ir.NewClause", "enum.ClauseTypeFilter", e.value(v))
			}
			return call("ir.NewClause", "enum.ClauseTypeCatch", e.value(v))
		}))
	}
	return call(constructor, e.values(operands))
}

func (e *emitter) callOf(in *ir.Instr, set setter) string {
	attrs := in.CallAttrs()
	var args []string
	for i, arg := range in.Args() {
		args = append(args, e.value(arg))
		if len(attrs.Param(i)) > 0 {
			args[i] = call("ir.NewArg", args[i], e.attrList("Param", attrs.Param(i)))
		}
	}
	e.callAttrs(attrs, set)
	for i, flag := range []ir.Flags{ir.FlagTail, ir.FlagMustTail, ir.FlagNoTail} {
		if in.Flags.Has(flag) {
			set("Tail", "enum.Tail"+[...]string{"Tail", "MustTail", "NoTail"}[i])
		}
	}
	if space := in.Operand(0).Type().AddrSpace; space != 0 {
		set("AddrSpace", space)
	}
	rest := in.Operands()[1+len(args):]
	if bundles := in.More().Bundles; bundles != nil {
		set("OperandBundles", "[]*ir.OperandBundle{"+recipe.List(bundles, func(b ir.Bundle) string {
			inputs := e.values(rest[:b.Count])
			rest = rest[b.Count:]
			return call("ir.NewOperandBundle", strconv.Quote(b.Tag), inputs)
		})+"}")
	}
	if in.Op == ir.OpCall {
		return call("NewCall", e.callee(in), strings.Join(args, ", "))
	}
	return call("New"+in.Op.Info().Builder, e.callee(in), "[]value.Value{"+strings.Join(args, ", ")+"}", e.values(rest))
}

func (e *emitter) callee(in *ir.Instr) string {
	c, ok := in.Operand(0).(*ir.Const)
	if !ok || c.Kind != ir.ConstAsm {
		return e.value(in.Operand(0))
	}
	fields := fmt.Sprintf("Typ: %s, Asm: %q, Constraint: %q", e.typ(c.Typ), c.Asm.Code, c.Asm.Constraints)
	for _, word := range c.Asm.Keywords {
		fields += ", " + recipe.NewWords("SideEffect AlignStack IntelDialect").Get(word) + ": true"
	}
	return "&ir.InlineAsm{" + fields + "}"
}
