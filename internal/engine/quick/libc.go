package quick

import (
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
	"irlab/internal/engine/varargs"
	"irlab/internal/ir"
)

// This file is the machine as the C library sees it.

var _ libc.Resizer = (*machine)(nil)

func (m *machine) Span(p uint64) []byte {
	switch at := p - nullSize; {
	case at < m.memory.size():
		return m.memory.bytes[at:]
	case p < nullSize:
		panic(engine.Faultf(engine.NullPointer, "the C library is given a null pointer"))
	}
	panic(errOutside())
}

func (m *machine) Read(p, n uint64) []byte {
	b := m.Span(p)
	if n > uint64(len(b)) {
		panic(errOutside())
	}
	return b[:n]
}

func (m *machine) Write(p, n uint64) []byte {
	if n == 0 {
		return nil
	}
	return m.Read(p, n)
}

func (m *machine) Copy(dst, src, n uint64) { copy(m.Read(dst, n), m.Read(src, n)) }

func (m *machine) Area(uint64) (*varargs.Layout, uint64) { return nil, 0 }

func (m *machine) Alloc(size, align uint64, by string) uint64 {
	p := m.memory.alloc(size, align)
	if p == 0 && size < libc.Hopeless {
		panic(m.overLimit("a block from "+by, size))
	}
	return p
}

func (m *machine) Free(p uint64) { m.memory.free(p) }

func (m *machine) BlockSize(p uint64) uint64 { return m.memory.block(p).blockSize }

func (m *machine) Resize(p, size uint64) uint64 { return m.memory.resize(p, size) }

func (m *machine) Static(size uint64, name string) uint64 { return m.static(size, 16, name) }

func (m *machine) static(size, align uint64, name string) uint64 {
	p := m.memory.allocStatic(size, align)
	if p == 0 {
		panic(m.overLimit(name, size))
	}
	return p
}

func (m *machine) overLimit(what string, size uint64) *engine.Fault {
	f := engine.Faultf(engine.MemoryLimit, "%s needs %d bytes, and %d of the %d allowed are in use", what, size, m.memory.used, m.memory.limit)
	if m.memory.limit < maxMemory {
		f.Hint = "--max-memory sets the limit"
	}
	return f
}

type callback struct {
	pointer uint64
	args    int
}

func (m *machine) Call(pointer uint64, args ...uint64) uint64 {
	if key := (callback{pointer, len(args)}); key != m.recent || m.recentLink == nil {
		if m.callbacks[key] == nil {
			m.callbacks[key] = m.link(m.integerSignature(len(args)), m.functionAt(pointer))
		}
		m.recent, m.recentLink = key, m.callbacks[key]
	}
	scratch := m.scratchFor(uint64(len(args)))
	m.putWords(scratch, args...)
	m.recentLink(scratch)
	return le.Uint64(m.Read(scratch, 8))
}

func (m *machine) Function(name string) uint64 { return m.address(m.prog.FunctionNamed(name)) }

func (m *machine) LibraryName(pointer uint64) string {
	if s := m.functionAt(pointer); !s.Defined {
		return s.Name
	}
	return ""
}

// integerSignature returns the type of a call from the host that passes n integers and gets one back.
func (m *machine) integerSignature(n int) *lower.Signature {
	params := slices.Repeat([]*ir.Type{ir.I64}, n)
	sig, _ := m.prog.CallSignature(ir.FuncOf(ir.I64, params, false), params) // integers always have parts
	return sig
}
