package asm

import "irlab/internal/ir"

func (p *printer) instr(in *ir.Instr) {
	if in.Type() != ir.Void {
		p.ref(in)
		p.str(" = ")
	}
	switch {
	case in.Flags&ir.FlagTail != 0:
		p.str("tail ")
	case in.Flags&ir.FlagMustTail != 0:
		p.str("musttail ")
	case in.Flags&ir.FlagNoTail != 0:
		p.str("notail ")
	}
	if in.Op == ir.OpDebug {
		p.debugRecord(in)
		if in.Debug().Intrinsic == nil {
			return
		}
	} else {
		p.opcode(in)
		p.operands(in)
	}
	if p.brief {
		return
	}
	if in.Loc != nil && in.Loc.Kind != Undefined {
		p.str(", !dbg ")
		p.nodeRef(in.Loc)
	}
	p.attachments(", ", in.Meta)
}

// opcode writes the keyword, with the flags and predicate.
func (p *printer) opcode(in *ir.Instr) {
	p.str(in.Op.String())
	if in.Ordering != ir.NotAtomic && (in.Op == ir.OpLoad || in.Op == ir.OpStore) {
		p.str(" atomic")
	}
	flags := in.Flags
	if flags&ir.FlagInBounds != 0 {
		flags &^= ir.FlagNUSW // implied
	}
	for i := 0; flags != 0 && i < len(ir.FlagWords); i++ {
		if w := &ir.FlagWords[i]; flags.Has(w.Flag) {
			p.char(' ')
			p.str(w.Word)
			flags &^= w.Flag
		}
	}
	if in.Op.Info().Form == ir.FormCompare {
		p.char(' ')
		p.str(in.Pred.String())
	}
}

// fold starts a continuation line with an indent, or in a brief instruction writes a space.
func (p *printer) fold(indent string) {
	if p.brief {
		p.char(' ')
	} else {
		p.char('\n')
		p.str(indent)
	}
}

const deepIndent = "          "

func (p *printer) operands(in *ir.Instr) {
	operands := in.Operands()
	switch form := in.Op.Info().Form; {
	case form == ir.FormCall:
		p.call(in)
	case form == ir.FormBinary || form == ir.FormCompare:
		p.char(' ')
		p.typed(operands[0])
		p.str(", ")
		p.operand(operands[1])
	case form == ir.FormCast || in.Op == ir.OpVAArg:
		p.enclosed(" ", operands, pick(form == ir.FormCast, " to ", ", "))
		p.typ(in.Type())
	case in.Op >= ir.OpAlloca && in.Op <= ir.OpGEP:
		p.memoryOperands(in)
	case in.Op == ir.OpPhi:
		p.phi(in)
	case in.Op == ir.OpSwitch:
		p.cases(operands)
	case in.Op == ir.OpIndirectBr:
		p.enclosed(" ", operands[:1], "")
		p.enclosed(", [", operands[1:], "]")
	case in.IsPad() || in.Op == ir.OpCatchRet || in.Op == ir.OpCleanupRet:
		p.exceptionOperands(in)
	case len(operands) > 0:
		p.enclosed(" ", operands, "")
		if in.Extra != nil {
			p.indices(in.Extra.Indices)
		}
	case in.Op == ir.OpRet:
		p.str(" void")
	}
}

func (p *printer) phi(in *ir.Instr) {
	p.char(' ')
	p.typ(in.Type())
	for i := range in.NumIncoming() {
		p.str(pick(i == 0, " [ ", ", [ "))
		p.operand(in.Operand(2 * i))
		p.str(", ")
		p.operand(in.Operand(2*i + 1))
		p.str(" ]")
	}
}

func (p *printer) cases(operands []ir.Value) {
	p.enclosed(" ", operands[:2], " [")
	for i := 2; i+1 < len(operands); i += 2 {
		p.fold("    ")
		p.typedList(operands[i : i+2])
	}
	p.fold("  ")
	p.char(']')
}

func (p *printer) memoryOperands(in *ir.Instr) {
	separator := " "
	switch in.Op {
	case ir.OpAlloca, ir.OpGEP:
		p.char(' ')
		p.typ(in.Elem)
		separator = ", "
	case ir.OpLoad:
		p.char(' ')
		p.typ(in.Type())
		separator = ", "
	case ir.OpAtomicRMW:
		p.char(' ')
		p.str(in.More().RMW)
	}
	if len(in.Operands()) > 0 {
		p.enclosed(separator, in.Operands(), "")
	}
	if in.Ordering != ir.NotAtomic {
		extra := in.More()
		if extra.SyncScope != "" {
			p.str(" syncscope(")
			p.quoted(extra.SyncScope)
			p.char(')')
		}
		p.str(" " + in.Ordering.String())
		if in.Op == ir.OpCmpXchg {
			p.str(" " + extra.FailureOrdering.String())
		}
	}
	p.align(", ", in.Align)
	if in.Op == ir.OpAlloca {
		p.addrSpace(", ", in.Type().AddrSpace)
	}
}

