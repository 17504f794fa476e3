package checked

import (
	"cmp"
	"math/bits"
	"unsafe"
)

// A block of up to smallBlock bytes is copied so quickly that an interrupt can wait until the fuel runs out.
const smallBlock = 128

// shortCut does, faster than the general interpreter, what is common in correct programs but too
// long for the loop: block operations, and the loads, masks and stores of a word that is only
// partly defined, as a bit-field's is. It reports false, having changed nothing, for anything else.
func (m *Machine) shortCut(regs unsafe.Pointer, pc *instr) bool {
	a := at(regs, pc.a)
	switch op := pc.op; {
	case op >= opLoad8 && op <= opLoad64:
		return m.loadPartial(at(regs, pc.d), a, 1<<(op-opLoad8), pc)
	case op >= opStore8 && op <= opStore64:
		return m.storePartial(a, at(regs, pc.b), 1<<(op-opStore8), pc)
	case op >= opIndexLoad8 && op <= opIndexStore64:
		// Only the access may be hard, and it has its own turn.
		to, doubt := pc.element(a, at(regs, pc.b))
		o := m.slotOf(a.v)
		if doubt != 0 || !o.spans(a.v) || !o.spans(to) {
			return false
		}
		pc.give(regs, to)
		return true
	case op == opCopy || op == opFill:
		b, n := at(regs, pc.b), at(regs, pc.c)
		if a.u|b.u|n.u != 0 || n.v == 0 {
			return false
		}
		if n.v > smallBlock {
			m.poll()
		}
		if op == opCopy {
			m.copy(a.v, b.v, n.v, pc.pred != 0)
		} else {
			m.fill(a.v, n.v, *b)
		}
		return true
	case op == opLifetime:
		m.poll()
		if a.u == 0 {
			m.setLifetime(a.v, pc.pred != 0)
		}
		return true
	case op == opHideStack:
		m.hideStack(pc.pred != 0)
		return true
	case a.u == 0 && m.computeRare(regs, pc):
		return true
	case a.u == 0 || pc.strict || m.choosing || m.program.causes[a.cause].isPoison():
		return false
	case op == opTrunc:
		*at(regs, pc.d) = reg{a.v & pc.mask, a.u & pc.mask, a.cause}
		return true
	case op >= opShl && op <= opOr:
		return maskPartial(at(regs, pc.d), a, at(regs, pc.b), pc)
	}
	return false
}

// maskPartial shifts or masks a by a defined b.
func maskPartial(d, a, b *reg, pc *instr) bool {
	r := reg{cause: a.cause}
	switch inRange := b.v < uint64(64-pc.up); {
	case b.u != 0:
		return false
	case pc.op == opAnd:
		r.v, r.u = a.v&b.v, a.u&b.v
	case pc.op == opOr:
		r.v, r.u = a.v|b.v, a.u&^b.v
	case pc.op == opShl && inRange && pc.pred == 0:
		r.v, r.u = a.v<<b.v&pc.mask, a.u<<b.v&pc.mask
	case pc.op == opLShr && inRange:
		r.v, r.u = a.v>>b.v, a.u>>b.v
	default:
		return false
	}
	d.set(&r)
	return true
}

// word reads n bytes, where n is 1, 2, 4 or 8.
func word(p unsafe.Pointer, n uint64) uint64 {
	switch n {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	}
	return *(*uint64)(p)
}

func setWord(p unsafe.Pointer, n, v uint64) {
	switch n {
	case 1:
		*(*uint8)(p) = uint8(v)
	case 2:
		*(*uint16)(p) = uint16(v)
	case 4:
		*(*uint32)(p) = uint32(v)
	default:
		*(*uint64)(p) = v
	}
}

func (m *Machine) loadPartial(d, address *reg, n uint64, pc *instr) bool {
	o := m.slotOf(address.v)
	if !pc.suits(address) || !o.canLoad(address.v, n) {
		return false
	}
	u := word(o.shadowAt(address.v), n)
	var first causeID
	for rest := u; rest != 0; rest &^= 0xff << (bits.TrailingZeros64(rest) &^ 7) {
		from := m.causeAt(o, address.v-o.base+uint64(bits.TrailingZeros64(rest))/8)
		if from != first && m.program.causes[from].isPoison() {
			return false
		}
		first = cmp.Or(first, from)
	}
	*d = reg{word(o.dataAt(address.v), n) & pc.mask, u & pc.mask, first}
	return true
}

func (m *Machine) storePartial(address, value *reg, n uint64, pc *instr) bool {
	o := m.slotOf(address.v)
	if !pc.suits(address) || !o.canStore(address.v, n) {
		return false
	}
	o.setCauses(address.v-o.base, n, value.cause) // first, since it changes what shadowAt gives
	setWord(o.dataAt(address.v), n, value.v)
	setWord(o.shadowAt(address.v), n, value.u)
	return true
}
