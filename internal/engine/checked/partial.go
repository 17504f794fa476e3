package checked

import (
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
		return m.loadPartial(at(regs, pc.d), a, 1<<(op-opLoad8), pc.mask)
	case op >= opStore8 && op <= opStore64:
		return m.storePartial(a, at(regs, pc.b), 1<<(op-opStore8))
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
		if m.poll(); a.u == 0 {
			m.setLifetime(a.v, pc.pred != 0)
		}
		return true
	case a.u == 0 || pc.strict || m.program.origins[a.origin].kind >= fromUnknownPoison:
		return false
	case op == opTrunc:
		*at(regs, pc.d) = reg{a.v & pc.mask, a.u & pc.mask, a.origin}
		return true
	case op >= opShl && op <= opOr:
		return maskPartial(at(regs, pc.d), a, at(regs, pc.b), pc)
	}
	return false
}

// maskPartial shifts or masks a by a defined b.
func maskPartial(d, a, b *reg, pc *instr) bool {
	r := reg{origin: a.origin}
	switch inRange := b.v < uint64(64-pc.up); {
	case b.u != 0:
		return false
	case pc.op == opAnd:
		r.v, r.u = a.v&b.v, a.u&b.v
	case pc.op == opOr:
		r.v, r.u = a.v|b.v, a.u&^b.v
	case pc.op == opShl && inRange:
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

func (m *Machine) loadPartial(d, address *reg, n, mask uint64) bool {
	data, shadow := m.readable(address, n)
	if data == nil {
		return false
	}
	o, u := &m.objects[address.v>>slotShift], word(shadow, n)
	d.origin = m.originAt(o, address.v-o.base+uint64(bits.TrailingZeros64(u))/8%n)
	d.v, d.u = word(data, n)&mask, u&mask
	return true
}

func (m *Machine) storePartial(address, value *reg, n uint64) bool {
	data, shadow := m.writable(address, n)
	if data == nil {
		return false
	}
	o := &m.objects[address.v>>slotShift]
	setWord(data, n, value.v)
	setWord(shadow, n, value.u)
	o.setOrigins(address.v-o.base, n, value.origin)
	return true
}
