package verify

import (
	"cmp"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// This file and its neighbours rules_*.go have the rules about one instruction by itself.

// A problem is a broken rule. nil stands for none.
type problem struct {
	operand   int // or -1
	code      Code
	err       *diag.Error
	tolerated bool // see [Finding]
}

func wrong(operand int, format string, args ...any) *problem {
	return &problem{operand: operand, code: Operands, err: say(diag.Pos{}, format, args...)}
}

func (p *problem) hint(format string, args ...any) *problem {
	hint((*reported)(p.err), format, args...)
	return p
}

func (p *problem) as(code Code) *problem {
	if p != nil {
		p.code = code
	}
	return p
}

func (p *problem) tolerate() *problem {
	if p != nil {
		p.tolerated = true
	}
	return p
}

// suggest gives the known name that is nearest to a misspelt one as the hint, if one is near.
func (p *problem) suggest(name string, known []string) *problem {
	(*reported)(p.err).Suggest("", name, slices.Values(known))
	return p
}

// explain returns the problem's text, which says so if irlab can go on in spite of it.
func (p *problem) explain() *diag.Error {
	if p.tolerated {
		note((*reported)(p.err), "LLVM 22 refuses this, but irlab can still run the module")
	}
	return p.err
}

// needs requires operand i, which the message calls role, to have a type.
func needs(in *ir.Instr, i int, want *ir.Type, role string) *problem {
	v := in.Operand(i)
	if v.Type() == want {
		return nil
	}
	return wrong(i, "%s must be %s, but %s is %s", role, want, v, v.Type()).hint("%s", cure(v, want))
}

func (c *checker) rules(in *ir.Instr) *problem {
	var tolerated *problem // must not hide a problem that is worse
	for i, v := range in.Operands() {
		p := c.operandRules(in, i, v)
		if p != nil && !p.tolerated {
			return p
		}
		if p != nil {
			tolerated = p
		}
	}
	return cmp.Or(c.opcodeRules(in), flagRules(in), tolerated)
}

func (c *checker) operandRules(in *ir.Instr, i int, v ir.Value) *problem {
	switch v := v.(type) {
	case *ir.Instr:
		if v.Type() == ir.Void {
			return wrong(-1, "this %s gives no value, so it cannot be an operand", v.Op)
		}
	case *ir.Block:
		if !in.IsTerminator() && (in.Op != ir.OpPhi || i%2 == 0) || in.Op == ir.OpRet || in.Op == ir.OpResume {
			return wrong(i, "%s is a block, and %s needs a value here", v, in.Op)
		}
	case *ir.Const, *ir.Func, *ir.Global:
		if p := c.constantRules(v, in.IsCall() && (i == 0 || isAttachedCall(in, i))); p != nil {
			p.operand = i
			return p
		}
	}
	return nil
}

// isAttachedCall reports whether operand i of a call is in the bundle by which Objective-C names a second call.
func isAttachedCall(in *ir.Instr, i int) bool {
	return i > len(in.Args()) && slices.ContainsFunc(in.More().Bundles, func(b ir.Bundle) bool { return b.Tag == "clang.arc.attachedcall" })
}

// constantRules checks a constant, and the constants and globals inside it.
func (c *checker) constantRules(v ir.Value, called bool) *problem {
	if g, ok := v.(ir.GlobalValue); ok {
		if c.module != nil && g.Sym().Module() != c.module && v != ir.Value(c.fn) {
			return wrong(-1, "%s is used, but is no longer in the module", g).as(Undefined)
		}
		if isSpecialList(g) {
			return wrong(-1, "%s is read by LLVM itself, and cannot be used", g).as(Linkage).tolerate()
		}
		if f, ok := g.(*ir.Func); ok && !called && f.IsIntrinsic() {
			return wrong(-1, "%s is an intrinsic, which can be called but has no address", g).as(Intrinsic)
		}
		return nil
	}
	k, ok := v.(*ir.Const)
	if !ok {
		return wrong(-1, "%s is not a constant", v)
	}
	switch k.Kind {
	case ir.ConstInt, ir.ConstFloat, ir.ConstNull:
		return nil
	case ir.ConstBlockAddress:
		f, _ := k.Elems[0].(*ir.Func)
		if b := k.Elems[1].(*ir.Block); b.Func() != f {
			return wrong(-1, "a blockaddress names a block that is no longer in %s", k.Elems[0]).as(Undefined)
		} else if b == f.Entry() {
			return wrong(-1, "the entry block of %s has no address, since nothing may branch to it", f).as(EntryBranch)
		}
		return c.constantRules(f, false)
	case ir.ConstZero:
		if k.Typ == ir.X86AMX || k.Typ.Kind == ir.TargetKind && !c.isSized(k.Typ) {
			return wrong(-1, "%s has no zeroinitializer", k.Typ)
		}
	case ir.ConstWrapped:
		g, ok := k.Elems[0].(*ir.Global)
		if k.Text == "dso_local_equivalent" && ok && g.ValueType.Kind != ir.FuncKind {
			return wrong(-1, "dso_local_equivalent is for functions, and %s is not one", g)
		}
	case ir.ConstAsm:
		if !called {
			return wrong(-1, "inline assembly can be called, but has no address")
		}
	case ir.ConstAggregate:
		for i, member := range k.Elems {
			if k.Typ.Member(uint64(i)) != member.Type() || uint64(len(k.Elems)) != k.Typ.Count() {
				return wrong(-1, "the constant %s does not have the members of %s", v, k.Typ)
			}
		}
	case ir.ConstExpr:
		if p := c.opcodeRules(k.Expr); p != nil {
			return p
		}
	}
	for _, part := range k.Parts() {
		if p := c.constantRules(part, false); p != nil {
			return p
		}
	}
	return nil
}

func flagRules(in *ir.Instr) *problem {
	if in.Flags == 0 || in.Op == ir.OpDebug {
		return nil
	}
	for _, w := range ir.FlagWords {
		if in.Flags.Has(w.Flag) && !in.Op.Info().Flags.Has(w.Flag) {
			return wrong(-1, "%s cannot be marked %s", in.Op, w.Word)
		}
	}
	if in.Flags&ir.FlagFast != 0 && in.Op != ir.OpFCmp && !holdsFloats(in.Type()) {
		return wrong(-1, "fast-math flags are for floating-point results, and this one is %s", in.Type())
	}
	return nil
}

func holdsFloats(t *ir.Type) bool {
	if t.Kind == ir.StructKind && len(t.Fields) > 0 {
		return !slices.ContainsFunc(t.Fields, func(f *ir.Type) bool { return f != t.Fields[0] || !ir.ClassFloat.Has(f) })
	}
	for t.Kind == ir.ArrayKind {
		t = t.Elem
	}
	return ir.ClassFloat.Has(t)
}

func (c *checker) opcodeRules(in *ir.Instr) *problem {
	switch in.Op.Info().Form {
	case ir.FormUnary, ir.FormBinary, ir.FormCompare:
		return arithmeticRules(in)
	case ir.FormCast:
		return c.castRules(in)
	case ir.FormCall:
		return c.callRules(in)
	}
	switch {
	case in.IsTerminator():
		return c.terminatorRules(in)
	case in.Op >= ir.OpAlloca && in.Op <= ir.OpGEP || in.Op == ir.OpVAArg:
		return c.memoryRules(in)
	case in.Op == ir.OpPhi:
		return phiRules(in)
	case in.Op == ir.OpSelect:
		return selectRules(in)
	case in.Op == ir.OpExtractValue || in.Op == ir.OpInsertValue:
		return memberRules(in)
	case in.Op >= ir.OpExtractElement && in.Op <= ir.OpShuffleVector:
		return vectorRules(in)
	}
	return nil
}

var classNames = [...]string{
	ir.ClassInt: "integers", ir.ClassFloat: "floating-point numbers", ir.ClassPtr: "pointers",
	ir.ClassInt | ir.ClassPtr: "integers and pointers",
}

func arithmeticRules(in *ir.Instr) *problem {
	info := in.Op.Info()
	for i, v := range in.Operands() {
		if info.In.Has(v.Type()) {
			continue
		}
		p := wrong(i, "%s works on %s, but %s is %s", in.Op, classNames[info.In], v, v.Type())
		switch other := in.Operand(len(in.Operands()) - 1 - i).Type(); {
		case pointee(v) != nil:
			return p.hint("%s", cure(v, ir.I64))
		case info.In.Has(other):
			return p.hint("%s", cure(v, other))
		case info.Twin != ir.OpInvalid && info.Twin.Info().In.Has(v.Type()):
			return p.hint("use %s", twinName(in))
		case in.Op == ir.OpFNeg && ir.ClassInt.Has(v.Type()):
			return p.hint("use sub from 0 (CreateNeg)")
		case v.Type().IsPtr():
			return p.hint("to move a pointer, use %s", called(ir.OpGEP))
		}
		return p
	}
	if left := in.Operand(0); info.Form != ir.FormUnary && left.Type() != in.Operand(1).Type() {
		right := in.Operand(1)
		return wrong(1, "the operands of %s must have one type, but %s is %s and %s is %s", in.Op, left, left.Type(), right, right.Type()).
			hint("%s", cure(right, left.Type()))
	}
	if info.Form == ir.FormCompare && in.Pred.Opcode() != in.Op {
		return wrong(-1, "%s is a predicate of %s, not of %s", in.Pred, in.Pred.Opcode(), in.Op)
	}
	return nil
}

// twinName names the operation that does an instruction's job on the other kind of number.
func twinName(in *ir.Instr) string {
	twin := in.Op.Info().Twin
	if in.Op.Info().Form != ir.FormCompare {
		return called(twin)
	}
	test := in.Pred.String()
	test = test[len(test)-2:]
	for _, name := range []string{"o" + test, "s" + test, test} {
		if _, ok := ir.PredicateByName(twin, name); ok {
			return phrase("%s %s (Create%s%s)", twin, name, twin.Info().Builder, strings.ToUpper(name))
		}
	}
	return called(twin)
}

func (c *checker) castRules(in *ir.Instr) *problem {
	v, info := in.Operand(0), in.Op.Info()
	from, to := v.Type(), in.Type()
	why := ""
	switch a, b := from.Scalar(), to.Scalar(); {
	case in.Op == ir.OpBitCast:
		why = bitcastProblem(from, to)
	case !info.In.Has(from) || !info.Out.Has(to):
		why = phrase("it takes %s to %s", classNames[info.In], classNames[info.Out])
	case !sameShape(from, to):
		why = "a cast keeps the number of lanes"
	case (in.Op == ir.OpTrunc || in.Op == ir.OpFPTrunc) && a.Bits <= b.Bits:
		why = "the result must be narrower"
	case (in.Op == ir.OpZExt || in.Op == ir.OpSExt || in.Op == ir.OpFPExt) && a.Bits >= b.Bits:
		why = "the result must be wider"
	case in.Op == ir.OpAddrSpaceCast && a == b:
		why = "the address spaces must differ"
	case in.Op == ir.OpPtrToAddr && b.Bits != c.layout.IndexBits(a):
		return wrong(-1, "ptrtoaddr gives an integer as wide as an address, which is i%d", c.layout.IndexBits(a))
	}
	if why == "" {
		return nil
	}
	p := wrong(0, "%s cannot turn %s into %s: %s", in.Op, from, to, why)
	switch {
	case from == to:
		return p.hint("%s already has that type, so no cast is needed", v)
	case conversion(from, to) != "":
		return p.hint("use %s", conversion(from, to))
	}
	return p
}

func bitcastProblem(from, to *ir.Type) string {
	lanes := func(t *ir.Type) uint64 { return max(t.Len, 1) }
	a, b := from.Scalar(), to.Scalar()
	switch {
	case from.IsAggregate() || to.IsAggregate():
		return "it does not take structs or arrays"
	case a.IsPtr() != b.IsPtr():
		return "it takes pointers only to pointers"
	case a.IsPtr() && a != b:
		return "it keeps the address space"
	case !a.IsPtr() && a.Bits == 0 && from != to:
		return "they have no bits"
	case from.Scalable != to.Scalable || lanes(from)*uint64(max(a.Bits, 1)) != lanes(to)*uint64(max(b.Bits, 1)):
		return "their sizes differ"
	}
	return ""
}

func phiRules(in *ir.Instr) *problem {
	if t := in.Type(); t == ir.Token || t == ir.Label || t == ir.Void {
		return wrong(-1, "a phi cannot have type %s", t)
	}
	for i := range in.NumIncoming() {
		if p := cmp.Or(needs(in, 2*i, in.Type(), "each value of this phi"), needs(in, 2*i+1, ir.Label, "where it comes from")); p != nil {
			return p
		}
	}
	return nil
}

func selectRules(in *ir.Instr) *problem {
	t, condition := in.Operand(1).Type(), ir.I1
	if t == ir.Token {
		return wrong(1, "a select cannot choose between tokens")
	}
	if in.Operand(0).Type().IsVector() {
		condition = t.WithScalar(ir.I1)
	}
	return cmp.Or(needs(in, 0, condition, "the condition of a select"), needs(in, 2, t, "the second choice, like the first,"))
}

func memberRules(in *ir.Instr) *problem {
	whole, indices := in.Operand(0), in.More().Indices
	member := ir.MemberType(whole.Type(), indices)
	switch {
	case !whole.Type().IsAggregate():
		return wrong(0, "%s works on structs and arrays, but %s is %s", in.Op, whole, whole.Type())
	case member == nil || len(indices) == 0:
		return wrong(-1, "the indices %v name no member of %s", indices, whole.Type())
	case in.Op == ir.OpInsertValue:
		return needs(in, 1, member, "the new member")
	case member != in.Type():
		return wrong(-1, "this member of %s is now %s, not %s", whole.Type(), member, in.Type())
	}
	return nil
}

func vectorRules(in *ir.Instr) *problem {
	t, last := in.Operand(0).Type(), len(in.Operands())-1
	switch index := in.Operand(last); {
	case t.IsAggregate():
		return wrong(0, "%s works on vectors, but %s is %s", in.Op, in.Operand(0), t).
			hint("a struct or array takes %s and %s", called(ir.OpExtractValue), called(ir.OpInsertValue))
	case !t.IsVector():
		return wrong(0, "%s works on vectors, but %s is %s", in.Op, in.Operand(0), t)
	case in.Op == ir.OpShuffleVector:
		return cmp.Or(needs(in, 1, t, "the second vector, like the first,"), maskRules(index, t))
	case !index.Type().IsInt():
		return wrong(last, "the index of a lane must be an integer, but %s is %s", index, index.Type())
	case in.Op == ir.OpInsertElement:
		return needs(in, 1, t.Elem, "the new element")
	}
	return nil
}

func maskRules(v ir.Value, source *ir.Type) *problem {
	mask, ok := v.(*ir.Const)
	if t := v.Type(); !ok || mask.Kind == ir.ConstExpr || !t.IsVector() || t.Elem != ir.I32 || t.Scalable != source.Scalable {
		return wrong(2, "the mask of a shufflevector must be a constant vector of i32")
	}
	if source.Scalable && !mask.IsZero() && !isUndefined(mask) {
		return wrong(2, "the mask for scalable vectors must be zeroinitializer or poison")
	}
	for _, lane := range mask.Elems {
		if k, ok := lane.(*ir.Const); !ok || k.Kind == ir.ConstExpr || k.Lo >= 2*source.Len {
			return wrong(2, "the mask asks for lane %s, but the two vectors have lanes 0 to %d", lane, 2*source.Len-1)
		}
	}
	return nil
}
