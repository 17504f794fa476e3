package verify

import (
	"slices"
	"strings"

	"irlab/internal/ir"
)

func (c *checker) callRules(in *ir.Instr) *problem {
	callee := in.Operand(0)
	sig := in.Elem
	args := in.Args()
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
	if (sig.Elem == ir.Token || sig.Elem == ir.X86AMX) && in.Callee() == nil && !callsAsm(in) {
		return wrong(0, "only an intrinsic can return %s", sig.Elem)
	}
	if in.Op != ir.OpCall {
		for i := len(in.Operands()) - destinations(in); i < len(in.Operands()); i++ {
			if v := in.Operand(i); v.Type() != ir.Label {
				return wrong(i, "%s goes to blocks, but %s is a value of type %s", in.Op, v, v.Type())
			}
		}
	}
	if callsAsm(in) {
		return asmRules(in, callee.(*ir.Const).Asm)
	}
	if in.Callee().IsIntrinsic() {
		return c.intrinsicRules(in)
	}
	if in.Op == ir.OpCallBr {
		return wrong(0, "callbr is only for inline assembly")
	}
	return markedArguments(in)
}

func callsAsm(in *ir.Instr) bool {
	k, ok := in.Operand(0).(*ir.Const)
	return ok && k.Kind == ir.ConstAsm
}

func destinations(in *ir.Instr) int {
	if in.Op == ir.OpInvoke {
		return 2
	}
	return 1 + in.More().NumIndirect
}

// asmRules checks that the constraints of inline assembly account for its type.
func asmRules(in *ir.Instr, code *ir.InlineAsm) *problem {
	p := constraintOrderRules(in, code)
	if p != nil {
		return p
	}
	outputs := 0
	inputs := 0
	labels := 0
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

// constraintOrderRules checks that outputs come first and clobbers last, and that nothing is left empty.
func constraintOrderRules(in *ir.Instr, code *ir.InlineAsm) *problem {
	switch {
	case in.Elem.Variadic:
		return wrong(-1, "inline assembly cannot take variable arguments")
	case in.Type().Kind == ir.StructKind && len(in.Type().Fields) < 2:
		return wrong(-1, "inline assembly returns a struct only for two or more outputs")
	case in.Op == ir.OpCallBr && slices.Contains(code.Keywords, "unwind"):
		return wrong(-1, "the inline assembly of a callbr cannot unwind")
	case code.Constraints == "":
		return nil
	}
	const output, input, clobber = 0, 1, 2
	last := output
	for constraint := range strings.SplitSeq(code.Constraints, ",") {
		if strings.TrimLeft(constraint, "=~!*&%") == "" || strings.Count(constraint, "{") != strings.Count(constraint, "}") {
			return wrong(-1, "the constraint %q names no register, class or operand", clip(constraint))
		}
		stage := input
		switch constraint[0] {
		case '=':
			stage = output
		case '~':
			stage = clobber
		}
		if stage < last {
			return wrong(-1, "the constraint %q is out of order: outputs come first, then inputs and labels, then clobbers", clip(constraint))
		}
		last = stage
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
	case callsAsm(in):
		c.errorIn(in, -1, TailCall, "a call of inline assembly cannot be musttail")
	case conv == "tailcc" || conv == "swifttailcc":
		c.reportIn(in, c.tailConventionRules(in).as(TailCall).tolerate())
	default:
		c.reportIn(in, c.samePassingRules(in).as(TailCall))
	}
}

// passingAttrs are the attributes that change how an argument is passed.
var passingAttrs = []string{"sret", "byval", "inalloca", "inreg", "alignstack", "swiftself", "swiftasync", "swifterror", "preallocated", "byref"}

// samePassingRules checks that a musttail call passes each argument in the way that its caller was passed it.
func (c *checker) samePassingRules(in *ir.Instr) *problem {
	for i := range min(len(c.fn.Params()), len(in.Args())) {
		mine, theirs := c.fn.Attrs.Param(i), in.CallAttrs().Param(i)
		for _, name := range passingAttrs {
			a, _ := mine.Find(name)
			b, _ := theirs.Find(name)
			isCopy := a.Name == "byval" || a.Name == "byref"
			if a != b || isCopy && mine.Uint("align") != theirs.Uint("align") {
				return wrong(i+1, "a musttail call must pass argument %d as %s takes it, but they differ in %s", i+1, c.fn, name)
			}
		}
	}
	return nil
}

// tailConventionRules checks a musttail call in a convention that lets the parameters differ.
func (c *checker) tailConventionRules(in *ir.Instr) *problem {
	conv := c.fn.Attrs.Conv
	if c.fn.Sig.Variadic {
		return wrong(-1, "a musttail call with %s cannot pass variable arguments", conv)
	}
	for _, attrs := range slices.Concat(c.fn.Attrs.Params, in.CallAttrs().Params) {
		for _, name := range []string{"inalloca", "inreg", "swifterror", "preallocated", "byref"} {
			if attrs.Has(name) {
				return wrong(-1, "neither a musttail call with %s nor its caller can have a parameter that is %s", conv, name)
			}
		}
	}
	return nil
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
