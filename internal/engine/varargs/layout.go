// Package varargs lays out variadic arguments as the module's target does.
//
// The caller of a variadic function makes one block of memory, the area, and stores each extra
// argument where the call's Layout says. The area holds the register save area, if the target has
// one, and then the overflow area. va_start points a real va_list into it (Layout.Start), and
// va_copy copies ABI.ListSize bytes. Code that walks the list itself, as clang's does, then simply
// works, and ABI.Next takes the same walk for the va_arg instruction and for vprintf. The Layout
// keeps the arguments' types, so that a missing or mistyped one can be reported.
package varargs

import (
	"fmt"
	"strings"
)

// ABI is a convention for passing variadic arguments.
type ABI uint8

// The conventions.
const (
	SysV    ABI = iota // x86-64 Linux and macOS
	AAPCS              // AArch64 Linux
	CharPtr            // arm64 macOS: the list is a pointer into the stack
	Win64              // x64 Windows: as CharPtr, but no argument is aligned past 8 bytes

	// On the 32-bit targets too, the list is a pointer into the stack.
	I386    // arguments are aligned to 4 bytes, unless they are of 16
	Wasm32  // arguments have their own alignment, and a struct is passed by reference
	RISCV32 // likewise, and what is passed by reference is anything longer than 8 bytes
)

// IsNarrow reports whether pointers have 32 bits.
func (abi ABI) IsNarrow() bool { return abi >= I386 }

func (abi ABI) byReference(t Type) bool {
	return abi == Wasm32 && t.Kind == ByVal || abi == RISCV32 && t.Size > 8
}

// takeNarrow is take, for the 32-bit targets. For an argument that is passed by reference it gives the pointer's place.
func (abi ABI) takeNarrow(c *cursor, t Type) Slot {
	size, align := max(t.Count, 1)*t.Size, uint64(4)
	switch {
	case abi.byReference(t):
		size = 4
	case t.Kind != ByVal && t.Size >= 16:
		align = 16
	case abi != I386 && t.Size >= 8:
		align = 8
	}
	at := roundUp(c.stack, align)
	c.stack = at + roundUp(size, 4)
	return Slot{Type: t, Offset: at, Stride: t.Size}
}

// Kind decides which registers an argument may travel in.
type Kind uint8

// The kinds.
const (
	Int Kind = iota
	Pointer
	Float // half, float, double or fp128
	X87
	Vector
	ByVal // a copy of Size bytes, always on the stack
)

// Type describes one argument. A first-class struct counts as one argument per field.
type Type struct {
	Kind  Kind
	Size  uint64 // store size in bytes; of one element if Count is set
	Align uint64 // zero means natural
	Count uint64 // the length of an array such as [2 x double], which AArch64 keeps together; else zero
}

// The types of C's promoted arguments.
var (
	I32    = Type{Kind: Int, Size: 4}
	I64    = Type{Kind: Int, Size: 8}
	Ptr    = Type{Kind: Pointer, Size: 8}
	Double = Type{Kind: Float, Size: 8}
	FP80   = Type{Kind: X87, Size: 10}
	FP128  = Type{Kind: Float, Size: 16}
)

func (t Type) String() string {
	if t.Count > 0 {
		return fmt.Sprintf("[%d x %s]", t.Count, Type{Kind: t.Kind, Size: t.Size})
	}
	switch t.Kind {
	case Int:
		return fmt.Sprint("i", t.Size*8)
	case Pointer:
		return "ptr"
	case Float:
		return map[uint64]string{2: "half", 4: "float", 8: "double", 16: "fp128"}[t.Size]
	case X87:
		return "x86_fp80"
	case Vector:
		return fmt.Sprintf("a vector of %d bytes", t.Size)
	}
	return fmt.Sprintf("a struct of %d bytes", t.Size)
}

func (t Type) isInteger() bool { return t.Kind == Int || t.Kind == Pointer }

func roundUp(n, to uint64) uint64 { return (n + to - 1) / to * to }

// Slot is the place of one extra argument. Element i of an array lies at Offset+i*Stride.
type Slot struct {
	Type           Type
	Offset, Stride uint64
	// Reference, if not zero, is where the list has a pointer to the argument, which is then a copy
	// that lies before all that the list runs over.
	Reference uint64
}

// Layout is the arrangement of one call's extra arguments. It depends on types alone, so one serves a call site.
type Layout struct {
	ABI   ABI
	Size  uint64 // of the area, which must be aligned to 16 bytes
	Slots []Slot // one for each extra argument, in order
	first cursor
}

// cursor holds the offsets in the area of the next integer register, vector register and stack slot.
type cursor struct{ gp, fp, stack uint64 }

// banks returns where the saved integer registers end, and where the vector registers after them do.
func (abi ABI) banks() (gpEnd, fpEnd uint64) {
	switch abi {
	case SysV:
		return 48, 176
	case AAPCS:
		return 64, 192
	}
	return 0, 0
}

