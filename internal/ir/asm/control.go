package asm

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
)

// This file reads terminators, calls and exception pads.

func (p *parser) pushLabel() {
	if !p.acceptWord("label") {
		e := p.expected("'label'")
		if p.tok.kind == tLocal {
			e.Hint = fmt.Sprintf("write label %s", p.spelling(p.tok))
		}
		panic(e)
	}
	p.values.push(p.value(ir.Label))
}

// pushLabels reads "[label %a, ...]" and returns how many there are.
func (p *parser) pushLabels() (n int) {
	for p.expect('['); p.more(n, ']'); n++ {
		p.pushLabel()
	}
	return n
}

// pushUnwind reads "unwind to caller" or "unwind label %b", and reports whether it was a label.
func (p *parser) pushUnwind() bool {
	p.expectWord("unwind")
	if p.acceptWord("to") {
		p.expectWord("caller")
		return false
	}
	p.pushLabel()
	return true
}

func (p *parser) terminator(op ir.Opcode) *ir.Instr {
	mark := p.values.mark()
	switch op {
	case ir.OpRet:
		p.pushResult()
	case ir.OpResume:
		p.pushOperands(1)
	case ir.OpBr:
		p.pushBranch()
	case ir.OpSwitch:
		p.pushOperands(1)
		p.expect(',')
		p.pushLabel()
		for p.expect('['); !p.accept(']'); p.pushLabel() {
			p.values.push(p.typedConstant())
			p.expect(',')
		}
	case ir.OpIndirectBr:
		p.pushOperands(1)
		p.expect(',')
		p.pushLabels()
	case ir.OpCatchSwitch:
		p.pushPad("within")
		p.pushLabels()
		unwinds := p.pushUnwind()
		in := p.popInstr(op, ir.Token, mark)
		if unwinds {
			in.Flags = ir.FlagUnwindDest
		}
		return in
	case ir.OpCatchRet:
		p.pushPad("from")
		p.expectWord("to")
		p.pushLabel()
	case ir.OpCleanupRet:
		p.pushPad("from")
		p.pushUnwind()
	}
	return p.popInstr(op, ir.Void, mark)
}

func (p *parser) pushResult() {
	if p.tok.kind == '}' || p.tok.kind == tLabel {
		panic(p.expected("a type").WithHint("to return nothing, write ret void"))
	}
	start := p.tok.start
	switch t := p.typ(); t.Kind {
	case ir.VoidKind:
	case ir.FuncKind:
		panic(p.errorFrom(start, "no value has type %s", typeName(t)))
	default:
		p.values.push(p.value(t))
	}
}

func (p *parser) pushBranch() {
	if p.isWord("label") || p.tok.kind == tLocal && p.peek().kind != ',' {
		p.pushLabel()
		return
	}
	p.pushOperands(1)
	p.expect(',')
	p.pushLabel()
	if !p.accept(',') {
		panic(p.expected("','").WithHint("a conditional branch names two blocks: br i1 %%c, label %%then, label %%else"))
	}
	p.pushLabel()
}

func (p *parser) pushPad(word string) {
	p.expectWord(word)
	p.values.push(p.value(ir.Token))
}

func (p *parser) landingPad() *ir.Instr {
	t, mark := p.valueType(), p.values.mark()
	cleanup := p.acceptWord("cleanup")
	for p.isWord("catch") || p.isWord("filter") {
		word := p.tok
		p.next()
		clause := p.typedConstant()
		if (clause.Type().Kind == ir.ArrayKind) != (word.text == "filter") {
			panic(p.errorFrom(word.start, "a filter takes an array, and a catch does not"))
		}
		p.values.push(clause)
	}
	in := p.popInstr(ir.OpLandingPad, t, mark)
	if cleanup {
		in.Flags = ir.FlagCleanup
	}
	return in
}

func (p *parser) funcletPad(op ir.Opcode) *ir.Instr {
	mark := p.values.mark()
	p.pushPad("within")
	p.expect('[')
	for i := 0; p.more(i, ']'); i++ {
		p.values.push(p.typedValue())
	}
	return p.popInstr(op, ir.Token, mark)
}

func (p *parser) call(op ir.Opcode) *ir.Instr {
	var extra ir.Extra
	extra.Attrs.Conv = p.convention()
	extra.Attrs.Result = p.attrs(onResult)
	calleeType := ir.PtrIn(p.addrSpace())
	start := p.tok.start
	sig := p.typ()
	if sig.Kind != ir.FuncKind {
		p.checkResult(sig, start)
	}
	name := p.tok
	if name.kind == tGlobal && op == ir.OpCall && p.atDebugCall() {
		return p.debugCall()
	}
	mark := p.values.mark()
	p.values.push(p.callee(calleeType))
	pointees := p.arguments(&extra.Attrs, name.kind == tWord && name.text == "asm")
	if sig.Kind != ir.FuncKind {
		sig = p.signature(sig, p.values.items[mark+1:])
	}
	if name.kind == tGlobal { // only now is it known what an undeclared function would have to be
		p.values.items[mark] = p.symbol(name, calleeType, sig)
	}
	extra.Attrs.Fn = p.attrs(onFunction)
	extra.Bundles = p.bundles()
	switch op {
	case ir.OpInvoke:
		p.expectWord("to")
		p.pushLabel()
		p.expectWord("unwind")
		p.pushLabel()
	case ir.OpCallBr:
		p.expectWord("to")
		p.pushLabel()
		extra.NumIndirect = p.pushLabels()
	}
	operands := p.values.drop(mark)
	if pointees != nil {
		operands, sig = upgradeAsmCall(operands, sig, &extra, pointees)
	}
	in := p.newInstr(op, sig.Elem, operands...)
	in.Elem = sig
	if a := &extra.Attrs; a.Conv != "" || a.Fn != nil || a.Result != nil || a.Params != nil || extra.Bundles != nil || op == ir.OpCallBr {
		in.Extra = new(extra)
	}
	return in
}

