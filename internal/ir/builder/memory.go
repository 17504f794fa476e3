package builder

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

func memoryCalls() map[string]function {
	gep := func(params string, flags ir.Flags, index *ir.Type) function {
		return function{params + ", name?", func(c *call) term { return c.gep(flags, index) }}
	}
	globalString := function{"text, name?, addrspace?, module?, terminated?", (*call).createGlobalString}
	calls := map[string]function{
		"CreateAlloca":          {"type, addrspace?, count?, name?", (*call).alloca},
		"CreateLoad":            {"type?, address, volatile?, name?", func(c *call) term { return c.load(false) }},
		"CreateAlignedLoad":     {"type, address, align, volatile?, name?", func(c *call) term { return c.load(true) }},
		"CreateStore":           {"value, address, volatile?", func(c *call) term { return c.store(false) }},
		"CreateAlignedStore":    {"value, address, align, volatile?", func(c *call) term { return c.store(true) }},
		"CreateGEP":             {"type, address, index..., name?, nowrap?", func(c *call) term { return c.gep(c.noWrapFlags(), nil) }},
		"CreateInBoundsGEP":     gep("type, address, index...", ir.FlagInBounds, nil),
		"CreateStructGEP":       {"type, address, field, name?", (*call).structGEP},
		"CreatePtrAdd":          {"address, bytes, name?, nowrap?", func(c *call) term { return c.ptrAdd(c.noWrapFlags()) }},
		"CreateInBoundsPtrAdd":  {"address, bytes, name?", func(c *call) term { return c.ptrAdd(ir.FlagInBounds) }},
		"CreateGlobalString":    globalString,
		"CreateGlobalStringPtr": globalString,
		"CreateMemCpy":          {"to, align, from, align, size, volatile?", func(c *call) term { return c.transfer("llvm.memcpy") }},
		"CreateMemMove":         {"to, align, from, align, size, volatile?", func(c *call) term { return c.transfer("llvm.memmove") }},
		"CreateMemSet":          {"to, byte, size, align, volatile?", (*call).memset},
		"CreateFence":           {"ordering, scope?", (*call).fence},
		"CreateAtomicCmpXchg":   {"address, expected, new, align?, success, failure, scope?, name?", (*call).cmpXchg},
		"CreateAtomicRMW":       {"operation, address, value, align?, ordering, scope?, name?", (*call).atomicRMW},
		"CreateVAArg":           {"list, type, name?", (*call).vaArg},
	}
	for suffix, index := range map[string]*ir.Type{"_32": ir.I32, "_64": ir.I64} {
		for infix, flags := range map[string]ir.Flags{"": 0, "InBounds": ir.FlagInBounds} {
			calls["CreateConst"+infix+"GEP1"+suffix] = gep("type, address, index", flags, index)
			calls["CreateConst"+infix+"GEP2"+suffix] = gep("type, address, index, index", flags, index)
		}
	}
	return calls
}

// align reads an alignment in bytes. MaybeAlign() and its like give 0.
func (c *call) align(t term) uint64 {
	if t.kind == termNothing || t.text() == "std::nullopt" || t.text() == "{}" {
		return 0
	}
	n := c.number(t)
	if n&(n-1) != 0 || n > 1<<32 {
		refuse(t.errorf("an alignment is a power of two, up to 2^32"))
	}
	return n
}

func (c *call) alloca() term {
	if len(c.args) == 3 {
		if c.number(c.args[1]) != 0 {
			refuse(c.args[1].errorf("this is an address space, and the builder makes stack slots only in 0").WithHint("write the alloca as IR"))
		}
		c.args = slices.Delete(c.args, 1, 2)
	}
	in := ir.NewInstr(ir.OpAlloca, ir.Ptr)
	if len(c.args) > 1 && !c.args[1].isNull() {
		in = ir.NewInstr(ir.OpAlloca, ir.Ptr, c.operand(1))
	}
	in.Elem = c.sizedType(c.args[0])
	in.Align = preferredAlign(c.module(), in.Elem)
	return c.emit(in, c.args[1:]...)
}

