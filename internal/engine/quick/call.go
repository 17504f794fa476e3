package quick

import (
	"slices"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// directCallee returns the function that a call names or its stand-in, or nil.
func (t *translator) directCallee(op *lower.Op) *lower.Symbol {
	if c := op.Call.Callee; c.Kind == lower.Address && c.Bits == 0 && c.Symbol.IsFunc {
		return t.m.standIn(c.Symbol, op.Call.Sig)
	}
	return nil
}

// call translates a call. Only one that has exactly the type of a function of the program stays in
// WebAssembly. The host makes the others: to the library, and between the mismatched types of old C.
func (t *translator) call(op *lower.Op) {
	site, callee := op.Call, t.directCallee(op)
	switch {
	case callee == nil:
		t.indirectCall(op)
	case callee.Defined && t.m.function(callee).shape == t.m.shapeOf(site.Sig):
		t.passArguments(op)
		t.code.with(opCall, t.m.function(callee).index)
		t.popResults(site)
	case isSetjmp(callee) && len(op.Args) > 0 && site.Sig.Result == ir.I32:
		t.setjmp(op)
	case mathName(op, callee) == "sqrt":
		t.sqrt(op, callee)
	case mathName(op, callee) != "" && t.m.maxSteps == 0: // as for standIn
		t.elementary(op, callee, mathName(op, callee))
	default:
		if p, ok := t.m.constantCall(callee, site.Sig); ok {
			t.code.constant(i64, p)
		} else {
			t.hostCall(op, callee)
		}
		t.popResults(site)
	}
}

func (t *translator) popResults(site *lower.CallSite) {
	for _, r := range slices.Backward(site.Results) {
		t.pop(r)
	}
}

// either gets a call's results in one of two ways, by the condition on top of the stack.
func (t *translator) either(site *lower.CallSite, yes, no func()) {
	covered := t.covered
	t.open(opIf)
	for i, way := range []func(){yes, no} {
		way()
		t.popResults(site)
		t.code.op([]opcode{opElse, opEnd}[i])
		t.covered = covered
		t.beginBlock()
	}
	t.depth--
}

func (t *translator) indirectCall(op *lower.Op) {
	site := op.Call
	t.push(site.Callee)
	t.apply(opShrU, i64, 32)
	t.apply(opEq, i64, t.m.shapeOf(site.Sig))
	t.either(site, func() {
		t.passArguments(op)
		t.pushInt(site.Callee, false, i32)
		t.apply(opSub, i32, functionBase)
		t.apply(opRotr, i32, functionShift)
		t.code.with(opCallIndirect, t.m.module.typeOf(typeOf(site.Sig)))
		t.code.op(0)
	}, func() { t.hostCall(op, nil) })
}

// listRoom is the room before an argument area, for the va_list that va_start copies.
const listRoom = 32

// passArguments pushes the fixed arguments of a call, and lays out the others in the frame.
func (t *translator) passArguments(op *lower.Op) {
	sig := op.Call.Sig
	if sig.Variadic {
		area := t.m.prog.Area(sig, sig.Fixed)
		if listRoom+area.Size > t.outgoingSize {
			t.outgoingSize = listRoom + area.Size
			t.outgoing = t.reserve(t.outgoingSize, 16)
		}
		t.sites[len(t.sites)-1].overflow = true
		list := t.inFrame(t.outgoing)
		t.mark(op)
		for _, p := range area.Places {
			if v := op.Args[p.Arg]; p.Copy > 0 {
				t.copyBytes(list.plus(listRoom+p.Offset), t.locate(v), p.Copy)
			} else {
				t.store(list.plus(listRoom+p.Offset), v)
			}
		}
		var fresh [listRoom]byte
		area.Fill(fresh[:], 0)
		for at := uint64(0); at < area.ABI.ListSize(); at += 8 {
			t.storeWord(list.plus(at), i64, 8, func() {
				if word := le.Uint64(fresh[at:]); slices.Contains(area.ABI.ListPointers(), at) {
					t.pushFramePointer(t.outgoing + listRoom + word)
				} else {
					t.code.constant(i64, word)
				}
			})
		}
		t.pushPlace(list)
		t.code.with(opGlobalSet, areaGlobal)
	}
	t.code.with(opLocalGet, stackLocal)
	t.pushAll(op.Args[:len(fixedParts(sig))])
}

// hostCall has the host make a call, and pushes the results. With no callee, the pointer to it goes first.
func (t *translator) hostCall(op *lower.Op, callee *lower.Symbol) {
	m, sig := t.m, op.Call.Sig
	if callee != nil {
		t.host(op.Args, sig.Results, m.link(sig, callee))
		return
	}
	links := map[uint64]hostOp{}
	t.host(append(slices.Clone(op.Args), op.Call.Callee), sig.Results, func(scratch uint64) {
		pointer := le.Uint64(m.Read(scratch+wordsOf(op.Args)*8, 8))
		if links[pointer] == nil {
			links[pointer] = m.link(sig, m.functionAt(pointer))
		}
		links[pointer](scratch)
	})
}

func wordsOf(values []lower.Value) (n uint64) {
	for _, v := range values {
		n += uint64(lower.Words(v.Type))
	}
	return n
}

// host emits a call of run, and pushes its results. Arguments and results pass through
// scratch memory, a word or more each.
func (t *translator) host(args []lower.Value, results []lower.Part, run hostOp) {
	scratch := t.m.scratchFor(max(wordsOf(args), uint64(len(wasmTypes(results)))))
	at := scratch
	for _, v := range args {
		for i := range lower.Words(v.Type) {
			t.storeWord(t.inGlobals(at), i64, 8, func() {
				t.pushWord(v, i)
				t.reinterpret(wasmType(v.Type), i64)
			})
			at += 8
		}
	}
	t.code.constant(i32, uint64(len(t.m.hostOps)))
	t.code.with(opLocalGet, stackLocal)
	t.code.with(opCall, hostFunc)
	t.m.hostOps = append(t.m.hostOps, boundOp{run, scratch})
	for i, vt := range wasmTypes(results) {
		size := uint64(8)
		if vt == i32 || vt == f32 {
			size = 4
		}
		t.loadWord(t.inGlobals(scratch+8*uint64(i)), vt, size)
	}
}

func (t *translator) vaArg(op *lower.Op) {
	m, typ := t.m, t.m.prog.VAType(op.Instr.Type())
	t.host(op.Args, []lower.Part{{Type: ir.Ptr}}, func(scratch uint64) {
		p, _ := m.prog.Target.ABI.Next(m, le.Uint64(m.Read(scratch, 8)), typ) // no error, since Area knows nothing
		m.putWords(scratch, p)
	})
	t.pop(op.Dst)
}

// thunk returns a function by which the host calls any function of type ft. It takes the stack
// pointer, the place in the table and the variadic arguments, and then and in return whole words.
func thunk(m *module, ft funcType) (funcType, body) {
	params, results := []valType(ft.params[1:]), []valType(ft.results)
	t := &translator{params: 3 + len(params)}
	t.code.op(opLocalGet, 2, opGlobalSet, areaGlobal, opLocalGet, 0)
	for i, vt := range params {
		t.code.with(opLocalGet, 3+i)
		t.reinterpret(i64, vt)
	}
	t.code.op(opLocalGet, 1)
	t.code.with(opCallIndirect, m.typeOf(ft))
	t.code.op(0)
	for _, vt := range slices.Backward(results) {
		t.reinterpret(vt, i64)
		t.code.with(opLocalSet, t.newLocal(i64))
	}
	for i := range slices.Backward(results) {
		t.code.with(opLocalGet, t.params+i)
	}
	t.code.op(opEnd)
	words := func(n int) string { return string(slices.Repeat([]valType{i64}, n)) }
	return funcType{string([]valType{i32, i32, i32}) + words(len(params)), words(len(results))}, t.body
}
