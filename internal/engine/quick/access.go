package quick

import (
	"math/bits"
	"slices"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// wazero checks the bounds of every access, except where the same base has passed a check with an
// offset at least as large, since the top of the innermost loop. So accesses are written as a shared
// base and an offset: the frame's address for locals, zero for globals, and for the fields of one
// object its address. The first access to the frame or the globals is preceded by a touch of the
// last byte that the function uses there, which covers all the others.

// A place is a location in linear memory: the contents of an i32 local, plus an offset.
type place struct {
	local  int
	offset uint64
}

func (p place) plus(n uint64) place { return place{p.local, p.offset + n} }

// pointer is what is known of a register that holds one.
type pointer struct {
	inFrame bool // it is the frame's address plus offset, throughout
	derived bool // it was last set to base plus offset
	base    lower.Value
	offset  uint64

	located   int // an i32 local that holds its place in linear memory
	locatedAt int // the clock when that was set
}

// coverage tells which touches are in force.
type coverage uint8

const (
	coversFrame coverage = 1 << iota
	coversGlobals
)

// frame is the stack memory of the function being translated, and how much of the globals it uses.
type frame struct {
	size, align uint64
	lastGlobal  uint64
	covered     coverage
	// These are holes in the code, for the size and the two touches.
	sizeHoles, frameHoles, globalHoles []int

	outgoing, outgoingSize uint64 // where calls put their variadic arguments
}

const (
	// framePadding stands for the machine stack that a call uses, so that ours overflows first.
	framePadding = 160
	// maxFold is the largest constant that is moved from a pointer to the offset of an access.
	maxFold = 4096
	// maxInline is the longest copy or fill that is spelled out.
	maxInline = 64
)

// reserve adds bytes to the frame and returns their offset.
func (t *translator) reserve(size, align uint64) uint64 {
	offset := ir.AlignUp(t.size, max(align, 1))
	t.size = min(offset+max(size, 1), maxStack+1)
	t.align = max(t.align, align)
	return offset
}

// enter emits the prologue.
func (t *translator) enter() {
	t.align = 16
	for _, l := range t.fn.Locals {
		t.regs[l.Reg].pointer = pointer{inFrame: true, offset: t.reserve(l.Size, l.Align)}
	}
	byValue := false
	for _, param := range t.fn.Sig.Params {
		byValue = byValue || param.ByVal != nil
		t.align = max(t.align, param.Align)
	}
	if hasMemory := byValue || len(t.fn.Locals) > 0; hasMemory || t.calls {
		t.sites = append(t.sites, site{fn: t.fn, op: &t.fn.Blocks[0].Ops[0], overflow: true})
		t.code.with(opLocalGet, stackLocal)
		t.code.op(opI32Const)
		t.sizeHoles = append(t.sizeHoles, t.code.hole())
		t.code.op(opSub)
		if t.align > 16 {
			t.apply(opAnd, i32, -min(t.align, maxStack))
		}
		t.code.with(opLocalTee, stackLocal)
		t.code.with(opLocalSet, t.frameLocal)
		if hasMemory {
			t.inFrame(0) // traps if the stack has run past the start of memory, which tick also notices
		}
	}
	if t.fn.Sig.Variadic {
		t.code.with(opGlobalGet, areaGlobal)
		t.code.with(opLocalSet, t.areaLocal)
	}
	t.mark(&t.fn.Blocks[0].Ops[0])
	regs := t.fn.Params
	for _, param := range t.fn.Sig.Params {
		if param.ByVal != nil {
			offset := t.reserve(param.Size, param.Align)
			t.copyBytes(t.inFrame(offset), t.locate(lower.Value{Reg: regs[0], Type: ir.Ptr}), param.Size)
			t.pushFramePointer(offset)
			t.pop(regs[0])
		}
		regs = regs[len(param.Parts):]
	}
}

func (t *translator) finishFrame() {
	size := ir.AlignUp(t.size, 16)
	if t.calls {
		size += framePadding
	}
	for _, fill := range []struct {
		holes []int
		value uint64
	}{{t.sizeHoles, size}, {t.frameHoles, max(t.size, 1) - 1}, {t.globalHoles, t.lastGlobal}} {
		for _, hole := range fill.holes {
			t.code.patch(hole, fill.value)
		}
	}
}

// touch reads a byte at an offset that is filled in later, unless such a touch is in force.
func (t *translator) touch(what coverage, local int, holes *[]int) {
	if t.covered&what == 0 {
		load, _ := accessOps(i32, 1)
		t.code.with(opLocalGet, local)
		t.code.op(load, 0)
		*holes = append(*holes, t.code.hole())
		t.code.op(opDrop)
		t.covered |= what
	}
}

func (t *translator) inFrame(offset uint64) place {
	t.touch(coversFrame, t.frameLocal, &t.frameHoles)
	return place{t.frameLocal, offset}
}

// inGlobals returns the place of a constant pointer into memory that already exists.
func (t *translator) inGlobals(p uint64) place {
	t.touch(coversGlobals, t.zeroLocal, &t.globalHoles)
	t.lastGlobal = max(t.lastGlobal, min(p-nullSize+maxInline, t.m.memory.size()-1))
	return place{t.zeroLocal, p - nullSize}
}

func (t *translator) pushFramePointer(offset uint64) {
	t.code.with(opLocalGet, t.frameLocal)
	t.apply(opAdd, i32, offset+nullSize)
	t.code.op(opExtendU)
}

// index emits an Index, and remembers one that adds a small constant. It computes the result twice,
// as a pointer and as an address in linear memory, and wazero drops whichever is not used.
func (t *translator) index(op *lower.Op) {
	base, by := op.Args[0], op.Args[1]
	if by.Kind != lower.Constant {
		t.setTwin(op.Dst, func() {
			t.pushAddress(base, 0)
			t.pushScaled(op, i32)
			t.code.op(opAdd)
		})
		t.push(base)
		t.pushScaled(op, i64)
		t.code.op(sized(opAdd, i64))
		t.pop(op.Dst)
		return
	}
	spare := 64 - lower.Bits(by.Type)
	added := uint64(int64(by.Bits<<spare)>>spare) * op.N
	root, offset := t.baseAndOffset(base)
	offset += added
	if offset >= maxFold {
		t.setTwin(op.Dst, func() { t.pushAddress(base, added) })
	}
	t.push(base)
	t.apply(opAdd, i64, added)
	t.pop(op.Dst)
	if offset < maxFold && (root.Kind != lower.InReg || root.Reg != op.Dst) {
		reg := &t.regs[op.Dst]
		reg.derived = true
		reg.base = root
		reg.offset = offset
	}
}

// setTwin gives a register the twin that compute pushes, unless something else sets that register too.
func (t *translator) setTwin(r lower.Reg, compute func()) {
	if t.regs[r].sets != 1 || t.fn.Regs[r].Variable {
		return
	}
	compute()
	t.regs[r].twin = t.newLocal(i32)
	t.code.with(opLocalSet, t.regs[r].twin)
}

// pushScaled pushes what an Index adds to its pointer.
func (t *translator) pushScaled(op *lower.Op, vt valType) {
	if by := op.Args[1]; vt == i32 && by.Kind == lower.InReg && t.regs[by.Reg].twin != 0 {
		t.code.with(opLocalGet, t.regs[by.Reg].twin)
	} else {
		t.pushInt(by, true, vt)
	}
	if bits.OnesCount64(op.N) != 1 || op.N >= 1<<32 {
		t.apply(opMul, vt, op.N)
	} else if op.N > 1 {
		t.apply(opShl, vt, uint64(bits.TrailingZeros64(op.N)))
	}
}

// pushAddress pushes the address in linear memory that a pointer stands for, plus a constant.
func (t *translator) pushAddress(v lower.Value, plus uint64) {
	v, offset := t.baseAndOffset(v)
	offset += plus
	reg := &register{}
	if v.Kind == lower.InReg {
		reg = &t.regs[v.Reg]
	}
	switch {
	case v.Kind == lower.Address:
		t.code.constant(i32, t.m.address(v.Symbol)+v.Bits+offset-nullSize)
		return
	case reg.inFrame:
		t.code.with(opLocalGet, t.frameLocal)
		offset += reg.offset
	case reg.twin != 0:
		t.code.with(opLocalGet, reg.twin)
	default:
		t.pushInt(v, false, i32)
		offset -= nullSize
	}
	if offset != 0 {
		t.apply(opAdd, i32, offset)
	}
}

// baseAndOffset returns a pointer as another plus a small offset, where it can. That holds wherever the
// pointer is used if both are in SSA form, and otherwise until the block ends or either is set.
func (t *translator) baseAndOffset(v lower.Value) (lower.Value, uint64) {
	if v.Kind != lower.InReg || !t.regs[v.Reg].derived {
		return v, 0
	}
	reg := &t.regs[v.Reg]
	changing := t.fn.Regs[v.Reg].Variable
	if reg.base.Kind == lower.InReg {
		if t.regs[reg.base.Reg].written > reg.written {
			return v, 0
		}
		changing = changing || t.fn.Regs[reg.base.Reg].Variable
	}
	if changing && reg.written < t.began {
		return v, 0
	}
	return reg.base, reg.offset
}

// locate returns the place that a pointer points to.
func (t *translator) locate(v lower.Value) place {
	v, offset := t.baseAndOffset(v)
	if v.Kind == lower.Address {
		if p := t.m.address(v.Symbol) + v.Bits + offset; p-nullSize < t.m.memory.size() {
			return t.inGlobals(p)
		}
	}
	reg := &register{}
	if v.Kind == lower.InReg {
		reg = &t.regs[v.Reg]
		if reg.inFrame {
			return t.inFrame(reg.offset + offset)
		}
	}
	if reg.located == 0 || reg.locatedAt < max(t.began, reg.written) {
		reg.locatedAt = t.clock
		t.checks++
		if reg.twin != 0 {
			reg.located = reg.twin
			return place{reg.twin, offset}
		}
		if reg.located == 0 {
			reg.located = t.newLocal(i32)
		}
		t.pushAddress(v, 0)
		t.code.with(opLocalSet, reg.located)
	}
	return place{reg.located, offset}
}

// piece returns the size of the first access by which n bytes are moved.
func piece(n uint64) uint64 { return min(8, uint64(1)<<(bits.Len64(n)-1)) }

func (t *translator) access(op opcode, p place) {
	t.code.op(op, 0)
	t.code.uint(int(p.offset))
}

// loadWord pushes up to eight bytes.
func (t *translator) loadWord(p place, vt valType, n uint64) {
	first := piece(n)
	load, _ := accessOps(vt, first)
	t.code.with(opLocalGet, p.local)
	t.access(load, p)
	if first < n {
		t.loadWord(p.plus(first), vt, n-first)
		t.apply(opShl, vt, 8*first)
		t.code.op(sized(opOr, vt))
	}
}

// storeWord stores up to eight bytes of what value pushes.
func (t *translator) storeWord(p place, vt valType, n uint64, value func()) {
	for done := uint64(0); done < n; done += piece(n - done) {
		_, store := accessOps(vt, piece(n-done))
		t.code.with(opLocalGet, p.local)
		value()
		if done > 0 {
			t.apply(opShrU, vt, 8*done)
		}
		t.access(store, p.plus(done))
	}
}

func (t *translator) load(p place, typ *ir.Type) {
	for i := range lower.Words(typ) {
		t.loadWord(p.plus(8*uint64(i)), wasmType(typ), min(8, lower.Bytes(typ)-8*uint64(i)))
		if lower.Bits(typ)%8 != 0 {
			t.clean(typ, i)
		}
	}
}

func (t *translator) store(p place, v lower.Value) {
	for i := range lower.Words(v.Type) {
		t.storeWord(p.plus(8*uint64(i)), wasmType(v.Type), min(8, lower.Bytes(v.Type)-8*uint64(i)), func() { t.pushWord(v, i) })
	}
}

func (t *translator) pushPlace(p place) {
	t.code.with(opLocalGet, p.local)
	t.apply(opAdd, i32, p.offset)
}

// copyBytes copies a constant number of bytes, which may overlap.
func (t *translator) copyBytes(dst, src place, n uint64) {
	if n > maxInline {
		t.pushPlace(dst)
		t.pushPlace(src)
		t.code.constant(i32, min(n, 1<<32-1))
		t.code.op(opMisc, miscCopy, 0, 0)
		return
	}
	// All the loads come first and the stores follow in reverse, so the last bytes are stored first.
	var offsets []uint64
	for done := uint64(0); done < n; done += piece(n - done) {
		offsets = append(offsets, done)
		t.code.with(opLocalGet, dst.local)
		t.loadWord(src.plus(done), i64, piece(n-done))
	}
	for _, offset := range slices.Backward(offsets) {
		_, store := accessOps(i64, piece(n-offset))
		t.access(store, dst.plus(offset))
	}
}

func isShort(n lower.Value) bool { return n.Kind == lower.Constant && n.Bits <= maxInline }

func (t *translator) copy(dst, src, n lower.Value) {
	to, from := t.locate(dst), t.locate(src)
	if isShort(n) {
		t.copyBytes(to, from, n.Bits)
		return
	}
	t.bulk(to, func() { t.pushPlace(from) }, n, miscCopy, 0, 0)
}

func (t *translator) fill(dst, value, n lower.Value) {
	to := t.locate(dst)
	if !isShort(n) {
		t.bulk(to, func() { t.push(value) }, n, miscFill, 0)
		return
	}
	for done := uint64(0); done < n.Bits; done += 8 {
		t.storeWord(to.plus(done), i64, min(8, n.Bits-done), func() {
			if value.Kind == lower.Constant {
				t.code.constant(i64, value.Bits*0x0101010101010101)
				return
			}
			t.pushInt(value, false, i64)
			t.apply(opMul, i64, 0x0101010101010101)
		})
	}
}

// bulk emits memory.copy or memory.fill. With no bytes to move, the pointers may be null.
func (t *translator) bulk(dst place, source func(), n lower.Value, op ...opcode) {
	t.push(n)
	t.apply(opNe, i64, 0)
	t.open(opIf)
	t.pushPlace(dst)
	source()
	t.pushSize(n)
	t.code.op(opMisc)
	t.code.op(op...)
	if t.m.maxSteps == 0 { // long moves bring the next check for an interruption closer
		t.code.with(opGlobalGet, fuelGlobal)
		t.push(n)
		t.apply(opShrU, i64, 8)
		t.code.op(sized(opSub, i64))
		t.code.with(opGlobalSet, fuelGlobal)
	}
	t.close()
}

// pushSize pushes an i64 as an i32, or else a size larger than any memory.
func (t *translator) pushSize(n lower.Value) {
	t.pushInt(n, false, i32)
	t.code.constant(i32, 1<<32-1)
	t.push(n)
	t.apply(opLtU, i64, 1<<32)
	t.code.op(opSelect)
}

func (t *translator) alloca(op *lower.Op) {
	t.sites[len(t.sites)-1].overflow = true
	t.pushSize(op.Args[0])
	t.code.with(opLocalGet, stackLocal)
	t.code.op(opGtU)
	t.code.with(opLocalGet, stackLocal)
	t.apply(opLtS, i32, 0)
	t.code.op(opOr)
	t.open(opIf)
	t.code.op(opUnreachable)
	t.close()
	t.code.with(opLocalGet, stackLocal)
	t.pushInt(op.Args[0], false, i32)
	t.code.op(opSub)
	t.apply(opAnd, i32, -max(op.N, 16))
	t.code.with(opLocalTee, stackLocal)
	t.apply(opAdd, i32, nullSize)
	t.code.op(opExtendU)
	t.pop(op.Dst)
}