// preferredAlign returns the alignment that a data layout prefers for a variable, which can be more than the ABI asks.
func preferredAlign(m *ir.Module, t *ir.Type) uint64 {
	for t.Kind == ir.ArrayKind {
		t = t.Elem
	}
	align := m.Layout().Align(t)
	var prefix string // of the item that speaks of t
	switch {
	case t.Kind == ir.StructKind:
		prefix = "a:"
	case t.IsInt():
		prefix = "i" + strconv.Itoa(t.Bits) + ":"
	case t.IsFloat():
		prefix = "f" + strconv.Itoa(t.Bits) + ":"
	default:
		return align
	}
	const defaults = "a:0:64-i64:32:64-f64:64:64-"
	preferred := align
	for item := range strings.SplitSeq(defaults+m.DataLayout, "-") {
		if strings.HasPrefix(item, prefix) {
			bits, _ := strconv.ParseUint(item[strings.LastIndexByte(item, ':')+1:], 10, 16)
			preferred = bits / 8
		}
	}
	return max(align, preferred)
}

// access finishes a load or store with what follows its address.
func (c *call) access(in *ir.Instr, aligned bool, rest []term) *ir.Instr {
	if aligned {
		in.Align, rest = c.align(rest[0]), rest[1:]
	}
	if in.Align == 0 && in.AccessType().IsSized() {
		in.Align = c.module().Layout().Align(in.AccessType())
	}
	if len(rest) > 0 && rest[0].boolean() {
		in.Flags = ir.FlagVolatile
	}
	return in
}

func (c *call) load(aligned bool) term {
	args := c.args
	var t *ir.Type
	if len(args) > 1 && c.isType(args[1]) && !c.isType(args[0]) {
		refuse(args[0].errorf("the type comes first, and then the address").WithHint("write %s(%s, %s)", c.callee, args[1].text(), args[0].text()))
	}
	if aligned || len(args) > 1 && !args[1].isBool() {
		t, args = c.sizedType(args[0]), args[1:]
	}
	address := c.pointer(args[0])
	if t == nil {
		t = storedType(address)
		if t == nil {
			refuse(args[0].errorf("a ptr does not say what it points to, so this load needs a type").
				WithHint("write CreateLoad(TYPE, %s)", args[0].text()))
		}
	}
	return c.emit(c.access(ir.NewInstr(ir.OpLoad, t, address), aligned, args[1:]), args[0])
}

func (c *call) store(aligned bool) term {
	if t := c.typeOf(c.args[0]); t != nil && t.IsPtr() {
		if to := c.typeOf(c.args[1]); to == nil && !c.args[1].isNull() || to != nil && !to.IsPtr() {
			refuse(c.args[1].errorf("the address must be ptr, and %s is not", c.args[1].text()).
				WithHint("the value comes first: CreateStore(%s, %s)", c.args[1].text(), c.args[0].text()))
		}
	}
	address := c.pointer(c.args[1])
	in := ir.NewInstr(ir.OpStore, ir.Void, c.stored(c.args[0], address), address)
	return c.emit(c.access(in, aligned, c.args[2:]), c.args...)
}

// stored reads a value that goes to an address. A literal has the type that the address was made
// for; if that is unknown, how many bytes an integer is to fill is not guessed.
func (c *call) stored(t term, address ir.Value) ir.Value {
	want := c.typeOf(t)
	if want == nil {
		want = storedType(address)
	}
	if want == nil {
		want = c.defaultType(t)
		if want.IsInt() && want != ir.I1 {
			refuse(t.errorf("a ptr does not say what it points to, so nothing here says what type %s has", t.text()).
				WithHint("put the type before it, as in `%s %s`", want, t.text()))
		}
	}
	return c.value(t, want, "the value stored in "+asm.Operand(address))
}