func (p *printer) exceptionOperands(in *ir.Instr) {
	if in.Op == ir.OpLandingPad {
		p.landingPad(in)
		return
	}
	p.str(pick(in.IsPad(), " within ", " from "))
	p.operand(in.Operand(0))
	rest := in.Operands()[1:]
	switch in.Op {
	case ir.OpCatchRet:
		p.enclosed(" to ", rest, "")
	case ir.OpCleanupRet:
		p.unwind(rest)
	case ir.OpCatchSwitch:
		handlers := len(rest)
		if in.Flags&ir.FlagUnwindDest != 0 {
			handlers--
		}
		p.enclosed(" [", rest[:handlers], "]")
		p.unwind(rest[handlers:])
	default:
		p.enclosed(" [", rest, "]")
	}
}

func (p *printer) unwind(dest []ir.Value) {
	p.enclosed(pick(len(dest) == 0, " unwind to caller", " unwind "), dest, "")
}

func (p *printer) landingPad(in *ir.Instr) {
	p.char(' ')
	p.typ(in.Type())
	if in.Flags&ir.FlagCleanup != 0 {
		p.fold(deepIndent)
		p.str("cleanup")
	}
	for _, clause := range in.Operands() {
		p.fold(deepIndent)
		p.str(pick(clause.Type().Kind == ir.ArrayKind, "filter ", "catch "))
		p.typed(clause)
	}
}

// impliesSignature reports whether the result and arguments of a call say all of its type.
func impliesSignature(sig *ir.Type, args []ir.Value) bool {
	if sig.Variadic || len(sig.Fields) != len(args) {
		return false
	}
	for i, arg := range args {
		if arg.Type() != sig.Fields[i] {
			return false
		}
	}
	return true
}

func (p *printer) call(in *ir.Instr) {
	attrs, args := in.CallAttrs(), in.Args()
	p.resultAttrs(attrs)
	p.addrSpace(" ", in.Operand(0).Type().AddrSpace)
	p.char(' ')
	if impliesSignature(in.Elem, args) {
		p.typ(in.Type())
	} else {
		p.typ(in.Elem)
	}
	p.char(' ')
	p.operand(in.Operand(0))
	p.char('(')
	for i, arg := range args {
		p.comma(i)
		p.typ(arg.Type())
		p.attrs(attrs.Param(i))
		p.char(' ')
		p.operand(arg)
	}
	if f := in.Func(); in.Flags&ir.FlagMustTail != 0 && f != nil && f.Sig.Variadic {
		p.comma(len(args))
		p.str("...")
	}
	p.char(')')
	p.attrs(attrs.Fn)
	rest := in.Operands()[1+len(args):]
	if in.Extra != nil && len(in.Extra.Bundles) > 0 {
		rest = p.bundles(in.Extra.Bundles, rest)
	}
	if in.Op == ir.OpCall {
		return
	}
	p.fold(deepIndent)
	p.enclosed("to ", rest[:1], "")
	if in.Op == ir.OpInvoke {
		p.unwind(rest[1:])
	} else {
		p.enclosed(" [", rest[1:], "]")
	}
}

// bundles writes the bundles, whose operands start the given ones, and returns the rest.
func (p *printer) bundles(bundles []ir.Bundle, operands []ir.Value) []ir.Value {
	p.str(" [ ")
	for i, bundle := range bundles {
		p.comma(i)
		p.quoted(bundle.Tag)
		p.enclosed("(", operands[:bundle.Count], ")")
		operands = operands[bundle.Count:]
	}
	p.str(" ]")
	return operands
}

func (p *printer) debugRecord(in *ir.Instr) {
	record := in.Debug()
	p.record = in
	if record.Intrinsic != nil {
		p.str("call void ")
		p.ref(record.Intrinsic)
	} else {
		p.str("#dbg_")
		p.str(record.Kind)
	}
	p.char('(')
	for i, arg := range record.Args {
		p.comma(i)
		if record.Intrinsic != nil {
			p.str("metadata ")
		}
		p.metadata(arg)
	}
	if record.Intrinsic == nil {
		p.str(", ")
		p.nodeRef(in.Loc)
	}
	p.char(')')
	p.attrs(in.Extra.Attrs.Fn)
	p.record = nil
}
