package verify

import (
	"cmp"
	"slices"
	"strings"

	"irlab/internal/ir"
)

func (c *checker) memoryRules(in *ir.Instr) *problem {
	if in.Align&(in.Align-1) != 0 || in.Align > 1<<32 {
		return wrong(-1, "an alignment must be a power of two, at most 4294967296, and %d is not", in.Align)
	}
	switch in.Op {
	case ir.OpAlloca:
		if len(in.Operands()) > 0 && !in.Operand(0).Type().IsInt() {
			return wrong(0, "the count of an alloca must be an integer, but %s is %s", in.Operand(0), in.Operand(0).Type())
		}
		return cmp.Or(c.needsSize(in, in.Elem), allocaRules(in))
	case ir.OpGEP:
		return c.gepRules(in)
	case ir.OpFence:
		if in.Ordering < ir.Acquire {
			return wrong(-1, "a fence is acquire, release, acq_rel or seq_cst")
		}
		return nil
	}
	if p := addressRules(in); p != nil {
		return p
	}
	if p := c.needsSize(in, in.AccessType()); p != nil || in.Op == ir.OpVAArg {
		return p
	}
	if in.Ordering == ir.NotAtomic && (in.Op == ir.OpLoad || in.Op == ir.OpStore) {
		return nil
	}
	return cmp.Or(orderingRules(in), c.atomicTypeRules(in))
}

func (c *checker) needsSize(in *ir.Instr, t *ir.Type) *problem {
	if c.isSized(t) {
		return nil
	}
	p := wrong(-1, "%s needs a type with a size, and %s has none", in.Op, t)
	switch {
	case t.Opaque:
		p.hint("give it fields: %s = type { ... }", t)
	case t == ir.Void:
		p.hint("for raw bytes, use i8")
	}
	return p
}

func addressRules(in *ir.Instr) *problem {
	address, i := in.Address(), 0
	if address.Type().IsPtr() {
		return nil
	}
	if in.Op == ir.OpStore {
		i = 1
	}
	p := wrong(i, "the address of a %s must be a ptr, but %s is %s", in.Op, address, address.Type())
	if in.Op == ir.OpStore && in.Operand(0).Type().IsPtr() {
		return p.hint("the value comes first, then the address: store %s %s, ptr %s", address.Type(), address, in.Operand(0))
	}
	return p.hint("%s is a value and not a place in memory; a place is made by %s", address, called(ir.OpAlloca))
}

func (c *checker) gepRules(in *ir.Instr) *problem {
	if base := in.Operand(0); !base.Type().Scalar().IsPtr() {
		p := wrong(0, "getelementptr starts from a ptr, but %s is %s", base, base.Type())
		if base.Type().IsAggregate() {
			p.hint("a member of a value that is not in memory is read by %s", called(ir.OpExtractValue))
		}
		return p
	}
	if p := c.needsSize(in, in.Elem); p != nil {
		return p
	}
	if in.Elem.Kind == ir.StructKind && c.traitsOf(in.Elem).scalable {
		return wrong(-1, "getelementptr cannot go into %s, since it holds scalable vectors", in.Elem)
	}
	t := in.Elem
	for i, v := range in.Operands() {
		if v.Type().IsVector() && !sameShape(v.Type(), in.Type()) {
			return wrong(i, "the vectors of a getelementptr must have one length")
		}
		if i > 0 && !ir.ClassInt.Has(v.Type()) {
			return wrong(i, "an index must be an integer, but %s is %s", v, v.Type()).hint("%s", cure(v, ir.I64))
		}
		if i < 2 {
			continue
		}
		member, _ := ir.StepInto(t, v)
		if member == nil || t.Kind == ir.StructKind && (v.Type().Scalar() != ir.I32 || !isUniform(v)) {
			return badIndex(i, v, t)
		}
		t = member
	}
	return nil
}

// isUniform reports whether a constant has one value in every lane.
func isUniform(v ir.Value) bool {
	k, ok := v.(*ir.Const)
	return ok && !slices.ContainsFunc(k.Elems, func(lane ir.Value) bool { return !ir.SameValue(lane, k.Elems[0]) })
}

func badIndex(i int, v ir.Value, t *ir.Type) *problem {
	_, constant := ir.IntValue(v)
	switch {
	case t.IsPtr():
		return wrong(i, "this index would go into a ptr, but getelementptr never reads memory").
			hint("load the pointer first, then use another getelementptr")
	case t.Kind != ir.StructKind:
		return wrong(i, "there is one index too many: those before it lead to %s, which has no members", t).
			hint("the first index steps over whole elements, and each further one goes into an array or struct")
	case !constant:
		return wrong(i, "a field of %s is chosen by a constant i32, not by %s", t, v).
			hint("fields differ in type, so the choice cannot wait until the program runs")
	case v.Type() != ir.I32:
		return wrong(i, "a field of %s is chosen by a constant i32, not %s", t, v.Type()).hint("write i32 %s", v)
	}
	return wrong(i, "%s has no field %s: it has %s, counted from 0", t, v, count(len(t.Fields), "field"))
}

func orderingRules(in *ir.Instr) *problem {
	switch order, failure := in.Ordering, in.More().FailureOrdering; {
	case in.Op == ir.OpLoad && (order == ir.Release || order == ir.AcqRel),
		in.Op == ir.OpStore && (order == ir.Acquire || order == ir.AcqRel):
		return wrong(-1, "an atomic %s cannot be %s", in.Op, order)
	case in.Op == ir.OpLoad || in.Op == ir.OpStore:
		if in.Align == 0 {
			return wrong(-1, "an atomic %s must state its alignment", in.Op)
		}
	case order < ir.Monotonic:
		return wrong(-1, "%s must be at least monotonic", in.Op)
	case in.Op == ir.OpCmpXchg && (failure < ir.Monotonic || failure == ir.Release || failure == ir.AcqRel):
		return wrong(-1, "the ordering of a cmpxchg that fails is monotonic, acquire or seq_cst")
	}
	return nil
}

var rmwOperations = strings.Fields(`xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat
	fadd fsub fmax fmin fmaximum fminimum`)

func (c *checker) atomicTypeRules(in *ir.Instr) *problem {
	t, rmw := in.AccessType(), in.More().RMW
	class, vectors := ir.ClassInt|ir.ClassFloat|ir.ClassPtr, true
	switch {
	case in.Op == ir.OpCmpXchg:
		if p := needs(in, 2, t, "the new value, like the expected one,"); p != nil {
			return p
		}
		class, vectors = ir.ClassInt|ir.ClassPtr, false
	case in.Op != ir.OpAtomicRMW:
	case !slices.Contains(rmwOperations, rmw):
		p := wrong(-1, "atomicrmw has no operation '%s'", clip(rmw))
		_ = p.err.Suggest("", rmw, slices.Values(rmwOperations))
		return p
	case rmw == "xchg":
		vectors = false
	case rmw[0] == 'f':
		class = ir.ClassFloat
	default:
		class, vectors = ir.ClassInt, false
	}
	if !class.Has(t) || t.IsVector() && !vectors || t.Scalable {
		return wrong(-1, "%s cannot work atomically on %s", strings.TrimSpace(in.Op.String()+" "+rmw), t)
	}
	if bits := c.layout.Bits(t); bits < 8 || bits&(bits-1) != 0 {
		return wrong(-1, "an atomic access has 8 bits or a higher power of two, and %s has %d", t, bits)
	}
	return nil
}