// gep makes a getelementptr. A literal index is an i32 for a field, and otherwise of type index or, if that is nil, i64.
func (c *call) gep(flags ir.Flags, index *ir.Type) term {
	if first := c.args[0]; first.kind == termValue || first.kind == termName && c.lookup(first) != nil && c.namedType(first) == nil {
		refuse(c.args[0].errorf("%s takes the type that it steps over first", c.callee).WithHint("write %s(TYPE, %s, ...)", c.callee, c.args[0].text()))
	}
	if index == nil {
		index = ir.I64
	}
	elem := c.sizedType(c.args[0])
	terms := append([]term{c.args[1]}, flatten(c.args[2:])...)
	operands := []ir.Value{c.pointer(terms[0])}
	within := elem
	for i, t := range terms[1:] {
		var want *ir.Type
		if i > 0 && within.Kind == ir.StructKind {
			want = ir.I32
		} else if t.kind == termLiteral {
			want = index
		}
		v := c.value(t, want, "the index")
		operands = append(operands, v)
		if i > 0 {
			within = stepInto(within, v, t)
		}
	}
	return c.emitGEP(elem, flags, operands, terms)
}

// The bits of LLVM's GEPNoWrapFlags.
const (
	gepInBounds = 1
	gepNUSW     = 2
	gepNUW      = 4
)

// noWrapFlags reads what may follow the name of a getelementptr. Before LLVM 19 that was true for inbounds.
func (c *call) noWrapFlags() ir.Flags {
	if len(c.after) == 0 || c.after[0].isBool() {
		return c.optionFlags(ir.FlagInBounds)
	}
	bits := c.number(c.after[0])
	flags := withFlag(0, ir.FlagNUW, bits&gepNUW != 0)
	if bits&gepInBounds != 0 { // which implies nusw
		return flags | ir.FlagInBounds
	}
	return withFlag(flags, ir.FlagNUSW, bits&gepNUSW != 0)
}

func (c *call) createGlobalString() term {
	text := c.args[0].cString()
	if len(c.after) < 3 || c.after[2].boolean() {
		text += "\x00"
	}
	addrSpace := 0
	if len(c.after) > 0 {
		c.args = c.after[:1]
		addrSpace = c.pointerType().typ.AddrSpace
	}
	return valueTerm(c.globalBytes(text, c.name, addrSpace))
}

func stepInto(t *ir.Type, index ir.Value, at term) *ir.Type {
	member, _ := ir.StepInto(t, index)
	switch {
	case member != nil:
	case t.Kind != ir.StructKind:
		refuse(at.errorf("this index is one too many: %s has no members", t))
	case !ir.IsConstant(index):
		refuse(at.errorf("a field of %s must be chosen by a constant", t))
	default:
		refuse(at.errorf("%s has %d fields, numbered from 0, so none is %s", t, len(t.Fields), at.text()))
	}
	return member
}

func (c *call) emitGEP(elem *ir.Type, flags ir.Flags, operands []ir.Value, terms []term) term {
	in := ir.NewInstr(ir.OpGEP, ir.GEPType(operands), operands...)
	in.Elem, in.Flags = elem, flags
	return c.emit(in, terms...)
}

func (c *call) structGEP() term {
	c.args = slices.Insert(c.args, 2, valueTerm(ir.NewInt(ir.I32, 0)))
	return c.gep(ir.FlagInBounds|ir.FlagNUW, ir.I32)
}

func (c *call) ptrAdd(flags ir.Flags) term {
	c.args = slices.Insert(c.args, 0, typeTerm(ir.I8))
	return c.gep(flags, nil)
}

// volatile returns argument i, or false if there is none.
func (c *call) volatile(i int) term {
	return valueTerm(ir.NewBool(i < len(c.args) && c.args[i].boolean()))
}

func (c *call) transfer(intrinsic string) term {
	a := c.args
	return c.callIntrinsic(intrinsic, []term{a[0], a[2], a[4], c.volatile(5)}, c.align(a[1]), c.align(a[3]))
}

func (c *call) memset() term {
	a := c.args
	return c.callIntrinsic("llvm.memset", []term{a[0], a[1], a[2], c.volatile(4)}, c.align(a[3]))
}

