package builder

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
)

// This file makes calls, and reads the arguments of `run @f(...)` by the same rules.

// takeSignature removes the function type that may precede the callee, and returns it or nil.
func (c *call) takeSignature() *ir.Type {
	if len(c.args) < 2 || c.args[0].kind != termType || c.args[0].typ.Kind != ir.FuncKind {
		return nil
	}
	sig := c.args[0].typ
	c.args = c.args[1:]
	return sig
}

// namesCall reports whether the string at argument i of a call-making function names the result,
// and is not passed: it comes last, after a list of arguments or after all that the callee takes.
func (c *call) namesCall(i int) bool {
	if i != len(c.args)-1 {
		return false
	}
	probe := *c
	sig := probe.takeSignature()
	first := 1
	if c.callee != "CreateCall" {
		first = 3
	}
	passed := probe.args[min(first, len(probe.args)-1) : len(probe.args)-1]
	if len(passed) == 1 && (passed[0].kind == termList || len(flatten(passed)) == 0) {
		return true
	}
	if sig == nil {
		_, sig = probe.calleeOf(probe.args[0], passed)
	}
	return !sig.Variadic && len(passed) >= len(sig.Fields)
}

// calleeOf returns the function that a term names, with its type. It may declare it.
func (b *Builder) calleeOf(t term, args []term) (ir.Value, *ir.Type) {
	if t.kind == termName && t.text()[0] != '%' {
		name, _ := t.name()
		if info := intrinsic.Lookup(name); info != nil && b.lookup(t) == nil {
			f := b.declareIntrinsic(info, name, args, t.expr)
			return f, f.Sig
		}
	}
	v := b.pointer(t)
	f, ok := v.(*ir.Func)
	if !ok {
		refuse(t.errorf("%s is not a function, and a ptr does not say what kind of function it points to", t.text()).
			WithHint("put the function's type first, as in CreateCall(i32 (i32), %s, ...)", t.text()))
	}
	return f, f.Sig
}

func (b *Builder) declareIntrinsic(info *intrinsic.Info, name string, args []term, at expr) *ir.Func {
	var types []*ir.Type
	for _, arg := range args {
		types = append(types, b.typeOf(arg))
	}
	f, ok := b.declare(name, types).(*ir.Func)
	if !ok {
		refuse(at.errorf("the arguments do not settle the types of @%s", name).
			WithHint("name them in suffixes, as in @llvm.lround.i64.f64; its type is %s", info.Usage()))
	}
	return f
}

// arguments reads the arguments of a call to something of type sig, with read for each.
// Literals beyond the parameters have the types that C would promote them to.
func (b *Builder) arguments(callee string, sig *ir.Type, terms []term, at expr, read func(term, *ir.Type, string) ir.Value) []ir.Value {
	if n := len(sig.Fields); len(terms) < n || len(terms) > n && !sig.Variadic {
		takes := strconv.Itoa(n) + " arguments"
		if n == 1 {
			takes = "1 argument"
		}
		if sig.Variadic {
			takes = "at least " + takes
		} else if len(terms) > n {
			at = terms[n].expr
		}
		refuse(at.errorf("%s takes %s, and this gives it %d", callee, takes, len(terms)).WithHint("its type is %s", sig))
	}
	values := make([]ir.Value, len(terms))
	for i, t := range terms {
		var want *ir.Type
		if i < len(sig.Fields) {
			want = sig.Fields[i]
		} else if t.kind == termLiteral {
			want = b.defaultType(t)
			switch want {
			case ir.Float:
				want = ir.Double
			case ir.I1:
				t = valueTerm(ir.NewInt(ir.I32, int64(strings.Count(t.text(), "true"))))
				want = ir.I32
			}
		}
		values[i] = read(t, want, fmt.Sprintf("argument %d of %s", i+1, callee))
	}
	return values
}

func (c *call) callTo(op ir.Opcode) term {
	sig := c.takeSignature()
	rest := c.args[1:]
	var destinations []term
	if op != ir.OpCall {
		if len(rest) < 2 {
			refuse(c.whole.errorf("%s has too few arguments", c.callee).WithHint("it is %s", Usage(c.callee)))
		}
		destinations, rest = flatten(rest[:2]), rest[2:]
	}
	rest = flatten(rest)
	var callee ir.Value
	if sig == nil {
		callee, sig = c.calleeOf(c.args[0], rest)
	} else {
		callee = c.pointer(c.args[0])
	}
	operands := append([]ir.Value{callee}, c.arguments(c.args[0].text(), sig, rest, c.whole, c.value)...)
	for _, t := range destinations {
		operands = append(operands, c.block(t))
	}
	in := ir.NewInstr(op, sig.Elem, operands...)
	in.Elem, in.Extra = sig, &ir.Extra{}
	if op == ir.OpCallBr {
		in.Extra.NumIndirect = len(destinations) - 1
	}

	return c.emit(in, slices.Concat(c.args[:1], rest, destinations)...)
}

