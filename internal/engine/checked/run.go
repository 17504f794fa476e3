package checked

import (
	"math"
	"math/bits"
	"unsafe"
)

func f64(r *reg) float64 { return math.Float64frombits(r.v) }

func f32(r *reg) float32 { return math.Float32frombits(uint32(r.v)) }

// number reads a double, or a float if up is not zero.
func number(r *reg, up uint8) float64 {
	if up != 0 {
		return float64(f32(r))
	}
	return f64(r)
}

// signed reads a register whose width is 64 less up.
func signed(v uint64, up uint8) int64 { return int64(v<<(up&63)) >> (up & 63) }

// order gives the bit of an fcmp predicate that two numbers match.
func order(x, y float64) uint8 {
	switch {
	case x < y:
		return 4
	case x > y:
		return 2
	case x == y:
		return 1
	}
	return 8
}

// run executes from the place saved in the top frame, until a frame that was entered from Go returns.
//
// Each case does the easy form of its operation and continues, or breaks out to the general
// interpreter having changed nothing. This is one long function, with no value live across a call,
// because that lets the compiler keep pc and regs in machine registers. It must not grow much: past
// 5,000 nodes Go's compiler stops inlining into a function, which a test watches for.
func (m *Machine) run() {
resume:
	pc, regs := m.frame.pc, m.frame.base
	for {
		a := at(regs, pc.a)
		switch pc.op {
		case opMove:
			at(regs, pc.d).set(a)
			pc = pc.next()
			continue
		case opSelect:
			if a.u == 0 {
				from := pc.c
				if a.v != 0 {
					from = pc.b
				}
				at(regs, pc.d).set(at(regs, from))
				pc = pc.next()
				continue
			}
		case opAdd:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, (a.v+b.v)&pc.mask)
				continue
			}
		case opAddNSW:
			b := at(regs, pc.b)
			x, y := a.v<<(pc.up&63), b.v<<(pc.up&63)
			if a.u|b.u == 0 && int64((x^(x+y))&(y^(x+y))) >= 0 {
				pc = pc.give(regs, (a.v+b.v)&pc.mask)
				continue
			}
		case opAddNoWrap:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && (a.v|b.v|(a.v+b.v))<<(pc.up&63)>>63 == 0 {
				pc = pc.give(regs, a.v+b.v)
				continue
			}
		case opAddNSW32:
			b := at(regs, pc.b)
			sum := int64(int32(a.v)) + int64(int32(b.v))
			if a.u|b.u == 0 && sum == int64(int32(sum)) {
				pc = pc.give(regs, uint64(uint32(sum)))
				continue
			}
		case opSubNSW32:
			b := at(regs, pc.b)
			difference := int64(int32(a.v)) - int64(int32(b.v))
			if a.u|b.u == 0 && difference == int64(int32(difference)) {
				pc = pc.give(regs, uint64(uint32(difference)))
				continue
			}
		case opCountUp:
			test := pc.next()
			step, end := at(regs, pc.b), at(regs, test.b)
			sum := int64(int32(a.v)) + int64(int32(step.v))
			if a.u|step.u|end.u == 0 && sum == int64(int32(sum)) && m.pay(test.next()) {
				pc.give(regs, uint64(uint32(sum)))
				if int32(sum) < int32(end.v) {
					pc = test.give(regs, 1).taken()
					continue
				}
				pc = test.give(regs, 0).notTaken()
				continue
			}
		case opSub:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, (a.v-b.v)&pc.mask)
				continue
			}
		case opSubNSW:
			b := at(regs, pc.b)
			x, y := a.v<<(pc.up&63), b.v<<(pc.up&63)
			if a.u|b.u == 0 && int64((x^y)&(x^(x-y))) >= 0 {
				pc = pc.give(regs, (a.v-b.v)&pc.mask)
				continue
			}
		case opSubNoWrap:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && a.v >= b.v && a.v <= pc.mask>>1 {
				pc = pc.give(regs, a.v-b.v)
				continue
			}
		case opMul:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, a.v*b.v&pc.mask)
				continue
			}
		case opMulNSW:
			b := at(regs, pc.b)
			product, fits := signedProduct(int64(a.v<<(pc.up&63)), signed(b.v, pc.up))
			if a.u|b.u == 0 && fits {
				pc = pc.give(regs, product>>(pc.up&63))
				continue
			}
		case opMulNoWrap:
			b := at(regs, pc.b)
			high, low := bits.Mul64(a.v, b.v)
			if a.u|b.u == 0 && high == 0 && low <= pc.mask>>1 {
				pc = pc.give(regs, low)
				continue
			}
		case opUDiv:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && b.v != 0 && (!pc.strict || a.v%b.v == 0) {
				pc = pc.give(regs, a.v/b.v)
				continue
			}
		case opURem:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && b.v != 0 {
				pc = pc.give(regs, a.v%b.v)
				continue
			}
		case opSDiv:
			b := at(regs, pc.b)
			x, y := signed(a.v, pc.up), signed(b.v, pc.up)
			if a.u|b.u == 0 && y != 0 && y != -1 && (!pc.strict || x%y == 0) {
				pc = pc.give(regs, uint64(x/y)&pc.mask)
				continue
			}
		case opSRem:
			b := at(regs, pc.b)
			x, y := signed(a.v, pc.up), signed(b.v, pc.up)
			if a.u|b.u == 0 && y != 0 && y != -1 {
				pc = pc.give(regs, uint64(x%y)&pc.mask)
				continue
			}
		case opShl:
			b := at(regs, pc.b)
			r := a.v << (b.v & 63) & pc.mask
			if a.u|b.u == 0 && b.v < uint64(64-pc.up) && (pc.pred == 0 || r>>(b.v&63) == a.v) &&
				(!pc.strict || signed(r, pc.up)>>(b.v&63) == signed(a.v, pc.up)) {
				pc = pc.give(regs, r)
				continue
			}
		case opLShr:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && b.v < uint64(64-pc.up) && (!pc.strict || a.v&(1<<(b.v&63)-1) == 0) {
				pc = pc.give(regs, a.v>>(b.v&63))
				continue
			}
		case opAShr:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && b.v < uint64(64-pc.up) && (!pc.strict || a.v&(1<<(b.v&63)-1) == 0) {
				pc = pc.give(regs, uint64(signed(a.v, pc.up)>>(b.v&63))&pc.mask)
				continue
			}
		case opAnd:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, a.v&b.v)
				continue
			}
		case opOr:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && (!pc.strict || a.v&b.v == 0) {
				pc = pc.give(regs, a.v|b.v)
				continue
			}
		case opXor:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, a.v^b.v)
				continue
			}
		case opMin:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, min(a.v^pc.mask, b.v^pc.mask)^pc.mask)
				continue
			}
		case opMax:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, max(a.v^pc.mask, b.v^pc.mask)^pc.mask)
				continue
			}
		case opAbs:
			x := signed(a.v, pc.up)
			if a.u == 0 && a.v != pc.mask^pc.mask>>1 {
				pc = pc.give(regs, uint64(max(x, -x)))
				continue
			}
		case opFunnel:
			b := at(regs, pc.b)
			c, width := at(regs, pc.c), uint64(64-pc.up)
			by := c.v
			if pc.pred != 0 {
				by = width - by
			}
			if a.u|b.u == 0 && c.u == 0 && c.v < width {
				pc = pc.give(regs, (a.v<<by|b.v>>(width-by))&pc.mask)
				continue
			}
		case opEq:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, bit(a.v == b.v))
				continue
			}
		case opNe:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, bit(a.v != b.v))
				continue
			}
		case opLess:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, bit(a.v^pc.mask < b.v^pc.mask))
				continue
			}
		case opLessEq:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, bit(a.v^pc.mask <= b.v^pc.mask))
				continue
			}
		case opLessSameSign:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && (a.v^b.v)&pc.mask == 0 {
				pc = pc.give(regs, bit(a.v < b.v || a.v == b.v && pc.pred != 0))
				continue
			}
		case opTrunc:
			if a.u == 0 {
				pc = pc.give(regs, a.v&pc.mask)
				continue
			}
		case opTruncNSW:
			if a.u == 0 && signed(a.v, uint8(pc.b)) == signed(a.v, pc.up) {
				pc = pc.give(regs, a.v&pc.mask)
				continue
			}
		case opKeep:
			if a.u == 0 && a.v&pc.mask == 0 {
				pc = pc.give(regs, a.v)
				continue
			}
		case opSExt:
			if a.u == 0 {
				pc = pc.give(regs, uint64(signed(a.v, pc.up))&pc.mask)
				continue
			}
		case opIndex:
			b := at(regs, pc.b)
			if a.u|b.u == 0 {
				pc = pc.give(regs, a.v+uint64(signed(b.v, pc.up))*pc.mask)
				continue
			}
		case opIndexInBounds:
			to, doubt := pc.element(a, at(regs, pc.b))
			o := m.slotOf(a.v)
			if doubt == 0 && o.spans(a.v) && o.spans(to) {
				pc = pc.give(regs, to)
				continue
			}
		case opIndexKnown:
			b := at(regs, pc.b)
			if b.u == 0 && b.v <= uint64(pc.c) {
				pc = pc.give(regs, a.v+b.v*pc.mask)
				continue
			}
		case opInRange:
			if a.u == 0 && (a.v-at(regs, pc.b).v)&pc.mask < at(regs, pc.c).v {
				pc = pc.give(regs, a.v)
				continue
			}
		case opPointsTo:
			if pc.suits(a) && m.slotOf(a.v).canLoad(a.v, pc.mask) {
				pc = pc.give(regs, a.v)
				continue
			}
		case opAssume:
			if a.u == 0 && a.v != 0 {
				pc = pc.next()
				continue
			}

		case opFAdd64:
			b := at(regs, pc.b)
			r := f64(a) + f64(b)
			if a.u|b.u == 0 && m.isPlain(r, pc) {
				pc = pc.give(regs, math.Float64bits(r))
				continue
			}
		case opFSub64:
			b := at(regs, pc.b)
			r := f64(a) - f64(b)
			if a.u|b.u == 0 && m.isPlain(r, pc) {
				pc = pc.give(regs, math.Float64bits(r))
				continue
			}
		case opFMul64:
			b := at(regs, pc.b)
			r := f64(a) * f64(b)
			if a.u|b.u == 0 && m.isPlain(r, pc) {
				pc = pc.give(regs, math.Float64bits(r))
				continue
			}
		case opFDiv64:
			b := at(regs, pc.b)
			r := f64(a) / f64(b)
			if a.u|b.u == 0 && m.isPlain(r, pc) && (!pc.strict || finite(f64(b))) {
				pc = pc.give(regs, math.Float64bits(r))
				continue
			}
		case opFCmp64:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && (!pc.strict || finite(f64(a)+f64(b))) {
				pc = pc.give(regs, bit(order(f64(a), f64(b))&pc.pred != 0))
				continue
			}
		case opSqrt64:
			r := math.Sqrt(f64(a))
			if a.u == 0 && m.isPlain(r, pc) {
				pc = pc.give(regs, math.Float64bits(r))
				continue
			}
		case opMulAdd64:
			b, c := at(regs, pc.b), at(regs, pc.c)
			r := float64(f64(a)*f64(b)) + f64(c) // the conversion keeps Go from fusing
			if a.u|b.u|c.u == 0 && m.isPlain(r, pc) && !m.choosing {
				pc = pc.give(regs, math.Float64bits(r))
				continue
			}
		case opFAdd32:
			b := at(regs, pc.b)
			r := f32(a) + f32(b)
			if a.u|b.u == 0 && m.isPlain(float64(r), pc) {
				pc = pc.give(regs, uint64(math.Float32bits(r)))
				continue
			}
		case opFSub32:
			b := at(regs, pc.b)
			r := f32(a) - f32(b)
			if a.u|b.u == 0 && m.isPlain(float64(r), pc) {
				pc = pc.give(regs, uint64(math.Float32bits(r)))
				continue
			}
		case opFMul32:
			b := at(regs, pc.b)
			r := f32(a) * f32(b)
			if a.u|b.u == 0 && m.isPlain(float64(r), pc) {
				pc = pc.give(regs, uint64(math.Float32bits(r)))
				continue
			}
		case opFDiv32:
			b := at(regs, pc.b)
			r := f32(a) / f32(b)
			if a.u|b.u == 0 && m.isPlain(float64(r), pc) && (!pc.strict || finite(f32(b))) {
				pc = pc.give(regs, uint64(math.Float32bits(r)))
				continue
			}
		case opFCmp32:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && (!pc.strict || finite(f32(a)+f32(b))) {
				pc = pc.give(regs, bit(order(float64(f32(a)), float64(f32(b)))&pc.pred != 0))
				continue
			}
		case opSqrt32:
			r := float32(math.Sqrt(float64(f32(a))))
			if a.u == 0 && m.isPlain(float64(r), pc) {
				pc = pc.give(regs, uint64(math.Float32bits(r)))
				continue
			}
		case opMulAdd32:
			b, c := at(regs, pc.b), at(regs, pc.c)
			r := float32(f32(a)*f32(b)) + f32(c)
			if a.u|b.u|c.u == 0 && m.isPlain(float64(r), pc) && !m.choosing {
				pc = pc.give(regs, uint64(math.Float32bits(r)))
				continue
			}
		case opFlip:
			if a.u == 0 && (!pc.strict || m.isPlain(number(a, pc.up), pc)) {
				pc = pc.give(regs, (a.v|pc.mask*uint64(pc.pred))^pc.mask)
				continue
			}
		case opExtreme:
			b := at(regs, pc.b)
			x, y := number(a, pc.up), number(b, pc.up)
			if a.u|b.u == 0 && m.isPlain(x-y, pc) && (x != y || a.v == b.v) {
				if x < y == (pc.pred == 0) {
					b = a
				}
				pc = pc.give(regs, b.v)
				continue
			}
		case opWiden:
			if a.u == 0 && m.isPlain(float64(f32(a)), pc) {
				pc = pc.give(regs, math.Float64bits(float64(f32(a))))
				continue
			}
		case opNarrow:
			r := float32(f64(a))
			if a.u == 0 && m.isPlain(float64(r), pc) {
				pc = pc.give(regs, uint64(math.Float32bits(r)))
				continue
			}
		case opFromInt:
			n := signed(a.v, pc.up)
			r := math.Float64bits(float64(n))
			if pc.pred != 0 {
				r = uint64(math.Float32bits(float32(n)))
			}
			if a.u == 0 && a.v&pc.mask == 0 {
				pc = pc.give(regs, r)
				continue
			}
		case opToInt:
			x := f64(a)
			if pc.pred != 0 {
				x = float64(f32(a))
			}
			n := int64(x)
			if a.u == 0 && math.Abs(x) < 1<<63 && (pc.strict && signed(uint64(n), pc.up) == n || !pc.strict && n >= 0 && uint64(n) <= pc.mask) {
				pc = pc.give(regs, uint64(n)&pc.mask)
				continue
			}

		case opLoad8:
			o := m.slotOf(a.v)
			if pc.suits(a) && o.canLoad(a.v, 1) && *(*uint8)(o.shadowAt(a.v)) == 0 {
				pc = pc.give(regs, uint64(*(*uint8)(o.dataAt(a.v)))&pc.mask)
				continue
			}
		case opLoad16:
			o := m.slotOf(a.v)
			if pc.suits(a) && o.canLoad(a.v, 2) && *(*uint16)(o.shadowAt(a.v)) == 0 {
				pc = pc.give(regs, uint64(*(*uint16)(o.dataAt(a.v))))
				continue
			}
		case opLoad32:
			o := m.slotOf(a.v)
			if pc.suits(a) && o.canLoad(a.v, 4) && *(*uint32)(o.shadowAt(a.v)) == 0 {
				pc = pc.give(regs, uint64(*(*uint32)(o.dataAt(a.v))))
				continue
			}
		case opLoad64:
			o := m.slotOf(a.v)
			if pc.suits(a) && o.canLoad(a.v, 8) && *(*uint64)(o.shadowAt(a.v)) == 0 {
				pc = pc.give(regs, *(*uint64)(o.dataAt(a.v)))
				continue
			}
		case opStore8:
			o, b := m.slotOf(a.v), at(regs, pc.b)
			if pc.suits(a) && b.u == 0 && o.canStore(a.v, 1) {
				*(*uint8)(o.dataAt(a.v)), *(*uint8)(o.shadowAt(a.v)) = uint8(b.v), 0
				pc = pc.next()
				continue
			}
		case opStore16:
			o, b := m.slotOf(a.v), at(regs, pc.b)
			if pc.suits(a) && b.u == 0 && o.canStore(a.v, 2) {
				*(*uint16)(o.dataAt(a.v)), *(*uint16)(o.shadowAt(a.v)) = uint16(b.v), 0
				pc = pc.next()
				continue
			}
		case opStore32:
			o, b := m.slotOf(a.v), at(regs, pc.b)
			if pc.suits(a) && b.u == 0 && o.canStore(a.v, 4) {
				*(*uint32)(o.dataAt(a.v)), *(*uint32)(o.shadowAt(a.v)) = uint32(b.v), 0
				pc = pc.next()
				continue
			}
		case opStore64:
			o, b := m.slotOf(a.v), at(regs, pc.b)
			if pc.suits(a) && b.u == 0 && o.canStore(a.v, 8) {
				*(*uint64)(o.dataAt(a.v)), *(*uint64)(o.shadowAt(a.v)) = b.v, 0
				pc = pc.next()
				continue
			}
		case opIndexLoad8:
			to, doubt := pc.element(a, at(regs, pc.b))
			o := m.slotOf(a.v)
			if doubt|pc.next().misalignment(to) == 0 && o.spans(a.v) && o.spans(to) && to+1 <= o.loadEnd && *(*uint8)(o.shadowAt(to)) == 0 {
				pc = pc.giveBoth(regs, to, uint64(*(*uint8)(o.dataAt(to)))&pc.next().mask)
				continue
			}
		case opIndexLoad16:
			to, doubt := pc.element(a, at(regs, pc.b))
			o := m.slotOf(a.v)
			if doubt|pc.next().misalignment(to) == 0 && o.spans(a.v) && o.spans(to) && to+2 <= o.loadEnd && *(*uint16)(o.shadowAt(to)) == 0 {
				pc = pc.giveBoth(regs, to, uint64(*(*uint16)(o.dataAt(to))))
				continue
			}
		case opIndexLoad32:
			to, doubt := pc.element(a, at(regs, pc.b))
			o := m.slotOf(a.v)
			if doubt|pc.next().misalignment(to) == 0 && o.spans(a.v) && o.spans(to) && to+4 <= o.loadEnd && *(*uint32)(o.shadowAt(to)) == 0 {
				pc = pc.giveBoth(regs, to, uint64(*(*uint32)(o.dataAt(to))))
				continue
			}
		case opIndexLoad64:
			to, doubt := pc.element(a, at(regs, pc.b))
			o := m.slotOf(a.v)
			if doubt|pc.next().misalignment(to) == 0 && o.spans(a.v) && o.spans(to) && to+8 <= o.loadEnd && *(*uint64)(o.shadowAt(to)) == 0 {
				pc = pc.giveBoth(regs, to, *(*uint64)(o.dataAt(to)))
				continue
			}
		case opIndexStore8:
			to, doubt := pc.element(a, at(regs, pc.b))
			o, value := m.slotOf(a.v), at(regs, pc.next().b)
			if doubt|pc.next().misalignment(to)|value.u == 0 && o.spans(a.v) && o.spans(to) && to+1 <= o.storeEnd {
				*(*uint8)(o.dataAt(to)), *(*uint8)(o.shadowAt(to)) = uint8(value.v), 0
				pc = pc.give(regs, to).next()
				continue
			}
		case opIndexStore16:
			to, doubt := pc.element(a, at(regs, pc.b))
			o, value := m.slotOf(a.v), at(regs, pc.next().b)
			if doubt|pc.next().misalignment(to)|value.u == 0 && o.spans(a.v) && o.spans(to) && to+2 <= o.storeEnd {
				*(*uint16)(o.dataAt(to)) = uint16(value.v)
				*(*uint16)(o.shadowAt(to)) = 0
				pc = pc.give(regs, to).next()
				continue
			}
		case opIndexStore32:
			to, doubt := pc.element(a, at(regs, pc.b))
			o, value := m.slotOf(a.v), at(regs, pc.next().b)
			if doubt|pc.next().misalignment(to)|value.u == 0 && o.spans(a.v) && o.spans(to) && to+4 <= o.storeEnd {
				*(*uint32)(o.dataAt(to)) = uint32(value.v)
				*(*uint32)(o.shadowAt(to)) = 0
				pc = pc.give(regs, to).next()
				continue
			}
		case opIndexStore64:
			to, doubt := pc.element(a, at(regs, pc.b))
			o, value := m.slotOf(a.v), at(regs, pc.next().b)
			if doubt|pc.next().misalignment(to)|value.u == 0 && o.spans(a.v) && o.spans(to) && to+8 <= o.storeEnd {
				*(*uint64)(o.dataAt(to)), *(*uint64)(o.shadowAt(to)) = value.v, 0
				pc = pc.give(regs, to).next()
				continue
			}

		// A terminator pays for its block's steps first. With too little fuel it breaks out, and is tried again.
		case opJump:
			if m.pay(pc) {
				pc = pc.taken()
				continue
			}
		case opMoveJump:
			at(regs, pc.d).set(a)
			pc = pc.next()
			if m.pay(pc) {
				pc = pc.taken()
				continue
			}
		case opBranch:
			if a.u == 0 && m.pay(pc) {
				if a.v != 0 {
					pc = pc.taken()
					continue
				}
				pc = pc.notTaken()
				continue
			}
		case opEqBranch:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && m.pay(pc.next()) {
				if a.v == b.v {
					pc = pc.give(regs, 1).taken()
					continue
				}
				pc = pc.give(regs, 0).notTaken()
				continue
			}
		case opNeBranch:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && m.pay(pc.next()) {
				if a.v != b.v {
					pc = pc.give(regs, 1).taken()
					continue
				}
				pc = pc.give(regs, 0).notTaken()
				continue
			}
		case opLessBranch:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && m.pay(pc.next()) {
				if a.v^pc.mask < b.v^pc.mask {
					pc = pc.give(regs, 1).taken()
					continue
				}
				pc = pc.give(regs, 0).notTaken()
				continue
			}
		case opLessEqBranch:
			b := at(regs, pc.b)
			if a.u|b.u == 0 && m.pay(pc.next()) {
				if a.v^pc.mask <= b.v^pc.mask {
					pc = pc.give(regs, 1).taken()
					continue
				}
				pc = pc.give(regs, 0).notTaken()
				continue
			}
		case opSwitch:
			if a.u == 0 && m.pay(pc) {
				t := &m.frame.fn.switches[pc.b]
				if i := a.v - t.least; i < uint64(len(t.dense)) {
					pc = pc.plus(t.dense[i])
					continue
				}
				m.frame.pc = pc
				m.switchOn(a.v)
				goto resume
			}
		case opCall:
			m.frame.pc = pc
			if !m.callPlainly(pc) {
				m.call()
			}
			goto resume
		case opReturn:
			if m.pay(pc) {
				if !m.returnPlainly(pc) && m.leave(pc) {
					return
				}
				goto resume
			}
		case opCount:
			m.frame.state.counts[pc.c]++
			pc = pc.next()
			continue
		}
		m.frame.pc = pc
		m.general()
		goto resume
	}
}

