package checked

import (
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// A number is a scalar taken apart for lower.Eval.
type number struct{ v, u []uint64 }

// words returns n zero words that last until the end of the operation in hand.
func (m *Machine) words(n int) []uint64 {
	at := len(m.scratchWords)
	m.scratchWords = slices.Grow(m.scratchWords, n)[:at+n]
	words := m.scratchWords[at : at+n : at+n]
	clear(words)
	return words
}

func (m *Machine) number(words []reg) number {
	both := m.words(2 * len(words))
	n := number{both[:len(words)], both[len(words):]}
	for i, w := range words {
		n.v[i], n.u[i] = w.v, w.u
	}
	return n
}

func isZero(words []uint64) bool {
	return !slices.ContainsFunc(words, func(w uint64) bool { return w != 0 })
}

// compute does a pure operation, with all the rules for poison and undefined bits.
func (m *Machine) compute(op *lower.Op) {
	var operands [3][]reg
	var numbers [3]number
	var values [3][]uint64
	var from originID
	poison := false
	for i, v := range op.Args {
		operands[i] = m.operand(op, v)
		numbers[i] = m.number(operands[i])
		values[i] = numbers[i].v
		if r := firstUndefined(operands[i]); r != nil && !poison {
			if poison = m.program.isPoison(operands[i], v.Type); poison || from == 0 {
				from = r.origin
			}
		}
	}
	dst := m.register(op.Dst)
	switch {
	case op.Code == lower.Select:
		m.choose(op, dst, operands[0], operands[1], operands[2])
		return
	case op.Code >= lower.UDiv && op.Code <= lower.SRem && !isZero(numbers[1].u) && isZero(m.least(numbers[1], 0)):
		m.need(operands[1], "a division by")
	}
	result := number{m.words(len(dst)), m.words(len(dst))}
	outcome := lower.Eval(op, result.v, values[:len(op.Args)]...)
	switch {
	case outcome == lower.ZeroDivisor && isZero(numbers[1].u):
		panic(engine.Faultf(engine.ZeroDivisor, "the divisor of this %s is zero", op.Code))
	case outcome == lower.DivideOverflow && from == 0:
		panic(engine.Faultf(engine.DivideOverflow, "the least %s is divided by -1", op.Type))
	case op.Code == lower.Freeze:
	case outcome == lower.Poisoned && from == 0:
		from = m.program.intern(origin{kind: fromOperation, op: op})
		fallthrough
	case poison || from != 0 && !m.propagate(op, result.u, numbers[:len(op.Args)]):
		for i := range result.u {
			result.u[i] = ^uint64(0)
		}
	}
	for i := range dst {
		dst[i] = reg{result.v[i], result.u[i] & lower.WordMask(op.Type, i), from}
	}
}

// choose is select. With an undefined condition, only the bits on which both sides agree are defined.
func (m *Machine) choose(op *lower.Op, dst, cond, a, b []reg) {
	c, poison := cond[0], m.program.isPoison(cond, ir.I1)
	if c.v == 0 {
		a, b = b, a
	}
	for i := range dst {
		r := a[i]
		if c.u != 0 {
			r.u, r.origin = r.u|b[i].u|(r.v^b[i].v), c.origin
		}
		dst[i] = r
	}
	if poison {
		undefine(dst, op.Type, c.origin)
	}
}

// least and most return the ends of the range that a number's undefined bits allow. For the signed
// range, sign is the top word's sign bit.
func (m *Machine) least(n number, sign uint64) []uint64 {
	words := m.words(len(n.v))
	for i := range words {
		words[i] = n.v[i] &^ n.u[i]
	}
	words[len(words)-1] |= n.u[len(words)-1] & sign
	return words
}

func (m *Machine) most(n number, sign uint64) []uint64 {
	words := m.least(n, sign)
	for i := range words {
		words[i] ^= n.u[i]
	}
	return words
}

// propagate works out which bits of a result are undefined, given operands that are not poison.
// It reports false if it cannot tell, and then all are. It never calls a bit defined that could change.
func (m *Machine) propagate(op *lower.Op, u []uint64, args []number) bool {
	plain := *op
	plain.Flags = 0
	a, b := args[0], args[min(1, len(args)-1)]
	switch op.Code {
	case lower.Bitcast, lower.Trunc, lower.ZExt, lower.SExt, lower.BSwap, lower.BitReverse:
		lower.Eval(&plain, u, a.u)
	case lower.FNeg, lower.FAbs:
		copy(u, a.u)
	case lower.Shl, lower.LShr, lower.AShr:
		return isZero(b.u) && lower.Eval(&plain, u, a.u, b.v) == lower.Defined
	case lower.FShl, lower.FShr:
		lower.Eval(&plain, u, a.u, b.u, args[2].v)
		return isZero(args[2].u)
	case lower.And, lower.Or, lower.Xor:
		for i := range u {
			u[i] = bitwiseShadow(op.Code, a.v[i], a.u[i], b.v[i], b.u[i])
		}
	case lower.Add, lower.Sub:
		// A carry is undefined if it differs between the least and the greatest result.
		low, high, bLow, bHigh := m.least(a, 0), m.most(a, 0), m.least(b, 0), m.most(b, 0)
		if op.Code == lower.Sub {
			bLow, bHigh = bHigh, bLow
		}
		lower.Eval(&plain, low, low, bLow)
		lower.Eval(&plain, high, high, bHigh)
		for i := range u {
			u[i] = a.u[i] | b.u[i] | (low[i] ^ high[i])
		}
	case lower.Mul:
		if len(u) > 1 {
			return false
		}
		// An undefined bit moves up by the other side's low zeros, and spoils everything above.
		lowest := func(x uint64) uint64 { return x & -x }
		spoilt := lowest(a.u[0])*lowest(b.v[0]|b.u[0]) | lowest(b.u[0])*lowest(a.v[0]|a.u[0])
		u[0] = spoilt | -spoilt
	case lower.ICmp:
		return m.isDecided(&plain, a, b)
	default:
		return false
	}
	return true
}

func bitwiseShadow(code lower.Code, a, au, b, bu uint64) uint64 {
	switch code {
	case lower.And:
		return (au | bu) & (a | au) & (b | bu)
	case lower.Or:
		return (au | bu) & (^a | au) & (^b | bu)
	}
	return au | bu
}

// isDecided reports whether a comparison comes out the same whatever the undefined bits are.
func (m *Machine) isDecided(op *lower.Op, a, b number) bool {
	if op.Pred == ir.IntEQ || op.Pred == ir.IntNE {
		for i := range a.v {
			if (a.v[i]^b.v[i])&^(a.u[i]|b.u[i]) != 0 {
				return true
			}
		}
		return false
	}
	sign := bit(op.Pred.IsSigned()) << ((lower.Bits(op.Args[0].Type) - 1) % 64)
	answers := m.words(2)
	lower.Eval(op, answers[:1], m.least(a, sign), m.most(b, sign))
	lower.Eval(op, answers[1:], m.most(a, sign), m.least(b, sign))
	return answers[0] == answers[1]
}