// take finds the place of the next argument, and reports whether it is in a register.
func (abi ABI) take(c *cursor, t Type) (s Slot, inRegister bool) {
	if abi.IsNarrow() {
		return abi.takeNarrow(c, t), false
	}
	gpEnd, fpEnd := abi.banks()
	count, align := max(t.Count, 1), t.Align
	if align == 0 && t.Size > 8 && t.Kind != ByVal {
		align = 16
	}
	if align < 8 || abi == Win64 {
		align = 8
	}
	switch {
	case t.isInteger() && t.Size <= 16:
		stride := roundUp(t.Size, 8)
		if abi == AAPCS {
			c.gp = roundUp(c.gp, align)
		}
		if at := c.gp; at+count*stride <= gpEnd {
			c.gp += count * stride
			return Slot{Type: t, Offset: at, Stride: stride}, true
		}
		if abi == AAPCS {
			c.gp = gpEnd
		}
	case (t.Kind == Float || t.Kind == Vector) && t.Size <= 16:
		if at := c.fp; at+count*16 <= fpEnd {
			c.fp += count * 16
			return Slot{Type: t, Offset: at, Stride: 16}, true
		}
		if abi == AAPCS {
			c.fp = fpEnd
		}
	}
	at := roundUp(c.stack, align)
	c.stack = at + roundUp(count*t.Size, 8)
	return Slot{Type: t, Offset: at, Stride: t.Size}, false
}

// Lay arranges a call. The fixed arguments are not stored, but use up registers.
// On AArch64 an sret pointer has a register of its own: leave it out.
func (abi ABI) Lay(fixed, extra []Type) *Layout {
	gpEnd, fpEnd := abi.banks()
	c := cursor{fp: gpEnd, stack: fpEnd}
	for _, t := range fixed {
		abi.take(&c, t)
	}
	c.stack = fpEnd
	copies := make([]uint64, len(extra))
	for i, t := range extra {
		if abi.byReference(t) {
			copies[i] = c.stack
			c.stack += roundUp(max(t.Count, 1)*t.Size+1, 16)
		}
	}
	l := &Layout{ABI: abi, first: c, Slots: make([]Slot, len(extra))}
	for i, t := range extra {
		l.Slots[i], _ = abi.take(&c, t)
		if abi.byReference(t) {
			l.Slots[i].Reference = l.Slots[i].Offset
			l.Slots[i].Offset = copies[i]
		}
	}
	l.Size = roundUp(c.stack, 16)
	return l
}

// Error reports a read that matches no argument.
type Error struct {
	Missing bool // else mistyped
	Message string
}

func (e *Error) Error() string { return e.Message }

// Match checks a read of type want against argument i (from 0) of those passed.
// A pointer and an integer of its size can stand for each other.
func Match(passed []Type, i int, want Type) *Error {
	if i >= len(passed) {
		return &Error{true, fmt.Sprintf("variadic argument %d is read as %s, but %s", i+1, want, describe(passed))}
	}
	got := passed[i]
	if got.Size == want.Size && (got.Kind == want.Kind || got.isInteger() && want.isInteger()) {
		return nil
	}
	return &Error{false, fmt.Sprintf("variadic argument %d is read as %s, but was passed as %s", i+1, want, got)}
}

func describe(passed []Type) string {
	if len(passed) == 0 {
		return "the call passed none"
	}
	names := make([]string, len(passed))
	for i, t := range passed {
		names[i] = t.String()
	}
	return fmt.Sprintf("the call passed only %d (%s)", len(passed), strings.Join(names, ", "))
}

func (l *Layout) types() []Type {
	types := make([]Type, len(l.Slots))
	for i, s := range l.Slots {
		types[i] = s.Type
	}
	return types
}

// CheckLoad checks an ordinary load from the area, made by code that walks the list itself.
// Optimisers narrow, merge and retype such loads, so it asks only that every byte was passed.
func (l *Layout) CheckLoad(offset uint64, t Type) *Error {
	last := -1
	for at := offset; at < offset+t.Size; {
		i, end := l.holder(at)
		switch {
		case i >= 0:
			last, at = i, end
		case last >= 0:
			return &Error{false, fmt.Sprintf("variadic argument %d is read as %s, but was passed as %s", last+1, t, l.Slots[last].Type)}
		default:
			return &Error{true, fmt.Sprintf("a variadic argument is read as %s, but none of that type is left: %s", t, describe(l.types()))}
		}
	}
	return nil
}

// holder returns the argument that the byte at offset belongs to, or -1, and where that element ends.
func (l *Layout) holder(offset uint64) (int, uint64) {
	for i, s := range l.Slots {
		if s.Reference != 0 && offset-s.Reference < 4 {
			return i, s.Reference + 4
		}
		if offset < s.Offset || offset >= s.Offset+s.Stride*max(s.Type.Count, 1) {
			continue
		}
		if within := (offset - s.Offset) % s.Stride; within < s.Type.Size {
			return i, offset - within + s.Type.Size
		}
	}
	return -1, 0
}
