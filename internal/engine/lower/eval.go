package lower

import (
	"math/bits"

	"irlab/internal/ir"
)

// An Outcome says whether an operation had a proper result.
type Outcome uint8

// The outcomes.
const (
	Defined        Outcome = iota
	Poisoned               // the result is poison; its bits are what hardware would most likely give
	ZeroDivisor            // undefined behaviour
	DivideOverflow         // undefined behaviour: the least signed value by -1
)

func poisonIf(poison bool) Outcome {
	if poison {
		return Poisoned
	}
	return Defined
}

// Eval computes a pure operation on scalars of any type. The result and each argument are as many
// words as [Words] gives for the type, lowest first, with unused bits zero. Of op.Args only the
// types are read. The result may be the same slice as an argument.
func Eval(op *Op, result []uint64, args ...[]uint64) Outcome {
	switch code := op.Code; {
	case code == Move || code == Freeze || code == Bitcast:
		copy(result, args[0])
		return Defined
	case code == Select:
		copy(result, args[2-args[0][0]&1])
		return Defined
	case code == FCmp || code >= FAdd && code <= FMA || code >= FConvert:
		return evalFloat(op, result, args)
	case len(result) > 1 || len(args[0]) > 1:
		return evalWide(op, result, args)
	}
	var in [3]uint64
	for i, arg := range args {
		in[i] = arg[0]
	}
	r, outcome := evalNarrow(op, in[0], in[1], in[2])
	result[0] = r & WordMask(op.Type, 0)
	return outcome
}

func signExtend(a uint64, width int) int64 { return int64(a<<(64-width)) >> (64 - width) }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// holds reports whether an integer predicate is true, given the outcomes of comparing without and with sign.
func holds(pred ir.Predicate, equal, below, less bool) bool {
	if pred.IsSigned() {
		below = less
	}
	switch pred {
	case ir.IntEQ:
		return equal
	case ir.IntNE:
		return !equal
	case ir.IntULT, ir.IntSLT:
		return below
	case ir.IntULE, ir.IntSLE:
		return below || equal
	case ir.IntUGT, ir.IntSGT:
		return !below && !equal
	}
	return !below
}

// evalNarrow computes on integers of up to 64 bits. The caller cuts the result to size.
func evalNarrow(op *Op, a, b, c uint64) (uint64, Outcome) {
	width := Bits(op.Args[0].Type)
	sa, sb := signExtend(a, width), signExtend(b, width)
	has := op.Flags.Has
	switch op.Code {
	case Add, Sub, Mul:
		r, signed, unsigned := wrapping(op.Code, a, b, width)
		return r, poisonIf(signed && has(ir.FlagNSW) || unsigned && has(ir.FlagNUW))
	case SAddOverflows, SSubOverflows, SMulOverflows:
		_, signed, _ := wrapping(Add+(op.Code-SAddOverflows)/2, a, b, width)
		return bit(signed), Defined
	case UAddOverflows, USubOverflows, UMulOverflows:
		_, _, unsigned := wrapping(Add+(op.Code-SAddOverflows)/2, a, b, width)
		return bit(unsigned), Defined
	case UDiv, SDiv, URem, SRem:
		return divide(op, a, b, width)
	case Shl, LShr, AShr:
		return shift(op, a, b, width)
	case And:
		return a & b, Defined
	case Or:
		return a | b, poisonIf(has(ir.FlagDisjoint) && a&b != 0)
	case Xor:
		return a ^ b, Defined
	case SMin:
		return uint64(min(sa, sb)), Defined
	case SMax:
		return uint64(max(sa, sb)), Defined
	case UMin:
		return min(a, b), Defined
	case UMax:
		return max(a, b), Defined
	case Abs:
		return uint64(max(sa, -sa)), poisonIf(has(ir.FlagNSW) && a == 1<<(width-1))
	case ICmp:
		return bit(holds(op.Pred, a == b, a < b, sa < sb)), poisonIf(has(ir.FlagSameSign) && sa^sb < 0)
	case Index:
		return a + uint64(signExtend(b, Bits(op.Args[1].Type)))*op.N, Defined
	case Trunc:
		to := Bits(op.Type)
		return a, poisonIf(has(ir.FlagNUW) && a>>to != 0 || has(ir.FlagNSW) && signExtend(a, to) != sa)
	case ZExt:
		return a, poisonIf(has(ir.FlagNNeg) && sa < 0)
	case SExt:
		return uint64(sa), Defined
	}
	return rearrange(op.Code, a, b, c, width), poisonIf(has(ir.FlagNUW) && a == 0)
}

// wrapping adds, subtracts or multiplies, and says whether that overflowed with and without sign.
func wrapping(code Code, a, b uint64, width int) (r uint64, signed, unsigned bool) {
	// With the operands at the top of a word, the word overflows when the type does.
	up := 64 - width
	x, y := a<<up, b<<up
	switch code {
	case Add:
		return a + b, int64((x^(x+y))&(y^(x+y))) < 0, x+y < x
	case Sub:
		return a - b, int64((x^y)&(x^(x-y))) < 0, x < y
	}
	high, _ := bits.Mul64(x, b)
	y = uint64(signExtend(b, width))
	signedHigh, low := bits.Mul64(x, y)
	signedHigh -= uint64(int64(x)>>63)&y + uint64(int64(y)>>63)&x
	return a * b, int64(signedHigh) != int64(low)>>63, high != 0
}

func divide(op *Op, a, b uint64, width int) (uint64, Outcome) {
	if b == 0 {
		return 0, ZeroDivisor
	}
	quotient, remainder := a/b, a%b
	if op.Code == SDiv || op.Code == SRem {
		sa, sb := signExtend(a, width), signExtend(b, width)
		if sb == -1 && a == 1<<(width-1) {
			return 0, DivideOverflow
		}
		quotient, remainder = uint64(sa/sb), uint64(sa%sb)
	}
	if op.Code == URem || op.Code == SRem {
		return remainder, Defined
	}
	return quotient, poisonIf(op.Flags.Has(ir.FlagExact) && remainder != 0)
}

func shift(op *Op, a, by uint64, width int) (uint64, Outcome) {
	tooFar := by >= uint64(width)
	if by &= 63; width <= 32 {
		by &= 31
	}
	sa, has := signExtend(a, width), op.Flags.Has
	if op.Code == Shl {
		r := a << by & WordMask(op.Type, 0)
		return r, poisonIf(tooFar || has(ir.FlagNUW) && r>>by != a || has(ir.FlagNSW) && signExtend(r, width)>>by != sa)
	}
	r := a >> by
	if op.Code == AShr {
		r = uint64(sa >> by)
	}
	return r, poisonIf(tooFar || has(ir.FlagExact) && a>>by<<by != a)
}

// rearrange does the operations that count or move bits.
func rearrange(code Code, a, b, c uint64, width int) uint64 {
	w := uint64(width)
	switch code {
	case CtPop:
		return uint64(bits.OnesCount64(a))
	case Ctlz:
		return w - uint64(bits.Len64(a))
	case Cttz:
		return min(uint64(bits.TrailingZeros64(a)), w)
	case BSwap:
		return bits.ReverseBytes64(a) >> (64 - w)
	case BitReverse:
		return bits.Reverse64(a) >> (64 - w)
	case FShl:
		return a<<(c%w) | b>>(w-c%w)
	}
	return a<<(w-c%w) | b>>(c%w)
}
