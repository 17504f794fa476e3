package libc

import (
	"fmt"
	"slices"
	"testing"

	"irlab/internal/engine/varargs"
)

// testMachine is the simplest checked memory: a pointer is an object's number and an offset.
type testMachine struct {
	objects  [][]byte
	callback func(args ...uint64) uint64
}

func (m *testMachine) Span(p uint64) []byte {
	if i := p>>32 - 1; i < uint64(len(m.objects)) && m.objects[i] != nil && int(uint32(p)) <= len(m.objects[i]) {
		return m.objects[i][uint32(p):]
	}
	panic(fmt.Errorf("bad pointer %#x", p))
}

func (m *testMachine) Read(p, n uint64) []byte {
	if b := m.Span(p); n <= length(b) {
		return b[:n:n]
	}
	panic(fmt.Errorf("out of bounds: %d bytes at %#x", n, p))
}

func (m *testMachine) Static(size uint64, _ string) uint64 {
	m.objects = append(m.objects, make([]byte, size))
	return uint64(len(m.objects)) << 32
}

func (m *testMachine) Alloc(size, _ uint64, by string) uint64 {
	if size > 1<<20 {
		return 0
	}
	return m.Static(size, by)
}

func (m *testMachine) Write(p, n uint64) []byte              { return m.Read(p, n) }
func (m *testMachine) Area(uint64) (*varargs.Layout, uint64) { return nil, 0 }
func (m *testMachine) Copy(dst, src, n uint64)               { copy(m.Read(dst, n), m.Read(src, n)) }
func (m *testMachine) Free(p uint64)                         { m.objects[p>>32-1] = nil }
func (m *testMachine) BlockSize(p uint64) uint64             { return length(m.Span(p)) }
func (m *testMachine) Function(string) uint64                { return 1 }
func (m *testMachine) LibraryName(uint64) string             { return "library" }
func (m *testMachine) Call(_ uint64, args ...uint64) uint64  { return m.callback(args...) }

// arg is an argument of a call in a test. A pointer may be given as the bytes of a fresh object.
type arg struct {
	kind   Kind
	value  Value
	object []byte
}

func i32(x int) arg     { return arg{kind: I32, value: word(uint64(uint32(x)))} }
func i64(x int64) arg   { return arg{kind: I64, value: signed(x)} }
func f64(x float64) arg { return arg{kind: F64, value: double(x)} }
func ptr(v Value) arg   { return arg{kind: Ptr, value: v} }
func str(s string) arg  { return arg{kind: Ptr, object: []byte(s + "\x00")} }

// buffer is a string with room after it.
func buffer(s string, size int) arg {
	return arg{kind: Ptr, object: repeat([]byte(s+"\x00"), '#', size-len(s)-1)}
}

func newLib(t *testing.T, opts Options) *Lib {
	gate := NewGateway(opts)
	t.Cleanup(func() {
		if err := gate.Close(); err != nil {
			t.Error(err)
		}
	})
	target, _ := TargetOf("")
	return New(target, &testMachine{}, gate)
}

// invoke calls a function, and also returns the arguments' values.
func (l *Lib) invoke(name string, args ...arg) (Value, []Value) {
	kinds, values := make([]Kind, len(args)), make([]Value, len(args))
	for i, a := range args {
		kinds[i], values[i] = a.kind, a.value
		if a.object != nil {
			values[i].Lo = l.m.Static(length(a.object), "")
			copy(l.m.Span(values[i].Lo), a.object)
		}
	}
	f := l.target.Lookup(name)
	b, err := f.Bind(f.Result, kinds)
	if err != nil {
		panic(err)
	}
	return b.Call(l, slices.Clone(values)), values
}

func (l *Lib) call(name string, args ...arg) Value {
	r, _ := l.invoke(name, args...)
	return r
}
