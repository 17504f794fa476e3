package asm

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
)

func (p *parser) newInstr(op ir.Opcode, t *ir.Type, operands ...ir.Value) *ir.Instr {
	return ir.NewInstr(op, t, p.values.keep(operands)...)
}

// popInstr makes an instruction of the operands pushed since a mark.
func (p *parser) popInstr(op ir.Opcode, t *ir.Type, mark int) *ir.Instr {
	return p.newInstr(op, t, p.values.drop(mark)...)
}

// instruction reads an instruction or debug record, with its name and attachments.
func (p *parser) instruction() *ir.Instr {
	first := p.tok
	if first.kind == tRecord {
		in := p.debugRecord()
		in.Origin = p.pos(first)
		return in
	}
	named := p.accept(tLocal)
	if named {
		if p.tok.kind == ':' {
			panic(p.errorAt(first, "a label is written without %%").WithHint("write %s:", p.spelling(first)[1:]))
		}
		p.expect('=')
	}
	in := p.operation(named)
	in.Origin = p.pos(first)
	p.trailers(in)
	if named && in.Type() == ir.Void {
		panic(p.errorAt(first, "this %s gives no value, so it cannot have a name", in.Op).WithHint("remove '%s ='", p.spelling(first)))
	}
	if named && first.number < 0 {
		in.WithName(first.text)
	}
	return in
}

// trailers reads the alignment and attachments, which have commas before them.
func (p *parser) trailers(in *ir.Instr) {
	mark := p.attached.mark()
	for p.accept(',') {
		switch {
		case p.tok.kind == tMeta:
			if a := p.attachment(); a.Kind == "dbg" {
				in.Loc = a.Node
			} else {
				p.attached.push(a)
			}
		case in.Op >= ir.OpLoad && in.Op <= ir.OpAtomicRMW && in.Op != ir.OpFence:
			if p.isWord("align") && (in.Loc != nil || p.attached.mark() > mark) {
				panic(p.errorAt(p.tok, "align comes before the metadata attachments"))
			}
			p.expectWord("align")
			in.Align = p.alignment()
		default:
			e := p.expected("a metadata attachment")
			if p.tok.kind != tEOF && !p.tok.newline {
				e.Hint = fmt.Sprintf("%s takes no more operands", in.Op)
			}
			panic(e)
		}
	}
	in.Meta = p.attached.pop(mark)
}

// moreOperands consumes a comma that has an operand after it.
func (p *parser) moreOperands() bool {
	if p.tok.kind != ',' || strings.HasPrefix(p.text[p.tok.end:], " !") {
		return false
	}
	return (p.at(p.tok.end) == ' ' && p.at(p.tok.end+1) == 'i' || p.peek().kind != tMeta) && p.accept(',')
}

func tailFlag(word string) ir.Flags {
	switch word {
	case "tail":
		return ir.FlagTail
	case "musttail":
		return ir.FlagMustTail
	case "notail":
		return ir.FlagNoTail
	}
	return 0
}

func (p *parser) operation(named bool) *ir.Instr {
	if p.tok.kind != tWord {
		panic(p.notAnInstruction(named))
	}
	start := p.tok.start
	flags := tailFlag(p.tok.text)
	if flags != 0 {
		p.next()
		if !p.isWord("call") {
			panic(p.expected("'call'"))
		}
	}
	op := ir.OpcodeByName(p.tok.text)
	if op == ir.OpInvalid {
		panic(p.notAnInstruction(named))
	}
	p.next()
	atomic := (op == ir.OpLoad || op == ir.OpStore) && p.acceptWord("atomic")
	flags |= p.flags(op)
	p.mustTail = flags.Has(ir.FlagMustTail)
	in := p.operands(op, start)
	in.Flags |= flags
	if atomic {
		p.atomicity(in)
	}
	return in
}

// flags reads the markers after an opcode's keyword.
func (p *parser) flags(op ir.Opcode) (flags ir.Flags) {
	for ; p.tok.kind == tWord; p.next() {
		word := p.tok.text
		if word == "ptr" || len(word) < 3 || isDigit(word[1]) {
			break
		}
		i := slices.IndexFunc(ir.FlagWords, func(w ir.FlagWord) bool { return w.Word == word })
		if i < 0 {
			break
		}
		if !op.Info().Flags.Has(ir.FlagWords[i].Flag) {
			panic(p.errorAt(p.tok, "%s cannot be marked %s", op, word))
		}
		p.checkFlagOrder(op, flags, ir.FlagWords[i].Flag)
		flags |= ir.FlagWords[i].Flag
	}
	return flags
}

