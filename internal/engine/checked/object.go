package checked

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/dustin/go-humanize"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// An address is a slot's number, then a place in the slot's window. The slot's first object starts
// some way in, and each later one a gap after the end of the one before.
const (
	slotShift  = 38
	maxSlots   = 1 << (63 - slotShift)
	windowSize = 1 << slotShift
	firstPlace = 1 << 34
	gap        = 1 << 20

	objectOverhead = 96  // what an object counts for against the limit, besides its size
	frameOverhead  = 176 // likewise a frame
	largeBlock     = 8 << 20
	// quarantine is how many dead objects are remembered, with where they were made and freed,
	// before their slots are used again.
	quarantine = 1 << 15
)

// ObjectKind says what sort of memory an object is.
type ObjectKind uint8

// The kinds of object.
const (
	Global    ObjectKind = iota
	Stack                // an alloca, or the copy of a byval argument
	Heap                 //
	Arguments            // the extra arguments of a variadic call
	Function             // no memory, only an address
	Static               // the C library's, or a buffer made through the API
)

// A site is what the objects made at one place have in common.
type site struct {
	kind   ObjectKind
	instr  *ir.Instr     // the alloca or the call
	symbol *lower.Symbol // of a Global or a Function
	param  *ir.Param     // of a byval copy
	name   string        // of a Static, or of the function that made a Heap block
	area   *lower.Area
	broken *engine.Fault // why a Global cannot be used
	cause  causeID
	// isLocal says that its objects are among a function's locals, and so keep their slots from call to call.
	isLocal bool
	// isLibrary says that the C library laid its objects out, and that they may be smaller than its headers say.
	isLibrary bool
}

// hasNoBounds reports whether the size of a site's objects says nothing of how far pointers into them may go.
func (s *site) hasNoBounds() bool {
	return s.isLibrary || s.broken != nil || s.kind == Function || s.kind == Arguments
}

// An object is a slot's present or latest occupant.
type object struct {
	base       uint64
	loadEnd    uint64 // where plain loads must end: base for an object that needs a closer look, and 0 when it is dead
	storeEnd   uint64
	size, room uint64         // room is more than size once realloc has made the block grow
	data       unsafe.Pointer // room bytes, and then as many of shadow
	shadowMask int8           // 0 if every byte is sure to be defined, and else all ones; see shadowAt
	hidden     bool           // a stack object whose function is making a tail call
	narrowBase uint32         // its address on a 32-bit target, once it has one
	site       *site
	causes     *[]causeID // of each undefined byte; nil while all are the object's own
	number     uint32     // of a heap block, in the order of allocation
	freedBy    uint32     // an index into Program.frees
}

func (o *object) bytes() (data, shadow []byte) {
	both := unsafe.Slice((*byte)(o.data), 2*o.room)
	return both[:o.size:o.size], both[o.room:][:o.size]
}

func (o *object) isDead() bool { return o.loadEnd == 0 }

// isExpired reports whether the object's lifetime markers say that it is dead.
func (o *object) isExpired() bool {
	return o.storeEnd == 0 && o.site.kind == Stack && !o.isDead() && !o.hidden
}

func (o *object) open() {
	o.loadEnd = o.base + o.size
	o.storeEnd = o.loadEnd
	o.hidden = false
}

// close keeps the fast paths from the object, so that each access gets a closer look.
func (o *object) close() { o.loadEnd, o.storeEnd = o.base, 0 }

func (o *object) kill() { o.loadEnd, o.storeEnd = 0, 0 }

// mayBeUndefined must be called whenever a bit of the shadow is set.
func (o *object) mayBeUndefined() { o.shadowMask = -1 }

// forget makes every byte undefined.
func (o *object) forget() {
	o.mayBeUndefined()
	_, shadow := o.bytes()
	fillBytes(shadow, 0xff)
	if o.causes != nil {
		clear(*o.causes)
	}
}

func fillBytes(b []byte, with byte) {
	if with == 0 {
		clear(b)
		return
	}
	word := uint64(with) * 0x0101010101010101
	n := 0
	for ; n+8 <= len(b) && n < 128; n += 8 {
		*(*uint64)(unsafe.Pointer(&b[n])) = word
	}
	for ; n < len(b) && n < 128; n++ {
		b[n] = with
	}
	for n < len(b) {
		n += copy(b[n:], b[:min(n, 8192)])
	}
}

func (o *object) stride() uint64 { return (o.size + 2*gap - 1) &^ (gap - 1) }

// advance moves the slot on to its next address, and reports whether the window has room for that.
func (o *object) advance() bool {
	next := o.base + o.stride()
	if next%windowSize > windowSize-firstPlace {
		return false
	}
	o.base = next
	o.narrowBase = 0
	return true
}

// firstBase scatters the low bits, since programs hash addresses.
func firstBase(slot uint32) uint64 {
	return uint64(slot)<<slotShift + firstPlace + uint64(slot*0x9e3779b1>>16)<<4
}

func (m *Machine) newSlot() uint32 {
	if len(m.objects) == maxSlots {
		panic(engine.Faultf(engine.MemoryLimit, "the program has made too many objects"))
	}
	slot := uint32(len(m.objects))
	if len(m.objects) == cap(m.objects) { // doubling leaves less garbage than append does
		m.objects = append(make([]object, 0, 2*len(m.objects)), m.objects...)
	}
	m.objects = append(m.objects, object{base: firstBase(slot)})
	return slot
}

