package sem

import "irlab/internal/ir"

// pointerTable has the operations on addresses. A pointer that one of them gives is based on the
// same object as its first operand, unless that is an integer.
func pointerTable() []entry {
	return []entry{
		{names: "getelementptr", meaning: lanewise(elementPointer)},
		{names: "ptrtoint ptrtoaddr inttoptr addrspacecast", meaning: unary(func(c *context, a term) term {
			return a.resize(c.width(c.Result), unsigned)
		})},
		{names: "llvm.ptrmask", signature: "P0 P0 I1", meaning: binary(func(_ *context, address, mask term) term {
			return address.withLowBits(address.resize(mask.width, unsigned).and(mask))
		})},
		{names: "llvm.objectsize", signature: "I0 P1 i1:i i1:i i1:i", meaning: objectSize},
		{names: "llvm.assume", meaning: assume, traits: mayTrap},
	}
}

// withLowBits replaces the low bits of an address, and keeps any above them.
func (a term) withLowBits(low term) term {
	if low.width >= a.width {
		return low.extract(0, a.width)
	}
	return a.extract(low.width, a.width-low.width).concat(low)
}

// object returns the object behind the lane in hand of an operand, if the evaluator knows of objects.
func (c *context) object(operand int) (Object[term], bool) {
	width := c.width(c.Operands[operand])
	o, ok := c.domain.object(operand, min(c.lane, len(c.operands[operand])-1), width)
	return Object[term]{term{c, o.Start, width}, term{c, o.Size, width}, term{c, o.Live, 1}}, ok
}

// isInBounds reports whether an address is inside an object or at its end.
func isInBounds(address term, o Object[term]) term { return address.sub(o.Start).ule(o.Size) }

// OutOfBounds is why a getelementptr inbounds gives poison when its pointer leaves the object.
var OutOfBounds = Cause{"inbounds", "the pointer is outside its object, which inbounds rules out"}

// elementPointer adds the offset of each index in turn, and holds each step to the flags.
func elementPointer(c *context, a []term) term {
	width := c.layout.IndexBits(c.Result)
	base := a[0].resize(width, unsigned)
	var object Object[term]
	bounded := c.Flags.Has(ir.FlagInBounds)
	if bounded {
		object, bounded = c.object(0)
	}
	total := base.number(0)
	allZero := c.boolean(true)
	inBounds := c.boolean(true)
	if bounded {
		inBounds = isInBounds(a[0], object)
	}
	signedWrap, unsignedWrap := c.boolean(false), c.boolean(false)
	t := c.instr.Elem
	for i, index := range a[1:] {
		// A field's offset is a constant. Any other index counts elements.
		outer, field := t, 0
		if i > 0 {
			t, field = ir.StepInto(outer, c.instr.Operand(i+1))
		}
		count, size := index, base.number(int64(c.layout.Stride(outer, t)))
		if i > 0 && outer.Kind == ir.StructKind {
			count = base.number(int64(c.layout.Struct(outer).Offsets[field]))
			size = base.number(1)
		}
		offset := count.resize(width, signed).mul(size)
		if c.Flags&(ir.FlagInBounds|ir.FlagNUSW) != 0 {
			signedWrap = signedWrap.or(stepWraps(signed, base, total, count, size))
		}
		if c.Flags.Has(ir.FlagNUW) {
			unsignedWrap = unsignedWrap.or(stepWraps(unsigned, base, total, count, size))
		}
		total = total.add(offset)
		if bounded {
			allZero = allZero.and(index.isZero())
			inBounds = inBounds.and(isInBounds(a[0].withLowBits(base.add(total)), object))
		}
	}
	const wrapped = "the address wraps around, which {flag} rules out"
	if c.Flags.Has(ir.FlagInBounds) {
		c.poisonIf(inBounds.or(allZero).not(), OutOfBounds)
		c.poisonIf(signedWrap, Cause{"inbounds", wrapped})
	} else {
		c.poisonIf(signedWrap, Cause{"nusw", wrapped})
	}
	c.poisonIf(unsignedWrap, Cause{"nuw", wrapped})
	c.domain.noteOffset(total.id)
	return a[0].withLowBits(base.add(total))
}

