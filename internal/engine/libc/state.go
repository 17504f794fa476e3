package libc

import (
	"bytes"
	"encoding/binary"
	"strings"
	"time"

	"irlab/internal/engine/libstdcxx"
)

// state is what C keeps in its static variables.
type state struct {
	statics   map[string]uint64
	errnoAt   uint64
	std       [3]*stream
	streams   map[uint64]*stream
	recent    *stream // the stream last looked up
	env       []uint64
	handlers  []func()
	token     uint64 // where strtok goes on
	random    additive
	rand48    congruential
	scratch   []byte    // printf's buffer
	pattern   []byte    // printf's copy of its format
	extra     arguments // of the variadic call in progress; no such function calls back
	formatted []region  // what the latest call of printf has read
	options   optionState

	lastZone, describedZone *time.Location
	lastZoneName            string

	threadKeys []uint64 // the value of each key of pthread_key_create

	cxx          *libstdcxx.Runtime
	replacements []uint64 // by Replaceable, the program's own operator or 0
}

var groups = []func(table){
	defStdio, defPrintf, defScanf, defPosix, defString, defCtype, defStdlib, defNumbers, defRandom,
	defMath, defTime, defWide, defFortified, defCxx, defWindows,
	defComplex, defFenv, defGetopt, defThreads, defProcess, defPaths, defCompilerHelpers,
}

var le = binary.LittleEndian

// Global returns the address of a variable of the library, such as stdout, or 0 if there is none of that name.
func (l *Lib) Global(name string) uint64 {
	pointerTo := func(value func() uint64) uint64 {
		return l.static(name, 8, func(p uint64) { l.storePointer(p, value()) })
	}
	standard := func(fd int) uint64 { return pointerTo(func() uint64 { return l.standard(fd).addr }) }
	switch name {
	case "stdin", "__stdinp":
		return standard(0)
	case "stdout", "__stdoutp":
		return standard(1)
	case "stderr", "__stderrp":
		return standard(2)
	case "environ", "__environ":
		return pointerTo(func() uint64 { return l.vector("envp", l.environment()) })
	case "errno": // WASI's is a variable
		return l.errnoAddr()
	case "_DefaultRuneLocale":
		return l.runeLocale()
	case "__dso_handle", "_ZSt7nothrow", "signgam", "__libc_single_threaded":
		return l.static(name, 8, nil)
	case "tzname", "timezone", "daylight", "__tzname", "__timezone", "__daylight":
		return l.zoneVariable(strings.TrimPrefix(name, "__"))
	}
	if libstdcxx.HasGlobal(name) && l.target.hasCxx() {
		return l.Cxx().Global(name)
	}
	return l.optionVariable(name)
}

// Start builds main's argv and envp. args[0] is the program's name.
func (l *Lib) Start(args []string) (argv, envp uint64) {
	pointers := make([]uint64, len(args))
	for i, arg := range args {
		pointers[i] = l.newString("a string of argv", arg)
	}
	return l.vector("argv", pointers), l.vector("envp", l.environment())
}

// vector returns a new array of pointers that ends in null.
func (l *Lib) vector(name string, pointers []uint64) uint64 {
	size := l.target.PointerSize()
	v := l.m.Static(uint64(len(pointers)+1)*size, name)
	for i, p := range pointers {
		l.storePointer(v+uint64(i)*size, p)
	}
	return v
}

// environment returns the addresses of the NAME=value strings.
func (l *Lib) environment() []uint64 {
	if l.env == nil {
		l.env = []uint64{}
		for _, s := range l.gate.opts.Env {
			l.env = append(l.env, l.newString("an environment variable", s))
		}
	}
	return l.env
}

// RunExitHandlers calls the functions registered with atexit, latest first. It may panic as any call may.
func (l *Lib) RunExitHandlers() {
	for n := len(l.handlers); n > 0; n = len(l.handlers) {
		handler := l.handlers[n-1]
		l.handlers = l.handlers[:n-1]
		handler()
	}
	l.checkBuffersAtExit()
}

// static returns the library's object of that name, making it and calling fill on first use.
func (l *Lib) static(name string, size uint64, fill func(p uint64)) uint64 {
	p, ok := l.statics[name]
	if !ok {
		if l.statics == nil {
			l.statics = map[string]uint64{}
		}
		p = l.m.Static(size, name)
		l.statics[name] = p
		if fill != nil {
			fill(p)
		}
	}
	return p
}

// literal returns a lasting copy of s, the same one each time.
func (l *Lib) literal(s string) uint64 {
	return l.static(`the string "`+s+`"`, uint64(len(s))+1, func(p uint64) { l.putString(p, []byte(s)) })
}

func (l *Lib) newString(name, s string) uint64 {
	p := l.m.Static(uint64(len(s))+1, name)
	l.putString(p, []byte(s))
	return p
}

