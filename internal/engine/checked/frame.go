package checked

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/dustin/go-humanize"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// A frame is one call of a function. After the call it is kept for the next, with its constants
// and the slots and memory of its locals, so that a call allocates and copies nothing.
type frame struct {
	base   unsafe.Pointer // of regs
	pc     *instr         // where it stands, unless it is the one that the loop is running
	fn     *function
	state  *funcState
	parent *frame // the caller, or for an idle frame the next idle one
	link   *link  // how it was called
	regs   []reg
	slots  []uint32 // of fn.locals

	dynamic int    // how many of Machine.dynamic there were before the call
	area    uint64 // the address of the extra arguments, or 0
	lists   []uint64
	jumpID  uint64 // not zero once it has called setjmp
}

// A funcState is what one run has of one function.
type funcState struct {
	fn       *function
	template []reg
	idle     *frame
	counts   []uint64 // by block, when profiling
}

// maxIdleBytes bounds the memory of the frames that are kept for later calls.
const maxIdleBytes = 64 << 20

func (f *frame) op() *lower.Op { return f.fn.source[f.fn.indexOf(f.pc)] }

func (f *frame) instr() *ir.Instr {
	if f == nil {
		return nil
	}
	return f.op().Instr
}

func (f *frame) register(r lower.Reg) []reg {
	first := int(f.fn.words[r])
	return f.regs[first : first+lower.Words(f.fn.Regs[r].Type)]
}

// ownObjects returns the length of Machine.dynamic before the function made any object itself.
func (f *frame) ownObjects() int { return f.dynamic + int(bit(f.area != 0)) }

// noteList remembers the address of a va_list, for the debugger.
func (f *frame) noteList(address uint64) {
	if len(f.lists) < 16 && !slices.Contains(f.lists, address) {
		f.lists = append(f.lists, address)
	}
}

func (m *Machine) stateOf(fn *function) *funcState {
	for len(m.states) <= fn.id {
		m.states = append(m.states, nil)
	}
	if m.states[fn.id] == nil {
		s := &funcState{fn: fn, template: make([]reg, fn.size)}
		for _, c := range fn.constants {
			m.fillConstant(s.template[c.word:][:lower.Words(c.value.Type)], c.value, c.cause)
		}
		if m.program.options.Profile {
			s.counts = make([]uint64, len(fn.Blocks))
		}
		m.states[fn.id] = s
	}
	return m.states[fn.id]
}

func (m *Machine) stackHasRoom(bytes uint64) bool {
	total := m.stackUsed + bytes
	return total <= engine.MaxStack && total+m.used <= m.limit && m.depth < engine.MaxDepth
}

func (m *Machine) growStack(bytes uint64) {
	if !m.stackHasRoom(bytes) {
		panic(m.stackFault(bytes))
	}
	m.stackUsed += bytes
}

func (m *Machine) stackFault(bytes uint64) *engine.Fault {
	switch {
	case m.depth >= engine.MaxDepth:
		return engine.Faultf(engine.StackOverflow, "the call depth has reached the limit of %d", engine.MaxDepth)
	case m.stackUsed+bytes > engine.MaxStack:
		return engine.Faultf(engine.StackOverflow, "at a call depth of %d the stack needs %s more, past the limit of %s",
			m.depth, humanize.IBytes(bytes), humanize.IBytes(engine.MaxStack))
	}
	f := m.memoryFault(fmt.Sprintf("at a call depth of %d the stack needs %s more", m.depth, humanize.IBytes(bytes)), bytes)
	if m.stackUsed > m.used {
		f.Kind = engine.StackOverflow
	}
	return f
}

// prepare returns a frame for a call, whose parameters the caller must fill before it calls enter.
func (m *Machine) prepare(l *link) *frame {
	fn := l.fn
	m.growStack(fn.bytes)
	var s *funcState
	if fn.id < len(m.states) {
		s = m.states[fn.id]
	}
	if s == nil {
		s = m.stateOf(fn)
	}
	f := s.idle
	if f == nil {
		f = m.newFrame(s)
	} else {
		s.idle = f.parent
		m.idleBytes -= fn.bytes
	}
	f.link = l
	f.dynamic = len(m.dynamic)
	return f
}

func (m *Machine) newFrame(s *funcState) *frame {
	m.poll()
	f := &frame{fn: s.fn, state: s, regs: slices.Clone(s.template), slots: make([]uint32, len(s.fn.locals))}
	f.base = unsafe.Pointer(&f.regs[0])
	for i, l := range s.fn.locals {
		f.slots[i] = m.newSlot()
		m.occupy(f.slots[i], l.site, l.size, l.align).kill()
	}
	return f
}

// enter brings a frame's locals to life, and makes it the top one.
func (m *Machine) enter(f *frame) {
	for i, slot := range f.slots {
		l, o := &f.fn.locals[i], &m.objects[slot]
		if !o.advance() {
			f.slots[i] = m.newSlot()
			m.objects[slot].data = nil
			o = m.occupy(f.slots[i], l.site, l.size, l.align)
		}
		o.open()
		o.forget()
		r := at(f.base, l.reg)
		if l.byVal && l.size > 0 {
			m.need([]reg{*r}, "a byval argument at")
			m.copy(o.base, r.v, l.size, true)
		}
		if l.startsDead {
			o.close()
		}
		r.define(o.base)
	}
	f.pc = &f.fn.code[0]
	f.parent = m.frame
	m.frame = f
	m.depth++
}

// replace makes f, which is prepared, take the place of the top frame, as a musttail call does.
func (m *Machine) replace(f *frame, steps uint32) {
	if m.fuel < int64(steps) {
		m.refuel(int64(steps))
	}
	m.fuel -= int64(steps)
	f.link = m.frame.link
	f.dynamic = m.frame.dynamic
	m.pop()
}

// pop ends the top frame. Its registers stay as they are until its next use.
func (m *Machine) pop() {
	f := m.frame
	m.frame = f.parent
	m.depth--
	m.stackUsed -= f.fn.bytes
	if len(m.dynamic) > f.dynamic {
		m.popObjects(f.dynamic)
	}
	f.area = 0
	f.jumpID = 0
	f.lists = f.lists[:0]
	if m.idleBytes > maxIdleBytes && f.state.idle != nil {
		for _, slot := range f.slots {
			m.bury(&m.deadStack, slot)
		}
		return
	}
	for _, slot := range f.slots {
		m.objects[slot].kill()
	}
	m.idleBytes += f.fn.bytes
	f.parent = f.state.idle
	f.state.idle = f
}

// leave returns from the top frame, and reports whether that was entered from Go.
func (m *Machine) leave(ret *instr) bool {
	f := m.frame
	l := f.link
	returned := f.regs[ret.a/regSize:][:ret.b]
	if !l.exact || firstUndefined(returned) != nil {
		f.pc = ret
		m.checkReturn(l, returned)
	}
	m.pop()
	if !l.exact || l.site == nil {
		m.results = l.convertResults(m, returned)
		if l.site == nil {
			return true
		}
		m.deliver(l.site, m.results)
		return false
	}
	caller := m.frame
	for i, offset := range l.site.results {
		at(caller.base, offset).set(at(f.base, ret.a+uint32(i)*regSize))
	}
	caller.pc = caller.pc.next()
	return false
}

// deliver completes the call at which the top frame stands.
func (m *Machine) deliver(site *callSite, results []reg) {
	f := m.frame
	for i, offset := range site.results {
		at(f.base, offset).set(&results[i])
	}
	f.pc = f.pc.next()
}
