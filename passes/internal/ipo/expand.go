package ipo

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
	"irlab/passes/internal/surgery"
)

// An expansion is one call being replaced by a copy of its callee.
type expansion struct {
	*surgery.Editor
	call   *ir.Instr
	callee *ir.Func
	values map[ir.Value]ir.Value // from the callee's to the caller's
	debug  *relocation
	copies []*ir.Instr
}

func unwindOf(invoke *ir.Instr) *ir.Block {
	return invoke.Operand(len(invoke.Operands()) - 1).(*ir.Block)
}
func normalOf(invoke *ir.Instr) *ir.Block {
	return invoke.Operand(len(invoke.Operands()) - 2).(*ir.Block)
}

// expand inlines a call, given its callee's reachable blocks, and returns the new instructions.
func expand(e *surgery.Editor, call *ir.Instr, blocks []*ir.Block) []*ir.Instr {
	x := &expansion{Editor: e, call: call, callee: call.Callee(), values: map[ir.Value]ir.Value{}, debug: newRelocation(e.Journal, call)}
	x.adoptHeader()
	for i, p := range x.callee.Params() {
		x.values[p] = x.argument(i)
	}
	// A callee of one block is copied in place, with no new block.
	if end := blocks[0].Terminator(); call.Op == ir.OpCall && end.Op == ir.OpRet {
		x.values[blocks[0]] = call.Block()
		x.copyBody(blocks, call)
		ret := x.values[end].(*ir.Instr)
		if call.Type() != ir.Void {
			x.ReplaceUses(call, ret.Operand(0))
		}
		x.Erase(ret)
		x.Erase(call)
		return x.copies
	}

	// Otherwise the call's block is cut in two, and the copy goes between the halves.
	from := call.Block()
	rest := x.continuation()
	for _, b := range blocks {
		name := surgery.Suffixed(b, "i")
		if b.Prev() == nil {
			name = surgery.Name(x.callee, "entry")
		}
		copied := x.NewBlock(name, rest)
		copied.Origin = b.Origin
		x.values[b] = copied
	}
	x.copyBody(blocks, nil)
	x.returnTo(rest)
	if call.Op == ir.OpInvoke {
		x.unwindTo(unwindOf(call))
		for _, u := range surgery.Entries(from, nil) {
			x.RemoveEntry(u.User, u.Index)
		}
	}
	x.Erase(call)
	x.Insert(surgery.Like(ir.NewBr(x.values[blocks[0]].(*ir.Block)), call), from, nil)
	return x.copies
}

// adoptHeader gives the caller what the callee's code needs of the function around it.
func (x *expansion) adoptHeader() {
	if x.callee.Personality != nil && x.Func.Personality == nil {
		x.SetHeader(x.Func, func(h *ir.Header) { h.Personality = x.callee.Personality })
	}
	for _, name := range bodyPromises {
		ours, promised := x.Func.Attrs.Fn.Find(name)
		theirs, _ := x.callee.Attrs.Fn.Find(name)
		if promised && ours != theirs {
			x.SetHeader(x.Func, func(h *ir.Header) { h.Attrs.Fn = h.Attrs.Fn.Without(name) })
		}
	}
}

// bodyPromises are the attributes that speak of a function's own instructions and not of its calls.
// The caller keeps one only if the callee has it too.
var bodyPromises = []string{
	"mustprogress", `"no-infs-fp-math"`, `"no-nans-fp-math"`, `"no-signed-zeros-fp-math"`, `"unsafe-fp-math"`,
	`"approx-func-fp-math"`, `"less-precise-fpmad"`,
}