// stepWraps reports whether adding count times size to base plus total breaks nusw or nuw.
func stepWraps(s signedness, base, total, count, size term) term {
	wraps := count.fits(base.width, s).not()
	count = count.resize(base.width, signed)
	if size.immediate() != 1 {
		wraps = wraps.or(overflows(ir.OpMul, s, count, size))
	}
	offset := count.mul(size)
	wraps = wraps.or(overflows(ir.OpAdd, s, total, offset))
	address := base.add(total)
	wentDown := address.add(offset).ult(address)
	if s == signed {
		// The address is unsigned, so it must move the way that the offset's sign says.
		return wraps.or(wentDown.xor(offset.isNegative()))
	}
	return wraps.or(wentDown)
}

// objectSize gives any true bound on the bytes from a pointer to the end of its object: a lower
// bound if the second operand is true, else an upper one. The usual answer is the useless bound.
func objectSize(c *context) {
	width := c.width(c.Result)
	address, lower := c.operands[0][0].bits, c.operands[1][0].bits
	unknown := ite(lower, c.constant(Int(width, 0)), c.constant(Int(width, -1)))
	object, ok := c.object(0)
	if !ok {
		c.yield(unknown)
		return
	}
	answer := c.anyWhen(ObjectSize, c.boolean(true), unknown)
	left := ite(isInBounds(address, object), object.Start.add(object.Size).sub(address), address.number(0))
	wide := max(width, left.width)
	claimed := answer.resize(wide, unsigned)
	actual := left.resize(wide, unsigned)
	c.yield(ite(ite(lower, claimed.ule(actual), actual.ule(claimed)), answer, unknown))
}

// isDereferenceable reports whether some bytes can be read at a pointer operand, as far as can be told.
func (c *context) isDereferenceable(operand int, bytes term) term {
	object, ok := c.object(operand)
	if !ok {
		return c.boolean(true)
	}
	address := c.operand(operand).bits
	left := object.Size.sub(address.sub(object.Start))
	wide := max(bytes.width, left.width)
	enough := bytes.resize(wide, unsigned).ule(left.resize(wide, unsigned))
	return bytes.isZero().or(object.Live.and(isInBounds(address, object)).and(enough))
}

// assume is undefined behaviour unless its condition and each of its bundles hold.
func assume(c *context) {
	condition := c.operand(0)
	c.undefinedIf(condition.poison, PoisonAssumed)
	c.undefinedIf(condition.bits.not(), FalseAssumption)
	if c.instr == nil {
		return
	}
	first := 1
	for _, bundle := range c.instr.More().Bundles {
		if bundle.Count > 0 {
			c.undefinedIf(c.breaks(bundle, first), Cause{bundle.Tag, `the "{flag}" bundle of llvm.assume does not hold`})
		}
		first += bundle.Count
	}
}

// breaks reports whether a bundle of assume, whose operands begin at first, is untrue.
func (c *context) breaks(bundle ir.Bundle, first int) term {
	c.beginLane(0)
	var args []term
	for _, operand := range c.operands[first : first+bundle.Count] {
		for _, v := range operand {
			args = append(args, c.use(v))
		}
	}
	holds := c.boolean(true)
	switch {
	case bundle.Tag == "noundef":
	case bundle.Tag == "nonnull":
		holds = args[0].isZero().not()
	case bundle.Tag == "align" && len(args) > 1:
		address := args[0]
		if len(args) > 2 {
			address = address.sub(args[2].resize(address.width, signed))
		}
		// Only null has an alignment that is not a power of two.
		align := args[1].resize(address.width, unsigned)
		mask := align.sub(align.number(1))
		holds = ite(align.and(mask).isZero(), address.and(mask), address).isZero()
	case bundle.Tag == "dereferenceable" && len(args) > 1:
		holds = c.isDereferenceable(first, args[1])
	case bundle.Tag == "dereferenceable_or_null" && len(args) > 1:
		holds = args[0].isZero().or(c.isDereferenceable(first, args[1]))
	default:
		return c.boolean(false)
	}
	return c.poison.or(holds.not())
}