// occupy puts a new object, whose bytes are defined and zero, in a slot.
func (m *Machine) occupy(slot uint32, s *site, size, align uint64) *object {
	o := &m.objects[slot]
	if size >= largeBlock && m.garbage >= m.limit/4 {
		runtime.GC() // or else Go's heap grows to several times the limit before it looks
		m.garbage = 0
	}
	align = min(max(align, 1), firstPlace/4)
	*o = object{base: ir.AlignUp(o.base, align), size: size, room: size, site: s, data: unsafe.Pointer(unsafe.SliceData(make([]byte, 2*size)))}
	o.open()
	return o
}

// A graveyard is a queue of the slots of dead objects.
type graveyard struct {
	slots []uint32
	first int
}

// takeSlot returns the slot that has been dead longest, or a new one while the graveyard is not full.
func (m *Machine) takeSlot(g *graveyard) uint32 {
	for len(g.slots)-g.first > quarantine {
		slot := g.slots[g.first]
		g.first++
		if g.first > len(g.slots)/2 {
			g.slots = slices.Delete(g.slots, 0, g.first)
			g.first = 0
		}
		if m.objects[slot].advance() {
			return slot
		}
	}
	return m.newSlot()
}

func (m *Machine) bury(g *graveyard, slot uint32) {
	o := &m.objects[slot]
	if o.size >= largeBlock {
		m.garbage += o.size
	}
	o.kill()
	o.data = nil
	o.causes = nil
	g.slots = append(g.slots, slot)
}

// find returns the latest object in the slot that an address belongs to, or nil.
// The pointer is good until the next object is made.
func (m *Machine) find(address uint64) *object {
	if slot := address >> slotShift; slot < uint64(len(m.objects)) && m.objects[slot].site != nil {
		return &m.objects[slot]
	}
	return nil
}

// reserve counts the size of a new global or heap object against the limit.
func (m *Machine) reserve(size uint64, s *site) {
	if size > lower.MaxObject || m.used+m.stackUsed+size > m.limit {
		panic(m.memoryFault(fmt.Sprintf("%s needs %s", s.describe(), humanize.IBytes(size)), size))
	}
	m.used += size + objectOverhead
}

func (m *Machine) memoryFault(what string, size uint64) *engine.Fault {
	if size > lower.MaxObject {
		return engine.Faultf(engine.MemoryLimit, "%s, and no object can be larger than %s", what, humanize.IBytes(lower.MaxObject))
	}
	f := engine.Faultf(engine.MemoryLimit, "%s, and %s of the %s allowed is in use", what, humanize.IBytes(m.used+m.stackUsed), humanize.IBytes(m.limit))
	f.Hint = "--max-memory sets the limit"
	if m.limit < m.options.MemoryLimit() {
		f.Hint = "the process's own limit on memory (ulimit -v) allows no more"
	}
	return f
}

func (p *Program) siteOf(alloca *lower.Op) *site {
	s := p.sites[alloca]
	if s == nil {
		s = &site{kind: Stack, instr: alloca.Instr}
		p.sites[alloca] = s
	}
	return s
}

// pushObject makes a stack object that lasts until popObjects, and returns its address.
func (m *Machine) pushObject(s *site, size, align uint64) uint64 {
	m.growStack(min(size, ir.TooLarge) + objectOverhead)
	slot := m.takeSlot(&m.deadStack)
	m.dynamic = append(m.dynamic, slot)
	o := m.occupy(slot, s, size, align)
	o.forget()
	return o.base
}

// popObjects ends the objects that pushObject has made, all but the first n.
func (m *Machine) popObjects(n int) {
	for _, slot := range m.dynamic[n:] {
		m.stackUsed -= m.objects[slot].size + objectOverhead
		m.bury(&m.deadStack, slot)
	}
	m.dynamic = m.dynamic[:n]
}

func (m *Machine) setLifetime(address uint64, alive bool) {
	o := m.find(address)
	switch {
	case o == nil || o.site.kind != Stack || o.isDead() || address != o.base:
	case alive:
		o.open()
		o.forget()
	default:
		o.close()
	}
}

// hideStack hides the top frame's stack objects for the time of a tail call, or shows them again.
func (m *Machine) hideStack(hide bool) {
	for _, slots := range [][]uint32{m.frame.slots, m.dynamic[m.frame.ownObjects():]} {
		for _, slot := range slots {
			switch o := &m.objects[slot]; {
			case hide && !o.isExpired():
				o.close()
				o.hidden = true
			case o.hidden:
				o.open()
			}
		}
	}
}

// describe names the objects of a site in a sentence.
func (s *site) describe() string {
	switch s.kind {
	case Global, Function:
		return s.label()
	case Heap:
		return "a heap block from " + s.name
	case Arguments:
		return "the variadic arguments of a call"
	case Stack:
		if s.param != nil {
			return fmt.Sprintf("the byval argument %s of %s", s.label(), ir.Ref(s.param.Func()))
		}
		if s.instr.Func() != nil {
			return fmt.Sprintf("%s%s in %s", s.label(), sourceName(s.instr), ir.Ref(s.instr.Func()))
		}
	}
	return s.label()
}

// label is a short name for the objects of a site.
func (s *site) label() string {
	switch {
	case s.symbol != nil && s.symbol.IR != nil:
		return ir.Ref(s.symbol.IR)
	case s.symbol != nil:
		return "@" + s.symbol.Name
	case s.param != nil:
		return ir.Ref(s.param)
	case s.kind == Stack:
		return ir.Ref(s.instr)
	case s.kind == Arguments:
		return "varargs"
	}
	return s.name
}

// sourceName gives the name that an alloca's variable has in the source, if that says anything new.
func sourceName(alloca *ir.Instr) string {
	for _, u := range alloca.DebugUses() {
		if name := u.User.Debug().Variable().Text("name"); name != "" && name != alloca.Name() {
			return " (the variable " + name + ")"
		}
	}
	return ""
}
