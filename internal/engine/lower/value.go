package lower

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/sem"
)

// values returns the scalars of an operand. The slice must not be changed.
func (l *lowerer) values(v ir.Value) []Value {
	switch v := v.(type) {
	case *ir.Const:
		return l.constant(v)
	case *ir.Global:
		switch {
		case v.Kind == ir.IFunc:
			panic(unsupported("%s is an ifunc, which is not supported", ir.Ref(v)))
		case v.Kind == ir.Alias && l.Symbol(v) == nil:
			return l.inConstant(func() []Value { return l.values(v.Init) })
		}
		return l.address(v)
	case *ir.Func:
		return l.address(v)
	case *ir.MetaValue:
		return nil
	case *ir.Placeholder:
		panic(&Failure{Invalid: true, Message: ir.Ref(v) + " is used, but has not been defined", Hint: "define it, or `replace` its uses"})
	}
	values, ok := l.locals[v]
	if !ok || !l.dominates(v) {
		panic(invalid("%s is used where its definition may not have run", ir.Ref(v.(ir.Named))))
	}
	return values
}

// dominates reports whether a local value that has been lowered is always defined before the block in hand.
func (l *lowerer) dominates(v ir.Value) bool {
	def, ok := v.(*ir.Instr)
	return !ok || def.Block() == l.block.IR || l.cfg.Dominates(def.Block(), l.block.IR)
}

// value returns an operand that is one scalar.
func (l *lowerer) value(v ir.Value) Value {
	values := l.values(v)
	if len(values) != 1 {
		panic(invalid("an operand of type %s stands where a scalar must", v.Type()))
	}
	return values[0]
}

// typed returns the scalars of an operand that must have the type t.
func (l *lowerer) typed(v ir.Value, t *ir.Type) []Value {
	if v.Type() != t {
		panic(invalid("an operand has type %s, where %s is needed", v.Type(), t))
	}
	return l.values(v)
}

func (l *lowerer) pointer(v ir.Value) Value {
	if !v.Type().IsPtr() {
		panic(invalid("an address has type %s", v.Type()))
	}
	return l.value(v)
}

func (l *lowerer) address(g ir.GlobalValue) []Value {
	s := l.Symbol(g)
	if s == nil {
		panic(invalid("%s is not in the module", ir.Ref(g)))
	}
	return l.list(Value{Kind: Address, Type: ir.Ptr, Symbol: s})
}

// maxFolding bounds the nesting of constant expressions, and so ends a cycle of aliases.
const maxFolding = 10_000

func (l *lowerer) inConstant(lower func() []Value) []Value {
	l.folding++
	if l.folding > maxFolding {
		panic(invalid("a constant refers to itself"))
	}
	values := lower()
	l.folding--
	return values
}

func (l *lowerer) constant(c *ir.Const) []Value {
	switch c.Kind {
	case ir.ConstInt, ir.ConstFloat:
		if c.Big != nil {
			l.spend(4 * Words(c.Typ))
			return l.list(constOf(c.Typ, sem.FromConst(c)))
		}
		if c.Typ.Bits > 64 {
			return l.list(Const(l.split(c.Typ)[0].Type, c.Lo, c.Hi))
		}
		return l.list(Value{Kind: Constant, Type: c.Typ, Bits: c.Lo})
	case ir.ConstNull, ir.ConstZero, ir.ConstNone:
		return l.filled(c.Typ, Constant)
	case ir.ConstUndef:
		return l.filled(c.Typ, Undef)
	case ir.ConstPoison:
		return l.filled(c.Typ, Poison)
	case ir.ConstAggregate, ir.ConstString, ir.ConstSplat:
		values := l.slice(len(l.split(c.Typ)))[:0]
		for i := uint64(0); len(values) < cap(values); i++ {
			values = append(values, l.typed(c.Member(i), c.Typ.Member(i))...)
		}
		return values
	case ir.ConstExpr:
		return l.inConstant(func() []Value { return l.operation(c.Expr) })
	case ir.ConstBlockAddress:
		return l.list(blockAddress(c.Elems[1].(*ir.Block)))
	case ir.ConstWrapped:
		return l.values(c.Elems[0])
	}
	panic(unsupported("inline assembly cannot be run"))
}

