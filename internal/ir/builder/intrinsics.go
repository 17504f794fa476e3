package builder

import (
	"strconv"

	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
)

// This file has the calls that stand for one intrinsic, or for malloc or free.

func intrinsicCalls() map[string]function {
	direct := func(name, params string) function {
		return function{params, func(c *call) term { return c.callIntrinsic("llvm."+name, c.args) }}
	}
	flagged := func(name, params string, operands int) function {
		return function{params + ", flags?, name?", func(c *call) term {
			c.takeFastMath(operands)
			return c.callIntrinsic("llvm."+name, c.args)
		}}
	}
	extreme := func(signed, unsigned string) function {
		return function{"vector, signed?", func(c *call) term {
			if len(c.args) > 1 && c.args[1].boolean() {
				return c.callIntrinsic("llvm.vector.reduce."+signed, c.args[:1])
			}
			return c.callIntrinsic("llvm.vector.reduce."+unsigned, c.args[:1])
		}}
	}
	const pair = "left, right, name?"
	return map[string]function{
		"CreateMinNum":     flagged("minnum", "left, right", 2),
		"CreateMaxNum":     flagged("maxnum", "left, right", 2),
		"CreateMinimum":    direct("minimum", pair),
		"CreateMaximum":    direct("maximum", pair),
		"CreateMinimumNum": direct("minimumnum", pair),
		"CreateMaximumNum": direct("maximumnum", pair),
		"CreateCopySign":   flagged("copysign", "magnitude, sign", 2),
		"CreateLdexp":      flagged("ldexp", "value, exponent", 2),
		"CreateFMA":        flagged("fma", "left, right, addend", 3),

		"CreateAddReduce":       direct("vector.reduce.add", "vector"),
		"CreateMulReduce":       direct("vector.reduce.mul", "vector"),
		"CreateAndReduce":       direct("vector.reduce.and", "vector"),
		"CreateOrReduce":        direct("vector.reduce.or", "vector"),
		"CreateXorReduce":       direct("vector.reduce.xor", "vector"),
		"CreateFAddReduce":      direct("vector.reduce.fadd", "start, vector"),
		"CreateFMulReduce":      direct("vector.reduce.fmul", "start, vector"),
		"CreateFPMaxReduce":     direct("vector.reduce.fmax", "vector"),
		"CreateFPMinReduce":     direct("vector.reduce.fmin", "vector"),
		"CreateFPMaximumReduce": direct("vector.reduce.fmaximum", "vector"),
		"CreateFPMinimumReduce": direct("vector.reduce.fminimum", "vector"),
		"CreateIntMaxReduce":    extreme("smax", "umax"),
		"CreateIntMinReduce":    extreme("smin", "umin"),

		"CreateVScale":        {"type, name?", func(c *call) term { return c.callIntrinsic(c.suffixed("llvm.vscale", 0), nil) }},
		"CreateExtractVector": {"type, vector, index, name?", func(c *call) term { return c.callIntrinsic(c.suffixed("llvm.vector.extract", 0), c.args[1:]) }},
		"CreateInsertVector":  {"type, vector, part, index, name?", func(c *call) term { return c.callIntrinsic(c.suffixed("llvm.vector.insert", 0), c.args[1:]) }},
		"CreateMaskedLoad":    {"type, address, align, mask, otherwise?, name?", func(c *call) term { return c.maskedRead("llvm.masked.load") }},
		"CreateMaskedGather":  {"type, addresses, align, mask?, otherwise?, name?", func(c *call) term { return c.maskedRead("llvm.masked.gather") }},
		"CreateMaskedStore":   {"value, address, align, mask", func(c *call) term { return c.maskedWrite("llvm.masked.store") }},
		"CreateMaskedScatter": {"value, addresses, align, mask?", func(c *call) term { return c.maskedWrite("llvm.masked.scatter") }},

		"CreateLifetimeStart": {"alloca, size?", func(c *call) term { return c.lifetime("llvm.lifetime.start") }},
		"CreateLifetimeEnd":   {"alloca, size?", func(c *call) term { return c.lifetime("llvm.lifetime.end") }},
		"CreateInvariantStart": {"address, size?", func(c *call) term {
			return c.callIntrinsic("llvm.invariant.start.p0", []term{c.sizeOrAll(1), c.args[0]})
		}},
		"CreateLaunderInvariantGroup": direct("launder.invariant.group.p0", "address"),
		"CreateStripInvariantGroup":   direct("strip.invariant.group.p0", "address"),
		"CreateStackSave":             direct("stacksave.p0", "name?"),
		"CreateStackRestore":          direct("stackrestore.p0", "saved"),
		"CreateThreadLocalAddress":    {"variable", (*call).threadLocalAddress},
		"CreateMemCpyInline":          {"to, align, from, align, size, volatile?", func(c *call) term { return c.transfer("llvm.memcpy.inline") }},
		"CreateMemSetInline":          {"to, align, byte, size, volatile?", (*call).memsetInline},
		"CreateAssumption":            direct("assume", "condition"),
		"CreateAlignmentAssumption":   {"layout, address, align, offset?", (*call).assumeAligned},

		"CreateMalloc": {"size_type, type, size, count, null?, name?", (*call).malloc},
		"CreateFree":   {"address", func(c *call) term { return c.callLibrary("free", ir.Void, c.pointer(c.args[0])) }},
	}
}

