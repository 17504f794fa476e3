package smt

// This file has the operations that move bits about.

// Extract returns width bits of x, from bit low up.
func (b *Builder) Extract(x *Term, low, width int) *Term {
	switch {
	case low < 0 || width < 1 || low+width > x.width:
		panic("smt: the bits to extract are not in the term")
	case width == x.width:
		return x
	case x.op == opExtract:
		return b.Extract(x.args[0], x.low+low, width)
	case x.op == opSExt:
		inner := x.args[0]
		start := min(low, inner.width-1)
		return b.SExt(b.Extract(inner, start, min(width, inner.width-start)), width)
	case x.op == opConcat:
		high, rest := x.args[0], x.args[1]
		if low >= rest.width {
			return b.Extract(high, low-rest.width, width)
		}
		if low+width <= rest.width {
			return b.Extract(rest, low, width)
		}
		return b.Concat(b.Extract(high, 0, low+width-rest.width), b.Extract(rest, low, rest.width-low))
	case hasConstantArm(x):
		return b.remember(request{op: opExtract, x: x, low: low, width: width}, func() *Term {
			return b.Ite(x.args[0], b.Extract(x.args[1], low, width), b.Extract(x.args[2], low, width))
		})
	}
	return b.folded(Term{op: opExtract, width: width, low: low, args: []*Term{x}})
}

// Concat returns the bits of high above those of low.
func (b *Builder) Concat(high, low *Term) *Term {
	// A chain leans to the right, so that neighbours are easy to find.
	if high.op == opConcat {
		return b.Concat(high.args[0], b.Concat(high.args[1], low))
	}
	if whole := b.joined(high, low); whole != nil {
		return whole
	}
	if low.op == opConcat {
		if whole := b.joined(high, low.args[0]); whole != nil {
			return b.Concat(whole, low.args[1])
		}
	}
	return b.node(opConcat, high.width+low.width, high, low)
}

// joined returns the term of which high and low are neighbouring parts, or nil.
func (b *Builder) joined(high, low *Term) *Term {
	width := high.width + low.width
	switch {
	case high.op == opConst && low.op == opConst:
		return b.node(opConcat, width, high, low)
	case high.op == opExtract && low.op == opExtract && high.args[0] == low.args[0] && high.low == low.low+low.width:
		return b.Extract(low.args[0], low.low, width)
	case high.op == opIte && low.op == opIte && high.args[0] == low.args[0]:
		return b.remember(request{op: opConcat, x: high, y: low}, func() *Term {
			return b.Ite(high.args[0], b.Concat(high.args[1], low.args[1]), b.Concat(high.args[2], low.args[2]))
		})
	}
	return nil
}

// ZExt widens x with zeros.
func (b *Builder) ZExt(x *Term, width int) *Term {
	if width == x.width {
		return x
	}
	return b.Concat(b.Uint(width-x.width, 0), x)
}

// SExt widens x with copies of its sign.
func (b *Builder) SExt(x *Term, width int) *Term {
	switch {
	case width == x.width:
		return x
	case x.op == opSExt:
		return b.SExt(x.args[0], width)
	case x.zeros>>(x.width-1) != 0:
		return b.ZExt(x, width)
	}
	return b.node(opSExt, width, x)
}

// distance returns the amount of a shift, at most the width, or -1 if it is not a constant.
func distance(amount *Term) int {
	switch {
	case amount.op != opConst:
		return -1
	case amount.value.IsUint64() && amount.value.Uint64() < uint64(amount.width):
		return int(amount.value.Uint64())
	}
	return amount.width
}

// Shl shifts x left. An amount of the width or more gives zero.
func (b *Builder) Shl(x, amount *Term) *Term {
	if n := distance(amount); n >= 0 {
		return b.Mul(x, b.Const(x.width, power(n)))
	}
	if x.IsZero() {
		return x
	}
	return b.node(opShl, x.width, x, amount)
}

// LShr shifts x right, and brings in zeros.
func (b *Builder) LShr(x, amount *Term) *Term {
	n := distance(amount)
	switch {
	case n == x.width, x.IsZero():
		return b.Uint(x.width, 0)
	case n >= 0:
		return b.ZExt(b.Extract(x, n, x.width-n), x.width)
	}
	return b.node(opLShr, x.width, x, amount)
}

// AShr shifts x right, and brings in copies of its sign.
func (b *Builder) AShr(x, amount *Term) *Term {
	if n := min(distance(amount), x.width-1); n >= 0 {
		return b.SExt(b.Extract(x, n, x.width-n), x.width)
	}
	return b.node(opAShr, x.width, x, amount)
}
