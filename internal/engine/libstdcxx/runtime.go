// Package libstdcxx is the C++ runtime of the checked and quick engines: the part of the standard
// library that libstdc++ keeps in its shared object, and the functions of the Itanium C++ ABI.
//
// Templates come from the headers that the program was compiled with. Their inline code reaches
// into objects that this package makes, so those have the layout that libstdc++ gives them on
// 64-bit Linux. Each file names the offsets that it relies on.
//
// Package libc links it in: it finds functions with [Lookup] and variables with [Runtime.Global],
// and serves as the [System] underneath.
package libstdcxx

import (
	"encoding/binary"

	"irlab/internal/sem/softfloat"
)

// Memory is the program's memory and code. The methods are those of libc.Machine.
type Memory interface {
	Read(p, n uint64) []byte
	Write(p, n uint64) []byte
	Copy(dst, src, n uint64)
	Alloc(size, align uint64, by string) uint64
	Free(p uint64)
	Static(size uint64, name string) uint64
	Call(fn uint64, args ...uint64) uint64
	Function(name string) uint64
	LibraryName(fn uint64) string
}

// A System is the C library under the runtime.
type System interface {
	// C calls a C function whose arguments and result are integers or pointers.
	C(name string, args ...uint64) uint64
	// CString returns the string at p. Like every view of memory, it is good until the next allocation or call.
	CString(p uint64) []byte
	// Peek returns n bytes that need not be initialised.
	Peek(p, n uint64) []byte

	// Standard returns the FILE of a standard descriptor.
	Standard(fd int) uint64
	// Open, Put, Get and Unget are fopen, fwrite, getc and ungetc.
	Open(name, mode string) uint64
	Put(file uint64, data []byte) bool
	Get(file uint64) int
	Unget(file uint64, c int) int

	// LongDouble returns the format of long double.
	LongDouble() softfloat.Format
	// FormatFloat applies one conversion of printf, such as "%+.3f".
	FormatFloat(conversion string, f softfloat.Format, v softfloat.Bits) []byte
	// ParseFloat is strtod. It also says how many bytes it used.
	ParseFloat(text []byte, f softfloat.Format) (v softfloat.Bits, used int)
	// Now returns nanoseconds since the epoch or, if steady, since the run began.
	Now(steady bool) int64

	// WillCatch reports whether some call in progress has a handler for an exception.
	WillCatch(e *Exception) bool
	// Abort, Misuse and Refuse stop the run: as abort does, for undefined behaviour, and for what is not supported.
	Abort(message string)
	Misuse(message string)
	Refuse(message string)
}

// A Runtime is the C++ library's state for one run of a program.
type Runtime struct {
	memory Memory
	system System

	statics   map[string]uint64
	functions map[uint64]*Function // by address; nil for one of the program's
	exceptionState

	operatorNew, operatorDelete uint64
	lastWordIndex               uint64 // of ios_base::xalloc
	randomState                 uint64 // of random_device
}

// New returns a runtime in its initial state. It allocates in the program's memory only on demand.
func New(memory Memory, system System) *Runtime {
	r := &Runtime{memory: memory, system: system, statics: map[string]uint64{}, functions: map[uint64]*Function{}}
	r.objects = map[uint64]*thrownObject{}
	r.exceptions = map[uint64]*Exception{}
	return r
}

const (
	eof  = -1
	npos = ^uint64(0)
)

// load reads an integer of up to 8 bytes.
func (r *Runtime) load(p, size uint64) uint64 {
	var b [8]byte
	copy(b[:], r.memory.Read(p, size))
	return binary.LittleEndian.Uint64(b[:])
}

// store writes an integer of up to 8 bytes.
func (r *Runtime) store(p, size, x uint64) {
	var b [8]byte
	binary.LittleEndian.PutUint64(b[:], x)
	copy(r.memory.Write(p, size), b[:])
}

// word reads a pointer or a size.
func (r *Runtime) word(p uint64) uint64 { return binary.LittleEndian.Uint64(r.memory.Read(p, 8)) }

// setWords writes pointers or sizes, one after another.
func (r *Runtime) setWords(p uint64, words ...uint64) {
	b := r.memory.Write(p, 8*uint64(len(words)))
	for i, w := range words {
		binary.LittleEndian.PutUint64(b[8*i:], w)
	}
}

func (r *Runtime) read(p, n uint64) []byte {
	if n == 0 {
		return nil
	}
	return r.memory.Read(p, n)
}

func (r *Runtime) write(p uint64, data []byte) {
	if len(data) > 0 {
		copy(r.memory.Write(p, length(data)), data)
	}
}

func (r *Runtime) move(dst, src, n uint64) {
	if n > 0 {
		r.memory.Copy(dst, src, n)
	}
}

func (r *Runtime) fill(p, n uint64, c byte) {
	if n == 0 {
		return
	}
	b := r.memory.Write(p, n)
	for i := range b {
		b[i] = c
	}
}

// exchange swaps n bytes between two objects.
func (r *Runtime) exchange(p, q, n uint64) {
	spare := r.memory.Alloc(n, 16, "swap")
	r.move(spare, p, n)
	r.move(p, q, n)
	r.move(q, spare, n)
	r.memory.Free(spare)
}

func (r *Runtime) text(p uint64) string { return string(r.system.CString(p)) }

// static returns the runtime's object of that name, making it and calling fill on first use.
func (r *Runtime) static(name string, size uint64, fill func(p uint64)) uint64 {
	p, ok := r.statics[name]
	if !ok {
		p = r.memory.Static(size, name)
		r.statics[name] = p
		fill(p)
	}
	return p
}

// literal returns a lasting C string, the same one each time.
func (r *Runtime) literal(s string) uint64 {
	return r.static(`the string "`+s+`"`, uint64(len(s))+1, func(p uint64) { r.write(p, []byte(s)) })
}

// allocate calls operator new, which the program may have replaced.
func (r *Runtime) allocate(size uint64) uint64 {
	if r.operatorNew == 0 {
		r.operatorNew = r.memory.Function("_Znwm")
	}
	if r.memory.LibraryName(r.operatorNew) == "" {
		return r.memory.Call(r.operatorNew, size)
	}
	return r.system.C("_Znwm", size)
}

// release calls operator delete.
func (r *Runtime) release(p uint64) {
	if r.operatorDelete == 0 {
		r.operatorDelete = r.memory.Function("_ZdlPv")
	}
	if r.memory.LibraryName(r.operatorDelete) == "" {
		r.memory.Call(r.operatorDelete, p)
	} else if p != 0 {
		r.memory.Free(p)
	}
}

// own returns the function of this package that a pointer leads to, or nil.
func (r *Runtime) own(pointer uint64) *Function {
	f, known := r.functions[pointer]
	if !known {
		f = Lookup(r.memory.LibraryName(pointer))
		r.functions[pointer] = f
	}
	return f
}

// invoke calls a function pointer.
func (r *Runtime) invoke(pointer uint64, args ...uint64) uint64 {
	f := r.own(pointer)
	if f == nil {
		return r.memory.Call(pointer, args...)
	}
	c := call{Runtime: r}
	copy(c.arg[:], args)
	return f.run(&c)
}

// method returns the function in a slot of an object's vtable.
func (r *Runtime) method(object, slot uint64) uint64 { return r.word(r.word(object) + 8*slot) }

func length(b []byte) uint64 { return uint64(len(b)) }

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// fromInt returns the bits of a C int or long.
func fromInt[T int | int64](n T) uint64 { return uint64(n) }

func toInt(bits uint64) int { return int(int32(bits)) }
