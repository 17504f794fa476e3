package codegen

import (
	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

// A value is an expression whose C type is ctype(t). It is computed where it is used, and has no
// effects. A wide integer is always a variable.
type value struct {
	t *ir.Type
	x jit.Ref
}

type constantKey struct {
	ctype jit.Ref
	bits  uint64
}

// number returns a constant of at most 64 bits, as the C type ctype.
func (g *generator) number(ctype jit.Ref, t *ir.Type, bits uint64) jit.Ref {
	key := constantKey{ctype, bits}
	x, ok := g.constants[key]
	switch {
	case ok:
		return x
	case t == ir.Ptr:
		x = g.t.Context("new_rvalue_from_ptr", ctype, jit.Int(bits))
	case t == ir.Float || t == ir.Double:
		x = g.bitcast(g.int(ir.Int(t.Bits), bits).x, ctype)
	case t.Bits > 64:
		x = g.cast(g.word(bits).x, ctype)
	default:
		x = g.t.Context("new_rvalue_from_long", ctype, jit.Int(bits))
	}
	g.constants[key] = x
	return x
}

// int returns a constant that is not wide.
func (g *generator) int(t *ir.Type, bits uint64) value {
	return value{t, g.number(g.ctype(t), t, bits)}
}
func (g *generator) word(bits uint64) value { return g.int(ir.I64, bits) }

func (f *function) constant(c lower.Value) value {
	switch t := c.Type; {
	case isWide(t):
		v := f.temp(t)
		used := lower.Words(t)
		for used > 0 && c.Word(used-1) == 0 {
			used--
		}
		f.eachWord(used, lower.Words(t), func(i value) { f.setWord(v, i, f.word(0)) })
		for i := range used {
			f.setWord(v, f.word(uint64(i)), f.word(c.Word(i)))
		}
		return v
	case t == ir.X86FP80:
		return f.reinterpret(f.constant(lower.Const(ir.Int(80), c.Word(0), c.Word(1))), t)
	case lower.Words(t) == 2 && c.Word(1) != 0:
		high := f.op(jit.ShiftLeft, f.int(t, c.Word(1)), f.int(t, 64))
		return f.op(jit.Or, high, f.int(t, c.Word(0)))
	}
	return f.int(c.Type, c.Bits)
}

// small returns a constant of any integer type.
func (f *function) small(t *ir.Type, n uint64) value { return f.constant(lower.Const(t, n)) }

func (g *generator) cast(x, to jit.Ref) jit.Ref    { return g.t.New("cast", x, to) }
func (g *generator) bitcast(x, to jit.Ref) jit.Ref { return g.t.New("bitcast", x, to) }

// op applies a C operator to two values of one type that is not wide.
func (g *generator) op(op jit.Int, a, b value) value {
	return value{a.t, g.t.New("binary_op", op, g.ctype(a.t), a.x, b.x)}
}

func (g *generator) test(op jit.Int, a, b jit.Ref) jit.Ref { return g.t.New("comparison", op, a, b) }
func (g *generator) not(condition jit.Ref) jit.Ref {
	return g.t.New("unary_op", jit.Not, g.basic(jit.Bool), condition)
}

func (g *generator) logic(op jit.Int, a, b jit.Ref) jit.Ref {
	return g.t.New("binary_op", op, g.basic(jit.Bool), a, b)
}

// flag turns a C condition into an i1, and isSet an integer that is not wide into a condition.
func (g *generator) flag(condition jit.Ref) value {
	return value{ir.I1, g.cast(condition, g.ctype(ir.I1))}
}
func (g *generator) isSet(v value) jit.Ref { return g.test(jit.NE, v.x, g.int(v.t, 0).x) }

func (g *generator) addressOf(lvalue jit.Ref) value {
	return value{ir.Ptr, g.cast(g.t.Call("lvalue_get_address", lvalue, jit.Ref(0)), g.ctype(ir.Ptr))}
}

// index adds an i64 to an address.
func (g *generator) index(address, by value) value {
	return value{ir.Ptr, g.t.Call("lvalue_get_address", g.t.New("array_access", address.x, by.x), jit.Ref(0))}
}

func (g *generator) offset(address value, by uint64) value {
	if by == 0 {
		return address
	}
	return g.index(address, g.word(by))
}

// memory returns the object of a C type at an address, which need not be aligned.
func (g *generator) memory(ctype jit.Ref, address value) jit.Ref {
	return g.t.Call("rvalue_dereference", g.cast(address.x, g.pointerTo(g.aligned(ctype, 1))), jit.Ref(0))
}

func (f *function) local(ctype jit.Ref, name string) jit.Ref {
	return f.t.Call("function_new_local", f.ref, jit.Ref(0), ctype, jit.String(f.names.New(name)))
}

func (f *function) temp(t *ir.Type) value { return value{t, f.local(f.ctype(t), "_t")} }

func (f *function) set(lvalue, x jit.Ref) { f.t.Call("block_add_assignment", f.at, f.loc, lvalue, x) }
func (f *function) eval(x jit.Ref)        { f.t.Call("block_add_eval", f.at, f.loc, x) }

// keep computes v now, into a new variable.
func (f *function) keep(v value) value {
	kept := f.temp(v.t)
	f.set(kept.x, v.x)
	return kept
}

func (f *function) newBlock() jit.Ref { return f.t.Call("function_new_block", f.ref, jit.Ref(0)) }
func (f *function) jump(to jit.Ref)   { f.t.Call("block_end_with_jump", f.at, f.loc, to) }
func (f *function) returnVoid()       { f.t.Call("block_end_with_void_return", f.at, f.loc) }

func (f *function) branch(condition, yes, no jit.Ref) {
	f.t.Call("block_end_with_conditional", f.at, f.loc, condition, yes, no)
}

// when makes code that runs only if a condition holds.
func (f *function) when(condition jit.Ref, body func()) {
	then, after := f.newBlock(), f.newBlock()
	f.branch(condition, then, after)
	f.at = then
	body()
	f.jump(after)
	f.at = after
}

func (f *function) choose(condition jit.Ref, a, b value) value {
	result := f.keep(b)
	f.when(condition, func() { f.set(result.x, a.x) })
	return result
}

// loop runs body for each i64 from one number up to another.
func (f *function) loop(from, to int, body func(i value)) {
	i := f.keep(f.word(uint64(from)))
	head := f.newBlock()
	inside := f.newBlock()
	after := f.newBlock()
	f.jump(head)
	f.at = head
	f.branch(f.test(jit.LT, i.x, f.word(uint64(to)).x), inside, after)
	f.at = inside
	body(i)
	f.set(i.x, f.op(jit.Plus, i, f.word(1)).x)
	f.jump(head)
	f.at = after
}

// An operand is an input or output of inline assembly.
type operand struct {
	constraint string
	x          jit.Ref
}

// asm adds inline assembly that is never removed or moved past an access to memory. Outputs come first.
func (f *function) asm(template string, operands ...operand) jit.Ref {
	asm := f.t.Call("block_add_extended_asm", f.at, f.loc, jit.String(template))
	f.t.Call("extended_asm_set_volatile_flag", asm, jit.Int(1))
	for _, o := range operands {
		name := "extended_asm_add_input_operand"
		if o.constraint[0] == '=' {
			name = "extended_asm_add_output_operand"
		}
		f.t.Call(name, asm, jit.Ref(0), jit.String(o.constraint), o.x)
	}
	f.t.Call("extended_asm_add_clobber", asm, jit.String("memory"))
	return asm
}

// hide returns an address of which GCC knows nothing.
func (f *function) hide(address value) value {
	hidden := f.temp(ir.Ptr)
	f.asm("", operand{"=r", hidden.x}, operand{"0", address.x})
	return hidden
}

// A builtin is one of GCC's __builtin functions.
type builtin struct {
	ref    jit.Ref
	params []jit.Ref // their types
}

// builtin returns a call to one, with the arguments and the result converted. A nil result is void.
func (g *generator) builtin(name string, result *ir.Type, args ...value) value {
	b := g.builtins[name]
	if b == nil {
		b = &builtin{ref: g.t.Context("get_builtin_function", jit.String("__builtin_"+name))}
		for i := range args {
			b.params = append(b.params, g.t.Call("rvalue_get_type", g.t.Call("function_get_param", b.ref, jit.Int(i))))
		}
		g.builtins[name] = b
	}
	list := make(jit.List, len(args))
	for i, arg := range args {
		list[i] = g.cast(arg.x, b.params[i])
	}
	x := g.t.New("call", b.ref, jit.Int(len(list)), list)
	if result != nil {
		x = g.cast(x, g.ctype(result))
	}
	return value{result, x}
}

// variableType is the type of a register or a scalar global. It is signed, since that is how IR prints integers.
func (g *generator) variableType(t *ir.Type) jit.Ref {
	if t.IsInt() && cabi.IsMachineWidth(t.Bits) {
		return g.signedType(t.Bits)
	}
	return g.ctype(t)
}