// checkFlagOrder refuses the current word, which stands for flag, if it cannot follow the earlier ones.
func (p *parser) checkFlagOrder(op ir.Opcode, earlier, flag ir.Flags) {
	switch {
	case op == ir.OpGEP || flag&ir.FlagFast != 0: // LLVM lets these repeat
	case earlier.Has(flag):
		panic(p.errorAt(p.tok, "%s is written twice", p.tok.text))
	case flag == ir.FlagWeak && earlier != 0:
		panic(p.errorAt(p.tok, "weak comes before volatile"))
	case flag == ir.FlagInAlloca && earlier != 0:
		panic(p.errorAt(p.tok, "inalloca comes before swifterror"))
	}
}

func (p *parser) operands(op ir.Opcode, start int) *ir.Instr {
	switch info := op.Info(); info.Form {
	case ir.FormUnary:
		v := p.typedValue()
		return p.newInstr(op, v.Type(), v)
	case ir.FormBinary:
		left, right := p.pair()
		return p.newInstr(op, left.Type(), left, right)
	case ir.FormCompare:
		pred := p.predicate(op)
		left, right := p.pair()
		in := p.newInstr(op, left.Type().WithScalar(ir.I1), left, right)
		in.Pred = pred
		return in
	case ir.FormCast:
		v := p.typedValue()
		p.expectWord("to")
		return p.newInstr(op, p.valueType(), v)
	case ir.FormCall:
		return p.call(op)
	}
	switch {
	case op.Info().Terminator:
		return p.terminator(op)
	case op >= ir.OpAlloca && op <= ir.OpGEP:
		return p.memoryOperation(op, start)
	case op == ir.OpPhi:
		return p.phi()
	case op == ir.OpVAArg:
		list := p.typedValue()
		p.expect(',')
		return p.newInstr(op, p.valueType(), list)
	case op == ir.OpLandingPad:
		return p.landingPad()
	case op == ir.OpCatchPad || op == ir.OpCleanupPad:
		return p.funcletPad(op)
	}
	operands := p.values.drop(p.pushOperands(constantOperands[op]))
	var indices []uint64
	if op == ir.OpExtractValue || op == ir.OpInsertValue {
		indices = p.indices()
	}
	in := p.newInstr(op, p.resultOf(op, operands, indices, start), operands...)
	if indices != nil {
		in.Extra = &ir.Extra{Indices: indices}
	}
	return in
}

// pushOperands reads n typed operands, and returns the mark before them.
func (p *parser) pushOperands(n int) (mark int) {
	mark = p.values.mark()
	for i := range n {
		if i > 0 {
			p.expect(',')
		}
		p.values.push(p.typedValue())
	}
	return mark
}

func (p *parser) pair() (left, right ir.Value) {
	t := p.valueType()
	left = p.value(t)
	p.expect(',')
	return left, p.value(t)
}

func (p *parser) predicate(op ir.Opcode) ir.Predicate {
	pred, ok := ir.PredicateByName(op, p.tok.text)
	if !ok || p.tok.kind != tWord {
		panic(p.expected("a predicate").WithHint("%s", pick(op == ir.OpICmp,
			"icmp has eq, ne, and with s for signed or u for unsigned: slt, sle, sgt, sge, ult, ule, ugt, uge",
			"fcmp has oeq, one, olt, ole, ogt, oge, ord, the same with u (true of NaN too), and uno")))
	}
	p.next()
	return pred
}

func (p *parser) indices() []uint64 {
	p.expect(',')
	indices := []uint64{p.uint("an index", 32)}
	for p.moreOperands() {
		indices = append(indices, p.uint("an index", 32))
	}
	return indices
}

// resultOf returns the type of an operation whose text does not give it.
func (p *parser) resultOf(op ir.Opcode, operands []ir.Value, indices []uint64, start int) *ir.Type {
	t := operands[0].Type()
	switch op {
	case ir.OpICmp, ir.OpFCmp:
		return t.WithScalar(ir.I1)
	case ir.OpSelect:
		return operands[1].Type()
	case ir.OpExtractElement:
		return t.Scalar()
	case ir.OpShuffleVector:
		if !t.IsVector() {
			panic(p.errorFrom(start, "shufflevector takes vectors, not %s", typeName(t)))
		}
		return operands[2].Type().WithScalar(t.Elem)
	case ir.OpExtractValue, ir.OpInsertValue:
		member := ir.MemberType(t, indices)
		if member == nil {
			e := p.errorFrom(start, "these indices name no member of %s", typeName(t))
			if !t.IsAggregate() {
				e.Hint = fmt.Sprintf("%s is for structs and arrays; a vector takes extractelement and insertelement, a pointer getelementptr", op)
			}
			panic(e)
		}
		if op == ir.OpExtractValue {
			return member
		}
	}
	return t
}

