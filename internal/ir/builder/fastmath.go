package builder

import (
	"strconv"
	"strings"

	"irlab/internal/ir"
)

// This file has fast-math flags. As in LLVM, a FastMathFlags is a set of bits, so a variable holds one as a number.

// fastMathFlags has the flags in the order of their bits, with the names that their setters use.
var fastMathFlags = []struct {
	flag ir.Flags
	name string
}{
	{ir.FlagReassoc, "AllowReassoc"}, {ir.FlagNNaN, "NoNaNs"}, {ir.FlagNInf, "NoInfs"}, {ir.FlagNSZ, "NoSignedZeros"},
	{ir.FlagARcp, "AllowReciprocal"}, {ir.FlagContract, "AllowContract"}, {ir.FlagAFn, "ApproxFunc"},
}

func fastMathBits(flags ir.Flags) (bits uint64) {
	for i, each := range fastMathFlags {
		if flags.Has(each.flag) {
			bits |= 1 << i
		}
	}
	return bits
}

func fastMathOfBits(bits uint64) (flags ir.Flags) {
	for i, each := range fastMathFlags {
		if bits&(1<<i) != 0 {
			flags |= each.flag
		}
	}
	return flags
}

// takesFastMath reports whether in is what LLVM calls an FPMathOperator.
func takesFastMath(in *ir.Instr) bool {
	t := in.Type()
	for t.IsAggregate() && t.Count() > 0 && (t.Kind == ir.ArrayKind || t.Fields[0] == t.Fields[len(t.Fields)-1]) {
		t = t.Member(0)
	}
	return in.Op.Info().Flags.Has(ir.FlagFast) && (in.Op == ir.OpFCmp || ir.ClassFloat.Has(t))
}

// defaultFlagsName is the variable that holds the flags which the builder in use gives to all that it makes.
func (b *Builder) defaultFlagsName() string { return b.cursor.Builder + "::FMF" }

func (b *Builder) defaultFastMath() ir.Flags {
	variable, _ := b.cursor.Handles.Get(b.defaultFlagsName())
	bits, _ := strconv.ParseUint(variable.Literal, 10, 64)
	return fastMathOfBits(bits)
}

func (b *Builder) storeFastMath(variable string, flags ir.Flags) term {
	b.cursor.Handles = b.cursor.Handles.With(variable, Object{Literal: strconv.FormatUint(fastMathBits(flags), 10)})
	return term{}
}

// fastMathOf reads an FMFSource: a set of flags, an instruction to copy them from, or nothing for the builder's own.
func (c *call) fastMathOf(t term) ir.Flags {
	switch {
	case t.text() == "{}" || t.text() == "nullptr":
		return c.defaultFastMath()
	case t.integer != nil:
		return fastMathOfBits(c.number(t))
	}
	in, ok := c.value(t, nil, "").(*ir.Instr)
	if !ok || !takesFastMath(in) {
		refuse(t.errorf("expected FastMathFlags, or a floating-point instruction to copy them from"))
	}
	return in.Flags & ir.FlagFast
}

// takeFastMath removes argument i, if there is one, and has the call use its flags.
func (c *call) takeFastMath(i int) {
	if i < len(c.args) {
		c.fastMath = c.fastMathOf(c.args[i])
		c.args = c.args[:i]
	}
}

// addFastMathCalls adds CreateFAddFMF and its like to a table that has the plain calls.
func addFastMathCalls(calls map[string]function) {
	for name := range strings.FieldsSeq("FAdd FSub FMul FDiv FRem FNeg FCmp BinOp Select FPTrunc FPExt") {
		plain := calls["Create"+name]
		operands, _, _ := strings.Cut(plain.params, ", name?")
		calls["Create"+name+"FMF"] = function{operands + ", flags, name?", func(c *call) term {
			c.takeFastMath(len(c.args) - 1)
			return plain.build(c)
		}}
	}
}

// fastMathFunctions make a set of flags, or are called on the builder.
func fastMathFunctions() map[string]function {
	return map[string]function{
		"FastMathFlags":          {"", func(c *call) term { return smallInteger(0, c.whole) }},
		"FastMathFlags::getFast": {"", func(c *call) term { return smallInteger(fastMathBits(ir.FlagFast), c.whole) }},
		"clearFastMathFlags":     {"", func(c *call) term { return c.storeFastMath(c.defaultFlagsName(), 0) }},
	}
}

// fastMathMethods are called on a set of flags, an instruction or the builder.
func fastMathMethods() map[string]function {
	setter := func(flag ir.Flags) function {
		return function{"this, on?", func(c *call) term {
			return c.changeFastMath(func(old ir.Flags) ir.Flags { return withFlag(old, flag, c.isOn()) })
		}}
	}
	all := map[string]function{
		"setFast": setter(ir.FlagFast),
		"getFastMathFlags": {"this", func(c *call) term {
			if c.isBuilder(c.args[0]) {
				return smallInteger(fastMathBits(c.defaultFastMath()), c.whole)
			}
			return smallInteger(fastMathBits(c.fastMathOf(c.args[0])), c.whole)
		}},
		"copyFastMathFlags": {"this, flags", func(c *call) term {
			return c.changeFastMath(func(ir.Flags) ir.Flags { return c.fastMathOf(c.args[1]) })
		}},
		// A builder's flags are replaced, but an instruction's are added to.
		"setFastMathFlags": {"this, flags", func(c *call) term {
			if c.isBuilder(c.args[0]) {
				return c.storeFastMath(c.defaultFlagsName(), c.fastMathOf(c.args[1]))
			}
			return c.changeFastMath(func(old ir.Flags) ir.Flags { return old | c.fastMathOf(c.args[1]) })
		}},
	}
	for _, each := range fastMathFlags {
		all["set"+each.name] = setter(each.flag)
		all["setHas"+each.name] = setter(each.flag)
	}
	return all
}

// isBuilder reports whether a receiver stands for no value, and so for a builder, which it then puts to use.
func (c *call) isBuilder(t term) bool {
	if !c.isContext(t) || t.kind != termName || c.lookup(t) != nil {
		return false
	}
	c.useBuilder(t.text())
	return true
}

// changeFastMath changes the flags of the variable or instruction that a method is called on.
func (c *call) changeFastMath(change func(ir.Flags) ir.Flags) term {
	receiver := c.target
	if c.args[0].integer != nil && receiver.isName() {
		return c.storeFastMath(receiver.text(), change(c.fastMathOf(c.args[0])))
	}
	flags := change(c.fastMathOf(c.args[0]))
	in, ok := c.receiver().(*ir.Instr)
	if !ok {
		refuse(c.whole.errorf("%s changes a variable of type FastMathFlags, or an instruction", c.callee))
	}
	return c.setProps(in, func(p *ir.Props) { p.Flags = p.Flags&^ir.FlagFast | flags })
}
