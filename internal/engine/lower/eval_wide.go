package lower

import (
	"math/big"
	"math/bits"
	"slices"

	"irlab/internal/ir"
)

// unsignedBig and signedBig read words as an integer. irlab is built only for 64-bit machines,
// where a big.Word is a whole word.
func unsignedBig(words []uint64) *big.Int {
	abs := make([]big.Word, len(words))
	for i, w := range words {
		abs[i] = big.Word(w)
	}
	return new(big.Int).SetBits(abs)
}

func signedBig(words []uint64, width int) *big.Int {
	n := unsignedBig(words)
	if n.Bit(width-1) == 1 {
		n.Sub(n, powerOfTwo(width))
	}
	return n
}

// setBig stores n, wrapped to the width of t.
func setBig(words []uint64, t *ir.Type, n *big.Int) {
	abs, borrow := n.Bits(), uint64(0)
	for i := range words {
		if words[i] = 0; i < len(abs) {
			words[i] = uint64(abs[i])
		}
		if n.Sign() < 0 {
			words[i], borrow = bits.Sub64(0, words[i], borrow)
		}
		words[i] &= WordMask(t, i)
	}
}

func evalWide(op *Op, result []uint64, args [][]uint64) Outcome {
	if len(result) <= 2 && len(args[0]) <= 2 && evalDouble(op, result, args) {
		return Defined
	}
	r, outcome := evalBig(op, args)
	setBig(result, op.Type, r)
	return outcome
}

// evalDouble is a short cut for what programs mostly do with i128: it computes without allocating,
// or reports that it cannot be sure of a defined result.
func evalDouble(op *Op, result []uint64, args [][]uint64) bool {
	pair := func(words []uint64) (lo, hi uint64) {
		if len(words) > 1 {
			hi = words[1]
		}
		return words[0], hi
	}
	lo, hi := pair(args[0])
	blo, bhi := pair(args[len(args)-1])
	width := Bits(op.Args[0].Type)
	small := width == 128 && hi|bhi == 0 // so that a sum or a product cannot pass 128 bits
	var carry uint64
	switch code := op.Code; {
	case code == Mul && (op.Flags == 0 || small && op.Flags == ir.FlagNUW):
		carry, result[0] = bits.Mul64(lo, blo)
		lo, hi = result[0], carry+lo*bhi+hi*blo
	case code == Add && (op.Flags == 0 || small):
		lo, carry = bits.Add64(lo, blo, 0)
		hi += bhi + carry
	case op.Flags != 0:
		return false
	case code == Sub:
		lo, carry = bits.Sub64(lo, blo, 0)
		hi -= bhi + carry
	case code == And:
		lo, hi = lo&blo, hi&bhi
	case code == Or:
		lo, hi = lo|blo, hi|bhi
	case code == Xor:
		lo, hi = lo^blo, hi^bhi
	case code == Shl && bhi == 0 && blo < uint64(width):
		lo, hi = lo<<blo, hi<<blo|lo>>(64-blo)|lo<<(blo-64)
	case code == LShr && bhi == 0 && blo < uint64(width):
		lo, hi = lo>>blo|hi<<(64-blo)|hi>>(blo-64), hi>>blo
	case code == SExt && width <= 64:
		lo, hi = uint64(signExtend(lo, width)), uint64(signExtend(lo, width)>>63)
	case code != Trunc && code != ZExt:
		return false
	}
	if result[0] = lo & WordMask(op.Type, 0); len(result) > 1 {
		result[1] = hi & WordMask(op.Type, 1)
	}
	return true
}

