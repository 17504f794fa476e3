package licm

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// This file has phases 1 and 2, which take instructions whose inputs are invariant to the preheader.

// pinned decides whether in is of a kind that never moves, whatever its operands are.
func (l *loop) pinned(in *ir.Instr) verdict {
	switch {
	case in.Op == ir.OpPhi:
		return l.pinnedPhi(in)
	case in.IsCall() && !analysis.IsPureIntrinsic(in):
		return l.pinnedCall(in)
	case in.IsTerminator():
		return refuse("it ends its block, and LICM never changes blocks or edges")
	case in.Op == ir.OpAlloca && !l.Option(unsoundNamedMemory):
		return refuse("an alloca in a loop makes a fresh object on every trip").cure("create it in %s", l.cfg.Func.Entry())
	case in.IsPad():
		return refuse("it must be first in the block that an exception arrives at")
	case in.Type() == ir.Token:
		return refuse("it gives a token, which is tied to where it is made")
	case in.Flags.Has(ir.FlagVolatile):
		return refuse("it is volatile, so it must happen on every trip")
	case in.Ordering != ir.NotAtomic:
		return refuse("it is atomic, so other threads may see where it happens")
	case in.Op == ir.OpVAArg:
		return refuse("it takes another argument each time")
	}
	return verdict{}
}

func (l *loop) pinnedPhi(phi *ir.Instr) verdict {
	if phi.Block() != l.Header {
		return refuse("it is a phi, whose value depends on the path taken to %s", phi.Block())
	}
	first := phi.IncomingFrom(l.preheader)
	for _, latch := range l.Latches {
		if later := phi.IncomingFrom(latch); later != ir.Value(phi) && !ir.SameValue(later, first) {
			return refuse("it is a phi that varies from trip to trip: %s on entry, then %s", first, later)
		}
	}
	return refuse("it is %s on every trip, but LICM moves no phi", first).cure("run cse first, to replace it")
}

func unused() verdict { return refuse("nothing uses it").cure("run dce to delete it") }

// judgeBasic decides on an instruction, other than a load or store, whose operands are invariant.
func (l *loop) judgeBasic(in *ir.Instr) verdict {
	if v := l.pinned(in); !v.ok() {
		return v
	}
	if len(in.Uses()) == 0 {
		return unused()
	}
	switch {
	case in.IsCall() && !analysis.IsPureIntrinsic(in):
		return l.unlessOff(noBasic, l.judgeCall(in))
	case in.Op == ir.OpAlloca:
		return allow("an alloca is taken to be the same object on every trip (an unsound rule)")
	}
	// The preheader runs even when the instruction would not have. That is harmless if it cannot
	// trap, and is no change if it would have run on the first trip anyway.
	safe := allow("it cannot trap")
	if ok, danger := analysis.Speculatable(in); !ok {
		safe = l.sureToRun(in, danger)
		if !safe.ok() {
			return safe
		}
	}
	return l.unlessOff(noBasic, allow("%s, and %s", invariantOperands(in), safe.why))
}

func invariantOperands(in *ir.Instr) words.Text {
	var variables []ir.Value
	for _, v := range in.Operands() {
		if !ir.IsConstant(v) && (len(variables) == 0 || variables[len(variables)-1] != v) {
			variables = append(variables, v)
		}
	}
	switch len(variables) {
	case 0:
		return words.Say("its operands are constants")
	case 1:
		return words.Say("%s does not change in the loop", variables)
	}
	return words.Say("%s do not change in the loop", variables)
}

// judgeLoadHoist decides on a load whose address is invariant. It must read the same value on every
// trip, and be safe to run before the loop.
func (l *loop) judgeLoadHoist(load *ir.Instr) verdict {
	same := l.unwritten(load)
	switch {
	case !same.ok():
		return same
	case l.useInside(load) == nil:
		return refuse("nothing in the loop uses it")
	}
	safe := l.safeToLoad(load, l.pointers.AlignOf(load))
	if !safe.ok() {
		return safe
	}
	return l.unlessOff(noLoadHoist, allow("its address does not change, %s, and %s", same.why, safe.why))
}

// safeToLoad decides whether the bytes of an access can be loaded in the preheader.
func (l *loop) safeToLoad(access *ir.Instr, align uint64) verdict {
	ok, why := l.pointers.CanLoad(l.pointers.LocationOf(access), align, l.preheader)
	switch {
	case ok:
		return allow("it cannot fault, since %s", why)
	case l.trustsName(access):
		return allow("an alloca or global is taken to be safe to load (an unsound rule)")
	}
	return l.sureToRun(access, words.Say("loading it early could fault: %s", why))
}

// sureToRun decides whether an instruction that could go wrong would have run anyway.
func (l *loop) sureToRun(in *ir.Instr, danger words.Text) verdict {
	switch {
	case l.guarantee().Runs(in):
		return allow("it is sure to run on the first trip")
	case l.Option(unsoundOperands):
		return allow("that is taken to be enough (an unsound rule)")
	case l.Option(unsoundDominance) && l.dominatesExits(in.Block()):
		return allow("its block dominates every exit (an unsound rule)")
	}
	return verdict{obstacle: func() pass.Obstacle {
		path, atTop := l.guarantee().WhyNot(in)
		o := pass.Obstacle{Why: danger, Details: []words.Text{words.Say("and it may not run at all: %s", path)}}
		if atTop {
			o.Cure = l.cureByRotating()
		}
		return o
	}}
}

func (l *loop) dominatesExits(b *ir.Block) bool {
	return !slices.ContainsFunc(l.exits().edges, func(e analysis.Edge) bool { return !l.cfg.Dominates(b, e.From) })
}

// hoist moves an instruction to the end of the preheader.
func (l *loop) hoist(in *ir.Instr, v verdict) {
	// What it promised may have been true only under the conditions that led to it.
	props := in.Props
	speculated := (props.Meta != nil || in.IsCall()) && !l.guarantee().Runs(in)
	if speculated {
		props = surgery.Speculated(in)
	}
	props.Meta = surgery.WithoutScopes(props.Meta)
	props.Loc = l.withoutLine(in)
	if speculated || props.Loc != in.Loc || len(props.Meta) != len(in.Meta) {
		l.Journal.SetProps(in, func(p *ir.Props) { *p = props })
	}
	from := in.Block()
	l.Journal.Move(in, l.preheader, l.preheader.Terminator())
	l.offerUsers(in)
	switch {
	case in.Op == ir.OpLoad:
		l.Count(countLoadHoist, 1)
	// The extensions add to no counter.
	case !l.settled[in] && (!in.IsCall() || analysis.IsPureIntrinsic(in)):
		l.Count(countBasic, 1)
	}
	l.moved(pass.Move{Kind: "hoist", What: words.Whole(in), From: from, To: l.preheader, Why: v.why, Instrs: []*ir.Instr{in}})
}

// withoutLine returns the location for a hoisted instruction: none, so that a debugger does not
// jump into the loop early, or for a call its scope with line 0.
func (l *loop) withoutLine(in *ir.Instr) *ir.Node {
	if in.Loc == nil || !in.IsCall() {
		return nil
	}
	if line, _ := in.Loc.Int("line"); line == 0 {
		return in.Loc
	}
	fields := []ir.Field{{Name: "line", Value: ir.MDWord("0")}}
	for _, f := range in.Loc.Fields {
		if f.Name == "scope" || f.Name == "inlinedAt" {
			fields = append(fields, f)
		}
	}
	return l.Journal.NewNode("DILocation", false, fields...)
}
