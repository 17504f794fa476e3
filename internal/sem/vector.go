package sem

import (
	"slices"
	"strconv"

	"irlab/internal/ir"
)

// vectorTable has the operations on whole values: vectors, aggregates, and those that take any type.
func vectorTable() []entry {
	table := []entry{
		{names: "select", meaning: selectValue},
		{names: "freeze", meaning: freeze},
		{names: "bitcast", meaning: bitcast},
		{names: "extractvalue", meaning: extractValue, traits: movesLanes},
		{names: "insertvalue", meaning: insertValue, traits: movesLanes},
		{names: "extractelement", meaning: extractElement, traits: movesLanes},
		{names: "insertelement", meaning: insertElement, traits: movesLanes},
		{names: "shufflevector", meaning: shuffle, traits: movesLanes},

		{names: "llvm.arithmetic.fence", signature: "F0 F0", meaning: identity, traits: movesLanes},
		{names: "llvm.expect", signature: "I0 I0 I0", meaning: identity, traits: movesLanes | pinned},
		{names: "llvm.expect.with.probability", signature: "I0 I0 I0 double:i", meaning: identity, traits: movesLanes | pinned},
		{names: "llvm.ssa.copy", meaning: identity, traits: movesLanes | pinned},
		{names: "llvm.is.constant", meaning: isConstant, traits: pinned},
		{names: "llvm.allow.runtime.check llvm.allow.ubsan.check llvm.experimental.widenable.condition", traits: pinned, meaning: func(c *context) {
			c.yield(c.anyWhen(Hint, c.boolean(true), c.boolean(true)))
		}},

		{names: "llvm.vector.reduce.add", signature: "e0 V0", meaning: reduce(bitwise(ir.OpAdd))},
		{names: "llvm.vector.reduce.mul", signature: "e0 V0", meaning: reduce(bitwise(ir.OpMul))},
		{names: "llvm.vector.reduce.and", signature: "e0 V0", meaning: reduce(bitwise(ir.OpAnd))},
		{names: "llvm.vector.reduce.or", signature: "e0 V0", meaning: reduce(bitwise(ir.OpOr))},
		{names: "llvm.vector.reduce.xor", signature: "e0 V0", meaning: reduce(bitwise(ir.OpXor))},
		{names: "llvm.vector.reduce.smax", signature: "e0 V0", meaning: reduce(greater(signed))},
		{names: "llvm.vector.reduce.smin", signature: "e0 V0", meaning: reduce(lesser(signed))},
		{names: "llvm.vector.reduce.umax", signature: "e0 V0", meaning: reduce(greater(unsigned))},
		{names: "llvm.vector.reduce.umin", signature: "e0 V0", meaning: reduce(lesser(unsigned))},
		{names: "llvm.vector.reduce.fmax", signature: "e0 V0", meaning: reduce(minNum(maximum))},
		{names: "llvm.vector.reduce.fmin", signature: "e0 V0", meaning: reduce(minNum(minimum))},
		{names: "llvm.vector.reduce.fmaximum", signature: "e0 V0", meaning: reduce(nanWins(maximum))},
		{names: "llvm.vector.reduce.fminimum", signature: "e0 V0", meaning: reduce(nanWins(minimum))},
		{names: "llvm.vector.reduce.fadd", signature: "e0 e0 V0", meaning: reduce(floatStep(FloatAdd))},
		{names: "llvm.vector.reduce.fmul", signature: "e0 e0 V0", meaning: reduce(floatStep(FloatMul))},
		{names: "llvm.experimental.vector.reduce.v2.fadd", meaning: reduce(floatStep(FloatAdd))},
		{names: "llvm.experimental.vector.reduce.v2.fmul", meaning: reduce(floatStep(FloatMul))},
		{names: "llvm.vector.partial.reduce.add", meaning: reduce(bitwise(ir.OpAdd))},
		{names: "llvm.vector.partial.reduce.fadd", meaning: reduce(floatStep(FloatAdd))},

		{names: "llvm.vector.reverse", signature: "V0 V0", meaning: gather(func(c *context, i int) int { return lanes(c.Result) - 1 - i }), traits: movesLanes | pinned},
		{names: "llvm.vector.extract", meaning: gather(func(c *context, i int) int { return c.immediate(1) + i }), traits: movesLanes},
		{names: "llvm.vector.insert", meaning: gather(insertedLane), traits: movesLanes},
		{names: "llvm.vector.splice", meaning: gather(splicedLane), traits: movesLanes},
		{names: "llvm.vector.splice.left", meaning: gather(func(c *context, i int) int { return c.immediate(2) + i }), traits: movesLanes},
		{names: "llvm.vector.splice.right", meaning: gather(func(c *context, i int) int { return lanes(c.Result) - c.immediate(2) + i }), traits: movesLanes},
		{names: "llvm.stepvector", signature: "V0", traits: pinned, meaning: lanewise(func(c *context, _ []term) term {
			return c.constant(Uint(c.width(c.Result), uint64(c.lane)))
		})},
		{names: "llvm.get.active.lane.mask", meaning: binary(isActiveLane)},
		{names: "llvm.experimental.cttz.elts", meaning: trailingZeroLanes},
		{names: "llvm.experimental.vector.extract.last.active", meaning: lastActive},
		{names: "llvm.experimental.vector.compress", meaning: compress},
		{names: "llvm.experimental.vector.match", meaning: match},
	}
	for n := 2; n <= 8; n++ {
		interleaved := func(c *context, i int) int { return i%n*len(c.operands[0]) + i/n }
		separated := func(c *context, i int) int {
			each := len(c.operands[0]) / n
			return i%each*n + i/each
		}
		table = append(table,
			entry{names: "llvm.vector.interleave" + strconv.Itoa(n), meaning: gather(interleaved), traits: movesLanes},
			entry{names: "llvm.vector.deinterleave" + strconv.Itoa(n), meaning: gather(separated), traits: movesLanes})
	}
	return table
}

