package licm

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

// This file has the two moves that go beyond the four phases. Neither adds to a counter.

// pinnedCall decides whether a call, other than of a speculatable intrinsic, is one that only computes a value.
func (l *loop) pinnedCall(call *ir.Instr) verdict {
	f := call.Callee()
	mode := analysis.MemoryMode(call)
	var v verdict
	switch {
	case mode&analysis.Writes != 0:
		v = refuse("it is a call that may write memory, so it must happen on every trip")
	case analysis.MayNotReturn(call):
		v = refuse("it is a call that may never return (it is not willreturn)")
	case analysis.MayUnwind(call):
		v = refuse("it is a call that may throw (it is not nounwind)")
	case call.Op != ir.OpCall || f == nil || f.IsIntrinsic() || len(call.More().Bundles) > 0 ||
		analysis.CallHas(call, "convergent") || l.cfg.Func.Attrs.Fn.Has("presplitcoroutine") || call.Type() == ir.Token ||
		analysis.ReturnsFresh(call):
		return refuse("it is a call whose meaning may depend on where it stands")
	case l.Option(noExtensions):
		return refuse("it is a call, and only an extension moves those").cure("leave out --%s", noExtensions)
	}
	if !v.ok() && f != nil && !f.IsDeclaration() {
		return v.cure("if %s only computes a value, run function-attrs or inline first", f)
	}
	return v
}

// judgeCall decides on a call that only computes a value, from invariant arguments.
func (l *loop) judgeCall(call *ir.Instr) verdict {
	if same := l.callUnwritten(call); !same.ok() {
		return same
	}
	safe := l.sureToRun(call, words.Say("the callee may be undefined for arguments that it was never to get"))
	if !safe.ok() {
		return safe
	}
	return allow("%s, it only computes a value from what the loop does not write, and %s", invariantOperands(call), safe.why)
}

// callUnwritten decides whether what a call reads is the same on every trip.
func (l *loop) callUnwritten(call *ir.Instr) verdict {
	m := l.memory()
	for _, read := range l.pointers.Accesses(call) {
		if read.Ptr == nil && m.writesOutside != nil {
			return refuse("it may read any global or escaped object, and `%s` may write one", words.Whole(m.writesOutside))
		}
		if read.Ptr == nil || l.pointers.IsConstant(read.Location) {
			continue
		}
		for _, writes := range []*analysis.AccessSet{m.stores, m.calls} {
			if other, why := writes.Overlapping(read.Location, nil); other != nil {
				return refuse("`%s` may write what it reads", words.Whole(other)).because(why)
			}
		}
	}
	if analysis.CallEffects(call).Hidden != 0 && m.writesHidden != nil {
		return refuse("it may read state outside the module, which `%s` may write", words.Whole(m.writesHidden))
	}
	return verdict{}
}

// regroup rewrites each address of the form (base + varying) + invariant as (base + invariant) +
// varying, which is one instruction fewer on every trip. It runs when nothing else can leave.
func (l *loop) regroup() {
	if l.Option(noExtensions) || l.Option(noBasic) {
		return
	}
	l.Step(l.cfg.Func, words.Say("regroup addresses in %s", l.name()))
	for outer := range instrsOf(l.OwnBlocks()) {
		if inner := l.regroupable(outer); inner != nil {
			l.swap(outer, inner)
		}
	}
	l.EndStep()
}

// regroupable returns the getelementptr that outer can change places with, or nil.
func (l *loop) regroupable(outer *ir.Instr) *ir.Instr {
	if outer.Op != ir.OpGEP || !outer.Type().IsPtr() || len(outer.Uses()) == 0 || slices.ContainsFunc(outer.Operands()[1:], l.Defines) {
		return nil
	}
	inner, _ := outer.Operand(0).(*ir.Instr)
	if !l.Defines(outer.Operand(0)) || inner.Op != ir.OpGEP || len(inner.Uses()) != 1 || l.Defines(inner.Operand(0)) {
		return nil
	}
	if safe, _ := analysis.Speculatable(outer); !safe || l.cfg.Loops().Of(inner.Block()) != l.Loop {
		return nil
	}
	return inner
}

func (l *loop) swap(outer, inner *ir.Instr) {
	// The pointer in between is a new one, so no promise about bounds or wrapping carries over.
	fixed := outer.Clone(slices.Concat(inner.Operands()[:1], outer.Operands()[1:])...).WithName(stem(outer, "address") + ".fixed")
	fixed.Props = ir.Props{Elem: outer.Elem}
	l.settled[fixed] = true
	j := l.Journal
	j.InsertBefore(fixed, l.preheader.Terminator())
	j.Apply(ir.SetOperands{Instr: outer, Values: slices.Concat([]ir.Value{fixed}, inner.Operands()[1:])})
	j.SetProps(outer, func(p *ir.Props) {
		p.Flags = 0
		p.Elem = inner.Elem
	})
	j.Erase(inner)
	l.moved(pass.Move{
		Kind: "regroup", What: words.Whole(outer), From: outer.Block(), To: l.preheader, Instrs: []*ir.Instr{outer, inner, fixed},
		Why: words.Say("it adds an invariant offset to %s, which varies; now %s adds that offset first, once", inner, fixed),
	})
}
