package checked

import (
	"fmt"
	"iter"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// Stack returns the calls in progress, innermost first.
func (m *Machine) Stack() []engine.Frame {
	stack := make([]engine.Frame, 0, m.depth)
	for f := m.frame; f != nil; f = f.parent {
		if f.fn.IR != nil {
			stack = append(stack, engine.Frame{Func: f.fn.IR, Instr: f.instr()})
		}
	}
	return stack
}

// value gives the words of a value of type t, which can be split, their form outside the machine.
func (m *Machine) value(t *ir.Type, words []reg) engine.Value {
	parts, _ := m.program.Lowered.Parts(t)
	v := engine.Value{Type: t, Parts: make([]engine.Scalar, len(parts))}
	for i, part := range parts {
		n := lower.Words(part.Type)
		v.Parts[i] = m.scalar(part.Type, words[:n])
		words = words[n:]
	}
	return v
}

func (m *Machine) scalar(t *ir.Type, words []reg) engine.Scalar {
	s := engine.Scalar{Bits: make([]uint64, len(words)), Poison: m.program.isPoison(words)}
	if firstUndefined(words) != nil {
		s.Undefined = make([]uint64, len(words))
	}
	for i, w := range words {
		s.Bits[i] = w.v
		if s.Undefined != nil {
			s.Undefined[i] = w.u
		}
	}
	if t == ir.Ptr && s.Undefined == nil {
		if o, ok := m.Object(s.Bits[0]); ok {
			s.Place = o.Place(s.Bits[0])
		}
	}
	return s
}

func (m *Machine) appendWords(words []reg, v engine.Value) []reg {
	parts, _ := m.program.Lowered.Parts(v.Type)
	for k, s := range v.Parts {
		for i, bits := range s.Bits {
			w := reg{v: bits, cause: unknownUndef}
			if s.Undefined != nil {
				w.u = s.Undefined[i]
			}
			if s.Poison {
				w.u = lower.WordMask(parts[k].Type, i)
				w.cause = unknownPoison
			}
			words = append(words, w)
		}
	}
	return words
}

// An Object describes a piece of the program's memory.
type Object struct {
	Kind     ObjectKind
	Name     string // "@table", "%buffer", "heap#3", or the name given to NewBuffer
	Number   int    // of a heap block, in the order of allocation
	Address  uint64
	Size     uint64
	Dead     bool // freed, out of scope or returned from; then Size may not be known, and Bytes is nil
	ReadOnly bool

	Made   *ir.Instr      // the alloca, or the call that allocated it or passed the arguments
	Freed  *ir.Instr      // the call that freed it, if that is still known
	Symbol ir.GlobalValue // of a Global or a Function
	Param  *ir.Param      // of a byval argument

	// Bytes is the contents, and Undefined has a bit set for each bit of them that has no defined
	// value. Both are the machine's own memory, and change as it runs.
	Bytes, Undefined []byte
}

// Place names an address in or near the object, as in "@table+8".
func (o Object) Place(address uint64) string {
	place := o.Name
	if address != o.Address {
		place += fmt.Sprintf("%+d", int64(address-o.Address))
	}
	if o.Dead {
		place += " (dangling)"
	}
	return place
}

// Object returns the object that an address was derived from, even if it is out of bounds or dangles.
func (m *Machine) Object(address uint64) (Object, bool) {
	o := m.find(address)
	if o == nil {
		return Object{}, false
	}
	s := o.site
	d := Object{Kind: s.kind, Name: s.label(), Address: o.base, Size: o.size, Made: s.instr, Freed: m.program.frees[o.freedBy], Param: s.param}
	switch {
	case s.symbol != nil:
		d.Symbol = s.symbol.IR
		d.ReadOnly = s.symbol.ReadOnly
	case s.kind == Heap:
		d.Name = fmt.Sprint("heap#", o.number)
		d.Number = int(o.number)
	}
	switch {
	case s.kind == Function || s.broken != nil:
	case o.isStale(address) && s.isLocal:
		d.Dead = true
		d.Address = o.base - (o.base-address+o.size)/o.stride()*o.stride()
	case o.isStale(address):
		d = Object{Kind: s.kind, Name: "a dead object", Address: address, Dead: true}
	case o.isDead() || o.isExpired():
		d.Dead = true
	default:
		d.Bytes, d.Undefined = o.bytes()
	}
	return d, true
}

// Objects yields the objects that are alive, other than functions. Of the globals it has those
// that the run has touched or that AddressOf has been asked for.
func (m *Machine) Objects() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for slot := range len(m.objects) {
			if o := &m.objects[slot]; o.site != nil && !o.isDead() && !o.isExpired() {
				if d, _ := m.Object(o.base); !yield(d) {
					return
				}
			}
		}
	}
}

// AddressOf returns the address of a global or function of the module. It fails if the module's
// variables do not fit in memory.
func (m *Machine) AddressOf(g ir.GlobalValue) (address uint64, err error) {
	s := m.program.Lowered.Symbol(g)
	if s == nil {
		return 0, fmt.Errorf("%s has no address of its own", ir.Ref(g))
	}
	if _, fault := m.guard(func() { address = m.address(s) }); fault != nil {
		return 0, fault
	}
	return address, nil
}

// NewBuffer makes an object with the given defined contents, which the program can write but not
// free, and returns its address. It does not count against the limit on memory.
func (m *Machine) NewBuffer(name string, contents []byte) uint64 {
	o := m.occupy(m.newSlot(), &site{kind: Static, name: name}, uint64(len(contents)), 64)
	data, _ := o.bytes()
	copy(data, contents)
	return o.base
}

// A Profile tells how often the parts of a program ran.
type Profile struct {
	entries map[*ir.Block]uint64
	// unfinished has, by block, the instructions at which calls were still standing when the run ended.
	unfinished map[*ir.Block]map[*ir.Instr]uint64
}

// Profile returns the counts so far of a program that has Options.Profile.
func (m *Machine) Profile() *Profile {
	p := &Profile{map[*ir.Block]uint64{}, map[*ir.Block]map[*ir.Instr]uint64{}}
	for _, s := range m.states {
		for i := 0; s != nil && i < len(s.counts); i++ {
			if b := s.fn.Blocks[i].IR; b != nil && s.counts[i] > 0 {
				p.entries[b] = s.counts[i]
			}
		}
	}
	for _, f := range m.Stack() {
		if f.Instr == nil {
			continue
		}
		b := f.Instr.Block()
		if p.unfinished[b] == nil {
			p.unfinished[b] = map[*ir.Instr]uint64{}
		}
		p.unfinished[b][f.Instr]++
	}
	return p
}

// Entries returns how often a block was entered.
func (p *Profile) Entries(b *ir.Block) uint64 { return p.entries[b] }

// Counts yields the instructions of a block, other than debug records, with how often each was
// begun. After a call of exit that is less than the block's entries; longjmp is not allowed for.
func (p *Profile) Counts(b *ir.Block) iter.Seq2[*ir.Instr, uint64] {
	return func(yield func(*ir.Instr, uint64) bool) {
		n := p.entries[b]
		for in := range b.Instrs() {
			if in.Op != ir.OpDebug && !yield(in, n) {
				return
			}
			n -= min(n, p.unfinished[b][in])
		}
	}
}