// isPlain reports whether the result of a float operation is neither poison nor a matter of choice.
func (m *Machine) isPlain(r float64, pc *instr) bool {
	return math.Float64bits(r)<<1 < m.plainBelow[bit(pc.strict)&1]
}

// plainLimits returns what the bits of a plain result are below, once its sign is shifted out: first
// without fast-math flags, where it may be anything but a NaN, and then with them. There it must be
// finite, which shows that the operands were too.
func plainLimits(choosing bool) [2]uint64 {
	infinity := math.Float64bits(math.Inf(1)) << 1
	if choosing {
		return [2]uint64{infinity + 1, 0}
	}
	return [2]uint64{infinity + 1, infinity}
}

// maxEasyIndex keeps the product of an index and a scale from overflowing.
const maxEasyIndex = 1 << 31

// element does the arithmetic of an opIndexInBounds. The doubt is zero if the operands are defined,
// and the arithmetic cannot have overflowed.
func (pc *instr) element(base, index *reg) (address, doubt uint64) {
	n := uint64(signed(index.v, pc.up))
	return base.v + n*pc.mask, base.u | index.u | (n+uint64(pc.c))/maxEasyIndex
}

func (pc *instr) misalignment(address uint64) uint64 { return address & uint64(pc.c) }

// suits reports whether an address is defined, and as aligned as an access promises.
func (pc *instr) suits(address *reg) bool { return address.u|pc.misalignment(address.v) == 0 }