func (l *Lib) errnoAddr() uint64 {
	if l.errnoAt == 0 {
		l.errnoAt = l.m.Static(4, "errno")
	}
	return l.errnoAt
}

func (l *Lib) errno() errno { return errno(l.load(l.errnoAddr(), 4)) }

func (l *Lib) setErrno(e errno) {
	if !l.KeepErrno {
		l.store(l.errnoAddr(), 4, uint64(e))
	}
}

// fail sets errno and returns -1.
func (l *Lib) fail(e errno) Value {
	l.setErrno(e)
	return signed(-1)
}

// result turns the gateway's answer into that of a system call.
func (l *Lib) result(a answer) Value {
	if a.errno != 0 {
		return l.fail(a.errno)
	}
	return signed(a.n)
}

// name returns the name of the function being called, as its caller's source would spell it.
func (l *Lib) name() string { return l.calling.fn.source }

func word(x uint64) Value { return Value{Lo: x} }

func signed[T ~int | ~int32 | ~int64](x T) Value { return Value{Lo: uint64(x)} }

func truth(b bool) Value {
	if b {
		return word(1)
	}
	return Value{}
}

func asInt(v Value) int { return int(int32(v.Lo)) }

// asLong reads an argument of C's type long.
func (l *Lib) asLong(v Value) int64 { return extend(v.Lo, l.target.long().size()) }

// extend takes the low size bytes of x as a signed number.
func extend(x, size uint64) int64 { return int64(x<<(64-8*size)) >> (64 - 8*size) }

// constant is the body of a function that only returns x.
func constant(x int) impl { return func(*Lib, []Value) Value { return signed(x) } }

func (l *Lib) read(p, n uint64) []byte {
	if n == 0 {
		return nil
	}
	return l.m.Read(p, n)
}

func (l *Lib) write(p, n uint64) []byte {
	if n == 0 {
		return nil
	}
	return l.m.Write(p, n)
}

// peek returns n bytes that need not be initialised, as those of a struct with padding need not.
func (l *Lib) peek(p, n uint64) []byte {
	if n == 0 {
		return nil
	}
	if b := l.m.Span(p); n <= uint64(len(b)) {
		return b[:n]
	}
	return l.m.Read(p, n) // faults
}

func (l *Lib) move(dst, src, n uint64) {
	if n > 0 {
		l.m.Copy(dst, src, n)
	}
}

// load reads an integer of up to 8 bytes.
func (l *Lib) load(p, size uint64) uint64 { return l.loadValue(p, size).Lo }

func (l *Lib) loadValue(p, size uint64) Value {
	var b [16]byte
	copy(b[:], l.m.Read(p, size))
	return Value{Lo: le.Uint64(b[:]), Hi: le.Uint64(b[8:])}
}

func (l *Lib) loadPointer(p uint64) uint64 { return l.load(p, l.target.PointerSize()) }

func (l *Lib) storePointer(p, x uint64) { l.store(p, l.target.PointerSize(), x) }

// store writes an integer of up to 8 bytes.
func (l *Lib) store(p, size, x uint64) { l.storeValue(p, size, word(x)) }

func (l *Lib) storeValue(p, size uint64, v Value) {
	var b [16]byte
	le.PutUint64(b[:], v.Lo)
	le.PutUint64(b[8:], v.Hi)
	copy(l.m.Write(p, size), b[:])
}

const unlimited = ^uint64(0)

// scan reads the bytes at p up to the index that find gives, or up to limit bytes if it gives -1.
// The byte at that index is read too but not returned. Running off the object faults.
func (l *Lib) scan(p, limit uint64, find func([]byte) int) (before []byte, found bool) {
	if limit == 0 {
		return nil, false
	}
	b := l.m.Span(p)
	b = b[:min(uint64(len(b)), limit)]
	if i := find(b); i >= 0 {
		return l.m.Read(p, uint64(i)+1)[:i], true
	}
	return l.m.Read(p, min(uint64(len(b))+1, limit)), false
}

// strn returns the string at p without its terminator, or its first limit bytes.
// Like every view of memory, it is good until the next allocation or callback.
func (l *Lib) strn(p, limit uint64) []byte {
	s, _ := l.scan(p, limit, func(b []byte) int { return bytes.IndexByte(b, 0) })
	return s
}

func (l *Lib) str(p uint64) []byte { return l.strn(p, unlimited) }

// text returns a copy of the string at p.
func (l *Lib) text(p uint64) string { return string(l.str(p)) }

// putString writes s and a terminator.
func (l *Lib) putString(p uint64, s []byte) {
	b := l.m.Write(p, uint64(len(s))+1)
	copy(b, s)
	b[len(s)] = 0
}

func length(b []byte) uint64 { return uint64(len(b)) }
