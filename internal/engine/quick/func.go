package quick

import (
	"slices"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// A translator turns one lowered function into WebAssembly.
//
// Every register is a local. An integer lies zero-extended in an i32 or i64, a pointer in an i64, a
// half or bfloat as bits in an i32, and anything wider in several i64s. The first parameter of every
// function is the stack pointer.
type translator struct {
	body
	m              *machine
	fn             *lower.Func
	regs           []register
	params         int
	depth          int  // of open blocks
	calls          bool // whether it calls other code of the program
	clock          int  // counts the blocks and writes so far
	began          int  // the clock when this block began
	held           heldValue
	checks, weight int // see weigh

	frameLocal, zeroLocal, labelLocal, areaLocal int

	frame
}

const stackLocal = 0

type register struct {
	local int // the first of its locals, or 0 if it has none yet
	// twin, if not 0, is an i32 local with a pointer's address in linear memory, or an integer's low half.
	twin       int
	uses, sets int
	written    int // the clock at the last write
	pointer
}

// heldValue remembers that the code ends by setting a register that is used only once.
// If that use comes next, the value can stay on the operand stack.
type heldValue struct {
	reg        lower.Reg
	start, end int
}

func isWide(t *ir.Type) bool { return lower.Bits(t) > 64 }

func isNativeFloat(t *ir.Type) bool { return t == ir.Float || t == ir.Double }

// wasmType returns the type of the locals that hold a scalar.
func wasmType(t *ir.Type) valType {
	switch {
	case t == ir.Float:
		return f32
	case t == ir.Double:
		return f64
	case lower.Bits(t) <= 32:
		return i32
	}
	return i64
}

func wasmTypes(parts []lower.Part) (types []valType) {
	for _, part := range parts {
		types = append(types, slices.Repeat([]valType{wasmType(part.Type)}, lower.Words(part.Type))...)
	}
	return types
}

func fixedParts(sig *lower.Signature) (parts []lower.Part) {
	for _, param := range sig.Params[:sig.Fixed] {
		parts = append(parts, param.Parts...)
	}
	return parts
}

// typeOf returns the type of a function, or of a call without its extra arguments.
func typeOf(sig *lower.Signature) funcType {
	return funcType{string(append([]valType{i32}, wasmTypes(fixedParts(sig))...)), string(wasmTypes(sig.Results))}
}

func (m *machine) translate(f *lower.Func) body {
	t := &translator{m: m, fn: f, regs: make([]register, len(f.Regs)), params: 1}
	for _, r := range f.Params {
		t.regs[r].local = t.params
		t.params += lower.Words(f.Regs[r].Type)
	}
	t.frameLocal = t.newLocal(i32)
	t.zeroLocal = t.newLocal(i32)
	t.labelLocal = t.newLocal(i32)
	t.areaLocal = t.newLocal(i32)
	t.survey()
	t.beginBlock()
	whole := func() {
		t.enter()
		t.region(nil, structure(f))
	}
	if t.calls { // recursion can run as long as any loop
		t.ticking(t.open(opLoop), &f.Blocks[0].Ops[0], whole)
		t.close()
	} else {
		whole()
	}
	t.code.op(opUnreachable, opEnd)
	t.finishFrame()
	return t.body
}

// survey counts how often each register is used and set, sees whether the function calls any other, and refuses values that are too large.
func (t *translator) survey() {
	limit := func(words int) {
		if words > maxWords {
			panic(errTooLarge(t.fn, "uses values that are too large"))
		}
	}
	limit(max(t.params, len(wasmTypes(t.fn.Sig.Results))))
	for _, r := range t.fn.Regs {
		limit(lower.Words(r.Type))
	}
	set := func(r lower.Reg) {
		if r != lower.NoReg {
			t.regs[r].sets++
		}
	}
	use := func(values ...lower.Value) {
		for _, v := range values {
			limit(lower.Words(v.Type))
			if v.Kind == lower.InReg {
				t.regs[v.Reg].uses++
			}
		}
	}
	for _, b := range t.fn.Blocks {
		for i := range b.Ops {
			op := &b.Ops[i]
			use(op.Args...)
			set(op.Dst)
			if op.Call != nil {
				for _, r := range op.Call.Results {
					set(r)
				}
				use(op.Call.Callee)
				limit(max(len(op.Args), len(op.Call.Results)))
				callee := t.directCallee(op)
				t.calls = t.calls || callee == nil || callee.Defined
			}
		}
		for _, e := range b.Edges {
			for i := range e.Moves {
				use(e.Moves[i].Args...)
				set(e.Moves[i].Dst)
			}
		}
	}
}

func (t *translator) newLocal(vt valType) int {
	t.locals = append(t.locals, vt)
	return t.params + len(t.locals) - 1
}

func (t *translator) local(r lower.Reg) int {
	reg := &t.regs[r]
	if reg.local == 0 {
		reg.local = t.params + len(t.locals)
		for range lower.Words(t.fn.Regs[r].Type) {
			t.newLocal(wasmType(t.fn.Regs[r].Type))
		}
	}
	return reg.local
}

// beginBlock forgets what holds only along straight code. A block that is only fallen into continues the one before.
func (t *translator) beginBlock() {
	t.clock++
	t.began, t.held = t.clock, heldValue{}
}

// mark says that the code from here on belongs to op.
func (t *translator) mark(op *lower.Op) {
	t.sites = append(t.sites, site{offset: len(t.code), fn: t.fn, op: op})
}

// push puts a scalar on the operand stack, lowest word first.
func (t *translator) push(v lower.Value) {
	for i := range lower.Words(v.Type) {
		t.pushWord(v, i)
	}
}

func (t *translator) pushAll(values []lower.Value) {
	for _, v := range values {
		t.push(v)
	}
}

func (t *translator) pushWord(v lower.Value, i int) {
	switch v.Kind {
	case lower.InReg:
		if reg := &t.regs[v.Reg]; reg.inFrame {
			t.pushFramePointer(reg.offset)
		} else {
			t.code.with(opLocalGet, t.local(v.Reg)+i)
		}
	case lower.Address:
		t.code.constant(i64, t.m.address(v.Symbol)+v.Bits)
	case lower.Constant:
		t.code.constant(wasmType(v.Type), v.Word(i))
	default:
		t.code.constant(wasmType(v.Type), 0)
	}
}

// pushOnce is push for an operand that the operation reads only this once.
func (t *translator) pushOnce(v lower.Value) {
	if h := t.held; v.Kind == lower.InReg && h.reg == v.Reg && h.end == len(t.code) && h.end > 0 {
		t.code, t.held = t.code[:h.start], heldValue{}
		for i := len(t.sites) - 1; i >= 0 && t.sites[i].offset > h.start; i-- {
			t.sites[i].offset = h.start
		}
		return
	}
	t.push(v)
}

// pop sets a register from the operand stack.
func (t *translator) pop(r lower.Reg) {
	start, words := len(t.code), lower.Words(t.fn.Regs[r].Type)
	for i := words - 1; i >= 0; i-- {
		t.code.with(opLocalSet, t.local(r)+i)
	}
	t.clock++
	reg := &t.regs[r]
	reg.written, reg.derived = t.clock, false
	if reg.uses == 1 && words == 1 && !t.fn.Regs[r].Variable && t.fn.Regs[r].Type != ir.Ptr {
		t.held = heldValue{r, start, len(t.code)}
	}
}

// apply applies an instruction to the top of the stack and a constant.
func (t *translator) apply(op opcode, vt valType, operand uint64) {
	t.code.constant(vt, operand)
	t.code.op(sized(op, vt))
}

// resize converts the top of the stack between i32 and i64, with zeros.
func (t *translator) resize(from, to valType) {
	if from == i64 && to == i32 {
		t.code.op(opWrap)
	} else if from == i32 && to == i64 {
		t.code.op(opExtendU)
	}
}

// reinterpret gives the bits on top of the stack another type, cutting or extending them with zeros.
func (t *translator) reinterpret(from, to valType) {
	switch {
	case from == to:
	case from == f32:
		t.code.op(opBitsOfF32)
		t.reinterpret(i32, to)
	case from == f64:
		t.code.op(opBitsOfF64)
		t.reinterpret(i64, to)
	case to == f32:
		t.resize(from, i32)
		t.code.op(opF32OfBits)
	case to == f64:
		t.resize(from, i64)
		t.code.op(opF64OfBits)
	default:
		t.resize(from, to)
	}
}

// clean clears the bits that word i of a scalar does not use.
func (t *translator) clean(typ *ir.Type, i int) {
	if vt, mask := wasmType(typ), lower.WordMask(typ, i); mask != 1<<64-1 && (vt == i64 || mask != 1<<32-1) {
		t.apply(opAnd, vt, mask)
	}
}

// signExtend spreads the sign of a narrow integer through the rest of its i32 or i64.
func (t *translator) signExtend(typ *ir.Type) {
	switch vt, width := wasmType(typ), lower.Bits(typ); width {
	case 32, 64:
	case 8:
		t.code.op(opExtend8S)
	case 16:
		t.code.op(opExtend16S)
	default:
		spare := uint64(-width & 31)
		t.apply(opShl, vt, spare)
		t.apply(opShrS, vt, spare)
	}
}

// pushInt pushes a narrow integer, extended by its sign or by zeros to the type to.
func (t *translator) pushInt(v lower.Value, signed bool, to valType) {
	t.push(v)
	t.extend(v.Type, signed, to)
}

func (t *translator) extend(from *ir.Type, signed bool, to valType) {
	if signed {
		t.signExtend(from)
	}
	if signed && wasmType(from) == i32 && to == i64 {
		t.code.op(opExtendS)
	} else {
		t.resize(wasmType(from), to)
	}
}

// op translates an operation that is not a terminator.
func (t *translator) op(op *lower.Op) {
	if op.Code.IsPure() {
		t.pure(op)
		return
	}
	t.mark(op)
	switch op.Code {
	case lower.Load:
		t.load(t.locate(op.Args[0]), op.Type)
		t.pop(op.Dst)
	case lower.Store:
		t.store(t.locate(op.Args[0]), op.Args[1])
	case lower.Copy:
		t.copy(op.Args[0], op.Args[1], op.Args[2])
	case lower.Fill:
		t.fill(op.Args[0], op.Args[1], op.Args[2])
	case lower.Alloca:
		t.alloca(op)
	case lower.StackSave:
		t.code.with(opLocalGet, stackLocal)
		t.code.op(opExtendU)
		t.pop(op.Dst)
	case lower.StackRestore:
		t.pushInt(op.Args[0], false, i32)
		t.code.with(opLocalSet, stackLocal)
	case lower.Call:
		t.call(op)
	case lower.VAStart:
		t.copyBytes(t.locate(op.Args[0]), place{t.areaLocal, 0}, t.m.prog.Target.ABI.ListSize())
	case lower.VACopy:
		t.copyBytes(t.locate(op.Args[0]), t.locate(op.Args[1]), t.m.prog.Target.ABI.ListSize())
	case lower.VAArg:
		t.vaArg(op)
	case lower.Unset: // so that no old value is kept alive
		t.push(lower.Const(op.Type, 0))
		t.pop(op.Dst)
	}
}
