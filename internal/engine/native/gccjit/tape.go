// Package gccjit drives libgccjit from another process.
//
// A [Tape] records calls to the library without loading it. Its bytes are the whole input of a
// compilation, so their hash names the result. [Library.Compile] plays them in a child process,
// because libgccjit ends its host on some errors, cannot be interrupted, and never frees some memory.
package gccjit

import "encoding/binary"

// A Ref is what a recorded call will return: a type, an expression, a block and so on. Zero is NULL.
// The library's upcasts, such as that from lvalue to rvalue, return their argument, and are left out.
type Ref uint32

// An Arg is a [Ref], an [Int], a [String] or a [List].
type Arg interface{ encode(b []byte) []byte }

// The kinds of argument other than Ref.
type (
	Int    int64
	String string // passed with a NUL after it
	List   []Ref  // passed as a pointer to the first
)

const (
	tagRef = iota
	tagInt
	tagString
	tagList
)

func (r Ref) encode(b []byte) []byte { return binary.AppendUvarint(append(b, tagRef), uint64(r)) }
func (n Int) encode(b []byte) []byte { return binary.AppendUvarint(append(b, tagInt), uint64(n)) }

func (s String) encode(b []byte) []byte {
	return append(append(binary.AppendUvarint(append(b, tagString), uint64(len(s))), s...), 0)
}

func (l List) encode(b []byte) []byte {
	b = binary.AppendUvarint(append(b, tagList), uint64(len(l)))
	for _, r := range l {
		b = binary.AppendUvarint(b, uint64(r))
	}
	return b
}

// A Tape is a series of calls on one gcc_jit_context. The zero Tape is empty and ready.
type Tape struct {
	data      []byte
	functions map[string]uint64
	calls     Ref
}

// root is the Ref of the gcc_jit_context.
const root Ref = 1

// Bytes returns the recording. Each call is the number of its function, the name too if that number
// is new, the count of the arguments, and those.
func (t *Tape) Bytes() []byte { return t.data }

// Call records a call to gcc_jit_NAME.
func (t *Tape) Call(name string, args ...Arg) Ref {
	number, known := t.functions[name]
	if !known {
		if t.functions == nil {
			t.functions = map[string]uint64{}
		}
		number = uint64(len(t.functions))
		t.functions[name] = number
	}
	t.data = binary.AppendUvarint(t.data, number)
	if !known {
		t.data = String(name).encode(t.data)
	}
	t.data = append(t.data, byte(len(args)))
	for _, arg := range args {
		t.data = arg.encode(t.data)
	}
	t.calls++
	return root + t.calls
}

// Context records a call to gcc_jit_context_NAME, whose first argument is the context.
func (t *Tape) Context(name string, args ...Arg) Ref {
	return t.Call("context_"+name, append([]Arg{root}, args...)...)
}

// New records a call to gcc_jit_context_new_NAME, with the context and no location before args.
func (t *Tape) New(name string, args ...Arg) Ref {
	return t.Call("context_new_"+name, append([]Arg{root, Ref(0)}, args...)...)
}

// Values of enum gcc_jit_types.
const (
	Void              Int = 0
	Bool              Int = 2
	Char              Int = 3
	Float             Int = 14
	Double            Int = 15
	LongDouble        Int = 16
	ComplexLongDouble Int = 22
)

// Values of enum gcc_jit_function_kind, and of enum gcc_jit_global_kind.
const (
	Exported Int = iota
	Internal
	Imported
)

// Values of enum gcc_jit_unary_op.
const (
	Negate Int = iota
	Complement
	Not
)

// Values of enum gcc_jit_binary_op.
const (
	Plus Int = iota
	Minus
	Times
	Divide
	Modulo
	And
	Xor
	Or
	LogicalAnd
	LogicalOr
	ShiftLeft
	ShiftRight
)

// Values of enum gcc_jit_comparison.
const (
	EQ Int = iota
	NE
	LT
	LE
	GT
	GE
)

// Values of the enums of options, and of gcc_jit_tls_model.
const (
	OptimizationLevel Int = 0
	DebugInfo         Int = 0
	GlobalDynamicTLS  Int = 1
)

// An Output is a value of enum gcc_jit_output_kind.
type Output int

// The kinds of output.
const (
	Assembly Output = iota
	Object
	SharedObject
	Executable
)
