package verify

import (
	"cmp"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
)

// This file has the rules about calls of intrinsics.

func (c *checker) intrinsicRules(in *ir.Instr) *problem {
	f := in.Callee()
	if in.Elem != f.Sig {
		return wrong(0, "%s is declared as %s, but is called as %s", f, f.Sig, in.Elem).as(Intrinsic)
	}
	if in.Op == ir.OpInvoke && !canThrow(f.Name()) {
		return wrong(0, "%s cannot be invoked, since it never throws", f).hint("use %s", called(ir.OpCall)).as(Intrinsic)
	}
	info := intrinsic.Lookup(f.Name())
	if info == nil {
		return c.rareIntrinsicRules(in).as(Intrinsic)
	}
	_, accepted := info.Accepts(f.Sig)
	if !accepted && isOlderForm(info.Name, f.Sig) {
		return nil
	}
	if !accepted {
		return wrong(0, "%s cannot have the type %s", f, f.Sig).hint("its type is %s", info.Usage()).as(Intrinsic)
	}
	args := in.Args()
	for i, attrs := range info.Params(len(args)) {
		k, ok := args[i].(*ir.Const)
		if (!ok || k.Kind != ir.ConstInt && k.Kind != ir.ConstFloat) && attrs.Has("immarg") {
			return wrong(i+1, "argument %d of %s must be a literal constant, not %s", i+1, f, args[i]).as(Intrinsic)
		}
	}
	return c.everydayIntrinsicRules(in, strings.TrimPrefix(info.Name, "llvm.")).as(Intrinsic)
}

// throwing is how the names of the intrinsics begin that an invoke can call.
var throwing = strings.Fields(`llvm.donothing llvm.seh. llvm.coro.resume llvm.coro.destroy llvm.coro.await.suspend.
	llvm.experimental.patchpoint llvm.experimental.gc.statepoint llvm.wasm.throw llvm.wasm.rethrow llvm.objc.`)

