package sil

import (
	"strconv"

	"irlab/internal/ir"
)

// A value is an IR value with its Swift type.
type value struct {
	ir  ir.Value
	typ *typ
}

// A builder fills in one function.
type builder struct {
	*lowering
	fn     *ir.Func
	typ    *typ
	scope  *ir.Node // its DISubprogram
	block  *ir.Block
	at     token // what is being lowered
	used   map[string]int
	names  map[string]value // SIL's values, or Swift's parameters and constants
	blocks map[string]*silBlock
	// observed is the property whose observer this is. There it stands for its storage.
	observed *variable
	// unfinished is self in an init, where setting its properties runs no observers.
	unfinished ir.Value

	isFragment bool
	defined    map[string]bool // every SIL value, lowered yet or not
	standIns   map[string]int  // by type: how many undefined values have been given a global
	slots      map[ir.Value]bool
}

func (l *lowering) newBuilder(f value, at token) *builder {
	b := &builder{
		lowering: l, fn: f.ir.(*ir.Func), typ: f.typ, at: at, used: map[string]int{}, names: map[string]value{},
		blocks: map[string]*silBlock{}, defined: map[string]bool{}, standIns: map[string]int{}, slots: map[ir.Value]bool{},
	}
	b.scope = l.debug.describeFunction(b.fn, f.typ, at.pos)
	return b
}

// fresh returns a name that the function does not have yet.
func (b *builder) fresh(name string) string {
	b.used[name]++
	if b.used[name] > 1 {
		return b.fresh(name + "." + strconv.Itoa(b.used[name]-1))
	}
	return name
}

// begin names the parameters and opens the entry block.
func (b *builder) begin(entry string, params []string) {
	names := make([]string, len(params))
	for i, name := range params {
		names[i] = b.fresh(name)
	}
	b.fn.SetSignature(b.fn.Sig, names...)
	b.block = b.addBlock(entry)
}

func (b *builder) addBlock(name string) *ir.Block {
	block := ir.NewBlock(b.fresh(name))
	block.Origin = b.at.pos
	b.fn.Append(block)
	return block
}

// emit appends an instruction. The name is dropped if it has no result.
func (b *builder) emit(name string, in *ir.Instr) *ir.Instr {
	if in.Type() != ir.Void {
		in.WithName(b.fresh(name))
	}
	in.Origin, in.Loc = b.at.pos, b.debug.location(b.at.pos, b.scope)
	b.block.Append(in)
	return in
}

func (b *builder) op(name string, op ir.Opcode, t *ir.Type, operands ...ir.Value) *ir.Instr {
	return b.emit(name, ir.NewInstr(op, t, operands...))
}

func (b *builder) load(name string, address value) value {
	return value{b.op(name, ir.OpLoad, address.typ.elem.ir, address.ir), address.typ.elem}
}

func (b *builder) store(v, address value) { b.op("", ir.OpStore, ir.Void, v.ir, address.ir) }

func (b *builder) alloca(name string, t *typ) value {
	in := ir.NewInstr(ir.OpAlloca, ir.Ptr)
	in.Elem = t.ir
	return value{b.emit(name, in), addressOf(t)}
}

func (b *builder) callIR(name string, callee ir.Value, signature *ir.Type, args ...ir.Value) *ir.Instr {
	in := ir.NewInstr(ir.OpCall, signature.Elem, append([]ir.Value{callee}, args...)...)
	in.Elem = signature
	return b.emit(name, in)
}

func (b *builder) callC(name string, f *ir.Func, args ...ir.Value) *ir.Instr {
	return b.callIR(name, f, f.Sig, args...)
}

func (b *builder) call(name string, callee value, args ...value) value {
	if f, ok := callee.ir.(*ir.Func); ok && len(args) != len(f.Params()) {
		b.at.failf("%s takes %d arguments, not %d", ir.Ref(f), len(f.Params()), len(args))
	}
	operands := make([]ir.Value, len(args))
	for i, arg := range args {
		operands[i] = arg.ir
	}
	call := b.callIR(name, callee.ir, callee.typ.signature(), operands...)
	if callee.typ.elem.isVoid() {
		return void()
	}
	return value{call, callee.typ.elem}
}

func void() value { return zero(tupleOf()) }

func zero(t *typ) value { return value{ir.Zero(t.ir), t} }

func (b *builder) ret(v value) {
	if v.typ.isVoid() {
		b.op("", ir.OpRet, ir.Void)
	} else {
		b.op("", ir.OpRet, ir.Void, v.ir)
	}
}