func identity(c *context) { c.results = append(c.results, c.operands[0]...) }

// pick returns a if cond is true, and otherwise b. Poison in the other one does no harm.
func pick(cond term, a, b value) value {
	return value{ite(cond, a.bits, b.bits), ite(cond, a.poison, b.poison)}
}

// selectValue applies fast-math flags to the result only, and not to both arms.
func selectValue(c *context) {
	for i, a := range c.operands[1] {
		c.beginLane(i)
		picked := pick(c.use(c.operand(0)), a, c.operands[2][i])
		c.yield(c.fastMath(scalarAt(c.Result, i), c.use(picked)))
	}
}

func freeze(c *context) {
	for _, v := range c.operands[0] {
		c.yield(c.anyWhen(AnyValue, v.poison, v.bits))
	}
}

// isConstant may come out true wherever the compiler has worked out the operand.
func isConstant(c *context) {
	manifest := false
	if c.instr != nil {
		operand, ok := c.instr.Args()[0].(*ir.Const)
		manifest = ok && isManifest(operand)
	}
	c.yield(c.anyWhen(Hint, c.boolean(!manifest), c.boolean(manifest)))
}

func isManifest(c *ir.Const) bool {
	return c.Kind != ir.ConstExpr && !slices.ContainsFunc(c.Elems, func(v ir.Value) bool {
		member, ok := v.(*ir.Const)
		return !ok || !isManifest(member)
	})
}

// bitcast lays the lanes end to end, as memory would hold them, and cuts them up again.
// A lane is poison if any of its bits comes from one that is.
func bitcast(c *context) {
	from, n := c.operands[0], lanes(c.Result)
	fromWidth, width := from[0].bits.width, c.width(c.Result)
	// place gives a lane's position from the low end, and also undoes that.
	place := func(i, count int) int {
		if c.layout.BigEndian {
			return count - 1 - i
		}
		return i
	}
	for i := range n {
		c.beginLane(i)
		start := place(i, n) * width
		var result term
		for result.width < width {
			at := start + result.width
			source := c.use(from[place(at/fromWidth, len(from))])
			piece := source.extract(at%fromWidth, min(fromWidth-at%fromWidth, width-result.width))
			if result.width > 0 {
				piece = piece.concat(result)
			}
			result = piece
		}
		c.yield(result)
	}
}

func extractValue(c *context) {
	start, end := MemberRange(c.Operands[0], c.instr.More().Indices)
	c.results = append(c.results, c.operands[0][start:end]...)
}

func insertValue(c *context) {
	start, _ := MemberRange(c.Result, c.instr.More().Indices)
	identity(c)
	copy(c.results[start:], c.operands[1])
}

var noSuchLane = Cause{text: "the index is past the end of the vector"}

func extractElement(c *context) {
	vector := c.operands[0]
	index := c.use(c.operands[1][0])
	c.poisonIf(index.isBelow(len(vector)).not(), noSuchLane)
	result := vector[0]
	for i := 1; i < len(vector); i++ {
		result = pick(index.is(i), vector[i], result)
	}
	c.yield(c.use(result))
}

