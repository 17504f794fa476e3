package verify

import (
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
)

func (c *checker) callRules(in *ir.Instr) *problem {
	callee, sig, args := in.Operand(0), in.Elem, in.Args()
	if !callee.Type().IsPtr() {
		return wrong(0, "what is called must be a function or a ptr, but %s is %s", callee, callee.Type())
	}
	if n := len(sig.Fields); len(args) < n || len(args) > n && !sig.Variadic {
		wanted, at := count(n, "argument"), -1
		if sig.Variadic {
			wanted = "at least " + wanted
		}
		if len(args) > n {
			at = n + 1
		}
		return wrong(at, "%s takes %s, but is given %d", callee, wanted, len(args)).hint("its type is %s", sig)
	}
	for i, arg := range args {
		if i < len(sig.Fields) && arg.Type() != sig.Fields[i] {
			return needs(in, i+1, sig.Fields[i], phrase("argument %d of %s", i+1, callee))
		}
		if t := arg.Type(); (t == ir.Label || t == ir.MetadataType || t == ir.Token) && !in.Callee().IsIntrinsic() {
			return wrong(i+1, "only an intrinsic can take an argument of type %s", t)
		}
	}
	if in.Op != ir.OpCall {
		for i := len(in.Operands()) - destinations(in); i < len(in.Operands()); i++ {
			if v := in.Operand(i); v.Type() != ir.Label {
				return wrong(i, "%s goes to blocks, but %s is a value of type %s", in.Op, v, v.Type())
			}
		}
	}
	if k, ok := callee.(*ir.Const); ok && k.Kind == ir.ConstAsm {
		return asmRules(in, k.Asm)
	}
	if in.Callee().IsIntrinsic() {
		return c.intrinsicRules(in)
	}
	if in.Op == ir.OpCallBr {
		return wrong(0, "callbr is only for inline assembly")
	}
	return nil
}

func destinations(in *ir.Instr) int {
	if in.Op == ir.OpInvoke {
		return 2
	}
	return 1 + in.More().NumIndirect
}

func (c *checker) intrinsicRules(in *ir.Instr) *problem {
	f := in.Callee()
	if in.Elem != f.Sig {
		return wrong(0, "%s is declared as %s, but is called as %s", f, f.Sig, in.Elem).as(Intrinsic)
	}
	info := intrinsic.Lookup(f.Name())
	if info == nil {
		return nil
	}
	if _, ok := info.Accepts(f.Sig); !ok {
		if isOlderForm(info.Name, f.Sig) {
			return nil
		}
		return wrong(0, "%s cannot have the type %s", f, f.Sig).hint("its type is %s", info.Usage()).as(Intrinsic)
	}
	args := in.Args()
	for i, attrs := range info.Params(len(args)) {
		if k, ok := args[i].(*ir.Const); (!ok || k.Kind != ir.ConstInt && k.Kind != ir.ConstFloat) && attrs.Has("immarg") {
			return wrong(i+1, "argument %d of %s must be a literal constant, not %s", i+1, f, args[i]).as(Intrinsic)
		}
	}
	switch {
	case in.Op == ir.OpInvoke && info.Name != "llvm.donothing":
		return wrong(0, "%s cannot be invoked, since it never throws", f).hint("use %s", called(ir.OpCall)).as(Intrinsic)
	case info.Name == "llvm.va_start" && !c.fn.Sig.Variadic:
		return wrong(0, "va_start is called in %s, which takes no variable arguments", c.fn).
			hint("end the list of its parameters with ...").as(Intrinsic)
	case info.Name == "llvm.bswap" && in.Type().Scalar().Bits%16 != 0:
		return wrong(1, "llvm.bswap needs an even number of bytes, and %s does not have that", in.Type()).as(Intrinsic)
	}
	return nil
}

// isOlderForm reports whether sig is one that an intrinsic once had, and that LLVM still upgrades.
func isOlderForm(name string, sig *ir.Type) bool {
	switch n := len(sig.Fields); name {
	case "llvm.memcpy", "llvm.memmove", "llvm.memset":
		return n == 5
	case "llvm.ctlz", "llvm.cttz":
		return n == 1
	case "llvm.objectsize":
		return n == 2 || n == 3
	}
	return false
}

// asmRules checks that the constraints of inline assembly account for its type.
func asmRules(in *ir.Instr, code *ir.InlineAsm) *problem {
	outputs, inputs, labels := 0, 0, 0
	for constraint := range strings.FieldsFuncSeq(code.Constraints, func(r rune) bool { return r == ',' }) {
		indirect := strings.HasPrefix(strings.TrimLeft(constraint, "=&"), "*")
		switch {
		case constraint[0] == '~':
		case constraint[0] == '!':
			labels++
		case constraint[0] == '=' && !indirect:
			outputs++
		case indirect != in.CallAttrs().Param(inputs).Has("elementtype") && inputs < len(in.Args()):
			return wrong(inputs+1, "an operand of inline assembly has elementtype(T) exactly if its constraint has a *")
		default:
			inputs++
		}
	}
	results := 1
	if t := in.Type(); t == ir.Void || t.Kind == ir.StructKind {
		results = len(t.Fields)
	}
	if outputs != results || inputs != len(in.Args()) || labels != in.More().NumIndirect {
		return wrong(-1, "the constraints have %s, %s and %s, but the call has %d, %d and %d",
			count(outputs, "output"), count(inputs, "input"), count(labels, "label"), results, len(in.Args()), in.More().NumIndirect)
	}
	return nil
}

// mustTail checks what a musttail call needs of its surroundings.
func (c *checker) mustTail(in *ir.Instr) {
	result := in
	next := nextCode(in)
	if next != nil && next.Op == ir.OpBitCast && next.Operand(0) == ir.Value(in) {
		result, next = next, nextCode(next)
	}
	conv := in.CallAttrs().Conv
	switch {
	case next == nil || next.Op != ir.OpRet:
		c.errorIn(in, -1, TailCall, "a musttail call must be followed directly by ret")
	case len(next.Operands()) > 0 && next.Operand(0) != ir.Value(result) && !isUndefined(next.Operand(0)):
		c.errorIn(next, 0, TailCall, "the ret after a musttail call must return that call's result")
	case conv != c.fn.Attrs.Conv:
		c.errorIn(in, -1, TailCall, "a musttail call must have the calling convention of %s", c.fn)
	case in.Elem.Elem != c.fn.Result() || in.Elem.Variadic != c.fn.Sig.Variadic,
		conv != "tailcc" && conv != "swifttailcc" && !in.Callee().IsIntrinsic() && !slices.Equal(in.Elem.Fields, c.fn.Sig.Fields):
		c.errorIn(in, -1, TailCall, "a musttail call must have the type of its caller: %s is %s, but the call is %s", c.fn, c.fn.Sig, in.Elem)
	}
}

func isUndefined(v ir.Value) bool {
	k, ok := v.(*ir.Const)
	return ok && (k.Kind == ir.ConstUndef || k.Kind == ir.ConstPoison)
}

// nextCode returns the instruction after in, not counting debug records, or nil.
func nextCode(in *ir.Instr) *ir.Instr {
	for in = in.Next(); in != nil && in.Op == ir.OpDebug; {
		in = in.Next()
	}
	return in
}
