package refine

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/refine/prove"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// Where LLVM allows the original several results, a new version that gives any of them is right.
// This file keeps a test from blaming it for that.

// A question is a choice that a run was asked to make.
type question struct {
	kind  sem.Choice
	width int
}

// mostChoiceBits is how many bits of choices are gone through one by one.
const mostChoiceBits = 8

// judgeChoices is given runs that differ, and sees whether the original could have gone the other's way.
func (t *tester) judgeChoices(in input, old, now *outcome, d *Difference, limit uint64) judgement {
	j := judgement{kind: differs, difference: d, chose: true}
	if t.script != nil && t.script.isForAllChoices() {
		return j
	}
	if d.What != newUndefined && !now.givesPoison() && t.before.has(isApproximate) {
		return judgement{kind: undecided, why: "the results differ, but fast-math flags allow the original's to change"}
	}
	asked := t.questions(t.before, in, limit)
	j.chose = len(asked) > 0 || len(t.questions(t.after, in, patienceAfter(old))) > 0
	// Undef is no choice of a run's, which keeps those bits unknown. Freezing them is.
	asked = slices.DeleteFunc(asked, func(q question) bool { return q.kind == sem.Undef })
	bits := 0
	for _, q := range asked {
		bits += q.width
	}
	if bits == 0 {
		return j
	}
	isExhaustive := bits <= mostChoiceBits
	matters := slices.ContainsFunc(asked, func(q question) bool { return q.kind == sem.AnyValue || q.kind == sem.ObjectSize })
	for n := range uint64(1) << min(bits, mostChoiceBits) {
		if !isExhaustive && n >= 16 {
			break
		}
		// With few bits, n has them all. With more, every choice is made alike.
		rest := n
		other := t.run(t.before, in, manner{limit: limit, choose: func(at *ir.Instr, kind sem.Choice, width int) (sem.BitVec, bool) {
			pick := sem.Uint(width, rest)
			if isExhaustive && isChoice(at, kind) {
				rest >>= width
			}
			return pick, isChoice(at, kind)
		}})
		isAllowed := other.fault != nil && other.fault.Kind.IsUndefined() || other.ended() && t.compare(other, now) == nil
		matters = matters || t.compare(old, other) != nil
		other.close()
		if isAllowed {
			return judgement{kind: agreed, steps: old.steps}
		}
	}
	if matters && !isExhaustive {
		return judgement{kind: undecided, why: "the results differ, but the original has more choices than can be tried, such as " + asked[0].kind.String()}
	}
	return j
}

func isChoice(at *ir.Instr, kind sem.Choice) bool {
	return kind != sem.Undef || at != nil && at.Op == ir.OpFreeze
}

// questions returns the choices that a version makes on an input.
func (t *tester) questions(v *version, in input, limit uint64) (asked []question) {
	const most = 1000
	t.run(v, in, manner{limit: limit, choose: func(at *ir.Instr, kind sem.Choice, width int) (sem.BitVec, bool) {
		if isChoice(at, kind) && kind == sem.Undef {
			kind = sem.AnyValue
		}
		if len(asked) < most || !slices.Contains(asked[most:], question{kind, width}) {
			asked = append(asked, question{kind, width})
		}
		return sem.BitVec{}, false
	}}).close()
	return asked
}

func isApproximate(in *ir.Instr) bool {
	op, _ := sem.Of(in)
	return op != nil && op.IsApproximate() || in.IsCall() && in.Flags&(ir.FlagAFn|ir.FlagReassoc) != 0
}

// beyondEngine names a part of the original's meaning that the engine leaves out, or gives "".
func (t *tester) beyondEngine() string {
	roundings := map[softfloat.Mode]bool{}
	for in := range t.before.focused {
		op, _ := sem.Of(in)
		switch {
		case in.IsCall() && len(in.More().Bundles) > 0 && !in.CallsIntrinsic("llvm.assume"):
			return "the original has an operand bundle, which the engine ignores"
		case op == nil:
		case slices.ContainsFunc(op.Operands, func(t *ir.Type) bool { return prove.MayFlush(in.Func(), t) }):
			return "the original may flush denormals to zero, which the engine does not"
		case in.IsCall() && !op.DynamicRounding && op.Rounding != softfloat.NearestEven:
			roundings[op.Rounding] = true
		}
	}
	if len(roundings) > 1 {
		return "the original promises several rounding modes, and is undefined unless each is the real one"
	}
	return ""
}

func (o *outcome) givesPoison() bool {
	for _, part := range o.result.Value.Parts {
		if part.Poison {
			return true
		}
	}
	return false
}

// mayBeExcused reports whether the original has freedom, or undefined behaviour, that the engine does not know of.
func (t *tester) mayBeExcused() bool {
	hasUncheckedAttributes := func(f *ir.Func) bool {
		all := analysis.Reads | analysis.Writes
		return analysis.DeclaredEffects(f.Attrs.Fn) != analysis.Effects{Args: all, Hidden: all, Other: all} ||
			slices.ContainsFunc(f.Params(), func(p *ir.Param) bool { return p.Type().IsPtr() && len(p.Attrs()) > 0 || p.Attrs().Has("returned") })
	}
	isUnchecked := func(in *ir.Instr) bool {
		op, _ := sem.Of(in)
		usesAddress := in.Op == ir.OpPtrToInt || in.Op == ir.OpIntToPtr || in.Op == ir.OpICmp && in.Operand(0).Type().Scalar().IsPtr()
		return usesAddress || in.IsCall() && op == nil || in.Meta.Get("tbaa") != nil
	}
	hasUndef := func(in *ir.Instr) bool {
		return in.Op == ir.OpAlloca || slices.ContainsFunc(in.Operands(), func(v ir.Value) bool {
			c, ok := v.(*ir.Const)
			return ok && (c.Kind == ir.ConstUndef || c.Kind == ir.ConstAggregate)
		})
	}
	return t.chose || hasUncheckedAttributes(t.f) || t.before.has(isUnchecked) || t.after.has(hasUndef)
}