// evalBig computes on integers of any width. The caller wraps the result.
func evalBig(op *Op, args [][]uint64) (*big.Int, Outcome) {
	width := Bits(op.Args[0].Type)
	second := args[min(1, len(args)-1)]
	a, b, sa, sb := unsignedBig(args[0]), unsignedBig(second), signedBig(args[0], width), signedBig(second, width)
	r, has := new(big.Int), op.Flags.Has
	exactly := func(code Code, x, y *big.Int) *big.Int {
		return [...]func(z, x, y *big.Int) *big.Int{(*big.Int).Add, (*big.Int).Sub, (*big.Int).Mul}[code-Add](new(big.Int), x, y)
	}
	pick := func(first bool) (*big.Int, Outcome) {
		if first {
			return a, Defined
		}
		return b, Defined
	}
	switch op.Code {
	case Add, Sub, Mul:
		r = exactly(op.Code, a, b)
		return r, poisonIf(has(ir.FlagNUW) && !ir.FitsUnsigned(r, width) || has(ir.FlagNSW) && !ir.FitsSigned(exactly(op.Code, sa, sb), width))
	case SAddOverflows, SSubOverflows, SMulOverflows:
		return r.SetUint64(bit(!ir.FitsSigned(exactly(Add+(op.Code-SAddOverflows)/2, sa, sb), width))), Defined
	case UAddOverflows, USubOverflows, UMulOverflows:
		return r.SetUint64(bit(!ir.FitsUnsigned(exactly(Add+(op.Code-SAddOverflows)/2, a, b), width))), Defined
	case UDiv, URem:
		return divideBig(op, a, b, width+1)
	case SDiv, SRem:
		return divideBig(op, sa, sb, width)
	case Shl, LShr, AShr:
		return shiftBig(op, a, sa, b, width)
	case And:
		return r.And(a, b), Defined
	case Or:
		return new(big.Int).Or(a, b), poisonIf(has(ir.FlagDisjoint) && r.And(a, b).Sign() != 0)
	case Xor:
		return r.Xor(a, b), Defined
	case SMin, SMax:
		return pick(sa.Cmp(sb) < 0 == (op.Code == SMin))
	case UMin, UMax:
		return pick(a.Cmp(b) < 0 == (op.Code == UMin))
	case Abs:
		return r.Abs(sa), poisonIf(has(ir.FlagNSW) && !ir.FitsSigned(r, width))
	case ICmp:
		r.SetUint64(bit(holds(op.Pred, a.Cmp(b) == 0, a.Cmp(b) < 0, sa.Cmp(sb) < 0)))
		return r, poisonIf(has(ir.FlagSameSign) && sa.Sign() < 0 != (sb.Sign() < 0))
	case Trunc:
		return a, poisonIf(has(ir.FlagNUW) && !ir.FitsUnsigned(a, op.Type.Bits) || has(ir.FlagNSW) && !ir.FitsSigned(sa, op.Type.Bits))
	case ZExt:
		return a, poisonIf(has(ir.FlagNNeg) && sa.Sign() < 0)
	case SExt:
		return sa, Defined
	}
	return rearrangeBig(op.Code, a, b, unsignedBig(args[len(args)-1]), width), poisonIf(has(ir.FlagNUW) && a.Sign() == 0)
}

// divideBig divides numbers whose quotient must fit, with its sign, in a width.
func divideBig(op *Op, a, b *big.Int, width int) (*big.Int, Outcome) {
	if b.Sign() == 0 {
		return b, ZeroDivisor
	}
	quotient, remainder := new(big.Int).QuoRem(a, b, new(big.Int))
	switch {
	case !ir.FitsSigned(quotient, width):
		return remainder, DivideOverflow
	case op.Code == URem || op.Code == SRem:
		return remainder, Defined
	}
	return quotient, poisonIf(op.Flags.Has(ir.FlagExact) && remainder.Sign() != 0)
}

func shiftBig(op *Op, a, sa, amount *big.Int, width int) (*big.Int, Outcome) {
	r, has := new(big.Int), op.Flags.Has
	if amount.Cmp(big.NewInt(int64(width))) >= 0 {
		return r, Poisoned
	}
	by := uint(amount.Uint64())
	switch op.Code {
	case Shl:
		r.Lsh(a, by)
		return r, poisonIf(has(ir.FlagNUW) && !ir.FitsUnsigned(r, width) || has(ir.FlagNSW) && !ir.FitsSigned(new(big.Int).Lsh(sa, by), width))
	case LShr:
		r.Rsh(a, by)
	default:
		r.Rsh(sa, by)
	}
	return r, poisonIf(has(ir.FlagExact) && a.Sign() != 0 && a.TrailingZeroBits() < by)
}

func rearrangeBig(code Code, a, b, c *big.Int, width int) *big.Int {
	r := new(big.Int)
	switch code {
	case CtPop:
		count := 0
		for _, w := range a.Bits() {
			count += bits.OnesCount(uint(w))
		}
		return r.SetInt64(int64(count))
	case Ctlz:
		return r.SetInt64(int64(width - a.BitLen()))
	case Cttz:
		return r.SetUint64(uint64(r.SetBit(a, width, 1).TrailingZeroBits()))
	case BSwap, BitReverse:
		bytes := a.FillBytes(make([]byte, (width+7)/8))
		slices.Reverse(bytes)
		for i := 0; code == BitReverse && i < len(bytes); i++ {
			bytes[i] = bits.Reverse8(bytes[i])
		}
		return r.Rsh(r.SetBytes(bytes), uint(8*len(bytes)-width))
	}
	by := uint(r.Mod(c, big.NewInt(int64(width))).Uint64())
	if code == FShl {
		by = uint(width) - by
	}
	return r.Rsh(r.Or(r.Lsh(a, uint(width)), b), by)
}
