package checked

import (
	"unsafe"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
)

// address returns a symbol's address. A variable comes into being when its address is first
// needed, and with it all that its initialiser points to.
func (m *Machine) address(s *lower.Symbol) uint64 {
	address := m.place(s)
	for len(m.unrelocated) > 0 {
		last := len(m.unrelocated) - 1
		s := m.unrelocated[last]
		m.unrelocated = m.unrelocated[:last]
		data, _ := m.find(m.place(s)).bytes()
		for _, r := range m.program.Lowered.Data(s).Relocs {
			setWord(unsafe.Pointer(&data[r.Offset]), m.program.Lowered.Target.PointerSize(), m.Stored(m.place(r.Symbol)+r.Addend))
		}
	}
	return address
}

// place gives a symbol its object, with no relocations yet. The module's own symbols have the first slots.
func (m *Machine) place(s *lower.Symbol) uint64 {
	for len(m.addresses) <= s.Index {
		m.addresses = append(m.addresses, 0)
	}
	if address := m.addresses[s.Index]; address != 0 {
		return address
	}
	if !s.Defined && !s.IsFunc {
		if address := m.Loaded(m.lib.Global(s.Name)); address != 0 {
			m.addresses[s.Index] = address
			return address
		}
	}
	if s.Weak && !s.Defined && (!s.IsFunc || m.program.Lowered.Target.Lookup(s.Name) == nil) {
		return 0
	}
	slot := uint32(s.Index + 1)
	if s.Index >= m.program.symbols {
		slot = m.newSlot()
	}
	m.objects[slot].base = firstBase(slot)
	m.define(slot, s)
	m.addresses[s.Index] = m.objects[slot].base
	return m.objects[slot].base
}

func (m *Machine) define(slot uint32, s *lower.Symbol) {
	at := m.program.symbolSite(s)
	if s.IsFunc || at.broken != nil {
		m.objects[slot].site = at
		return
	}
	d := m.program.Lowered.Data(s)
	o := m.occupy(slot, at, d.Size, d.Align)
	data, _ := o.bytes()
	copy(data, d.Bytes)
	for _, hole := range d.Holes {
		m.makeHole(o, hole)
	}
	if s.ReadOnly {
		o.storeEnd = 0
	}
	if len(d.Relocs) > 0 {
		m.unrelocated = append(m.unrelocated, s)
	}
}

func (m *Machine) makeHole(o *object, hole lower.Hole) {
	_, shadow := o.bytes()
	fillBytes(shadow[hole.Offset:][:hole.Size], 0xff)
	from := cause{kind: fromInitialiser, site: o.site}
	switch {
	case hole.Poison:
		from.kind = fromPoisonInitialiser
	case hole.Padding:
		from.kind = fromPadding
	}
	id := m.program.intern(from)
	if o.site.cause == 0 {
		o.site.cause = id // which saves a table of causes while all the holes are alike
	}
	o.setCauses(hole.Offset, hole.Size, id)
}

func (p *Program) symbolSite(s *lower.Symbol) *site {
	at := p.symbolSites[s]
	if at != nil {
		return at
	}
	at = &site{kind: Global, symbol: s}
	switch {
	case s.IsFunc:
		at.kind = Function
	case !s.Defined:
		at.broken = engine.Missing(s.IR)
	case p.Lowered.Data(s).Fail != nil:
		at.broken = engine.FaultOf(p.Lowered.Data(s).Fail)
	}
	p.symbolSites[s] = at
	return at
}

// reserveGlobals counts every variable against the limit before any is made.
func (m *Machine) reserveGlobals() {
	for _, s := range m.program.Lowered.Symbols[:m.program.symbols] {
		if s.Defined && !s.IsFunc {
			m.reserve(m.program.Lowered.Size(s), &site{kind: Global, symbol: s})
		}
	}
}
