package lower

import (
	"slices"

	"irlab/internal/ir"
)

// instruction lowers in, and returns the scalars of its result.
func (l *lowerer) instruction(in *ir.Instr) []Value {
	switch in.Op {
	case ir.OpPhi:
		if prev := in.Prev(); prev != nil && prev.Op != ir.OpPhi || in.Block() == l.fn.IR.Entry() {
			panic(invalid("a phi must be at the top of a block other than the entry"))
		}
		return l.fresh(in)
	case ir.OpAlloca:
		return l.alloca(in)
	case ir.OpLoad:
		return l.load(in.Type(), in.Operand(0))
	case ir.OpStore:
		l.store(in.Operand(0).Type(), l.values(in.Operand(0)), in.Operand(1))
	case ir.OpFence:
	case ir.OpCmpXchg:
		return l.cmpXchg(in)
	case ir.OpAtomicRMW:
		return l.atomicRMW(in)
	case ir.OpVAArg:
		if in.Type().IsAggregate() {
			panic(unsupported("va_arg of a struct or array is not supported, nor is it by LLVM"))
		}
		return l.loadFrom(in.Type(), l.op(VAArg, l.pointer(in.Operand(0))))
	case ir.OpCall:
		return l.call(in)
	case ir.OpInvoke:
		values := l.call(in)
		l.define(in, values) // a phi on the normal edge may want it
		if n := len(l.ops); n == 0 || !l.ops[n-1].Code.IsTerminator() {
			l.terminate(Jump, nil, in.Operand(len(in.Operands())-2))
		}
		return values
	case ir.OpRet, ir.OpBr, ir.OpSwitch, ir.OpIndirectBr, ir.OpUnreachable:
		l.terminator(in)
	default:
		return l.operation(in)
	}
	return nil
}

var binaryCodes = [ir.NumOpcodes]Code{
	ir.OpAdd: Add, ir.OpSub: Sub, ir.OpMul: Mul, ir.OpUDiv: UDiv, ir.OpSDiv: SDiv, ir.OpURem: URem, ir.OpSRem: SRem,
	ir.OpShl: Shl, ir.OpLShr: LShr, ir.OpAShr: AShr, ir.OpAnd: And, ir.OpOr: Or, ir.OpXor: Xor,
	ir.OpFAdd: FAdd, ir.OpFSub: FSub, ir.OpFMul: FMul, ir.OpFDiv: FDiv, ir.OpFRem: FRem,
	ir.OpFNeg: FNeg, ir.OpFreeze: Freeze, ir.OpICmp: ICmp, ir.OpFCmp: FCmp,
}

var castCodes = [ir.NumOpcodes]Code{
	ir.OpTrunc: Trunc, ir.OpZExt: ZExt, ir.OpSExt: SExt, ir.OpFPTrunc: FConvert, ir.OpFPExt: FConvert,
	ir.OpFPToUI: FPToUI, ir.OpFPToSI: FPToSI, ir.OpUIToFP: UIToFP, ir.OpSIToFP: SIToFP,
}

// operation lowers an instruction or a constant expression that only computes.
func (l *lowerer) operation(in *ir.Instr) []Value {
	info := in.Op.Info()
	if info.Form != ir.FormOwn && !info.In.Has(in.Operand(0).Type()) {
		panic(invalid("%s cannot work on %s", in.Op, in.Operand(0).Type()))
	}
	switch {
	case binaryCodes[in.Op] != Move:
		return l.arithmetic(in)
	case info.Form == ir.FormCast:
		return l.cast(in)
	}
	switch in.Op {
	case ir.OpGEP:
		return l.gep(in)
	case ir.OpSelect:
		cond, a, b := l.values(in.Operand(0)), l.typed(in.Operand(1), in.Type()), l.typed(in.Operand(2), in.Type())
		return l.each(len(a), func(i int) Value { return l.choose(lane(cond, i), a[i], b[i]) })
	case ir.OpExtractValue:
		start, end := l.memberRange(in.Operand(0).Type(), in.More().Indices)
		return l.values(in.Operand(0))[start:end:end]
	case ir.OpInsertValue:
		values := l.list(l.values(in.Operand(0))...)
		start, end := l.memberRange(in.Type(), in.More().Indices)
		copy(values[start:end], l.typed(in.Operand(1), ir.MemberType(in.Type(), in.More().Indices)))
		return values
	case ir.OpExtractElement:
		return l.list(l.extractElement(l.values(in.Operand(0)), l.value(in.Operand(1))))
	case ir.OpInsertElement:
		return l.insertElement(l.values(in.Operand(0)), l.typed(in.Operand(1), in.Type().Elem)[0], l.value(in.Operand(2)))
	case ir.OpShuffleVector:
		return l.shuffle(in)
	case ir.OpCallBr:
		panic(unsupported("inline assembly cannot be run"))
	}
	panic(unsupported("%s is not supported: exceptions cannot be run", in.Op))
}

// each makes n scalars.
func (l *lowerer) each(n int, scalar func(i int) Value) []Value {
	values := l.slice(n)
	for i := range values {
		values[i] = scalar(i)
	}
	return values
}

