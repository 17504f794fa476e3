// Package library is the one table of what the functions of the C and C++ libraries do to memory
// and to control: what they read, write, keep, allocate and free, and whether they return.
//
// The engines' own bodies for these functions are in engine/libc.
package library

import (
	"slices"
	"strings"
	"sync"

	"irlab/internal/ir"
)

// A Function is a row of the table.
type Function struct {
	Name string
	// Params says what the function does with each fixed parameter.
	Params []Param
	Traits Traits
	// Allocation is set if the function hands out heap memory.
	Allocation *Allocation
}

// A Param is what a function does with one parameter. The table writes it as a letter.
type Param byte

// The kinds of parameter. Unless it says so, a function keeps no copy of a pointer.
const (
	Number      Param = '-' // not a pointer
	Read        Param = 'r'
	Written     Param = 'w'
	Modified    Param = 'm' // read and written
	Freed       Param = 'f'
	ReadKept    Param = 'R' // read, and a pointer into it is returned or stored
	WrittenKept Param = 'W'
	Unknown     Param = '?' // anything may happen to it
)

// Keeps reports whether a copy of the pointer may outlive the call.
func (p Param) Keeps() bool { return p == ReadKept || p == WrittenKept || p == Unknown }

// Traits are the facts about a function as a whole.
type Traits uint16

// The traits. A function with none may do anything.
const (
	// Contained says that it returns, throws nothing, calls no code of the program, and touches
	// only what its parameters point to and what the three traits below add.
	Contained Traits = 1 << iota
	SetsErrno
	ReadsHidden // it reads state of the library, such as the locale
	UsesHidden  // it reads and writes such state, such as the allocator's

	NoUnwind     // it throws nothing, though it may not be Contained
	Fresh        // its result points to memory that nothing else does
	Untyped      // it takes memory of any type, so a call says nothing about the source type
	NoReturn     // it does not return
	ReturnsTwice // setjmp
	JumpsBack    // longjmp
)

// Has reports whether f, which may be nil, has all the given traits.
func (f *Function) Has(traits Traits) bool { return f != nil && f.Traits&traits == traits }

// An Allocation says where an allocator puts the new pointer, and how large the block is.
type Allocation struct {
	// Out is the argument, counted from 0, through which the new pointer is stored, or Returned.
	Out int
	// Size lists the arguments whose product is the size in bytes. It is empty if that is not known.
	Size []int
}

// Returned is the Out of an allocator whose result is the new pointer.
const Returned = -1

var index = sync.OnceValues(func() ([]*Function, map[string]*Function) {
	var all []*Function
	byName := map[string]*Function{}
	for _, row := range table() {
		for name := range strings.FieldsSeq(row.names) {
			f := &Function{name, []Param(row.params), row.traits, row.allocation}
			all = append(all, f)
			byName[name] = f
		}
	}
	return all, byName
})

// All returns the table, which must not be changed.
func All() []*Function {
	all, _ := index()
	return all
}

// Named returns the row for a symbol, or nil.
func Named(name string) *Function {
	_, byName := index()
	return byName[name]
}

// Declared returns the row for f if f really is that function of the library, and otherwise nil.
// A program may define a strlen of its own, declare it with other parameters, or say nobuiltin.
func Declared(f *ir.Func) *Function {
	if f == nil || !f.IsDeclaration() {
		return nil
	}
	row := Named(f.Name())
	if row == nil || f.Attrs.Fn.Has("nobuiltin") || row.Has(Fresh) && !f.Result().IsPtr() {
		return nil
	}
	fits := func(p Param, t *ir.Type) bool { return t.IsPtr() == (p != Number) }
	if !slices.EqualFunc(row.Params, f.Sig.Fields, fits) {
		return nil
	}
	return row
}

// Called is [Declared] for the callee of an instruction. It heeds clang's -fno-builtin.
func Called(call *ir.Instr) *Function {
	row := Declared(call.Callee())
	if row == nil {
		return nil
	}
	forbids := func(attrs ir.Attrs) bool {
		return attrs.Has(`"no-builtins"`) || attrs.Has(`"no-builtin-`+row.Name+`"`)
	}
	attrs := call.CallAttrs().Fn
	if attrs.Has("nobuiltin") || forbids(attrs) || call.Func() != nil && forbids(call.Func().Attrs.Fn) {
		return nil
	}
	return row
}