func canThrow(name string) bool {
	return slices.ContainsFunc(throwing, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// isOlderForm reports whether sig is one that an intrinsic once had, and that LLVM still upgrades.
func isOlderForm(name string, sig *ir.Type) bool {
	n := len(sig.Fields)
	switch name {
	case "llvm.memcpy", "llvm.memmove", "llvm.memset":
		return n == 5
	case "llvm.ctlz", "llvm.cttz":
		return n == 1
	case "llvm.objectsize":
		return n == 2 || n == 3
	}
	return false
}

// literal returns the bits of argument i, which is known to be an integer constant.
func literal(in *ir.Instr, i int) uint64 { return in.Operand(i + 1).(*ir.Const).Lo }

// atMost requires the constant argument i, which the message calls role, to be from 0 to a limit.
func atMost(in *ir.Instr, i int, limit uint64, role string) *problem {
	if literal(in, i) <= limit {
		return nil
	}
	return wrong(i+1, "%s of %s must be from 0 to %d, not %s", role, in.Callee(), limit, in.Operand(i+1))
}

// everydayIntrinsicRules checks what the signature of an intrinsic, which the call fits, does not say.
func (c *checker) everydayIntrinsicRules(in *ir.Instr, name string) *problem {
	f := in.Callee()
	args := in.Args()
	result := in.Type()
	switch name {
	case "va_start":
		if !c.fn.Sig.Variadic {
			return wrong(0, "va_start is called in %s, which takes no variable arguments", c.fn).hint("end the list of its parameters with ...")
		}
	case "bswap":
		if result.Scalar().Bits%16 != 0 {
			return wrong(1, "llvm.bswap needs an even number of bytes, and %s does not have that", result)
		}
	case "scmp", "ucmp":
		if result.Scalar().Bits < 2 {
			return wrong(0, "%s gives -1, 0 or 1, so its result needs at least 2 bits", f)
		}
		return keepsLanes(in)
	case "lrint", "llrint", "lround", "llround":
		return keepsLanes(in)
	case "is.fpclass":
		return atMost(in, 1, allFloatClasses, "the mask")
	case "prefetch":
		return cmp.Or(atMost(in, 1, 1, "the read or write flag"), atMost(in, 2, 3, "the locality"), atMost(in, 3, 1, "the kind of cache"))
	case "smul.fix", "smul.fix.sat", "sdiv.fix", "sdiv.fix.sat":
		return atMost(in, 2, uint64(result.Scalar().Bits-1), "the scale")
	case "umul.fix", "umul.fix.sat", "udiv.fix", "udiv.fix.sat":
		return atMost(in, 2, uint64(result.Scalar().Bits), "the scale")
	case "lifetime.start", "lifetime.end":
		// The older form, which has a size, takes any pointer.
		slot := ir.AsOperation(args[0])
		if len(args) == 1 && (slot == nil || slot.Op != ir.OpAlloca) && !ir.SameValue(args[0], ir.Poison(args[0].Type())) {
			return wrong(1, "%s takes the result of an alloca itself, and %s is not one", f, args[0])
		}
	case "invariant.start":
		if int64(literal(in, 0)) < -1 {
			return wrong(1, "the size for %s is a number of bytes, or -1 if it varies", f).tolerate()
		}
	case "threadlocal.address":
		g, ok := args[0].(ir.GlobalValue)
		if !ok || !g.Link().Keywords.Has("thread_local") {
			return wrong(1, "%s takes a thread_local variable, and %s is not one", f, args[0]).tolerate()
		}
	case "ptrmask":
		want := result.WithScalar(ir.Int(c.layout.IndexBits(result)))
		return needs(in, 2, want, "the mask").tolerate()
	case "memcpy", "memcpy.inline", "memmove", "memset", "memset.inline":
		if args[0].Type().IsVector() || args[1].Type().IsVector() {
			return wrong(0, "%s does not take vectors of pointers", f)
		}
	case "experimental.noalias.scope.decl":
		list := metadataArg(args[0])
		if list == nil || !isMissing(list) && (len(list.Fields) != 1 || scopeListProblem(list) != "") {
			return wrong(-1, "%s takes a list of one alias scope", f).tolerate()
		}
	default:
		return vectorIntrinsicRules(in, name)
	}
	return nil
}

// keepsLanes requires the result to have as many lanes as the first argument.
func keepsLanes(in *ir.Instr) *problem {
	if sameShape(in.Type(), in.Operand(1).Type()) {
		return nil
	}
	return wrong(1, "%s keeps the number of lanes, so it cannot turn %s into %s", in.Callee(), in.Operand(1).Type(), in.Type())
}

func vectorIntrinsicRules(in *ir.Instr, name string) *problem {
	f := in.Callee()
	args := in.Args()
	result := in.Type()
	operation, isReduction := strings.CutPrefix(name, "vector.reduce.")
	switch {
	case isReduction && operation[0] == 'f' && !result.IsFloat():
		return wrong(0, "%s works on floating-point numbers, not on %s", f, result)
	case isReduction && operation[0] != 'f' && !result.IsInt():
		return wrong(0, "%s works on integers, not on %s", f, result)
	case name == "stepvector" && (!result.Elem.IsInt() || result.Elem.Bits < 8):
		return wrong(0, "%s gives a vector of integers of at least 8 bits", f)
	case name == "get.active.lane.mask" && result.Elem != ir.I1:
		return wrong(0, "%s gives a vector of i1", f)
	case name == "vector.extract":
		return subvectorRules(in, args[0].Type(), result)
	case name == "vector.insert":
		return subvectorRules(in, result, args[1].Type())
	case strings.HasPrefix(name, "masked."):
		return maskedRules(in, name)
	}
	return nil
}

// subvectorRules checks that a part lies within a whole vector, at the index that the last argument gives.
func subvectorRules(in *ir.Instr, whole, part *ir.Type) *problem {
	last := len(in.Args())
	index := literal(in, last-1)
	switch {
	case whole.Elem != part.Elem:
		return wrong(0, "%s cannot be a part of %s, since their elements differ", part, whole)
	case index%part.Len != 0:
		return wrong(last, "the index of a part with %s must be a multiple of %d", count(int(part.Len), "lane"), part.Len)
	case whole.Scalable == part.Scalable && (index >= whole.Len || index+part.Len > whole.Len):
		return wrong(last, "%s at lane %d reaches past the end of %s", part, index, whole)
	}
	return nil
}

func maskedRules(in *ir.Instr, name string) *problem {
	args := in.Args()
	data, address := in.Type(), 0
	if data == ir.Void {
		data, address = args[0].Type(), 1
	}
	want := args[address].Type().Scalar()
	if name == "masked.gather" || name == "masked.scatter" {
		want = data.WithScalar(want)
	}
	if args[address].Type() != want {
		return needs(in, address+1, want, "the address")
	}
	// Before LLVM 22 the alignment was an argument, which a gather or scatter could leave at 0.
	if len(args) == 4 && !isPowerOfTwo(literal(in, address+1)) && (literal(in, address+1) != 0 || !want.IsVector()) {
		return wrong(address+2, "an alignment must be a power of two")
	}
	return nil
}

// metadataArg returns the node that is passed as an argument, or nil.
func metadataArg(v ir.Value) *ir.Node {
	wrapped, ok := v.(*ir.MetaValue)
	if !ok {
		return nil
	}
	n, _ := wrapped.Metadata.(*ir.Node)
	return n
}

// rareIntrinsicRules checks the intrinsics whose signatures are not known, as far as the call has their shape.
func (c *checker) rareIntrinsicRules(in *ir.Instr) *problem {
	f, args := in.Callee(), in.Args()
	name := strings.TrimPrefix(intrinsic.Stem(f.Name()), "llvm.")
	operation, isConstrained := strings.CutPrefix(name, "experimental.constrained.")
	switch {
	case isConstrained:
		return constrainedRules(in, operation)
	case (name == "gcroot" || name == "gcread" || name == "gcwrite") && c.fn.GC == "":
		return wrong(0, "%s is called in %s, which names no garbage collector", f, c.fn).hint(`put gc "shadow-stack" or the like before its brace`)
	case name == "gcroot" && len(args) == 2 && !isStackSlot(args[0]):
		return wrong(1, "%s takes an alloca, and %s is not one", f, args[0])
	case name == "gcroot" && len(args) == 2 && !ir.IsConstant(args[1]):
		return wrong(2, "the second argument of %s must be a constant", f)
	case name == "stackprotector" && len(args) == 2 && !isStackSlot(args[1]):
		return wrong(2, "%s takes an alloca, and %s is not one", f, args[1])
	case name == "init.trampoline" && len(args) == 3 && !isFunction(writtenBase(args[1])):
		return wrong(2, "%s takes a function, and %s is not one", f, args[1])
	case name == "localescape" && in.Block() != nil && in.Block() != c.fn.Entry():
		return wrong(0, "%s can be called only in the entry block", f)
	case name == "localescape" && slices.ContainsFunc(args, func(v ir.Value) bool { return !isStackSlot(v) && !ir.IsConstant(v) }):
		return wrong(0, "%s takes only allocas", f)
	case name == "experimental.guard" || strings.HasPrefix(name, "experimental.deoptimize"):
		if !slices.ContainsFunc(in.More().Bundles, func(b ir.Bundle) bool { return b.Tag == "deopt" }) {
			return wrong(0, `%s needs a "deopt" operand bundle`, f)
		}
	case strings.HasSuffix(name, ".element.unordered.atomic") && len(args) == 4:
		return elementwiseRules(in)
	}
	return nil
}

func isStackSlot(v ir.Value) bool {
	in, ok := writtenBase(v).(*ir.Instr)
	return ok && in.Op == ir.OpAlloca
}

func isFunction(v ir.Value) bool {
	_, ok := v.(*ir.Func)
	return ok
}

// elementwiseRules checks a memcpy, memmove or memset that is atomic for each element.
func elementwiseRules(in *ir.Instr) *problem {
	size, _ := ir.IntValue(in.Operand(4))
	if !isPowerOfTwo(uint64(size)) {
		return wrong(4, "the size of an element must be a constant power of two")
	}
	for i, arg := range in.Args()[:2] {
		align, _ := in.ArgAttr(i, "align")
		if arg.Type().IsPtr() && number(align.Arg) < uint64(size) {
			return wrong(i+1, "%s needs an align attribute of at least %d, the size of an element", arg, size)
		}
	}
	return nil
}

var (
	roundingModes       = strings.Fields("round.dynamic round.tonearest round.tonearestaway round.downward round.upward round.towardzero")
	exceptionBehaviours = strings.Fields("fpexcept.ignore fpexcept.maytrap fpexcept.strict")
	orderedPredicates   = strings.Fields("oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une")
	// exactOperations are the constrained operations that take no rounding mode.
	exactOperations = strings.Fields("fptosi fptoui fpext ceil floor round roundeven trunc lround llround maxnum minnum maximum minimum")
)

// constrainedRules checks the strings that end the arguments of constrained floating-point arithmetic.
func constrainedRules(in *ir.Instr, operation string) *problem {
	choices := [][]string{roundingModes, exceptionBehaviours}
	switch {
	case operation == "fcmp" || operation == "fcmps":
		choices[0] = orderedPredicates
	case slices.Contains(exactOperations, operation):
		choices = choices[1:]
	}
	first := len(in.Args()) - len(choices)
	if first < 1 {
		return wrong(0, "%s takes its operands, and then %s of metadata", in.Callee(), count(len(choices), "string"))
	}
	for i, allowed := range choices {
		var text ir.MDString
		wrapped, ok := in.Args()[first+i].(*ir.MetaValue)
		if ok {
			text, _ = wrapped.Metadata.(ir.MDString)
		}
		if !slices.Contains(allowed, string(text)) {
			return wrong(-1, "argument %d of %s must be one of the metadata strings %s", first+i+1, in.Callee(), strings.Join(allowed, ", "))
		}
	}
	return nil
}