// convert gives a pointer another type. IR needs no instruction for that, but has one so that each
// step of the SIL can be seen, and stopped at.
func (b *builder) convert(name string, v value, t *typ) value {
	if v.ir.Type() != t.ir {
		b.at.failf("a value of type $%s cannot be made one of type $%s", v.typ, t)
	}
	if ir.IsConstant(v.ir) || t.ir != ir.Ptr {
		return value{v.ir, t}
	}
	return value{b.op(name, ir.OpBitCast, ir.Ptr, v.ir), t}
}

func (b *builder) extract(name string, from ir.Value, i int) ir.Value {
	in := ir.NewInstr(ir.OpExtractValue, from.Type().Fields[i], from)
	in.Extra = &ir.Extra{Indices: []uint64{uint64(i)}}
	return b.emit(name, in)
}

// aggregate builds a struct from its members. Only the last instruction gets the name itself.
func (b *builder) aggregate(name string, t *ir.Type, members ...ir.Value) ir.Value {
	var whole ir.Value = ir.Zero(t)
	for i, member := range members {
		in := ir.NewInstr(ir.OpInsertValue, t, whole, member)
		in.Extra = &ir.Extra{Indices: []uint64{uint64(i)}}
		whole = in
		if i < len(members)-1 {
			b.emit(name+".part", in)
		} else {
			b.emit(name, in)
		}
	}
	return whole
}

func (b *builder) element(name string, layout *ir.Type, base ir.Value, i int, t *typ) value {
	in := ir.NewInstr(ir.OpGEP, ir.Ptr, base, ir.NewInt(ir.I32, 0), ir.NewInt(ir.I32, int64(i)))
	in.Elem, in.Flags = layout, ir.FlagInBounds
	return value{b.emit(name, in), addressOf(t)}
}

// field returns the address of a stored property, given an object or the address of a struct.
func (b *builder) field(name string, base ir.Value, v *variable) value {
	return b.element(name, v.owner.layout, base, v.field, v.typ)
}

func (b *builder) some(name string, v value) value {
	t := optionalOf(v.typ)
	if t.isNullable() {
		return b.convert(name, v, t)
	}
	return value{b.aggregate(name, t.ir, v.ir, ir.NewBool(true)), t}
}

func (b *builder) isSome(v value) ir.Value {
	if !v.typ.isNullable() {
		return b.extract("some", v.ir, 1)
	}
	return b.compare("some", ir.IntNE, v.ir, ir.Zero(ir.Ptr))
}

func (b *builder) payload(name string, v value) value {
	if v.typ.isNullable() {
		return value{v.ir, v.typ.elem}
	}
	return value{b.extract(name, v.ir, 0), v.typ.elem}
}

func (b *builder) compare(name string, predicate ir.Predicate, x, y ir.Value) ir.Value {
	in := ir.NewInstr(ir.OpICmp, ir.I1, x, y)
	in.Pred = predicate
	return b.emit(name, in)
}

// trapIf goes on in a new block unless the condition holds.
func (b *builder) trapIf(condition ir.Value) {
	trap, rest := b.addBlock("trap"), b.addBlock("checked")
	b.op("", ir.OpBr, ir.Void, condition, trap, rest)
	b.block = trap
	b.callC("", b.libc("llvm.trap", ir.Void))
	b.op("", ir.OpUnreachable, ir.Void)
	b.block = rest
}

// withOverflow calls an intrinsic such as llvm.sadd.with.overflow.
func (b *builder) withOverflow(name, operation string, x, y ir.Value) ir.Value {
	t := x.Type()
	return b.callC(name, b.libc("llvm."+operation+".with.overflow."+t.String(), ir.StructOf(false, t, ir.I1), t, t), x, y)
}

func (b *builder) allocate(name string, size ir.Value) ir.Value {
	return b.callC(name, b.libc("calloc", ir.Ptr, ir.I64, ir.I64), ir.NewInt(ir.I64, 1), size)
}

func (b *builder) allocateObject(name string, n *nominal) value {
	return value{b.allocate(name, ir.NewInt(ir.I64, int64(b.module.Layout().Size(n.layout)))), n.typ}
}

// describe ties a variable to its value or, if v is an address, to its home.
func (b *builder) describe(name string, v value, argument int) {
	kind, t := "value", v.typ
	if t.kind == addressType {
		kind, t = "declare", t.elem
	}
	in := ir.NewInstr(ir.OpDebug, ir.Void, v.ir)
	variable := b.debug.local(name, t, argument, b.at.pos, b.scope)
	in.Extra = &ir.Extra{Debug: &ir.DebugRecord{Kind: kind, Args: []ir.Metadata{ir.MDOperand(0), variable, emptyExpression()}}}
	b.emit("", in)
}