// argument returns what stands for parameter i: the argument or, for byval, a copy of what it points to.
func (x *expansion) argument(i int) ir.Value {
	arg := x.call.Args()[i]
	param := x.callee.Params()[i]
	byval, ok := param.Attrs().Find("byval")
	if !ok {
		return arg
	}
	layout := x.Module().Layout()
	slot := ir.NewInstr(ir.OpAlloca, arg.Type()).WithName(surgery.Suffixed(param, "copy"))
	slot.Origin = x.call.Origin
	slot.Elem = byval.Type
	slot.Align = max(param.Attrs().Uint("align"), layout.Align(byval.Type))
	x.InsertBefore(slot, x.Func.Entry().First())
	size := ir.NewInt(ir.I64, int64(layout.Size(byval.Type)))
	copying := surgery.CallIntrinsic(x.Journal, intrinsic.Lookup("llvm.memcpy"), slot, arg, size, ir.NewBool(false))
	x.InsertBefore(surgery.Like(copying, x.call), x.call)
	return slot
}

// continuation makes the block that the callee's returns will go to.
func (x *expansion) continuation() *ir.Block {
	from := x.call.Block()
	name := surgery.Name(x.callee, "done")
	if x.call.Op == ir.OpCall {
		return x.SplitBefore(x.call.Next(), name)
	}
	rest := x.NewBlock(name, from.Next())
	normal := normalOf(x.call)
	x.Insert(surgery.Like(ir.NewBr(normal), x.call), rest, nil)
	for _, u := range surgery.Entries(from, normal) {
		x.SetOperand(u.User, u.Index+1, rest)
	}
	return rest
}

// copyBody fills the blocks that stand for the callee's, before an instruction if one is given.
// Allocas go to the caller's entry, where they stay static.
func (x *expansion) copyBody(blocks []*ir.Block, before *ir.Instr) {
	type pending struct {
		in, copied *ir.Instr
		operands   []ir.Value
	}
	var all []pending
	for _, b := range blocks {
		for in := range b.Instrs() {
			if in.CallsIntrinsic("llvm.experimental.noalias.scope.decl") && in.Op == ir.OpCall || in.Op == ir.OpDebug && !x.debug.keeps() {
				continue
			}
			operands := x.liveOperands(in)
			copied := in.Clone(operands...).WithName(surgery.Suffixed(in, "i"))
			x.values[in] = copied
			all = append(all, pending{in, copied, operands})
		}
	}
	// Operands are mapped only now, since a phi may name a value that is copied after it.
	top := x.Func.Entry().First()
	for _, p := range all {
		for i, v := range p.operands {
			if _, local := v.(ir.Local); local {
				p.operands[i] = x.values[v]
				if p.operands[i] == nil { // a debug record's, from a dead block
					p.operands[i] = ir.Poison(v.Type())
				}
			}
		}
		x.adjust(p.copied)
		if p.in.Op != ir.OpAlloca {
			x.Insert(p.copied, x.values[p.in.Block()].(*ir.Block), before)
			x.copies = append(x.copies, p.copied)
			continue
		}
		p.copied.Loc = nil
		if top == before {
			x.InsertBefore(p.copied, x.Func.Entry().First())
		} else {
			x.InsertBefore(p.copied, top)
		}
	}
}

// liveOperands returns a copy of in's operands, less a phi's entries for blocks that are not copied.
func (x *expansion) liveOperands(in *ir.Instr) []ir.Value {
	if in.Op != ir.OpPhi {
		return slices.Clone(in.Operands())
	}
	var operands []ir.Value
	for i := range in.NumIncoming() {
		if x.values[in.IncomingBlock(i)] != nil {
			operands = append(operands, in.IncomingValue(i), in.IncomingBlock(i))
		}
	}
	return operands
}

// adjust drops what was true only of one call of the callee. A tail call promises not to use its
// function's allocas, and alias scopes speak of one execution of it.
func (x *expansion) adjust(in *ir.Instr) {
	in.Flags &^= ir.FlagTail
	in.Meta = surgery.WithoutScopes(in.Meta)
	x.debug.apply(in)
}

