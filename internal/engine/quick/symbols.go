package quick

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tetratelabs/wazero/api"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// A function is one of the program's that the run may reach.
type function struct {
	*lower.Func
	index int    // in the module
	shape uint64 // see shapeOf
	slot  int    // in the table, or -1 if only direct calls reach it
	thunk *thunkPool
}

// A thunkPool holds the means to call one exported thunk. A call in progress uses up one.
type thunkPool struct {
	name string
	idle []api.Function
}

// function returns a defined function, which from now on will be compiled.
func (m *machine) function(s *lower.Symbol) *function {
	f := m.functions[s]
	if f == nil {
		f = &function{Func: m.programOf(s).Func(s), slot: -1}
		f.index, f.shape = m.module.declare(typeOf(f.Sig)), m.shapeOf(f.Sig)
		m.functions[s], m.untranslated = f, append(m.untranslated, f)
	}
	return f
}

// shapeOf numbers, from 1, the lists of scalars that calls pass and return. The upper half of a
// pointer to a function is its shape, so that an indirect call can cheaply see that it fits.
func (m *machine) shapeOf(sig *lower.Signature) uint64 {
	var key strings.Builder
	for _, parts := range [][]lower.Part{fixedParts(sig), sig.Results} {
		for _, part := range parts {
			key.WriteString(part.Type.String() + ",")
		}
		key.WriteByte(';')
	}
	if m.shapes[key.String()] == 0 {
		m.shapes[key.String()] = uint64(len(m.shapes) + 1)
	}
	return m.shapes[key.String()]
}

// callable puts a function in the table, where the host and indirect calls can reach it.
func (m *machine) callable(s *lower.Symbol) *function {
	f := m.function(s)
	if f.slot >= 0 {
		return f
	}
	f.slot = len(m.module.table)
	m.module.table = append(m.module.table, f.index)
	m.pointees[f.pointer()] = s
	ft := typeOf(f.Sig)
	if m.thunks[ft] == nil {
		thunkType, code := thunk(&m.module, ft)
		index := m.module.declare(thunkType)
		m.module.bodies[index-imports] = code
		m.thunks[ft] = &thunkPool{name: strconv.Itoa(index)}
		m.module.export(m.thunks[ft].name, index)
	}
	f.thunk = m.thunks[ft]
	return f
}

func (f *function) pointer() uint64 {
	return f.shape<<32 | functionBase + uint64(f.slot)<<functionShift
}

// address returns a symbol's address, giving a variable its memory when first asked. A function of
// the library, and a variable that does not exist, get an address outside memory and with no shape.
func (m *machine) address(s *lower.Symbol) uint64 {
	p, ok := m.addresses[s]
	if ok {
		return p
	}
	switch {
	case s.Defined && s.IsFunc:
		p = m.callable(s).pointer()
	case s.Defined && m.prog.Data(s).Fail == nil:
		d := m.prog.Data(s)
		p = m.static(d.Size, max(d.Align, 16), ir.Ref(s.IR))
		copy(m.Span(p), d.Bytes)
		m.unrelocated = append(m.unrelocated, s)
	case m.programOf(s) == m.math:
		p = m.mathTable(s.Name)
	case !s.Defined && !s.IsFunc:
		p = m.lib.Global(s.Name)
	}
	if missing := !s.IsFunc || m.prog.Target.Lookup(s.Name) == nil; p == 0 && (!s.Weak || !missing) {
		p = functionBase + uint64(len(m.addresses))<<functionShift
		m.pointees[p] = s
	}
	m.addresses[s] = p
	return p
}

// gather translates and places all that the functions and variables in hand refer to.
func (m *machine) gather() {
	for len(m.untranslated)+len(m.unrelocated) > 0 {
		functions, variables := m.untranslated, m.unrelocated
		m.untranslated, m.unrelocated = nil, nil
		for _, f := range functions {
			m.poll()
			code := m.translate(f.Func)
			m.module.bodies[f.index-imports] = code
		}
		for _, s := range variables {
			for _, r := range m.prog.Data(s).Relocs {
				m.putWords(m.addresses[s]+r.Offset, m.address(r.Symbol)+r.Addend)
			}
		}
	}
}

func (m *machine) functionAt(p uint64) *lower.Symbol {
	switch s := m.pointees[p]; {
	case p == 0:
		panic(engine.Faultf(engine.NullPointer, "a call through a null pointer"))
	case s == nil || !s.IsFunc:
		panic(engine.Faultf(engine.BadCall, "a call to address %#x, where there is no function", p))
	default:
		return s
	}
}

// brokenVariable returns why a variable has no memory, or nil if it has.
func (m *machine) brokenVariable(s *lower.Symbol) *engine.Fault {
	switch {
	case s.IsFunc || m.pointees[m.addresses[s]] != s:
		return nil
	case s.Defined:
		return engine.FaultOf(m.prog.Data(s).Fail)
	}
	return engine.Missing(s.IR)
}

// reached returns the symbols of the program that the compiled code refers to.
func (m *machine) reached() []*lower.Symbol {
	return slices.DeleteFunc(slices.Clone(m.prog.Symbols), func(s *lower.Symbol) bool {
		return m.functions[s] == nil && m.addresses[s] == 0 && !m.linked[s]
	})
}
