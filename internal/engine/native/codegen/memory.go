package codegen

import (
	"fmt"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

// fillsContainer reports whether a scalar takes as many bytes in memory as its C type does.
func fillsContainer(t *ir.Type) bool {
	return !t.IsInt() || !isWide(t) && lower.Bytes(t) == uint64(cabi.Container(t.Bits))/8
}

func (f *function) copy(to, from value, size uint64) {
	f.eval(f.builtin("memcpy", nil, to, from, f.word(size)).x)
}

func (f *function) load(t *ir.Type, address value) value {
	var v value
	if fillsContainer(t) {
		v = f.keep(value{t, f.memory(f.ctype(t), address)})
	} else {
		v = f.keep(f.small(t, 0))
		f.copy(f.addressOf(v.x), address, lower.Bytes(t))
	}
	if t.IsInt() && t.Bits%8 != 0 {
		return f.masked(v)
	}
	return v
}

func (f *function) store(address, v value) {
	if fillsContainer(v.t) {
		f.set(f.memory(f.ctype(v.t), address), v.x)
	} else {
		f.copy(address, f.addressOf(f.keep(v).x), lower.Bytes(v.t))
	}
}

// effect does an operation on memory.
func (f *function) effect(op *lower.Op) {
	if op.Code >= lower.VAEnd {
		return
	}
	switch a := f.operands(op); op.Code {
	case lower.Load, lower.Store:
		f.access(op, a)
	case lower.Copy:
		f.eval(f.builtin([]string{"memcpy", "memmove"}[op.N], nil, a...).x)
	case lower.Fill:
		f.eval(f.builtin("memset", nil, a...).x)
	case lower.Alloca:
		f.assign(op.Dst, f.alloca(a[0], op.N))
	case lower.StackSave:
		// The library does not offer GCC's builtins for these. The clobber makes GCC use a frame pointer.
		top := f.temp(ir.Ptr)
		f.t.Call("extended_asm_add_clobber", f.asm("mov %%rsp, %0", operand{"=r", top.x}), jit.String("rsp"))
		f.assign(op.Dst, top)
	case lower.StackRestore:
		f.t.Call("extended_asm_add_clobber", f.asm("mov %0, %%rsp", operand{"r", a[0].x}), jit.String("rsp"))
	case lower.VAStart:
		f.startList(a[0])
	case lower.VACopy:
		f.copy(a[0], a[1], listSize)
	case lower.VAArg:
		f.assign(op.Dst, f.nextArgument(a[0], f.VAType(op.Instr.Type())))
	}
}

// alloca returns stack memory. The size is hidden so that GCC keeps each where it is, between its save and its restore.
func (f *function) alloca(size value, align uint64) value {
	padded := f.temp(ir.I64)
	f.asm("", operand{"=r", padded.x}, operand{"0", f.op(jit.Plus, size, f.word(max(align, 16)-16)).x})
	start := f.hide(f.keep(f.builtin("alloca", ir.Ptr, padded)))
	return f.index(start, f.op(jit.And, f.negate(f.reinterpret(start, ir.I64)), f.word(align-1)))
}

// An update is an atomicrmw or a cmpxchg whose load has been made.
type update struct {
	retry jit.Ref // the block of the load
	old   value
}

// access does a Load or a Store. The library ignores volatile on what a pointer points to, so such
// an access stands between pieces of empty assembly that GCC cannot see through.
func (f *function) access(op *lower.Op, a []value) {
	atomic := cabi.IsAtomic(op)
	fenced := atomic || op.Flags.Has(ir.FlagVolatile)
	if atomic && cabi.IsUpdate(op) && op.Code == lower.Load {
		f.update = &update{retry: f.newBlock()}
		f.jump(f.update.retry)
		f.at = f.update.retry
	}
	if fenced {
		a[0] = f.hide(a[0])
	}
	switch {
	case op.Code == lower.Load:
		v := f.keep(f.load(op.Type, a[0]))
		if fenced && !isWide(v.t) {
			f.asm("", operand{"X", v.x})
		}
		f.assign(op.Dst, v)
		if f.update != nil {
			f.update.old = v
		}
	case f.update != nil:
		f.commit(a[0], a[1])
	default:
		f.store(a[0], a[1])
		if op.Instr != nil && op.Instr.Ordering == ir.SeqCst {
			f.asm("mfence")
		} else if fenced {
			f.asm("")
		}
	}
}

// commit ends an update. If another thread has changed the memory meanwhile, it starts again.
func (f *function) commit(address, v value) {
	bits := ir.Int(lower.Bits(v.t))
	old, found := f.reinterpret(f.update.old, bits), f.temp(bits)
	f.asm(fmt.Sprintf("lock cmpxchg%c %%2, (%%1)", " bw l   q"[bits.Bits/8]),
		operand{"=a", found.x}, operand{"r", address.x}, operand{"r", f.reinterpret(v, bits).x}, operand{"0", old.x})
	done := f.newBlock()
	f.branch(f.compare(ir.IntEQ, found, old), done, f.update.retry)
	f.at, f.update = done, nil
}