var cppOrderings = map[string]string{"acquirerelease": "acq_rel", "sequentiallyconsistent": "seq_cst"}

func ordering(t term) ir.Ordering {
	name := t.enum()
	if ours, ok := cppOrderings[name]; ok {
		name = ours
	}
	o := ir.OrderingByName(name)
	if o == ir.NotAtomic {
		refuse(t.errorf("%s is not an atomic ordering", t.text()).WithHint("they are monotonic, acquire, release, acq_rel and seq_cst"))
	}
	return o
}

// takeScope removes the SyncScope that may end the arguments, and returns its name in IR.
func (c *call) takeScope() string {
	last := len(c.args) - 1
	if last == 0 || !strings.Contains(c.args[last].text(), "SyncScope::") {
		return ""
	}
	name, known := map[string]string{"system": "", "singlethread": "singlethread"}[c.args[last].enum()]
	if !known {
		refuse(c.args[last].errorf("a scope is SyncScope::System or SyncScope::SingleThread"))
	}
	c.args = c.args[:last]
	return name
}

// requireCount checks the number of arguments that are left once the scope is taken.
func (c *call) requireCount(least, most int) {
	if len(c.args) < least || len(c.args) > most {
		refuse(c.whole.errorf("%s has the wrong number of arguments", c.callee).WithHint("it is %s", Usage(c.callee)))
	}
}

func (c *call) fence() term {
	in := ir.NewInstr(ir.OpFence, ir.Void)
	in.Extra = &ir.Extra{SyncScope: c.takeScope()}
	c.requireCount(1, 1)
	in.Ordering = ordering(c.args[0])
	return c.emit(in)
}

// atomicAlign returns argument 3 if the call has all its arguments, and otherwise the size of t.
func (c *call) atomicAlign(t *ir.Type, all int) uint64 {
	if len(c.args) == all && c.align(c.args[3]) != 0 {
		return c.align(c.args[3])
	}
	return 1 << bits.Len64(max(c.module().Layout().StoreSize(t), 1)-1)
}

func (c *call) cmpXchg() term {
	scope := c.takeScope()
	c.requireCount(5, 6)
	address, last := c.pointer(c.args[0]), len(c.args)-1
	expected, replacement := c.pair(c.args[1], c.args[2], storedType(address))
	in := ir.NewInstr(ir.OpCmpXchg, ir.StructOf(false, expected.Type(), ir.I1), address, expected, replacement)
	in.Align = c.atomicAlign(expected.Type(), 6)
	in.Ordering = ordering(c.args[last-1])
	in.Extra = &ir.Extra{FailureOrdering: ordering(c.args[last]), SyncScope: scope}
	return c.emit(in, c.args...)
}

var rmwOperations = strings.Fields("xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum uinc_wrap udec_wrap usub_cond usub_sat")

func (c *call) atomicRMW() term {
	scope := c.takeScope()
	c.requireCount(4, 5)
	unbroken := strings.NewReplacer("_", "").Replace
	operation := slices.IndexFunc(rmwOperations, func(name string) bool { return unbroken(name) == unbroken(c.args[0].enum()) })
	if operation < 0 {
		refuse(c.args[0].errorf("%s is not an atomic operation", c.args[0].text()).WithHint("they are %s", strings.Join(rmwOperations, ", ")))
	}
	address := c.pointer(c.args[1])
	v := c.stored(c.args[2], address)
	in := ir.NewInstr(ir.OpAtomicRMW, v.Type(), address, v)
	in.Align = c.atomicAlign(v.Type(), 5)
	in.Ordering = ordering(c.args[len(c.args)-1])
	in.Extra = &ir.Extra{RMW: rmwOperations[operation], SyncScope: scope}
	return c.emit(in, c.args[1:]...)
}

func (c *call) vaArg() term {
	return c.emit(ir.NewInstr(ir.OpVAArg, c.sizedType(c.args[1]), c.pointer(c.args[0])), c.args[0])
}
