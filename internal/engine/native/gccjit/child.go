//go:build linux && amd64 && !nonative

package gccjit

import (
	"encoding/binary"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"

	"irlab/internal/host"
)

// childName is the argv[0] that makes any program with this package in it a compiler.
const childName = "irlab (libgccjit)"

// statusCannotLoad is the child's exit status when the library is unusable.
const statusCannotLoad = 90

// oldestVersion is the first that has bitcasts, 128-bit integers and initialisers with addresses.
const oldestVersion = 12

// The child works in init so that it needs no help from main, which may be a test's or a user's.
// It is then also on the first thread, whose stack GCC can enlarge.
func init() {
	if args := host.Args(); len(args) == 4 && args[0] == childName {
		kind, _ := strconv.Atoi(args[2])
		limitResources()
		compile(args[1], Output(kind), args[3])
		host.Exit(0)
	}
}

// GCC's time and memory can grow with the square of a function's size, so each attempt has these limits.
const (
	maxCompileSeconds = 120 // of processor time
	maxCompileBytes   = 2 << 30
)

func limitResources() {
	for resource, most := range map[int]uint64{syscall.RLIMIT_CPU: maxCompileSeconds, syscall.RLIMIT_DATA: maxCompileBytes} {
		// This fails only if the user's own limit is lower.
		_ = syscall.Setrlimit(resource, &syscall.Rlimit{Cur: most, Max: most})
	}
}

func quit(status int, format string, args ...any) {
	_, _, stderr := host.Streams()
	fmt.Fprintf(stderr, format+"\n", args...)
	host.Exit(status)
}

// A player makes the calls of a tape.
type player struct {
	library   uintptr
	data      []byte // what is left of the tape
	functions []uintptr
	results   []uintptr // by Ref
	pinner    runtime.Pinner
}

func compile(library string, kind Output, output string) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW)
	if err != nil {
		quit(statusCannotLoad, "%v", err)
	}
	p := &player{library: handle}
	major := int32(call(p.lookup("version_major")))
	if major < oldestVersion {
		quit(statusCannotLoad, "it is version %d, and %d or later is needed", major, oldestVersion)
	}
	fmt.Printf("%d.%d.%d", major, int32(call(p.lookup("version_minor"))), int32(call(p.lookup("version_patchlevel"))))
	stdin, _, _ := host.Streams()
	p.data, err = io.ReadAll(stdin)
	if err != nil {
		quit(1, "%v", err)
	}
	ctxt := call(p.lookup("context_acquire"))
	p.results = []uintptr{0, ctxt}
	for len(p.data) > 0 {
		p.play()
	}
	path := append([]byte(output), 0)
	call(p.lookup("context_compile_to_file"), ctxt, uintptr(kind), p.pin(unsafe.Pointer(&path[0])))
	p.pinner.Unpin()
	if call(p.lookup("context_get_first_error"), ctxt) != 0 {
		host.Exit(1) // the library has printed it
	}
}

func call(function uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, args...)
	return result
}

func (p *player) lookup(name string) uintptr {
	function, err := purego.Dlsym(p.library, "gcc_jit_"+name)
	if err != nil {
		quit(statusCannotLoad, "%v; version %d or later is needed", err, oldestVersion)
	}
	return function
}

// play makes one call. The library copies every string and array that it is given.
func (p *player) play() {
	number := p.number()
	if number == uint64(len(p.functions)) {
		p.number() // the tag
		name := p.text()
		p.functions = append(p.functions, p.lookup(string(name[:len(name)-1])))
	}
	args := make([]uintptr, p.number())
	for i := range args {
		args[i] = p.argument()
	}
	p.results = append(p.results, call(p.functions[number], args...))
	p.pinner.Unpin()
}

func (p *player) argument() uintptr {
	switch p.number() {
	case tagRef:
		return p.results[p.number()]
	case tagInt:
		return uintptr(p.number())
	case tagString:
		return p.pin(unsafe.Pointer(&p.text()[0]))
	}
	list := make([]uintptr, p.number()+1)
	for i := range len(list) - 1 {
		list[i] = p.results[p.number()]
	}
	return p.pin(unsafe.Pointer(&list[0]))
}

func (p *player) pin(address unsafe.Pointer) uintptr {
	p.pinner.Pin(address)
	return uintptr(address)
}

func (p *player) number() uint64 {
	n, size := binary.Uvarint(p.data)
	p.data = p.data[size:]
	return n
}

// text returns a string with its NUL.
func (p *player) text() []byte {
	n := p.number() + 1
	text := p.data[:n]
	p.data = p.data[n:]
	return text
}