func insertElement(c *context) {
	for i, old := range c.operands[0] {
		c.beginLane(i)
		index := c.use(c.operands[2][0])
		c.poisonIf(index.isBelow(len(c.operands[0])).not(), noSuchLane)
		c.yield(c.use(pick(index.is(i), c.operands[1][0], old)))
	}
}

// gather makes each scalar of the result a copy of one of the operands', which are numbered from
// the first operand on. A number that is out of range gives poison.
func gather(source func(c *context, i int) int) meaning {
	return func(c *context) {
		for i := range NumScalars(c.Result) {
			c.beginLane(i)
			width, from := c.width(scalarAt(c.Result, i)), source(c, i)
			if from >= 0 && from < len(c.scalars) && c.scalars[from].bits.width == width {
				c.yield(c.use(c.scalars[from]))
			} else {
				c.poisonIf(c.boolean(true), Cause{text: "no element is picked for this lane"})
				c.yield(c.constant(Uint(width, 0)))
			}
		}
	}
}

func (c *context) immediate(operand int) int { return c.operands[operand][0].bits.immediate() }

// An undef in the mask counts as poison. The mask is read from the instruction, since no domain has undef.
var shuffle = gather(func(c *context, i int) int {
	from, ok := ir.IntValue(c.instr.Operand(2).(*ir.Const).Member(uint64(i)))
	if !ok {
		return -1
	}
	return int(from)
})

func insertedLane(c *context, i int) int {
	inPart := i - c.immediate(2)
	if inPart >= 0 && inPart < len(c.operands[1]) {
		return len(c.operands[0]) + inPart
	}
	return i
}

// splicedLane is for the splice of LLVM 21 and before, where a negative number counts from the end.
func splicedLane(c *context, i int) int {
	by := c.operands[2][0].bits
	if by.isNegative().id == trueID {
		return lanes(c.Result) - by.neg().immediate() + i
	}
	return by.immediate() + i
}

// reduce combines the lanes of all the operands from left to right, so a start value comes first.
// If the result has n lanes, each takes every nth.
func reduce(combine combiner) meaning {
	return func(c *context) {
		t, n := c.Result.Scalar(), lanes(c.Result)
		for i := range n {
			c.beginLane(i)
			result := c.fastMath(t, c.use(c.scalars[i]))
			for next := i + n; next < len(c.scalars); next += n {
				result = c.fastMath(t, combine(c, result, c.fastMath(t, c.use(c.scalars[next]))))
			}
			c.yield(result)
		}
	}
}

func floatStep(kind FloatKind) combiner {
	return func(c *context, a, b term) term { return c.withNaNOf(c.calculate(kind, a, b), a, b) }
}

// isActiveLane says whether base plus the number of the lane is below end, without wrapping.
func isActiveLane(c *context, base, end term) term {
	return base.ult(end).and(end.sub(base).isBelow(c.lane + 1).not())
}

func trailingZeroLanes(c *context) {
	vector, width := c.operands[0], c.width(c.Result)
	count := c.constant(Uint(width, uint64(len(vector))))
	allZero := c.boolean(true)
	for i, v := range slices.Backward(vector) {
		isZero := c.use(v).isZero()
		count = ite(isZero, count, count.number(int64(i)))
		allZero = allZero.and(isZero)
	}
	c.poisonIf(c.operands[1][0].bits.and(allZero), zeroOperand)
	c.yield(count)
}

func lastActive(c *context) {
	result := c.operands[2][0]
	for i, v := range c.operands[0] {
		result = pick(c.use(c.operands[1][i]), v, result)
	}
	c.yield(c.use(result))
}

// compress packs the lanes that the mask selects at the front of the third operand.
func compress(c *context) {
	c.results = append(c.results, c.operands[2]...)
	taken := c.constant(Uint(32, 0))
	for i, v := range c.operands[0] {
		selected := c.use(c.operands[1][i])
		for to := range i + 1 {
			c.results[to] = pick(selected.and(taken.is(to)), v, c.results[to])
		}
		taken = taken.add(selected.resize(32, unsigned))
	}
	for i := range c.results {
		c.results[i].poison = c.results[i].poison.or(c.poison)
	}
}

func match(c *context) {
	for i, v := range c.operands[0] {
		c.beginLane(i)
		found := value{c.boolean(false), v.poison}
		for _, wanted := range c.operands[1] {
			found = value{found.bits.or(v.bits.eq(wanted.bits)), found.poison.or(wanted.poison)}
		}
		no := c.boolean(false)
		c.yield(c.use(pick(c.use(c.operand(2)), found, value{no, no})))
	}
}
