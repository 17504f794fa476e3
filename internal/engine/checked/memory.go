package checked

import (
	"bytes"
	"fmt"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/engine/varargs"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// A span is some bytes of a live object.
type span struct {
	*object
	offset       uint64
	data, shadow []byte
}

// define makes the bytes defined.
func (s span) define() {
	if s.shadowMask == 0 {
		return
	}
	clear(s.shadow)
	if uint64(len(s.shadow)) == s.size {
		s.shadowMask = 0
	}
}

// access returns n bytes at an address, or stops the run. The verb is "load", "store" or the like.
func (m *Machine) access(address, n uint64, verb string, writes bool) span {
	o := m.find(address)
	if o == nil || o.isDead() || address < o.base || n > o.size || address-o.base > o.size-n ||
		writes && o.storeEnd == 0 && o.site.kind != Stack {
		panic(m.accessFault(address, n, verb))
	}
	// The program's own read of an expired object gives poison, since LLVM may load early.
	byProgram := !writes && m.doing == ""
	if (o.hidden || o.isExpired() && !byProgram) && !m.hasWarned() {
		m.stopOrWarn(m.accessFault(address, n, verb))
	}
	data, shadow := o.bytes()
	offset := address - o.base
	return span{o, offset, data[offset : offset+n], shadow[offset : offset+n]}
}

// isStale reports whether an address in o's slot is that of an earlier occupant.
func (o *object) isStale(address uint64) bool {
	if address+gap/2 >= o.base || address%windowSize < firstPlace {
		return false
	}
	// The slot of a frame's local holds objects of one size, so their places are known.
	return !o.site.isLocal || (o.base-address+o.size)%o.stride() <= o.size
}

func (m *Machine) accessFault(address, n uint64, verb string) *engine.Fault {
	what := fmt.Sprintf("a %s of %s", verb, words.Count(int(min(n, ir.TooLarge)), "byte"))
	if m.doing != "" {
		what += " by " + m.doing
	}
	o, whatIn := m.find(address), what+" to"
	if verb == "load" || verb == "read" {
		whatIn = what + " from"
	}
	switch {
	case address == 0:
		return engine.Faultf(engine.NullPointer, "%s through a null pointer", what)
	case address+gap < 2*gap:
		return engine.Faultf(engine.NullPointer, "%s at offset %d from a null pointer", what, int64(address))
	case o == nil:
		return engine.Faultf(engine.InvalidPointer, "%s at address %#x, which is in no object", what, address)
	case o.site.broken != nil:
		f := *o.site.broken
		return &f
	case o.site.kind == Function:
		return engine.Faultf(engine.InvalidPointer, "%s the code of %s", whatIn, o.site.describe())
	case o.isDead() || o.isStale(address):
		return m.deadFault(o, address, whatIn)
	}
	offset := int64(address - o.base)
	switch {
	case o.site.kind == Arguments && offset >= 0:
		return engine.Faultf(engine.MissingArgument, "%s goes past the last argument that the call passed", what).Note(o.site.instr, "the call is here:")
	case offset < 0 || n > o.size || uint64(offset) > o.size-n:
		f := engine.Faultf(engine.OutOfBounds, "%s at offset %d of %s, which has %s", what, offset, o.site.describe(), words.Count(int(o.size), "byte"))
		return o.site.noteOn(f)
	case o.isExpired():
		return o.site.noteOn(engine.Faultf(engine.DanglingStack, "%s %s, whose lifetime has ended or not yet begun", whatIn, o.site.describe()))
	case o.hidden:
		f := engine.Faultf(engine.DanglingStack, "%s %s, during a tail call from there", whatIn, o.site.describe())
		f.Hint = "`tail` promises that the callee does not touch the caller's stack"
		return o.site.noteOn(f)
	}
	return engine.Faultf(engine.StoreToConstant, "%s %s, which is constant", whatIn, o.site.describe())
}

func (m *Machine) deadFault(o *object, address uint64, what string) *engine.Fault {
	s, forgotten := o.site, o.isStale(address)
	switch {
	case s.kind == Heap && forgotten:
		return engine.Faultf(engine.UseAfterFree, "%s a heap block that was freed long ago", what)
	case s.kind == Heap:
		f := engine.Faultf(engine.UseAfterFree, "%s a heap block of %s that has been freed", what, words.Count(int(o.size), "byte"))
		f.Object = o.base
		return s.noteOn(f.Note(m.program.frees[o.freedBy], "the block was freed here:"))
	case s.kind == Arguments && !forgotten:
		return engine.Faultf(engine.DanglingStack, "%s the variadic arguments of a call that has returned", what).Note(s.instr, "the call is here:")
	case s.isLocal:
		return s.noteOn(engine.Faultf(engine.DanglingStack, "%s %s, from a call that has returned", what, s.describe()))
	case forgotten:
		return engine.Faultf(engine.DanglingStack, "%s a stack object that ended long ago", what)
	}
	return s.noteOn(engine.Faultf(engine.DanglingStack, "%s %s, which no longer exists", what, s.describe()))
}

// noteOn adds to a fault where the object was made, if that is an instruction.
func (s *site) noteOn(f *engine.Fault) *engine.Fault {
	switch {
	case s.instr == nil:
		return f
	case s.kind == Heap:
		return f.Note(s.instr, "the block was allocated here:")
	}
	return f.Note(s.instr, "the object was made here:")
}

// causeAt returns the cause of an undefined byte.
func (m *Machine) causeAt(o *object, offset uint64) causeID {
	if o.causes != nil && (*o.causes)[offset] != 0 {
		return (*o.causes)[offset]
	}
	return m.program.causeOfSite(o.site)
}

// setCauses gives n bytes a cause, which means nothing for those that are defined.
func (o *object) setCauses(offset, n uint64, id causeID) {
	o.mayBeUndefined()
	if o.causes == nil {
		if id == o.site.cause {
			return
		}
		o.causes = new(make([]causeID, o.size))
	}
	causes := (*o.causes)[offset:][:n]
	for i := range causes {
		causes[i] = id
	}
}

var zeros [512]byte

// firstSet returns the index of the first byte that is not zero, or -1.
func firstSet(shadow []byte) int {
	i := 0
	for i+len(zeros) <= len(shadow) && bytes.Equal(shadow[i:i+len(zeros)], zeros[:]) {
		i += len(zeros)
	}
	for ; i < len(shadow); i++ {
		if shadow[i] != 0 {
			return i
		}
	}
	return -1
}

// checkAlignment reports an access whose address is not a multiple of what the instruction promises.
func (m *Machine) checkAlignment(op *lower.Op, address uint64, t *ir.Type) {
	if op.N <= 1 || address%op.N == 0 || m.hasWarned() {
		return
	}
	// Being out of bounds is the worse fault.
	s := m.access(address, lower.Bytes(t), op.Code.String(), op.Code == lower.Store)
	f := engine.Faultf(engine.Misaligned, "a %s that promises an alignment of %d, at offset %d of %s, where the address is only a multiple of %d",
		op.Code, op.N, s.offset, s.site.describe(), address&-address)
	f.Hint = "in C, use memcpy to read or write a value at an address that may not suit its type"
	m.stopOrWarn(s.site.noteOn(f))
}

func (m *Machine) load(dst []reg, t *ir.Type, address uint64) {
	if o := m.find(address); o != nil && o.site.kind == Arguments && !o.isDead() && address >= o.base {
		if err := o.site.area.CheckLoad(address-o.base, m.program.Lowered.VAType(t)); err != nil {
			panic(m.loadFault(err, o.base, t).Note(o.site.instr, "the call is here:"))
		}
	}
	s := m.access(address, lower.Bytes(t), "load", false)
	m.decode(dst, t, s)
	if s.isExpired() {
		undefine(dst, t, m.program.intern(cause{kind: fromExpired, site: s.site}))
	}
}

// loadFault words a load that matches no variadic argument. Registers of each class are read
// separately, so it is of the wrong type, not past the end, if the list has yet to pass some argument.
func (m *Machine) loadFault(err *varargs.Error, area uint64, t *ir.Type) *engine.Fault {
	for f := range m.Frames() {
		if f.f.area != area || !err.Missing {
			continue
		}
		if args, lists := f.Variadic(); len(lists) == 1 && lists[0].Read < len(args) {
			i := lists[0].Read
			return engine.Faultf(engine.MistypedArgument, "variadic argument %d is read as %s, but was passed as %s", i+1, t, args[i].Type)
		}
	}
	return argumentFault(err)
}

// decode reads the scalar that a span holds. One byte of poison makes it all poison.
func (m *Machine) decode(dst []reg, t *ir.Type, s span) {
	clear(dst)
	var poison causeID
	for i, b := range s.data {
		word, shift := &dst[i/8], i%8*8
		word.v |= uint64(b) << shift
		if s.shadow[i] == 0 {
			continue
		}
		from := m.causeAt(s.object, s.offset+uint64(i))
		if poison == 0 && m.program.causes[from].isPoison() {
			poison = from
		}
		if word.u == 0 {
			word.cause = from
		}
		word.u |= uint64(s.shadow[i]) << shift
	}
	if poison != 0 {
		undefine(dst, t, poison)
	}
	last := len(dst) - 1
	dst[last].v &= lower.WordMask(t, last)
	dst[last].u &= lower.WordMask(t, last)
}

func (m *Machine) store(address uint64, value []reg, t *ir.Type) {
	s := m.access(address, lower.Bytes(t), "store", true)
	for i := range s.data {
		word, shift := value[i/8], i%8*8
		s.data[i] = byte(word.v >> shift)
		s.shadow[i] = byte(word.u >> shift)
		if s.shadow[i] != 0 {
			s.setCauses(s.offset+uint64(i), 1, word.cause)
		}
	}
}

func (m *Machine) fill(address, n uint64, with reg) {
	s := m.access(address, n, "write", true)
	fillBytes(s.data, byte(with.v))
	if with.u == 0 {
		s.define()
		return
	}
	fillBytes(s.shadow, byte(with.u))
	s.setCauses(s.offset, n, with.cause)
}

// causesWorthCopying bounds the objects that are given a table of causes only to remember which
// other object their padding came from. In a larger one, such bytes count as its own.
const causesWorthCopying = 4096

// copy moves bytes with their definedness. A memcpy may copy an object onto itself, but not overlap in part.
func (m *Machine) copy(dst, src, n uint64, mayOverlap bool) {
	from := m.access(src, n, "read", false)
	to := m.access(dst, n, "write", true)
	if !mayOverlap && dst != src && max(dst, src)-min(dst, src) < n {
		f := engine.Faultf(engine.OverlappingCopy, "a memcpy of %d bytes within %s, from offset %d to offset %d", n, to.site.describe(), from.offset, to.offset)
		f.Hint = "memmove allows the two to overlap"
		panic(f)
	}
	if from.isExpired() {
		copy(to.data, from.data)
		fillBytes(to.shadow, 0xff)
		to.setCauses(to.offset, n, m.program.intern(cause{kind: fromExpired, site: from.site}))
		return
	}
	if first := firstSet(from.shadow); first >= 0 {
		to.mayBeUndefined()
		switch {
		case from.object == to.object && to.causes != nil:
			copy((*to.causes)[to.offset:][:n], (*to.causes)[from.offset:])
		case from.object == to.object:
		case from.causes == nil && (to.causes != nil || to.size <= causesWorthCopying || from.site.kind == Global):
			to.setCauses(to.offset, n, m.program.causeOfSite(from.site))
		case from.causes != nil:
			for i := uint64(first); i < n; i++ {
				if from.shadow[i] != 0 {
					to.setCauses(to.offset+i, 1, m.causeAt(from.object, from.offset+i))
				}
			}
		}
	}
	copy(to.data, from.data)
	copy(to.shadow, from.shadow)
}