// callee reads what is called. For a global it returns nil, and leaves the lookup to its caller.
func (p *parser) callee(t *ir.Type) ir.Value {
	switch {
	case p.accept(tGlobal):
		return nil
	case p.tok.kind == tWord && !isReserved(p.tok.text):
		panic(p.expected("a function").WithHint("its name starts with @: @%s", p.spelling(p.tok)))
	case !p.acceptWord("asm"):
		return p.value(t)
	}
	code := &ir.InlineAsm{}
	for _, word := range []string{"sideeffect", "alignstack", "inteldialect", "unwind"} {
		if p.acceptWord(word) {
			code.Keywords = append(code.Keywords, word)
		}
	}
	code.Code = p.string()
	p.expect(',')
	code.Constraints = p.string()
	return &ir.Const{Kind: ir.ConstAsm, Typ: t, Asm: code}
}

// arguments pushes the arguments of a call. For inline assembly it returns what each one that is
// a typed pointer points to.
func (p *parser) arguments(attrs *ir.CallAttrs, isAsm bool) (pointees []*ir.Type) {
	mark := p.params.mark()
	p.expect('(')
	forwards := false
	for i := 0; p.more(i, ')'); i++ {
		if p.tok.kind == tDots {
			forwards = true
			p.ellipsis()
			break
		}
		t := p.valueType()
		if isAsm {
			pointees = append(pointees, p.pointee)
		}
		p.params.push(p.attrs(onOperand))
		p.values.push(p.value(t))
	}
	if !forwards && p.mustTail && p.body != nil && p.body.fn.Sig.Variadic {
		panic(p.errorFrom(p.prevEnd-1, "a musttail call passes on the variable arguments of its caller, so its own must end with ..."))
	}
	attrs.Params = p.paramAttrs(mark)
	return pointees
}

// ellipsis reads the "...)" by which a musttail call passes on its caller's variable arguments.
func (p *parser) ellipsis() {
	if !p.mustTail || p.body != nil && !p.body.fn.Sig.Variadic {
		panic(p.errorAt(p.tok, "only a musttail call in a function with variable arguments can pass them on with ...").
			WithHint("... goes in the callee's type: call i32 (ptr, ...) @printf(ptr %%format)"))
	}
	p.next()
	p.expect(')')
}

func (p *parser) signature(result *ir.Type, args []ir.Value) *ir.Type {
	mark := p.typeList.mark()
	for _, arg := range args {
		p.typeList.push(arg.Type())
	}
	return ir.FuncOf(result, p.typeList.drop(mark), false)
}

func (p *parser) bundles() (bundles []ir.Bundle) {
	if p.tok.kind != '[' {
		return nil
	}
	p.next()
	if p.tok.kind == ']' {
		panic(p.errorAt(p.tok, "a list of operand bundles cannot be empty"))
	}
	for p.more(len(bundles), ']') {
		bundle := ir.Bundle{Tag: p.string()}
		for p.expect('('); p.more(bundle.Count, ')'); bundle.Count++ {
			p.values.push(p.typedValue())
		}
		bundles = append(bundles, bundle)
	}
	return bundles
}

func (p *parser) atDebugCall() bool {
	kind, ok := strings.CutPrefix(p.tok.text, "llvm.dbg.")
	return ok && recordArgs(kind) > 0
}

// debugCall reads a call to an llvm.dbg intrinsic, from the name on.
func (p *parser) debugCall() *ir.Instr {
	name := p.tok
	kind := strings.TrimPrefix(name.text, "llvm.dbg.")
	count, mark := recordArgs(kind), p.args.mark()
	p.next()
	p.expect('(')
	p.beginRecord()
	for i := range count {
		if i > 0 {
			p.expect(',')
		}
		p.expectWord("metadata")
		p.args.push(p.metadata())
	}
	p.expect(')')
	in := p.endRecord(kind, mark)
	in.Extra.Attrs.Fn = p.attrs(onFunction)
	var sig *ir.Type
	if p.findSymbol(name) == nil {
		sig = ir.FuncOf(ir.Void, slices.Repeat([]*ir.Type{ir.MetadataType}, count), false)
	}
	in.Extra.Debug.Intrinsic, _ = p.symbol(name, ir.Ptr, sig).(*ir.Func)
	return in
}
