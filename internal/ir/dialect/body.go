package dialect

import (
	"slices"
	"strings"

	"github.com/llir/llvm/asm/enum"

	"irlab/internal/ir"
)

// A bodyTyper rewrites one function. The blocks stay, and get new instructions.
type bodyTyper struct {
	*typer
	fn     *ir.Func
	header *ir.Func // has the new parameters, until install
	name   string
	locals map[ir.Value]ir.Value
	casts  map[*ir.Instr][]*ir.Instr // those to go before each old instruction
	made   map[castKey]*ir.Instr
}

// A castKey stands for a cast in a block. One that is there for a phi comes last, and is kept apart.
type castKey struct {
	value  ir.Value
	to     *ir.Type
	block  *ir.Block
	forPhi bool
}

func (t *typer) function(f *ir.Func) *bodyTyper {
	b := &bodyTyper{
		typer: t, fn: f, name: f.Name(),
		locals: map[ir.Value]ir.Value{}, casts: map[*ir.Instr][]*ir.Instr{}, made: map[castKey]*ir.Instr{},
	}
	if f.IsIntrinsic() {
		b.name = typedName(f)
	}
	var names []string
	for _, p := range f.Params() {
		names = append(names, p.Name())
	}
	b.header = ir.NewFunc(f.Name(), t.globals[f], names...)
	b.rewriteHeader()
	operands := map[*ir.Instr][]ir.Value{}
	for old := range f.Instrs() {
		operands[old] = make([]ir.Value, len(old.Operands()))
		b.locals[old] = b.shell(old, operands[old])
	}
	for old := range f.Instrs() {
		in := b.locals[old].(*ir.Instr)
		for i := range old.Operands() {
			operands[old][i] = b.operand(old, i, b.operandType(old, in, i))
		}
	}
	return b
}

func (b *bodyTyper) rewriteHeader() {
	f, h := b.fn, &b.header.Header
	for i, p := range f.Params() {
		b.locals[p] = b.header.Params()[i]
	}
	h.Linkage = f.Linkage
	h.GC = f.GC
	h.Attrs = b.callAttrs(f.Attrs)
	b.linkage(&h.Linkage)
	if f.Prefix != nil {
		h.Prefix = b.constant(f.Prefix)
	}
	if f.Prologue != nil {
		h.Prologue = b.constant(f.Prologue)
	}
	if f.Personality != nil {
		h.Personality = b.constantAs(f.Personality, b.typ(f.Personality.Type()))
	}
}

// shell makes the rewriting of an instruction, whose operands are filled in later.
func (b *bodyTyper) shell(old *ir.Instr, operands []ir.Value) *ir.Instr {
	in := b.like(old, b.resultType(old), operands)
	switch {
	case old.Op == ir.OpAlloca:
		in.Elem = in.Type().Elem
	case old.Flags.Has(ir.FlagMustTail) && b.fn.Sig.Variadic:
		Refuse("a musttail call that passes on variable arguments") // llir/llvm loses its dots
	case old.IsCall():
		extra := old.More()
		extra.Attrs = b.callAttrs(extra.Attrs)
		in.Elem, in.Extra = b.callType(old), &extra
	case old.Op == ir.OpAtomicRMW && (!knows(enum.AtomicOpFromString, old.More().RMW) || old.Type().IsPtr()),
		old.Ordering != ir.NotAtomic && old.Op != ir.OpFence && old.AccessType().IsVector():
		Refuse("%s on %s", strings.TrimSpace("an atomic "+old.Op.String()+" "+old.More().RMW), old.AccessType())
	case old.Op == ir.OpAtomicRMW || old.Op == ir.OpCmpXchg:
		// llir/llvm has no alignment for these, and with none it is the size.
		if in.Align != 0 && in.Align < b.Module.Layout().Size(old.AccessType()) {
			Refuse("a misaligned %s", old.Op)
		}
		in.Align = 0
	}
	return in
}

// operand rewrites operand i of old to have the wanted type, or any if that is nil.
func (b *bodyTyper) operand(old *ir.Instr, i int, want *ir.Type) ir.Value {
	switch v := old.Operand(i).(type) {
	case *ir.Block:
		return v
	case *ir.MetaValue:
		if wrapped, ok := v.Metadata.(ir.MDValue); ok {
			return &ir.MetaValue{Metadata: ir.MDValue{Value: b.constant(wrapped.Value)}}
		}
		return v
	case ir.Local:
		if typed := b.locals[v]; want == nil || typed.Type() == want {
			return typed
		}
		return b.cast(b.locals[v], want, ir.Use{User: old, Index: i})
	}
	if want == nil {
		return b.constant(old.Operand(i))
	}
	return b.constantAs(old.Operand(i), want)
}

func (b *bodyTyper) cast(v ir.Value, want *ir.Type, use ir.Use) ir.Value {
	key := castKey{v, want, use.Block(), use.User.Op == ir.OpPhi}
	before := use.User
	if key.forPhi {
		before = key.block.Last()
	}
	if before.IsPad() {
		Refuse("a cast that would come before a %s", before.Op)
	}
	if b.made[key] == nil {
		b.made[key] = ir.NewInstr(ir.OpBitCast, want, v)
		b.made[key].Loc = before.Loc
		b.casts[before] = append(b.casts[before], b.made[key])
	}
	return b.made[key]
}

// install puts the new header and instructions in the function.
func (b *bodyTyper) install() {
	for _, block := range b.fn.Blocks() {
		instrs := slices.Collect(block.Instrs())
		for _, old := range instrs {
			b.journal.Apply(ir.PlaceInstr{Instr: old})
		}
		for _, old := range instrs {
			for _, cast := range b.casts[old] {
				block.Append(cast)
			}
			block.Append(b.locals[old].(*ir.Instr))
		}
		b.journal.Apply(ir.PlaceBlock{Block: block, Func: b.header})
	}
	b.journal.Apply(ir.SwapDefinition{Func: b.fn, Other: b.header})
	if b.name == b.fn.Name() {
		return
	}
	if b.Module.Lookup(b.name) != nil { // the module declared it under two spellings
		b.journal.EraseSymbol(b.fn)
		*b.fn.Sym() = *ir.NewFunc(b.name, nil).Sym()
		return
	}
	b.journal.Apply(ir.SetSymbolName{Symbol: b.fn, Name: b.name})
}

// passLabels gives each callbr the addresses of its indirect destinations as arguments, which is
// how inline assembly knew them before LLVM 15.
func (t *typer) passLabels() {
	for f := range t.Module.Definitions() {
		for _, block := range f.Blocks() {
			old := block.Last()
			if old.Op != ir.OpCallBr {
				continue
			}
			operands := slices.Clone(old.Operands())
			params := slices.Clone(old.Elem.Fields)
			callee, ok := operands[0].(*ir.Const)
			t.at = f
			if !ok {
				Refuse("a callbr to an intrinsic")
			}
			code := *callee.Asm
			code.Constraints = strings.ReplaceAll(code.Constraints, "!i", "X")
			operands[0] = &ir.Const{Kind: ir.ConstAsm, Typ: callee.Typ, Asm: &code}
			for _, dest := range old.Operands()[len(operands)-old.More().NumIndirect:] {
				params = append(params, ir.Ptr)
				operands = slices.Insert(operands, len(params), ir.Value(&ir.Const{Kind: ir.ConstBlockAddress, Typ: ir.Ptr, Elems: []ir.Value{f, dest}}))
			}
			in := old.Clone(operands...).WithName("")
			in.Elem = ir.FuncOf(old.Type(), params, false)
			t.replace(old, in)
		}
	}
}
