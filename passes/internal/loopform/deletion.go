package loopform

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// A loop is dead if the program cannot tell whether it has run: it has no effect, later code uses
// none of its values, it always goes on to the same place, and it ends.

const countDeleted = "LoopDeletion_Deleted"

var deletion = transform{decide: decideDeletion, outermostFirst: true}

// Deletion is the pass loop-deletion.
var Deletion = &pass.Pass{
	Name:     "loop-deletion",
	Summary:  "delete loops that have no effect, give later code nothing, and are sure to end",
	Counters: []string{countDeleted},
	Loops:    true,
	Idle:     "there is no loop",
	Run:      deletion.run,
	Explain:  deletion.explain,
}

func decideDeletion(_ *pass.Context, l *analysis.Loop, pinned map[*ir.Block]bool) (*plan, *pass.Obstacle) {
	for _, check := range []func(*analysis.Loop) *pass.Obstacle{hasEffect, mayNotEnd, hasResult} {
		if o := check(l); o != nil {
			return nil, o
		}
	}
	if o := unpreparable(l, pinned); o != nil {
		return nil, o
	}
	why := words.Say("it has no effect, later code uses none of its values, and it is sure to end")
	return &plan{
		title: words.Say("delete loop %s", l.Header),
		why:   words.Say("loop %s can be deleted: %s", l.Header, why),
		apply: func(b *body) { b.delete(why) },
	}, nil
}

func hasEffect(l *analysis.Loop) *pass.Obstacle {
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			alloca := analysis.MarkedAlloca(in)
			switch effect := analysis.SideEffect(in); {
			case in.Op == ir.OpInvoke:
				return refusal(l, "stays: %s may throw", in)
			case effect != "" && !in.IsTerminator():
				return refusal(l, "stays: %s %s", in, effect)
			case alloca != nil && slices.ContainsFunc(alloca.Uses(), func(u ir.Use) bool { return !l.Defines(u.User) }):
				return refusal(l, "stays: it begins or ends the life of %s, which other code uses", alloca)
			}
		}
	}
	return nil
}

func mayNotEnd(l *analysis.Loop) *pass.Obstacle {
	for _, each := range l.Nest() {
		switch {
		case len(each.ExitEdges()) > 0 && each.Ends():
		case each == l:
			return refusal(l, "stays: it is not known to end, and running for ever is an effect")
		default:
			return refusal(l, "stays: loop %s in it is not known to end, and running for ever is an effect", each.Header)
		}
	}
	for _, edge := range l.CFG().Loops().Irreducible {
		if l.Contains(edge.From) && l.Contains(edge.To) {
			return refusal(l, "stays: the irreducible cycle through %s is not known to end", edge.To)
		}
	}
	return nil
}

func hasResult(l *analysis.Loop) *pass.Obstacle {
	exits := l.Exits()
	if len(exits) > 1 {
		return refusal(l, "stays: it decides which of %s comes next", exits)
	}
	for _, in := range instrsOf(l.Blocks()) {
		if slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return !l.Defines(u.User) }) {
			o := refusal(l, "stays: %s is used after it", in)
			o.Cure = words.Say("if that is an induction variable, indvars can compute it without the loop")
			return o
		}
	}
	edges := l.ExitEdges()
	for phi := range exits[0].Phis() {
		for _, edge := range edges[1:] {
			if !ir.SameValue(phi.IncomingFrom(edge.From), phi.IncomingFrom(edges[0].From)) {
				return refusal(l, "stays: %s tells by which edge it was left", phi)
			}
		}
	}
	return nil
}

func (b *body) delete(why words.Text) {
	edge := b.loop.ExitEdges()[0]
	gone := append([]*ir.Instr{b.header.Terminator()}, instrsOf(b.blocks)...)
	for phi := range edge.To.Phis() {
		b.AppendOperands(phi, phi.IncomingFrom(edge.From), b.preheader)
	}
	b.Redirect([]*ir.Block{b.preheader}, b.header, edge.To)
	b.markUnknown(gone, edge.To)
	b.Delete(b.blocks, nil)
	b.c.Count(countDeleted, len(b.loop.Nest()))
	b.c.Moved(pass.Move{
		Kind: "delete", What: words.Say("loop %s", b.header), Instrs: gone,
		Why: words.Say("%s\n%s now goes straight to %s", why, b.preheader, edge.To),
	})
}

// markUnknown tells a debugger that the variables which the loop assigned have no known value after
// it. Otherwise it would show what they were before the loop.
func (b *body) markUnknown(instrs []*ir.Instr, exit *ir.Block) {
	place := surgery.FirstPlace(exit)
	for _, in := range instrs {
		if record := in.Debug(); record == nil || record.Kind != "value" {
			continue
		}
		for i, v := range in.Operands() {
			b.SetOperand(in, i, ir.Poison(v.Type()))
		}
		b.Move(in, exit, place)
	}
}
