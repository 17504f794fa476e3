package libc

import (
	"fmt"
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

// TargetOf reads a target triple. No triple means x86-64 Linux. One that cannot be run is an error.
func TargetOf(triple string) (Target, error) {
	has := func(word string) bool { return strings.Contains(triple, word) }
	arch, _, _ := strings.Cut(triple, "-")
	x86 := triple == "" || arch == "x86_64" || arch == "x86_64h" || arch == "amd64"
	arm := arch == "aarch64" || arch == "arm64" || arch == "arm64e"
	apple, windows := has("apple") || has("darwin"), has("windows") || has("win32") || has("mingw")
	switch {
	case has("x32") || has("ilp32"):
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
	return Target{}, fmt.Errorf("cannot run code for the target %q: only x86-64 and AArch64 are supported, on Linux, macOS and Windows", triple)
}

// long returns the kind of C's long.
func (t Target) long() Kind {
	if t.OS == Windows {
		return I32
	}
	return I64
}

func (t Target) pointerSize() uint64 { return Ptr.size() }

// wchar returns the size of wchar_t.
func (t Target) wchar() uint64 {
	if t.OS == Windows {
		return 2
	}
	return 4
}
