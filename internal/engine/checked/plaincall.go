package checked

import (
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
)

// Most calls are direct, pass defined values to a function that keeps nothing in memory, and find an
// idle frame. These short cuts do for such a call what prepare, enter, leave and pop do for any.
// They report false, having changed nothing that matters, for anything else.

func (m *Machine) callPlainly(pc *instr) bool {
	caller := m.frame
	site := &caller.fn.calls[pc.c]
	l := site.plain
	if l == nil || l.fn.id >= len(m.states) {
		return false
	}
	state, bytes := m.states[l.fn.id], l.fn.bytes
	if state == nil || state.idle == nil || !m.stackHasRoom(bytes) {
		return false
	}
	f := state.idle
	for i, offset := range site.args {
		arg := at(caller.base, offset)
		if arg.u != 0 {
			return false
		}
		at(f.base, uint32(i)*regSize).define(arg.v)
	}
	state.idle = f.parent
	m.idleBytes -= bytes
	m.stackUsed += bytes
	m.depth++
	f.link = l
	f.dynamic = len(m.dynamic)
	f.pc = &l.fn.code[0]
	f.parent = caller
	m.frame = f
	return true
}

func (m *Machine) returnPlainly(ret *instr) bool {
	f := m.frame
	l, result := f.link, at(f.base, ret.a)
	hasState := len(f.slots) > 0 || len(m.dynamic) > f.dynamic || f.jumpID != 0 || len(f.lists) > 0
	if !l.exact || l.site == nil || hasState || ret.b > 1 || ret.b == 1 && result.u != 0 || m.idleBytes > maxIdleBytes {
		return false
	}
	caller := f.parent
	if len(l.site.results) > 0 {
		at(caller.base, l.site.results[0]).define(result.v)
	}
	caller.pc = caller.pc.next()
	m.frame = caller
	m.depth--
	m.stackUsed -= f.fn.bytes
	m.idleBytes += f.fn.bytes
	f.parent = f.state.idle
	f.state.idle = f
	return true
}

// callLibraryPlainly is callLibrary and deliver, for a link that passesWords.
func (m *Machine) callLibraryPlainly(l *link, site *callSite) bool {
	f := m.frame
	first := len(m.libraryArgs)
	for _, offset := range site.args {
		arg := at(f.base, offset)
		if arg.u != 0 {
			m.libraryArgs = m.libraryArgs[:first]
			return false
		}
		m.libraryArgs = append(m.libraryArgs, libc.Value{Lo: arg.v})
	}
	r := m.callBinding(l, first)
	if len(site.results) > 0 {
		mask := lower.WordMask(l.sig.Results[0].Type, 0)
		at(f.base, site.results[0]).set(&reg{r.Lo & mask, m.spoiled.u & mask, m.spoiled.cause})
	}
	m.spoiled.u = 0
	f.pc = f.pc.next()
	return true
}