// suffixed returns an intrinsic's name with the suffix for the type that is argument i.
func (c *call) suffixed(name string, i int) string {
	return name + "." + intrinsic.Suffix(c.typ(c.args[i]))
}

// given reports whether there is an argument i, other than C++'s null pointer.
func (c *call) given(i int) bool { return i < len(c.args) && !c.args[i].isNull() }

// sizeOrAll returns argument i, or else the -1 that stands for a whole object.
func (c *call) sizeOrAll(i int) term {
	if c.given(i) {
		return c.args[i]
	}
	return valueTerm(ir.NewInt(ir.I64, -1))
}

// lifetime makes a lifetime marker. Before LLVM 22 it had a size, and a module has only one of the two forms.
func (c *call) lifetime(name string) term {
	name += ".p0"
	hasSize := c.given(1)
	declared := c.module().Func(name)
	if declared != nil {
		hasSize = len(declared.Params()) == 2
	}
	if hasSize {
		return c.callIntrinsic(name, []term{c.sizeOrAll(1), c.args[0]})
	}
	return c.callIntrinsic(name, c.args[:1])
}

func (c *call) threadLocalAddress() term {
	g, ok := c.operand(0).(*ir.Global)
	if !ok || !g.Keywords.Has("thread_local") {
		refuse(c.args[0].errorf("%s is not a thread_local variable", c.args[0].text()))
	}
	result := c.callIntrinsic("llvm.threadlocal.address.p0", c.args, g.Align)
	if g.Align != 0 {
		c.changeCall(result.value.(*ir.Instr), func(e *ir.Extra) { e.Attrs.Result = ir.Attrs{alignAttr(g.Align)} })
	}
	return result
}

func alignAttr(bytes uint64) ir.Attr {
	return ir.Attr{Name: "align", Form: ir.AttrSpace, Arg: strconv.FormatUint(bytes, 10)}
}

// changeCall changes the attributes or the like of a call that is in place.
func (c *call) changeCall(in *ir.Instr, change func(*ir.Extra)) {
	extra := in.More()
	change(&extra)
	c.journal.SetProps(in, func(p *ir.Props) { p.Extra = &extra })
}

func (c *call) memsetInline() term {
	a := c.args
	return c.callIntrinsic("llvm.memset.inline", []term{a[0], a[2], a[3], c.volatile(4)}, c.align(a[1]))
}

// laneMask returns argument 3, or else a mask that has every lane of t.
func (c *call) laneMask(t *ir.Type) term {
	if !t.IsVector() {
		refuse(c.args[0].errorf("%s works on vectors, not on %s", c.callee, t))
	}
	if c.given(3) {
		return c.args[3]
	}
	return valueTerm(splat(t.WithScalar(ir.I1), ir.NewBool(true)))
}

