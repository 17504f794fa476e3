package indvars

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/analysis/scev"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/expander"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// A loop that leaves by an exit with count k does so on trip k, so each recurrence then has its value
// for k. That can be computed before the loop, and if nothing else is wanted of the loop, loop-deletion
// can then remove it.

// An exitValue is what an instruction is when one exit is taken, and the uses that see just that.
type exitValue struct {
	in    *ir.Instr
	exit  *scev.Exit
	code  *expander.Expander
	value ir.Value
}

func exitValues(c *pass.Context, e *scev.Evolution) []decision {
	l := e.Loop
	exits := e.Exits()
	var decisions []decision
	var found []exitValue
	for _, b := range l.OwnBlocks() {
		for in := range b.Instrs() {
			r := e.Of(in)
			if r == nil {
				continue
			}
			taken, unknown := exitsSeenBy(l, exits, in)
			if unknown {
				why := words.Say("what %s is after loop %s is not known: no counter says on which trip that exit is taken", in, l.Header)
				decisions = append(decisions, refuse(in, why, words.Text{}))
			}
			for _, exit := range taken {
				found = append(found, computeExitValue(c, in, r, exit))
			}
		}
	}
	if found == nil {
		return decisions
	}
	needed := whyNeeded(e, exits)
	for _, v := range found {
		if len(v.code.Made) > 0 && !needed.IsZero() && !c.Option(optionAlways) {
			why := words.Say("what %s is after loop %s would take %s to compute, and the loop has to run anyway, since %s",
				v.in, l.Header, words.Count(len(v.code.Made), "instruction"), needed)
			decisions = append(decisions, refuse(v.in, why, words.Say("run indvars<%s>", optionAlways)))
			continue
		}
		r := e.Of(v.in)
		why := words.Say("what %s is after loop %s can be computed from the trip count", v.in, l.Header)
		decisions = append(decisions, accept(v.in, why, func() { v.apply(c, l, r) }))
	}
	return decisions
}

// whyNeeded says why a loop would have to run even if all its exit values were computed, or is the zero Text.
func whyNeeded(e *scev.Evolution, exits []*scev.Exit) words.Text {
	l := e.Loop
	for _, b := range l.Blocks() {
		isOwn := l.CFG().Loops().Of(b) == l
		for in := range b.Instrs() {
			if effect := analysis.SideEffect(in); effect != "" && (!in.IsTerminator() || in.IsCall()) {
				return words.Say("%s %s", in, effect)
			}
			if taken, unknown := exitsSeenBy(l, exits, in); unknown || len(taken) > 0 && (!isOwn || e.Of(in) == nil) {
				return words.Say("%s is used after it", in)
			}
		}
	}
	return words.Text{}
}

func computeExitValue(c *pass.Context, in *ir.Instr, r *scev.Recurrence, exit *scev.Exit) exitValue {
	code := expander.New(c.Module.Layout())
	var count ir.Value
	if !r.IsInvariant() {
		count = code.Name(code.Count(exit), surgery.Name(exit.From, "count"))
	}
	return exitValue{in, exit, code, code.Name(code.OnTrip(r, count), surgery.Suffixed(in, "final"))}
}

// follows reports whether a use outside the loop is reached only by one exit.
func follows(l *analysis.Loop, exit *scev.Exit, u ir.Use) bool {
	switch {
	case l.Defines(u.User):
		return false
	case l.Contains(u.Block()): // a phi's entry, on an edge out of the loop
		return u.Block() == exit.From
	}
	return l.CFG().Reachable(u.Block()) && l.CFG().EdgeDominates(exit.From, exit.To, u.Block())
}

// exitsSeenBy returns the counted exits after which an instruction is used, and whether it is used after any other.
func exitsSeenBy(l *analysis.Loop, exits []*scev.Exit, in *ir.Instr) (taken []*scev.Exit, unknown bool) {
	seen := map[*scev.Exit]bool{}
	for _, u := range in.Uses() {
		if l.Defines(u.User) || !l.CFG().Reachable(u.Block()) {
			continue
		}
		i := slices.IndexFunc(exits, func(exit *scev.Exit) bool { return follows(l, exit, u) })
		if i < 0 {
			unknown = true
		} else {
			seen[exits[i]] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(exits), func(exit *scev.Exit) bool { return !seen[exit] }), unknown
}

func (v exitValue) apply(c *pass.Context, l *analysis.Loop, r *scev.Recurrence) {
	c.Step(l.Header.Func(), words.Say("compute what %s is after loop %s", v.in, l.Header))
	v.code.InsertBefore(c.Journal, l, v.in)
	for _, u := range slices.Concat(v.in.Uses(), v.in.DebugUses()) {
		if follows(l, v.exit, u) {
			c.Journal.SetOperand(u.User, u.Index, v.value)
		}
	}
	result := words.Say("which is %s", v.value)
	if len(v.code.Made) > 0 {
		result = words.Say("which takes %s before the loop", words.Count(len(v.code.Made), "instruction"))
	}
	c.Count(countExitValues, 1)
	c.Moved(pass.Move{
		Kind: "replace", What: words.Say("%s after the exit to %s", v.in, v.exit.To), Instrs: append([]*ir.Instr{v.in}, v.code.Made...),
		Why: words.Say("it is %s, and %s says on which trip the loop leaves\nso later code gets the value for that trip, %s", r, v.exit.Test, result),
	})
}