func (p *parser) phi() *ir.Instr {
	t, mark := p.valueType(), p.values.mark()
	for more := p.tok.kind == '['; more; more = p.moreOperands() {
		p.expect('[')
		p.values.push(p.value(t))
		p.expect(',')
		p.values.push(p.value(ir.Label))
		p.expect(']')
	}
	return p.popInstr(ir.OpPhi, t, mark)
}

// elementType reads the type and comma that start a load or getelementptr.
func (p *parser) elementType(op string) *ir.Type {
	start := p.tok.start
	t := p.typ()
	if t.IsPtr() && (p.tok.kind == tLocal || p.tok.kind == tGlobal) {
		elem := "TYPE"
		if p.pointee != nil {
			elem = typeName(p.pointee)
		}
		panic(p.errorFrom(start, "%s needs the type that the pointer points to, before the pointer", op).
			WithHint("write %s %s, ptr %s", op, elem, p.spelling(p.tok)))
	}
	p.expect(',')
	return t
}

func (p *parser) memoryOperation(op ir.Opcode, start int) *ir.Instr {
	var in *ir.Instr
	switch op {
	case ir.OpAlloca:
		return p.alloca()
	case ir.OpLoad:
		t := p.elementType("load")
		if t == ir.Void || t.Kind == ir.FuncKind || t == ir.Label {
			panic(p.errorFrom(start, "a load cannot give %s", typeName(t)))
		}
		return p.newInstr(op, t, p.typedValue())
	case ir.OpStore:
		return p.popInstr(op, ir.Void, p.pushOperands(2))
	case ir.OpGEP:
		elem, mark := p.elementType("getelementptr"), p.pushOperands(1)
		for p.moreOperands() {
			p.values.push(p.typedValue())
		}
		in = p.popInstr(op, p.gepType(p.values.items[mark:], start), mark)
		in.Elem = elem
		return in
	case ir.OpFence:
		in = p.newInstr(op, ir.Void)
	case ir.OpCmpXchg:
		operands := p.values.drop(p.pushOperands(3))
		in = p.newInstr(op, ir.StructOf(false, operands[1].Type(), ir.I1), operands...)
	case ir.OpAtomicRMW:
		if p.tok.kind == tWord && ir.TypeByKeyword(p.tok.text) != nil {
			panic(p.expected("an operation, such as add or xchg"))
		}
		rmw := p.take(tWord, "an operation, such as add or xchg").text
		operands := p.values.drop(p.pushOperands(2))
		in = p.newInstr(op, operands[1].Type(), operands...)
		in.Extra = &ir.Extra{RMW: rmw}
	}
	p.atomicity(in)
	return in
}

// gepType returns the type of a getelementptr's result.
func (p *parser) gepType(operands []ir.Value, start int) *ir.Type {
	if base := operands[0].Type(); !base.Scalar().IsPtr() {
		panic(p.errorFrom(start, "getelementptr starts from a ptr, not from %s", typeName(base)))
	}
	return ir.GEPType(operands)
}

func (p *parser) alloca() *ir.Instr {
	elem, mark := p.typ(), p.values.mark()
	var align uint64
	space := 0
	for p.moreOperands() {
		switch {
		case space != 0:
			panic(p.expected("a metadata attachment").WithHint("the order is: count, align, addrspace"))
		case align == 0 && p.acceptWord("align"):
			align = p.alignment()
		case p.isWord("addrspace"):
			space = p.addrSpace()
		case p.values.mark() == mark && align == 0:
			p.values.push(p.typedValue())
		default:
			panic(p.expected("align, addrspace or a metadata attachment"))
		}
	}
	in := p.popInstr(ir.OpAlloca, ir.PtrIn(space), mark)
	in.Elem, in.Align = elem, align
	return in
}

// atomicity reads the scope and the orderings of an atomic operation.
func (p *parser) atomicity(in *ir.Instr) {
	extra := in.More()
	if p.acceptWord("syncscope") {
		p.expect('(')
		extra.SyncScope = p.string()
		p.expect(')')
	}
	in.Ordering = p.ordering()
	if in.Op == ir.OpCmpXchg {
		extra.FailureOrdering = p.ordering()
	}
	if extra.SyncScope != "" || in.Op == ir.OpCmpXchg {
		in.Extra = &extra
	}
}

func (p *parser) ordering() ir.Ordering {
	ordering := ir.OrderingByName(p.tok.text)
	if ordering == ir.NotAtomic || p.tok.kind != tWord {
		panic(p.expected("an ordering").WithHint("there are unordered, monotonic, acquire, release, acq_rel and seq_cst"))
	}
	p.next()
	return ordering
}
