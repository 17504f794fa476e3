package checked

import (
	"math"
	"math/bits"
	"unsafe"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// computeRare does the easy case of the operations that are too rare for a place in the loop, but
// too common for the general interpreter. The first operand is defined.
func (m *Machine) computeRare(regs unsafe.Pointer, pc *instr) bool {
	a, code := at(regs, pc.a), lower.Code(pc.pred)
	var r uint64
	switch pc.op {
	case opCountBits:
		if a.v == 0 && pc.strict {
			return false
		}
		r = countBits(code, a.v, pc.up)
	case opOverflows:
		b := at(regs, pc.b)
		if b.u != 0 {
			return false
		}
		r = bit(overflows(code, a.v, b.v, pc.up))
	case opRound:
		x := roundings[code](number(a, pc.up))
		if !m.isPlain(x, pc) {
			return false
		}
		r = math.Float64bits(x)
		if pc.up != 0 {
			r = uint64(math.Float32bits(float32(x)))
		}
	case opStored:
		r = m.Stored(a.v)
	case opLoaded:
		r = m.Loaded(a.v)
	case opWide:
		return m.computeWide(regs, pc)
	default:
		return false
	}
	at(regs, pc.d).define(r)
	return true
}

var roundings = [...]func(float64) float64{
	lower.Floor: math.Floor, lower.Ceil: math.Ceil, lower.FTrunc: math.Trunc, lower.Round: math.Round, lower.RoundEven: math.RoundToEven,
}

func countBits(code lower.Code, v uint64, up uint8) uint64 {
	switch code {
	case lower.CtPop:
		return uint64(bits.OnesCount64(v))
	case lower.Ctlz:
		return uint64(bits.LeadingZeros64(v)) - uint64(up)
	case lower.Cttz:
		return min(uint64(bits.TrailingZeros64(v)), uint64(64-up))
	}
	return bits.ReverseBytes64(v) >> up
}

// overflows moves the operands to the top of a word, which then overflows when their type does.
func overflows(code lower.Code, a, b uint64, up uint8) bool {
	x, y := a<<up, b<<up
	switch code {
	case lower.SAddOverflows:
		return int64((x^(x+y))&(y^(x+y))) < 0
	case lower.UAddOverflows:
		return x+y < x
	case lower.SSubOverflows:
		return int64((x^y)&(x^(x-y))) < 0
	case lower.USubOverflows:
		return x < y
	case lower.UMulOverflows:
		high, _ := bits.Mul64(x, b)
		return high != 0
	}
	_, fits := signedProduct(int64(x), signed(b, up))
	return !fits
}

// signedProduct returns x*y, and whether that fits in 64 bits.
func signedProduct(x, y int64) (product uint64, fits bool) {
	high, low := bits.Mul64(uint64(x), uint64(y))
	return low, int64(high)-x>>63&y-y>>63&x == int64(low)>>63
}

var wideOpcodes = [lower.NumCodes]ir.Opcode{
	lower.Add: ir.OpAdd, lower.Sub: ir.OpSub, lower.Mul: ir.OpMul, lower.And: ir.OpAnd, lower.Or: ir.OpOr, lower.Xor: ir.OpXor,
	lower.Shl: ir.OpShl, lower.LShr: ir.OpLShr, lower.AShr: ir.OpAShr, lower.UDiv: ir.OpUDiv, lower.URem: ir.OpURem,
}

// computeWide does what programs mostly do with i128 and long double, on operands of up to two words.
func (m *Machine) computeWide(regs unsafe.Pointer, pc *instr) bool {
	op := m.frame.op()
	var args [2]sem.BitVec
	for i, v := range op.Args {
		words := unsafe.Slice(at(regs, [2]uint32{pc.a, pc.b}[i]), lower.Words(v.Type))
		if firstUndefined(words) != nil {
			return false
		}
		args[i] = sem.FromWords(lower.Bits(v.Type), words[0].v, words[len(words)-1].v)
	}
	a, b := args[0], args[1]
	var r sem.BitVec
	switch code := op.Code; {
	case code == lower.Trunc, code == lower.ZExt:
		r = a.Resize(op.Type.Bits)
	case code == lower.SExt:
		r = a.SignExtend(op.Type.Bits)
	case code == lower.FCmp:
		r = sem.Bool(uint8(op.Pred)&uint8(sem.Format(op.Args[0].Type).Compare(a.Float(), b.Float())) != 0)
	case code >= lower.FAdd && code <= lower.FDiv:
		r = sem.Concrete{}.Float(sem.FloatOp{Kind: sem.FloatAdd + sem.FloatKind(code-lower.FAdd), From: op.Type, To: op.Type}, args[:])
		if sem.Format(op.Type).IsNaN(r.Float()) {
			return false
		}
	case code >= lower.Shl && code <= lower.AShr && !b.Less(sem.Uint(b.Width(), uint64(b.Width()))),
		(code == lower.UDiv || code == lower.URem) && b.IsZero(),
		pc.strict && (code != lower.Mul || a.BitLen()+b.BitLen() > a.Width()-int(bit(op.Flags.Has(ir.FlagNSW)))):
		return false
	default:
		r = sem.Concrete{}.Binary(wideOpcodes[code], a, b)
	}
	for i := range lower.Words(op.Type) {
		at(regs, pc.d+uint32(i)*regSize).define(r.Word(i))
	}
	return true
}