func (c *call) maskedRead(name string) term {
	t := c.typ(c.args[0])
	otherwise := valueTerm(ir.Poison(t))
	if c.given(4) {
		otherwise = c.args[4]
	}
	return c.callIntrinsic(c.suffixed(name, 0), []term{c.args[1], c.laneMask(t), otherwise}, c.align(c.args[2]))
}

func (c *call) maskedWrite(name string) term {
	return c.callIntrinsic(name, []term{c.args[0], c.args[1], c.laneMask(c.operand(0).Type())}, 0, c.align(c.args[2]))
}

// indexType returns the integer type that is as wide as a pointer.
func (b *Builder) indexType() *ir.Type { return ir.Int(b.module().Layout().IndexBits(ir.Ptr)) }

func (c *call) assumeAligned() term {
	operands := []ir.Value{c.pointer(c.args[1]), c.valueOr(c.args[2], c.indexType())}
	if c.given(3) {
		operands = append(operands, c.operand(3))
	}
	result := c.callIntrinsic("llvm.assume", []term{valueTerm(ir.NewBool(true))})
	in := result.value.(*ir.Instr)
	c.journal.AppendOperands(in, operands...)
	c.changeCall(in, func(e *ir.Extra) { e.Bundles = []ir.Bundle{{Tag: "align", Count: len(operands)}} })
	c.requireValid(in, in.Func(), c.whole, []term{})
	return result
}

// valueOr reads a value of its own type, or a literal of the type given.
func (c *call) valueOr(t term, literalType *ir.Type) ir.Value {
	if t.kind == termLiteral {
		return c.value(t, literalType, "the number")
	}
	return c.value(t, nil, "")
}

func (c *call) malloc() term {
	if c.given(4) {
		refuse(c.args[4].errorf("irlab takes only nullptr here").WithHint("for an allocator of your own, use CreateCall"))
	}
	sizeType := c.typ(c.args[0])
	if !sizeType.IsInt() {
		refuse(c.args[0].errorf("the first argument is the integer type of a size, such as i64"))
	}
	size := c.value(c.args[2], sizeType, "the size")
	if c.given(3) {
		size = c.totalSize(c.valueOr(c.args[3], sizeType), size)
	}
	result := c.callLibrary("malloc", ir.Ptr, size)
	f := result.value.(*ir.Instr).Callee()
	if !f.Attrs.Result.Has("noalias") {
		c.journal.SetHeader(f, func(h *ir.Header) { h.Attrs.Result = h.Attrs.Result.With(ir.Attr{Name: "noalias"}) })
	}
	return result
}

// totalSize multiplies a count, of any width, by a size, unless one of them is 1.
func (c *call) totalSize(count, size ir.Value) ir.Value {
	t := size.Type()
	if count.Type() != t {
		op := ir.OpZExt
		if count.Type().Bits > t.Bits {
			op = ir.OpTrunc
		}
		count = c.step(ir.NewInstr(op, t, count))
	}
	one := ir.NewInt(t, 1)
	switch {
	case ir.SameValue(count, one):
		return size
	case ir.SameValue(size, one):
		return count
	}
	return c.step(ir.NewInstr(ir.OpMul, t, count, size).WithName("mallocsize"))
}

// callLibrary makes a tail call of a function of one argument, which it declares if need be.
func (c *call) callLibrary(name string, result *ir.Type, arg ir.Value) term {
	sig := ir.FuncOf(result, []*ir.Type{arg.Type()}, false)
	f := c.module().Func(name)
	if f == nil {
		f = ir.NewFunc(name, sig)
		f.Origin = c.whole.pos()
		c.addFunction(f)
	}
	in := ir.NewInstr(ir.OpCall, result, f, arg)
	in.Elem = sig
	in.Flags = ir.FlagTail
	in.Extra = &ir.Extra{Attrs: ir.CallAttrs{Conv: f.Attrs.Conv}}
	return c.emit(in)
}
