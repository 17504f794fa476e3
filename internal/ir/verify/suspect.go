package verify

import (
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
)

// This file warns of code that is legal but probably not what was meant.

// rootOf returns the object that a pointer is derived from. It gives up on a long chain, which would
// otherwise be walked again for each of its links.
func rootOf(v ir.Value) ir.Value {
	const longest = 64
	root := v
	steps := 0
	for _, source := range pointer.Chain(v) {
		root = source
		steps++
		if steps == longest {
			break
		}
	}
	return root
}

// soleVariable returns the type of the variable that v is the address of, unless that is one of several.
func soleVariable(v ir.Value) *ir.Type {
	if in, ok := v.(*ir.Instr); ok && len(in.Operands()) > 0 {
		if n, ok := ir.IntValue(in.Operand(0)); !ok || n != 1 {
			return nil
		}
	}
	return pointee(v)
}

// accessedAs returns the type of a load or store through a pointer, or nil.
func accessedAs(pointer *ir.Instr) *ir.Type {
	for _, u := range pointer.Uses() {
		if u.User.Op == ir.OpLoad || u.User.Op == ir.OpStore && u.Index == 1 {
			return u.User.AccessType()
		}
	}
	return nil
}

// suspectGEP looks for a first index that was meant to go into the aggregate, and steps over it.
func (c *bodyChecker) suspectGEP(in *ir.Instr) {
	t := in.Elem
	if len(in.Operands()) < 2 || !t.IsAggregate() || t.Count() == 0 {
		return
	}
	base, index := in.Operand(0), in.Operand(1)
	n, constant := ir.IntValue(index)
	switch {
	case constant && n == 0:
		return
	case soleVariable(base) == t:
		if constant && n == 1 && accessedAs(in) == nil {
			return // the address just past the end, as loops use it
		}
	case t.Kind == ir.StructKind && len(in.Operands()) == 2 && constant && index.Type() == ir.I32:
		if access := accessedAs(in); access == nil || access != t.Member(uint64(n)) || access == t.Fields[0] {
			return
		}
	default:
		return
	}
	e := c.warnIn(in, 1, GEPZero, "this getelementptr lacks its leading zero: the first index, %s, steps over whole %s objects", index, t)
	if soleVariable(base) == t {
		note(e, "%s points to only one, so any first index but 0 leaves it", base)
	}
	hint(e, "to go inside, put a zero first: getelementptr %s, ptr %s, i32 0, %s %s", t, base, index.Type(), index)
}

func (c *bodyChecker) suspectCall(in *ir.Instr) {
	f := in.Callee()
	if f == nil {
		return
	}
	if f.IsIntrinsic() {
		if strings.HasPrefix(f.Name(), "llvm.va_") && len(in.Args()) > 0 {
			c.vaCalls = append(c.vaCalls, in)
		}
		if in.CallsIntrinsic("llvm.stackrestore") {
			c.restoring = append(c.restoring, in.Block())
		}
		return
	}
	c.mismatch(in, f)
	for i, arg := range in.Args() {
		t := arg.Type()
		if i >= len(f.Sig.Fields) && f.Sig.Variadic && t.IsFloat() && t.Bits < 64 && (f.IsDeclaration() && t == ir.Float || strings.Contains(f.Name(), "printf")) {
			e := c.warnIn(in, i+1, VarargFloat, "%s is passed to %s as a %s, but a variadic C function reads a double", arg, f, t)
			hint(e, "C widens it without saying so; here that is fpext %s %s to double (CreateFPExt)", t, arg)
		}
	}
}

// mismatch warns of a call that does not agree with its callee, which is undefined behaviour.
func (c *bodyChecker) mismatch(in *ir.Instr, f *ir.Func) {
	if in.CallAttrs().Conv != f.Attrs.Conv {
		c.warnIn(in, 0, CallMismatch, "this call and %s have different calling conventions, which is undefined behaviour", f)
	}
	sig, args := f.Sig, in.Args()
	if in.Elem == sig || sig.Variadic && len(sig.Fields) == 0 { // C's int f() says nothing of the parameters
		return
	}
	fixed := args[:min(len(args), len(sig.Fields))]
	agrees := in.Type() == sig.Elem && slices.EqualFunc(fixed, sig.Fields, func(v ir.Value, t *ir.Type) bool { return v.Type() == t })
	switch {
	case !agrees || len(args) > len(fixed) && !sig.Variadic:
		c.warnIn(in, 0, CallMismatch, "%s has the type %s, but is called as %s, which is undefined behaviour", f, sig, in.Elem)
	case sig.Variadic && !in.Elem.Variadic:
		hint(c.warnIn(in, 0, CallMismatch, "%s takes variable arguments, but this call does not say so", f),
			"write its whole type: call %s %s(...)", sig, f)
	}
}

// listSize returns the size of the target's va_list, and a type that has it.
func (c *checker) listSize() (size uint64, layout string) {
	triple := ""
	if c.module != nil {
		triple = c.module.Triple
	}
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(triple, part) })
	}
	switch {
	case has("windows", "win32", "mingw", "cygwin", "x32", "ilp32") || c.fn.Attrs.Conv == "win64cc":
	case triple == "" || has("x86_64", "amd64"):
		return 24, "{ i32, i32, ptr, ptr }"
	case has("aarch64", "arm64") && !has("apple", "darwin"):
		return 32, "{ ptr, ptr, ptr, i32, i32 }"
	}
	return c.layout.Size(ir.Ptr), "{ ptr }"
}

// varargLists checks each va_list that the function starts or copies into.
func (c *bodyChecker) varargLists() {
	starts := 0
	for _, in := range c.vaCalls {
		if in.CallsIntrinsic("llvm.va_end") {
			continue
		}
		starts++
		if starts > explained {
			return
		}
		list := rootOf(in.Args()[0])
		t := soleVariable(list)
		if t == nil || !c.isSized(t) {
			continue // it may be ended, and was made, elsewhere
		}
		if size, layout := c.listSize(); c.layout.Size(t) < size {
			e := c.warnIn(in, 1, VAListSize, "%s is too small for a va_list: it has %s, and this target needs %d", list, count(int(c.layout.Size(t)), "byte"), size)
			hint(e, "give it the type %s", layout)
		}
		c.listEnds(in, list)
	}
}

// listEnds looks for a path from a va_start or va_copy to a ret that has no va_end.
func (c *bodyChecker) listEnds(start *ir.Instr, list ir.Value) {
	ends := map[*ir.Block]bool{}
	for _, in := range c.vaCalls {
		other := rootOf(in.Args()[0])
		if in.CallsIntrinsic("llvm.va_end") && (other == list || pointee(other) == nil) && (in.Block() != start.Block() || start.Before(in)) {
			ends[in.Block()] = true
		}
	}
	returns := func(b *ir.Block) bool { return b.Last() != nil && b.Last().Op == ir.OpRet }
	path := c.graph().Path(start.Block(), returns, func(b *ir.Block) bool { return !ends[b] })
	if path == nil {
		return
	}
	name := "va_start"
	if start.CallsIntrinsic("llvm.va_copy") {
		name = "va_copy"
	}
	e := c.warnIn(start, -1, VAEnd, "this %s has no va_end for %s before %s returns", name, list, c.fn)
	if len(ends) > 0 {
		note(e, "this path has none: %s", words.Path(path))
	}
	hint(e, "before each ret: call void @llvm.va_end(ptr %s)", list)
}
