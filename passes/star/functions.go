package star

import (
	"maps"
	"math/big"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/sem/fold"
)

// functions are what a script can call by a plain name.
func functions() map[string]func(call) starlark.Value {
	return map[string]func(call) starlark.Value{
		"dominates":    dominates,
		"alias":        alias,
		"mayModify":    func(c call) starlark.Value { return mayAccess(c, analysis.Writes) },
		"mayRead":      func(c call) starlark.Value { return mayAccess(c, analysis.Reads) },
		"isSafeToLoad": isSafeToLoad,
		"Type":         parseType,
		"ConstantInt":  constantInt,
		"Poison":       func(c call) starlark.Value { return wrap(c.interpreter, ir.Poison(c.valueType())) },
		"Undef":        func(c call) starlark.Value { return wrap(c.interpreter, ir.Undef(c.valueType())) },
		"constantFold": constantFold,
		"IRBuilder":    newBuilder,
		"step":         step,
		"together":     together,
		"stays":        stays,
		"count":        count,
	}
}

// predeclared returns all the names that a script starts with, beside Starlark's own.
func (it *interpreter) predeclared() starlark.StringDict {
	names := guards()
	for name, body := range functions() {
		names[name] = it.builtin(name, body)
	}
	maps.Copy(names, starlark.StringDict{"ptr": irType{t: ir.Ptr}, "void": irType{t: ir.Void}, "double": irType{t: ir.Double}})
	for _, bits := range []int{1, 8, 16, 32, 64} {
		names[ir.Int(bits).String()] = irType{t: ir.Int(bits)}
	}
	return names
}

// dominates compares blocks, or asks whether a value is ready at an instruction or at the start of a block.
func dominates(c call) starlark.Value {
	var a, b arg[ir.Value]
	c.unpack("a", &a, "b", &b)
	var at *ir.Instr
	switch second := b.v.(type) {
	case *ir.Instr:
		at = second
	case *ir.Block:
		at = second.First()
	default:
		refuse("dominates: %s is in no block, so nothing dominates it", b.v)
	}
	switch first := a.v.(type) {
	case *ir.Instr:
		return starlark.Bool(c.cfg().InstrDominates(first, at))
	case *ir.Block:
		return starlark.Bool(c.cfg().Dominates(first, at.Block()))
	}
	return starlark.True // an argument or a constant is there from the start
}

// location returns what a load or store accesses, or all of the object that a pointer points into.
// A load of a pointer is taken as an access.
func (c call) location(v ir.Value) analysis.Location {
	if in, ok := v.(*ir.Instr); ok && in.Address() != nil {
		return c.pointers().LocationOf(in)
	}
	if !v.Type().IsPtr() {
		refuse("%s: %s is not a load, a store or a pointer", c.name, v)
	}
	return analysis.Location{Ptr: v, Size: analysis.Around}
}

func alias(c call) starlark.Value {
	var a, b arg[ir.Value]
	c.unpack("a", &a, "b", &b)
	first, second := c.location(a.v), c.location(b.v)
	if may, _ := c.pointers().Alias(first, second); !may {
		return starlark.String("no")
	}
	if first.Size == second.Size && c.pointers().PlaceOf(first.Ptr) == c.pointers().PlaceOf(second.Ptr) {
		return starlark.String("must")
	}
	return starlark.String("may")
}

func mayAccess(c call, mode analysis.Mode) starlark.Value {
	var in arg[*ir.Instr]
	var place arg[ir.Value]
	c.unpack("instruction", &in, "access", &place)
	may, _ := c.pointers().MayAccess(in.v, mode, c.location(place.v))
	return starlark.Bool(may)
}

func isSafeToLoad(c call) starlark.Value {
	var load arg[*ir.Instr]
	var at arg[*ir.Block]
	c.unpack("instruction", &load, "block", &at)
	if load.v.Op != ir.OpLoad {
		refuse("isSafeToLoad: %s is not a load", load.v)
	}
	p := c.pointers()
	safe, _ := p.CanLoad(p.LocationOf(load.v), p.AlignOf(load.v), at.v)
	return starlark.Bool(safe && load.v.IsSimpleAccess())
}

func parseType(c call) starlark.Value {
	var text string
	c.unpack("text", &text)
	t, end, err := asm.ParseType(&diag.Source{Name: "Type", Text: text}, 0, c.function.Module())
	if err != nil || strings.TrimSpace(text[min(end, len(text)):]) != "" {
		refuse("Type: %q is not a type of this module", text)
	}
	return irType{t: t}
}

// valueType reads a call's only argument, a type that values can have.
func (c call) valueType() *ir.Type {
	var t irType
	c.unpack("type", &t)
	if !t.t.IsSized() {
		refuse("%s: no value has the type %s", c.name, t.t)
	}
	return t.t
}

// constantInt keeps the low bits of a number, as arithmetic in that type would.
func constantInt(c call) starlark.Value {
	var t irType
	var n starlark.Value
	c.unpack("type", &t, "n", &n)
	if !t.t.IsInt() {
		refuse("ConstantInt: %s is not an integer type", t.t)
	}
	number := new(big.Int)
	switch n := n.(type) {
	case starlark.Int:
		number = n.BigInt()
	case starlark.Bool:
		if n {
			number.SetInt64(1)
		}
	default:
		refuse("ConstantInt: got %s, want int", n.Type())
	}
	return wrap(c.interpreter, ir.NewBigInt(t.t, number))
}

// constantFold gives what an instruction computes from its operands, or from others that are given.
func constantFold(c call) starlark.Value {
	var in arg[*ir.Instr]
	var given *starlark.List
	c.unpack("instruction", &in, "operands?", &given)
	operands := slices.Clone(in.v.Operands())
	for i, v := range unpackAll[ir.Value](c, given) {
		index, ok := operandIndex(in.v, i)
		if !ok || v.Type() != operands[index].Type() {
			refuse("constantFold: %s cannot be operand %d of %s", v, i, in.v)
		}
		operands[index] = v
	}
	return wrap(c.interpreter, fold.Instr(c.function.Module().Layout(), in.v, operands))
}

// unpackAll reads a list, which may be nil, of values of one kind.
func unpackAll[T ir.Value](c call, list *starlark.List) []T {
	var all []T
	for i := 0; list != nil && i < list.Len(); i++ {
		var element arg[T]
		if err := element.Unpack(list.Index(i)); err != nil {
			refuse("%s: element %d: %v", c.name, i, err)
		}
		all = append(all, element.v)
	}
	return all
}