// callIntrinsic calls an intrinsic, with the given alignments on its first arguments.
func (c *call) callIntrinsic(name string, args []term, aligns ...uint64) term {
	f := c.declareIntrinsic(intrinsic.Lookup(name), name, args, c.head)
	in := ir.NewInstr(ir.OpCall, f.Result(), append([]ir.Value{f}, c.arguments("@"+name, f.Sig, args, c.whole, c.value)...)...)
	in.Elem = f.Sig
	in.Extra = &ir.Extra{Attrs: ir.CallAttrs{Params: make([]ir.Attrs, len(aligns))}}
	for i, align := range aligns {
		if align != 0 {
			in.Extra.Attrs.Params[i] = ir.Attrs{alignAttr(align)}
		}
	}
	return c.emit(in, append([]term{{}}, args...)...)
}

// intrinsicName returns the name of the intrinsic that an enumerator such as Intrinsic::sadd_sat stands for.
func intrinsicName(id term) string {
	for name := range intrinsic.Names() {
		if strings.NewReplacer(".", "", "_", "").Replace(name) == "llvm"+strings.ReplaceAll(id.enum(), "_", "") {
			return name
		}
	}
	refuse(id.errorf("irlab does not know the intrinsic %s", id.text()).WithHint("declare it, and use CreateCall"))
	return ""
}

// intrinsicByID calls the intrinsic that its first argument names, on n operands.
func (c *call) intrinsicByID(n int) term {
	c.takeFastMath(1 + n)
	return c.callIntrinsic(intrinsicName(c.args[0]), c.args[1:1+n])
}

// overloaded returns an intrinsic's name with a suffix for each of the types.
func (c *call) overloaded(id term, types []term) string {
	name := intrinsicName(id)
	for _, t := range c.types(types) {
		name += "." + intrinsic.Suffix(t)
	}
	return name
}

func (c *call) getIntrinsic() term {
	return valueTerm(c.declareIntrinsic(intrinsic.Lookup(intrinsicName(c.args[1])), c.overloaded(c.args[1], c.args[2:]), nil, c.whole))
}

// createIntrinsic takes each of IRBuilder's forms. Before the arguments come the intrinsic and perhaps its types, or the result's type and the intrinsic.
func (c *call) createIntrinsic() term {
	c.takeFastMath(3)
	if len(c.args) == 2 {
		return c.callIntrinsic(intrinsicName(c.args[0]), flatten(c.args[1:]))
	}
	if c.isType(c.args[0]) {
		name := intrinsicName(c.args[1])
		if intrinsic.Lookup(name).OverloadsResult() {
			name = c.suffixed(name, 0)
		}
		result := c.callIntrinsic(name, flatten(c.args[2:3]))
		if want := c.typ(c.args[0]); result.value.Type() != want {
			refuse(c.args[0].errorf("with these arguments %s gives %s, not %s", c.args[1].text(), result.value.Type(), want))
		}
		return result
	}
	return c.callIntrinsic(c.overloaded(c.args[0], c.args[1:2]), flatten(c.args[2:3]))
}

// ParseCall reads `@f(arguments)`, or `@f` alone, between two offsets of src, and changes nothing.
// Each argument is a constant or a global. One of array or struct type that is given for a ptr, as a
// string in quotes is, stands for a pointer to a fresh, writable copy of it.
func ParseCall(j *ir.Journal, src *diag.Source, start, end int) (f *ir.Func, args []ir.Value, err error) {
	defer j.Rollback(j.Mark())
	defer catch(&err)
	b, whole := New(j, &Cursor{}), newExpr(src, start, end)
	b.inIR = true
	head, inside, parenthesised := whole.bracketed('(', ')')
	f = b.callee(head, len(inside.split()))
	if f == nil && !head.isName() {
		refuse(whole.errorf("expected a call, such as @f(1, 2)"))
	}
	if f == nil {
		var known []string
		for each := range b.module().Definitions() {
			known = append(known, ir.Ref(each))
		}
		refuse(head.errorf("the module has no function %s", head.text()).Suggest("", head.text(), slices.Values(known)))
	}
	var terms []term
	if parenthesised {
		terms = b.evalEach(inside)
	}
	args = b.arguments(ir.Ref(f), f.Sig, terms, whole, b.runArgument)
	if len(b.Defined) > 0 {
		refuse(whole.errorf("%s is not in the module, so it cannot be passed", ir.Ref(b.Defined[0])))
	}
	return f, args, nil
}

func (b *Builder) runArgument(t term, want *ir.Type, role string) ir.Value {
	if want == nil || want.IsPtr() {
		if t.kind == termString {
			return ir.NewString(t.str + "\x00")
		}
		if t.kind == termValue && t.value.Type().IsAggregate() {
			return t.value
		}
	}
	return b.value(t, want, role)
}

// ParseValue reads a value of type want between two offsets of src, with the names of the current function.
func (b *Builder) ParseValue(src *diag.Source, start, end int, want *ir.Type, role string) (v ir.Value, err error) {
	defer catch(&err)
	b.inIR = true
	return b.value(b.eval(newExpr(src, start, end)), want, role), nil
}
