package libc

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/engine/varargs"
)

// OS is the system whose headers a module was compiled against.
type OS uint8

// The systems.
const (
	Linux OS = iota
	Darwin
	Windows
)

// Target is what the library must know of a module's target.
type Target struct {
	OS         OS
	ABI        varargs.ABI
	LongDouble Kind // F80, F128 or F64
}

// NamesNoMachine reports whether a triple is empty, or is the "unknown-unknown-unknown" that llvmlite writes.
func NamesNoMachine(triple string) bool { return triple == "" || strings.HasPrefix(triple, "unknown") }

// TargetOf reads a target triple. One that names no machine means x86-64 Linux. One that cannot be run is an error.
func TargetOf(triple string) (Target, error) {
	has := func(word string) bool { return strings.Contains(triple, word) }
	arch, _, _ := strings.Cut(triple, "-")
	x86 := NamesNoMachine(triple) || arch == "x86_64" || arch == "x86_64h" || arch == "amd64"
	arm := arch == "aarch64" || arch == "arm64" || arch == "arm64e"
	apple := has("apple") || has("darwin")
	windows := has("windows") || has("win32") || has("mingw")
	switch {
	case has("x32") || has("ilp32"):
	case slices.Contains([]string{"i386", "i486", "i586", "i686"}, arch) && !windows && !apple:
		return Target{Linux, varargs.I386, F80}, nil
	case arch == "wasm32":
		return Target{Linux, varargs.Wasm32, F128}, nil
	case strings.HasPrefix(arch, "riscv32"):
		return Target{Linux, varargs.RISCV32, F128}, nil
	case x86 && windows && (has("gnu") || has("mingw")):
		return Target{Windows, varargs.Win64, F80}, nil
	case x86 && windows:
		return Target{Windows, varargs.Win64, F64}, nil
	case x86 && apple:
		return Target{Darwin, varargs.SysV, F80}, nil
	case x86:
		return Target{Linux, varargs.SysV, F80}, nil
	case arm && windows:
		return Target{Windows, varargs.CharPtr, F64}, nil
	case arm && apple:
		return Target{Darwin, varargs.CharPtr, F64}, nil
	case arm:
		return Target{Linux, varargs.AAPCS, F128}, nil
	}
	return Target{}, fmt.Errorf("cannot run code for the target %q: the targets are x86-64 and AArch64, on Linux, macOS and Windows, and i386 Linux, wasm32 and riscv32", triple)
}

// long returns the kind of C's long.
func (t Target) long() Kind {
	if t.OS == Windows || t.IsNarrow() {
		return I32
	}
	return I64
}

// IsNarrow reports whether pointers have 32 bits.
func (t Target) IsNarrow() bool { return t.ABI.IsNarrow() }

// PointerSize returns the size of a pointer, which is also that of size_t.
func (t Target) PointerSize() uint64 {
	if t.IsNarrow() {
		return 4
	}
	return 8
}

// timeSize returns the size of time_t. Only i386 keeps the one that runs out in 2038.
func (t Target) timeSize() uint64 {
	if t.ABI == varargs.I386 {
		return 4
	}
	return 8
}

// variadic describes an extra argument of a kind.
func (t Target) variadic(k Kind) varargs.Type {
	v := k.variadic()
	if k == Ptr {
		v.Size = t.PointerSize()
	}
	return v
}

// wchar returns the size of wchar_t.
func (t Target) wchar() uint64 {
	if t.OS == Windows {
		return 2
	}
	return 4
}
