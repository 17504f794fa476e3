package prove

import (
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/library"
)

// This file has the functions of the C library that LLVM rewrites into instructions and back.

// libraryIntrinsics are the functions that are an intrinsic under another name.
var libraryIntrinsics = map[string]string{
	"fabs": "llvm.fabs", "fabsf": "llvm.fabs", "copysign": "llvm.copysign", "copysignf": "llvm.copysign",
	"floor": "llvm.floor", "floorf": "llvm.floor", "ceil": "llvm.ceil", "ceilf": "llvm.ceil",
	"trunc": "llvm.trunc", "truncf": "llvm.trunc", "round": "llvm.round", "roundf": "llvm.round",
	"abs": "llvm.abs", "labs": "llvm.abs", "llabs": "llvm.abs",
}

// mostCompared is the longest memcmp that is spelled out, in bytes.
const mostCompared = 32

// callLibrary does a call of one of those functions, and reports whether it is one.
func (r *run) callLibrary(in *ir.Instr, args []value, result *value) bool {
	known := library.Called(in)
	if known == nil {
		return false
	}
	t := in.Type()
	types := each(in.Args(), ir.Value.Type)
	name := libraryIntrinsics[known.Name]
	switch {
	case name == "llvm.abs" && t.IsInt() && types[0] == t:
		*result = r.compute(sem.New(name, t, t, ir.I1), []value{args[0], r.constant(ir.NewBool(true))})
	case name != "" && name != "llvm.abs" && t.IsFloat() && types[0] == t && types[len(types)-1] == t:
		*result = r.compute(sem.New(name, t, types...), args)
	case strings.HasPrefix(known.Name, "ffs") && t.IsInt() && types[0].IsInt():
		*result = r.firstSet(args[0], types[0], t.Bits)
	case (known.Name == "memcmp" || known.Name == "bcmp") && t.IsInt() && t.Bits > 8:
		n := args[2][0].bits.Const()
		if n == nil || !n.IsUint64() || n.Uint64() > mostCompared {
			return false
		}
		*result = r.compareBytes(known.Name, args, t.Bits)
	default:
		return false
	}
	return true
}

// compareBytes is memcmp, of whose result only the sign is fixed, or bcmp, which gives zero or not.
func (r *run) compareBytes(name string, args []value, width int) value {
	size := r.length(args[2])
	x, xIsDead := r.bulk(args[0], size, analysis.Reads)
	y, yIsDead := r.bulk(args[1], size, analysis.Reads)
	result := lane{bits: r.Uint(width, 0), poison: r.False}
	if size.IsZero() {
		return value{result}
	}
	free := r.choose(name, width, false)
	free.frozen = true
	r.inexact = true // the engine's library gives one result, whatever is chosen here
	magnitude := r.ZExt(r.Extract(free.variable, 0, width-1), width)
	positive := r.Ite(r.IsNonZero(magnitude), magnitude, r.Uint(width, 1))
	negative := r.Not(magnitude)
	for i := int(size.Const().Uint64()) - 1; i >= 0; i-- {
		a := r.use(r.peek(r.memory, r.plus(x, i), ir.I8, 1), name)[0]
		b := r.use(r.peek(r.memory, r.plus(y, i), ir.I8, 1), name)[0]
		isLess := r.Ult(a.bits, b.bits)
		if name == "bcmp" {
			isLess = r.isHuge(free.variable)
		}
		same := r.Eq(a.bits, b.bits)
		result.bits = r.Ite(same, result.bits, r.Ite(isLess, negative, positive))
		result.poison = r.Any(a.poison, b.poison, result.poison)
	}
	result.poison = r.Any(result.poison, xIsDead, yIsDead)
	return value{result}
}

// OnlyReads reports whether f is a function of the library that reads through parameter i, and keeps no copy of it.
func OnlyReads(f *ir.Func, i int) bool {
	known := library.Declared(f)
	return known != nil && i < len(known.Params) && known.Params[i] == library.Read
}

// firstSet is ffs: the place of the lowest bit that is set, counted from 1, or 0 if there is none.
func (r *run) firstSet(x value, t *ir.Type, width int) value {
	x = r.use(x, "ffs")
	place := r.Uint(width, 0)
	for i := t.Bits - 1; i >= 0; i-- {
		place = r.Ite(r.Extract(x[0].bits, i, 1), r.Int(width, int64(i+1)), place)
	}
	return value{{bits: place, poison: x[0].poison}}
}
