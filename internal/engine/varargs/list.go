package varargs

import "encoding/binary"

// Memory is where lists and areas live. A bad access panics with the engine's own fault.
type Memory interface {
	// Read returns the n bytes at p, which must be initialised.
	// The slice is good until the next allocation or callback.
	Read(p, n uint64) []byte
	// Write returns the n bytes at p, to be filled in, and marks them as initialised.
	Write(p, n uint64) []byte
	// Area returns the layout of the argument area that p points into, or to the end of, and the
	// area's address. An engine that does not check arguments returns nil.
	Area(p uint64) (layout *Layout, base uint64)
}

var le = binary.LittleEndian

// ListSize returns the size of a va_list in bytes.
func (abi ABI) ListSize() uint64 {
	switch abi {
	case SysV:
		return 24
	case AAPCS:
		return 32
	case I386, Wasm32, RISCV32:
		return 4
	}
	return 8
}

// Start does va_start: it points the va_list at list to the first argument in the area.
func (l *Layout) Start(mem Memory, list, area uint64) {
	l.Fill(mem.Write(list, l.ABI.ListSize()), area)
}

// Fill writes the bytes of a fresh va_list into b.
func (l *Layout) Fill(b []byte, area uint64) {
	c := l.first
	c.stack += area
	l.ABI.encode(b, c, area)
}

// ListPointers returns the offsets in a va_list of its pointers into the area.
func (abi ABI) ListPointers() []uint64 {
	switch abi {
	case SysV:
		return []uint64{8, 16}
	case AAPCS:
		return []uint64{0, 8, 16}
	}
	return []uint64{0}
}

// encode writes a list. Here and in decode, the cursor's stack is an address and not an offset.
func (abi ABI) encode(b []byte, c cursor, saved uint64) {
	gpEnd, fpEnd := abi.banks()
	switch abi {
	case SysV:
		le.PutUint32(b, uint32(c.gp))
		le.PutUint32(b[4:], uint32(c.fp))
		le.PutUint64(b[8:], c.stack)
		le.PutUint64(b[16:], saved)
	case AAPCS:
		le.PutUint64(b, c.stack)
		le.PutUint64(b[8:], saved+gpEnd)
		le.PutUint64(b[16:], saved+fpEnd)
		le.PutUint32(b[24:], uint32(c.gp-gpEnd))
		le.PutUint32(b[28:], uint32(c.fp-fpEnd))
	case I386, Wasm32, RISCV32:
		le.PutUint32(b, uint32(c.stack))
	default:
		le.PutUint64(b, c.stack)
	}
}

func (abi ABI) decode(b []byte) (c cursor, saved uint64) {
	gpEnd, fpEnd := abi.banks()
	switch abi {
	case SysV:
		return cursor{uint64(le.Uint32(b)), uint64(le.Uint32(b[4:])), le.Uint64(b[8:])}, le.Uint64(b[16:])
	case AAPCS:
		gp := gpEnd + uint64(int32(le.Uint32(b[24:])))
		fp := fpEnd + uint64(int32(le.Uint32(b[28:])))
		return cursor{min(gp, gpEnd), min(fp, fpEnd), le.Uint64(b)}, le.Uint64(b[8:]) - gpEnd
	case I386, Wasm32, RISCV32:
		return cursor{stack: uint64(le.Uint32(b))}, 0
	}
	return cursor{stack: le.Uint64(b)}, 0
}

// Next does va_arg: it advances the va_list at list past an argument of type t, and returns the
// argument's address. If the Memory knows the area, a missing or mistyped argument is an error.
func (abi ABI) Next(mem Memory, list uint64, t Type) (uint64, *Error) {
	c, saved := abi.decode(mem.Read(list, abi.ListSize()))
	if l, base := mem.Area(c.stack); l != nil {
		i := l.taken(cursor{c.gp, c.fp, c.stack - base})
		if i == len(l.Slots) || l.Slots[i].Type != t {
			if err := Match(l.types(), i, t); err != nil {
				return 0, err
			}
		}
	}
	s, inRegister := abi.take(&c, t)
	abi.encode(mem.Write(list, abi.ListSize()), c, saved)
	if inRegister {
		return saved + s.Offset, nil
	}
	if abi.byReference(t) {
		return uint64(le.Uint32(mem.Read(s.Offset, 4))), nil
	}
	return s.Offset, nil
}

// taken returns the index of the first argument that the cursor has not passed.
func (l *Layout) taken(c cursor) int {
	gpEnd, fpEnd := l.ABI.banks()
	for i, s := range l.Slots {
		next := c.stack
		if s.Offset < gpEnd {
			next = c.gp
		} else if s.Offset < fpEnd {
			next = c.fp
		}
		if max(s.Offset, s.Reference) >= next {
			return i
		}
	}
	return len(l.Slots)
}