func (x *expansion) returnTo(rest *ir.Block) {
	var entries []ir.Value
	for _, in := range x.copies {
		if in.Op == ir.OpRet {
			b := in.Block()
			if len(in.Operands()) > 0 {
				entries = append(entries, in.Operand(0), b)
			}
			x.Erase(in)
			x.Insert(surgery.Like(ir.NewBr(rest), in), b, nil)
		}
	}
	switch {
	case x.call.Type() == ir.Void:
	case len(entries) == 0:
		x.ReplaceUses(x.call, ir.Poison(x.call.Type()))
	case len(entries) == 2:
		x.ReplaceUses(x.call, entries[0])
	default:
		x.ReplaceUses(x.call, x.NewPhi(rest, surgery.Suffixed(x.call, "i"), x.call, entries...))
	}
}

// unwindTo sends the exceptions that would have left the callee to the invoke's landing pad.
func (x *expansion) unwindTo(handler *ir.Block) {
	outer := handler.FirstNonPhi()
	arriving := map[*ir.Instr]ir.Value{}
	for _, u := range surgery.Entries(x.call.Block(), handler) {
		arriving[u.User] = u.User.Operand(u.Index)
	}
	var resumes []*ir.Instr
	for _, in := range slices.Backward(x.copies) {
		switch {
		case in.Op == ir.OpResume:
			resumes = append(resumes, in)
		case in.Op == ir.OpLandingPad: // it must also stop for what the outer pad wants
			x.AppendOperands(in, slices.Clone(outer.Operands())...)
			x.SetProps(in, func(p *ir.Props) { p.Flags |= outer.Flags & ir.FlagCleanup })
		case in.Op == ir.OpCall && mayThrow(in):
			b := in.Block()
			x.makeInvoke(in, handler)
			for phi := range handler.Phis() {
				x.AppendOperands(phi, arriving[phi], b)
			}
		}
	}
	if len(resumes) > 0 {
		x.resumeIn(handler, resumes, arriving)
	}
}

func mayThrow(call *ir.Instr) bool {
	if c, ok := call.Operand(0).(*ir.Const); ok && c.Asm != nil {
		return slices.Contains(c.Asm.Keywords, "unwind")
	}
	if call.Callee().IsIntrinsic() {
		return false
	}
	return analysis.MayUnwind(call)
}

func (x *expansion) makeInvoke(call *ir.Instr, handler *ir.Block) {
	b := call.Block()
	next := x.SplitBefore(call.Next(), surgery.Suffixed(b, "cont"))
	invoke := call.Clone(append(slices.Clone(call.Operands()), next, handler)...).WithName("")
	invoke.Op = ir.OpInvoke
	invoke.Flags = 0
	invoke.Meta = invoke.Meta.Keep(func(kind string) bool { return kind != "prof" && kind != "fpmath" })
	x.Insert(invoke, b, nil)
	x.Replace(call, invoke)
	x.Rename(invoke, call.Name())
}

// resumeIn makes each resume jump to just after the handler's landingpad, with its exception.
func (x *expansion) resumeIn(handler *ir.Block, resumes []*ir.Instr, arriving map[*ir.Instr]ir.Value) {
	pad := handler.FirstNonPhi()
	rest := x.SplitBefore(pad.Next(), surgery.Name(handler, "body"))
	x.Insert(surgery.Like(ir.NewBr(rest), pad), handler, nil)
	for _, def := range append(slices.Collect(handler.Phis()), pad) {
		phi := x.NewPhi(rest, surgery.Suffixed(def, "body"), def)
		x.ReplaceUses(def, phi)
		x.AppendOperands(phi, def, handler)
		for _, resume := range resumes {
			v := resume.Operand(0)
			if def != pad {
				v = arriving[def]
			}
			x.AppendOperands(phi, v, resume.Block())
		}
	}
	for _, resume := range resumes {
		b := resume.Block()
		x.Erase(resume)
		x.Insert(surgery.Like(ir.NewBr(rest), resume), b, nil)
	}
}
