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

// Strength reduction is from Allen, Cocke and Kennedy, "Reduction of operator strength" (1981). If i
// grows by 1 then 12*i + b grows by 12, so it can be a variable of its own, and needs no multiplication.

func reductions(c *pass.Context, e *scev.Evolution) []decision {
	l := e.Loop
	variables := e.Variables()
	// A variable is dear if it is a multiplication, or is computed from one on the same trip.
	dear := map[ir.Value]bool{}
	for _, in := range variables {
		if in.Op != ir.OpPhi && e.Of(in).IsAffine() {
			dear[in] = multiplies(c, e, in) || slices.ContainsFunc(in.Operands(), func(v ir.Value) bool { return dear[v] })
		}
	}
	var decisions []decision
	// Users come first, so that each variable is reduced before what it is computed from is deleted.
	for _, in := range slices.Backward(variables) {
		if !dear[in] {
			continue
		}
		r := e.Of(in)
		isWanted := slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return !dear[u.User] && l.Defines(u.User) })
		switch {
		case !isWanted:
			why := words.Say("%s gets no variable of its own: the loop uses it only to compute other induction variables, if at all", in)
			decisions = append(decisions, refuse(in, why, words.Text{}))
		case len(l.Latches) > 1:
			why := words.Say("%s is not reduced: loop %s has several back edges, and so no one place for the addition", in, l.Header)
			decisions = append(decisions, refuse(in, why, words.Say("run loop-simplify first")))
		default:
			why := words.Say("%s can be kept up to date by an addition", in)
			decisions = append(decisions, accept(in, why, func() { reduce(c, l, in, r) }))
		}
	}
	return decisions
}

func multiplies(c *pass.Context, e *scev.Evolution, in *ir.Instr) bool {
	if in.Op == ir.OpGEP && c.Option(optionAddresses) {
		return slices.ContainsFunc(in.Operands()[1:], func(index ir.Value) bool { return e.Loop.Defines(index) && !e.Of(index).IsInvariant() })
	}
	return in.Op == ir.OpMul || in.Op == ir.OpShl
}

// reduce gives a derived variable a phi of its own. The addition has no flags: it also runs on the
// last trip, and on trips that did not compute the old value, and may overflow there.
func reduce(c *pass.Context, l *analysis.Loop, in *ir.Instr, r *scev.Recurrence) {
	if in.Block() == nil {
		return // it has gone with its last user
	}
	j := c.Journal
	c.Step(in.Func(), words.Say("reduce the strength of %s", in))
	code := expander.New(c.Module.Layout())
	start, step := code.StartAndStep(r)
	code.Name(start, surgery.Suffixed(in, "start"))
	code.Name(step, surgery.Suffixed(in, "step"))
	code.Insert(j, l.Preheader(), in)

	phi := ir.NewInstr(ir.OpPhi, in.Type())
	phi.Origin = in.Origin
	next := surgery.Like(expander.Advance(phi, step), in).WithName(surgery.Suffixed(in, "next"))
	j.Insert(phi, l.Header, l.Header.FirstNonPhi())
	j.InsertBefore(next, l.Latches[0].Terminator())
	for _, pred := range l.CFG().Preds(l.Header) {
		if l.Contains(pred) {
			j.AppendOperands(phi, next, pred)
		} else {
			j.AppendOperands(phi, start, pred)
		}
	}

	from := in.Block()
	j.ReplaceUses(in, phi)
	gone := surgery.EraseUnused(j, in)
	j.Rename(phi, in.Name())
	c.Count(countReduced, 1)
	c.Moved(pass.Move{
		Kind: "reduce", What: words.Whole(in), From: from, Instrs: slices.Concat(gone, []*ir.Instr{phi, next}, code.Made),
		Why: words.Say("it is %s, so a phi can start at %s, and each trip can add %s", r,
			func() words.Text { return words.Say("%s", r.FormatStart()) },
			func() words.Text { return words.Say("%s", r.Step.Format(r.Type)) }),
	})
}