// blockAddress is a small number, since only an indirectbr of the same function may use it.
func blockAddress(b *ir.Block) Value { return Const(ir.Ptr, uint64(b.Index())+1) }

func (l *lowerer) filled(t *ir.Type, kind ValueKind) []Value {
	parts := l.split(t)
	values := l.slice(len(parts))
	for i, part := range parts {
		values[i] = Value{Kind: kind, Type: part.Type}
	}
	return values
}

// reinterpret gives the bits of some scalars, laid end to end, as scalars of other types.
func (l *lowerer) reinterpret(from []Value, to []Part) []Value {
	ints := make([]Value, len(from))
	result := l.slice(len(to))
	source, sourceStart := 0, 0 // the scalar that is being read, and the number of its first bit
	start := 0                  // the number of the first bit of the part in hand
	for i, part := range to {
		width := Bits(part.Type)
		t := ir.Int(width)
		var joined Value
		for covered := start; covered < start+width; {
			sourceWidth := Bits(from[source].Type)
			if ints[source].Type == nil {
				ints[source] = l.convert(Bitcast, ir.Int(sourceWidth), from[source])
			}
			piece := ints[source]
			if sourceStart < start {
				piece = l.op(LShr, piece, Const(piece.Type, uint64(start-sourceStart)))
			}
			piece = l.resize(ZExt, t, piece)
			if covered == start {
				joined = piece
			} else {
				joined = l.op(Or, joined, l.op(Shl, piece, Const(t, uint64(sourceStart-start))))
			}
			covered = sourceStart + sourceWidth
			if covered <= start+width {
				source++
				sourceStart = covered
			}
		}
		result[i] = l.convert(Bitcast, part.Type, joined)
		start += width
	}
	return result
}

// memoryParts returns the scalars that a load or store of t moves. They are those of t, except
// that a vector whose lanes are not whole bytes is one integer, and a 32-bit pointer an i32.
func (l *lowerer) memoryParts(t *ir.Type) []Part {
	parts := l.split(t)
	if t.IsVector() && Bits(t.Elem)%8 != 0 {
		return []Part{{Type: ir.Int(int(l.Layout.Bits(t)))}}
	}
	if l.Target.IsNarrow() {
		parts = slices.Clone(parts)
		for i := range parts {
			if parts[i].Type == ir.Ptr {
				parts[i].Type = ir.I32
			}
		}
	}
	for i := 1; i < len(parts); i++ {
		if parts[i].Offset < parts[i-1].Offset+Bytes(parts[i-1].Type) {
			panic(unsupported("moving a whole %s to or from memory is not supported, since it holds a vector of bits", t))
		}
	}
	return parts
}

// inMemory converts the scalars of a value of type t to its memoryParts.
func (l *lowerer) inMemory(t *ir.Type, values []Value) ([]Part, []Value) {
	parts := l.memoryParts(t)
	if len(parts) != len(values) {
		return parts, l.reinterpret(values, parts)
	}
	return parts, l.each(len(values), func(i int) Value {
		if l.isNarrowed(values[i].Type) {
			return l.addressOf(values[i])
		}
		return values[i]
	})
}

// Constant returns the scalars of a constant or a global, or false if it takes code to compute them.
func (p *Program) Constant(v ir.Value) (values []Value, ok bool) {
	defer func(spent int) { p.spent = spent }(p.spent)
	l := &lowerer{Program: p, fn: &Func{}}
	ok = ir.IsConstant(v) && attempt(func() { values = l.values(v) }) == nil
	return values, ok && len(l.ops) == 0
}