// slotOf is find for the loop. In place of nil it gives the object in slot 0, which has no bytes.
func (m *Machine) slotOf(address uint64) *object {
	o := unsafe.SliceData(m.objects)
	if slot := address >> slotShift; slot < uint64(len(m.objects)) {
		o = &m.objects[slot]
	}
	return o
}

// spans reports whether an address is inside the object or at its end.
func (o *object) spans(address uint64) bool { return address-o.base <= o.size }

// canLoad and canStore report whether an access to n bytes is plainly in order.
func (o *object) canLoad(address, n uint64) bool {
	return address >= o.base && address+(n-1) < o.loadEnd
}

func (o *object) canStore(address, n uint64) bool {
	return address >= o.base && address+(n-1) < o.storeEnd
}

func (o *object) dataAt(address uint64) unsafe.Pointer { return unsafe.Add(o.data, address-o.base) }

// shadowAt returns where the loop finds the shadow of an address. While all of an object is defined,
// the start of its shadow serves for every address, so that the rest need not be in the processor's cache.
func (o *object) shadowAt(address uint64) unsafe.Pointer {
	return unsafe.Add(o.data, o.room+(address-o.base)&uint64(o.shadowMask))
}

func finite[T float32 | float64](x T) bool { return x*0 == 0 }

func (m *Machine) pay(terminator *instr) bool {
	left := m.fuel - int64(terminator.c)
	if left < 0 {
		return false
	}
	m.fuel = left
	return true
}
