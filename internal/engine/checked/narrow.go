package checked

import (
	"encoding/binary"
	"slices"
	"sort"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/engine/varargs"
	"irlab/internal/ir"
)

// On a target with 32-bit pointers, registers still hold the machine's own pointers of 64 bits, so
// that all its checks and fast paths work unchanged. An object gets an address of 32 bits only when
// the program could tell: when a pointer to it is stored, cast to an integer or given to the library.

// The 32-bit addresses that objects may have. Any other stands for itself, as null does.
const (
	firstNarrow = 1 << 24
	endOfNarrow = 0xf000_0000
	narrowGap   = 128 // on each side of an object, so that a small overrun is not taken for its neighbour
)

// A window is the 32-bit addresses of one object, with the gap on each side.
type window struct {
	start, end uint64
	offset     uint64 // what to add to one of them to get the machine's pointer
	base       uint64 // the object's own
}

// An addressSpace hands out windows in rising order, and begins again when it comes to the top.
// Those of dead objects are forgotten once they are no longer recent.
type addressSpace struct {
	behind, ahead []window // each is sorted; next is between them
	next          uint64
	sweepAt       int // the length of behind at which to forget
	recent        window
	dangling      map[uint64]uint64 // for pointers whose object has left its slot
}

// Stored returns the number by which the program knows a pointer: what a store of it writes.
func (m *Machine) Stored(pointer uint64) uint64 {
	if m.narrow == nil {
		return pointer
	}
	switch o := m.find(pointer); {
	case o == nil:
	case o.isStale(pointer):
		if m.narrow.dangling[pointer] == 0 {
			address := m.newWindow(pointer, 0)
			m.narrow.dangling[pointer] = address
		}
		return m.narrow.dangling[pointer]
	default:
		if o.narrowBase == 0 {
			o.narrowBase = uint32(m.newWindow(o.base, o.size))
		}
		pointer += uint64(o.narrowBase) - o.base
	}
	return uint64(uint32(pointer))
}

// Loaded is the inverse of Stored.
func (m *Machine) Loaded(address uint64) uint64 {
	s := m.narrow
	if s == nil || address < firstNarrow || address >= endOfNarrow {
		return address
	}
	if address < s.recent.start || address >= s.recent.end {
		windows := s.behind
		if address >= s.next {
			windows = s.ahead
		}
		i := sort.Search(len(windows), func(i int) bool { return windows[i].end > address })
		if i == len(windows) || windows[i].start > address {
			return address
		}
		s.recent = windows[i]
	}
	return address + s.recent.offset
}

// PointerIn returns the pointer that some bytes of memory begin with.
func (m *Machine) PointerIn(b []byte) uint64 {
	if m.narrow == nil {
		return binary.LittleEndian.Uint64(b)
	}
	return m.Loaded(uint64(binary.LittleEndian.Uint32(b)))
}

// newWindow returns the 32-bit address of an object. Its low bits are those of base, so that the
// two agree about alignment.
func (m *Machine) newWindow(base, size uint64) uint64 {
	s := m.narrow
	if len(s.behind) >= s.sweepAt {
		m.sweepWindows(quarantine)
	}
	align := min(max(base&-base, 64), 1<<16)
	if size >= 256 {
		align = max(align, 4096)
	}
	for laps := 0; laps < 2; {
		address := ir.AlignUp(s.next+narrowGap, align) + base%align
		w := window{start: address - narrowGap, end: address + size + narrowGap, offset: base - address, base: base}
		switch {
		case len(s.ahead) > 0 && s.ahead[0].start < w.end:
			s.behind = append(s.behind, s.ahead[0])
			s.next = s.ahead[0].end
			s.ahead = s.ahead[1:]
		case w.end > endOfNarrow:
			m.sweepWindows(0)
			s.ahead = s.behind
			s.behind = nil
			s.next = firstNarrow
			laps++
		default:
			s.behind = append(s.behind, w)
			s.next = w.end
			return address
		}
	}
	panic(engine.Faultf(engine.MemoryLimit, "the program's objects do not fit in 32 bits of address"))
}

// sweepWindows forgets the windows of dead objects, but for the last few to have been made.
func (m *Machine) sweepWindows(keep int) {
	s := m.narrow
	old := max(len(s.behind)-keep, 0)
	alive := slices.DeleteFunc(s.behind[:old], func(w window) bool {
		o := m.find(w.base)
		if o.base == w.base && o.isDead() && !o.site.hasNoBounds() {
			o.narrowBase = 0
		}
		return o.base != w.base || o.narrowBase == 0
	})
	s.behind = append(alive, s.behind[old:]...)
	s.sweepAt = 2*len(s.behind) + quarantine
	s.recent = window{}
	clear(s.dangling)
}

// convertPointer does a lower.Narrow or a lower.Widen. One undefined bit spoils the whole.
func convertPointer(dst *reg, from reg, t *ir.Type, convert func(uint64) uint64) {
	*dst = reg{v: convert(from.v), cause: from.cause}
	if from.u != 0 {
		dst.u = lower.WordMask(t, 0)
	}
}

// A narrowHost is a Machine as the C library of a 32-bit target sees it, with addresses of that width.
type narrowHost struct{ *host }

func (h narrowHost) in(address uint64) uint64  { return (*Machine)(h.host).Loaded(address) }
func (h narrowHost) out(pointer uint64) uint64 { return (*Machine)(h.host).Stored(pointer) }

func (h narrowHost) Read(p, n uint64) []byte          { return h.host.Read(h.in(p), n) }
func (h narrowHost) Write(p, n uint64) []byte         { return h.host.Write(h.in(p), n) }
func (h narrowHost) Span(p uint64) []byte             { return h.host.Span(h.in(p)) }
func (h narrowHost) Copy(dst, src, n uint64)          { h.host.Copy(h.in(dst), h.in(src), n) }
func (h narrowHost) Free(p uint64)                    { h.host.Free(h.in(p)) }
func (h narrowHost) BlockSize(p uint64) uint64        { return h.host.BlockSize(h.in(p)) }
func (h narrowHost) Resize(p, size uint64) uint64     { return h.out(h.host.Resize(h.in(p), size)) }
func (h narrowHost) Function(name string) uint64      { return h.out(h.host.Function(name)) }
func (h narrowHost) LibraryName(fn uint64) string     { return h.host.LibraryName(h.in(fn)) }
func (h narrowHost) IsAlive(p, n uint64) bool         { return h.host.IsAlive(h.in(p), n) }
func (h narrowHost) Uninitialised(p, n uint64) []byte { return h.host.Uninitialised(h.in(p), n) }
func (h narrowHost) SpoilResult(bits, p uint64)       { h.host.SpoilResult(bits, h.in(p)) }

func (h narrowHost) Static(size uint64, name string) uint64 { return h.out(h.host.Static(size, name)) }

// Call passes its arguments as integers, which become pointers where the callee takes those.
func (h narrowHost) Call(fn uint64, args ...uint64) uint64 { return h.host.Call(h.in(fn), args...) }

func (h narrowHost) Alloc(size, align uint64, by string) uint64 {
	if size >= 1<<31 {
		return 0
	}
	return h.out(h.host.Alloc(size, align, by))
}

func (h narrowHost) Area(p uint64) (*varargs.Layout, uint64) {
	layout, base := h.host.Area(h.in(p))
	return layout, h.out(base)
}