// lane returns lane i of a vector, or the scalar that stands for every lane.
func lane(values []Value, i int) Value {
	if len(values) == 1 {
		return values[0]
	}
	return values[i]
}

func (l *lowerer) arithmetic(in *ir.Instr) []Value {
	op := Op{Code: binaryCodes[in.Op], Flags: in.Flags & ir.PoisonFlags, Pred: in.Pred}
	parts, a := l.split(in.Type()), l.values(in.Operand(0))
	if len(in.Operands()) == 1 {
		return l.each(len(a), func(i int) Value { return l.emit(op, a[i].Type, a[i]) })
	}
	b := l.typed(in.Operand(1), in.Operand(0).Type())
	return l.each(len(a), func(i int) Value { return l.emit(op, parts[i].Type, a[i], b[i]) })
}

func (l *lowerer) cast(in *ir.Instr) []Value {
	from, to := l.values(in.Operand(0)), l.split(in.Type())
	if !in.Op.Info().Out.Has(in.Type()) {
		panic(invalid("%s cannot give %s", in.Op, in.Type()))
	}
	if in.Op == ir.OpBitCast {
		if l.Layout.Bits(in.Type()) != l.Layout.Bits(in.Operand(0).Type()) {
			panic(invalid("a bitcast cannot change the size"))
		}
		if len(from) != len(to) {
			return l.reinterpret(from, to)
		}
	}
	return l.each(len(to), func(i int) Value {
		switch in.Op {
		case ir.OpPtrToInt, ir.OpPtrToAddr:
			return l.resize(ZExt, to[i].Type, l.convert(Bitcast, ir.I64, from[i]))
		case ir.OpIntToPtr:
			return l.convert(Bitcast, ir.Ptr, l.resize(ZExt, ir.I64, from[i]))
		case ir.OpBitCast, ir.OpAddrSpaceCast:
			return l.convert(Bitcast, to[i].Type, from[i])
		}
		return l.emit(Op{Code: castCodes[in.Op], Flags: in.Flags & ir.PoisonFlags}, to[i].Type, from[i])
	})
}

func (l *lowerer) gep(in *ir.Instr) []Value {
	if !in.Operand(0).Type().Scalar().IsPtr() || ir.IndexedType(in.Elem, in.Operands()[1:]) == nil {
		panic(invalid("the indices of this getelementptr lead nowhere"))
	}
	l.size(in.Elem)
	offset, scaled := l.Layout.GEPOffset(in)
	base := l.values(in.Operand(0))
	indices := make([][]Value, len(scaled))
	for i, s := range scaled {
		indices[i] = l.values(s.Index)
	}
	return l.each(len(l.split(in.Type())), func(i int) Value {
		address := l.offset(lane(base, i), uint64(offset))
		for j, s := range scaled {
			index := lane(indices[j], i)
			if Bits(index.Type) > 64 {
				index = l.resize(Trunc, ir.I64, index)
			}
			if index.Kind == Constant {
				address = l.offset(address, uint64(signExtend(index.Bits, Bits(index.Type))*s.Scale))
			} else {
				address = l.emit(Op{Code: Index, N: uint64(s.Scale)}, ir.Ptr, address, index)
			}
		}
		return address
	})
}

// memberRange returns which of the scalars of t belong to the member that the indices lead to.
func (l *lowerer) memberRange(t *ir.Type, indices []uint64) (start, end int) {
	for _, i := range indices {
		if t.Kind == ir.StructKind {
			for _, field := range t.Fields[:i] {
				start += len(l.split(field))
			}
		} else {
			start += int(i) * len(l.split(t.Elem))
		}
		t = t.Member(i)
	}
	return start, start + len(l.split(t))
}

// isLane returns an i1 that says whether index is i.
func (l *lowerer) isLane(index Value, i int) Value {
	if index.Kind == Constant && Words(index.Type) == 1 || uint64(i) > WordMask(index.Type, 0) {
		if index.Kind == Constant && index.Bits == uint64(i) {
			return Const(ir.I1, 1)
		}
		return Const(ir.I1, 0)
	}
	return l.compare(ir.IntEQ, index, Const(index.Type, uint64(i)))
}

func (l *lowerer) extractElement(lanes []Value, index Value) Value {
	result := Value{Kind: Poison, Type: lanes[0].Type}
	for i, v := range lanes {
		result = l.choose(l.isLane(index, i), v, result)
	}
	return result
}

func (l *lowerer) insertElement(lanes []Value, element, index Value) []Value {
	return l.each(len(lanes), func(i int) Value { return l.choose(l.isLane(index, i), element, lanes[i]) })
}

func (l *lowerer) shuffle(in *ir.Instr) []Value {
	lanes := slices.Concat(l.values(in.Operand(0)), l.typed(in.Operand(1), in.Operand(0).Type()))
	mask := l.values(in.Operand(2))
	return l.each(len(mask), func(i int) Value {
		if mask[i].Kind != Constant {
			return Value{Kind: Undef, Type: lanes[0].Type} // poison only since LLVM 17
		}
		return lanes[mask[i].Bits]
	})
}
