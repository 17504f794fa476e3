package refine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/refine/prove"
	"irlab/internal/refine/smt"
)

// disagreement is the error for a solver and an engine that contradict each other. Neither is then believed.
func disagreement(f *ir.Func, how string) error {
	return diag.Errorf(diag.Pos{}, "internal error while checking %s: %s", ir.Ref(f), how).
		WithHint("this is a fault in irlab and no verdict on the code; please report it, with both versions of the function")
}

// attempt tries to prove that the new version of f refines the old, within the budget for one function.
func (p *pair) attempt(ctx context.Context, f *ir.Func, o prove.Options) (prove.Result, error) {
	if p.Steps < 0 {
		return prove.Result{Reason: "no proof was asked for"}, nil
	}
	if reason := p.hiddenChange(ctx, f); reason != "" {
		return prove.Result{Reason: reason}, nil
	}
	o.Solver = p.solver
	o.Settled = func(ref string) bool { return p.isSettled(ctx, ref) }
	solving := ctx
	if o.Budget == nil {
		o.Budget = &smt.Budget{Steps: cmp.Or(p.Steps, DefaultSteps)}
	}
	if p.Timeout > 0 {
		limited, cancel := context.WithTimeout(ctx, p.Timeout)
		defer cancel()
		solving = p.Host.Polling(limited)
		o.Budget.Steps = math.MaxInt64 / 4
	}
	result, err := prove.Functions(solving, f, p.counterpart(f), o)
	if errors.Is(err, smt.ErrDisagreement) {
		return result, disagreement(f, err.Error())
	}
	return result, cmp.Or(ctx.Err(), err)
}

// hiddenChange names a change that f may come to depend on in a way that the prover does not follow, or gives "".
func (p *pair) hiddenChange(ctx context.Context, f *ir.Func) string {
	if !p.sameTypes {
		return "the two versions have other data layouts, or define a type differently"
	}
	for _, ref := range p.reachable(ir.Ref(f), ir.Ref(p.counterpart(f))) {
		g := p.before.symbols[ref]
		if _, isVariable := g.(*ir.Global); isVariable && p.after.symbols[ref] != nil && !p.isUnchanged(g) {
			return "the two versions define " + ref + " differently"
		}
		if runsByItself(ref) && (g == nil || p.after.symbols[ref] == nil) {
			return "only one version has " + ref
		}
		for _, m := range p.before.mentions(g) {
			callee, isFunc := m.symbol.(*ir.Func)
			if isFunc && !m.isCall && callee != f && !callee.IsDeclaration() && !p.isSettled(ctx, ir.Ref(callee)) {
				return "it may call " + ir.Ref(callee) + " through a pointer, and that has changed and is not proved"
			}
		}
	}
	return ""
}

// isSettled reports whether the new version of a function is known to refine the old, whatever it is given.
func (p *pair) isSettled(ctx context.Context, ref string) bool {
	known, ok := p.settled[ref]
	if ok {
		return known
	}
	f, _ := p.before.symbols[ref].(*ir.Func)
	if f == nil || f.IsDeclaration() || ref == p.Func && p.NewFunc != "" {
		return false
	}
	p.settled[ref] = p.isUntouched(ref)
	if !p.settled[ref] && p.unfit(f) == "" {
		// While this proof is under way the function counts as unsettled, so no two proofs rest on each other.
		result, err := p.attempt(ctx, f, prove.Options{Inputs: p.inputsOfCallees(), ForEveryTrip: true})
		p.settled[ref] = err == nil && result.Outcome == prove.Proved
		p.proofs[ref] = result
	}
	return p.settled[ref]
}

// isUntouched reports whether a function, and all that it leads to, is the same in both versions.
func (p *pair) isUntouched(ref string) bool {
	hasChanged := func(ref string) bool { return p.before.symbols[ref] == nil || !p.isUnchanged(p.before.symbols[ref]) }
	return !hasChanged(ref) && !slices.ContainsFunc(p.reachable(ref), hasChanged)
}

// inputsOfCallees is what a function may be given by its callers, which may make poison of their own.
func (p *pair) inputsOfCallees() prove.Inputs {
	if p.Inputs == prove.UndefInputs {
		return p.Inputs
	}
	return prove.PoisonInputs
}

// prove looks for a proof. If it finds an input instead, and the engine confirms that, it is put in the report.
func (t *tester) prove() (prove.Result, error) {
	ref := ir.Ref(t.f)
	if t.settled[ref] && t.Query == nil && !t.isUnchanged(t.f) {
		return t.proofs[ref], nil
	}
	var failure error
	o := prove.Options{Inputs: t.Inputs, Unroll: t.Unroll, Suspected: t.report.Difference != nil}
	o.Confirm = func(c *prove.Counterexample) bool {
		var confirmed bool
		confirmed, failure = t.replay(c)
		return confirmed || failure != nil
	}
	if t.Query != nil {
		o.Asked = func(purpose string, query *smt.Term) { t.Query(ref, purpose, smt.SMTLIB(query)) }
	}
	result, err := t.attempt(t.ctx, t.f, o)
	if _, known := t.settled[ref]; !known && t.Inputs != prove.DefinedInputs && t.NewFunc == "" && !t.isUnchanged(t.f) {
		t.settled[ref] = result.Outcome == prove.Proved
		t.proofs[ref] = result
	}
	return result, cmp.Or(failure, err)
}
