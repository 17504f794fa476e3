package smt

import (
	"math/big"
	"slices"
)

// A word is the wires of a bit vector, lowest first.
type word []wire

// A blaster turns terms into circuits. It leaves some terms open, as if they were variables:
// applications, and the wide products and quotients that most proofs need not look inside.
type blaster struct {
	*circuit
	words     map[*Term]word
	variables []*Term
	open      []*Term

	definitionRounds int
}

// leastOpenWidth is the width from which a multiplier or divider is built only when it is needed.
const leastOpenWidth = 9

func isCostly(t *Term) bool { return t.op >= opProduct && t.op <= opSRem && t.width >= leastOpenWidth }

func (b *blaster) word(t *Term) word {
	if b.words[t] != nil {
		return b.words[t]
	}
	for _, arg := range t.args {
		b.word(arg)
	}
	switch {
	case t.op == opVar:
		b.variables = append(b.variables, t)
	case t.op == opApply, isCostly(t):
		b.open = append(b.open, t)
	default:
		b.words[t] = b.operation(t)
		return b.words[t]
	}
	b.words[t] = wordOf(t.width, func(int) wire { return b.input() })
	return b.words[t]
}

func wordOf(width int, bit func(i int) wire) word {
	w := make(word, width)
	for i := range w {
		w[i] = bit(i)
	}
	return w
}

func constant(width int, n *big.Int) word {
	return wordOf(width, func(i int) wire { return wire(n.Bit(i)) })
}

func inverse(x word) word { return wordOf(len(x), func(i int) wire { return x[i].not() }) }

// operation builds the gates for t, whose arguments have theirs.
func (b *blaster) operation(t *Term) word {
	if t.op == opConst {
		return constant(t.width, t.value)
	}
	x := b.words[t.args[0]]
	y := b.words[t.args[len(t.args)-1]]
	sign := len(x) - 1
	switch t.op {
	case opNot:
		return inverse(x)
	case opAnd:
		return wordOf(t.width, func(i int) wire { return b.and(x[i], y[i]) })
	case opOr:
		return wordOf(t.width, func(i int) wire { return b.or(x[i], y[i]) })
	case opXor:
		return wordOf(t.width, func(i int) wire { return b.xor(x[i], y[i]) })
	case opIte:
		return b.choose(x[0], b.words[t.args[1]], y)
	case opEq:
		return word{b.equal(x, y)}
	case opUlt:
		return word{b.less(x, y)}
	case opSlt:
		return word{b.majority(x[sign], y[sign].not(), b.less(x[:sign], y[:sign]))}
	case opSum:
		return b.sum(t)
	case opProduct:
		for _, factor := range t.args[1:] {
			x = b.multiply(x, b.words[factor])
		}
		return x
	case opUDiv:
		quotient, _ := b.divide(x, y)
		return quotient
	case opURem:
		_, remainder := b.divide(x, y)
		return remainder
	case opSDiv:
		quotient, _ := b.divide(b.negateIf(x[sign], x), b.negateIf(y[sign], y))
		return b.negateIf(b.xor(x[sign], y[sign]), quotient)
	case opSRem:
		_, remainder := b.divide(b.negateIf(x[sign], x), b.negateIf(y[sign], y))
		return b.negateIf(x[sign], remainder)
	case opShl:
		return b.shift(x, y, -1, low)
	case opLShr:
		return b.shift(x, y, 1, low)
	case opAShr:
		return b.shift(x, y, 1, x[sign])
	case opConcat:
		return slices.Concat(y, x)
	case opExtract:
		return x[t.low : t.low+t.width]
	}
	return wordOf(t.width, func(i int) wire { return x[min(i, sign)] }) // opSExt
}

func (b *blaster) choose(choice wire, x, y word) word {
	return wordOf(len(x), func(i int) wire { return b.mux(choice, x[i], y[i]) })
}

func (b *blaster) equal(x, y word) wire {
	if len(x) == 1 {
		return b.xor(x[0], y[0]).not()
	}
	half := len(x) / 2
	return b.and(b.equal(x[:half], y[:half]), b.equal(x[half:], y[half:]))
}

// less is the borrow out of x - y.
func (b *blaster) less(x, y word) wire {
	borrow := low
	for i := range x {
		borrow = b.majority(x[i].not(), y[i], borrow)
	}
	return borrow
}

// add is a ripple-carry adder.
func (b *blaster) add(x, y word, carry wire) word {
	return wordOf(len(x), func(i int) wire {
		bit := b.xor(b.xor(x[i], y[i]), carry)
		carry = b.majority(x[i], y[i], carry)
		return bit
	})
}

func (b *blaster) negateIf(negate wire, x word) word {
	flipped := wordOf(len(x), func(i int) wire { return b.xor(x[i], negate) })
	return b.add(flipped, make(word, len(x)), negate)
}

func shiftedLeft(x word, n int) word { return slices.Concat(make(word, n), x[:len(x)-n]) }

// sum writes each coefficient with as few digits from {-1, 0, 1} as it can, so that 15·x is 16·x - x.
func (b *blaster) sum(t *Term) word {
	total := make(word, t.width)
	for i, arg := range t.args {
		rest := new(big.Int).Set(t.coefficients[i])
		for place := 0; place < t.width && rest.Sign() != 0; place++ {
			switch {
			case rest.Bit(0) == 0:
			case rest.Bit(1) == 0:
				total = b.add(total, shiftedLeft(b.words[arg], place), low)
			default:
				total = b.add(total, inverse(shiftedLeft(b.words[arg], place)), high)
				rest.Add(rest, one)
			}
			rest.Rsh(rest, 1)
		}
	}
	return b.add(total, constant(t.width, t.value), low)
}

func (b *blaster) multiply(x, y word) word {
	total := make(word, len(x))
	for place, bit := range y {
		row := wordOf(len(x)-place, func(i int) wire { return b.and(x[i], bit) })
		copy(total[place:], b.add(total[place:], row, low))
	}
	return total
}

// divide is long division. After n steps the remainder has n bits, so the early steps are narrow.
func (b *blaster) divide(x, y word) (quotient, remainder word) {
	quotient = make(word, len(x))
	for i := len(x) - 1; i >= 0; i-- {
		remainder = slices.Concat(word{x[i]}, remainder)
		n := len(remainder)
		fits := b.less(remainder, y[:n]).not()
		if n < len(y) {
			fits = b.and(fits, b.equal(y[n:], make(word, len(y)-n)))
		}
		quotient[i] = fits
		remainder = b.choose(fits, b.add(remainder, inverse(y[:n]), high), remainder)
	}
	return quotient, remainder
}

// shift is a barrel shifter. Its direction is 1 for right and -1 for left.
func (b *blaster) shift(x, amount word, direction int, fill wire) word {
	tooFar := low
	for stage, bit := range amount {
		if stage >= 31 || 1<<stage >= len(x) {
			tooFar = b.or(tooFar, bit)
			continue
		}
		moved := wordOf(len(x), func(i int) wire {
			from := i + direction<<stage
			if from < 0 || from >= len(x) {
				return fill
			}
			return x[from]
		})
		x = b.choose(bit, moved, x)
	}
	return wordOf(len(x), func(i int) wire { return b.mux(tooFar, fill, x[i]) })
}

func (l levels) number(w word) *big.Int {
	n := new(big.Int)
	for i, bit := range slices.Backward(w) {
		if l.at(bit) {
			n.SetBit(n, i, 1)
		}
	}
	return n
}
